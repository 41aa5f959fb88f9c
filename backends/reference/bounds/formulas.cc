#include "assay/backends/reference/bounds/formulas.h"

#include <algorithm>

#include "assay/backends/reference/kernels/kernels.h"

namespace assay::reference {
namespace {

// Stands in for the interpreter around one kernel. `draw` is absent in the oracle's own run.
class LoneKernel : public Surroundings, public Latitude {
 public:
  LoneKernel(std::optional<double> draw, bool in_function_body)
      : draw_(draw), in_function_body_(in_function_body) {}

  Data Run(const Node& node, const Data& inputs) {
    const Kernel* kernel = FindKernel(node.qualified_op());
    Require(kernel != nullptr, "there is no kernel");
    Data outputs = kernel->run(Call(node, inputs, *this)).data;
    outputs.resize(node.outputs.size());
    for (const Datum& output : outputs) {
      if (output.is_array()) Array(output.array()).Wrap();
    }
    return outputs;
  }

  bool has_drawn() const { return has_drawn_; }

  Data RunSubgraph(const std::string&, Data) override { Reject("a subgraph has no formula"); }
  Graph InferSubgraph(const std::string&, std::span<const Datum>) override {
    Reject("a subgraph has no formula");
  }
  bool InFunctionBody() const override { return in_function_body_; }
  int64_t Repetition() const override { return 0; }
  int64_t ChooseSize(int64_t usual, int64_t other) override {
    Require(usual == other, "rounding changes a size");
    return usual;
  }
  Latitude* latitude() const override { return draw_ ? self_ : nullptr; }

  void Before(const Node&, const operators::OperatorRecord&, bool, std::span<Datum>) override {}
  bool RoundsHere() const override { return false; }
  double Draw() override {
    // Each draw is a little smaller than the last, so that a choice by rank changes with the sign.
    has_drawn_ = true;
    return draw_.value() *= 1 - 0x1p-30;
  }

 private:
  std::optional<double> draw_;
  bool in_function_body_;
  Latitude* self_ = this;
  bool has_drawn_ = false;
};

bool HaveSameElements(const Data& a, const Data& b) {
  return std::ranges::equal(a, b, [](const Datum& x, const Datum& y) {
    return x.is_none() || x.array().stored() == y.array().stored();
  });
}

}  // namespace

Data RunUnrounded(const Node& node, const Data& inputs) {
  return LoneKernel(0.0, /*in_function_body=*/false).Run(node, inputs);
}

Data RunAsOracle(const Node& node, const Data& inputs, bool in_function_body) {
  return LoneKernel(std::nullopt, in_function_body).Run(node, inputs);
}

void RequireOneResult(const Node& node, const Data& inputs) {
  LoneKernel upwards(1.0, /*in_function_body=*/false);
  const Data outputs = upwards.Run(node, inputs);
  Require(
      !upwards.has_drawn() ||
          HaveSameElements(outputs, LoneKernel(-1.0, /*in_function_body=*/false).Run(node, inputs)),
      "several results are right");
}

Ints AxesOfRows(const NodeRanges& node) { return Axes(node.bound.axes, node[0].exact.rank()); }

}  // namespace assay::reference
