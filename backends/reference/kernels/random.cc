// Random operators. ONNX fixes their distributions but not their draws; ours are repeatable.
#include "assay/base/random.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"

namespace assay::reference {
namespace {

// A node without a seed draws by the names of its outputs. Each turn of a loop draws anew.
Rng GeneratorFor(const Call& call) {
  const Node& node = call.node();
  uint64_t seed = DeriveSeed(0, StrJoin(node.outputs, ","));
  if (call.HasAttribute("seed")) {
    seed = node.op == "Dropout" ? call.Int("seed") : std::bit_cast<uint64_t>(call.Float("seed"));
  }
  return Rng(DeriveSeed(seed, StrCat(call.surroundings().Repetition())));
}

// In the shape of the input if there is one.
template <typename Draw>
Array Generate(const Call& call, const Draw& draw) {
  Array y = call.Has(0) ? Array(call.ElementType("dtype", call[0].dtype()), call[0].dims())
                        : Array(call.ElementType("dtype"), call.IntList("shape"));
  Rng rng = GeneratorFor(call);
  for (int64_t i = 0; i < y.size(); ++i) y.SetNumber(i, draw(rng, i));
  return y.Rounded();
}

Results RandomUniform(const Call& call) {
  const double low = call.Float("low");
  const double high = call.Float("high");
  return Generate(call, [&](Rng& rng, int64_t) { return rng.Uniform(low, high); });
}

// By the Box-Muller transform.
Results RandomNormal(const Call& call) {
  const double mean = call.Float("mean");
  const double scale = call.Float("scale");
  return Generate(call, [&](Rng& rng, int64_t) {
    const double radius = std::sqrt(-2 * std::log(1 - rng.Uniform(0, 1)));
    return mean + scale * radius * std::cos(rng.Uniform(0, 2 * std::numbers::pi));
  });
}

// Its function body draws a one with probability 1 - p, against its own description.
Results Bernoulli(const Call& call) {
  return Generate(call,
                  [&](Rng& rng, int64_t i) { return rng.Uniform(0, 1) < call[0].reals()[i]; });
}

// The class with the largest sum of its logit and Gumbel noise has the softmax's distribution.
Results Multinomial(const Call& call) {
  const Array& logits = call[0];
  RequireRank(logits, 2, "the input");
  const int64_t classes = logits.dim(1);
  Require(classes > 0, "there are no classes");
  Array y(call.ElementType("dtype"), {logits.dim(0), call.Int("sample_size")});
  Rng rng = GeneratorFor(call);
  for (int64_t i = 0; i < y.size(); ++i) {
    double best = -HUGE_VAL;
    for (int64_t c = 0; c < classes; ++c) {
      const double score =
          logits.reals()[i / y.dim(1) * classes + c] - std::log(-std::log(rng.Uniform(0, 1)));
      if (score > best) y.SetNumber(i, c);
      best = std::max(best, score);
    }
  }
  return y;
}

Results Dropout(const Call& call) {
  const Array& x = call[0];
  const bool training =
      call.opset() < 7 ? !call.Flag("is_test") : call.Has(2) && call[2].OnlyInt() != 0;
  double ratio = call.Has(1) ? static_cast<double>(call[1].OnlyNumber()) : call.Float("ratio", 0.5);
  if (!training) ratio = 0;
  Require(ratio >= 0 && ratio < 1, "the ratio ", ratio, " is outside [0, 1)");
  Rng rng = GeneratorFor(call);
  const Array mask =
      Map<double>(x, DType::kBool, [&](double) { return rng.Uniform(0, 1) >= ratio; });
  const Array factors = mask.As(x.dtype());
  return {Divide(Multiply(x, factors), Array::Scalar(x.dtype(), 1 - ratio)),
          call.opset() < 10 ? factors : mask};
}

constexpr Kernel kRandomKernels[] = {
    {"Bernoulli", Bernoulli},
    {"Dropout", Dropout},
    {"Multinomial", Multinomial},
    {"RandomNormal", RandomNormal},
    {"RandomNormalLike", RandomNormal},
    {"RandomUniform", RandomUniform},
    {"RandomUniformLike", RandomUniform},
};

}  // namespace

std::span<const Kernel> RandomKernels() { return kRandomKernels; }

}  // namespace assay::reference
