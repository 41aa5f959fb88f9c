// Operators whose output element depends on the same element of each input.
#include <cmath>
#include <numbers>
#include <utility>

#include "assay/backends/llvm_cpu/loop/encoding.h"
#include "assay/backends/llvm_cpu/lower/lowerings.h"

namespace assay::llvm_cpu {
namespace {

using X = const Expr&;
using Elements = std::vector<Expr>;

// Before opset 7, the second operand is aligned with the first at an axis.
void AlignLegacyOperand(const Op& op, std::vector<Array>& operands) {
  if (op.opset() >= 7 || operands.size() != 2 || !op.node().Has("axis")) return;
  const int trailing =
      operands[0].rank() - NormalizeAxis(op.Int("axis"), operands[0].rank()) - operands[1].rank();
  Expect(trailing >= 0, "the second operand does not fit at its axis");
  operands[1] = operands[1].Reshaped(Join(operands[1].dims(), Dims(trailing, 1)));
}

Array Zip(Op& op, DType dtype, std::vector<Array> operands,
          const std::function<Expr(const Elements&)>& combine) {
  AlignLegacyOperand(op, operands);
  Dims dims;
  for (const Array& operand : operands) dims = BroadcastDims(dims, operand.dims());
  return op.Map(dtype, dims, [&](const Index& i) {
    Elements elements;
    for (const Array& operand : operands) elements.push_back(operand.Broadcast(i));
    return combine(elements);
  });
}

// The output has the first input's type, unless another is given.
Array Apply(Op& op, const std::function<Expr(X)>& function, std::optional<DType> dtype = {}) {
  const Array& x = op.In(0);
  return op.Map(dtype.value_or(x.dtype()), x.dims(),
                [&](const Index& i) { return function(x(i)); });
}

Lowering Unary(std::function<Expr(X)> function, std::optional<DType> dtype = {}) {
  return [function = std::move(function), dtype](Op& op) { return Apply(op, function, dtype); };
}

// Combines any number of inputs from the left, and stores what `finish` makes of that. Many go in
// groups, since the passes and the emitter recurse over an expression.
Array CombineAll(Op& op, DType dtype, Expr (*combine)(X, X), const std::function<Expr(X)>& finish) {
  constexpr size_t kGroup = 32;
  const auto combined = [&](const Elements& x) {
    Expr result = x[0];
    for (size_t i = 1; i < x.size(); ++i) result = combine(result, x[i]);
    return result;
  };
  std::vector<Array> group;
  for (const Array& operand : op.Inputs()) {
    if (group.size() == kGroup) group = {Zip(op, ComputeType(dtype), group, combined)};
    group.push_back(operand);
  }
  return Zip(op, dtype, group, [&](const Elements& x) { return finish(combined(x)); });
}

Lowering Variadic(Expr (*combine)(X, X), std::optional<DType> dtype = {}) {
  return [=](Op& op) {
    return CombineAll(op, dtype.value_or(op.In(0).dtype()), combine, [](X x) { return x; });
  };
}

// Integers go through doubles.
Lowering Math(std::string_view name) {
  return Unary([=](X x) { return Call(name, {IsFloat(x.type()) ? x : ToDouble(x)}); });
}

// Exact, by squaring. A negative exponent gives the truncated reciprocal.
Expr IntegerPower(X base, X exponent) {
  const Expr bits = Cast(DType::kUint64, Abs(exponent));
  const Expr power = Fold(64, Constant(base.type(), 1), [&](X step, X so_far) {
    const Expr bit = (bits >> Cast(DType::kUint64, 63 - step)) & 1;
    return so_far * so_far * Select(bit == 0, 1, base);
  });
  return Select(exponent < 0 && Abs(base) != 1, 0, power);
}

Expr Power(X base, X exponent) {
  if (!IsFloat(base.type()) && !IsFloat(exponent.type())) return IntegerPower(base, exponent);
  if (base.type() == exponent.type()) return Call("pow", {base, exponent});
  return Call("pow", {ToDouble(base), ToDouble(exponent)});
}

Outputs Mean(Op& op) {
  return CombineAll(op, op.In(0).dtype(), operator+,
                    [&](X sum) { return sum / std::ssize(op.node().inputs); });
}

Outputs Mod(Op& op) { return op.Flag("fmod") ? Variadic(operator%)(op) : Variadic(FloorMod)(op); }

Outputs BitShift(Op& op) {
  const bool left = op.Choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return left ? Variadic(operator<<)(op) : Variadic(operator>>)(op);
}

Outputs Where(Op& op) {
  const Array chosen = op.In(1).Stored();
  return Zip(op, chosen.dtype(), {op.In(0), chosen, op.In(2).Stored()},
             [](const Elements& x) { return Select(x[0], x[1], x[2]); })
      .As(op.In(1).dtype());
}

Outputs PRelu(Op& op) {
  const Array& x = op.In(0);
  Array slope = op.In(1);
  if (op.opset() < 7 && slope.rank() == 1 && x.rank() > 1) slope = AlongAxis(slope, 1, x.rank());
  ExpectBroadcastsTo(slope, x.dims());
  return Zip(op, x.dtype(), {x, slope},
             [](const Elements& e) { return Select(e[0] < 0, e[0] * e[1], e[0]); });
}

// ONNX has functions for the activations below, but those would round a narrow float at each step.

Outputs Elu(Op& op) {
  const double alpha = op.Float("alpha", 1);
  return Apply(op, [&](X x) { return Select(x < 0, Call("expm1", {x}) * alpha, x); });
}

Outputs Celu(Op& op) {
  const double alpha = op.Float("alpha", 1);
  return Apply(op, [&](X x) { return Select(x < 0, Call("expm1", {x / alpha}) * alpha, x); });
}

Outputs Selu(Op& op) {
  const double alpha = op.Float("alpha", op.opset() < 6 ? 1.6732F : 1.67326319F);
  const double gamma = op.Float("gamma", op.opset() < 6 ? 1.0507F : 1.05070102F);
  return Apply(op, [&](X x) { return Select(x < 0, Call("expm1", {x}) * alpha, x) * gamma; });
}

// Written without 1 + erf and 1 + tanh, which cancel for a negative x.
Outputs Gelu(Op& op) {
  using std::numbers::sqrt2;
  if (op.Choice("approximate", {"none", "tanh"}) == "none")
    return Apply(op, [](X x) { return x * 0.5 * Call("erfc", {x / -sqrt2}); });
  constexpr double kSlope = 2 * sqrt2 * std::numbers::inv_sqrtpi;
  return Apply(op, [&](X x) { return x * Sigmoid((x + x * x * x * 0.044715) * kSlope); });
}

Outputs HardSigmoid(Op& op) {
  return Apply(
      op, [&](X x) { return Clamp(x * op.Float("alpha", 0.2F) + op.Float("beta", 0.5F), 0, 1); });
}

Outputs LeakyRelu(Op& op) {
  return Apply(op, [&](X x) { return Select(x < 0, x * op.Float("alpha", 0.01F), x); });
}

Outputs Shrink(Op& op) {
  const double limit = op.Float("lambd", 0.5F);
  const double bias = op.Float("bias", 0);
  return Apply(op, [&](X x) {
    const Expr real = IsFloat(x.type()) ? x : ToDouble(x);
    // An integer stays exact under a whole bias.
    const Expr from = bias == std::trunc(bias) ? x : real;
    // By way of int64, so that a negative one wraps around in uint64 too.
    const Expr given = Constant(DType::kFloat64, bias);
    const Expr step = Cast(from.type(), IsFloat(from.type()) ? given : ToIndex(given));
    return Select(real < -limit, from + step, Select(real > limit, from - step, 0));
  });
}

Outputs Swish(Op& op) {
  return Apply(op, [&](X x) { return x * Sigmoid(x * op.Float("alpha", 1)); });
}

Outputs ThresholdedRelu(Op& op) {
  return Apply(op, [&](X x) { return Select(x > op.Float("alpha", 1), x, 0); });
}

Outputs Clip(Op& op) {
  return Apply(op, [&](Expr x) {
    if (op.opset() < 11) {
      constexpr float kLargest = std::numeric_limits<float>::max();
      return Clamp(x, op.Float("min", -kLargest), op.Float("max", kLargest));
    }
    if (op.Has(1)) x = Select(x < op.In(1).Flat(0), op.In(1).Flat(0), x);
    return op.Has(2) ? Select(x > op.In(2).Flat(0), op.In(2).Flat(0), x) : x;
  });
}

Outputs IsInf(Op& op) {
  const auto is_infinite = [&](X x) {
    return (Bool(op.Flag("detect_positive", true)) && x == Highest(x.type())) ||
           (Bool(op.Flag("detect_negative", true)) && x == Lowest(x.type()));
  };
  return Apply(op, is_infinite, DType::kBool);
}

Outputs CastTo(Op& op, DType to) {
  const DType from = op.In(0).dtype();
  const std::string mode = op.Choice("round_mode", {"up", "down", "nearest"});
  const Rounding rounding{.saturate = op.Flag("saturate", true),
                          .mode = mode == "up"     ? Rounding::kUp
                                  : mode == "down" ? Rounding::kDown
                                                   : Rounding::kNearest};
  if (from == to) return op.In(0);
  return Apply(op, [&](X x) { return Encode(to, x, rounding); }, StorageType(to)).As(to);
}

Outputs Reinterpret(Op& op) {
  const DType to = DTypeFromOnnx(op.Int("to"));
  const Array x = op.In(0).Stored();
  Expect(Bits(to) == Bits(op.In(0).dtype()), op.In(0).dtype(), " and ", to, " differ in width");
  const auto element = [&](const Index& i) {
    if (Bits(to) < 8) return Encode(IsFloat(to) ? DType::kUint4 : to, x(i));
    return Bits(to) == 8 ? x(i) : BitCast(StorageType(to), x(i));
  };
  return op.Map(StorageType(to), x.dims(), element).As(to);
}

Outputs Dropout(Op& op) {
  const Array& x = op.In(0);
  const Expr training = op.ScalarOr(2, Bool(op.opset() < 7 && !op.Flag("is_test")));
  op.Require(!training || op.ScalarOr(1, op.Float("ratio", 0.5F)) == 0,
             Unsupported("operator Dropout in training mode, which is random"));
  if (!op.node().has_output(1)) return x;
  return {x, op.Map(op.opset() < 10 ? x.dtype() : DType::kBool, x.dims(),
                    [](const Index&) { return 1; })};
}

}  // namespace

void AddElementwise(LoweringTable& table) {
  for (const auto& [op, function] :
       std::initializer_list<std::pair<const char*, const char*>>{{"Acos", "acos"},
                                                                  {"Acosh", "acosh"},
                                                                  {"Asin", "asin"},
                                                                  {"Asinh", "asinh"},
                                                                  {"Atan", "atan"},
                                                                  {"Atanh", "atanh"},
                                                                  {"Ceil", "ceil"},
                                                                  {"Cos", "cos"},
                                                                  {"Cosh", "cosh"},
                                                                  {"Erf", "erf"},
                                                                  {"Exp", "exp"},
                                                                  {"Floor", "floor"},
                                                                  {"Log", "log"},
                                                                  {"Round", "rint"},
                                                                  {"Sin", "sin"},
                                                                  {"Sinh", "sinh"},
                                                                  {"Sqrt", "sqrt"},
                                                                  {"Tan", "tan"},
                                                                  {"Tanh", "tanh"}}) {
    table.Add(op, Math(function));
  }
  table.Add("Abs", Unary(Abs));
  table.Add("BitwiseNot", Unary([](X x) { return x ^ -1; }));
  table.Add("HardSwish", Unary([](X x) { return x * Clamp((x + 3) / 6, 0, 1); }));
  table.Add("IsNaN", Unary(IsNan, DType::kBool));
  table.Add("Mish", Unary([](X x) { return x * Call("tanh", {Softplus(x)}); }));
  table.Add("Neg", Unary([](X x) { return -x; }));
  table.Add("Not", Unary([](X x) { return !x; }));
  table.Add("Reciprocal", Unary([](X x) { return 1 / x; }));
  table.Add("Relu", Unary([](X x) { return Select(x <= 0, 0, x); }));
  table.Add("Sigmoid", Unary(Sigmoid));
  table.Add("Sign", Unary([](X x) { return Select(x > 0, 1, Select(x < 0, -1, x)); }));
  table.Add("Softplus", Unary(Softplus));
  table.Add("Softsign", Unary([](X x) { return x / (1 + Abs(x)); }));

  for (const auto& [op, combine] : std::initializer_list<std::pair<const char*, Expr (*)(X, X)>>{
           {"Add", operator+}, {"And", operator&}, {"BitwiseAnd", operator&},
           {"BitwiseOr", operator|}, {"BitwiseXor", operator^}, {"Div", operator/}, {"Max", Max},
           {"Min", Min}, {"Mul", operator*}, {"Or", operator|}, {"Pow", Power}, {"Sub", operator-},
           {"Sum", operator+}, {"Xor", operator^}}) {
    table.Add(op, Variadic(combine));
  }
  table.Add("Equal", Variadic(operator==, DType::kBool));
  table.Add("Greater", Variadic(operator>, DType::kBool));
  table.Add("Less", Variadic(operator<, DType::kBool));

  table.Add("BitCast", Reinterpret);
  table.Add("BitShift", BitShift);
  table.Add("Cast", [](Op& op) { return CastTo(op, DTypeFromOnnx(op.Int("to"))); }, 6);
  table.Add("CastLike", [](Op& op) { return CastTo(op, op.In(1).dtype()); });
  table.Add("Celu", Celu);
  table.Add("Clip", Clip);
  table.Add("Dropout", Dropout);
  table.Add("Elu", Elu);
  table.Add("Gelu", Gelu);
  table.Add("HardSigmoid", HardSigmoid);
  table.Add("IsInf", IsInf);
  table.Add("LeakyRelu", LeakyRelu);
  table.Add("Mean", Mean);
  table.Add("Mod", Mod);
  table.Add("PRelu", PRelu);
  table.Add("Selu", Selu);
  table.Add("Shrink", Shrink);
  table.Add("Swish", Swish);
  table.Add("ThresholdedRelu", ThresholdedRelu);
  table.Add("Where", Where);
}

}  // namespace assay::llvm_cpu
