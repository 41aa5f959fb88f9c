#include "assay/backends/llvm_cpu/lower/op.h"

#include <algorithm>
#include <numeric>

namespace assay::llvm_cpu {

Op::Op(Module& module, const Node& node, std::vector<std::optional<Array>> inputs, ValueOf value_of)
    : Builder(module, node.op),
      node_(node),
      inputs_(std::move(inputs)),
      value_of_(std::move(value_of)) {}

const Array& Op::In(size_t input) const {
  Expect(Has(input), "input ", input, " is missing");
  return *inputs_[input];
}

std::vector<Array> Op::Inputs() const {
  std::vector<Array> all = {In(0)};
  for (size_t i = 1; i < inputs_.size(); ++i) all.push_back(In(i));
  return all;
}

Expr Op::ScalarOr(size_t input, const Expr& fallback) const {
  return Has(input) ? In(input).Reshaped({})({}) : fallback;
}

Tensor Op::Known(size_t input) const { return value_of_(In(input)); }

Dims Op::KnownInts(size_t input) const { return Known(input).ToInts(); }

int64_t Op::KnownInt(size_t input) const { return Known(input).Reshaped({}).GetInt(0); }

std::optional<Dims> Op::AttributeOrInput(const char* key, size_t input) const {
  if (node_.Has(key)) return node_.Get<Dims>(key);
  if (Has(input)) return KnownInts(input);
  return std::nullopt;
}

int64_t Op::Int(const char* key) const { return node_.Get<int64_t>(key); }

int64_t Op::Int(const char* key, int64_t fallback) const { return node_.Get(key, fallback); }

bool Op::Flag(const char* key, bool fallback) const { return Int(key, fallback ? 1 : 0) != 0; }

double Op::Float(const char* key, float fallback) const { return node_.Get(key, fallback); }

Dims Op::Ints(const char* key, const Dims& fallback) const { return node_.Get(key, fallback); }

DType Op::TypeAttribute(const char* key, DType fallback) const {
  return Int(key, 0) == 0 ? fallback : DTypeFromOnnx(Int(key));
}

std::string Op::Choice(const char* key, std::initializer_list<const char*> choices) const {
  std::string choice = node_.Get<std::string>(key, *choices.begin());
  Expect(std::ranges::count(choices, choice) > 0, key, " is '", choice, "', not one of ",
         StrJoin(choices, ", "));
  return choice;
}

void Op::Check(const Dims& dims, const ElementFn& condition, const std::string& complaint) {
  ForAll(dims, [&](const Index& i) {
    Require(condition(i), InvalidInput(Describe(node_), ": ", complaint));
  });
}

Outputs::Outputs(const Array& array) : arrays{array} {}
Outputs::Outputs(std::initializer_list<Array> all) : arrays(all) {}
Outputs::Outputs(std::vector<Array> all) : arrays(std::move(all)) {}

void ExpectDims(const Array& array, const Dims& dims) {
  Expect(array.dims() == dims, "shape ", array.dims(), " should be ", dims);
}

int NormalizeAxis(int64_t axis, int64_t rank) {
  Expect(axis >= -rank && axis < rank, "axis ", axis, " is out of range for rank ", rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims NormalizeAxes(const Dims& axes, int64_t rank) {
  Dims normal;
  for (const int64_t axis : axes) {
    normal.push_back(NormalizeAxis(axis, rank));
    Expect(std::ranges::count(normal, normal.back()) == 1, "axes ", axes, " repeat an axis");
  }
  return normal;
}

Dims Iota(int64_t count) {
  Dims numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Dims Bounded(Dims numbers) {
  constexpr int64_t kLimit = int64_t{1} << 30;
  for (const int64_t number : numbers) {
    Expect(number >= -kLimit && number <= kLimit, number, " is too large a size");
  }
  return numbers;
}

Dims BroadcastDims(const Dims& a, const Dims& b) {
  if (a.size() < b.size()) return BroadcastDims(b, a);
  Dims dims = a;
  for (size_t i = 0; i < b.size(); ++i) {
    int64_t& size = dims[a.size() - b.size() + i];
    Expect(size == b[i] || size == 1 || b[i] == 1, "shapes ", a, " and ", b, " do not broadcast");
    if (size == 1) size = b[i];
  }
  return dims;
}

void ExpectBroadcastsTo(const Array& array, const Dims& dims) {
  Expect(BroadcastDims(dims, array.dims()) == dims, "shape ", array.dims(),
         " does not broadcast to ", dims);
}

Array AroundAxis(const Array& array, int axis) {
  return array.Reshaped({NumElements(Part(array.dims(), 0, axis)), array.dim(axis),
                         NumElements(Part(array.dims(), axis + 1))});
}

Array AlongAxis(const Array& vector, int axis, int rank) {
  return vector.Reshaped(With(Dims(rank, 1), NormalizeAxis(axis, rank), vector.size()));
}

Dims Join(Dims a, const Dims& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Index JoinIndex(Index a, const Index& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Dims With(Dims dims, int axis, int64_t size) {
  dims[NormalizeAxis(axis, std::ssize(dims))] = size;
  return dims;
}

Index With(Index index, int axis, const Expr& position) {
  index[NormalizeAxis(axis, std::ssize(index))] = position;
  return index;
}

}  // namespace assay::llvm_cpu
