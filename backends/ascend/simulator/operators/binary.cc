// Operators that broadcast their operands against each other.
#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <utility>

#include "assay/backends/ascend/simulator/operators/op.h"

namespace assay::ascend::sim::operators {
namespace {

// The kernels for some types broadcast over few axes. Neighbours that broadcast alike count as one.
void CheckBroadcastRank(DType dtype, std::initializer_list<const Array*> operands,
                        const Dims& dims) {
  if ((Only(dtype) & (kF64 | kI16 | kU16 | Only(DType::kUint64))) == 0) return;
  std::vector<int> patterns(dims.size());
  for (const Array* operand : operands) {
    const Dims strides = BroadcastStrides(operand->dims, dims);
    for (size_t i = 0; i < dims.size(); ++i) patterns[i] = 2 * patterns[i] + (strides[i] == 0);
  }
  int merged = 0;
  int previous = -1;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] == 1) continue;
    merged += patterns[i] != previous;
    previous = patterns[i];
  }
  Require(merged < 6, "broadcasting in ", dtype, " takes fewer than 6 merged axes, not ", merged);
}

// `self` and the other operand, with one shape.
struct Pair {
  Pair(Op& op, Types types, std::string_view other = "other")
      : op(op), a(op.Input("self", types)), b(op.Input(other, types)) {
    dtype = Promote(a.dtype, b.dtype);
    const Dims dims = BroadcastDims(a.dims, b.dims);
    CheckBroadcastRank(dtype, {&a, &b}, dims);
    a.BroadcastTo(dims);
    b.BroadcastTo(dims);
    op.AllowInPlace();
  }

  // Brings both to `dtype`.
  std::vector<Number>& Result(DType result) {
    a.ConvertTo(dtype);
    b.ConvertTo(dtype);
    return op.Output("out", result, a.dims, Op::kConverted).data;
  }

  void Apply(double (*real)(double, double), int64_t (*integer)(int64_t, int64_t)) {
    std::vector<Number>& out = Result(dtype);
    if (IsFloat(dtype)) {
      for (size_t i = 0; i < out.size(); ++i) out[i].real = real(a.data[i].real, b.data[i].real);
      return;
    }
    for (size_t i = 0; i < out.size(); ++i) {
      out[i].integer = integer(a.data[i].integer, b.data[i].integer);
    }
  }

  Op& op;
  Array a;
  Array b;
  DType dtype;
};

// Integer arithmetic wraps.
int64_t Times(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) * b); }
int64_t Plus(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) + b); }

int64_t Quotient(int64_t a, int64_t b) {
  if (b == 0) return kPoisonInteger;
  return b == -1 ? Times(a, b) : a / b;
}

int64_t Rest(int64_t a, int64_t b) {
  if (b == 0) return kPoisonInteger;
  return b == -1 ? 0 : a % b;
}

int64_t FloorQuotient(int64_t a, int64_t b) {
  return Quotient(a, b) - (b != 0 && Rest(a, b) != 0 && (a < 0) != (b < 0));
}

int64_t FloorRest(int64_t a, int64_t b) {
  if (b == 0) return a;
  const int64_t rest = Rest(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

int64_t ThroughFloat(int64_t x) {
  return Convert({static_cast<float>(x)}, DType::kFloat32, DType::kInt64).integer;
}

int64_t Power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  int64_t power = 1;
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits /= 2) {
    if (bits % 2 == 1) power = Times(power, base);
    base = Times(base, base);
  }
  return power;
}

void AddMultiple(Op& op, int sign) {
  Pair pair(op, kCommon);
  Require(IsFloat(pair.dtype) || !IsFloat(op.ScalarType("alpha")), "alpha is ",
          op.ScalarType("alpha"), ", and the operands are ", pair.dtype);
  std::vector<Number>& out = pair.Result(pair.dtype);
  if (IsFloat(pair.dtype)) {
    const bool wide = pair.dtype == DType::kFloat64;
    const double alpha = sign * (wide ? op.Scalar("alpha", pair.dtype).real : op.Float("alpha"));
    for (size_t i = 0; i < out.size(); ++i) {
      out[i].real = pair.a.data[i].real + alpha * pair.b.data[i].real;
    }
    return;
  }
  // The kernel that adds a multiple of an int32 takes the factor as a float32.
  const bool rounds = sign > 0 && pair.dtype == DType::kInt32;
  const int64_t alpha = rounds ? ThroughFloat(op.Int("alpha")) : Times(sign, op.Int("alpha"));
  for (size_t i = 0; i < out.size(); ++i) {
    out[i].integer = Plus(pair.a.data[i].integer, Times(alpha, pair.b.data[i].integer));
  }
}

// Converts both operands to `working`, and rounds their quotient to it before `whole` sees that.
void DivideIn(Pair& pair, DType working, double (*whole)(double)) {
  const DType result = std::exchange(pair.dtype, working);
  std::vector<Number>& out = pair.Result(result);
  for (size_t i = 0; i < out.size(); ++i) {
    const double quotient =
        pair.op.chip().Round(working, pair.a.data[i].real / pair.b.data[i].real);
    const bool promised = IsFloat(result) || pair.b.data[i].real != 0;
    out[i] =
        promised ? Convert({whole(quotient)}, working, result) : Number{.integer = kPoisonInteger};
  }
}

void Comparison(Op& op, Types types, bool (*holds)(std::partial_ordering)) {
  Pair pair(op, types);
  std::vector<Number>& out = pair.Result(DType::kBool);
  for (size_t i = 0; i < out.size(); ++i) {
    out[i].integer = holds(Compare(pair.dtype, pair.a.data[i], pair.b.data[i]));
  }
}

