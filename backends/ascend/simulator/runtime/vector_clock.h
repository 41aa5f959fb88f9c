// What is ordered before what. It follows from the calls alone, and not from when their work runs.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_VECTOR_CLOCK_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_VECTOR_CLOCK_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace assay::ascend::sim {

// Steps that are done one after another, counted from 1.
struct Timeline {
  enum Owner { kHost, kStream, kCallbacks };

  Owner owner = kHost;
  // Such as "stream 2". Streams are numbered within their context.
  std::string name;
  int64_t context_number = 0;
  // So many steps precede all that is yet to come. No clock needs to remember them, which keeps the
  // clocks small however many streams have come and gone.
  uint64_t settled = 0;
};

// For each timeline, how many of its steps precede some point.
class VectorClock {
 public:
  uint64_t StepsOf(const std::shared_ptr<Timeline>& timeline) const;
  // Returns the number of the new step.
  uint64_t AddStep(const std::shared_ptr<Timeline>& timeline);
  // What precedes `other` now precedes this too.
  void Follow(const VectorClock& other);
  // Declares that what precedes this precedes all that is yet to come.
  void Settle();

 private:
  std::map<std::shared_ptr<Timeline>, uint64_t> steps_;
};

// The latest step of a timeline, and what precedes it.
struct Moment {
  const Moment& Next() {
    step = clock.AddStep(timeline);
    return *this;
  }

  std::shared_ptr<Timeline> timeline;
  uint64_t step = 0;
  VectorClock clock;
};

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_VECTOR_CLOCK_H_
