// Public: builds messages. It stands in for std::format, which g++ 12 lacks.
#ifndef ASSAY_BASE_STR_CAT_H_
#define ASSAY_BASE_STR_CAT_H_

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace assay {

// The shortest text that reads back as the same number.
std::string ToString(double number);
std::string ToString(float number);

namespace internal {

template <typename T>
void Append(std::string& text, const T& part) {
  if constexpr (std::is_convertible_v<T, std::string_view> || std::is_same_v<T, char>) {
    text += part;
  } else if constexpr (std::is_integral_v<T>) {
    text += std::to_string(part);
  } else {
    text += ToString(part);
  }
}

template <typename T>
void Append(std::string& text, const std::vector<T>& items) {
  text += '[';
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += ',';
    Append(text, items[i]);
  }
  text += ']';
}

}  // namespace internal

// Joins strings, numbers, vectors (as "[2,3]") and whatever has a ToString() function.
template <typename... Parts>
std::string StrCat(const Parts&... parts) {
  std::string text;
  (internal::Append(text, parts), ...);
  return text;
}

template <typename Range>
std::string StrJoin(const Range& items, std::string_view separator) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    first = false;
    internal::Append(text, item);
  }
  return text;
}

}  // namespace assay

#endif  // ASSAY_BASE_STR_CAT_H_
