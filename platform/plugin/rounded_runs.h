// Runs of an oracle that rounds as a correct backend might.
#ifndef ASSAY_PLUGIN_ROUNDED_RUNS_H_
#define ASSAY_PLUGIN_ROUNDED_RUNS_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "assay/plugin/backend.h"

namespace assay {

// A model that is compiled once for all the ways to round. See ASSAY_FEATURE_ROUNDS.
class RoundedRuns {
 public:
  RoundedRuns(Backend& oracle, const Model& model, const std::string& arithmetic, Host& host,
              Options oracle_options = {});

  // As Evidence::run_rounded.
  std::vector<Value> Run(std::span<const Value> inputs, int sample, Host& host);

 private:
  std::unique_ptr<Executable> executable_;
};

}  // namespace assay

#endif  // ASSAY_PLUGIN_ROUNDED_RUNS_H_
