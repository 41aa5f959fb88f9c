// Public: dense, row-major tensors in host memory.
#ifndef ASSAY_IR_TENSOR_H_
#define ASSAY_IR_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "assay/ir/dtype.h"

namespace assay {

using Dims = std::vector<int64_t>;

// Throws if a size is negative or the product is beyond any memory.
int64_t NumElements(const Dims& dims);

// Copies share their elements, so write only to a tensor that you have just made or cloned.
class Tensor {
 public:
  // No type and no elements.
  Tensor();
  // Zeros, or empty strings, aligned to 64 bytes. Throws beyond the limits of docs/limits.md.
  Tensor(DType dtype, Dims dims);
  // Views `data`, which the pointer keeps alive.
  Tensor(DType dtype, Dims dims, std::shared_ptr<void> data);
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor();

  // Each converts as SetDouble or SetInt does, and throws unless the count fits the shape.
  static Tensor FromDoubles(DType dtype, Dims dims, const std::vector<double>& elements);
  static Tensor FromInts(DType dtype, Dims dims, const std::vector<int64_t>& elements);
  static Tensor FromStrings(Dims dims, const std::vector<std::string>& elements);

  DType dtype() const { return dtype_; }
  const Dims& dims() const { return dims_; }
  int rank() const { return static_cast<int>(dims_.size()); }
  int64_t size() const { return size_; }
  size_t byte_size() const { return size_ * ElementSize(dtype_); }

  const void* data() const { return data_.get(); }
  void* mutable_data() { return data_.get(); }

  // T has the size of an element, or this throws. Strings are std::string.
  template <typename T>
  std::span<const T> elements() const {
    return {static_cast<const T*>(DataAs(sizeof(T))), static_cast<size_t>(size_)};
  }
  template <typename T>
  std::span<T> mutable_elements() {
    return {static_cast<T*>(DataAs(sizeof(T))), static_cast<size_t>(size_)};
  }

  // One element of a real or bool tensor, by its checked row-major index. Integers wrap around,
  // and a uint64 keeps its bits in an int64_t. A double becomes an integer by truncation, clamped
  // to 64 bits, with NaN as zero; and a narrower float by rounding to nearest.
  double GetDouble(int64_t index) const;
  int64_t GetInt(int64_t index) const;
  void SetDouble(int64_t index, double number);
  void SetInt(int64_t index, int64_t number);

  std::vector<double> ToDoubles() const;
  std::vector<int64_t> ToInts() const;

  // Shares the elements.
  Tensor Reshaped(Dims dims) const;
  // Likewise, with each complex number as its two parts along a new last axis.
  Tensor Parts() const;
  Tensor Clone() const;

  // The same type, shape and bits.
  bool operator==(const Tensor& other) const;

 private:
  void* DataAs(size_t element_size) const;
  void* Address(int64_t index) const;
  uint64_t LoadBits(int64_t index) const;
  void StoreBits(int64_t index, uint64_t bits);

  DType dtype_ = DType::kUndefined;
  Dims dims_;
  int64_t size_ = 0;
  std::shared_ptr<void> data_;
};

// The 4-bit and 2-bit types as ONNX stores them: several elements a byte, the first lowest.
std::string PackBits(const Tensor& tensor);
size_t PackedSize(DType dtype, int64_t count);
// Reads PackedSize() bytes.
Tensor UnpackBits(DType dtype, Dims dims, const void* packed);

// One element, with the digits that tell it from its neighbours.
std::string ElementToString(const Tensor& tensor, int64_t index);
// "float32[2,3] {1, 2, ...}".
std::string ToString(const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace assay

#endif  // ASSAY_IR_TENSOR_H_
