#include "assay/base/str_cat.h"

#include <charconv>
#include <cmath>

namespace assay {
namespace {

template <typename T>
std::string Shortest(T number) {
  if (std::isnan(number)) return "nan";  // Its sign means nothing.
  char digits[32];
  return std::string(digits, std::to_chars(digits, digits + sizeof(digits), number).ptr);
}

}  // namespace

std::string ToString(double number) { return Shortest(number); }
std::string ToString(float number) { return Shortest(number); }

namespace internal {

void AppendSigned(std::string& text, int64_t number) { text += std::to_string(number); }
void AppendUnsigned(std::string& text, uint64_t number) { text += std::to_string(number); }

void Piece::AppendLiteral(std::string& text, const void* part) {
  text += static_cast<const char*>(part);
}

std::string Concatenate(std::initializer_list<Piece> pieces) {
  std::string text;
  for (const Piece& piece : pieces) piece.append(text, piece.part);
  return text;
}

}  // namespace internal
}  // namespace assay
