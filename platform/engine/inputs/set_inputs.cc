#include "assay/engine/inputs/set_inputs.h"

#include <algorithm>
#include <cmath>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

// An input's own name wins, and otherwise the last pattern that matches it.
const InputSetting* SettingFor(const std::string& input, const InputSettings& settings) {
  const InputSetting* found = nullptr;
  for (const InputSetting& setting : settings) {
    if (setting.name == input) return &setting;
    if (MatchesPattern(setting.name, input)) found = &setting;
  }
  return found;
}

bool HoldsInteger(DType dtype, int64_t number) {
  return (number >= 0 || IsSignedInteger(dtype)) &&
         Tensor::FromInts(dtype, {}, {number}).GetInt(0) == number;
}

Tensor ParseElements(DType dtype, const std::vector<std::string>& texts) {
  if (dtype == DType::kString) return Tensor::FromStrings({std::ssize(texts)}, texts);
  Tensor tensor(dtype, {std::ssize(texts)});
  for (int64_t i = 0; const std::string& text : texts) {
    const std::optional<double> number = ParseNumber<double>(text);
    std::optional<int64_t> whole = ParseNumber<int64_t>(text);
    if (dtype == DType::kBool && (text == "true" || text == "false")) whole = text == "true";
    if (IsFloat(dtype) && number &&
        (!std::isfinite(*number) || std::fabs(*number) <= LargestFinite(dtype))) {
      tensor.SetDouble(i++, *number);
    } else if (!IsFloat(dtype) && whole && HoldsInteger(dtype, *whole)) {
      tensor.SetInt(i++, *whole);
    } else if (const auto large = ParseNumber<uint64_t>(text); large && dtype == DType::kUint64) {
      tensor.SetInt(i++, static_cast<int64_t>(*large));
    } else {
      throw InvalidInput("'", text, "' is no value of ", dtype);
    }
  }
  return tensor;
}

DrawTensor RepeatValues(const std::string& input, DType dtype,
                        const std::vector<std::string>& texts) {
  return [=, elements = ParseElements(dtype, texts)](const Dims& dims, Rng&) {
    Tensor tensor(dtype, dims);
    if (tensor.size() % elements.size() != 0) {
      throw InvalidInput("--inputs: input '", input, "': ", elements.size(), " values do not fill ",
                         Type::Of(tensor));
    }
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const int64_t at = i % elements.size();
      if (dtype == DType::kString) {
        tensor.mutable_elements<std::string>()[i] = texts[at];
      } else if (IsFloat(dtype)) {
        tensor.SetDouble(i, elements.GetDouble(at));
      } else {
        tensor.SetInt(i, elements.GetInt(at));
      }
    }
    return tensor;
  };
}

DrawTensor DrawInRange(DType dtype, double low, double high) {
  if (dtype == DType::kString) throw InvalidInput("strings have no range");
  for (const double end : {low, high}) {
    const bool held = IsFloat(dtype) ? std::fabs(end) <= LargestFinite(dtype)
                                     : end == std::floor(end) && std::fabs(end) < 0x1p63 &&
                                           HoldsInteger(dtype, static_cast<int64_t>(end));
    if (!held) throw InvalidInput("its range ends at ", end, ", which is no value of ", dtype);
  }
  return [=](const Dims& dims, Rng& rng) {
    Tensor tensor(dtype, dims);
    for (int64_t i = 0; i < tensor.size(); ++i) {
      if (IsFloat(dtype)) {
        tensor.SetDouble(i, rng.Uniform(low, high));
      } else {
        tensor.SetInt(i, rng.Int(static_cast<int64_t>(low), static_cast<int64_t>(high)));
      }
    }
    return tensor;
  };
}

void SetShape(const std::string& input, const Type& declared, Dims dims,
              const std::map<std::string, int64_t>& axes, WantedSizes& sizes) {
  if (!MergeTypes({declared.dtype, declared.shape}, Type::Of(declared.dtype, dims)))
    throw InvalidInput("it is declared as ", declared, ", not ", Type::Of(declared.dtype, dims));
  for (size_t axis = 0; declared.shape && axis < dims.size(); ++axis) {
    const std::string& symbol = (*declared.shape)[axis].symbol;
    if (symbol.empty()) continue;
    if (axes.contains(symbol)) dims[axis] = axes.at(symbol);
    const int64_t size = sizes.symbols.emplace(symbol, dims[axis]).first->second;
    if (size != dims[axis])
      throw InvalidInput("'", symbol, "' cannot be both ", size, " and ", dims[axis]);
  }
  NumElements(dims);  // This refuses a shape beyond any memory.
  sizes.shapes[input] = std::move(dims);
}

}  // namespace

bool MatchesPattern(const std::string& pattern, std::string_view name) {
  const std::vector<std::string> parts = Split(pattern, '*');
  if (parts.size() < 2 || !name.starts_with(parts.front())) return false;
  name.remove_prefix(parts.front().size());
  for (size_t i = 1; i + 1 < parts.size(); ++i) {
    const size_t at = name.find(parts[i]);
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + parts[i].size());
  }
  return name.ends_with(parts.back());
}

SetInputs ResolveInputSettings(const InputSettings& settings, const Graph& graph,
                               const std::map<std::string, int64_t>& axes) {
  for (const InputSetting& setting : settings) {
    if (setting.name.find('*') == std::string::npos &&
        std::ranges::count(graph.inputs, setting.name) == 0)
      throw InvalidInput("--inputs: ", UnknownName("input", setting.name, graph.inputs));
  }
  SetInputs set{.sizes = {axes}};
  for (const std::string& input : graph.inputs) {
    const InputSetting* setting = SettingFor(input, settings);
    if (setting == nullptr) continue;
    const Type type = graph.TypeOf(input);
    const auto& [name, shape, range, values] = *setting;
    try {
      if ((!range.empty() || !values.empty()) &&
          (!type.known() || type.sequence || IsComplex(type.dtype)))
        throw InvalidInput("only the shape of ", type, " can be set");
      if (shape) {
        SetShape(input, type, *shape, axes, set.sizes);
      } else if (values.size() > 1 && type.shape && type.shape->size() == 1 && !type.is_static()) {
        SetShape(input, type, {std::ssize(values)}, axes, set.sizes);
      }
      if (!range.empty()) set.ranges[input] = DrawInRange(type.dtype, range[0], range[1]);
      if (!values.empty()) set.values[input] = RepeatValues(input, type.dtype, values);
    } catch (const Error& error) {
      throw error.In("--inputs: input '", input, "'");
    }
  }
  return set;
}

}  // namespace assay
