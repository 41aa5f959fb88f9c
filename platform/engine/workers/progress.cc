#include "assay/engine/workers/progress.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

#include "assay/base/error.h"

namespace assay {
namespace {

// This clock is the same in every process.
double MonotonicSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

// The memory starts as zeros. A plugin could write anything here, so any bits are safe to read.
struct Progress::Shared {
  // This is the phase plus 1, or 0 for no phase.
  std::atomic<int> phase;
  std::atomic<double> started;
  std::atomic<double> timeout;
  // This is 0 unless the process is waiting.
  std::atomic<double> waiting_since;
  std::atomic<int> over_memory;
  std::atomic<size_t> jobs_on_offer;
  // This is a futex.
  std::atomic<int> awake;
  std::atomic<int> simulated;
  std::atomic<size_t> device_size;
  char device[256];
  // A reader may see a mix of two texts, which is only shown.
  std::atomic<size_t> detail_size;
  char detail[200];
};

Progress::Progress() : Progress(Descriptor(memfd_create("assay", MFD_CLOEXEC))) {}

Progress::Progress(Descriptor memory) : memory_(std::move(memory)) {
  void* address = MAP_FAILED;
  if (memory_.get() >= 0 && ftruncate(memory_.get(), sizeof(Shared)) == 0)
    address = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0);
  if (address == MAP_FAILED)
    throw Unavailable("cannot share memory with a worker: ", SystemErrorText());
  shared_ = static_cast<Shared*>(address);
}

Progress::~Progress() { munmap(shared_, sizeof(Shared)); }

// Each write below comes before the one that Read() takes first, so a reader never pairs a new
// limit with an old start.
void Progress::Enter(std::optional<Phase> next, double timeout_seconds) {
  const int previous = shared_->phase;
  const bool same_clock = previous > 0 && BelongsToBackend(static_cast<Phase>(previous - 1)) &&
                          next && BelongsToBackend(*next);
  if (next == Phase::kAwaitBackend) timeout_seconds = 0;
  if (!same_clock) {
    shared_->started = MonotonicSeconds();
    shared_->timeout =
        next || timeout_seconds == 0 ? timeout_seconds : std::max(timeout_seconds, kStartSeconds);
  }
  shared_->phase = next ? static_cast<int>(*next) + 1 : 0;
  shared_->waiting_since = 0;
  shared_->detail_size = 0;
  if (next) return;
  shared_->device_size = 0;
  shared_->simulated = 0;
}

void Progress::SetWaiting(bool waiting) {
  const double now = MonotonicSeconds();
  if (!waiting) shared_->started = shared_->started + (now - shared_->waiting_since);
  shared_->waiting_since = waiting ? now : 0;
}

void Progress::Allow(double seconds) { shared_->started = shared_->started + seconds; }

void Progress::SetDevice(const Device& device) {
  shared_->device_size = device.name.copy(shared_->device, sizeof(shared_->device));
  shared_->simulated = device.simulated;
}

void Progress::SetDetail(std::string_view text) {
  shared_->detail_size = text.copy(shared_->detail, sizeof(shared_->detail));
}

void Progress::SetOverMemory() { shared_->over_memory = 1; }

void Progress::OfferJobs(size_t count) {
  shared_->jobs_on_offer = count;
  shared_->awake = 0;
}

bool Progress::ClaimJob() {
  size_t count = shared_->jobs_on_offer;
  return count > 0 && shared_->jobs_on_offer.compare_exchange_strong(count, count - 1);
}

size_t Progress::WithdrawJobs() { return shared_->jobs_on_offer.exchange(0); }

void Progress::Nap(int milliseconds) const {
  const timespec longest{.tv_sec = milliseconds / 1000,
                         .tv_nsec = milliseconds % 1000 * 1'000'000L};
  syscall(SYS_futex, &shared_->awake, FUTEX_WAIT, 0, &longest);
}

void Progress::Wake() {
  shared_->awake = 1;
  syscall(SYS_futex, &shared_->awake, FUTEX_WAKE, 1);
}

Progress::Snapshot Progress::Read() const {
  Snapshot snapshot;
  const double now = MonotonicSeconds();
  const double waiting_since = shared_->waiting_since;
  const int phase = shared_->phase;
  if (phase > 0 && phase - 1 <= static_cast<int>(Phase::kSave))
    snapshot.phase = static_cast<Phase>(phase - 1);
  snapshot.timeout_seconds = shared_->timeout;
  snapshot.waiting = waiting_since != 0;
  snapshot.seconds =
      std::max(0.0, now - (snapshot.waiting ? waiting_since : shared_->started.load()));
  snapshot.over_memory = shared_->over_memory != 0;
  snapshot.device.name.assign(shared_->device,
                              std::min(shared_->device_size.load(), sizeof(shared_->device)));
  snapshot.device.simulated = shared_->simulated != 0;
  snapshot.detail.assign(shared_->detail,
                         std::min(shared_->detail_size.load(), sizeof(shared_->detail)));
  return snapshot;
}

}  // namespace assay
