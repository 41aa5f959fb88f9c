// One node, as its lowering sees it.
#ifndef ASSAY_BACKENDS_ASCEND_LOWER_OP_H_
#define ASSAY_BACKENDS_ASCEND_LOWER_OP_H_

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "assay/backends/ascend/lower/array.h"
#include "assay/ir/graph.h"

namespace assay::ascend {

// A Value on the device: a tensor, a sequence, or none.
struct Item {
  Item() = default;
  // NOLINTBEGIN(google-explicit-constructor): a tensor is an item.
  Item(Array array) : arrays{std::move(array)}, is_tensor(true) {}
  // NOLINTEND(google-explicit-constructor)
  static Item Sequence(Arrays arrays);

  // Each throws if the item is something else.
  const Array& tensor() const;
  const Arrays& sequence() const;

  Arrays arrays;
  bool is_tensor = false;
  bool is_sequence = false;
};

using Items = std::vector<Item>;

struct Op {
  // With its default attributes.
  const Node& node;
  Builder& builder;
  Items inputs;
  // Lowers the subgraph in an attribute.
  std::function<Items(const char* attribute, const Items& inputs)> call;
  // For a lowering that widens, this is the type that the first input had.
  DType widened_from = DType::kUndefined;

  bool Is(std::string_view op) const { return node.op == op; }
  bool Has(size_t input) const { return node.has_input(input); }
  const Item& At(size_t input) const;
  const Array& In(size_t input) const { return At(input).tensor(); }
  // All the inputs.
  Arrays Tensors() const;

  int64_t Int(const char* key) const;
  int64_t Int(const char* key, int64_t fallback) const;
  double Float(const char* key) const;
  std::string Text(const char* key, const char* fallback = "") const;
  Dims Ints(const char* key, const Dims& fallback = {}) const;

  // These specialise the plan on the value of an input.
  int64_t KnownInt(size_t input) const;
  // From the attribute that older opsets have in the input's place, or empty if there is neither.
  Dims KnownInts(size_t input, const char* key = "") const;
};

// Throws for a size or an amount so large that sums and products of a few would overflow.
Dims Bounded(Dims numbers);

struct Lowering {
  std::string_view op;
  Items (*lower)(const Op& op);
  // If set, 16-bit floats come in as float32, and results of that type are rounded back.
  bool widen = false;
};

inline constexpr bool kWiden = true;

std::span<const Lowering> ControlLowerings();
std::span<const Lowering> ElementwiseLowerings();
std::span<const Lowering> IndexingLowerings();
std::span<const Lowering> LayerLowerings();
std::span<const Lowering> MovementLowerings();
std::span<const Lowering> RecurrentLowerings();
std::span<const Lowering> ReductionLowerings();
std::span<const Lowering> ResizeLowerings();
std::span<const Lowering> WindowLowerings();

// Null if there is none.
const Lowering* FindLowering(const Node& node);

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_LOWER_OP_H_
