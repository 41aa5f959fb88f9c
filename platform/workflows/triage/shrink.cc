// The steps of a Reducer that change the data, and not the nodes.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "assay/workflows/triage/reduce.h"

namespace assay {
namespace {

// The inputs and constants that are tensors.
std::vector<std::string> Leaves(const Draft& draft) {
  std::vector<std::string> names = draft.graph.inputs;
  for (const auto& [name, tensor] : draft.graph.constants) names.push_back(name);
  std::erase_if(names, [&](const std::string& name) { return !draft.FindTensor(name); });
  return names;
}

void SetLeaf(Draft& draft, const std::string& name, const Tensor& tensor) {
  if (draft.graph.constants.contains(name)) {
    draft.graph.constants[name] = tensor;
    return;
  }
  const bool reshaped = draft.FindTensor(name)->dims() != tensor.dims();
  draft.values[name] = tensor;
  if (reshaped) Declare(draft, name);
}

// Whether it may hold sizes or axes, and not data.
bool LooksLikeAShape(const Tensor& tensor) {
  constexpr int64_t kMostSizes = 16;
  return tensor.dtype() == DType::kInt64 && tensor.rank() <= 1 && tensor.size() <= kMostSizes;
}

Tensor SliceAxis(const Tensor& tensor, int axis, int64_t begin, int64_t length) {
  Dims dims = tensor.dims();
  const int64_t full = std::exchange(dims[axis], length);
  Tensor part(tensor.dtype(), dims);
  const int64_t inner = NumElements({dims.begin() + axis + 1, dims.end()});
  const int64_t run = length * inner;
  for (int64_t to = 0, from = begin * inner; to < part.size(); to += run, from += full * inner) {
    if (tensor.dtype() == DType::kString) {
      std::ranges::copy(tensor.elements<std::string>().subspan(from, run),
                        part.mutable_elements<std::string>().begin() + to);
    } else {
      const int64_t bytes = ElementSize(tensor.dtype());
      std::memcpy(static_cast<char*>(part.mutable_data()) + to * bytes,
                  static_cast<const char*>(tensor.data()) + from * bytes, run * bytes);
    }
  }
  return part;
}

struct LeafAxis {
  std::string leaf;
  int axis;
};

// Which axes of one size must shrink together is not known, so these are the guesses: all of them,
// each one, each pair, and all but one or two.
std::vector<std::vector<LeafAxis>> GroupsOf(const std::vector<LeafAxis>& axes) {
  constexpr size_t kMostPaired = 8;
  const size_t count = axes.size();
  std::vector<std::vector<bool>> masks = {std::vector(count, true)};
  for (const bool rest : {false, true}) {
    for (size_t i = 0; i < count; ++i) {
      for (size_t j = i; j < (count <= kMostPaired ? count : i + 1); ++j) {
        std::vector mask(count, rest);
        mask[i] = mask[j] = !rest;
        if (std::ranges::count(masks, mask) == 0) masks.push_back(mask);
      }
    }
  }
  std::vector<std::vector<LeafAxis>> groups;
  for (const std::vector<bool>& mask : masks) {
    std::vector<LeafAxis> group;
    for (size_t i = 0; i < count; ++i) {
      if (mask[i]) group.push_back(axes[i]);
    }
    if (!group.empty()) groups.push_back(std::move(group));
  }
  return groups;
}

// In the operands and attributes that may repeat a size. Returns whether any did.
bool ReplaceSize(Draft& draft, int64_t size, int64_t smaller) {
  bool replaced = false;
  const auto replace = [&](std::span<int64_t> numbers) {
    replaced |= std::ranges::count(numbers, size) > 0;
    std::ranges::replace(numbers, size, smaller);
  };
  for (const std::string& leaf : Leaves(draft)) {
    if (!LooksLikeAShape(*draft.FindTensor(leaf))) continue;
    Tensor sizes = draft.FindTensor(leaf)->Clone();
    replace(sizes.mutable_elements<int64_t>());
    SetLeaf(draft, leaf, sizes);
  }
  for (Node& node : draft.graph.nodes) {
    for (auto& [key, attribute] : node.attributes) {
      if (key == "to" || key == "perm" || key.starts_with("ax")) continue;
      if (auto* number = std::get_if<int64_t>(&attribute)) replace({number, 1});
      if (auto* numbers = std::get_if<std::vector<int64_t>>(&attribute)) replace(*numbers);
    }
  }
  return replaced;
}

// From the simplest: ones, zeros, and then the same numbers with more and more digits.
std::vector<Tensor> PlainerForms(const Tensor& tensor) {
  std::vector<Tensor> forms;
  for (const double constant : {1, 0}) {
    forms.push_back(Tensor::FromDoubles(tensor.dtype(), tensor.dims(),
                                        std::vector<double>(tensor.size(), constant)));
  }
  if (!IsFloat(tensor.dtype())) return forms;
  for (const double steps : {1, 4, 100}) {
    std::vector<double> numbers = tensor.ToDoubles();
    // Adding zero turns the negative one positive.
    for (double& number : numbers) number = std::round(number * steps) / steps + 0.0;
    forms.push_back(Tensor::FromDoubles(tensor.dtype(), tensor.dims(), numbers));
  }
  return forms;
}

}  // namespace

bool Reducer::FixShapes() {
  Draft candidate = best_;
  for (const std::string& input : candidate.graph.inputs) Declare(candidate, input);
  const bool has_inner_types =
      best_.graph.types.size() > best_.graph.inputs.size() + best_.graph.outputs.size();
  return (has_inner_types || candidate.graph.types != best_.graph.types) &&
         OfferChanged(std::move(candidate));
}

bool Reducer::DropLeadingAxis() {
  int rank = 0;
  for (const std::string& leaf : Leaves(best_))
    rank = std::max(rank, best_.FindTensor(leaf)->rank());
  if (rank < 2) return false;
  Draft candidate = best_;
  for (const std::string& leaf : Leaves(best_)) {
    const Tensor& tensor = *best_.FindTensor(leaf);
    if (tensor.rank() < rank) continue;
    if (tensor.dims()[0] != 1) return false;
    SetLeaf(candidate, leaf, tensor.Reshaped({tensor.dims().begin() + 1, tensor.dims().end()}));
  }
  return OfferChanged(std::move(candidate));
}

bool Reducer::ShrinkAxes(int64_t size) {
  std::vector<LeafAxis> axes;
  for (const std::string& leaf : Leaves(best_)) {
    const Tensor& tensor = *best_.FindTensor(leaf);
    if (LooksLikeAShape(tensor) && best_.graph.constants.contains(leaf)) continue;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      if (tensor.dims()[axis] == size) axes.push_back({leaf, axis});
    }
  }
  std::set<int64_t> lengths = {1, 2, size / 2, size - size / 4, size - size / 16, size - 1};
  std::erase_if(lengths, [&](int64_t length) { return length >= size; });
  const std::vector<std::vector<LeafAxis>> groups = GroupsOf(axes);
  for (const int64_t length : lengths) {
    for (const std::vector<LeafAxis>& group : groups) {
      // The element that goes wrong may be at either end.
      for (const int64_t begin : {int64_t{0}, size - length}) {
        Draft candidate = best_;
        for (const auto& [leaf, axis] : group)
          SetLeaf(candidate, leaf, SliceAxis(*candidate.FindTensor(leaf), axis, begin, length));
        if (OfferChanged(candidate)) return true;
        if (ReplaceSize(candidate, size, length) && OfferChanged(std::move(candidate))) return true;
      }
    }
  }
  return false;
}

bool Reducer::ShrinkShapes() {
  bool smaller = false;
  for (int64_t below = INT64_MAX;;) {
    int64_t largest = 1;
    for (const std::string& leaf : Leaves(best_)) {
      for (const int64_t size : best_.FindTensor(leaf)->dims()) {
        if (size < below) largest = std::max(largest, size);
      }
    }
    if (largest == 1) break;
    if (ShrinkAxes(largest)) {
      smaller = true;
    } else {
      below = largest;
    }
  }
  while (DropLeadingAxis()) smaller = true;
  return smaller;
}

void Reducer::SimplifyValues() {
  for (const std::string& leaf : Leaves(best_)) {
    const Tensor tensor = *best_.FindTensor(leaf);
    const DType dtype = tensor.dtype();
    if (dtype == DType::kString || IsComplex(dtype) || LooksLikeAShape(tensor)) continue;
    if (tensor == Tensor(dtype, tensor.dims())) continue;
    for (const Tensor& form : PlainerForms(tensor)) {
      if (form == tensor) break;
      Draft candidate = best_;
      SetLeaf(candidate, leaf, form);
      if (OfferChanged(std::move(candidate))) break;
    }
  }
}

}  // namespace assay
