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
std::string SaveReproducer(const Case& data,
                           const std::vector<std::optional<std::vector<Value>>>& oracle_outputs,
                           const std::vector<std::vector<Value>>& actual_outputs,
                           const std::string& out, const std::string& folder);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_REPRODUCER_H_
