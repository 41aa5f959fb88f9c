// The operators that ONNX Runtime adds to ONNX's. Each is bound by the nodes of its function body,
// which platform/graph/contrib writes, and those also say which inputs suit it.
#include <algorithm>

#include "assay/operator/families.h"

namespace assay::operators {
namespace {

ErrorBound ByBodyWithProduct(const NodeValues& values) {
  ErrorBound bound = ByFunctionBody(values);
  bound.has_matrix_product = true;
  return bound;
}

double FanInOfConv(const Node& node, size_t input, const Dims& weight) {
  return FindRecord("Conv")->weights.fan_in(node, input, weight);
}

double FanInOfGemm(const Node& node, size_t input, const Dims& weight) {
  return FindRecord("Gemm")->weights.fan_in(node, input, weight);
}

Tensor WithChannelsFirst(const Operand& x) {
  Dims dims = x.dims();
  std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  return {x.dtype(), dims};
}

// A window needs what that of the standard operator does, which reads only sizes of the data.
void NeedWindowOf(std::string_view op, const NodeValues& values) {
  const auto needs = FindRecord(op)->fuzzing.needs;
  if (values.Int("channels_last") == 0) return needs(values);
  const Tensor x = WithChannelsFirst(values[0]);
  const Tensor y = WithChannelsFirst(values.output);
  std::vector<Operand> inputs(values.inputs.begin(), values.inputs.end());
  inputs[0] = Operand(x);
  needs({values.node, inputs, Operand(y)});
}

void NeedPlainFusedConv(const NodeValues& values) { NeedWindowOf("Conv", values); }
void NeedPlainQuantizedConv(const NodeValues& values) { NeedWindowOf("QLinearConv", values); }
void NeedPlainQuantizedPool(const NodeValues& values) { NeedWindowOf("AveragePool", values); }

// The body would count such an index from the back.
template <size_t... kInputs>
bool HasNegativeIndex(const NodeValues& values) {
  return ((values.HasElements(kInputs) && values[kInputs].Least() < 0) || ...);
}

// In a prompt, seqlens_k has the last token of each row that is no padding.
std::vector<int64_t> ResultsForPadding(const NodeValues& values) {
  const Operand& y = values.output;
  if (y.rank() != 3 || values[6].Real(0) != static_cast<double>(y.dims()[1])) return {};
  const std::vector<int64_t> last = values[5].Ints();
  return IndicesWhere(y.size(), [&](int64_t i) {
    const int64_t token = i / y.dims()[2];
    return token % y.dims()[1] > last[token / y.dims()[1]];
  });
}

constexpr Fuzzing kModerateFloats = {.range = ValueRange::kModerate, .floats_only = true};
constexpr SuitableWeights kNormalizes = {.spread = Spread::kNormalized};
constexpr SuitableWeights kMatrixFactors = {.constants = Constants::kFactors,
                                            .fan_in = FanInOfGemm};

constexpr OperatorRecord kContribRecords[] = {
    {.op = "SimplifiedLayerNormalization",
     .bound = ByFunctionBody,
     .weights = {.constants = Constants::kNormalization, .spread = Spread::kNormalized}},
    {.op = "com.microsoft::Attention",
     .bound = ByBodyWithProduct,
     .weights = kMatrixFactors,
     .fuzzing = kModerateFloats},
    {.op = "com.microsoft::BiasGelu",
     .bound = ByFunctionBody,
     .weights = {.constants = Constants::kShift, .spread = Spread::kRectified}},
    {.op = "com.microsoft::DequantizeLinear",
     .bound = ByFunctionBody,
     .fuzzing = {.needs = NeedPlainScales}},
    {.op = "com.microsoft::DynamicQuantizeMatMul", .bound = ByBodyWithProduct},
    {.op = "com.microsoft::EmbedLayerNormalization",
     .bound = ByFunctionBody,
     .unspecified = {.when = "an index is negative", .all = HasNegativeIndex<0, 1, 8>},
     .weights = kNormalizes,
     .fuzzing = {.range = ValueRange::kModerate, .data_input = 2}},
    {.op = "com.microsoft::FastGelu",
     .bound = ByFunctionBody,
     .weights = {.constants = Constants::kShift, .spread = Spread::kRectified}},
    {.op = "com.microsoft::FusedConv",
     .bound = ByBodyWithProduct,
     .weights = {.constants = Constants::kFactors, .fan_in = FanInOfConv},
     .fuzzing = {.needs = NeedPlainFusedConv}},
    {.op = "com.microsoft::FusedGemm",
     .bound = ByBodyWithProduct,
     .weights = kMatrixFactors,
     .fuzzing = {.floats_only = true}},
    {.op = "com.microsoft::FusedMatMul", .bound = ByBodyWithProduct, .weights = kMatrixFactors},
    {.op = "com.microsoft::GatherBlockQuantized",
     .bound = ByFunctionBody,
     .fuzzing = {.data_input = 2}},
    {.op = "com.microsoft::Gelu",
     .bound = ByFunctionBody,
     .weights = {.spread = Spread::kRectified}},
    {.op = "com.microsoft::GroupQueryAttention",
     .bound = ByBodyWithProduct,
     .unspecified = {.when = "a token of a prompt is padding, or a position is negative",
                     .all = HasNegativeIndex<9>,
                     .elements = ResultsForPadding},
     .fuzzing = kModerateFloats},
    {.op = "com.microsoft::MatMulIntegerToFloat", .bound = ByBodyWithProduct},
    {.op = "com.microsoft::MatMulNBits", .bound = ByBodyWithProduct},
    {.op = "com.microsoft::MultiHeadAttention",
     .bound = ByBodyWithProduct,
     .fuzzing = kModerateFloats},
    {.op = "com.microsoft::QGemm", .bound = ByBodyWithProduct},
    {.op = "com.microsoft::QLinearAdd", .bound = ByFunctionBody, .inputs = {.positive = 6}},
    {.op = "com.microsoft::QLinearAveragePool",
     .bound = ByFunctionBody,
     .inputs = {.positive = 3},
     .fuzzing = {.needs = NeedPlainQuantizedPool}},
    {.op = "com.microsoft::QLinearConcat", .bound = ByFunctionBody, .fuzzing = {.data_input = 1}},
    {.op = "com.microsoft::QLinearConv",
     .bound = ByBodyWithProduct,
     .fuzzing = {.needs = NeedPlainQuantizedConv}},
    {.op = "com.microsoft::QLinearGlobalAveragePool", .bound = ByFunctionBody},
    {.op = "com.microsoft::QLinearLeakyRelu", .bound = ByFunctionBody},
    {.op = "com.microsoft::QLinearMul", .bound = ByFunctionBody, .inputs = {.positive = 6}},
    {.op = "com.microsoft::QLinearSigmoid", .bound = ByFunctionBody},
    {.op = "com.microsoft::QLinearSoftmax", .bound = ByFunctionBody},
    {.op = "com.microsoft::QLinearWhere", .bound = ByFunctionBody, .fuzzing = {.data_input = 1}},
    {.op = "com.microsoft::QuantizeLinear", .bound = ByFunctionBody},
    {.op = "com.microsoft::QuickGelu",
     .bound = ByFunctionBody,
     .weights = {.spread = Spread::kRectified}},
    {.op = "com.microsoft::RotaryEmbedding",
     .bound = ByFunctionBody,
     .unspecified = {.when = "a position is negative", .all = HasNegativeIndex<1>}},
    {.op = "com.microsoft::SkipLayerNormalization",
     .bound = ByFunctionBody,
     .weights = kNormalizes},
    {.op = "com.microsoft::SkipSimplifiedLayerNormalization",
     .bound = ByFunctionBody,
     .weights = kNormalizes},
};

}  // namespace

std::span<const OperatorRecord> ContribRecords() { return kContribRecords; }

}  // namespace assay::operators
