// Measures how wrong a failed cell's outputs are, whichever checker failed it.
#ifndef ASSAY_ENGINE_STEPS_DEVIATION_H_
#define ASSAY_ENGINE_STEPS_DEVIATION_H_

#include <optional>
#include <vector>

#include "assay/cases/case_data.h"
#include "assay/matrix/result.h"

namespace assay {

// Both lists are by data set. The oracle's outputs are the expected ones where a set stores none.
// Outputs that depend on random draws are held only to their declared types.
Deviation MeasureDeviation(const Case& data,
                           const std::vector<std::optional<std::vector<Value>>>& oracle_outputs,
                           const std::vector<std::vector<Value>>& actual);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_DEVIATION_H_
