#include "assay/matrix/suite/toml_file.h"

#define TOML_ENABLE_FORMATTERS 0
#include <algorithm>
#include <cmath>
#include <toml++/toml.h>

#include "assay/base/limits.h"
#include "assay/base/text.h"
#include "assay/cases/user_files.h"

namespace assay {
namespace {

TomlValue Import(const toml::node& node, std::string_view key, const std::string& path) {
  TomlValue value{.key = std::string(key),
                  .where = StrCat(path, ":", std::max<int64_t>(node.source().begin.line, 1))};
  if (const toml::table* table = node.as_table()) {
    for (const auto& [name, item] : *table) value.items.push_back(Import(item, name.str(), path));
  } else if (const toml::array* list = node.as_array()) {
    value.kind = TomlValue::kList;
    for (const toml::node& item : *list) value.items.push_back(Import(item, key, path));
  } else if (node.is_string()) {
    value.kind = TomlValue::kText;
    value.text = node.as_string()->get();
    if (value.text.find('\0') != std::string::npos) throw value.Mistake("a text cannot hold NUL");
  } else if (node.is_number()) {
    value.kind = TomlValue::kNumber;
    value.text = node.is_integer() ? StrCat(node.as_integer()->get())
                                   : StrCat(node.as_floating_point()->get());
  } else if (node.is_boolean()) {
    value.kind = TomlValue::kBool;
    value.text = node.as_boolean()->get() ? "true" : "false";
  } else {
    value.kind = TomlValue::kDateOrTime;
  }
  return value;
}

TomlValue ParseToml(const std::string& path) {
  const std::string text = ReadTextFile(path);
  try {
    CheckNesting(text, Syntax::kToml);
  } catch (const Error& error) {
    throw error.In(path);
  }
  try {
    return Import(toml::parse(std::string_view(text)), "", path);
  } catch (const toml::parse_error& error) {
    throw InvalidInput(path, ":", error.source().begin.line, ": not TOML: ", error.description());
  }
}

}  // namespace

void TomlValue::RequireTableOf(const std::vector<std::string>& keys) const {
  if (kind != kTable) throw Mistake(key + " must be a table");
  for (const TomlValue& item : items) {
    if (std::ranges::find(keys, item.key) == keys.end())
      throw item.Mistake(UnknownName("key", item.key, keys));
  }
}

const TomlValue* TomlValue::Find(std::string_view name) const {
  for (const TomlValue& item : items) {
    if (kind == kTable && item.key == name) return &item;
  }
  return nullptr;
}

const TomlValue& TomlValue::Get(std::string_view name) const {
  if (const TomlValue* item = Find(name)) return *item;
  throw Mistake(StrCat(key.empty() ? "the file" : "this " + key, " lacks the key '", name, "'"));
}

const std::string& TomlValue::Text() const {
  if (kind != kText) throw Mistake(key + " must be text, in quotes");
  if (OneLine(text).empty()) throw Mistake(key + " is empty");
  return text;
}

double TomlValue::Number() const {
  const double number = kind == kNumber ? ParseNumber<double>(text).value_or(-1) : -1;
  if (!std::isfinite(number) || number < 0) throw Mistake(key + " must be a number, 0 or more");
  return number;
}

bool TomlValue::Bool() const {
  if (kind != kBool) throw Mistake(key + " must be true or false");
  return text == "true";
}

std::vector<TomlValue> TomlValue::Items() const {
  return kind == kList ? items : std::vector<TomlValue>(1, *this);
}

std::vector<std::string> TomlValue::Texts() const {
  std::vector<std::string> texts;
  for (const TomlValue& item : Items()) texts.push_back(item.Text());
  return texts;
}

TomlValue ReadTomlFile(const std::string& path, std::vector<std::string> keys) {
  TomlValue file = ParseToml(path);
  // The version is checked first, since another version has other keys.
  const TomlValue* version = file.Find("format_version");
  if (version && (version->Number() < 1 || version->Number() > kTomlFormatVersion)) {
    throw version->Mistake(
        StrCat("this is format ", version->text, ", but this Assay reads ", kTomlFormatVersion));
  }
  keys.emplace_back("format_version");
  file.RequireTableOf(keys);
  if (!version)
    throw file.Mistake(StrCat("start the file with format_version = ", kTomlFormatVersion));
  return file;
}

std::string TomlQuote(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : Printable(text)) {
    if (c == '"' || c == '\\' || c == '\n') quoted += '\\';
    quoted += c == '\n' ? 'n' : c;
  }
  return quoted + '"';
}

}  // namespace assay
