// Gives each backend and level a process of its own, and finds out when a cell fails only because
// an earlier one damaged that process.
//
// A backend therefore cannot touch another's cells, the oracle or the checkers. Nor can a level
// find another level's answer in memory that the backend reuses.
#ifndef ASSAY_ENGINE_STEPS_EXECUTOR_POOL_H_
#define ASSAY_ENGINE_STEPS_EXECUTOR_POOL_H_

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "assay/engine/options/failure.h"
#include "assay/engine/steps/executor.h"

namespace assay {

// What running a failed cell again, on new processes, has shown.
struct Diagnosis {
  enum Kind {
    // It did not fail, or it fails by itself. The latest trial is the cell's result.
    kOwnResult,
    // It fails only after `earlier_cells`. The first trial is the cell's result.
    kDamaged,
    // It did not fail each time, alone or after the same cells. The first trial is the cell's
    // result.
    kNotRepeated
  };

  Kind kind = kOwnResult;
  std::vector<CellOfCase> earlier_cells;
};

// For one thread.
class ExecutorPool {
 public:
  // Sends the request to the executor, and judges what comes back.
  struct TrialResult {
    bool failed = false;
    // Whether it was a crash or a timeout.
    bool ended_process = false;
    bool over_memory = false;
    double seconds = 0;
  };
  using Trial = std::function<TrialResult(Executor&, const ExecutionRequest&)>;
  using Factory = std::function<std::unique_ptr<Executor>(const std::string& backend)>;

  // Each executor that `start` gives has a new process.
  explicit ExecutorPool(Factory start) : start_(std::move(start)) {}
  // Runs everything on this one executor, in the caller's process, and diagnoses nothing.
  explicit ExecutorPool(Executor& only) : only_(&only), keeps_models_(true) {}
  ExecutorPool(const ExecutorPool&) = delete;
  ExecutorPool& operator=(const ExecutorPool&) = delete;
  ~ExecutorPool();

  // Takes a process that has loaded the backend and run nothing, for the first level to need one.
  void Adopt(const std::string& backend, std::unique_ptr<Executor> executor);

  // Makes one trial of the request, on the process of its backend and level.
  void Try(ExecutionRequest request, const Trial& trial);
  // The same, but if it fails on a process that has run other cells, makes further trials.
  Diagnosis TryAndDiagnose(ExecutionRequest request, const CellOfCase& cell, const Trial& trial);

  // A model is released as soon as it has run, until a checker turns out to need it for longer.
  bool keeps_models() const { return keeps_models_; }
  void KeepModels() { keeps_models_ = true; }

 private:
  struct PastCell {
    CellOfCase cell;
    ExecutionRequest request;
  };

  struct Slot {
    // The backend with its options, and the level.
    std::string key;
    std::unique_ptr<Executor> executor;
    // All that the executor has run, so that it can be replayed.
    std::vector<PastCell> history;
    size_t history_bytes = 0;
    // A second process, which runs only cells that have failed on the first.
    std::unique_ptr<Executor> spare;
    unsigned failures = 0;
    unsigned failures_in_a_row = 0;
  };

  // Trials that are not diagnosed get other processes, since a history must be whole.
  Slot& SlotFor(const ExecutionRequest& request, bool keeps_history);
  Executor& SpareOf(Slot& slot, const std::string& backend, const TrialResult& failure);
  Diagnosis FindDamagingCells(const std::vector<PastCell>& history, const ExecutionRequest& request,
                              const Trial& trial);

  Factory start_;
  Executor* only_ = nullptr;
  bool keeps_models_ = false;
  // By the backend's name.
  std::map<std::string, std::unique_ptr<Executor>> adopted_;
  // The most recently used comes first.
  std::list<Slot> slots_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_EXECUTOR_POOL_H_
