#include "assay/matrix/result.h"

#include "assay/base/error.h"

namespace assay {
namespace {

constexpr std::string_view kNames[] = {"pass",    "fail",         "error",   "crash",
                                       "timeout", "unsupported",  "skipped", "xfail",
                                       "xpass",   "inconclusive", "flaky"};
static_assert(std::size(kNames) == std::size(kAllStatuses));

}  // namespace

std::string ToString(Status status) { return std::string(kNames[static_cast<int>(status)]); }

Status ParseStatus(std::string_view text) {
  for (const Status status : kAllStatuses) {
    if (kNames[static_cast<int>(status)] == text) return status;
  }
  throw InvalidInput("'", text, "' is not a status");
}

bool FailsTheRun(Status status) {
  return status == Status::kFail || status == Status::kError || status == Status::kCrash ||
         status == Status::kTimeout || status == Status::kXpass || status == Status::kFlaky;
}

bool IsVerdict(Status status) {
  return status != Status::kUnsupported && status != Status::kSkipped &&
         status != Status::kInconclusive;
}

bool IsExempt(const Result& result) {
  return !IsVerdict(result.status) &&
         (!result.reason.empty() ||
          (result.status == Status::kInconclusive && result.open_by_nature));
}

std::string_view CauseOf(const Result& result) {
  const std::string_view message = result.message;
  return result.rerun.empty() ? message : message.substr(0, message.rfind(kRerunLabel));
}

}  // namespace assay
