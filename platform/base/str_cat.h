// Public: builds messages. It stands in for std::format, which g++ 12 lacks.
#ifndef ASSAY_BASE_STR_CAT_H_
#define ASSAY_BASE_STR_CAT_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace assay {

// The shortest text that reads back as the same number.
std::string ToString(double number);
std::string ToString(float number);

namespace internal {

void AppendSigned(std::string& text, int64_t number);
void AppendUnsigned(std::string& text, uint64_t number);

template <typename T>
void Append(std::string& text, const T& part) {
  if constexpr (std::is_convertible_v<T, std::string_view> || std::is_same_v<T, char>) {
    text += part;
  } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
    AppendSigned(text, part);
  } else if constexpr (std::is_integral_v<T>) {
    AppendUnsigned(text, part);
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

// One argument of StrCat. Nothing is inlined or destroyed where a message is built, which keeps the
// many that are only for errors cheap to compile.
struct Piece {
  explicit Piece(const char* text) : part(text), append(AppendLiteral) {}
  template <typename T>
    requires(!std::is_array_v<T> && !std::is_same_v<T, char*>)
  explicit Piece(const T& other) : part(&other), append(AppendAs<T>) {}

  static void AppendLiteral(std::string& text, const void* part);
  template <typename T>
  static void AppendAs(std::string& text, const void* part) {
    Append(text, *static_cast<const T*>(part));
  }

  const void* part;
  void (*append)(std::string& text, const void* part);
};

std::string Concatenate(std::initializer_list<Piece> pieces);

}  // namespace internal

// Joins strings, numbers, vectors (as "[2,3]") and whatever has a ToString() function.
template <typename... Parts>
std::string StrCat(const Parts&... parts) {
  return internal::Concatenate({internal::Piece(parts)...});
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
