// The losses of a classifier.
#include <algorithm>
#include <cmath>

#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/rows.h"

namespace assay::reference {
namespace {

// The classes are on axis 1 of the logarithms, and the targets have all its other axes.
Array LossOf(const Call& call, const Array& logarithms) {
  const int64_t classes = logarithms.dim(1);
  const Rows rows(logarithms, {1});
  RequireDims(call[1], rows.ReducedDims(false), "the target");
  if (call.Has(2)) RequireDims(call[2], {classes}, "the weight");
  Array losses(logarithms.dtype(), call[1].dims());
  double total = 0;
  double total_weight = 0;
  for (int64_t i = 0; i < losses.size(); ++i) {
    const int64_t target = call[1].ints()[i];
    if (call.HasAttribute("ignore_index") && target == call.Int("ignore_index")) continue;
    Require(target >= -classes && target < classes, "there is no class ", target);
    const int64_t index = target < 0 ? target + classes : target;
    const double weight = call.Has(2) ? call[2].reals()[index] : 1;
    total += losses.mutable_reals()[i] = -rows.row<double>(i)[index] * weight;
    total_weight += weight;
  }
  const std::string_view reduction = call.Choice("reduction", {"mean", "sum", "none"});
  if (reduction == "none") return losses;
  return Array::Scalar(losses.dtype(), reduction == "sum" ? total : total / total_weight);
}

Results NegativeLogLikelihoodLoss(const Call& call) { return LossOf(call, call[0]); }

Results SoftmaxCrossEntropyLoss(const Call& call) {
  const Array logarithms =
      Rows(call[0], {Axis(1, call[0].rank())}).Transform<double>(LogSoftmaxInPlace);
  return {LossOf(call, logarithms), logarithms};
}

constexpr Kernel kLossKernels[] = {
    {"NegativeLogLikelihoodLoss", NegativeLogLikelihoodLoss},
    {"SoftmaxCrossEntropyLoss", SoftmaxCrossEntropyLoss},
};

}  // namespace

std::span<const Kernel> LossKernels() { return kLossKernels; }

}  // namespace assay::reference
