// Operators on 8-bit numbers. Most dequantise their inputs, compute in float32 and quantise again.
#include <algorithm>
#include <numeric>

#include "assay/contrib/declaration.h"
#include "assay/contrib/writer.h"

namespace assay::contrib {
namespace {

constexpr DType kReal = DType::kFloat32;

// The input's scale and zero point are the two inputs after it.
std::string Dequantized(Writer& g, size_t input) {
  return g.Op("DequantizeLinear",
              {g.At(input).value, g.Scalar(g.At(input + 1)), g.Scalar(g.At(input + 2))});
}

// The zero point is the input after the scale. It is 0 if the node leaves it out.
std::string ZeroPointAfter(Writer& g, size_t scale, DType dtype) {
  const Operand& zero = g.At(scale + 1);
  return zero.present() ? g.Scalar(zero) : g.Number(dtype, 0);
}

std::string Quantized(Writer& g, const std::string& y, size_t scale, DType dtype) {
  return g.Op("QuantizeLinear", {y, g.Scalar(g.At(scale)), ZeroPointAfter(g, scale, dtype)});
}

std::string RoundedAndSaturated(Writer& g, const std::string& steps, DType dtype) {
  return g.Op("QuantizeLinear", {steps, g.Number(kReal, 1), g.Number(dtype, 0)});
}

// Some operators add the zero point before they round, so an odd one turns a tie the other way.
std::string QuantizedWithZeroPointFirst(Writer& g, const std::string& y, size_t scale,
                                        DType dtype) {
  const std::string steps = g.Op("Div", {y, g.Scalar(g.At(scale))});
  return RoundedAndSaturated(
      g, g.Op("Add", {steps, g.Cast(ZeroPointAfter(g, scale, dtype), kReal)}), dtype);
}

// A kernel folds the zero points into one constant. They are terms of their own here, so that the
// bound allows for the cancellation in that sum.
Names QLinearAdd(Writer& g) {
  const DType dtype = g["A"].type.dtype;
  Names terms = {g.Cast(ZeroPointAfter(g, 6, dtype), kReal)};
  for (const size_t input : {0, 3}) {
    const std::string ratio = g.Op("Div", {g.Scalar(g.At(input + 1)), g.Scalar(g["C_scale"])});
    const std::string zero = g.Cast(ZeroPointAfter(g, input + 1, dtype), kReal);
    terms.push_back(g.Op("Mul", {g.Cast(g.At(input).value, kReal), ratio}));
    terms.push_back(g.Op("Mul", {g.Op("Neg", {zero}), ratio}));
  }
  return {RoundedAndSaturated(g, g.Op("Sum", terms), dtype)};
}

Names QLinearMul(Writer& g) {
  const std::string y = g.Op("Mul", {Dequantized(g, 0), Dequantized(g, 3)});
  return {QuantizedWithZeroPointFirst(g, y, 6, g["A"].type.dtype)};
}

Names QLinearLeakyRelu(Writer& g) {
  const std::string y = g.Op("LeakyRelu", {Dequantized(g, 0)}, g.Pick({"alpha"}));
  return {Quantized(g, y, 3, g["X"].type.dtype)};
}

Names QLinearSigmoid(Writer& g) {
  return {Quantized(g, g.Op("Sigmoid", {Dequantized(g, 0)}), 3, g["X"].type.dtype)};
}

Names QLinearSoftmax(Writer& g) {
  const std::string y = g.Op("Softmax", {Dequantized(g, 0)}, g.Pick({"axis"}));
  // Before opset 13, a row takes in all the axes from `axis` on.
  if (g.Int("opset") < 13) g.SetOpset(y, 11);
  return {Quantized(g, y, 3, g["X"].type.dtype)};
}

Names QLinearWhere(Writer& g) {
  const std::string y = g.Op("Where", {g["condition"].value, Dequantized(g, 1), Dequantized(g, 4)});
  return {Quantized(g, y, 7, g["X"].type.dtype)};
}

Names QLinearConcat(Writer& g) {
  const size_t count = g.call().inputs.size();
  const DType dtype = g["Y_zero_point"].type.dtype;
  Names parts;
  for (size_t input = 2; input < count; input += 3) {
    Expect(input + 2 < count && g.At(input).type.dtype == dtype &&
               g.At(input + 1).type.dtype == kReal && g.At(input + 2).type.dtype == dtype,
           "from input ", input, " on, it needs a tensor of ", dtype,
           ", its scale and its zero point");
    parts.push_back(Dequantized(g, input));
  }
  return {Quantized(g, g.Concat(parts, g.Int("axis")), 0, dtype)};
}

// Moves one axis of a value that has the first input's rank, if the node has its channels last.
std::string WithChannelsMoved(Writer& g, const std::string& value, bool to_front) {
  if (!g.Flag("channels_last")) return value;
  g.At(0).ExpectRank(3, 5);
  Dims order(g.At(0).Rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, to_front ? order.end() - 1 : order.begin() + 2, order.end());
  return g.Transpose(value, order);
}

std::string Pooled(Writer& g, const char* op) {
  const std::string x = WithChannelsMoved(g, Dequantized(g, 0), /*to_front=*/true);
  Attributes attributes = g.call().attributes;
  attributes.erase("channels_last");
  return WithChannelsMoved(g, g.Op(op, {x}, attributes), /*to_front=*/false);
}

Names QLinearAveragePool(Writer& g) {
  return {QuantizedWithZeroPointFirst(g, Pooled(g, "AveragePool"), 3, g["X"].type.dtype)};
}

Names QLinearGlobalAveragePool(Writer& g) {
  return {Quantized(g, Pooled(g, "GlobalAveragePool"), 3, g["X"].type.dtype)};
}

Names QLinearConv(Writer& g) {
  Names inputs = {WithChannelsMoved(g, g["x"].value, /*to_front=*/true)};
  for (size_t i = 1; i < g.call().inputs.size(); ++i) inputs.push_back(g.At(i).value);
  Attributes attributes = g.call().attributes;
  attributes.erase("channels_last");
  return {WithChannelsMoved(g, g.Op("QLinearConv", inputs, attributes), /*to_front=*/false)};
}

// ONNX Runtime's own QuantizeLinear and DequantizeLinear took more types before ONNX's did.
Names AsStandardOperator(Writer& g) {
  if (g.call().Has("axis"))
    return {g.Op(g.call().op, {g.At(0).value, g.At(1).value, g.At(2).value}, g.Pick({"axis"}))};
  return {g.Op(g.call().op, {g.At(0).value, g.Scalar(g.At(1)), g.Scalar(g.At(2))})};
}

// Returns a scale or a zero point that is one for all the columns of a matrix, or one for each.
std::string ByColumn(Writer& g, const Operand& parameter, int64_t columns) {
  if (!parameter.present() || parameter.Count() == 1) return g.Scalar(parameter);
  Expect(columns == kUnknown || parameter.Size(-1) == kUnknown || parameter.Size(-1) == columns,
         "input '", parameter.port, "' is ", parameter.type,
         ", but must have one number, or one for each of ", columns, " columns");
  return parameter.value;
}

// Products of these whole numbers are exact in float32, and so is their sum up to 2^24.
std::string Centered(Writer& g, const std::string& value, const std::string& zero_point) {
  const std::string real = g.Cast(value, kReal);
  return zero_point.empty() ? real : g.Op("Sub", {real, g.Cast(zero_point, kReal)});
}

// Multiplies centred numbers by the input B, and scales the result to the type of `b_scale`.
std::string ScaledProduct(Writer& g, const std::string& a, const std::string& a_scale) {
  const Operand& b = g["B"];
  const DType dtype = g["b_scale"].type.dtype;
  const int64_t columns = b.HasRank(1) ? 1 : b.Size(-1);
  g["bias"].ExpectShape({columns});
  const std::string sums =
      g.Op("MatMul", {a, Centered(g, b.value, ByColumn(g, g["b_zero_point"], columns))});
  const std::string b_scale = g.Convert(ByColumn(g, g["b_scale"], columns), dtype, kReal);
  const std::string y = g.Op("Mul", {sums, g.Op("Mul", {a_scale, b_scale})});
  return g.Plus(g.Convert(y, kReal, dtype), g["bias"]);
}

Names MatMulIntegerToFloat(Writer& g) {
  const Operand& scale = g["a_scale"];
  if (g["a_zero_point"].Count() > 1) g.Refuse("more than one 'a_zero_point'");
  const std::string a = Centered(g, g["A"].value, g.Scalar(g["a_zero_point"]));
  // The fusion that makes this node cannot tell the two scales apart, so either may be by column.
  return {
      ScaledProduct(g, a, g.Convert(ByColumn(g, scale, g["B"].Size(-1)), scale.type.dtype, kReal))};
}

Names DynamicQuantizeMatMul(Writer& g) {
  const Names a = g.MultiOp("DynamicQuantizeLinear", {g["A"].value}, 3);
  return {ScaledProduct(g, Centered(g, a[0], a[2]), a[1])};
}

// C is in the unit of the sums, so alpha scales it too.
Names QGemm(Writer& g) {
  const Operand& b = g["B"];
  const bool is_quantized = g["y_scale"].present();
  Expect(is_quantized == g["y_zero_point"].present(),
         "it needs both or neither of 'y_scale' and 'y_zero_point'");
  const int64_t columns = b.Size(g.Flag("transB") ? 0 : 1);
  std::string b_zero = ByColumn(g, g["b_zero_point"], columns);
  if (g.Flag("transB")) b_zero = g.Reshape(b_zero, {kUnknown, 1});
  const std::string sums =
      g.Op("Gemm",
           {Centered(g, g["A"].value, g.Scalar(g["a_zero_point"])), Centered(g, b.value, b_zero),
            g["C"].present() ? g.Cast(g["C"].value, kReal) : ""},
           g.Pick({"transA", "transB"}));
  const std::string alpha = g.Number(kReal, g.call().Get<float>("alpha"));
  const std::string scale = g.Op(
      "Mul", {g.Op("Mul", {alpha, g.Scalar(g["a_scale"])}), ByColumn(g, g["b_scale"], columns)});
  const std::string y = g.Op("Mul", {sums, scale});
  return {is_quantized ? Quantized(g, y, 7, g["y_zero_point"].type.dtype) : y};
}

constexpr std::string_view kByte = "T=int8,uint8";
constexpr std::string_view kUnaryInputs =
    "X:T X_scale:float32 X_zero_point:T? Y_scale:float32 Y_zero_point:T?";
constexpr std::string_view kBinaryInputs =
    "A:T A_scale:float32 A_zero_point:T? B:T B_scale:float32 B_zero_point:T? C_scale:float32 "
    "C_zero_point:T?";

constexpr Declaration kQuantizedOperators[] = {
    {"QLinearAdd", kBinaryInputs, "C", kByte, "", QLinearAdd},
    {"QLinearMul", kBinaryInputs, "C", kByte, "", QLinearMul},
    {"QLinearLeakyRelu", kUnaryInputs, "Y", kByte, "alpha:float=0.01", QLinearLeakyRelu},
    {"QLinearSigmoid", kUnaryInputs, "Y", kByte, "", QLinearSigmoid},
    {.op = "QLinearSoftmax",
     .inputs = "X:T X_scale:float32 x_zero_point:T? y_scale:float32 y_zero_point:T",
     .outputs = "Y",
     .types = kByte,
     .attributes = "axis:int=-1 opset:int",
     .body = QLinearSoftmax},
    {.op = "QLinearWhere",
     .inputs = "condition:bool X:T x_scale:float32 x_zero_point:T Y:T y_scale:float32 "
               "y_zero_point:T z_scale:float32 z_zero_point:T",
     .outputs = "Z",
     .types = kByte,
     .body = QLinearWhere},
    {.op = "QLinearConcat",
     .inputs = "Y_scale:float32 Y_zero_point:T inputs:V...",
     .outputs = "Y",
     .types = "T=int8,uint8 V=int8,uint8,float32",
     .attributes = "axis:int",
     .body = QLinearConcat},
    {.op = "QLinearAveragePool",
     .inputs = "X:T x_scale:float32 x_zero_point:T? y_scale:float32 y_zero_point:T?",
     .outputs = "Y",
     .types = kByte,
     .attributes = "auto_pad:string=NOTSET ceil_mode:int=0 channels_last:int=0 "
                   "count_include_pad:int=0 kernel_shape:ints pads:ints? strides:ints?",
     .body = QLinearAveragePool},
    {.op = "QLinearGlobalAveragePool",
     .inputs = "X:T x_scale:float32 x_zero_point:T y_scale:float32 y_zero_point:T",
     .outputs = "Y",
     .types = kByte,
     .attributes = "channels_last:int=0",
     .body = QLinearGlobalAveragePool},
    {.op = "QLinearConv",
     .inputs = "x:X x_scale:float32 x_zero_point:X w:W w_scale:float32 w_zero_point:W "
               "y_scale:float32 y_zero_point:Y B:int32?",
     .outputs = "y",
     .types = "X=int8,uint8 W=int8,uint8 Y=int8,uint8",
     .attributes = "auto_pad:string=NOTSET channels_last:int=0 dilations:ints? group:int=1 "
                   "kernel_shape:ints? pads:ints? strides:ints?",
     .body = QLinearConv},
    {.op = "QuantizeLinear",
     .inputs = "x:T y_scale:T y_zero_point:Q?",
     .outputs = "y",
     .types = "T=float16,float32 Q=int4,uint4,int8,uint8,int16,uint16",
     .attributes = "axis:int?",
     .body = AsStandardOperator},
    {.op = "DequantizeLinear",
     .inputs = "x:Q x_scale:T x_zero_point:Q?",
     .outputs = "y",
     .types = "T=float16,float32 Q=int4,uint4,int8,uint8,int16,uint16,int32",
     .attributes = "axis:int?",
     .body = AsStandardOperator},
    {.op = "MatMulIntegerToFloat",
     .inputs = "A:A B:B a_scale:T b_scale:T a_zero_point:A? b_zero_point:B? bias:T?",
     .outputs = "Y",
     .types = "A=int8,uint8 B=int8,uint8 T=float16,float32",
     .body = MatMulIntegerToFloat},
    {.op = "DynamicQuantizeMatMul",
     .inputs = "A:float32 B:T b_scale:float32 b_zero_point:T? bias:float32?",
     .outputs = "Y",
     .types = kByte,
     .body = DynamicQuantizeMatMul},
    {.op = "QGemm",
     .inputs = "A:A a_scale:float32 a_zero_point:A B:B b_scale:float32 b_zero_point:B C:int32? "
               "y_scale:float32? y_zero_point:Y?",
     .outputs = "Y",
     .types = "A=int8,uint8 B=int8,uint8 Y=int8,uint8",
     .attributes = "alpha:float=1 transA:int=0 transB:int=0",
     .body = QGemm},
};

}  // namespace

std::span<const Declaration> QuantizedOperators() { return kQuantizedOperators; }

}  // namespace assay::contrib
