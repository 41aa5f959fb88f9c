// The values that simulated operators compute with.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_OPERATORS_ARRAY_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_OPERATORS_ARRAY_H_

#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "assay/backends/ascend/cann/types.h"
#include "assay/ir/dtype.h"
#include "assay/ir/tensor.h"

namespace assay::ascend::sim {

// An element, widened. The type says which member counts; a uint64 keeps its bits.
union Number {
  double real;
  int64_t integer;
};

// Repeated, these bits are NaN in every floating-point type, and a wild index.
inline constexpr uint16_t kPoison = 0x7ffd;
// What stands for a result that the device does not promise.
inline constexpr int64_t kPoisonInteger = 0x7ffd7ffd7ffd7ffd;

// kUndefined for a type that no simulated operator takes.
DType FromAcl(aclDataType type);

// Rounds a real and wraps an integer, even if the types are the same. NaN becomes the integer 0.
Number Convert(Number number, DType from, DType to);
Number Decode(DType dtype, const std::byte* bytes);
void Encode(DType dtype, Number number, std::byte* bytes);
std::partial_ordering Compare(DType dtype, Number a, Number b);

// PyTorch's rule for two tensors, and for a tensor with a host scalar.
DType Promote(DType a, DType b);
DType PromoteWithScalar(DType tensor, DType scalar);

// Dense and row-major. While an operator is planned its arrays have no elements, and the methods
// work out only types and shapes.
struct Array {
  int rank() const { return static_cast<int>(dims.size()); }
  int64_t size() const { return NumElements(dims); }
  // The product of the sizes of the axes in [first, last).
  int64_t Count(int first, int last) const;

  void ConvertTo(DType to);
  void BroadcastTo(const Dims& to);
  std::vector<Number> Pick(const Dims& offsets) const;

  DType dtype = DType::kUndefined;
  Dims dims;
  std::vector<Number> data;
};

Dims DenseStrides(const Dims& dims);
Dims BroadcastDims(const Dims& a, const Dims& b);
// The strides with which a dense array of shape `from` is read as one of shape `to`.
Dims BroadcastStrides(const Dims& from, const Dims& to);

// Every sum of one term from each list, in row-major order.
Dims Sums(const std::vector<Dims>& terms);
// Where each element of a strided view lies.
Dims Offsets(const Dims& dims, const Dims& strides, int64_t start = 0);

// Counts a negative axis from the back. A scalar has the one axis 0.
int Axis(int64_t axis, int rank);
// Refuses an axis that is named twice.
std::vector<int> Axes(const Dims& axes, int rank);

// An array as runs along one axis.
struct Lines {
  Lines(const Array& array, int axis);

  // Element `i` of a line, in an array like this one whose axis has the size `along`.
  int64_t At(int64_t line, int64_t i, int64_t along) const {
    return (line / inner * along + i) * inner + line % inner;
  }
  int64_t At(int64_t line, int64_t i) const { return At(line, i, length); }

  int64_t length = 1;
  int64_t inner = 1;
  int64_t count = 1;
};

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_OPERATORS_ARRAY_H_
