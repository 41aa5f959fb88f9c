#include "assay/report/totals.h"

namespace assay {

void Counts::Add(const Result& result) {
  ++by_status[result.status];
  seconds += result.seconds;
  simulated |= result.simulated;
}

int64_t Counts::Of(Status status) const {
  return by_status.contains(status) ? by_status.at(status) : 0;
}

int64_t Counts::cells() const {
  int64_t total = 0;
  for (const auto& [status, count] : by_status) total += count;
  return total;
}

int64_t Counts::failed() const {
  int64_t total = 0;
  for (const auto& [status, count] : by_status) total += FailsTheRun(status) ? count : 0;
  return total;
}

void Totals::Add(const Result& result) {
  all.Add(result);
  by_mode[{result.cell.mode.backend.name, result.cell.mode.level}].Add(result);
}

}  // namespace assay
