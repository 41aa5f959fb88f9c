// Runs one case: fake, ask the oracle, and then for each cell stub, compile, execute and check.
#ifndef ASSAY_RUN_CASE_RUNNER_H_
#define ASSAY_RUN_CASE_RUNNER_H_

#include <string_view>

#include "assay/plugin/registry.h"
#include "assay/run/job.h"
#include "assay/run/result.h"

namespace assay {

// Hears of each step before it is taken, since the process may not survive it.
class RunListener {
 public:
  virtual ~RunListener() = default;

  // Belongs to the first cell that has no result yet or, before kPasses ends, to all of them.
  virtual void OnPhase(Phase phase) = 0;
  // Any thread may call it.
  virtual void OnLog(LogLevel level, std::string_view source, std::string_view message) = 0;
  // What the process has printed during this cell, if that is known.
  virtual std::string Output() = 0;
  // Once for each cell, in order.
  virtual void OnResult(const Result& result) = 0;
};

// Whatever the case or a plugin throws ends up in a result.
void RunCase(const CaseJob& job, const RunSettings& settings, Registry& registry,
             RunListener& listener);

}  // namespace assay

#endif  // ASSAY_RUN_CASE_RUNNER_H_
