// Matrix products and normalisations.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>

#include "assay/backends/ascend/lower/cube.h"
#include "assay/base/text.h"
#include "assay/ir/float_format.h"

namespace assay::ascend {
namespace {

using enum Aclnn;

Items Product(const Op& op) { return {MatMul(op, op.In(0), op.In(1))}; }

// Returns in float32 a product that the chip rounds to float16. Where that saturates, a product of
// smaller factors takes its place, which covers at least `excess` times float16's range.
Array ProductBeyondFloat16(const Op& op, const Array& left, const Array& right, double excess) {
  const double scale = std::exp2(std::clamp(std::ceil(std::log2(excess) / 2), 1.0, 14.0));
  const Array plain = Widen(MatMul(op, left, right));
  const Array scaled = Widen(MatMul(op, left / scale, right / scale)) * (scale * scale);
  return Where(Less(Abs(plain), Like(plain, LargestFinite(DType::kFloat16))), plain, scaled);
}

Items Gemm(const Op& op) {
  const Array& a = op.In(0);
  const Array& b = op.In(1);
  const bool flip_a = op.Int("transA") != 0;
  const bool flip_b = op.Int("transB") != 0;
  const Array left = Permute(a, flip_a ? Dims{1, 0} : Dims{0, 1});
  const Array right = Permute(b, flip_b ? Dims{1, 0} : Dims{0, 1});
  const Dims dims = {left.dims[0], right.dims[1]};
  Require(left.dims[1] == right.dims[0] && a.dtype == b.dtype, "cannot multiply ", a.dtype,
          left.dims, " by ", b.dtype, right.dims);
  const double alpha = op.Float("alpha");
  const double beta = op.Has(2) ? op.Float("beta") : 0;
  if (alpha == 1 && beta == 0) return {MatMul(op, left, right)};
  // aclnnGemm rounds a product to 16 bits before it scales and adds, and takes a tiny beta for 0.
  if (Takes(kGemm, a) && Bits(a.dtype) > 16 && std::fabs(beta) > FLT_EPSILON && left.dims[1] > 0) {
    const Array y = op.builder.Uninitialized(a.dtype, dims);
    op.builder.Launch(kGemm, {a, b, BroadcastTo(op.In(2), dims), alpha, beta, flip_a, flip_b,
                              Out(y), op.builder.target().cube_math_type()});
    return {y};
  }
  Array y = op.builder.chip().multiplies_float32 || !IsFloat(a.dtype)
                ? MatMul(op, Widen(left), Widen(right))
                : ProductBeyondFloat16(op, left, right, (1 + std::fabs(beta)) / std::fabs(alpha));
  if (alpha != 1) y = y * alpha;
  if (beta == 0) return {Cast(y, a.dtype)};
  // Integers get here if their product is empty, and their type cannot hold a fractional beta.
  const bool holds_beta = IsFloat(a.dtype) || beta == std::trunc(beta);
  const Array c = holds_beta ? Widen(op.In(2)) : Cast(op.In(2), DType::kFloat64);
  return {Cast(y + Cast(BroadcastTo(c, dims) * beta, y.dtype), a.dtype)};
}

// A letter for each axis. Those under an ellipsis get the codes 1, 2, ... from the last backwards.
std::string Labels(std::string term, int64_t rank) {
  const size_t dots = term.find("...");
  if (dots == std::string::npos) return term;
  term.erase(dots, 3);
  for (char code = 1; std::ssize(term) < rank && code < ' '; ++code) term.insert(dots, 1, code);
  return term;
}

// A view with an axis for each of `order`. A label that is there twice makes a diagonal.
Array Arrange(const Array& x, const std::string& labels, const std::string& order) {
  Array y = x;
  y.dims.assign(order.size(), 1);
  y.strides.assign(order.size(), 0);
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    const size_t place = order.find(labels[axis]);
    Require(x.dims[axis] == x.dims[labels.find(labels[axis])], "a diagonal is not square");
    y.dims[place] = x.dims[axis];
    y.strides[place] += x.strides[axis];
  }
  return y;
}

Items Einsum(const Op& op) {
  std::string equation = op.Text("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  std::vector<std::string> terms = assay::Split(equation.substr(0, arrow) + ",", ',');
  terms.pop_back();
  Require(terms.size() == op.inputs.size(), "the equation does not suit the inputs");
  std::map<char, int> counts;
  for (size_t i = 0; i < terms.size(); ++i) {
    terms[i] = Labels(terms[i], op.In(i).rank());
    Require(std::ssize(terms[i]) == op.In(i).rank(), "the equation does not suit input ", i);
    for (const char label : terms[i]) ++counts[label];
  }
  std::string unnamed;
  std::string single;
  for (const auto& [label, count] : counts) {
    if (label < ' ') unnamed.insert(0, 1, label);
    if (label > ' ' && count == 1) single += label;
  }
  std::string order = arrow == std::string::npos ? "..." + single : equation.substr(arrow + 2);
  if (const size_t dots = order.find("..."); dots != std::string::npos)
    order.replace(dots, 3, unnamed);
  const int64_t kept = std::ssize(order);
  for (const auto& [label, count] : counts) {
    if (order.find(label) == std::string::npos) order += label;
  }
  Require(order.size() == counts.size(), "the result has a label twice, or one of its own");
  Array y = Arrange(op.In(0), terms[0], order);
  for (size_t i = 1; i < terms.size(); ++i) y = y * Arrange(op.In(i), terms[i], order);
  return {Reshape(Reduce(kReduceSum, y, Sequential(kept, y.rank())), Sublist(y.dims, 0, kept))};
}

// A parameter whose axes start at the channels'.
Array PerChannel(const Array& parameter, const Array& x) {
  Require(parameter.rank() >= 1 && parameter.rank() < x.rank() &&
              parameter.dims == Sublist(x.dims, 1, 1 + parameter.rank()),
          "a parameter of ", parameter.dims, " does not suit ", x.dims);
  return Reshape(Cast(parameter, x.dtype),
                 Joined(parameter.dims, Dims(x.rank() - 1 - parameter.rank(), 1)));
}

Items BatchNormalization(const Op& op) {
  if (op.Int("is_test", 1) == 0 || (op.node.opset < 14 && op.node.outputs.size() > 1))
    throw Unsupported("training mode before opset 14");
  const Array& input = op.In(0);
  const Array x = Widen(input.rank() == 1 ? Unsqueeze(input, 1) : input);
  const Array scale = PerChannel(op.In(1), x);
  const Array bias = PerChannel(op.In(2), x);
  Array mean = PerChannel(op.In(3), x);
  Array variance = PerChannel(op.In(4), x);
  const double epsilon = op.Float("epsilon");
  Items outputs(1);
  if (op.Int("training_mode", 0) != 0) {
    const Dims axes = Joined({0}, Sequential(2, x.rank()));
    const double momentum = op.Float("momentum");
    const auto update = [&](Array& running, const Array& current, const Array& like) {
      const Array blend = running * momentum + current * (1 - momentum);
      outputs.emplace_back(Cast(Reshape(blend, like.dims), like.dtype));
      running = current;
    };
    update(mean, Reduce(kMean, x, axes), op.In(3));
    const Array centred = x - mean;
    update(variance, Reduce(kMean, centred * centred, axes), op.In(4));
  }
  Array y = op.builder.Uninitialized(x.dtype, x.dims);
  if (Takes(kBatchNorm, x) && op.In(1).rank() == 1 && x.size() > 0) {
    const auto flat = [&](const Array& parameter) { return Reshape(parameter, {x.dims[1]}); };
    op.builder.Launch(kBatchNorm,
                      {ChannelsFirst(x), flat(scale), flat(bias), flat(mean), flat(variance), false,
                       0.0, epsilon, Out(ChannelsFirst(y)), nullptr, nullptr});
  } else {
    y = (x - mean) / Sqrt(variance + epsilon) * scale + bias;
  }
  outputs[0] = Cast(Reshape(y, input.dims), input.dtype);
  return outputs;
}

// Over the axes from `first` on: the result, the mean, and the inverse of the standard deviation.
Arrays Standardize(const Array& x, int64_t first, double epsilon) {
  const Dims inner = Sublist(x.dims, first);
  const Dims kept = Joined(Sublist(x.dims, 0, first), Dims(inner.size(), 1));
  Builder& builder = *x.builder;
  Arrays results = {builder.Uninitialized(x.dtype, x.dims), builder.Uninitialized(x.dtype, kept),
                    builder.Uninitialized(x.dtype, kept)};
  builder.Launch(kLayerNorm, {x, inner, nullptr, nullptr, epsilon, Out(results[0]), Out(results[1]),
                              Out(results[2])});
  return results;
}

// aclnnLayerNorm does not broadcast its scale and bias.
Items LayerNormalization(const Op& op) {
  const Array& x = op.In(0);
  const Arrays results =
      Standardize(Widen(x), NormalizeAxis(op.Int("axis"), x.rank()), op.Float("epsilon"));
  Array y = results[0] * BroadcastTo(Widen(op.In(1)), x.dims);
  if (op.Has(2)) y = y + BroadcastTo(Widen(op.In(2)), x.dims);
  const DType stash = DTypeFromOnnx(op.Int("stash_type"));
  return {Cast(y, x.dtype), Cast(results[1], stash), Cast(results[2], stash)};
}

Items GroupNormalization(const Op& op) {
  const Array& x = op.In(0);
  if (x.size() == 0) return {x};
  const int64_t groups = op.Int("num_groups", x.dim(1));
  Require(groups > 0 && x.dim(1) % groups == 0, "cannot make ", groups, " groups of ", x.dim(1));
  const Array grouped = Reshape(x, {x.dims[0], groups, x.size() / x.dims[0] / groups});
  Array y = Standardize(grouped, 2, op.Float("epsilon"))[0];
  // In opset 18, the parameters are for each group.
  if (op.In(1).size() != groups) y = Reshape(y, x.dims);
  return {Reshape(y * PerChannel(op.In(1), y) + PerChannel(op.In(2), y), x.dims)};
}

// ONNX's function for it loses the variance to cancellation.
Items MeanVarianceNormalization(const Op& op) {
  constexpr double kEpsilon = 1e-9;
  const Array& x = op.In(0);
  const Dims axes = op.Ints("axes").empty() ? Sequential(0, x.rank()) : op.Ints("axes");
  const Array rough = x - Reduce(kMean, x, axes);
  // Takes out what the first mean lost to rounding.
  const Array centred = rough - Reduce(kMean, rough, axes);
  return {centred / (Sqrt(Reduce(kMean, centred * centred, axes)) + kEpsilon)};
}

constexpr Lowering kLayerLowerings[] = {
    {"MatMul", Product},
    {"Gemm", Gemm},
    {"Einsum", Einsum, kWiden},
    {"BatchNormalization", BatchNormalization},
    {"LayerNormalization", LayerNormalization},
    {"GroupNormalization", GroupNormalization, kWiden},
    {"InstanceNormalization", GroupNormalization, kWiden},
    {"MeanVarianceNormalization", MeanVarianceNormalization, kWiden}};

}  // namespace

std::span<const Lowering> LayerLowerings() { return kLayerLowerings; }

}  // namespace assay::ascend
