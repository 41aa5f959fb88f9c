// Saves a case in an output folder, with the outputs that show how it failed.
#ifndef ASSAY_ENGINE_STEPS_REPRODUCER_H_
#define ASSAY_ENGINE_STEPS_REPRODUCER_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/cases/case_data.h"

namespace assay {

// Saves the case in `folder`, which is relative to the output folder `out`. The oracle's and the
// backend's outputs are by data set, and either list may be short. Returns "" or an error message.
// With `for_any_runner`, the oracle's outputs are also saved as ONNX's test runner expects them.
std::string SaveReproducer(const Case& data,
                           const std::vector<std::optional<std::vector<Value>>>& oracle_outputs,
                           const std::vector<std::vector<Value>>& actual_outputs,
                           const std::string& out, const std::string& folder,
                           bool for_any_runner = false);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_REPRODUCER_H_
