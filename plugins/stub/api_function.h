// Public: declares a C function to the stubs, in one line of a source file that has its prototype.
//
//   ASSAY_STUB(kv_open, "text path, new store", KV_NO_MEMORY);
//
// The parameters may be left out, and are then called arg0, arg1, ... Each may have a role:
//
//   text    a string that ends in a zero, which is recorded as such
//   out     points at a number or pointer that the call sets, which is recorded afterwards
//   new     an `out` that is a resource, and leaks unless it is deleted
//   delete  a resource that the call releases
//
// "path, mode -> new file" says that the result is a resource. A resource that is a number, such as
// a file descriptor, needs one name throughout. A resource must be released under the name that it
// was made with, if any function is declared so. Its use after that is seen at each parameter of
// that name, or of the same pointer to a struct.
//
// The last argument is what the function returns when it fails. Without it, the function is taken
// never to fail. Success is anything else if that is 0, anything from 0 up if it is negative, and
// otherwise 0. A variadic function cannot be stubbed.
#ifndef ASSAY_STUB_API_FUNCTION_H_
#define ASSAY_STUB_API_FUNCTION_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

namespace assay::internal {

struct CType {
  enum Kind { kVoid, kBool, kSigned, kUnsigned, kFloat, kPointer, kOther };

  Kind kind = kVoid;
  size_t size = 0;
  // Null unless it points at a number or a pointer.
  const CType* pointee = nullptr;

  // A pointer counts as one.
  bool is_number() const { return kind != kVoid && kind != kOther; }
};

template <typename T>
constexpr CType MakeCType();
template <typename T>
inline constexpr CType kCType = MakeCType<std::remove_cv_t<T>>();

template <typename T>
constexpr CType MakeCType() {
  if constexpr (std::is_void_v<T>) {
    return {};
  } else if constexpr (std::is_enum_v<T>) {
    return kCType<std::underlying_type_t<T>>;
  } else if constexpr (std::is_same_v<T, bool>) {
    return {CType::kBool, sizeof(T)};
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(int64_t)) {
    return {std::is_signed_v<T> ? CType::kSigned : CType::kUnsigned, sizeof(T)};
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return {CType::kFloat, sizeof(T)};
  } else if constexpr (!std::is_pointer_v<T>) {
    return {CType::kOther, sizeof(T)};
  } else if constexpr (std::is_scalar_v<std::remove_pointer_t<T>>) {
    return {CType::kPointer, sizeof(void*), &kCType<std::remove_pointer_t<T>>};
  } else {
    return {CType::kPointer, sizeof(void*)};
  }
}

struct Signature {
  // The result's, then each parameter's, then null.
  const CType* const* types;
  void (*invoke)(void* function, void* const* arguments, void* result);
};

struct ApiFunction;

// Null `real` stands for the next function of that name in the libraries that are linked.
ApiFunction* Declare(const char* name, void* entry, void* real, const Signature& signature,
                     std::string_view parameters = "", std::optional<int64_t> failure = {});

// `function` is null if the call comes before Declare(), from another static's initialiser.
void Dispatch(ApiFunction* function, const char* name, void* real, const Signature& signature,
              void* const* arguments, void* result);

// All that depends on a function's type, so that functions of one type share it.
template <typename R, typename... A>
struct Prototype {
  using Type = R(A...);

  template <size_t... I>
  static R Apply(void* function, [[maybe_unused]] void* const* arguments,
                 std::index_sequence<I...> /*indices*/) {
    return reinterpret_cast<Type*>(function)(*static_cast<A*>(arguments[I])...);
  }

  static void Invoke(void* function, void* const* arguments, [[maybe_unused]] void* result) {
    if constexpr (std::is_void_v<R>) {
      Apply(function, arguments, std::index_sequence_for<A...>());
    } else {
      *static_cast<R*>(result) = Apply(function, arguments, std::index_sequence_for<A...>());
    }
  }

  static constexpr const CType* kTypes[] = {&kCType<R>, &kCType<A>..., nullptr};
  static constexpr Signature kSignature = {kTypes, Invoke};

  static R Forward(ApiFunction* function, const char* name, void* real, A... values) {
    void* const arguments[] = {static_cast<void*>(&values)..., nullptr};
    std::conditional_t<std::is_void_v<R>, char, R> result{};
    Dispatch(function, name, real, kSignature, arguments, static_cast<void*>(&result));
    return static_cast<R>(result);
  }
};

// Deduction drops noexcept and the attributes of a system header.
template <typename R, typename... A>
Prototype<R, A...> PrototypeOf(R (*function)(A...));

}  // namespace assay::internal

// For a function in a shared library, whether that is linked or a backend loads it. This defines
// the function, so the library's own is called only through the stubs.
#define ASSAY_STUB(function, ...) \
  ASSAY_INTERNAL_STUB(function, #function, nullptr __VA_OPT__(, ) __VA_ARGS__)

// For a function in a static library. The program must be linked with -Wl,--wrap=<function>, as the
// rule assay_api_stubs arranges.
#define ASSAY_STUB_STATIC(function, ...)             \
  extern "C" decltype(function) __real_##function;   \
  ASSAY_INTERNAL_STUB(function, "__wrap_" #function, \
                      reinterpret_cast<void*>(&__real_##function) __VA_OPT__(, ) __VA_ARGS__)

// A friend is the one way to define a plain function whose parameters come from a template. Being
// inline it is weak, and the alias is not: so a clash with the real function is a linker error, and
// not a stub that silently sees nothing.
#define ASSAY_INTERNAL_STUB(function, symbol, real, ...)                                   \
  namespace assay_stub_##function {                                                        \
    using Prototype = decltype(::assay::internal::PrototypeOf(::function));                \
    Prototype::Type Entry __asm__("assay_stub_" #function);                                \
    extern ::assay::internal::ApiFunction* const kDeclared;                                \
    template <typename>                                                                    \
    struct Definition;                                                                     \
    template <typename R, typename... A>                                                   \
    struct Definition<R(A...)> {                                                           \
      friend R Entry(A... values) {                                                        \
        return Prototype::Forward(kDeclared, #function, real, values...);                  \
      }                                                                                    \
    };                                                                                     \
    template struct Definition<Prototype::Type>;                                           \
    Prototype::Type Alias __asm__(symbol) __attribute__((alias("assay_stub_" #function))); \
  }                                                                                        \
  ::assay::internal::ApiFunction* const assay_stub_##function::kDeclared =                 \
      ::assay::internal::Declare(#function, reinterpret_cast<void*>(&Entry), real,         \
                                 Prototype::kSignature __VA_OPT__(, ) __VA_ARGS__)

#endif  // ASSAY_STUB_API_FUNCTION_H_
