#include "assay/backends/ascend/tests/kernels/operators.h"

#include "assay/base/str_cat.h"

namespace assay {
namespace {

void SameType(InferContext& c) { c.SetOutput(0, c.InputType(0)); }

void AddOneInBlock(BlockContext& c) {
  Tensor y = c.Output(0);
  for (int64_t i = c.index(); i < y.size(); i += c.count())
    y.SetDouble(i, c.Input(0).GetDouble(i) + c.TilingData<double>());
  c.Log(LogLevel::kInfo, StrCat("block ", c.index()));
}

void SumChannelsInBlock(BlockContext& c) {
  const Dims& stored = c.Input(0).dims();
  const int64_t plane = stored[2] * stored[3] * stored[4];
  const auto at = [&](int64_t pixel, int64_t channel) {
    return (c.index() * stored[1] + channel / stored[4]) * plane + pixel + channel % stored[4];
  };
  for (int64_t pixel = 0; pixel < plane; pixel += stored[4]) {
    double sum = 0;
    for (int64_t k = 0; k < stored[1] * stored[4]; ++k) sum += c.Input(0).GetDouble(at(pixel, k));
    for (int64_t k = 0; k < stored[1] * stored[4]; ++k)
      c.Output(0).SetDouble(at(pixel, k), k < c.TilingData<int64_t>() ? sum : 0);
  }
}

}  // namespace

OpDef AddOne(InputPort input, OutputPort output) {
  return {.inputs = {ParamKind::kRequired},
          .infer = SameType,
          .tiling =
              [](TilingContext& c) {
                c.tiling() = {.block_count = 3, .workspace_sizes = {0, 96}};
                c.tiling().SetData(1.0);
              },
          .reference =
              [](KernelContext& c) {
                for (int64_t i = 0; i < c.Input(0).size(); ++i)
                  c.Output(0).SetDouble(i, c.Input(0).GetDouble(i) + 1);
                // The loop never allocates an output that is empty.
                c.Output(0);
              },
          .block_kernel = AddOneInBlock,
          .input_ports = {input},
          .output_ports = {output}};
}

OpDef SumChannels() {
  return {.inputs = {ParamKind::kRequired},
          .infer = SameType,
          .tiling =
              [](TilingContext& c) {
                c.tiling().block_count = static_cast<int>(c.InputType(0).dims()[0]);
                c.tiling().SetData(c.InputType(0).dims()[1]);
              },
          .reference_graph =
              [](GraphBuilder& g, const std::vector<Expr>& in, const Node&) {
                const Expr sum = g.Op("ReduceSum", {in[0], Ints({1})});
                return std::vector{g.Op("Expand", {sum, g.Op("Shape", {in[0]})})};
              },
          .block_kernel = SumChannelsInBlock,
          .input_ports = {{.format = Format::kNC1HWC0}},
          .output_ports = {{.format = Format::kNC1HWC0, .zeroes_padding = true}}};
}

}  // namespace assay
