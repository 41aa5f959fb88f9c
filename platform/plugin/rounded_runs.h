// Runs of an oracle that rounds as a correct backend might.
#ifndef ASSAY_PLUGIN_ROUNDED_RUNS_H_
#define ASSAY_PLUGIN_ROUNDED_RUNS_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "assay/plugin/backend.h"

namespace assay {

// A model that is compiled once for all the ways to round. The oracle has Backend::kRounds, and is
// given the option rounding=each: it then takes the number of the way as a last input.
class RoundedRuns {
 public:
  RoundedRuns(Backend& oracle, const Model& model, const std::string& arithmetic, Host& host);

  // The outputs, or none if that rounding makes the run fail, as by moving an index out of range.
  // If the run met a result that ONNX leaves unspecified, further sets of outputs follow: those of
  // the same run with other numbers in its place.
  std::vector<Value> Run(std::span<const Value> inputs, int sample, Host& host);

 private:
  std::unique_ptr<Executable> executable_;
};

}  // namespace assay

#endif  // ASSAY_PLUGIN_ROUNDED_RUNS_H_
