// A node together with the tensors that it reads and writes, as an operator's record sees them.
#ifndef ASSAY_OPERATOR_NODE_VALUES_H_
#define ASSAY_OPERATOR_NODE_VALUES_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "assay/ir/graph.h"

namespace assay::operators {

// A view of one input or output. The tensor must outlive it.
class Operand {
 public:
  // This stands for an operand that is left out or is no tensor. It has no type and no elements.
  Operand();
  explicit Operand(const Tensor& tensor) : Operand(tensor.dtype(), tensor) {}
  // The oracle stores the elements of `dtype` in a wider type.
  Operand(DType dtype, const Tensor& stored);

  bool is_tensor() const { return dtype_ != DType::kUndefined; }
  DType dtype() const { return dtype_; }
  const Dims& dims() const { return stored_->dims(); }
  int rank() const { return stored_->rank(); }
  int64_t size() const { return is_tensor() ? stored_->size() : 0; }

  // A long double holds every 64-bit integer exactly.
  long double Number(int64_t index) const;
  double Real(int64_t index) const {
    return doubles_ != nullptr ? doubles_[index] : static_cast<double>(Number(index));
  }
  std::vector<int64_t> Ints() const { return stored_->ToInts(); }

  // These three look only at floats. A tensor of another type is finite, and has no NaN or zero.
  bool AllFinite() const;
  bool HasNan() const;
  int64_t CountZeros() const;

  double Least() const;
  // Returns the largest absolute value of a real number, or infinity if one of them is NaN.
  double Magnitude() const;
  double LargestFiniteMagnitude() const;

 private:
  DType dtype_;
  const Tensor* stored_;
  const double* doubles_ = nullptr;
};

struct NodeValues {
  // It has only the attributes that the model gave it, without the defaults of its schema.
  const Node& node;
  std::span<const Operand> inputs;
  // This is the output in question. An error bound is worked out before there is one.
  Operand output;

  // Returns an input, or Operand() if the node has fewer.
  Operand operator[](size_t input) const {
    return input < inputs.size() ? inputs[input] : Operand();
  }
  bool HasElements(size_t input) const { return (*this)[input].size() > 0; }

  // These read an attribute. `At` reads one element of a list.
  int64_t Int(const char* key, int64_t fallback = 0) const;
  float Float(const char* key, float fallback) const;
  std::string Text(const char* key, const char* fallback) const;
  Dims List(const char* key) const;
  int64_t At(const char* key, size_t index, int64_t fallback) const;

  // Returns the product of an input's sizes from one axis up to another, or 1 if there are none.
  // A negative axis counts from the back.
  double Extent(size_t input, int64_t from, int64_t to = INT32_MAX) const;
  // Returns the size of one axis of the first input, or 1 if it has no such axis.
  double SizeOfAxis(int64_t axis) const;
  double LongestAxis() const;
  double SizeOfLargestInput() const;
};

// Returns the indices below `count` for which the predicate holds.
template <typename Predicate>
std::vector<int64_t> IndicesWhere(int64_t count, const Predicate& holds) {
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < count; ++i) {
    if (holds(i)) indices.push_back(i);
  }
  return indices;
}

// Returns whether the type is bool or a real type of whole bytes, other than a float8.
bool IsOrdinary(DType dtype);

}  // namespace assay::operators

#endif  // ASSAY_OPERATOR_NODE_VALUES_H_
