#include "assay/base/error.h"

#include <new>

namespace assay {

Error internal::MakeError(ErrorKind kind, std::initializer_list<Piece> message) {
  return {kind, Concatenate(message)};
}

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Unavailable("out of memory");
  } catch (const std::exception& error) {
    return InternalError("unexpected exception: ", error.what());
  } catch (...) {
    return InternalError("an exception of unknown type");
  }
}

}  // namespace assay
