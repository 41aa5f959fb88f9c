#include "assay/results/formats/totals.h"

#include <algorithm>

#include "assay/base/str_cat.h"
#include "assay/matrix/axes.h"

namespace assay {

bool ExitPolicy::Fails(Status status) const {
  if (status == Status::kFlaky) return !allow_flaky;
  if (status == Status::kInconclusive) return !allow_inconclusive;
  if (status == Status::kUnsupported) return deny_unsupported;
  return FailsTheRun(status);
}

void Counts::Add(const Result& result) {
  ++by_status[result.status];
  if (IsExempt(result)) ++exempt[result.status];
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

int64_t Counts::Failing(const ExitPolicy& policy, Status status) const {
  if (!policy.Fails(status)) return 0;
  return std::max<int64_t>(Of(status) - (exempt.contains(status) ? exempt.at(status) : 0), 0);
}

int64_t Counts::Failing(const ExitPolicy& policy) const {
  int64_t total = 0;
  for (const auto& [status, count] : by_status) total += Failing(policy, status);
  return total;
}

std::string BackendLabel(const Mode& mode) {
  std::string label = mode.backend.name;
  for (const auto& [axis, value] : mode.axes) {
    if (axis.starts_with(kOptionAxis))
      label += StrCat(":", axis.substr(kOptionAxis.size()), "=", value);
  }
  return label;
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

  // A cell that was left out on purpose says nothing of its backend or its axes.
  if (result.status == Status::kSkipped) return;
  for (const auto& [axis, value] : mode.axes) {
    if (axis.starts_with(kDimAxis)) dims[axis] |= std::ranges::count(result.absent_dims, axis) == 0;
  }
  const std::string backend = BackendLabel(mode);
  if (with_verdict.contains(CellHash(backend))) return;
  if (IsVerdict(result.status)) {
    with_verdict.insert(CellHash(backend));
    without_verdict.erase(backend);
    return;
  }
  UnjudgedCells& cells = without_verdict[backend];
  cells.counts.Add(result);
  if (cells.first_message.empty())
    cells.first_message = result.message.substr(0, result.message.find('\n'));
}

}  // namespace assay
