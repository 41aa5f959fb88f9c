// Counts the elements of an output by how far they are from the expected ones.
#ifndef ASSAY_RESULTS_HTML_HISTOGRAMS_H_
#define ASSAY_RESULTS_HTML_HISTOGRAMS_H_

#include <optional>

#include "assay/base/json.h"
#include "assay/ir/tensor.h"

namespace assay {

// Returns nothing if the two are equal, hold strings, or differ in type or shape.
std::optional<JsonObject> ErrorHistograms(const Tensor& expected, const Tensor& actual);

}  // namespace assay

#endif  // ASSAY_RESULTS_HTML_HISTOGRAMS_H_
