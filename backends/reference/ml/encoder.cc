// Operators that look keys up, and those that make or read maps. A map is a sequence of two
// tensors: its keys in rising order, and their values. A sequence of maps has two such tensors for
// each.
#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <variant>

#include "assay/backends/reference/ml/kernels.h"
#include "assay/backends/reference/ml/scores.h"
#include "assay/base/text.h"

namespace assay::reference {
namespace {

// The first alternative stands for every NaN.
using Key = std::variant<std::monostate, long double, std::string>;

Key KeyAt(const Array& keys, int64_t index) {
  if (keys.dtype() == DType::kString) return keys.strings()[index];
  return std::isnan(keys.Number(index)) ? Key() : Key(keys.Number(index));
}

// Returns the place of each element of x among the keys, or -1. Of equal keys, the last counts.
Ints LookUp(const Array& x, const Array& keys) {
  Require((x.dtype() == DType::kString) == (keys.dtype() == DType::kString), "the keys ", keys,
          " do not suit ", x);
  std::map<Key, int64_t> places;
  for (int64_t i = 0; i < keys.size(); ++i) places[KeyAt(keys, i)] = i;
  Ints found(x.size(), -1);
  for (int64_t i = 0; i < x.size(); ++i) {
    if (const auto place = places.find(KeyAt(x, i)); place != places.end())
      found[i] = place->second;
  }
  return found;
}

Array DefaultFor(const Call& call, DType dtype) {
  if (call.HasAttribute("default_tensor")) {
    const Array given = ListAttribute(call, "default");
    Require(given.size() == 1 && given.dtype() == dtype, "the default ", given, " is no ", dtype);
    return given;
  }
  if (dtype == DType::kString)
    return Array::Widen(Tensor::FromStrings({}, {call.node().Get<std::string>("default_string")}));
  return IsFloat(dtype) ? Array::Scalar(dtype, call.Float("default_float"))
                        : Array::Scalar(dtype, call.Int("default_int64"));
}

Array Translate(const Call& call, const Array& keys, const Array& values) {
  Require(keys.size() == values.size(), "there are ", keys.size(), " keys and ", values.size(),
          " values");
  const Array fallback = DefaultFor(call, values.dtype());
  return TakeAlong(values, 0, LookUp(call.UsuallyRounded(call[0]), keys), &fallback)
      .Reshaped(call[0].dims());
}

// Translates from numbers to strings, or the other way, as the input's type says.
Array TranslateEitherWay(const Call& call, const Ints& numbers, const char* strings) {
  const std::vector<std::string> list = call.StringList(strings);
  const Array texts = Array::Widen(Tensor::FromStrings({std::ssize(list)}, list));
  const Array codes = Array::OfInts({std::ssize(numbers)}, numbers);
  return call[0].dtype() == DType::kString ? Translate(call, texts, codes)
                                           : Translate(call, codes, texts);
}

Results CategoryMapper(const Call& call) {
  return TranslateEitherWay(call, call.IntList("cats_int64s"), "cats_strings");
}

Results LabelEncoder(const Call& call) {
  if (call.opset() > 1)
    return Translate(call, ListAttribute(call, "keys"), ListAttribute(call, "values"));
  return TranslateEitherWay(call, Iota(std::ssize(call.StringList("classes_strings"))),
                            "classes_strings");
}

Results OneHotEncoder(const Call& call) {
  const Array categories = ListAttribute(call, "cats");
  const Array x = call.UsuallyRounded(call[0]);
  const Ints places = LookUp(IsFloat(x.dtype()) ? x.As(DType::kInt64) : x, categories);
  Array y(DType::kFloat32, Joined(x.dims(), {categories.size()}));
  for (int64_t i = 0; i < x.size(); ++i) {
    Require(places[i] >= 0 || call.Flag("zeros"), "element ", i, " is in no category");
    if (places[i] >= 0) y.mutable_reals()[i * categories.size() + places[i]] = 1;
  }
  return y;
}

Results ZipMap(const Call& call) {
  const Array labels = ListAttribute(call, "classlabels");
  const Array rows = FeatureRows(call[0]);
  Require(rows.dim(1) == labels.size(), "there are ", labels.size(), " labels for ", call[0]);
  std::map<Key, int64_t> places;
  for (int64_t i = 0; i < labels.size(); ++i) places[KeyAt(labels, i)] = i;
  Ints order;
  for (const auto& [key, place] : places) order.push_back(place);
  Arrays maps;
  for (int64_t i = 0; i < rows.dim(0); ++i)
    maps.insert(maps.end(), {TakeAlong(labels, 0, order), TakeAlong(Pick(rows, 0, i), 0, order)});
  return {Datum(std::move(maps))};
}

struct KeysAndValues {
  explicit KeysAndValues(const Arrays& map) : keys(map.at(0)), values(map.at(1)) {}

