// Operators that work element by element.
#include <cmath>
#include <numbers>

#include "assay/backends/ascend/lower/op.h"

namespace assay::ascend {
namespace {

using enum Aclnn;

// Before opset 7, an attribute says where the second operand's axes start.
Array Second(const Op& op) {
  const Array& b = op.In(1);
  if (op.Int("broadcast", 0) == 0 || !op.node.Has("axis")) return b;
  const int64_t rest = op.In(0).rank() - NormalizeAxis(op.Int("axis"), op.In(0).rank()) - b.rank();
  Require(rest >= 0, "cannot broadcast ", b.dims, " from axis ", op.Int("axis"));
  return Reshape(b, Joined(b.dims, Dims(rest, 1)));
}

template <Aclnn kOp>
Items Unary(const Op& op) {
  return {Map(kOp, {op.In(0)})};
}

template <Aclnn kOp>
Items Binary(const Op& op) {
  return {Map(kOp, {op.In(0), Second(op)})};
}

template <Aclnn kOp>
Items Mirrored(const Op& op) {
  return {Map(kOp, {Second(op), op.In(0)})};
}

Array Quotient(const Array& a, const Array& b) { return a / b; }

// Dividing an integer by zero gives 0, whatever the device would make of it.
Array Divide(Array (*divide)(const Array&, const Array&), const Array& a, const Array& b) {
  if (IsFloat(a.dtype)) return divide(a, b);
  const Array by_zero = Equal(b, Like(b, 0));
  return Where(by_zero, Like(a, 0), divide(a, Where(by_zero, Like(b, 1), b)));
}

Items Arithmetic(const Op& op) {
  const Array& a = op.In(0);
  const Array b = Second(op);
  return {op.Is("Add")   ? a + b
          : op.Is("Sub") ? a - b
          : op.Is("Mul") ? a * b
                         : Divide(Quotient, a, b)};
}

Items Power(const Op& op) {
  const Array& base = op.In(0);
  const Array exponent = Second(op);
  DType common = base.dtype;
  if (exponent.dtype != common)
    common = IsFloat(common) || IsFloat(exponent.dtype) ? DType::kFloat64 : DType::kInt64;
  return {Cast(Map(kPowTensorTensor, {Cast(base, common), Cast(exponent, common)}), base.dtype)};
}

Items Mod(const Op& op) {
  return {Divide(op.Int("fmod") != 0 ? TruncatedRemainder : FlooredRemainder, op.In(0), op.In(1))};
}

Array Extremum(bool larger, const Array& a, const Array& b) {
  if (a.dtype == DType::kUint64) return Where(larger ? Greater(a, b) : Less(a, b), a, b);
  return Map(larger ? kMaximum : kMinimum, {a, b});
}

Items Variadic(const Op& op) {
  Array y = op.In(0);
  for (size_t i = 1; i < op.inputs.size(); ++i)
    y = op.Is("Max") || op.Is("Min") ? Extremum(op.Is("Max"), y, op.In(i)) : y + op.In(i);
  return {op.Is("Mean") ? y / static_cast<double>(op.inputs.size()) : y};
}

// aclnnClamp takes its bounds from the host, and lets the lower one win where ONNX has the upper.
Items Clip(const Op& op) {
  Array y = op.In(0);
  for (const size_t input : {1, 2}) {
    const char* key = input == 1 ? "min" : "max";
    if (op.Has(input)) y = Extremum(input == 1, y, Reshape(op.In(input), {}));
    if (op.node.Has(key)) y = Extremum(input == 1, y, Like(y, op.Float(key)));
  }
  return {y};
}

Items Magnitude(const Op& op) {
  const Array& x = op.In(0);
  // aclnnSign makes 0 of NaN.
  if (op.Is("Sign") && IsFloat(x.dtype)) return {Where(Equal(x, x), Map(kSign, {x}), x)};
  if (IsFloat(x.dtype) || IsSignedInteger(x.dtype)) return {Map(op.Is("Abs") ? kAbs : kSign, {x})};
  return {op.Is("Abs") ? x : Cast(Greater(x, Like(x, 0)), x.dtype)};
}

Items Convert(const Op& op) {
  if (op.Is("CastLike")) return {Cast(op.In(0), op.In(1).dtype)};
  if (op.node.opset < 6) throw Unsupported("a type given by name");
  return {Cast(op.In(0), DTypeFromOnnx(op.Int("to")))};
}

Items BitCast(const Op& op) {
  Array y = op.In(0);
  y.dtype = DTypeFromOnnx(op.Int("to"));
  DeviceType(y.dtype);
  Require(ElementSize(y.dtype) == ElementSize(op.In(0).dtype), "the types differ in size");
  return {y};
}

Items BitwiseNot(const Op& op) { return {Like(op.In(0), -1) - op.In(0)}; }

Items Choose(const Op& op) { return {Where(op.In(0), op.In(1), op.In(2))}; }

Items IsNaN(const Op& op) { return {Not(Equal(op.In(0), op.In(0)))}; }

Items IsInf(const Op& op) {
  const Array& x = op.In(0);
  // Nothing equals NaN.
  const auto is = [&](const char* key, double infinity) {
    return Equal(x, Like(x, op.Int(key) != 0 ? infinity : NAN));
  };
  return {Map(kLogicalOr, {is("detect_positive", INFINITY), is("detect_negative", -INFINITY)})};
}

Items Tan(const Op& op) { return {Map(kSin, {op.In(0)}) / Map(kCos, {op.In(0)})}; }

// In halves, so that it overflows no sooner than the result does.
Array Cosh(const Array& x) {
  const Array root = Exp(Abs(x) * 0.5);
  return root * 0.5 * root + Like(x, 0.5) / root / root;
}

Items Hyperbolic(const Op& op) {
  const Array& x = op.In(0);
  // A difference of exponentials would cancel near 0.
  return {op.Is("Cosh") ? Cosh(x) : Map(kTanh, {x}) * Cosh(x)};
}

// log(1 + x), with the rounding of the sum divided out again.
Array Log1p(const Array& x) {
  const Array sum = x + 1;
  const Array rounded = sum + -1;
  return Where(Equal(rounded, x), Log(sum),
               Where(Equal(rounded, Like(x, 0)), x, Log(sum) * (x / rounded)));
}

// A chip that saturates would carry on with a finite number where the formula has none.
Items Atanh(const Op& op) {
  const Array& x = op.In(0);
  const Array size = Abs(x);
  const Array one = Like(x, 1);
  const Array beyond = Where(Equal(size, one), Like(x, INFINITY), Like(x, NAN));
  return {Map(kSign, {x}) * Where(Less(size, one), Log1p(size * 2 / (one - size)) * 0.5, beyond)};
}

Items InverseHyperbolic(const Op& op) {
  const Array& x = op.In(0);
  const Array size = op.Is("Acosh") ? x : Abs(x);
  const Array near = op.Is("Acosh") ? Log1p(x + -1 + Sqrt(x + -1) * Sqrt(x + 1))
                                    : Log1p(size + x * x / (Sqrt(x * x + 1) + 1));
  // Out there a square may overflow, and the 1 beside it no longer counts.
  const Array y = Where(Greater(size, Like(x, 1e9)), Log(size) + std::numbers::ln2, near);
  return {op.Is("Acosh") ? Where(Less(x, Like(x, 1)), Like(x, NAN), y) : Map(kSign, {x}) * y};
}

Items Relu(const Op& op) {
  const Array& x = op.In(0);
  return {Takes(kRelu, x) ? Map(kRelu, {x}) : Extremum(true, x, Like(x, 0))};
}

Items LeakyRelu(const Op& op) { return {Map(kLeakyRelu, {op.In(0)}, {Scalar(op.Float("alpha"))})}; }

// aclnnPrelu has a slope for each channel, which ONNX meant only before opset 7.
Items PRelu(const Op& op) {
  const Array& x = op.In(0);
  Array slope = op.In(1);
  if (op.node.opset < 7 && slope.rank() == 1 && x.rank() > 1) slope = Along(slope, 1, x.rank());
  return {Where(Less(x, Like(x, 0)), x * slope, x)};
}

Items Elu(const Op& op) {
  const double alpha = op.Float("alpha");
  return {Map(kElu, {op.In(0)},
              {Scalar(alpha), Scalar(op.Is("Selu") ? op.Float("gamma") : 1),
               Scalar(op.Is("Celu") ? 1 / alpha : 1)})};
}

Items Gelu(const Op& op) { return {Map(kGeluV2, {op.In(0)}, {op.Text("approximate") == "tanh"})}; }

// aclnnHardsigmoid has a fixed slope.
Items HardSigmoid(const Op& op) {
  return {Clamp(op.In(0) * op.Float("alpha") + op.Float("beta"), 0, 1)};
}

Array SoftplusOf(const Array& x) {
  // Beyond this, the result is x to the precision of float32.
  constexpr double kThreshold = 20;
  return Map(kSoftplus, {x}, {Scalar(1), Scalar(kThreshold)});
}

Items Softplus(const Op& op) { return {SoftplusOf(op.In(0))}; }

Items Mish(const Op& op) { return {op.In(0) * Map(kTanh, {SoftplusOf(op.In(0))})}; }

Items Swish(const Op& op) { return {op.In(0) * Map(kSigmoid, {op.In(0) * op.Float("alpha")})}; }

Items Softsign(const Op& op) { return {op.In(0) / (Abs(op.In(0)) + 1)}; }

Items ThresholdedRelu(const Op& op) {
  const Array& x = op.In(0);
  return {Where(Greater(x, Like(x, op.Float("alpha"))), x, Like(x, 0))};
}

Items Shrink(const Op& op) {
  const Array& x = op.In(0);
  const Array real = IsFloat(x.dtype) ? x : Cast(x, DType::kFloat64);
  const double limit = op.Float("lambd");
  const double bias = op.Float("bias");
  // An integer stays exact under a whole bias.
  const bool exact = !IsFloat(x.dtype) && bias == std::trunc(bias);
  const Array& from = exact ? x : real;
  const Array step =
      exact ? Cast(op.builder.Constant(Scalar(bias, DType::kInt64)), x.dtype) : Like(real, bias);
  return {Cast(Where(Less(real, Like(real, -limit)), from + step,
                     Where(Greater(real, Like(real, limit)), from - step, Like(from, 0))),
               x.dtype)};
}

Items Dropout(const Op& op) {
  const Array& x = op.In(0);
  const bool training = op.Has(2) ? op.KnownInt(2) != 0 : op.Int("is_test", 1) == 0;
  if (training && (!op.Has(1) || Known(Reshape(op.In(1), {})).GetDouble(0) != 0))
    throw Unsupported("training mode, which is random");
  return {x, Full(op.builder, Scalar(1, op.node.opset < 10 ? x.dtype : DType::kBool), x.dims)};
}

// A scale or a zero point: one in all, one for each index of an axis, or one for each block of it.
Array Spread(const Op& op, size_t input, DType dtype) {
  const Array& x = op.In(0);
  const Array parameter = Cast(op.In(input), dtype);
  if (parameter.size() == 1) return Reshape(parameter, {});
  const int64_t axis = op.Int("axis", 1);
  const int64_t block = op.Int("block_size", 0);
  if (block <= 0) return BroadcastTo(Along(parameter, axis, x.rank()), x.dims);
  Dims blocks = Sequential(0, x.dim(axis));
  for (int64_t& index : blocks) index /= block;
  Require(blocks.empty() || blocks.back() < parameter.dim(axis), "there are too few blocks");
  return BroadcastTo(Take(parameter, axis, blocks), x.dims);
}

DType TypeAttribute(const Op& op, const char* key, DType fallback) {
  return op.Int(key, 0) != 0 ? DTypeFromOnnx(op.Int(key)) : fallback;
}

Items QuantizeLinear(const Op& op) {
  const DType target =
      TypeAttribute(op, "output_dtype", op.Has(2) ? op.In(2).dtype : DType::kUint8);
  DeviceType(target);
  const DType scale = op.In(1).dtype;
  const DType precision = TypeAttribute(op, "precision", IsFloat(scale) ? scale : DType::kFloat32);
  Array y = Map(kRound, {Widen(Cast(op.In(0), precision) / Spread(op, 1, precision))});
  if (op.Has(2)) y = y + Spread(op, 2, y.dtype);
  y = Clamp(y, Extreme(target, false).GetDouble(0), Extreme(target, true).GetDouble(0));
  return {Cast(Cast(y, DType::kInt32), target)};
}

Items DequantizeLinear(const Op& op) {
  Array y = Cast(op.In(0), DType::kFloat32);
  if (op.Has(2)) y = y - Spread(op, 2, y.dtype);
  return {Cast(y * Spread(op, 1, y.dtype), TypeAttribute(op, "output_dtype", op.In(1).dtype))};
}

// clang-format off
constexpr Lowering kElementwiseLowerings[] = {
    {"Add", Arithmetic}, {"Sub", Arithmetic}, {"Mul", Arithmetic}, {"Div", Arithmetic},
    {"Pow", Power}, {"Mod", Mod}, {"Max", Variadic}, {"Min", Variadic}, {"Sum", Variadic, kWiden},
    {"Mean", Variadic, kWiden}, {"Clip", Clip}, {"Abs", Magnitude}, {"Sign", Magnitude},
    {"Neg", Unary<kNeg>}, {"Exp", Unary<kExp>}, {"Log", Unary<kLog>}, {"Sqrt", Unary<kSqrt>},
    {"Reciprocal", Unary<kReciprocal>}, {"Floor", Unary<kFloor>}, {"Ceil", Unary<kCeil>},
    {"Round", Unary<kRound>}, {"Erf", Unary<kErf>}, {"Sin", Unary<kSin>}, {"Cos", Unary<kCos>},
    {"Tanh", Unary<kTanh>}, {"Tan", Tan, kWiden}, {"Sinh", Hyperbolic, kWiden},
    {"Cosh", Hyperbolic, kWiden}, {"Asinh", InverseHyperbolic, kWiden},
    {"Acosh", InverseHyperbolic, kWiden}, {"Atanh", Atanh, kWiden},
    {"Equal", Binary<kEqTensor>}, {"Greater", Binary<kGtTensor>}, {"Less", Mirrored<kGtTensor>},
    {"GreaterOrEqual", Binary<kGeTensor>}, {"LessOrEqual", Mirrored<kGeTensor>},
    {"And", Binary<kLogicalAnd>}, {"Or", Binary<kLogicalOr>}, {"Xor", Binary<kLogicalXor>},
    {"Not", Unary<kLogicalNot>}, {"BitwiseNot", BitwiseNot}, {"Where", Choose}, {"IsNaN", IsNaN},
    {"IsInf", IsInf}, {"Cast", Convert}, {"CastLike", Convert}, {"BitCast", BitCast},
    {"Relu", Relu}, {"LeakyRelu", LeakyRelu}, {"PRelu", PRelu}, {"Sigmoid", Unary<kSigmoid>},
    {"Elu", Elu}, {"Selu", Elu}, {"Celu", Elu}, {"Gelu", Gelu}, {"HardSwish", Unary<kHardswish>},
    {"HardSigmoid", HardSigmoid, kWiden}, {"Softplus", Softplus}, {"Softsign", Softsign, kWiden},
    {"ThresholdedRelu", ThresholdedRelu, kWiden}, {"Shrink", Shrink, kWiden}, {"Dropout", Dropout},
    {"Mish", Mish, kWiden}, {"Swish", Swish, kWiden},
    {"QuantizeLinear", QuantizeLinear}, {"DequantizeLinear", DequantizeLinear}};
// clang-format on

}  // namespace

std::span<const Lowering> ElementwiseLowerings() { return kElementwiseLowerings; }

}  // namespace assay::ascend
