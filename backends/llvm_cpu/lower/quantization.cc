// Linear quantisation, and the contractions of quantised operands.

#include "assay/backends/llvm_cpu/loop/encoding.h"
#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/lower/patterns.h"

namespace assay::llvm_cpu {
namespace {

// Reads a scale or a zero point at a position of input 0: one for all, or one for each slice or
// block along the node's axis.
Expr Parameter(const Op& op, size_t input, const Index& i) {
  const Array& x = op.In(0);
  const Array& parameter = op.In(input);
  if (parameter.size() == 1) return parameter.Flat(0);
  const int axis = NormalizeAxis(op.Int("axis", 1), x.rank());
  const int64_t block = op.Int("block_size", 0);
  if (block <= 0) {
    ExpectDims(parameter, {x.dim(axis)});
    return parameter({i[axis]});
  }
  ExpectDims(parameter, With(x.dims(), axis, (x.dim(axis) - 1) / block + 1));
  return parameter(With(i, axis, i[axis] / block));
}

// Rounds, moves by the zero point and clamps to an integer type. NaN gives the lowest value.
Expr ToQuantized(DType dtype, const Expr& scaled, const Expr& zero_point) {
  if (Bits(dtype) > 16) throw Unsupported("dtype ", dtype);
  const int64_t low = IsSignedInteger(dtype) ? -(int64_t{1} << (Bits(dtype) - 1)) : 0;
  const int64_t high = low + (int64_t{1} << Bits(dtype)) - 1;
  const Expr moved = Round(scaled) + Cast(scaled.type(), zero_point);
  return Select(moved > high, high, Select(moved >= low, moved, low));
}

Outputs QuantizeLinear(Op& op) {
  const Array& x = op.In(0);
  const DType dtype =
      op.Has(2) ? op.In(2).dtype() : op.TypeAttribute("output_dtype", DType::kUint8);
  DType precision = op.TypeAttribute("precision", op.In(1).dtype());
  if (!IsFloat(precision)) precision = DType::kFloat64;
  if (Bits(precision) < 16) precision = DType::kFloat32;
  const auto rounded = [&](const Expr& value) {
    return Decode(precision, Encode(precision, value));
  };
  const auto element = [&](const Index& i) {
    const Expr scaled = rounded(rounded(x(i)) / rounded(Parameter(op, 1, i)));
    const Expr zero_point = op.Has(2) ? Parameter(op, 2, i) : 0;
    if (!IsFloat(dtype)) return Encode(dtype, ToQuantized(dtype, scaled, zero_point));
    return Encode(dtype, op.Has(2) ? scaled + Cast(scaled.type(), zero_point) : scaled,
                  {.saturate = op.Flag("saturate", true)});
  };
  return op.Map(StorageType(dtype), x.dims(), element).As(dtype);
}

Outputs DequantizeLinear(Op& op) {
  const Array& x = op.In(0);
  const DType type = Bits(x.dtype()) > 16 ? DType::kFloat64 : DType::kFloat32;
  return op.Map(op.TypeAttribute("output_dtype", op.In(1).dtype()), x.dims(), [&](const Index& i) {
    const Expr centred = Cast(type, x(i)) - Cast(type, op.Has(2) ? Parameter(op, 2, i) : 0);
    return centred * Cast(type, Parameter(op, 1, i));
  });
}

// A scale or zero point that broadcasts against its operand. A vector runs along `axis`.
Array Aligned(const Array& parameter, const Array& operand, int axis) {
  if (parameter.size() == 1) return parameter.Reshaped({});
  Array aligned = parameter.rank() == 1 ? AlongAxis(parameter, axis, operand.rank()) : parameter;
  ExpectBroadcastsTo(aligned, operand.dims());
  return aligned;
}

// An operand less its zero point.
Array Centred(Op& op, size_t input, size_t zero_point, int axis) {
  const Array& x = op.In(input);
  const DType type = IsFloat(x.dtype()) ? DType::kFloat32 : DType::kInt32;
  return op.Map(type, x.dims(), [&](const Index& i) {
    if (!op.Has(zero_point)) return x(i);
    return Cast(type, x(i)) - Cast(type, Aligned(op.In(zero_point), x, axis).Broadcast(i));
  });
}

Expr Unchanged(const Expr& sum, const Index& /*position*/) { return sum; }

Outputs MatMulInteger(Op& op) {
  const Array a = Centred(op, 0, 2, -2);
  return MatMul(op, DType::kInt32, a, Centred(op, 1, 3, -1), Unchanged);
}

Outputs ConvInteger(Op& op) {
  const Array x = Centred(op, 0, 2, 1);
  return Convolve(op, DType::kInt32, x, Centred(op, 1, 3, 0), Unchanged);
}

// The stored form of a sum, given the operands' scales. Inputs 6 and 7 are the output's scale and
// zero point.
Expr Requantize(const Op& op, const Expr& sum, const Expr& scale_a, const Expr& scale_b) {
  const DType dtype = op.In(7).dtype();
  const Expr scaled = ToDouble(sum) * ToDouble(scale_a * scale_b / op.ScalarOr(6, 1));
  const Expr zero_point = op.ScalarOr(7, 0);
  return Encode(
      dtype,
      IsFloat(dtype) ? scaled + ToDouble(zero_point) : ToQuantized(dtype, scaled, zero_point),
      {.saturate = true});
}

Outputs QLinearMatMul(Op& op) {
  const DType dtype = op.In(7).dtype();
  const Array a = Centred(op, 0, 2, -2);
  const Array b = Centred(op, 3, 5, -1);
  if (a.dtype() != b.dtype()) throw Unsupported("operands of both float8 and integer types");
  const auto finish = [&](const Expr& sum, const Index& i) {
    return Requantize(op, sum, Aligned(op.In(1), a, -2).Broadcast(i),
                      Aligned(op.In(4), b, -1).Broadcast(i));
  };
  return MatMul(op, StorageType(dtype), a, b, finish).As(dtype);
}

Outputs QLinearConv(Op& op) {
  const Array x = Centred(op, 0, 2, 1);
  const Array weights = Centred(op, 3, 5, 0);
  ExpectBroadcastsTo(op.In(4), {weights.dim(0)});
  if (op.Has(8)) ExpectDims(op.In(8), {weights.dim(0)});
  return Convolve(op, op.In(7).dtype(), x, weights, [&](const Expr& sum, const Index& i) {
    return Requantize(op, op.Has(8) ? sum + op.In(8)({i[1]}) : sum, op.ScalarOr(1, 1),
                      op.In(4).Flat(i[1]));
  });
}

}  // namespace

void AddQuantization(LoweringTable& table) {
  table.Add("ConvInteger", ConvInteger);
  table.Add("DequantizeLinear", DequantizeLinear);
  table.Add("MatMulInteger", MatMulInteger);
  table.Add("QLinearConv", QLinearConv);
  table.Add("QLinearMatMul", QLinearMatMul);
  table.Add("QuantizeLinear", QuantizeLinear);
}

}  // namespace assay::llvm_cpu
