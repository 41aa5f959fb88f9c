// The steps of a Reducer that change the data, and not the nodes.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "assay/workflows/triage/reduce.h"

namespace assay {
namespace {

// Returns whether it may hold sizes or axes, and not data.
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

// Replaces it in the operands and attributes that may repeat a size. Returns whether any did.
bool ReplaceSize(Candidate& candidate, int64_t size, int64_t smaller) {
  bool replaced = false;
  const auto replace = [&](std::span<int64_t> numbers) {
    replaced |= std::ranges::count(numbers, size) > 0;
    std::ranges::replace(numbers, size, smaller);
  };
  for (const std::string& leaf : Leaves(candidate)) {
    ChangeLeaf(candidate, leaf, [&](const Tensor& tensor) {
      if (!LooksLikeAShape(tensor)) return tensor;
      Tensor sizes = tensor.Clone();
      replace(sizes.mutable_elements<int64_t>());
      return sizes;
    });
  }
  for (Node& node : candidate.graph.nodes) {
    for (auto& [key, attribute] : node.attributes) {
      if (key == "to" || key == "perm" || key.starts_with("ax")) continue;
      if (auto* number = std::get_if<int64_t>(&attribute)) replace({number, 1});
      if (auto* numbers = std::get_if<std::vector<int64_t>>(&attribute)) replace(*numbers);
    }
  }
  return replaced;
}

// The simplest forms come first: ones, zeros, and then the same numbers with more and more digits.
constexpr int kConstantForms = 2;
constexpr double kStepsInOne[] = {1, 4, 100};

Tensor PlainForm(const Tensor& tensor, int form) {
  std::vector<double> numbers = tensor.ToDoubles();
  for (double& number : numbers) {
    const double steps = kStepsInOne[std::max(form - kConstantForms, 0)];
    // Adding zero turns the negative one positive.
    number = form < kConstantForms ? 1 - form : std::round(number * steps) / steps + 0.0;
  }
  return Tensor::FromDoubles(tensor.dtype(), tensor.dims(), numbers);
}

}  // namespace

void Reducer::FixShapes() {
  TakeFirstEdit({[&](Candidate& copy) {
    const Graph& graph = best_.graph;
    for (const std::string& input : graph.inputs) Declare(copy, input);
    const bool has_inner_types = graph.types.size() > graph.inputs.size() + graph.outputs.size();
    return has_inner_types || copy.graph.types != graph.types;
  }});
}

bool Reducer::DropLeadingAxis() {
  int rank = 0;
  for (const std::string& leaf : Leaves(best_))
    rank = std::max(rank, best_.TensorsOf(leaf)[0].rank());
  return rank >= 2 && TakeFirstEdit({[&](Candidate& copy) {
           bool applies = true;
           for (const std::string& leaf : Leaves(best_)) {
             ChangeLeaf(copy, leaf, [&](const Tensor& tensor) {
               const Dims& dims = tensor.dims();
               if (tensor.rank() < rank) return tensor;
               applies &= dims[0] == 1;
               return applies ? tensor.Reshaped({dims.begin() + 1, dims.end()}) : tensor;
             });
           }
           return applies;
         }});
}

bool Reducer::ShrinkAxes(int64_t size, bool drastically) {
  std::vector<LeafAxis> axes;
  for (const std::string& leaf : Leaves(best_)) {
    std::set<int> found;
    for (const Tensor& tensor : best_.TensorsOf(leaf)) {
      if (LooksLikeAShape(tensor) && best_.graph.constants.contains(leaf)) continue;
      for (int axis = 0; axis < tensor.rank(); ++axis) {
        if (tensor.dims()[axis] == size && found.insert(axis).second) axes.push_back({leaf, axis});
      }
    }
  }
  std::set<int64_t> lengths = {1, 2, size / 2, size - size / 4, size - size / 16, size - 1};
  if (drastically) lengths = {1, 2, std::max<int64_t>(1, size / 16)};
  std::erase_if(lengths, [&](int64_t length) { return length >= size; });
  const std::vector<std::vector<LeafAxis>> groups = GroupsOf(axes);
  std::vector<Edit> edits;
  for (const int64_t length : lengths) {
    for (const std::vector<LeafAxis>& group : groups) {
      // The element that goes wrong may be at either end.
      for (const int64_t begin : {int64_t{0}, size - length}) {
        const Edit slice = [=, &group](Candidate& copy) {
          for (const LeafAxis& each : group) {
            ChangeLeaf(copy, each.leaf, [&](const Tensor& tensor) {
              const bool has_size = each.axis < tensor.rank() && tensor.dims()[each.axis] == size;
              return has_size ? SliceAxis(tensor, each.axis, begin, length) : tensor;
            });
          }
          return true;
        };
        edits.push_back(slice);
        edits.emplace_back(
            [=](Candidate& copy) { return slice(copy) && ReplaceSize(copy, size, length); });
      }
    }
  }
  return TakeFirstEdit(edits);
}

bool Reducer::ShrinkEachSize(bool drastically) {
  bool smaller = false;
  for (int64_t below = INT64_MAX;;) {
    int64_t largest = 1;
    for (const std::string& leaf : Leaves(best_)) {
      for (const Tensor& tensor : best_.TensorsOf(leaf)) {
        for (const int64_t size : tensor.dims()) {
          if (size < below) largest = std::max(largest, size);
        }
      }
    }
    if (largest == 1) break;
    if (ShrinkAxes(largest, drastically)) {
      smaller = true;
    } else {
      below = largest;
    }
  }
  return smaller;
}

bool Reducer::ShrinkShapes() {
  // Finding the least length of one axis takes many trials, which are slow while another is long.
  constexpr int64_t kManyElements = 1 << 20;
  const auto is_large = [&](const std::string& leaf) {
    return best_.TensorsOf(leaf)[0].size() >= kManyElements;
  };
  bool smaller =
      std::ranges::any_of(Leaves(best_), is_large) && ShrinkEachSize(/*drastically=*/true);
  smaller |= ShrinkEachSize(/*drastically=*/false);
  while (DropLeadingAxis()) smaller = true;
  return smaller;
}

void Reducer::SimplifyValues() {
  for (const std::string& leaf : Leaves(best_)) {
    const std::vector<Tensor> tensors = best_.TensorsOf(leaf);
    const DType dtype = tensors[0].dtype();
    if (dtype == DType::kString || IsComplex(dtype) || LooksLikeAShape(tensors[0])) continue;
    const auto has_form = [&](int form) {
      return std::ranges::all_of(
          tensors, [&](const Tensor& tensor) { return PlainForm(tensor, form) == tensor; });
    };
    // Ones are no simpler than zeros.
    if (has_form(1)) continue;
    const int forms =
        kConstantForms + (IsFloat(dtype) ? static_cast<int>(std::size(kStepsInOne)) : 0);
    std::vector<Edit> edits;
    for (int form = 0; form < forms && !has_form(form); ++form) {
      edits.emplace_back([&leaf, form](Candidate& copy) {
        ChangeLeaf(copy, leaf, [&](const Tensor& tensor) { return PlainForm(tensor, form); });
        return true;
      });
    }
    TakeFirstEdit(edits);
  }
}

}  // namespace assay
