// The tables of records, each in the file of its name, and the rules that several of them share.
#ifndef ASSAY_OPERATOR_FAMILIES_H_
#define ASSAY_OPERATOR_FAMILIES_H_

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "assay/operator/record.h"

namespace assay::operators {

std::span<const OperatorRecord> BinaryRecords();
std::span<const OperatorRecord> ClassicalRecords();
std::span<const OperatorRecord> ContribRecords();
std::span<const OperatorRecord> ConversionRecords();
std::span<const OperatorRecord> ImageRecords();
std::span<const OperatorRecord> IndexingRecords();
std::span<const OperatorRecord> MovementRecords();
std::span<const OperatorRecord> NormalizationRecords();
std::span<const OperatorRecord> ProductRecords();
std::span<const OperatorRecord> ReductionRecords();
std::span<const OperatorRecord> SequenceModelRecords();
std::span<const OperatorRecord> SourceRecords();
std::span<const OperatorRecord> StructureRecords();
std::span<const OperatorRecord> UnaryRecords();
std::span<const OperatorRecord> WindowRecords();

inline constexpr std::string_view kUnaryAlternatives =
    "Relu Sigmoid Tanh Erf Abs Neg Sqrt Exp Reciprocal Identity";

inline bool Always(const Node&) { return true; }

inline bool AnyInputHasNan(const NodeValues& values) {
  return std::ranges::any_of(values.inputs, &Operand::HasNan);
}

inline std::vector<int64_t> ResultsThatAreNotFinite(const NodeValues& values) {
  const Operand& y = values.output;
  if (!IsFloat(y.dtype())) return {};
  return IndicesWhere(y.size(), [&](int64_t i) { return !std::isfinite(y.Real(i)); });
}

// Returns whether truncating the number gives one that the integer type holds.
inline bool FitsInteger(long double number, DType dtype) {
  const bool is_signed = IsSignedInteger(dtype);
  const long double end = std::ldexp(1.0L, Bits(dtype) - is_signed);
  return number > (is_signed ? -end : 0) - 1 && number < end;
}

inline bool IsWhole(double number) { return number == std::floor(number); }

inline bool AllDiffer(std::vector<double> numbers) {
  std::ranges::sort(numbers);
  return std::ranges::adjacent_find(numbers) == numbers.end();
}

// Returns the number of valid indices on an axis. Only 0 is sure to be one if the size is unknown.
inline int64_t IndexLimit(const Type& type, int64_t axis) {
  const int64_t rank = type.shape ? std::ssize(*type.shape) : 0;
  if (axis < -rank || axis >= rank) return 1;
  return std::max<int64_t>((*type.shape)[axis < 0 ? axis + rank : axis].size, 1);
}

// The scales of a quantised operator are inputs 1, 4 and 6, as far as it has them.
bool HasScaleOfZero(const NodeValues& values);
void NeedPlainScales(const NodeValues& values);

}  // namespace assay::operators

#endif  // ASSAY_OPERATOR_FAMILIES_H_
