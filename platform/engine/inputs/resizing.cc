#include "assay/engine/inputs/resizing.h"

#include <algorithm>

#include "assay/engine/inputs/stored_character.h"

namespace assay {
namespace {

// One axis of a stored input.
struct StoredAxis {
  Tensor tensor;
  int axis;
  std::string symbol;

  int64_t size() const { return tensor.dims()[axis]; }
  int64_t SizeUnder(const WantedSizes& wanted) const {
    return wanted.symbols.contains(symbol) ? wanted.symbols.at(symbol) : size();
  }
};

// Leaves out each input's first axis, which is a batch.
std::vector<StoredAxis> InnerAxes(const Graph& graph,
                                  const std::vector<std::optional<Value>>& inputs) {
  std::vector<StoredAxis> axes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape declared = graph.TypeOf(graph.inputs[i]).shape.value_or(Shape());
    if (!inputs[i] || !inputs[i]->is_tensor()) continue;
    const Tensor& tensor = inputs[i]->tensor();
    for (int axis = 1; axis < std::min<int64_t>(tensor.rank(), std::ssize(declared)); ++axis)
      axes.push_back({tensor, axis, declared[axis].symbol});
  }
  return axes;
}

// If a stored mask is as long as a cache and the new tokens together, this makes it stay so.
// Returns the cache's axis.
std::optional<StoredAxis> KeepTotalLength(const std::vector<StoredAxis>& axes,
                                          WantedSizes& wanted) {
  for (const StoredAxis& total : axes) {
    const auto is_mask = [&](const StoredAxis& other) {
      return other.symbol != total.symbol || LooksLikeAMask(other.tensor);
    };
    if (total.symbol.empty() || !std::ranges::all_of(axes, is_mask)) continue;
    for (const StoredAxis& past : axes) {
      if (past.symbol.empty() || past.symbol == total.symbol || past.tensor.rank() < 3) continue;
      const auto fresh = std::ranges::find_if(axes, [&](const StoredAxis& axis) {
        return axis.axis == 1 && axis.tensor.rank() <= 3 && axis.symbol != total.symbol &&
               axis.symbol != past.symbol && past.size() + axis.size() == total.size();
      });
      if (fresh == axes.end()) continue;
      // Each of these leaves a size alone that is wanted already.
      wanted.symbols.emplace(total.symbol, past.SizeUnder(wanted) + fresh->SizeUnder(wanted));
      const int64_t length = total.SizeUnder(wanted);
      wanted.symbols.emplace(past.symbol, std::max<int64_t>(0, length - fresh->SizeUnder(wanted)));
      if (!fresh->symbol.empty())
        wanted.symbols.emplace(fresh->symbol,
                               std::max<int64_t>(0, length - past.SizeUnder(wanted)));
      return past;
    }
  }
  return std::nullopt;
}

// Returns a recipe if the stored numbers are counts along an axis that changes, or else null.
DrawTensor FollowChangedAxis(const Tensor& stored, const std::vector<StoredAxis>& axes,
                             const std::optional<StoredAxis>& past, const WantedSizes& wanted,
                             bool is_resized) {
  if (!IsInteger(stored.dtype()) || stored.size() == 0) return nullptr;
  const auto [least, most] = std::ranges::minmax(stored.ToInts());
  for (const StoredAxis& axis : axes) {
    const int64_t size = axis.SizeUnder(wanted);
    const bool are_lengths = most == axis.size() || (most > size && most < axis.size());
    if (stored.rank() == 1 && least > 0 && are_lengths && size != axis.size() && !past)
      return LengthsLike(stored, axis.size(), size);
  }
  const int64_t shift = past ? past->SizeUnder(wanted) - past->size() : 0;
  const bool is_one_step = past && stored.rank() > 0 && stored.dims().back() == 1 && least >= 0 &&
                           most == past->size() && most > 0;
  if ((is_resized || shift != 0) && (is_one_step || LooksLikePositions(stored)))
    return PositionsLike(stored, shift);
  return nullptr;
}

}  // namespace

Type WithSizes(Type type, const std::string& value, const WantedSizes& wanted) {
  if (wanted.shapes.contains(value))
    type.shape = Type::Of(type.dtype, wanted.shapes.at(value)).shape;
  if (!type.shape) return type;
  for (Dim& dim : *type.shape) {
    if (wanted.symbols.contains(dim.symbol)) dim = wanted.symbols.at(dim.symbol);
  }
  return type;
}

std::map<std::string, InputRecipe> ResizeStoredInputs(const Graph& graph, WantedSizes wanted,
                                                      std::vector<std::optional<Value>>& inputs) {
  const std::vector<StoredAxis> axes = InnerAxes(graph, inputs);
  const std::optional<StoredAxis> past = KeepTotalLength(axes, wanted);
  std::map<std::string, InputRecipe> recipes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    const std::string& name = graph.inputs[i];
    const Type type = WithSizes(graph.TypeOf(name), name, wanted);
    const bool is_resized = !Conforms(*inputs[i], type);
    DrawTensor draw;
    if (inputs[i]->is_tensor() && type.shape &&
        std::ssize(*type.shape) == inputs[i]->tensor().rank()) {
      const Tensor& stored = inputs[i]->tensor();
      Dims dims = stored.dims();
      for (size_t axis = 0; axis < dims.size(); ++axis) {
        if ((*type.shape)[axis].known()) dims[axis] = (*type.shape)[axis].size;
      }
      draw = FollowChangedAxis(stored, axes, past, wanted, is_resized);
      if (!draw && is_resized) draw = ElementsLike(stored);
      if (is_resized && std::ranges::count(dims, 0) > 0)
        draw = [dtype = stored.dtype()](const Dims& empty, Rng&) { return Tensor(dtype, empty); };
      if (draw) recipes[name] = {dims, draw};
    }
    if (is_resized || draw) inputs[i].reset();
  }
  return recipes;
}

}  // namespace assay
