#include "assay/run/result.h"

#include "assay/base/error.h"

namespace assay {

std::string ToString(Status status) {
  constexpr const char* kNames[] = {"pass",    "fail",        "error",       "crash",
                                    "timeout", "unsupported", "inconclusive"};
  static_assert(std::size(kNames) == std::size(kAllStatuses));
  return kNames[static_cast<int>(status)];
}

Status ParseStatus(std::string_view text) {
  for (const Status status : kAllStatuses) {
    if (ToString(status) == text) return status;
  }
  throw InvalidInput("'", text, "' is not a status");
}

bool FailsTheRun(Status status) {
  return status == Status::kFail || status == Status::kError || status == Status::kCrash ||
         status == Status::kTimeout;
}

}  // namespace assay
