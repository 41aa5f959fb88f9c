#include "assay/report/totals.h"

#include "assay/matrix/axes.h"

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
  constexpr size_t kMostRows = 32;
  const Mode& mode = result.cell.mode;
  std::pair row(mode.backend.name, mode.level);
  for (const AxisValue& own : mode.axes) {
    if (own.axis.starts_with(kOptionAxis)) row.first += " " + own.value;
  }
  if (row.first != mode.backend.name && by_mode.size() >= kMostRows && !by_mode.contains(row))
    row.first = mode.backend.name + " (other options)";
  by_mode[row].Add(result);
}

}  // namespace assay
