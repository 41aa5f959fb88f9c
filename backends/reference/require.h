// Checks of users' data that read as the sentence of the specification that they enforce.
#ifndef ASSAY_BACKENDS_REFERENCE_REQUIRE_H_
#define ASSAY_BACKENDS_REFERENCE_REQUIRE_H_

#include <cstdint>
#include <type_traits>

#include "assay/base/error.h"

namespace assay::reference {
namespace internal {

// Literals of any length are one type, which keeps the instantiations few.
template <typename T>
using MessagePart = std::conditional_t<std::is_array_v<T>, const char*, const T&>;

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Reject(Parts... parts) {
  throw InvalidInput(parts...);
}

}  // namespace internal

// Throws InvalidInput. The interpreter adds the node's name.
template <typename... Parts>
[[noreturn]] void Reject(const Parts&... message) {
  internal::Reject<internal::MessagePart<Parts>...>(message...);
}

template <typename... Parts>
void Require(bool condition, const Parts&... message) {
  if (!condition) Reject(message...);
}

// For sizes that come from users.
inline int64_t CheckedSum(int64_t a, int64_t b) {
  int64_t sum = 0;
  Require(!__builtin_add_overflow(a, b, &sum), "the size ", a, " + ", b, " is too large");
  return sum;
}

inline int64_t CheckedProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  Require(!__builtin_mul_overflow(a, b, &product), "the size ", a, " * ", b, " is too large");
  return product;
}

// A position from -size to size - 1, where a negative one counts from the back.
inline int64_t Position(int64_t position, int64_t size, const char* what = "index") {
  Require(position >= -size && position < size, what, " ", position, " is outside [", -size, ", ",
          size - 1, "]");
  return position < 0 ? position + size : position;
}

inline int Axis(int64_t axis, int64_t rank) {
  return static_cast<int>(Position(axis, rank, "axis"));
}

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_REQUIRE_H_
