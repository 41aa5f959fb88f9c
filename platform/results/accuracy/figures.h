// Sums up a cell's figures of accuracy, and spells them.
#ifndef ASSAY_RESULTS_ACCURACY_FIGURES_H_
#define ASSAY_RESULTS_ACCURACY_FIGURES_H_

#include <cstddef>
#include <string>
#include <vector>

#include "assay/matrix/result.h"

namespace assay {

// A stored result names at most so many layers, and as many outputs.
inline constexpr size_t kMostStoredRows = 1000;

// Returns the rows to store, in their order. Beyond the limit, it keeps the wrong value and those
// nearest to their bounds. A row without a value's name then has the worst figures of the others,
// and its `op` says how many they are.
std::vector<Accuracy> RowsToStore(const Result& result);

// Returns the worst figures of the outputs, and then those of the layers if there are any. The
// `value` of each is "outputs" or "layers".
std::vector<Accuracy> SummaryOf(const std::vector<Accuracy>& rows);

// Returns the worst error, the cosine, the signal-to-noise ratio and the bound, for people.
std::vector<std::string> SpellFigures(const Accuracy& row);

// Returns text such as "output 'y'" or "Conv -> 'c1'", on one line that is safe to print.
std::string DescribeRow(const Accuracy& row);

}  // namespace assay

#endif  // ASSAY_RESULTS_ACCURACY_FIGURES_H_
