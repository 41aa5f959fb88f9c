// One step of each of ONNX's optimisers.

#include "assay/backends/llvm_cpu/lower/lowerings.h"

namespace assay::llvm_cpu {
namespace {

// From one element of a tensor, of its regularised gradient and of each of its states, to the new
// element and the new states.
using Update = std::vector<Expr> (*)(const Op& op, const Expr& rate, const Expr& count,
                                     const std::vector<Expr>& old);

// The inputs are the rate and the count of updates, then all tensors, all gradients, and so on.
Lowering Optimizer(size_t states, Update update) {
  return [=](Op& op) {
    const std::vector<Array> inputs = Part(op.Inputs(), 2);
    const size_t tensors = inputs.size() / (states + 2);
    Expect(inputs.size() % (states + 2) == 0, "needs ", states + 2, " inputs for each tensor");
    std::vector<Array> outputs;
    for (size_t k = 0; k < tensors * (states + 1); ++k) {
      const Array& x = inputs[k % tensors];
      outputs.push_back(op.Map(x.dtype(), x.dims(), [&](const Index& i) {
        std::vector<Expr> old;
        for (size_t at = k % tensors; at < inputs.size(); at += tensors) {
          ExpectBroadcastsTo(inputs[at], x.dims());
          old.push_back(ToDouble(inputs[at].Broadcast(i)));
        }
        old[1] = op.Float("norm_coefficient", 0) * old[0] + old[1];
        return update(op, ToDouble(op.In(0).Flat(0)), ToDouble(op.In(1).Flat(0)), old)[k / tensors];
      }));
    }
    return Outputs(outputs);
  };
}

std::vector<Expr> Adagrad(const Op& op, const Expr& rate, const Expr& count,
                          const std::vector<Expr>& old) {
  const Expr decayed = rate / (1 + count * op.Float("decay_factor", 0));
  const Expr squares = old[2] + old[1] * old[1];
  return {old[0] - decayed * old[1] / (Sqrt(squares) + op.Float("epsilon", 1e-6F)), squares};
}

std::vector<Expr> Adam(const Op& op, const Expr& rate, const Expr& count,
                       const std::vector<Expr>& old) {
  const double alpha = op.Float("alpha", 0.9F);
  const double beta = op.Float("beta", 0.999F);
  const Expr mean = alpha * old[2] + (1 - alpha) * old[1];
  const Expr squares = beta * old[3] + (1 - beta) * old[1] * old[1];
  const Expr correction = Sqrt(1 - Call("pow", {beta, count})) / (1 - Call("pow", {alpha, count}));
  const Expr step = Select(count > 0, rate * correction, rate) * mean /
                    (Sqrt(squares) + op.Float("epsilon", 1e-6F));
  return {(1 - op.Float("norm_coefficient_post", 0)) * (old[0] - step), mean, squares};
}

std::vector<Expr> Momentum(const Op& op, const Expr& rate, const Expr& count,
                           const std::vector<Expr>& old) {
  const double alpha = op.Float("alpha", 0);
  const Expr velocity = alpha * old[2] + Select(count > 0, op.Float("beta", 0), 1) * old[1];
  const bool nesterov = op.Choice("mode", {"standard", "nesterov"}) == "nesterov";
  return {old[0] - rate * (nesterov ? old[1] + alpha * velocity : velocity), velocity};
}

}  // namespace

void AddOptimizers(LoweringTable& table) {
  table.Add("ai.onnx.preview.training::Adagrad", Optimizer(1, Adagrad));
  table.Add("ai.onnx.preview.training::Adam", Optimizer(2, Adam));
  table.Add("ai.onnx.preview.training::Momentum", Optimizer(1, Momentum));
}

}  // namespace assay::llvm_cpu
