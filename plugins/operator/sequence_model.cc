// Attention and recurrent layers.
#include <algorithm>
#include <cmath>

#include "assay/operator/families.h"

namespace assay::operators {
namespace {

// A short query may attend to many keys, the past ones included.
ErrorBound AttentionBound(const NodeValues& values) {
  const double keys = values.Extent(1, -2, -1) + values.Extent(4, -2, -1);
  ErrorBound bound = FunctionOf(std::max(values.Extent(0, 1), keys));
  bound.has_float32_step = true;
  bound.has_matrix_product = true;
  return WithForm(ErrorBound::kFunctionBody, bound);
}

// Each step's error goes into the next step.
ErrorBound RecurrentBound(const NodeValues& values) {
  ErrorBound bound = FunctionOf(values.Extent(1, -1) + values.Extent(2, -1));
  bound.absolute = 4 * std::sqrt(values.Extent(0, 0, 2));
  bound.has_matrix_product = true;
  return bound;
}

IndexInput SequenceLengths(const Node& node, const Type& data) {
  const auto time_axis = node.Get<int64_t>("layout", 0);
  return {.input = 4, .below = IndexLimit(data, time_axis) + 1, .from_one = true};
}

constexpr OperatorRecord kSequenceModelRecords[] = {
    {.op = "Attention", .bound = AttentionBound},
    {.op = "CausalConvWithState", .bound = ByFunctionBody},
    {.op = "GRU", .bound = RecurrentBound, .inputs = {.indices = SequenceLengths}},
    {.op = "LSTM", .bound = RecurrentBound, .inputs = {.indices = SequenceLengths}},
    {.op = "LinearAttention", .bound = ByFunctionBody},
    {.op = "RNN", .bound = RecurrentBound, .inputs = {.indices = SequenceLengths}},
    {.op = "RotaryEmbedding", .bound = ByFunctionBody},
    {.op = "ai.onnx.preview::FlexAttention", .bound = ByFunctionBody},
};

}  // namespace

std::span<const OperatorRecord> SequenceModelRecords() { return kSequenceModelRecords; }

}  // namespace assay::operators
