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

// A diagnosis says what happened when a failed cell ran again on new processes.
struct Diagnosis {
  enum Kind {
    // It did not fail, or it fails by itself. The latest attempt is the cell's result.
    kOwnResult,
    // It fails only after `earlier_cells`. The first attempt is the cell's result.
    kDamaged,
    // It did not fail each time, alone or after the same cells. The first attempt is the cell's
    // result.
    kNotRepeated
  };

  Kind kind = kOwnResult;
  std::vector<CellOfCase> earlier_cells;
};

// One thread at a time may use it.
class ExecutorPool {
 public:
  struct AttemptResult {
    bool failed = false;
    // This is true for a crash or a timeout.
    bool ended_process = false;
    bool over_memory = false;
    double seconds = 0;
  };
  // An attempt sends the request to the executor, and judges what comes back.
  using Attempt = std::function<AttemptResult(Executor&, const ExecutionRequest&)>;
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

  // Makes an attempt on the process of the request's backend and level. If that fails on a process
  // that has run other cells, it makes further attempts. Trials have processes of their own.
  Diagnosis Run(ExecutionRequest request, const CellOfCase& cell, bool is_trial,
                const Attempt& attempt);

  // A model is released as soon as it has run, until a checker turns out to need it for longer.
  bool keeps_models() const { return keeps_models_; }
  void KeepModels() { keeps_models_ = true; }

 private:
  struct PastCell {
    CellOfCase cell;
    ExecutionRequest request;
  };

  struct Slot {
    // The key has the backend with its options, and the level.
    std::string key;
    std::unique_ptr<Executor> executor;
    // All that the executor has run is kept, so that it can be replayed.
    std::vector<PastCell> history;
    size_t history_bytes = 0;
    // This second process runs only cells that have failed on the first.
    std::unique_ptr<Executor> spare;
    unsigned failures = 0;
    unsigned failures_in_a_row = 0;
  };

  Slot& SlotFor(const ExecutionRequest& request, bool is_trial);
  Executor& SpareOf(Slot& slot, const std::string& backend, const AttemptResult& failure);
  Diagnosis FindDamagingCells(const std::vector<PastCell>& history, const ExecutionRequest& request,
                              const Attempt& attempt);

  Factory start_;
  Executor* only_ = nullptr;
  bool keeps_models_ = false;
  // The key is the backend's name.
  std::map<std::string, std::unique_ptr<Executor>> adopted_;
  // The most recently used comes first.
  std::list<Slot> slots_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_EXECUTOR_POOL_H_
