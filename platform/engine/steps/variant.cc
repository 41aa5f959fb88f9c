#include "assay/engine/steps/variant.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/dsl/values.h"
#include "assay/engine/inputs/set_inputs.h"
#include "assay/engine/inputs/size_sweep.h"
#include "assay/engine/inputs/stored_character.h"
#include "assay/matrix/axes.h"
#include "assay/onnx/inference.h"

namespace assay {
namespace {

Value Retyped(const Value& value, DType dtype) {
  const auto convert = [&](const Tensor& tensor) {
    return tensor.dtype() == DType::kFloat32 ? ConvertTensor(tensor, dtype) : tensor;
  };
  if (!value.is_sequence()) return value.is_tensor() ? convert(value.tensor()) : value;
  TensorList tensors;
  for (const Tensor& tensor : value.sequence()) tensors.push_back(convert(tensor));
  return tensors;
}

// Returns the error of type inference, or "" if the graph is valid.
std::string TypeErrorIn(Graph graph, Host& host) {
  try {
    InferTypes(graph, host);
    return "";
  } catch (const Error& error) {
    return OneLine(error.what());
  }
}

// Returns why the type cannot be changed, or "" on success.
std::string ChangeDType(Case& data, const std::string& name, Host& host) {
  DType dtype = DType::kFloat32;
  for (const DType candidate : AllDTypes()) {
    if (ToString(candidate) == name) dtype = candidate;
  }
  if (dtype == DType::kFloat32) return "";
  const Graph& graph = data.model.graph();
  if (std::ranges::count(FactsOf(graph).dtypes, "float32") == 0)
    return "it has no float32 input or output to turn into " + name;
  Graph retyped = Retype(graph, DType::kFloat32, dtype);
  // A model that was already invalid is not skipped, so that its cell reports the error.
  if (const std::string fault = TypeErrorIn(retyped, host);
      !fault.empty() && TypeErrorIn(graph, host).empty())
    return StrCat("ONNX does not allow it in ", name, ": ", fault);
  data.model = std::move(retyped);
  data.tolerance.reset();
  for (DataSet& set : data.data_sets) {
    set.outputs.reset();
    for (std::optional<Value>& input : set.inputs) {
      if (input) input = Retyped(*input, dtype);
    }
  }
  return "";
}

bool AnInputHas(const Graph& graph, const std::string& symbol) {
  return std::ranges::any_of(graph.inputs, [&](const std::string& input) {
    return std::ranges::count(graph.TypeOf(input).shape.value_or(Shape()), symbol, &Dim::symbol) >
           0;
  });
}

// Changes the set's inputs as the axes and the user ask. Returns how to make those that it drops.
std::map<std::string, InputRecipe> ChangeInputs(const Graph& graph, const SetInputs& wanted,
                                                DataSet& set) {
  const std::vector<std::optional<Value>> stored = set.inputs;
  std::map<std::string, InputRecipe> recipes = ResizeStoredInputs(graph, wanted.sizes, set.inputs);
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const std::string& name = graph.inputs[i];
    std::optional<Value>& input = set.inputs[i];
    const bool has_values = wanted.values.contains(name);
    if (has_values || wanted.ranges.contains(name)) {
      InputRecipe& recipe = recipes[name];
      recipe.draw = (has_values ? wanted.values : wanted.ranges).at(name);
      const Type type = input ? TypeOf(*input) : WithSizes(graph.TypeOf(name), name, wanted.sizes);
      if (type.is_static()) recipe.dims = type.dims();
      input.reset();
      // Nothing of such an input is faked, so it counts as stored.
      if (Rng unused(0); has_values && recipe.dims) {
        input = recipe.draw(*recipe.dims, unused);
        recipes.erase(name);
      }
      if (input != stored[i]) set.outputs.reset();
    }
    if (stored[i] && !input) set.outputs.reset();
  }
  return recipes;
}

// A mask is stretched and not drawn, so a backend that keeps one for each shape would go unnoticed
// when a shape comes again.
void RemovePadding(const Graph& graph, const SetInputs& wanted, const DataSet& stored, DataSet& set,
                   std::map<std::string, InputRecipe>& recipes) {
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const std::string& name = graph.inputs[i];
    const std::optional<Value>& mask = stored.inputs[i];
    if (name.find("mask") == std::string::npos || wanted.values.contains(name) ||
        wanted.ranges.contains(name) || !mask || !mask->is_tensor() ||
        !LooksLikeAMask(mask->tensor()))
      continue;
    const auto all_visible = [dtype = mask->tensor().dtype(),
                              visible = std::ranges::max(mask->tensor().ToDoubles())](
                                 const Dims& dims, Rng&) {
      return Tensor::FromDoubles(dtype, dims, std::vector(NumElements(dims), visible));
    };
    if (Rng unused(0); set.inputs[i]) set.inputs[i] = all_visible(mask->tensor().dims(), unused);
    if (recipes.contains(name)) recipes[name].draw = all_visible;
    set.outputs.reset();
  }
}

