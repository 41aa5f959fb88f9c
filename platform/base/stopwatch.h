// Measures wall time.
#ifndef ASSAY_BASE_STOPWATCH_H_
#define ASSAY_BASE_STOPWATCH_H_

#include <ctime>

namespace assay {

class Stopwatch {
 public:
  double seconds() const { return Now() - start_; }

 private:
  // Including <chrono> would take as long as all of Assay's own headers.
  static double Now() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
  }

  double start_ = Now();
};

}  // namespace assay

#endif  // ASSAY_BASE_STOPWATCH_H_
