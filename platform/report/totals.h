// Counts of results.
#ifndef ASSAY_REPORT_TOTALS_H_
#define ASSAY_REPORT_TOTALS_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "assay/run/result.h"

namespace assay {

struct Counts {
  std::map<Status, int64_t> by_status;
  double seconds = 0;
  // Whether any ran on a simulator.
  bool simulated = false;

  void Add(const Result& result);
  int64_t Of(Status status) const;
  int64_t cells() const;
  int64_t failed() const;
};

struct Totals {
  Counts all;
  // By backend, with its values on axes of options while those are few, and level.
  std::map<std::pair<std::string, int>, Counts> by_mode;

  void Add(const Result& result);
};

}  // namespace assay

#endif  // ASSAY_REPORT_TOTALS_H_
