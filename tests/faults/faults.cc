#include "assay/tests/faults/faults.h"

#include <algorithm>
#include <cmath>

#include "assay/ir/float_format.h"

namespace assay::faults {
namespace {

using reference::Array;
using reference::Data;
using reference::Datum;
using reference::Ints;
using Right = const reference::FinishedNode&;
using enum DType;

const Array& Input(Right right, size_t index = 0) { return right.inputs[index].array(); }
const Array& Output(Right right) { return right.outputs[0].array(); }

Array Compute(const Node& node, std::span<const Datum> inputs) {
  std::vector<Value> values;
  for (const Datum& input : inputs) values.push_back(input.Narrow());
  return Array::Widen(reference::RunNode(node, values)[0].tensor());
}

Array Compute(const char* op, const Data& inputs, const Attributes& attributes = {}) {
  Node node{.op = op, .outputs = {"y"}, .attributes = attributes, .opset = 21};
  for (size_t i = 0; i < inputs.size(); ++i) node.inputs.push_back(StrCat("x", i));
  return Compute(node, inputs);
}

Array WithAttribute(Right right, const char* name, const Attribute& value) {
  Node node = right.node;
  node.attributes[name] = value;
  return Compute(node, right.inputs);
}

Array WithInput(Right right, size_t index, const Array& input) {
  Data inputs(right.inputs.begin(), right.inputs.end());
  inputs[index] = input;
  return Compute(right.node, inputs);
}

Array Mapped(const Array& x, double (*function)(double)) {
  Array y = x.Clone();
  for (double& number : y.mutable_reals()) number = function(number);
  return y;
}

template <double (*Function)(double)>
Array Elementwise(Right right) {
  return Mapped(Input(right), Function);
}

// Keeps so many of the number's bits, and drops the rest.
double Chopped(double number, int bits) {
  int exponent = 0;
  const double fraction = std::frexp(number, &exponent);
  return std::ldexp(std::trunc(std::ldexp(fraction, bits)), exponent - bits);
}

// For each element of a reduction's input, the offset of the result that it goes into.
Ints Destinations(Right right) {
  const Array& x = Input(right);
  Node keeping = right.node;
  keeping.attributes["keepdims"] = int64_t{1};
  const Array kept = Compute(keeping, right.inputs);
  const Array offsets =
      reference::BroadcastTo(Array::OfInts(kept.dims(), reference::Iota(kept.size())), x.dims());
  return {offsets.ints().begin(), offsets.ints().end()};
}

// Precision that is lost.

Array SumInHalves(Right right) {
  Array y(Output(right).dtype(), Output(right).dims());
  const Ints to = Destinations(right);
  for (size_t i = 0; i < to.size(); ++i) {
    double& sum = y.mutable_reals()[to[i]];
    sum = RoundTo(kFloat16, sum + Input(right).reals()[i]);
  }
  return y;
}

// Each product of a column and a row is right, and their running sum is a float16.
Array MatMulInHalves(Right right) {
  const Array& a = Input(right);
  const Array& b = Input(right, 1);
  Array sum(kFloat16, Output(right).dims());
  for (int64_t k = 0; k < a.dim(-1); ++k) {
    const Array term = Compute(
        "MatMul", {TakeAlong(a, a.rank() - 1, {k}), TakeAlong(b, std::max(b.rank() - 2, 0), {k})});
    sum = Compute("Add", {sum.As(a.dtype()), term}).As(kFloat16).Rounded();
  }
  return sum.As(a.dtype());
}

Array ConvWithShortWeights(Right right) {
  return WithInput(right, 1, Mapped(Input(right, 1), [](double w) { return Chopped(w, 11); }));
}

Array MulInSingles(Right right) { return Output(right).As(kFloat32).Rounded().As(kFloat64); }

Array LeakyReluWithHalfSlope(Right right) {
  const double alpha = right.node.Get<float>("alpha", 0.01F);
  return WithAttribute(right, "alpha", static_cast<float>(RoundTo(kFloat16, alpha)));
}

// Approximations that are not good enough.

double ExpOffByALittle(double x) { return std::exp(x) * (1 + 1e-4); }

// An estimate of eight bits, and one step of Newton's method where two are needed.
double SqrtWithOneStep(double x) {
  if (x == 0 || std::isinf(x)) return std::sqrt(x);
  const double estimate = Chopped(1 / std::sqrt(x), 8);
  return x * estimate * (1.5 - 0.5 * x * estimate * estimate);
}

// Lambert's continued fraction, cut short.
double TanhByFraction(double x) {
  double tail = 11;
  for (int odd = 9; odd > 0; odd -= 2) tail = odd + x * x / tail;
  return std::fabs(x) > 5 ? std::tanh(x) : std::clamp(x / tail, -1.0, 1.0);
}

double SigmoidFromTable(double x) {
  const auto entry = [](double step) { return 1 / (1 + std::exp(-step / 16)); };
  const double below = std::floor(x * 16);
  return std::lerp(entry(below), entry(below + 1), x * 16 - below);
}

double LogWithShortConstant(double x) {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  return std::log(2 * fraction) + (exponent - 1) * 0.6931;
}

Array GeluAlwaysByTanh(Right right) {
  return WithAttribute(right, "approximate", std::string("tanh"));
}

// Wrong constants.

Array TenthOfEpsilon(Right right) {
  return WithAttribute(right, "epsilon", right.node.Get<float>("epsilon", 1e-5F) / 10);
}

Array NoEpsilon(Right right) { return WithAttribute(right, "epsilon", 0.0F); }

// As if 1e-4 were added to the sum that it divides by.
Array SoftmaxWithGuardedSum(Right right) {
  return Mapped(Output(right), [](double y) { return y / (1 + 1e-4 * y); });
}

Array GemmWithoutBeta(Right right) { return WithAttribute(right, "beta", 1.0F); }

// Edges of vectors and windows.

// The remainder loop stops one short, in sums of more than a vector's length.
Array SumWithoutLastOfTail(Right right) {
  const Ints to = Destinations(right);
  const int64_t terms = to.empty() ? 0 : std::ssize(to) / Output(right).size();
  if (terms < 8 || terms % 8 == 0) return Output(right);
  Array x = Input(right).Clone();
  Ints seen(Output(right).size());
  for (size_t i = 0; i < to.size(); ++i) {
    if (++seen[to[i]] == terms) x.mutable_reals()[i] = 0;
  }
  return WithInput(right, 0, x);
}

// One element past a whole number of vectors is copied, and not computed.
Array ReluWithoutLoneTail(Right right) {
  Array y = Output(right).Clone();
  if (y.size() > 8 && y.size() % 8 == 1) y.Copy(y.size() - 1, Input(right), y.size() - 1);
  return y;
}

Array AverageWithPadding(Right right) {
  return right.node.opset < 7 ? Output(right)
                              : WithAttribute(right, "count_include_pad", int64_t{1});
}

// The running maximum starts at zero.
Array MaxPoolFromZero(Right right) { return Compute("Relu", {Output(right)}); }

// Rounding the wrong way, and ties.

double RoundAwayFromZero(double x) { return std::round(x); }

Array CastToHalfByChopping(Right right) {
  if (Output(right).dtype() != kFloat16) return Output(right);
  return Mapped(Input(right), [](double x) { return Chopped(x, 11); }).As(kFloat16);
}

Array CastToIntegerByFloor(Right right) {
  if (!IsSignedInteger(Output(right).dtype())) return Output(right);
  return WithInput(right, 0, Compute("Floor", {Input(right)}));
}

Array DivByFloor(Right right) {
  const Array rest = Compute("Mod", {Input(right), Input(right, 1)});
  return WithInput(right, 0, Compute("Sub", {Input(right), rest}));
}

Array ArgMaxOfLastTie(Right right) {
  return right.node.opset < 12 ? Output(right)
                               : WithAttribute(right, "select_last_index", int64_t{1});
}

Array LessOrEqual(Right right) { return Compute("LessOrEqual", {Input(right), Input(right, 1)}); }

constexpr Fault kFaults[] = {
    {"sum_in_float16", "ReduceSum", kFloat32, SumInHalves},
    {"float16_sum_not_widened", "ReduceSum", kFloat16, SumInHalves},
    {"matmul_sums_in_float16", "MatMul", kFloat32, MatMulInHalves},
    {"conv_weights_of_11_bits", "Conv", kFloat32, ConvWithShortWeights},
    {"float64_mul_in_float32", "Mul", kFloat64, MulInSingles},
    {"leaky_relu_slope_in_float16", "LeakyRelu", kFloat32, LeakyReluWithHalfSlope},
    {"exp_off_by_1e_4", "Exp", kFloat32, Elementwise<ExpOffByALittle>},
    {"sqrt_with_one_newton_step", "Sqrt", kFloat32, Elementwise<SqrtWithOneStep>},
    {"tanh_by_short_fraction", "Tanh", kFloat32, Elementwise<TanhByFraction>},
    {"sigmoid_from_table", "Sigmoid", kFloat32, Elementwise<SigmoidFromTable>},
    {"log_with_short_constant", "Log", kFloat32, Elementwise<LogWithShortConstant>},
    {"gelu_always_by_tanh", "Gelu", kFloat32, GeluAlwaysByTanh},
    {"layer_norm_tenth_of_epsilon", "LayerNormalization", kFloat32, TenthOfEpsilon},
    {"batch_norm_without_epsilon", "BatchNormalization", kFloat32, NoEpsilon},
    {"softmax_with_guarded_sum", "Softmax", kFloat32, SoftmaxWithGuardedSum},
    {"gemm_without_beta", "Gemm", kFloat32, GemmWithoutBeta},
    {"mean_drops_last_of_tail", "ReduceMean", kFloat32, SumWithoutLastOfTail},
    {"relu_skips_lone_tail", "Relu", kFloat32, ReluWithoutLoneTail},
    {"average_counts_padding", "AveragePool", kFloat32, AverageWithPadding},
    {"max_pool_starts_at_zero", "MaxPool", kFloat32, MaxPoolFromZero},
    {"round_ties_away_from_zero", "Round", kFloat32, Elementwise<RoundAwayFromZero>},
    {"cast_to_float16_chops", "Cast", kFloat32, CastToHalfByChopping},
    {"cast_to_integer_floors", "Cast", kFloat32, CastToIntegerByFloor},
    {"integer_div_floors", "Div", kInt32, DivByFloor},
    {"arg_max_takes_last_tie", "ArgMax", kFloat32, ArgMaxOfLastTie},
    {"less_holds_for_equals", "Less", kFloat32, LessOrEqual},
};

}  // namespace

std::span<const Fault> AllFaults() { return kFaults; }

}  // namespace assay::faults
