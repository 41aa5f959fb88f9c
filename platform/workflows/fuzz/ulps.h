// Measures how far a kernel strays from the oracle, in units in the last place.
#ifndef ASSAY_WORKFLOWS_FUZZ_ULPS_H_
#define ASSAY_WORKFLOWS_FUZZ_ULPS_H_

#include "assay/engine/options/job.h"
#include "assay/results/folder/ulp_table.h"

namespace assay {

// Returns the error of the worst element, in the spacing of the type's numbers at the expected one.
// It is infinite where just one of the two is not finite. Both are floats of one type and shape.
double WorstUlps(const Tensor& actual, const Tensor& expected);

// Adds the cell's float outputs to the table, if it has the oracle's too.
void MeasureUlps(const DetailedResult& cell, int64_t graph_number, UlpTable& table);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_FUZZ_ULPS_H_
