// Operators that map each element of one tensor.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "assay/backends/ascend/simulator/operators/op.h"

namespace assay::ascend::sim::operators {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// The result, holding the input as `dtype`, for the caller to change.
Array& Start(Op& op, Array input, DType dtype, Op::Fit fit = Op::kConverted) {
  op.AllowInPlace();
  Array& out = op.Output(op.last_name(), dtype, input.dims, fit);
  input.ConvertTo(dtype);
  out.data = std::move(input.data);
  return out;
}

// Without a function for integers, they are mapped as float32.
void Map(Op& op, Types types, double (*real)(double), int64_t (*integer)(int64_t) = nullptr,
         int min_rank = 0) {
  Array self = op.Input(op.first_name(), types, min_rank);
  const DType dtype = IsFloat(self.dtype) || integer ? self.dtype : DType::kFloat32;
  Array& out = Start(op, std::move(self), dtype);
  if (IsFloat(dtype)) {
    for (Number& x : out.data) x.real = real(x.real);
  } else if (integer) {
    for (Number& x : out.data) x.integer = integer(x.integer);
  }
}

// For activations with coefficients.
std::vector<Number>& Floats(Op& op) {
  return Start(op, op.Input("self", kFloats), op.TensorType("self")).data;
}

int64_t Same(int64_t x) { return x; }
int64_t Negated(int64_t x) { return static_cast<int64_t>(-static_cast<uint64_t>(x)); }
double HardGate(double x) { return std::clamp(x / 6 + 0.5, 0.0, 1.0); }

void MapAngles(Op& op, double (*function)(double)) {
  Array angles = op.Input(op.first_name(), kCommon);
  const DType dtype = IsFloat(angles.dtype) ? angles.dtype : DType::kFloat32;
  for (Number& x : Start(op, std::move(angles), dtype).data) {
    const bool promised = dtype == DType::kFloat64 || std::fabs(x.real) <= op.chip().largest_angle;
    x.real = promised ? function(x.real) : kNan;
  }
}

bool CastIsPromised(const Chip& chip, Number x, DType from, DType to) {
  if (chip.casts_int64_as_int32 && (Only(from) | Only(to)) == (kF32 | kI64))
    return !(std::fabs(Convert(x, from, DType::kFloat64).real) >= INT32_MAX);
  if (from == DType::kInt32 && to == DType::kInt8) return x.integer > -2048 && x.integer < 1920;
  return from != DType::kFloat64 || to != DType::kUint8 || !(x.real < 0);
}

}  // namespace

// clang-format off
void Abs(Op& op) { Map(op, kCommon, std::fabs, [](int64_t x) { return x < 0 ? Negated(x) : x; }); }
void Neg(Op& op) { Map(op, kFloats | kF64 | kI8 | kIndices, [](double x) { return -x; }, Negated); }
void Exp(Op& op) { Map(op, kFloats | kF64 | kI64 | kBool, std::exp); }
void Sqrt(Op& op) { Map(op, kCommon, std::sqrt); }
void Reciprocal(Op& op) { Map(op, kCommon, [](double x) { return 1 / x; }); }
void Floor(Op& op) { Map(op, kAll & ~kBool, std::floor, Same); }
void Ceil(Op& op) { Map(op, kFloats | kF64, std::ceil); }
void Erf(Op& op) { Map(op, kFloats | kF64 | kI64 | kBool, std::erf); }
void Tanh(Op& op) { Map(op, kCommon & ~kF64, std::tanh); }
void Sigmoid(Op& op) { Map(op, kFloats, [](double x) { return 1 / (1 + std::exp(-x)); }); }
void Hardswish(Op& op) { Map(op, kFloats, [](double x) { return x * HardGate(x); }); }
// clang-format on

void Round(Op& op) {
  // Adding zero drops the sign of a zero, as the device does.
  Map(op, kFloats | kF64 | kIndices, [](double x) { return std::nearbyint(x) + 0.0; }, Same);
}

void Sign(Op& op) {
  Map(
      op, kFloats | kF64 | kIndices | kBool, [](double x) -> double { return (x > 0) - (x < 0); },
      [](int64_t x) -> int64_t { return (x > 0) - (x < 0); }, /*min_rank=*/1);
}

void Sin(Op& op) { MapAngles(op, std::sin); }
void Cos(Op& op) { MapAngles(op, std::cos); }

void Log(Op& op) {
  const Array self = op.Input("self", kCommon, /*min_rank=*/1);
  // CANN's documents say that such a shape can exceed the time that a kernel may take.
  if (!op.planning() && self.size() > 1'000'000 &&
      self.Count(std::max(self.rank() - 2, 0), self.rank()) < 16) {
    throw Fault(ACL_ERROR_RT_AICORE_TIMEOUT,
                StrCat("the last two axes of ", self.dims, " are too short for its size"));
  }
  Map(op, kCommon, std::log);
}

