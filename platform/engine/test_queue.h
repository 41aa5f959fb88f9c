// Deals the tests of programs out in jobs, each of which costs the start of a process.
#ifndef ASSAY_PLATFORM_ENGINE_TEST_QUEUE_H_
#define ASSAY_PLATFORM_ENGINE_TEST_QUEUE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "assay/engine/options/job.h"
#include "assay/matrix/matrix.h"

namespace assay {

// One taker gets each program whole, which then runs as it does by itself. For several takers, jobs
// start large and shrink towards the end, so that few processes start and all finish together.
class TestQueue {
 public:
  TestQueue(const Matrix& matrix, int takers, const std::function<bool(const Cell&)>& wants);

  std::optional<CaseJob> Take();

 private:
  const Matrix& matrix_;
  const int takers_;
  // Each has one test, and the next one is last.
  std::vector<Slice> left_;
  int64_t microseconds_left_ = 0;
  int64_t least_microseconds_ = 0;
};

}  // namespace assay

#endif  // ASSAY_PLATFORM_ENGINE_TEST_QUEUE_H_
