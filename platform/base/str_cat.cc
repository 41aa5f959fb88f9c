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

}  // namespace assay
