// Measures wall time.
#ifndef ASSAY_BASE_STOPWATCH_H_
#define ASSAY_BASE_STOPWATCH_H_

#include <chrono>

namespace assay {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace assay

#endif  // ASSAY_BASE_STOPWATCH_H_
