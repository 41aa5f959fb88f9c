#include "assay/engine/steps/executor_pool.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "assay/base/minimize.h"
#include "assay/base/str_cat.h"
#include "assay/engine/steps/prepared_case.h"

namespace assay {
namespace {

// A process is replaced when its history grows beyond this, which also frees what it has cached.
constexpr size_t kMostHistoryBytes = 64 << 20;
// Each replay starts a process. These find one cell among thousands, or two among hundreds.
constexpr size_t kMostReplays = 40;
constexpr int kConfirmations = 2;
constexpr unsigned kFailuresWithNewSpare = 4;
// A replay that is far slower than the cell was alone counts as a hang, without the full wait.
constexpr double kLeastReplaySeconds = 5;
constexpr double kMostReplaySlowdown = 20;

size_t RetainedBytes(const ExecutionRequest& request) {
  // This stands for the names, the model's graph and the other small objects.
  constexpr size_t kOverhead = 2048;
  size_t bytes = kOverhead + 2 * request.model->bytes().size();
  for (const auto& [name, weight] : request.model->weights()) bytes += weight.byte_size();
  for (const std::vector<Value>& inputs : request.input_sets) bytes += BytesOf(inputs);
  return bytes;
}

}  // namespace

ExecutorPool::~ExecutorPool() {
  for (Slot& slot : slots_) {
    for (Executor* executor : {slot.executor.get(), slot.spare.get()}) {
      if (executor) executor->Dismiss();
    }
  }
}

void ExecutorPool::Adopt(const std::string& backend, std::unique_ptr<Executor> executor) {
  adopted_[backend] = std::move(executor);
}

ExecutorPool::Slot& ExecutorPool::SlotFor(const ExecutionRequest& request, bool is_trial) {
  const std::string key =
      StrCat(request.backend, " ", request.level.value_or(-1), is_trial ? " trials" : "");
  const auto found = std::ranges::find(slots_, key, &Slot::key);
  if (found != slots_.end()) {
    slots_.splice(slots_.begin(), slots_, found);
  } else {
    if (slots_.size() == kMostBackendProcesses) slots_.pop_back();
    slots_.push_front({key});
  }
  Slot& slot = slots_.front();
  if (slot.executor && slot.executor->IsAlive()) return slot;
  auto adopted = adopted_.extract(request.backend.name);
  slot.executor = adopted ? std::move(adopted.mapped()) : start_(request.backend.name);
  slot.history.clear();
  slot.history_bytes = 0;
  return slot;
}

// A cell that fails by itself may damage the spare too, and a later cell then fails on both. So the
// spare is a new process, unless failures are so many that this would take most of the run's time.
Executor& ExecutorPool::SpareOf(Slot& slot, const std::string& backend,
                                const AttemptResult& failure) {
  const bool in_a_series =
      slot.failures_in_a_row > 1 && std::has_single_bit(slot.failures_in_a_row);
  if (!slot.spare || !slot.spare->IsAlive() || failure.ended_process || in_a_series ||
      (slot.failures > 0 && slot.failures <= kFailuresWithNewSpare)) {
    slot.spare.reset();
    slot.spare = start_(backend);
  }
  return *slot.spare;
}

Diagnosis ExecutorPool::Run(ExecutionRequest request, const CellOfCase& cell, bool is_trial,
                            const Attempt& attempt) {
  if (only_) {
    // A backend that writes to its inputs must not spoil the next cell's.
    for (std::vector<Value>& inputs : request.input_sets) inputs = Clones(inputs);
    attempt(*only_, request);
    return {};
  }
  Slot& slot = SlotFor(request, is_trial);
  const AttemptResult first = attempt(*slot.executor, request);
  // A triage makes failures by the hundred, on purpose, so they say nothing of the process.
  if (!is_trial) {
    slot.failures += first.failed ? 1 : 0;
    slot.failures_in_a_row = first.failed ? slot.failures_in_a_row + 1 : 0;
  }
  if (first.failed && !slot.history.empty()) {
    const AttemptResult alone = attempt(SpareOf(slot, request.backend.name, first), request);
    if (!alone.failed) {
      const std::vector<PastCell> history = std::move(slot.history);
      slots_.pop_front();
      // The limit is for one cell, so what earlier ones have cached or leaked does not count. A
      // trial too asks only what its own case does.
      if (first.over_memory || is_trial) return {};
      const double enough = std::max(kLeastReplaySeconds, kMostReplaySlowdown * alone.seconds);
      if (request.timeout_seconds > enough) request.timeout_seconds = enough;
      return FindDamagingCells(history, request, attempt);
    }
  }
  slot.history_bytes += RetainedBytes(request);
  slot.history.push_back({cell, std::move(request)});
  if (slot.history_bytes > kMostHistoryBytes) slots_.pop_front();
  return {};
}

Diagnosis ExecutorPool::FindDamagingCells(const std::vector<PastCell>& history,
                                          const ExecutionRequest& request, const Attempt& attempt) {
  const auto fails_after = [&](const std::vector<size_t>& indices) {
    const std::unique_ptr<Executor> executor = start_(request.backend.name);
    for (const size_t index : indices) {
      ExecutionRequest earlier = history[index].request;
      earlier.keeps_model = false;
      executor->Execute(std::move(earlier));
      if (!executor->IsAlive()) return false;
    }
    return attempt(*executor, request).failed;
  };
  // The latest cell is the likeliest cause, and the quickest to try.
  std::vector<size_t> damaging = {history.size() - 1};
  if (!fails_after(damaging)) {
    damaging = Indices(history.size());
    if (history.size() == 1 || !fails_after(damaging)) return {Diagnosis::kNotRepeated};
    size_t replays_left = kMostReplays;
    damaging = MinimizeWith(damaging, [&](size_t count, const auto& list_at) {
      return FindFirst(std::min(count, replays_left), 1, [&](size_t number) {
        --replays_left;
        return fails_after(list_at(number));
      });
    });
  }
  // Otherwise a failure that comes at random would be blamed on an innocent cell.
  for (int i = 0; i < kConfirmations; ++i) {
    if (fails_after({}) || !fails_after(damaging)) return {Diagnosis::kNotRepeated};
  }
  Diagnosis diagnosis{Diagnosis::kDamaged};
  for (const size_t index : damaging) diagnosis.earlier_cells.push_back(history[index].cell);
  return diagnosis;
}

}  // namespace assay
