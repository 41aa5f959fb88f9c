// Reads and writes JSON. nlohmann/json does all the reading. The writer builds no tree, because
// every cell writes a line.
#ifndef ASSAY_BASE_JSON_H_
#define ASSAY_BASE_JSON_H_

#include <cmath>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "assay/base/str_cat.h"

namespace assay {

// Returns a discarded value if the text is not JSON. Throws if it is nested too deeply.
nlohmann::json ParseJson(std::string_view text);

// These are the keys that lead from the root to a value. An item of an array has an empty key.
using JsonPath = std::span<const std::string>;
enum class JsonStart { kObject, kArray };
using JsonValue = std::variant<std::nullptr_t, bool, double, std::string_view, JsonStart>;

// Visits each value in order, which is faster than building a tree. An object or an array comes
// before its contents. Throws if the text is not JSON, or is nested too deeply.
void VisitJson(std::string_view text, const std::function<void(JsonPath, const JsonValue&)>& visit);

// This text is JSON already, and is written as it is.
struct JsonText {
  std::string text;
};

// Appends Printable(text) in quotes, so that any bytes make valid JSON.
void AppendJsonString(std::string& json, std::string_view text);

// The value is a JsonText, a string, a bool, a number, or a range of those.
template <typename T>
void AppendJson(std::string& json, const T& value);

struct JsonArray : JsonText {
  JsonArray() : JsonText{"[]"} {}

  template <typename T>
  JsonArray& Add(const T& item) {
    text.pop_back();
    if (text.size() > 1) text += ',';
    AppendJson(text, item);
    text += ']';
    return *this;
  }
};

struct JsonObject : JsonText {
  JsonObject() : JsonText{"{}"} { text.reserve(512); }

  template <typename T>
  JsonObject& Add(std::string_view key, const T& value) {
    text.pop_back();
    if (text.size() > 1) text += ',';
    AppendJsonString(text, key);
    AppendJson(text += ':', value);
    text += '}';
    return *this;
  }
};

template <typename T>
void AppendJson(std::string& json, const T& value) {
  if constexpr (std::is_base_of_v<JsonText, T>) {
    json += value.text;
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    AppendJsonString(json, value);
  } else if constexpr (std::is_same_v<T, bool>) {
    json += value ? "true" : "false";
  } else if constexpr (std::is_integral_v<T>) {
    json += std::to_string(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    json += std::isfinite(value) ? ToString(value) : "null";
  } else {
    JsonArray array;
    for (const auto& item : value) array.Add(item);
    json += array.text;
  }
}

// Returns the text of a file for people to read, with each value on a line of its own.
std::string IndentedJson(const JsonText& json);

// Returns the same JSON without any '<', so that it cannot end a <script> element.
std::string JsonForScript(std::string_view json);

}  // namespace assay

#endif  // ASSAY_BASE_JSON_H_
