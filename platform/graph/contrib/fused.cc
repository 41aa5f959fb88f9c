// The Gelu family, and products that are fused with an activation, a scale or a transposition.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "assay/base/text.h"
#include "assay/contrib/declaration.h"
#include "assay/contrib/writer.h"

namespace assay::contrib {
namespace {

// A 16-bit type would round the constants of a formula.
DType AtLeastFloat32(DType dtype) { return dtype == DType::kFloat64 ? dtype : DType::kFloat32; }

std::string TimesAlpha(Writer& g, const std::string& value, DType dtype) {
  const auto alpha = g.call().Get<float>("alpha");
  if (alpha == 1) return value;
  const DType wide = AtLeastFloat32(dtype);
  return g.Convert(g.Op("Mul", {g.Convert(value, dtype, wide), g.Number(wide, alpha)}), wide,
                   dtype);
}

std::string WithBiasOnLastAxis(Writer& g, const Operand& x, const Operand& bias) {
  bias.ExpectShape({x.Size(-1)});
  Expect(!bias.present() || !x.HasRank(0), "input '", x.port, "' has no axis for the bias");
  return g.Plus(x.value, bias);
}

Names Gelu(Writer& g) { return {g.Op("Gelu", {g["X"].value})}; }

Names BiasGelu(Writer& g) { return {g.Op("Gelu", {WithBiasOnLastAxis(g, g["A"], g["B"])})}; }

// It is defined as this formula, so its bound follows from that of Tanh.
Names FastGelu(Writer& g) {
  const double slope = std::sqrt(2 / std::numbers::pi);
  const DType dtype = g["X"].type.dtype;
  const DType wide = AtLeastFloat32(dtype);
  const std::string x = g.Convert(WithBiasOnLastAxis(g, g["X"], g["bias"]), dtype, wide);
  const std::string bend = g.Op("Mul", {g.Op("Mul", {x, x}), g.Number(wide, 0.044715 * slope)});
  const std::string inner = g.Op("Mul", {x, g.Op("Add", {bend, g.Number(wide, slope)})});
  const std::string gate = g.Op("Add", {g.Op("Tanh", {inner}), g.Number(wide, 1)});
  return {g.Convert(g.Op("Mul", {g.Op("Mul", {x, g.Number(wide, 0.5)}), gate}), wide, dtype)};
}

Names QuickGelu(Writer& g) {
  const Operand& x = g["X"];
  return {g.Op("Mul", {x.value, g.Op("Sigmoid", {TimesAlpha(g, x.value, x.type.dtype)})})};
}

struct Activation {
  std::string_view op;
  // Spaces separate the names of its parameters.
  std::string_view parameters;
};

constexpr Activation kConvActivations[] = {{"Clip", "min max"},
                                           {"HardSigmoid", "alpha beta"},
                                           {"LeakyRelu", "alpha"},
                                           {"Relu"},
                                           {"Sigmoid"},
                                           {"Tanh"}};

constexpr Activation kGemmActivations[] = {{"Elu", "alpha"},
                                           {"HardSigmoid", "alpha beta"},
                                           {"LeakyRelu", "alpha"},
                                           {"Relu"},
                                           {"Selu", "alpha gamma"},
                                           {"Sigmoid"},
                                           {"Softplus"},
                                           {"Softsign"},
                                           {"Tanh"},
                                           {"ThresholdedRelu", "alpha"}};

Names ParametersOf(const Writer& g, const std::string& op, std::span<const Activation> known) {
  const auto found = std::ranges::find(known, op, &Activation::op);
  if (found == known.end()) g.Refuse(StrCat("activation '", op, "'"));
  return Split(found->parameters, ' ');
}

Names FusedConv(Writer& g) {
  const std::string y =
      g.Plus(g.Op("Conv", {g["X"].value, g["W"].value, g["B"].value},
                  g.Pick({"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"})),
             g["Z"]);
  if (!g.call().Has("activation")) return {y};
  const auto& op = g.call().Get<std::string>("activation");
  const Names keys = ParametersOf(g, op, kConvActivations);
  const auto numbers = g.call().Get<std::vector<float>>("activation_params", {});
  Expect(keys.empty() || numbers.size() == keys.size(), op, " takes ",
         Counted(std::ssize(keys), "number"), " in 'activation_params', not ", numbers.size());
  if (op == "Clip") {
    const DType dtype = g["X"].type.dtype;
    return {g.Op(op, {y, g.Number(dtype, numbers[0]), g.Number(dtype, numbers[1])})};
  }
  Attributes attributes;
  for (size_t i = 0; i < keys.size(); ++i) attributes[keys[i]] = numbers[i];
  return {g.Op(op, {y}, attributes)};
}

Names FusedGemm(Writer& g) {
  const std::string y = g.Op("Gemm", {g["A"].value, g["B"].value, g["C"].value},
                             g.Pick({"alpha", "beta", "transA", "transB"}));
  Expect(g.call().Has("activation"), "it lacks the attribute 'activation'");
  const auto& op = g.call().Get<std::string>("activation");
  Attributes attributes;
  for (const std::string& key : ParametersOf(g, op, kGemmActivations)) {
    const std::string own = "activation_" + key;
    Expect(g.call().Has(own), "it lacks the attribute '", own, "' for ", op);
    attributes[key] = g.call().Get<float>(own);
  }
  return {g.Op(op, {y}, attributes)};
}

// With `batch_key`, the first axis is that of the matrix's rows, and the batch follows it.
std::string Factor(Writer& g, const Operand& x, const char* transpose_key, const char* batch_key) {
  const bool moves_batch = g.Flag(batch_key);
  const bool transposes = g.Flag(transpose_key) && !x.HasRank(1);
  if (!moves_batch && !transposes) return x.value;
  Expect(x.Rank() >= (moves_batch ? 3 : 2), "input '", x.port, "' is ", x.type,
         ", which has too few axes for '", moves_batch ? batch_key : transpose_key, "'");
  Dims order(x.Rank());
  std::iota(order.begin(), order.end(), 0);
  if (moves_batch) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (transposes) std::swap(order[order.size() - 2], order.back());
  return g.Transpose(x.value, order);
}

Names FusedMatMul(Writer& g) {
  const std::string a = Factor(g, g["A"], "transA", "transBatchA");
  const std::string b = Factor(g, g["B"], "transB", "transBatchB");
  return {TimesAlpha(g, g.Op("MatMul", {a, b}), g["A"].type.dtype)};
}

constexpr std::string_view kAnyFloat = "T=float16,bfloat16,float32,float64";

constexpr Declaration kFusedOperators[] = {
    {"BiasGelu", "A:T B:T", "C", kAnyFloat, "", BiasGelu},
    {"FastGelu", "X:T bias:T?", "Y", kAnyFloat, "", FastGelu},
    {"Gelu", "X:T", "Y", kAnyFloat, "", Gelu},
    {"QuickGelu", "X:T", "Y", kAnyFloat, "alpha:float=1.702", QuickGelu},
    {.op = "FusedConv",
     .inputs = "X:T W:T B:T? Z:T?",
     .outputs = "Y",
     .types = "T=float16,float32,float64",
     .attributes = "activation:string? activation_params:floats? auto_pad:string=NOTSET "
                   "dilations:ints? group:int=1 kernel_shape:ints? pads:ints? strides:ints?",
     .body = FusedConv},
    {.op = "FusedGemm",
     .inputs = "A:T B:T C:T?",
     .outputs = "Y",
     .types = "T=float16,float32,float64,int32,int64,uint32,uint64",
     .attributes = "activation:string? activation_alpha:float? activation_beta:float? "
                   "activation_gamma:float? alpha:float=1 beta:float=1 transA:int=0 transB:int=0",
     .body = FusedGemm},
    {.op = "FusedMatMul",
     .inputs = "A:T B:T",
     .outputs = "Y",
     .types = kAnyFloat,
     .attributes = "alpha:float=1 transA:int=0 transB:int=0 transBatchA:int=0 transBatchB:int=0",
     .body = FusedMatMul},
};

}  // namespace

std::span<const Declaration> FusedOperators() { return kFusedOperators; }

}  // namespace assay::contrib
