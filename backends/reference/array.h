// The interpreter's values.
#ifndef ASSAY_BACKENDS_REFERENCE_ARRAY_H_
#define ASSAY_BACKENDS_REFERENCE_ARRAY_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "assay/ir/value.h"

namespace assay::reference {

// A tensor that is stored wider than its type. Every floating-point type is stored as double, and
// is not rounded. Every integer type and bool is stored as int64_t, in which a uint64 keeps its
// bits. Copies share their elements, so write only to an array that you have just made or cloned.
//
// A *deferred* array leaves a large weight in its own type, where it is mapped. Products and Copy()
// widen a part of it at a time. Any other access to its elements widens them all, once.
class Array {
 public:
  // Zeros, or empty strings.
  Array(DType dtype, Dims dims);
  Array(const Array& other);
  Array(Array&& other) noexcept;
  Array& operator=(const Array& other);
  Array& operator=(Array&& other) noexcept;
  ~Array();

  static Array Widen(const Tensor& tensor);
  // The result is deferred if the tensor has many floats. Many bytes also stay as they are until
  // they are read. Nothing may write to those meanwhile.
  static Array OfConstant(const Tensor& tensor);
  static Array OfInts(Dims dims, const std::vector<int64_t>& elements);
  static Array Scalar(DType dtype, long double number);

  // A new tensor, rounded to the type.
  Tensor Narrow() const;

  DType dtype() const { return dtype_; }
  const Dims& dims() const { return wide_.dims(); }
  // Checked. A negative axis counts from the back.
  int64_t dim(int64_t axis) const;
  int rank() const { return wide_.rank(); }
  int64_t size() const { return wide_.size(); }

  // Returns the elements in the wider type that stores them.
  const Tensor& stored() const;
  // Returns the same numbers, in whichever type needs no conversion.
  const Tensor& held() const;
  bool is_deferred() const { return deferred_ != nullptr && IsFloat(dtype_); }
  bool SharesElementsWith(const Array& other) const {
    return wide_.data() == other.wide_.data() && deferred_ == other.deferred_;
  }
  // Reads floats without widening the others. The range must be valid.
  void Read(int64_t from, int64_t count, double* to) const;
  // Asks the processor to fetch what Read would read.
  void Prefetch(int64_t from, int64_t count) const;

  // T is double, int64_t, uint64_t or std::string. Throws if the array is stored otherwise.
  template <typename T>
  std::span<const T> as() const {
    return {static_cast<const T*>(Data(StorageOf<T>())), static_cast<size_t>(size())};
  }
  template <typename T>
  std::span<T> mutable_as() {
    return {const_cast<T*>(as<T>().data()), static_cast<size_t>(size())};
  }
  std::span<const double> reals() const { return as<double>(); }
  std::span<const int64_t> ints() const { return as<int64_t>(); }
  std::span<const std::string> strings() const { return as<std::string>(); }
  std::span<double> mutable_reals() { return mutable_as<double>(); }
  std::span<int64_t> mutable_ints() { return mutable_as<int64_t>(); }

  // An element of any numeric type, for where integers meet fractions: a long double holds every
  // 64-bit integer. An integer is set by truncation, clamped to 64 bits, with NaN as zero.
  long double Number(int64_t index) const;
  void SetNumber(int64_t index, long double number);

  // The one element of a scalar, or of any array that has just one.
  long double OnlyNumber() const;
  int64_t OnlyInt() const;

  // Copies elements from an array of the same type. The ranges must be valid.
  void Copy(int64_t to, const Array& source, int64_t from, int64_t count = 1);

  // Drops the bits of each integer that its type lacks.
  void Wrap();

  Array Clone() const;
  // Shares the elements.
  Array Reshaped(Dims dims) const;
  // The same numbers under another type: nothing is rounded, except that integers are truncated.
  Array As(DType dtype) const;
  // With the values that Narrow() would give.
  Array Rounded() const;

  // These three keep a deferred array of floats so. The last one needs two axes, and one of those.
  Array Absolute() const;
  Array Squared() const;
  Array DeferredTranspose() const;

 private:
  enum class Function { kNone, kAbsolute, kSquare };
  struct Deferred;

  Array(DType dtype, Tensor wide);
  Array(DType dtype, Tensor narrow, Function function);
  Array With(Function function) const;
  static void Apply(Function function, std::span<double> numbers);

  template <typename T>
  static constexpr DType StorageOf() {
    if (std::is_same_v<T, double>) return DType::kFloat64;
    return std::is_integral_v<T> ? DType::kInt64 : DType::kString;
  }
  const void* Data(DType storage) const;

  DType dtype_;
  // In a deferred array, this has the weight as it is.
  Tensor wide_;
  std::shared_ptr<Deferred> deferred_;
};

using Arrays = std::vector<Array>;

// As RoundTo(), for each.
void RoundInPlace(DType dtype, std::span<double> numbers);

// "float32[2,3]".
std::string ToString(const Array& array);

// As Value, of arrays: one, a sequence, or none.
class Datum {
 public:
  Datum() = default;
  // NOLINTBEGIN(google-explicit-constructor): an array is a datum.
  Datum(Array array) : content_(std::move(array)) {}
  Datum(Arrays sequence) : content_(std::make_shared<const Arrays>(std::move(sequence))) {}
  // NOLINTEND(google-explicit-constructor)

  static Datum Widen(const Value& value);
  Value Narrow() const;

  bool is_none() const { return content_.index() == 0; }
  bool is_array() const { return content_.index() == 1; }

  // Each throws if the datum is something else.
  const Array& array() const;
  const Arrays& sequence() const;

  // For a sequence, only the element type.
  Type type() const;

  // Whether a backend may have rounded on the way here. Only Rounding keeps it.
  bool inexact() const { return inexact_; }
  void set_inexact(bool inexact) { inexact_ = inexact; }
  void Replace(Array array) { content_ = std::move(array); }

 private:
  std::variant<std::monostate, Array, std::shared_ptr<const Arrays>> content_;
  bool inexact_ = false;
};

using Data = std::vector<Datum>;

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_ARRAY_H_
