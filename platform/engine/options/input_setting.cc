#include "assay/engine/options/input_setting.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {
namespace {

constexpr char kScalarShape[] = "scalar";

std::vector<int64_t> ParseShape(const std::string& text) {
  std::vector<int64_t> shape;
  if (text == kScalarShape) return shape;
  for (const std::string& size : Split(text, 'x'))
    shape.push_back(ParseNumber<int64_t>(size).value_or(-1));
  if (shape.empty() || std::ranges::min(shape) < 0)
    throw InvalidInput("a shape is such as 2x16, or ", kScalarShape, ", not '", text, "'");
  return shape;
}

std::vector<double> ParseNumberRange(const std::string& text) {
  const size_t dots = text.find("..");
  const double low = ParseNumber<double>(text.substr(0, dots)).value_or(NAN);
  const double high =
      dots == std::string::npos ? NAN : ParseNumber<double>(text.substr(dots + 2)).value_or(NAN);
  if (!std::isfinite(high - low))
    throw InvalidInput("a range is two finite numbers, such as -1..1, not '", text, "'");
  if (low > high) throw InvalidInput("the range ", text, " ends below its start");
  return {low, high};
}

void SetPart(const std::string& key, const std::string& text, InputSetting& setting) {
  if (key == "shape") {
    setting.shape = ParseShape(text);
  } else if (key == "range") {
    setting.range = ParseNumberRange(text);
  } else if (key == "value") {
    setting.values = Split(text, ' ');
    std::erase(setting.values, "");
    if (setting.values.empty()) throw InvalidInput("its value is empty");
  } else {
    throw InvalidInput(UnknownName("key", key, {"shape", "range", "value"}));
  }
}

// A name may hold colons, as "input:0" does, so it ends at the last one before the first '='.
InputSetting ParseInputSetting(const std::string& text) {
  const size_t equals = text.find('=');
  const size_t colon = text.rfind(':', equals);
  if (equals == std::string::npos || colon == std::string::npos || colon == 0) {
    throw InvalidInput("'", text, "' is not such as NAME:shape=2x16, NAME:range=0..9 or ",
                       "NAME:value=1; a backslash escapes a comma");
  }
  InputSetting setting{text.substr(0, colon)};
  try {
    std::set<std::string> keys;
    for (const std::string& part : Split(text.substr(colon + 1), ':')) {
      const size_t end = part.find('=');
      if (end == std::string::npos) throw InvalidInput("'", part, "' is not key=value");
      const std::string key = part.substr(0, end);
      if (!keys.insert(key).second) throw InvalidInput("its ", key, " is given twice");
      SetPart(key, part.substr(end + 1), setting);
    }
    if (keys.contains("range") && keys.contains("value"))
      throw InvalidInput("give it a range or a value, not both");
  } catch (const Error& error) {
    throw error.In("input '", setting.name, "'");
  }
  return setting;
}

}  // namespace

InputSettings ParseInputSettings(const std::string& text) {
  InputSettings settings;
  for (const std::string& item : SplitList(text)) {
    InputSetting setting = ParseInputSetting(item);
    if (std::ranges::count(settings, setting.name, &InputSetting::name) > 0)
      throw InvalidInput("input '", setting.name, "' is named twice");
    settings.push_back(std::move(setting));
  }
  return settings;
}

std::string ToString(const InputSettings& settings) {
  std::vector<std::string> items;
  for (const auto& [name, shape, range, values] : settings) {
    std::string& item = items.emplace_back(name);
    if (shape) item += ":shape=" + (shape->empty() ? kScalarShape : StrJoin(*shape, "x"));
    if (!range.empty()) item += StrCat(":range=", range[0], "..", range[1]);
    if (!values.empty()) item += ":value=" + StrJoin(values, " ");
  }
  return JoinList(items);
}

}  // namespace assay
