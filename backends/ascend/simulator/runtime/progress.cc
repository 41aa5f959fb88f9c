#include "assay/backends/ascend/simulator/runtime/progress.h"

#include <chrono>
#include <condition_variable>

#include "assay/backends/ascend/simulator/runtime/ledger.h"

namespace assay::ascend::sim {
namespace {

constexpr int64_t kNever = INT64_MAX;

std::condition_variable_any& Progress() {
  static auto* const progress = new std::condition_variable_any;
  return *progress;
}

int64_t NanosecondsNow() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Deadline::Deadline(int32_t timeout)
    : nanoseconds_(timeout == kNoTimeout ? kNever
                                         : NanosecondsNow() + timeout * int64_t{1'000'000}) {}

bool Deadline::HasPassed() const { return NanosecondsNow() >= nanoseconds_; }

void Deadline::AwaitProgress() const {
  if (nanoseconds_ == kNever) {
    Progress().wait(Lock());
  } else {
    Progress().wait_for(Lock(), std::chrono::nanoseconds(nanoseconds_ - NanosecondsNow()));
  }
}

void AnnounceProgress() { Progress().notify_all(); }

}  // namespace assay::ascend::sim
