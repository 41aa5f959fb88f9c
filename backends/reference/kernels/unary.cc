// Element-wise operators of one input.
#include <cmath>
#include <numbers>

#include "assay/backends/reference/kernels/activations.h"
#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"

namespace assay::reference {
namespace {

template <typename Function>
Array MapReals(const Array& x, const Function& f) {
  return Map<double>(x, x.dtype(), f);
}

template <typename Function>
Array MapNumbers(const Array& x, const Function& f) {
  return WithNumberType(x.dtype(), [&]<typename T>(T) { return Map<T>(x, x.dtype(), f); });
}

template <double (*Function)(double)>
Results Real(const Call& call) {
  return Map<double, double (*)(double)>(call[0], call[0].dtype(), Function);
}

template <activation::Function Function>
Results Activation(const Call& call) {
  const double alpha = call.Float("alpha", 0);
  const double beta = call.Float("beta", 0);
  return MapReals(call[0], [&](double x) { return Function(x, alpha, beta); });
}

double Reciprocal(double x) { return 1 / x; }
double HardSwish(double x) { return x * activation::HardSigmoid(x, 1.0 / 6, 0.5); }

// x * (1 + erf(x / sqrt(2))) / 2, in a form that does not cancel where x is negative.
double ExactGelu(double x) { return 0.5 * x * std::erfc(-x / std::numbers::sqrt2); }

// Likewise: (1 + tanh(u)) / 2 is sigmoid(2u).
double TanhGelu(double x) {
  const double u = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
  return x * activation::Sigmoid(2 * u, 0, 0);
}

Results Gelu(const Call& call) {
  const bool exact = call.Choice("approximate", {"none", "tanh"}) == "none";
  return exact ? Real<ExactGelu>(call) : Real<TanhGelu>(call);
}

Results Celu(const Call& call) {
  const double alpha = call.Float("alpha");
  return MapReals(call[0], [&](double x) { return x < 0 ? alpha * std::expm1(x / alpha) : x; });
}

double Mish(double x) { return x * std::tanh(activation::Softplus(x, 0, 0)); }

Results Swish(const Call& call) {
  const double alpha = call.Float("alpha");
  return MapReals(call[0], [&](double x) { return x * activation::Sigmoid(alpha * x, 0, 0); });
}

Results Selu(const Call& call) {
  const double alpha = call.Float("alpha");
  const double gamma = call.Float("gamma");
  return MapReals(call[0], [&](double x) { return gamma * activation::Elu(x, alpha, 0); });
}

// Opset 9 allows integers.
Results Erf(const Call& call) {
  const Array y = MapReals(call[0].As(DType::kFloat64), [](double x) { return std::erf(x); });
  return y.As(call[0].dtype());
}

Results Shrink(const Call& call) {
  const double bias = call.Float("bias");
  const double lambda = call.Float("lambd");
  const Array& input = call[0];
  Array y(input.dtype(), input.dims());
  for (int64_t i = 0; i < y.size(); ++i) {
    const long double x = input.Number(i);
    y.SetNumber(i, x < -lambda ? x + bias : (x > lambda ? x - bias : 0));
  }
  return y;
}

Results Abs(const Call& call) { return MapNumbers(call[0], kAbs); }
Results Neg(const Call& call) { return MapNumbers(call[0], kNegative); }

Results Relu(const Call& call) {
  return MapNumbers(call[0], []<typename T>(T x) { return kMax(x, T()); });
}

Results Sign(const Call& call) {
  return MapNumbers(call[0], []<typename T>(T x) -> T {
    if (IsNan(x)) return x;
    return x > 0 ? 1 : (x == 0 ? 0 : -1);
  });
}

Results Not(const Call& call) {
  return Map<int64_t>(call[0], DType::kBool, [](int64_t x) { return x == 0; });
}

Results BitwiseNot(const Call& call) {
  return Map<uint64_t>(call[0], call[0].dtype(), [](uint64_t x) { return ~x; });
}

// These two ask about the number as its type holds it, which may have overflowed.
Results IsNaN(const Call& call) {
  return Map<double>(call[0].Rounded(), DType::kBool, [](double x) { return std::isnan(x); });
}

Results IsInf(const Call& call) {
  const bool negative = call.Flag("detect_negative");
  const bool positive = call.Flag("detect_positive");
  return Map<double>(call[0].Rounded(), DType::kBool,
                     [&](double x) { return std::isinf(x) && (x < 0 ? negative : positive); });
}

constexpr Kernel kUnaryKernels[] = {
    {"Abs", Abs},
    {"Acos", Real<::acos>},
    {"Acosh", Real<::acosh>},
    {"Asin", Real<::asin>},
    {"Asinh", Real<::asinh>},
    {"Atan", Real<::atan>},
    {"Atanh", Real<::atanh>},
    {"BitwiseNot", BitwiseNot},
    {"Ceil", Real<::ceil>},
    {"Celu", Celu},
    {"Cos", Real<::cos>},
    {"Cosh", Real<::cosh>},
    {"Elu", Activation<activation::Elu>},
    {"Erf", Erf},
    {"Exp", Real<::exp>},
    {"Floor", Real<::floor>},
    {"Gelu", Gelu},
    {"HardSigmoid", Activation<activation::HardSigmoid>},
    {"HardSwish", Real<HardSwish>},
    {"IsInf", IsInf},
    {"IsNaN", IsNaN},
    {"LeakyRelu", Activation<activation::LeakyRelu>},
    {"Log", Real<::log>},
    {"Mish", Real<Mish>},
    {"Neg", Neg},
    {"Not", Not},
    {"Reciprocal", Real<Reciprocal>},
    {"Relu", Relu},
    {"Round", Real<::nearbyint>},
    {"Selu", Selu},
    {"Shrink", Shrink},
    {"Sigmoid", Activation<activation::Sigmoid>},
    {"Sign", Sign},
    {"Sin", Real<::sin>},
    {"Sinh", Real<::sinh>},
    {"Softplus", Activation<activation::Softplus>},
    {"Softsign", Activation<activation::Softsign>},
    {"Sqrt", Real<::sqrt>},
    {"Swish", Swish},
    {"Tan", Real<::tan>},
    {"Tanh", Real<::tanh>},
    {"ThresholdedRelu", Activation<activation::ThresholdedRelu>},
};

}  // namespace

std::span<const Kernel> UnaryKernels() { return kUnaryKernels; }

}  // namespace assay::reference
