// A checker that fails a cell whose outputs are not all finite.
#include "assay/plugin/plugin.h"

#include <cmath>

namespace {

using assay::Verdict;

// A faulty backend may have returned any number of values, of any type.
Verdict Check(const assay::Evidence& evidence, const assay::Options& /*options*/) {
  for (size_t output = 0; output < evidence.actual.size(); ++output) {
    const assay::Value& value = evidence.actual[output];
    if (!value.is_tensor()) return {Verdict::kInconclusive, "an output is no tensor"};
    const assay::Tensor& tensor = value.tensor();
    for (int64_t i = 0; IsFloat(tensor.dtype()) && i < tensor.size(); ++i) {
      if (std::isfinite(tensor.GetDouble(i))) continue;
      return {Verdict::kFail,
              assay::StrCat("element ", i, " of output ", output, " is ", tensor.GetDouble(i))};
    }
  }
  return {Verdict::kPass};
}

}  // namespace

ASSAY_PLUGIN(plugin) {
  plugin.AddChecker({.name = "my_name", .summary = "Wants every output finite"}, Check);
}
