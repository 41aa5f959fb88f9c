// Attention, with the correction and the windows that ONNX added after release 1.22 (pull requests
// 8068 and 8108).
#include <algorithm>
#include <cmath>
#include <numeric>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/linear.h"
#include "assay/backends/reference/kernels/rows.h"

namespace assay::reference {
namespace {

// As [batch, heads, sequence, head size].
Array ByHead(const Call& call, const Array& x, const char* heads_attribute) {
  if (x.rank() == 4) return x;
  RequireRank(x, 3, "an input");
  const int64_t heads = call.Int(heads_attribute);
  Require(heads > 0, heads_attribute, " is not positive");
  return MoveAxis(x.Reshaped({x.dim(0), x.dim(1), heads, x.dim(2) / heads}), 2, 1);
}

// The keys or the values, after the past ones.
Array Present(const Call& call, size_t input, size_t past) {
  const Array x = ByHead(call, call[input], "kv_num_heads");
  return call.Has(past) ? Concatenate({call[past], x}, 2) : x;
}

// Neighbouring heads of the query share one head of the keys or the values.
Array ForEachQueryHead(const Array& x, const Array& query) {
  Require(x.dim(0) == query.dim(0) && x.dim(1) > 0 && query.dim(1) % x.dim(1) == 0, x,
          " does not fit the query ", query);
  Ints heads = Iota(query.dim(1));
  for (int64_t& head : heads) head /= query.dim(1) / x.dim(1);
  return TakeAlong(x, 1, heads).As(query.dtype());
}

// What attn_mask adds to the scores. From opset 24 its last axis is not broadcast: a mask that is
// too short hides the keys beyond it.
Array MaskBias(const Call& call, const Array& scores) {
  const Array& mask = call[3];
  const DType dtype = scores.dtype();
  const Array bias = mask.dtype() == DType::kBool
                         ? Map<int64_t>(mask, dtype, [](int64_t on) { return on ? 0 : -HUGE_VAL; })
                         : mask.As(dtype);
  if (call.opset() < 24 || bias.rank() == 0) return BroadcastTo(bias, scores.dims());
  const int64_t missing = scores.dim(3) - bias.dim(-1);
  Require(missing >= 0, "the mask ", mask, " is longer than the keys");
  const Array hidden = Array::Scalar(dtype, -HUGE_VAL);
  const Ints keys = Joined(Iota(bias.dim(-1)), Ints(missing, -1));
  return BroadcastTo(TakeAlong(bias, bias.rank() - 1, keys, &hidden), scores.dims());
}

// All that is added to the scores.
Array ScoreBias(const Call& call, const Array& scores) {
  Array bias = call.Has(3) ? MaskBias(call, scores).Clone() : Array(scores.dtype(), scores.dims());
  if (call.Has(6)) RequireDims(call[6], {bias.dim(0)}, "nonpad_kv_seqlen");
  const bool causal = call.Flag("is_causal");
  const int64_t left = call.Int("left_window_size", -1);
  const int64_t right = call.Int("right_window_size", -1);
  Require(left >= -1 && right >= -1, "the size of a window is below -1");
  const int64_t queries = bias.dim(2);
  const int64_t keys = bias.dim(3);
  for (int64_t i = 0; i < bias.size(); ++i) {
    const int64_t key = i % keys;
    const int64_t query = i / keys % queries;
    const int64_t valid = call.Has(6) ? call[6].ints()[i / (bias.size() / bias.dim(0))] : keys;
    // The queries come after the past keys, or are the last of the valid keys.
    const int64_t place =
        query + (call.Has(4)   ? call[4].dim(2)
                 : call.Has(6) ? std::clamp<int64_t>(valid, 0, INT32_MAX) - queries
                               : 0);
    const bool outside = (left >= 0 && place - key > left) || (right >= 0 && key - place > right);
    if ((causal && key > place) || outside || key >= valid) bias.mutable_reals()[i] -= HUGE_VAL;
  }
  return bias;
}

// The node may ask for a narrower type here than its own. A query that sees no key gives zeros.
Array WeightsOf(const Call& call, const Array& scores, const Array& bias) {
  const DType precision = call.ElementType("softmax_precision", scores.dtype());
  const Rows rows(call.PerhapsRounded(scores.As(precision)), {3});
  const Array weights = call.PerhapsRounded(rows.Transform<double>(SoftmaxInPlace));
  const Array highest = Rows(bias, {3}).Reduce<double>(bias.dtype(), true, [](auto row) {
    return std::accumulate(row.begin(), row.end(), -HUGE_VAL, kMax);
  });
  return Zip<double>(weights, highest, scores.dtype(),
                     [](double weight, double top) { return top == -HUGE_VAL ? 0 : weight; });
}

Array ScaledScores(const Call& call, const Array& query, const Array& keys) {
  const double scale = call.Float("scale", 1 / std::sqrt(static_cast<double>(query.dim(3))));
  return Multiply(MatrixProduct(query, MoveAxis(ForEachQueryHead(keys, query), 3, 2)),
                  Array::Scalar(query.dtype(), scale));
}

Results Attention(const Call& call) {
  const Array query = ByHead(call, call[0], "q_num_heads");
  const Array keys = Present(call, 1, 4);
  const Array values = Present(call, 2, 5);
  const DType dtype = query.dtype();
  const double cap = call.Float("softcap");

  // ONNX scales before the product, so only the scaled scores have to fit the type.
  const Array scores = call.PerhapsRounded(ScaledScores(call, query, keys));
  const Array capped =
      Map<double>(scores, dtype, [&](double x) { return cap == 0 ? x : cap * std::tanh(x / cap); });
  const Array bias = ScoreBias(call, capped);
  const Array masked = call.PerhapsRounded(Add(capped, bias));
  const Array weights = call.PerhapsRounded(WeightsOf(call, masked, bias));
  Array y = MatrixProduct(weights, ForEachQueryHead(values, query));
  if (call[0].rank() == 3)
    y = MoveAxis(y, 1, 2).Reshaped({y.dim(0), y.dim(2), y.dim(1) * y.dim(3)});

  const Arrays stages = {scores, capped, masked, weights};
  const int64_t stage = call.Int("qk_matmul_output_mode");
  Require(stage >= 0 && stage < std::ssize(stages), "qk_matmul_output_mode is ", stage);
  return {y, keys, values, stages[stage]};
}

// Subgraphs may change the scores and the weights.
Results FlexAttention(const Call& call) {
  for (size_t input = 0; input < 3; ++input) RequireRank(call[input], 4, "an input");
  const DType dtype = call[0].dtype();
  const Array query = call[0].As(
      call.ElementType("softmax_precision", dtype == DType::kFloat64 ? dtype : DType::kFloat32));
  const auto modified = [&](const char* subgraph, const Array& x) {
    if (!call.HasAttribute(subgraph)) return x;
    const Data results = call.surroundings().RunSubgraph(subgraph, {x});
    Require(results.size() == 1, subgraph, " does not have one output");
    RequireDims(results[0].array(), x.dims(), subgraph);
    return results[0].array();
  };
  const Array scores = modified("score_mod", ScaledScores(call, query, call[1]));
  const Array weights = modified("prob_mod", Rows(scores, {3}).Transform<double>(SoftmaxInPlace));
  return MatrixProduct(weights, ForEachQueryHead(call[2], query)).As(dtype);
}

constexpr Kernel kAttentionKernels[] = {
    {"Attention", Attention},
    {"ai.onnx.preview::FlexAttention", FlexAttention},
};

}  // namespace

std::span<const Kernel> AttentionKernels() { return kAttentionKernels; }

}  // namespace assay::reference