// The case's own sets take turns. One that is fed is left out, since it fits only the one before.
std::vector<DataSet> RepeatedSets(std::vector<DataSet> own, size_t count) {
  std::erase_if(own, [](const DataSet& set) { return !set.fed.empty(); });
  std::vector<DataSet> sets;
  for (size_t i = 0; i < count; ++i)
    sets.emplace_back(own[i % own.size()]).name = StrCat(kDataSetPrefix, i);
  return sets;
}

}  // namespace

Variant MakeVariant(Case data, const Mode& mode, const InputSettings& settings, Host& host,
                    const SizeSweep& sweep, uint64_t seed) {
  Variant variant{std::move(data)};
  std::map<std::string, int64_t> axes;
  for (const AxisValue& axis : mode.axes) {
    if (axis.axis == kDTypeAxis) variant.skip_reason = ChangeDType(variant.data, axis.value, host);
    if (!axis.axis.starts_with(kDimAxis) || !variant.skip_reason.empty()) continue;
    const std::string symbol = axis.axis.substr(kDimAxis.size());
    if (AnInputHas(variant.data.model.graph(), symbol)) {
      axes[symbol] = ParseNumber<int64_t>(axis.value).value();
    } else {
      variant.absent_dims.push_back(axis.axis);
    }
  }
  if (!variant.skip_reason.empty()) return variant;
  const Graph& graph = variant.data.model.graph();
  const std::vector<SizesBySymbol> swept = ShuffledSizes(sweep, graph, seed);
  if (axes.empty() && settings.empty() && swept.empty()) return variant;
  std::vector<DataSet>& sets = variant.data.data_sets;
  if (!swept.empty()) sets = RepeatedSets(std::move(sets), swept.size());
  for (size_t i = 0; i < sets.size(); ++i) {
    SizesBySymbol symbols = axes;
    if (!swept.empty()) symbols.insert(swept[i].begin(), swept[i].end());
    const SetInputs wanted = ResolveInputSettings(settings, graph, symbols);
    const DataSet stored = sets[i];
    variant.missing[sets[i].name] = {wanted.sizes, ChangeInputs(graph, wanted, sets[i])};
    if (i > 0 && i + 1 == swept.size())
      RemovePadding(graph, wanted, stored, sets[i], variant.missing[sets[i].name].recipes);
    for (const auto& [symbol, size] : wanted.sizes.symbols)
      variant.sizes.symbols[symbol] = std::max(variant.sizes.symbols[symbol], size);
    for (const auto& [input, dims] : wanted.sizes.shapes)
      variant.sizes.shapes[input] = std::max(variant.sizes.shapes[input], dims);
  }
  return variant;
}

Model WithSizes(const Model& model, const WantedSizes& sizes) {
  if (sizes.symbols.empty() && sizes.shapes.empty()) return model;
  Graph graph = model.graph();
  for (auto& [name, type] : graph.types) type = WithSizes(std::move(type), name, sizes);
  return graph;
}

}  // namespace assay
