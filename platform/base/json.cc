#include "assay/base/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "assay/base/limits.h"
#include "assay/base/text.h"

namespace assay {
namespace {

// nlohmann's SAX interface sets the names of these methods.
struct PathTracker {
  bool null() { return Visit(nullptr); }
  bool boolean(bool truth) { return Visit(truth); }
  bool number_integer(int64_t number) { return Visit(static_cast<double>(number)); }
  bool number_unsigned(uint64_t number) { return Visit(static_cast<double>(number)); }
  bool number_float(double number, const std::string& /*digits*/) { return Visit(number); }
  bool string(std::string_view text) { return Visit(text); }
  bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(size_t /*size*/) { return Enter(JsonStart::kObject); }
  bool start_array(size_t /*size*/) { return Enter(JsonStart::kArray); }
  bool end_object() { return Leave(); }
  bool end_array() { return Leave(); }
  bool key(const std::string& name) {
    path.back() = name;
    return true;
  }
  bool parse_error(size_t byte, const std::string& /*token*/, const std::exception& /*error*/) {
    throw InvalidInput("bad JSON at byte ", byte);
  }

  bool Visit(const JsonValue& value) {
    visit(path, value);
    return true;
  }
  bool Enter(JsonStart start) {
    if (std::ssize(path) == kDeepestBrackets)
      throw BeyondLimit(StrCat("it is nested more than ", kDeepestBrackets, " deep"));
    visit(path, start);
    path.emplace_back();
    return true;
  }
  bool Leave() {
    path.pop_back();
    return true;
  }

  const std::function<void(JsonPath, const JsonValue&)>& visit;
  std::vector<std::string> path;
};

}  // namespace

nlohmann::json ParseJson(std::string_view text) {
  CheckNesting(text, Syntax::kJson);
  return nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
}

void VisitJson(std::string_view text,
               const std::function<void(JsonPath, const JsonValue&)>& visit) {
  PathTracker tracker{visit};
  tracker.path.reserve(4);
  nlohmann::json::sax_parse(text, &tracker);
}

void AppendJsonString(std::string& json, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  json += '"';
  if (std::ranges::all_of(text, is_plain)) {
    json += text;
  } else {
    for (const char c : Printable(text)) {
      if (c == '"' || c == '\\' || c == '\n' || c == '\t') json += '\\';
      json += c == '\n' ? 'n' : c == '\t' ? 't' : c;
    }
  }
  json += '"';
}

std::string IndentedJson(const JsonText& json) {
  const std::string& text = json.text;
  std::string lines;
  size_t depth = 0;
  for (size_t at = 0, end = 0; at < text.size(); at = ++end) {
    const char before = at == 0 ? ' ' : text[at - 1];
    const bool opened = before == '[' || before == '{';
    const bool closes = text[at] == ']' || text[at] == '}';
    depth = depth + opened - closes;
    if (opened != closes || before == ',') lines += "\n" + std::string(2 * depth, ' ');
    if (before == ':') lines += ' ';
    // A string is copied whole, since its brackets and commas mean nothing.
    while (text[at] == '"' && text[++end] != '"') end += text[end] == '\\';
    lines.append(text, at, end + 1 - at);
  }
  return lines + "\n";
}

std::string JsonForScript(std::string_view json) {
  std::string safe;
  for (size_t at = 0; (at = json.find('<')) != json.npos; json.remove_prefix(at + 1))
    safe.append(json.substr(0, at)).append("\\u003c");
  return safe.append(json);
}

}  // namespace assay
