// A custom operator that multiplies its input by the attribute `by`.
#include "assay/plugin/plugin.h"

#include <algorithm>

#include "assay/op/op_def.h"

namespace {

void Infer(assay::InferContext& c) {
  const assay::Type& type = c.InputType(0);
  if (!type.is_tensor() || !IsFloat(type.dtype))
    throw assay::InvalidInput("it takes floats, not ", type);
  c.SetOutput(0, type);
}

// The oracle computes with this, so write it to be plainly right.
void Reference(assay::KernelContext& c) {
  const double by = c.node().Get<float>("by", 2);
  const assay::Tensor& x = c.Input(0);
  assay::Tensor y = c.Output(0);
  for (int64_t i = 0; i < x.size(); ++i) y.SetDouble(i, by * x.GetDouble(i));
}

// Backends run this, and the reference judges it. It is the place for your real, tiled code.
void Kernel(assay::KernelContext& c) {
  constexpr int64_t kBlock = 8;
  const double by = c.node().Get<float>("by", 2);
  const assay::Tensor& x = c.Input(0);
  assay::Tensor y = c.Output(0);
  for (int64_t start = 0; start < x.size(); start += kBlock) {
    for (int64_t i = start; i < std::min(start + kBlock, x.size()); ++i)
      y.SetDouble(i, by * x.GetDouble(i));
  }
}

}  // namespace

ASSAY_PLUGIN(plugin) {
  plugin.AddOperator(
      {.name = "com.example::my_name", .summary = "Multiplies by the attribute `by` (default 2)"},
      assay::MakeOperator({.inputs = {assay::ParamKind::kRequired},
                           .infer = Infer,
                           .kernel = Kernel,
                           .reference = Reference}));
}