void Logical(Op& op, int64_t (*combine)(int64_t, int64_t)) {
  Pair pair(op, kCommon);
  pair.dtype = DType::kBool;
  pair.Apply([](double, double) { return 0.0; }, combine);
}

}  // namespace

void Add(Op& op) { AddMultiple(op, 1); }
void Sub(Op& op) { AddMultiple(op, -1); }

void Mul(Op& op) {
  Pair(op, kCommon).Apply([](double a, double b) { return a * b; }, Times);
}

void Div(Op& op) {
  Pair pair(op, kCommon);
  const DType result = IsFloat(pair.dtype) ? pair.dtype : DType::kFloat32;
  const bool exact =
      op.chip().divides_int32 && pair.a.dtype == DType::kInt32 && pair.b.dtype == DType::kInt32;
  pair.dtype = exact ? DType::kFloat64 : result;
  std::vector<Number>& out = pair.Result(result);
  for (size_t i = 0; i < out.size(); ++i) out[i].real = pair.a.data[i].real / pair.b.data[i].real;
}

void DivMod(Op& op) {
  const int64_t mode = op.Int("mode", 0, 2);
  Pair pair(op, kCommon);
  if (mode == 2 && !IsFloat(pair.dtype) && pair.dtype != DType::kInt32) {
    pair.Apply([](double, double) { return 0.0; }, FloorQuotient);
  } else if (mode == 2) {
    // CANN passes int32 on as it is, but its one published kernel for that divides in float32.
    DivideIn(pair, IsFloat(pair.dtype) ? pair.dtype : DType::kFloat32, std::floor);
  } else {
    // These two modes convert float64 too. From CANN 9.1 on, the 910B spares int32.
    const DType working = (Only(pair.dtype) & kFloats) != 0 ? pair.dtype : DType::kFloat32;
    if (mode == 1) return DivideIn(pair, working, std::trunc);
    if (!IsFloat(pair.dtype)) pair.dtype = working;
    DivideIn(pair, working, [](double x) { return x; });
  }
}

void PowTensorTensor(Op& op) {
  Pair pair(op, kCommon, "exponent");
  Require(pair.dtype != DType::kBool, "self and exponent are both bool");
  if (IsFloat(pair.dtype) || !op.chip().saturates) return pair.Apply(std::pow, Power);
  const bool is_signed = IsSignedInteger(pair.dtype);
  const int64_t most = INT64_MAX >> (64 - Bits(pair.dtype) - (is_signed ? 0 : 1));
  std::vector<Number>& out = pair.Result(pair.dtype);
  for (size_t i = 0; i < out.size(); ++i) {
    const int64_t base = pair.a.data[i].integer;
    const int64_t exponent = pair.b.data[i].integer;
    const long double size = exponent > 0 ? std::pow<long double>(base, exponent) : 0;
    out[i].integer = size > most ? most : size < -most - 1 ? -most - 1 : Power(base, exponent);
  }
}

void FmodTensor(Op& op) { Pair(op, kNumbers & ~kI16).Apply(std::fmod, Rest); }

void RemainderTensorTensor(Op& op) {
  Pair pair(op, kFloats | kF64 | kIndices);
  const auto real = [](double a, double b) {
    const double rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  };
  if (pair.dtype != DType::kInt32) {
    pair.Apply(real, FloorRest);
    return;
  }
  pair.Apply(real, [](int64_t a, int64_t b) {
    return b == 0 ? a : FloorRest(ThroughFloat(a), ThroughFloat(b));
  });
}

void Maximum(Op& op) {
  Pair(op, kCommon)
      .Apply([](double a, double b) { return a > b || std::isnan(a) ? a : b; },
             [](int64_t a, int64_t b) { return std::max(a, b); });
}

void Minimum(Op& op) {
  Pair(op, kCommon)
      .Apply([](double a, double b) { return a < b || std::isnan(a) ? a : b; },
             [](int64_t a, int64_t b) { return std::min(a, b); });
}

// clang-format off
void EqTensor(Op& op) { Comparison(op, kCommon, std::is_eq); }
void GtTensor(Op& op) { Comparison(op, kAll, std::is_gt); }
void GeTensor(Op& op) { Comparison(op, kAll, std::is_gteq); }
void LtTensor(Op& op) { Comparison(op, kAll, std::is_lt); }
void LeTensor(Op& op) { Comparison(op, kCommon | kU16, std::is_lteq); }
void LogicalAnd(Op& op) { Logical(op, [](int64_t a, int64_t b) { return a & b; }); }
void LogicalOr(Op& op) { Logical(op, [](int64_t a, int64_t b) { return a | b; }); }
void LogicalXor(Op& op) { Logical(op, [](int64_t a, int64_t b) { return a ^ b; }); }
// clang-format on

void SWhere(Op& op) {
  op.OnlyMove();
  Array condition = op.Input("condition", kBool | kU8);
  Array self = op.Input("self", kAll);
  Array other = op.Input("other", kAll);
  const DType dtype = Promote(self.dtype, other.dtype);
  const Dims dims = BroadcastDims(condition.dims, BroadcastDims(self.dims, other.dims));
  CheckBroadcastRank(dtype, {&condition, &self, &other}, dims);
  op.AllowInPlace();
  Array& out = op.Output("out", dtype, dims, Op::kConverted);
  self.ConvertTo(dtype);
  other.ConvertTo(dtype);
  for (Array* operand : {&condition, &self, &other}) operand->BroadcastTo(dims);
  for (size_t i = 0; i < out.data.size(); ++i) {
    out.data[i] = condition.data[i].integer != 0 ? self.data[i] : other.data[i];
  }
}

}  // namespace assay::ascend::sim::operators
