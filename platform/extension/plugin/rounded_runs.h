// Runs of an oracle that rounds as a correct backend might.
#ifndef ASSAY_PLUGIN_ROUNDED_RUNS_H_
#define ASSAY_PLUGIN_ROUNDED_RUNS_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "assay/plugin/backend.h"

namespace assay {

using RoundedRun = std::function<std::vector<Value>(int sample, const std::string& arithmetic)>;

// For Evidence::run_rounded, or null if the oracle cannot round: see ASSAY_FEATURE_ROUNDS. The
// model is compiled once for each arithmetic, at first use. The inputs never change.
RoundedRun RoundedRuns(const std::shared_ptr<Backend>& oracle, const Options& oracle_options,
                       const Model& model, const std::vector<Value>& inputs, Host& host);

}  // namespace assay

#endif  // ASSAY_PLUGIN_ROUNDED_RUNS_H_
