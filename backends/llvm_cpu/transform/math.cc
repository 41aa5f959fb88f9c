// float32 functions as polynomials. The coefficients are minimax fits, highest power first.
#include <initializer_list>

#include "assay/backends/llvm_cpu/transform/transforms.h"

namespace assay::llvm_cpu {
namespace {

Expr Single(double number) { return Constant(DType::kFloat32, number); }
Expr ToBits(const Expr& x) { return BitCast(DType::kUint32, x); }
Expr FromBits(const Expr& bits) { return BitCast(DType::kFloat32, bits); }

// NaN stays NaN.
Expr AtMost(const Expr& x, double limit) { return Select(x > limit, limit, x); }

// Of a magnitude whose own sign is clear.
Expr WithSignOf(const Expr& x, const Expr& magnitude) {
  return FromBits(ToBits(magnitude) | (ToBits(x) & (int64_t{1} << 31)));
}

Expr Polynomial(const Expr& x, std::initializer_list<double> coefficients) {
  Expr sum;
  for (const double coefficient : coefficients) {
    sum = sum.get() == nullptr ? Single(coefficient) : MulAdd(sum, x, Single(coefficient));
  }
  return sum;
}

// An exponent x as n ln 2 + rest, where n is whole and |rest| is at most about ln 2 / 2.
struct Reduced {
  // n + 127, modulo 2^9.
  Expr biased;
  Expr rest;
};

// `exact` and `small` add up to x, with more digits than it has.
Reduced ReduceExponent(const Expr& x, const Expr& exact, const std::optional<Expr>& small = {}) {
  // A float of this size has no fraction, so adding it rounds, and leaves n in the lowest bits.
  constexpr double kShifter = 0x1.8p23 + 127;
  // The first has so few digits that its product with n is exact.
  constexpr double kLn2High = 0.693359375;
  constexpr double kLn2Low = -2.12194440054690583e-4;
  const Expr shifted = MulAdd(x, Single(1 / (kLn2High + kLn2Low)), Single(kShifter));
  const Expr n = shifted - kShifter;
  const Expr rest = MulAdd(n, Single(-kLn2Low), MulAdd(n, Single(-kLn2High), exact));
  return {ToBits(shifted), small ? rest + *small : rest};
}

Expr ExpOfRest(const Expr& rest) {
  const Expr tail =
      Polynomial(rest, {0.00139516999, 0.00836959016, 0.0416661873, 0.166665137, 0.5});
  return MulAdd(rest * rest, tail, rest) + 1;
}

// 2^(n + shift), which has to be a normal number.
Expr PowerOfTwo(const Reduced& x, int shift = 0) { return FromBits((x.biased + shift) << 23); }

Expr ExpInline(const Expr& x) {
  // Beyond these the result is 0 or infinite.
  constexpr double kLeast = -104;
  constexpr double kMost = 89;
  const Expr vanishes = x < kLeast;
  const Expr clamped = AtMost(Select(vanishes, kLeast, x), kMost);
  const Reduced reduced = ReduceExponent(clamped, clamped);
  // 2^n in two factors, so that each is normal. Underflow is slow, so 0 comes from a factor of 0.
  const Expr twice_biased = (reduced.biased + 127) & 511;
  const Expr half = twice_biased >> 1;
  return ExpOfRest(reduced.rest) * FromBits(half << 23) *
         Select(vanishes, 0, FromBits((twice_biased - half) << 23));
}

Expr TanhInline(const Expr& x) {
  const Expr size = AtMost(Abs(x), 10);
  const Expr square = size * size;
  const Expr series =
      Polynomial(square, {-0.0057170256, 0.0206505693, -0.0537434928, 0.133314908, -0.333332837});
  const Expr twice = size + size;
  const Reduced reduced = ReduceExponent(twice, twice);
  const Expr far = 1 - 2 / MulAdd(ExpOfRest(reduced.rest), PowerOfTwo(reduced), Single(1));
  return WithSignOf(x, Select(size >= 0.625, far, MulAdd(series * square, size, size)));
}

// For 0 <= x <= 10.1: exp(-x^2) / (1 + 2x), times a factor between 1 and 1.3.
Expr ErfcOfSize(const Expr& x) {
  const Expr excess =
      Polynomial((x - 2) / (x + 2),
                 {-0.000400858902, -0.00123078877, 0.0013133043, 0.00863253977, -0.00805955194,
                  -0.0542045906, 0.164055258, -0.16603139, -0.0927639753, 0.276978403});
  // Rounding x^2 would cost up to 64 ULPs. The square of half of its digits is exact.
  const Expr head = FromBits(ToBits(x) & -4096);
  const Reduced reduced = ReduceExponent(-(x * x), -(head * head), (head - x) * (head + x));
  const Expr power = ExpOfRest(reduced.rest);
  return MulAdd(excess, power, power) / MulAdd(x, Single(2), Single(1)) * PowerOfTwo(reduced, 64);
}

// ErfcOfSize() leaves its result too large by this, which keeps it normal.
constexpr double kErfcScale = 0x1p-64;

Expr ErfcInline(const Expr& x) {
  constexpr double kVanishes = 10.1;
  const Expr tail =
      ErfcOfSize(AtMost(Abs(x), kVanishes)) * Select(Abs(x) > kVanishes, 0, Single(kErfcScale));
  return Select(x < 0, 2 - tail, tail);
}

Expr ErfInline(const Expr& x) {
  const Expr size = AtMost(Abs(x), 4);
  const Expr series =
      Polynomial(size * size, {7.88911493e-05, -0.000802083989, 0.00518953521, -0.0268544443,
                               0.112836003, -0.37612626, 0.128379166});
  const Expr far = MulAdd(ErfcOfSize(size), Single(-kErfcScale), Single(1));
  return WithSignOf(x, Select(size >= 1, far, MulAdd(series, size, size)));
}

Expr PowInline(const Expr& call) {
  const Expr& x = call->args[0];
  if (call->args[1]->opcode != Opcode::kConstant) return call;
  const double exponent = call->args[1]->real;
  if (exponent == 2) return x * x;
  if (exponent == 3) return x * x * x;
  if (exponent != 0.5 && exponent != 0.75) return call;
  // Unlike a square root, a power of -0 or of -infinity is positive.
  const Expr root = Sqrt(Select(x == 0 || x == Lowest(x.type()), Abs(x), x));
  return exponent == 0.5 ? root : root * Sqrt(root);
}

Expr InlineCall(const Expr& expr) {
  if (expr->opcode != Opcode::kCall || expr.type() != DType::kFloat32) return expr;
  if (expr->function == "exp") return ExpInline(expr->args[0]);
  if (expr->function == "tanh") return TanhInline(expr->args[0]);
  if (expr->function == "erf") return ErfInline(expr->args[0]);
  if (expr->function == "erfc") return ErfcInline(expr->args[0]);
  return expr->function == "pow" ? PowInline(expr) : expr;
}

}  // namespace

void InlineMath(Module& module) {
  // Statements are never vectorised, so they would gain nothing.
  for (Kernel& kernel : module.kernels) {
    if (kernel.is_map) Rewrite(kernel.body, InlineCall);
  }
}

}  // namespace assay::llvm_cpu
