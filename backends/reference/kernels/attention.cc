// Attention. Its function body mixes float32 masks with scores of other types, and gives its last
// output the softmax's type instead of the query's.
#include <cmath>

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

Array Masked(const Call& call, const Array& scores) {
  Array y = call.Has(3) ? Add(scores, MaskBias(call, scores)) : scores.Clone();
  if (call.Has(6)) RequireDims(call[6], {y.dim(0)}, "nonpad_kv_seqlen");
  const bool causal = call.Flag("is_causal");
  const int64_t past = call.Has(4) ? call[4].dim(2) : 0;
  const int64_t queries = y.dim(2);
  const int64_t keys = y.dim(3);
  for (int64_t i = 0; i < y.size(); ++i) {
    const bool future = causal && i % keys > past + i / keys % queries;
    const bool padding = call.Has(6) && i % keys >= call[6].ints()[i / (y.size() / y.dim(0))];
    if (future || padding) y.mutable_reals()[i] -= HUGE_VAL;
  }
  return y;
}

// The node may ask for a narrower type here than its own.
Array WeightsOf(const Call& call, const Array& scores) {
  const DType precision = call.ElementType("softmax_precision", scores.dtype());
  const Rows rows(call.PerhapsRounded(scores.As(precision)), {3});
  return call.PerhapsRounded(rows.Transform<double>(SoftmaxInPlace)).As(scores.dtype());
}

Results Attention(const Call& call) {
  const Array query = ByHead(call, call[0], "q_num_heads");
  const Array keys = Present(call, 1, 4);
  const Array values = Present(call, 2, 5);
  const DType dtype = query.dtype();
  const double scale = call.Float("scale", 1 / std::sqrt(static_cast<double>(query.dim(3))));
  const double cap = call.Float("softcap");

  // ONNX scales before the product, so only the scaled scores have to fit the type.
  const Array scores = call.PerhapsRounded(
      Multiply(MatrixProduct(query, MoveAxis(ForEachQueryHead(keys, query), 3, 2)),
               Array::Scalar(dtype, scale)));
  const Array capped =
      Map<double>(scores, dtype, [&](double x) { return cap == 0 ? x : cap * std::tanh(x / cap); });
  const Array masked = call.PerhapsRounded(Masked(call, capped));
  const Array weights = call.PerhapsRounded(WeightsOf(call, masked));
  Array y = MatrixProduct(weights, ForEachQueryHead(values, query));
  if (call[0].rank() == 3)
    y = MoveAxis(y, 1, 2).Reshaped({y.dim(0), y.dim(2), y.dim(1) * y.dim(3)});

  const Arrays stages = {scores, capped, masked, weights};
  const int64_t stage = call.Int("qk_matmul_output_mode");
  Require(stage >= 0 && stage < std::ssize(stages), "qk_matmul_output_mode is ", stage);
  return {y, keys, values, stages[stage]};
}

constexpr Kernel kAttentionKernels[] = {{"Attention", Attention}};

}  // namespace

std::span<const Kernel> AttentionKernels() { return kAttentionKernels; }

}  // namespace assay::reference
