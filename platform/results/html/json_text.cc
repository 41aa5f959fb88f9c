#include "assay/results/html/json_text.h"

#include <cstring>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"

namespace assay {

std::string JsonString(std::string_view text, size_t longest) {
  constexpr char kSpecial[] = "\"\\\n\t<";
  constexpr const char* kEscapes[] = {"\\\"", "\\\\", "\\n", "\\t", "\\u003c"};
  const bool cut = text.size() > longest;
  while (cut && longest > 0 && (text[longest] & 0xc0) == 0x80) --longest;
  std::string json = "\"";
  const std::string printable = Printable(text.substr(0, longest));
  for (const char* rest = printable.c_str(); *rest != 0;) {
    const size_t plain = std::strcspn(rest, kSpecial);
    json.append(rest, plain);
    rest += plain;
    if (*rest != 0) json += kEscapes[std::string_view(kSpecial).find(*rest++)];
  }
  return json + (cut ? "…\"" : "\"");
}

std::string JsonStrings(const std::vector<std::string>& texts) {
  std::vector<std::string> items;
  for (const std::string& text : texts) items.push_back(JsonString(text));
  return JsonArray(items);
}

std::string JsonArray(const std::vector<std::string>& items) {
  return "[" + StrJoin(items, ",") + "]";
}

std::string JsonObject(std::initializer_list<std::pair<std::string_view, std::string>> members) {
  std::string json = "{";
  for (const auto& [key, value] : members) {
    if (value.empty()) continue;
    json.append(json.size() > 1 ? ",\"" : "\"").append(key).append("\":").append(value);
  }
  return json + "}";
}

}  // namespace assay
