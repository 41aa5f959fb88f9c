#include "assay/backends/ascend/simulator/runtime/vector_clock.h"

#include <algorithm>

namespace assay::ascend::sim {

uint64_t VectorClock::StepsOf(const std::shared_ptr<Timeline>& timeline) const {
  const auto found = steps_.find(timeline);
  return std::max(timeline->settled, found == steps_.end() ? 0 : found->second);
}

uint64_t VectorClock::AddStep(const std::shared_ptr<Timeline>& timeline) {
  const uint64_t step = StepsOf(timeline) + 1;
  return steps_[timeline] = step;
}

void VectorClock::Follow(const VectorClock& other) {
  for (const auto& [timeline, steps] : other.steps_) {
    if (steps > StepsOf(timeline)) steps_[timeline] = steps;
  }
  std::erase_if(steps_, [](const auto& entry) { return entry.second <= entry.first->settled; });
}

void VectorClock::Settle() {
  for (const auto& [timeline, steps] : steps_) {
    timeline->settled = std::max(timeline->settled, steps);
  }
  steps_.clear();
}

}  // namespace assay::ascend::sim
