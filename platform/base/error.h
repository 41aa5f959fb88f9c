// Public: the one exception type that Assay throws.
#ifndef ASSAY_BASE_ERROR_H_
#define ASSAY_BASE_ERROR_H_

#include <stdexcept>
#include <string>

#include "assay/base/str_cat.h"

namespace assay {

// The numbers are the C ABI's status values.
enum class ErrorKind {
  kInvalidInput = 1,    // The caller's file, graph, data or option is wrong.
  kUnsupported = 2,     // Valid, but this component lacks what the message names.
  kUnavailable = 3,     // A device, library or other resource cannot be had.
  kBackendFailure = 4,  // A backend failed on valid input.
  kInternal = 5,        // A bug in the component that says so.
  kCrashed = 6,         // A process that the component started has died.
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

  // The same error, as "<context>: <message>".
  template <typename... Parts>
  Error In(const Parts&... context) const {
    return Error(kind_, StrCat(context..., ": ", what()));
  }

 private:
  ErrorKind kind_;
};

// The exception being handled, whatever its type.
Error CurrentError();

namespace internal {
Error MakeError(ErrorKind kind, std::initializer_list<Piece> message);
}

// Each joins its arguments with StrCat: throw Unsupported("operator ", node.op);
template <typename... Parts>
Error InvalidInput(const Parts&... parts) {
  return internal::MakeError(ErrorKind::kInvalidInput, {internal::Piece(parts)...});
}
template <typename... Parts>
Error Unsupported(const Parts&... parts) {
  return internal::MakeError(ErrorKind::kUnsupported, {internal::Piece(parts)...});
}
template <typename... Parts>
Error Unavailable(const Parts&... parts) {
  return internal::MakeError(ErrorKind::kUnavailable, {internal::Piece(parts)...});
}
template <typename... Parts>
Error BackendFailure(const Parts&... parts) {
  return internal::MakeError(ErrorKind::kBackendFailure, {internal::Piece(parts)...});
}
template <typename... Parts>
Error InternalError(const Parts&... parts) {
  return internal::MakeError(ErrorKind::kInternal, {internal::Piece(parts)...});
}

}  // namespace assay

#endif  // ASSAY_BASE_ERROR_H_
