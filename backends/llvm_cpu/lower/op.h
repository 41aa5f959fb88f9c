// What a lowering sees: one node, whose inputs have known shapes, and a builder to define its
// outputs with.
#ifndef ASSAY_BACKENDS_LLVM_CPU_LOWER_OP_H_
#define ASSAY_BACKENDS_LLVM_CPU_LOWER_OP_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "assay/backends/llvm_cpu/loop/builder.h"
#include "assay/base/error.h"
#include "assay/ir/graph.h"

namespace assay::llvm_cpu {

// The size of an axis that only a run can tell. The array has room for the most there can be.
struct DynamicLength {
  int axis;
  // An int64 scalar.
  Array length;
};

class Op : public Builder {
 public:
  using ValueOf = std::function<Tensor(const Array&)>;

  Op(Module& module, const Node& node, std::vector<std::optional<Array>> inputs, ValueOf value_of);

  const Node& node() const { return node_; }
  int opset() const { return node_.opset; }

  bool Has(size_t input) const { return input < inputs_.size() && inputs_[input]; }
  // Both throw if one is left out.
  const Array& In(size_t input) const;
  std::vector<Array> Inputs() const;
  // An optional input of one element.
  Expr ScalarOr(size_t input, const Expr& fallback) const;

  // The contents of an input. The code is specialised on them, so this is only for those that
  // determine a shape or a loop's structure.
  Tensor Known(size_t input) const;
  Dims KnownInts(size_t input) const;
  int64_t KnownInt(size_t input) const;
  // For the lists that were attributes in older opsets and are inputs now.
  std::optional<Dims> AttributeOrInput(const char* key, size_t input) const;

  // Attributes. Without a fallback, one is required.
  int64_t Int(const char* key) const;
  int64_t Int(const char* key, int64_t fallback) const;
  bool Flag(const char* key, bool fallback = false) const;
  double Float(const char* key, float fallback) const;
  Dims Ints(const char* key, const Dims& fallback) const;
  DType TypeAttribute(const char* key, DType fallback) const;
  // One of `choices`, of which the first is the default.
  std::string Choice(const char* key, std::initializer_list<const char*> choices) const;

  Array Literal(const Tensor& tensor) { return AddConstant(module(), tensor); }

  // Makes the run throw InvalidInput, naming the node, unless the condition holds everywhere.
  void Check(const Dims& dims, const ElementFn& condition, const std::string& complaint);

  void SetLength(size_t output, DynamicLength length) { lengths_[output] = std::move(length); }
  const std::map<size_t, DynamicLength>& lengths() const { return lengths_; }

 private:
  const Node& node_;
  std::vector<std::optional<Array>> inputs_;
  ValueOf value_of_;
  std::map<size_t, DynamicLength> lengths_;
};

// By port. There may be more than the node has.
struct Outputs {
  // NOLINTNEXTLINE(google-explicit-constructor): most operators have one output.
  Outputs(const Array& array);
  Outputs(std::initializer_list<Array> all);
  explicit Outputs(std::vector<Array> all);

  std::vector<Array> arrays;
};

using Lowering = std::function<Outputs(Op&)>;

template <typename... Parts>
void Expect(bool condition, const Parts&... complaint) {
  if (!condition) throw InvalidInput(complaint...);
}

void ExpectDims(const Array& array, const Dims& dims);

// From -rank up to rank, to one from 0.
int NormalizeAxis(int64_t axis, int64_t rank);
// Also throws if one is repeated.
Dims NormalizeAxes(const Dims& axes, int64_t rank);
// 0, 1, ... count - 1.
Dims Iota(int64_t count);
// Throws unless every number is small enough for sums and products of a few not to overflow.
Dims Bounded(Dims numbers);

Dims BroadcastDims(const Dims& a, const Dims& b);
void ExpectBroadcastsTo(const Array& array, const Dims& dims);
// Views `array` as [the axes before `axis`, that axis, the axes after it].
Array AroundAxis(const Array& array, int axis);
// Views a vector so that it broadcasts along `axis` of a tensor of this rank.
Array AlongAxis(const Array& vector, int axis, int rank);

// Pieces of shapes and of indices. Positions are clamped.
template <typename T>
std::vector<T> Part(const std::vector<T>& items, size_t begin, size_t end = SIZE_MAX) {
  end = std::min(end, items.size());
  return {items.begin() + std::min(begin, end), items.begin() + end};
}
Dims Join(Dims a, const Dims& b);
Index JoinIndex(Index a, const Index& b);
Dims With(Dims dims, int axis, int64_t size);
Index With(Index index, int axis, const Expr& position);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_LOWER_OP_H_
