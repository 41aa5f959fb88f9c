// How a thread sleeps until another has made progress in the simulator.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_PROGRESS_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_PROGRESS_H_

#include <compare>
#include <cstdint>

namespace assay::ascend::sim {

inline constexpr int32_t kNoTimeout = -1;

class Deadline {
 public:
  // So many milliseconds from now, or never for kNoTimeout.
  explicit Deadline(int32_t timeout);

  bool HasPassed() const;
  // Lets go of the lock until AnnounceProgress() or this deadline. It may return earlier.
  void AwaitProgress() const;

  auto operator<=>(const Deadline&) const = default;

 private:
  int64_t nanoseconds_;
};

void AnnounceProgress();

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_PROGRESS_H_
