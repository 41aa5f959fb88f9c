// One step of each of ONNX's optimisers.
#include <cmath>

#include "assay/backends/reference/ml/kernels.h"

namespace assay::reference {
namespace {

// One element of a tensor that is being trained. An update changes `x` and the states.
struct TrainedElement {
  double rate;
  double steps_taken;
  double x;
  // It includes the regularisation.
  double gradient;
  double states[2];
};

// The inputs are the rate and the count of steps, and then all the tensors, all their gradients,
// and each of their states in turn. The outputs have the tensors and the states.
Results TakeStep(const Call& call, size_t states, void (*update)(const Call&, TrainedElement&)) {
  const size_t count = (call.inputs().size() - 2) / (states + 2);
  Require(call.inputs().size() == 2 + count * (states + 2), "it needs ", states + 2,
          " inputs for each tensor");
  Data outputs((states + 1) * count);
  for (size_t tensor = 0; tensor < count; ++tensor) {
    const Dims& dims = call[2 + tensor].dims();
    Arrays parts;
    for (size_t part = 0; part < states + 2; ++part)
      parts.push_back(BroadcastTo(call[2 + part * count + tensor], dims).Clone());
    for (size_t k = 0; k < states; ++k)
      RequireDims(call[2 + (k + 2) * count + tensor], dims, "a state");
    for (int64_t i = 0; i < parts[0].size(); ++i) {
      const double x = parts[0].reals()[i];
      TrainedElement element{static_cast<double>(call[0].OnlyNumber()),
                             static_cast<double>(call[1].OnlyNumber()), x,
                             call.Float("norm_coefficient") * x + parts[1].reals()[i]};
      for (size_t k = 0; k < states; ++k) element.states[k] = parts[2 + k].reals()[i];
      update(call, element);
      parts[0].mutable_reals()[i] = element.x;
      for (size_t k = 0; k < states; ++k) parts[2 + k].mutable_reals()[i] = element.states[k];
    }
    outputs[tensor] = parts[0];
    for (size_t k = 0; k < states; ++k) outputs[(k + 1) * count + tensor] = parts[2 + k];
  }
  return outputs;
}

void UpdateByAdagrad(const Call& call, TrainedElement& e) {
  const double rate = e.rate / (1 + e.steps_taken * call.Float("decay_factor"));
  e.states[0] += e.gradient * e.gradient;
  e.x -= rate * e.gradient / (std::sqrt(e.states[0]) + call.Float("epsilon"));
}

void UpdateByAdam(const Call& call, TrainedElement& e) {
  const double alpha = call.Float("alpha");
  const double beta = call.Float("beta");
  e.states[0] = alpha * e.states[0] + (1 - alpha) * e.gradient;
  e.states[1] = beta * e.states[1] + (1 - beta) * e.gradient * e.gradient;
  // Both powers are near 1 in the first steps, where their rounding counts.
  const auto rest_of = [&](double base) {
    return 1 - std::pow(base, e.steps_taken) * (1 + call.Draw() * 0x1p-23);
  };
  const double rate =
      e.steps_taken > 0 ? e.rate * std::sqrt(rest_of(beta)) / rest_of(alpha) : e.rate;
  e.x -= rate * e.states[0] / (std::sqrt(e.states[1]) + call.Float("epsilon"));
  e.x *= 1 - call.Float("norm_coefficient_post");
}

void UpdateByMomentum(const Call& call, TrainedElement& e) {
  const double alpha = call.Float("alpha");
  e.states[0] = alpha * e.states[0] + (e.steps_taken > 0 ? call.Float("beta") : 1) * e.gradient;
  const bool looks_ahead = call.Choice("mode", {"standard", "nesterov"}) == "nesterov";
  e.x -= e.rate * (looks_ahead ? e.gradient + alpha * e.states[0] : e.states[0]);
}

Results Adagrad(const Call& call) { return TakeStep(call, 1, UpdateByAdagrad); }
Results Adam(const Call& call) { return TakeStep(call, 2, UpdateByAdam); }
Results Momentum(const Call& call) { return TakeStep(call, 1, UpdateByMomentum); }

constexpr Kernel kOptimizerKernels[] = {
    {"ai.onnx.preview.training::Adagrad", Adagrad},
    {"ai.onnx.preview.training::Adam", Adam},
    {"ai.onnx.preview.training::Momentum", Momentum},
};

}  // namespace

std::span<const Kernel> OptimizerKernels() { return kOptimizerKernels; }

}  // namespace assay::reference
