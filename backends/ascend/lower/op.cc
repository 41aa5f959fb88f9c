#include "assay/backends/ascend/lower/op.h"

namespace assay::ascend {

Item Item::Sequence(Arrays arrays) {
  Item item;
  item.arrays = std::move(arrays);
  item.is_sequence = true;
  return item;
}

const Array& Item::tensor() const {
  Require(is_tensor, "it needs a tensor");
  return arrays[0];
}

const Arrays& Item::sequence() const {
  Require(is_sequence, "it needs a sequence");
  return arrays;
}

const Item& Op::At(size_t input) const {
  Require(Has(input), "it lacks input ", input);
  return inputs[input];
}

Arrays Op::Tensors() const {
  Arrays tensors;
  for (const Item& input : inputs) tensors.push_back(input.tensor());
  return tensors;
}

int64_t Op::Int(const char* key) const { return node.Get<int64_t>(key); }
int64_t Op::Int(const char* key, int64_t fallback) const { return node.Get(key, fallback); }
double Op::Float(const char* key) const { return node.Get<float>(key); }
Dims Op::Ints(const char* key, const Dims& fallback) const { return node.Get(key, fallback); }

std::string Op::Text(const char* key, const char* fallback) const {
  return node.Get<std::string>(key, fallback);
}

int64_t Op::KnownInt(size_t input) const { return Known(Reshape(In(input), {})).GetInt(0); }

Dims Op::KnownInts(size_t input, const char* key) const {
  return Has(input) ? Known(In(input)).ToInts() : Ints(key);
}

Dims Bounded(Dims numbers) {
  for (const int64_t number : numbers)
    Require(number >= -INT32_MAX && number <= INT32_MAX, number, " is too large");
  return numbers;
}

const Lowering* FindLowering(const Node& node) {
  if (!node.domain.empty()) return nullptr;
  for (const std::span<const Lowering> table :
       {ElementwiseLowerings(), MovementLowerings(), IndexingLowerings(), ReductionLowerings(),
        LayerLowerings(), WindowLowerings(), ResizeLowerings(), RecurrentLowerings(),
        ControlLowerings()}) {
    for (const Lowering& lowering : table) {
      if (lowering.op == node.op) return &lowering;
    }
  }
  return nullptr;
}

}  // namespace assay::ascend