  // Returns one row. A key that the map lacks gives zero, or the text.
  Array ValuesAt(const Array& wanted, const char* absent_text) const {
    const Array absent = values.dtype() == DType::kString
                             ? Array::Widen(Tensor::FromStrings({}, {absent_text}))
                             : Array(values.dtype(), Dims());
    return TakeAlong(values, 0, LookUp(wanted, keys), &absent).Reshaped({1, wanted.size()});
  }

  Array keys;
  Array values;
};

KeysAndValues MapOf(const Datum& input) {
  const Arrays& map = input.sequence();
  Require(map.size() == 2 && map[0].rank() == 1 && map[0].dims() == map[1].dims(),
          "a map needs a list of keys, and as many values");
  return KeysAndValues(map);
}

Results DictVectorizer(const Call& call) {
  const char* name =
      call.HasAttribute("string_vocabulary") ? "string_vocabulary" : "int64_vocabulary";
  return MapOf(call.Input(0)).ValuesAt(ListAttribute(call, name), "");
}

Results CastMap(const Call& call) {
  const KeysAndValues map = MapOf(call.Input(0));
  const bool is_dense = call.Choice("map_form", {"DENSE", "SPARSE"}) == "DENSE";
  Ints keys(map.keys.ints().begin(), map.keys.ints().end());
  std::ranges::sort(keys);
  if (!is_dense) {
    Require(call.Int("max_map") > 0, "max_map must be positive");
    keys = Iota(call.Int("max_map"));
  }
  const Array row = map.ValuesAt(Array::OfInts({std::ssize(keys)}, keys), "0");
  const std::string_view to = call.Choice("cast_to", {"TO_FLOAT", "TO_INT64", "TO_STRING"});
  if (to == "TO_STRING") {
    if (row.dtype() == DType::kString && is_dense) return row;
    throw Unsupported("CastMap that writes text of its own, which ONNX does not specify");
  }
  Array y(to == "TO_FLOAT" ? DType::kFloat32 : DType::kInt64, row.dims());
  for (int64_t i = 0; i < y.size(); ++i) {
    const std::optional<long double> number =
        row.dtype() == DType::kString ? ParseNumber<long double>(row.strings()[i]) : row.Number(i);
    Require(number.has_value(), "a value of the map is not a number");
    y.SetNumber(i, number.value());
  }
  return y;
}

constexpr Kernel kEncoderKernels[] = {
    {"ai.onnx.ml::CastMap", CastMap},
    {"ai.onnx.ml::CategoryMapper", CategoryMapper},
    {"ai.onnx.ml::DictVectorizer", DictVectorizer},
    {"ai.onnx.ml::LabelEncoder", LabelEncoder},
    {"ai.onnx.ml::OneHotEncoder", OneHotEncoder},
    {"ai.onnx.ml::ZipMap", ZipMap},
};

}  // namespace

std::span<const Kernel> EncoderKernels() { return kEncoderKernels; }

}  // namespace assay::reference