void Relu(Op& op) {
  Map(
      op, kFloats | kI8 | kIndices, [](double x) { return x < 0 ? 0 : x; },
      [](int64_t x) { return x < 0 ? 0 : x; });
}

void Hardsigmoid(Op& op) {
  Map(op, kFloats | kI32, HardGate, [](int64_t x) -> int64_t { return x >= 3; });
}

void GeluV2(Op& op) {
  if (op.Int("approximate", 0, 1) == 0) {
    Map(op, kFloats, [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); });
    return;
  }
  Map(op, kFloats, [](double x) {
    return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  });
}

void LeakyRelu(Op& op) {
  const double slope = op.Float("negativeSlope");
  for (Number& x : Floats(op)) x.real *= x.real > 0 ? 1 : slope;
}

void Elu(Op& op) {
  const double alpha = op.Float("alpha");
  const double scale = op.Float("scale");
  const double input_scale = op.Float("inputScale");
  for (Number& x : Floats(op)) {
    x.real = scale * (x.real > 0 ? x.real : alpha * std::expm1(input_scale * x.real));
  }
}

void Softplus(Op& op) {
  const double beta = op.Float("beta");
  const double threshold = op.Float("threshold");
  for (Number& x : Floats(op)) {
    if (beta * x.real > threshold) continue;
    // The power is a float32 on the device, so a threshold that is too high overflows.
    x.real = std::log1p(static_cast<double>(static_cast<float>(std::exp(beta * x.real)))) / beta;
  }
}

void Prelu(Op& op) {
  const Array weight = op.Input("weight", Only(op.TensorType("self")));
  Array& out = Start(op, op.Input("self", kFloats), weight.dtype, Op::kExact);
  const int64_t channels = out.rank() > 1 ? out.dims[1] : 1;
  Require(weight.size() == 1 || weight.size() == channels, "weight has ", weight.size(),
          " elements, and self has ", channels, " channels");
  const int64_t inner = out.rank() > 1 ? out.Count(2, out.rank()) : 1;
  for (size_t i = 0; i < out.data.size(); ++i) {
    if (out.data[i].real <= 0) out.data[i].real *= weight.data[i / inner % weight.data.size()].real;
  }
}

void LogicalNot(Op& op) {
  for (Number& x : Start(op, op.Input("self", kCommon), DType::kBool).data) x.integer ^= 1;
}

void Muls(Op& op) {
  const DType dtype = PromoteWithScalar(op.TensorType("self"), op.ScalarType("other"));
  const DType working = dtype == DType::kFloat64 ? dtype : DType::kFloat32;
  const double factor = op.Scalar("other", working).real;
  // Integers too are multiplied as float32.
  for (Number& x : Start(op, op.Input("self", kCommon), dtype).data) {
    const Number product = {Convert(x, dtype, working).real * factor};
    x = Convert(Convert(product, working, working), working, dtype);
  }
}

void Clamp(Op& op) {
  const bool has_low = op.Has("clipValueMin");
  const bool has_high = op.Has("clipValueMax");
  Require(has_low || has_high, "both bounds are null");
  DType dtype = op.TensorType("self");
  if (has_low) dtype = PromoteWithScalar(dtype, op.ScalarType("clipValueMin"));
  if (has_high) dtype = PromoteWithScalar(dtype, op.ScalarType("clipValueMax"));
  Array& out = Start(op, op.Input("self", kNumbers), dtype);
  // The lower bound comes last, and so wins.
  if (has_high) {
    const Number high = op.Scalar("clipValueMax", dtype);
    for (Number& x : out.data) x = std::is_gt(Compare(dtype, x, high)) ? high : x;
  }
  if (has_low) {
    const Number low = op.Scalar("clipValueMin", dtype);
    for (Number& x : out.data) x = std::is_lt(Compare(dtype, x, low)) ? low : x;
  }
}

void Cast(Op& op) {
  const Array self = op.Input("self", kAll);
  Require(self.dtype != DType::kBool || op.Tensors("self").front().IsDense(),
          "a bool input must be contiguous");
  Array& out = Start(op, self, op.Type("dtype", kAll), Op::kExact);
  for (size_t i = 0; i < out.data.size(); ++i) {
    if (CastIsPromised(op.chip(), self.data[i], self.dtype, out.dtype)) continue;
    out.data[i] = IsFloat(out.dtype) ? Number{kNan} : Number{.integer = kPoisonInteger};
  }
}

}  // namespace assay::ascend::sim::operators
