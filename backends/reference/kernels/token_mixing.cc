// The layers of a sequence model besides attention with a softmax.
#include <cmath>

#include "assay/backends/reference/kernels/activations.h"
#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/linear.h"

namespace assay::reference {
namespace {

// From [batch, sequence, hidden] to [batch, sequence, heads, head size].
Array SplitHeads(const Array& x, int64_t heads) {
  RequireRank(x, 3, "an input");
  Require(heads > 0 && x.dim(2) % heads == 0, x, " does not have ", heads, " heads");
  return x.Reshaped({x.dim(0), x.dim(1), heads, x.dim(2) / heads});
}

Results RotaryEmbedding(const Call& call) {
  const bool packed = call[0].rank() != 4;
  const Array x = packed ? SplitHeads(call[0], call.Int("num_heads")) : MoveAxis(call[0], 1, 2);
  const int64_t size = x.dim(3);
  const int64_t given = call.Int("rotary_embedding_dim");
  const int64_t rotated = given == 0 ? size : given;
  Require(rotated >= 0 && rotated <= size && rotated % 2 == 0, "cannot rotate ", rotated,
          " elements of a head of ", size);
  const int64_t pairs = rotated / 2;
  // As [batch, sequence, pairs].
  const auto table = [&](size_t input) {
    Array cache = call[input];
    Require(cache.dim(-1) == pairs, "the cache ", cache, " does not have ", pairs, " angles");
    if (call.Has(3)) {
      RequireRank(cache, 2, "the cache");
      Ints positions(call[3].ints().begin(), call[3].ints().end());
      for (int64_t& position : positions) {
        Require(position >= -cache.dim(0) && position < cache.dim(0), "position ", position,
                " is outside the cache ", cache);
        position = Modulo(position, cache.dim(0));
      }
      cache = TakeAlong(cache, 0, positions).Reshaped(Joined(call[3].dims(), {pairs}));
    }
    RequireRank(cache, 3, "the cache at the positions");
    return BroadcastTo(cache, {x.dim(0), x.dim(1), pairs});
  };
  const Array cosines = table(1);
  const Array sines = table(2);
  const bool interleaved = call.Flag("interleaved");
  Array y = x.Clone();
  for (int64_t head = 0; head * size < y.size(); ++head) {
    const std::span<double> row = y.mutable_reals().subspan(head * size, size);
    for (int64_t pair = 0; pair < pairs; ++pair) {
      const double cosine = cosines.reals()[head / x.dim(2) * pairs + pair];
      const double sine = sines.reals()[head / x.dim(2) * pairs + pair];
      double& a = row[interleaved ? 2 * pair : pair];
      double& b = row[interleaved ? 2 * pair + 1 : pair + pairs];
      const double real = cosine * a - sine * b;
      b = sine * a + cosine * b;
      a = real;
    }
  }
  return packed ? y.Reshaped(call[0].dims()) : MoveAxis(y, 2, 1);
}

Results CausalConvWithState(const Call& call) {
  const Array& x = call[0];
  RequireRank(x, 3, "the input");
  const int64_t channels = x.dim(1);
  const int64_t length = x.dim(2);
  const int64_t taps = call[1].dim(2);
  RequireDims(call[1], {channels, 1, taps}, "the weight");
  Require(taps > 0, "the weight is empty");
  const Dims state_dims = {x.dim(0), channels, taps - 1};
  const Array past = call.Has(3) ? call[3] : Array(x.dtype(), state_dims);
  RequireDims(past, state_dims, "past_state");
  const Array padded = Concatenate({past, x}, 2);
  Array y(x.dtype(), x.dims());
  for (int64_t tap = 0; tap < taps; ++tap)
    y = Add(y, Multiply(TakeAlong(padded, 2, Iota(length, tap)), Pick(call[1], 2, tap)));
  y = AddChannelBias(y, call.Optional(2));
  if (call.Choice("activation", {"none", "silu", "swish"}) != "none")
    y = Map<double>(y, y.dtype(), [](double v) { return v * activation::Sigmoid(v, 0, 0); });
  return {y, TakeAlong(padded, 2, Iota(taps - 1, length))};
}

// Each head of the keys has a matrix as its state, which each token updates and then reads.
Results LinearAttention(const Call& call) {
  const std::string_view rule =
      call.Choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
  const int64_t heads = call.Int("kv_num_heads");
  const auto by_head = [&](size_t input, int64_t count) {
    return SplitHeads(call[input].As(DType::kFloat64), count);
  };
  const Array query = by_head(0, call.Int("q_num_heads"));
  const Array keys = by_head(1, heads);
  const Array values = by_head(2, heads);
  const int64_t batch = query.dim(0);
  const int64_t tokens = query.dim(1);
  const int64_t key_size = query.dim(3);
  const int64_t value_size = values.dim(3);
  Require(query.dim(2) % heads == 0, "kv_num_heads does not divide q_num_heads");
  RequireDims(keys, {batch, tokens, heads, key_size}, "the key");
  RequireDims(values, {batch, tokens, heads, value_size}, "the value");
  const Dims state_dims = {batch, heads, key_size, value_size};
  Array state = call.Has(3) ? call[3].As(DType::kFloat64) : Array(DType::kFloat64, state_dims);
  RequireDims(state, state_dims, "past_state");
  const bool gated = rule.starts_with("gated");
  const bool corrects = rule.ends_with("delta");
  const Array decay = gated ? BroadcastTo(by_head(4, heads), keys.dims()) : keys;
  const Array beta = corrects ? BroadcastTo(by_head(5, call[5].dim(2)), values.dims()) : values;

  const Dims column = {batch, heads, key_size, 1};
  const Dims row = {batch, heads, 1, value_size};
  Arrays outputs;
  for (int64_t t = 0; t < tokens; ++t) {
    const auto token = [&](const Array& x, const Dims& dims) {
      return Pick(x, 1, t).Reshaped(dims);
    };
    const Array key = token(keys, column);
    Array value = token(values, row);
    if (gated) {
      state = Zip<double>(state, token(decay, column), DType::kFloat64,
                          [](double s, double g) { return s * std::exp(g); });
    }
    if (corrects)
      value =
          Multiply(token(beta, row), Subtract(value, MatrixProduct(MoveAxis(key, 2, 3), state)));
    state = Add(state, Multiply(key, value));
    outputs.push_back(
        MatrixProduct(token(query, {batch, heads, query.dim(2) / heads, key_size}), state));
  }
  const Dims dims = {batch, tokens, query.dim(2) * value_size};
  const Array y = tokens == 0 ? Array(DType::kFloat64, dims) : Stack(outputs, 1).Reshaped(dims);
  const double given = call.Float("scale", 0);
  const double scale = given != 0 ? given : 1 / std::sqrt(static_cast<double>(key_size));
  return {Multiply(y, Array::Scalar(DType::kFloat64, scale)).As(call[0].dtype()),
          state.As(call[call.Has(3) ? 3 : 0].dtype())};
}

constexpr Kernel kTokenMixingKernels[] = {
    {"CausalConvWithState", CausalConvWithState},
    {"LinearAttention", LinearAttention},
    {"RotaryEmbedding", RotaryEmbedding},
};

}  // namespace

std::span<const Kernel> TokenMixingKernels() { return kTokenMixingKernels; }

}  // namespace assay::reference
