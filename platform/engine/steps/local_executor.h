// Calls the backend under test in this process.
#ifndef ASSAY_ENGINE_STEPS_LOCAL_EXECUTOR_H_
#define ASSAY_ENGINE_STEPS_LOCAL_EXECUTOR_H_

#include <memory>

#include "assay/base/error.h"
#include "assay/engine/steps/context.h"
#include "assay/engine/steps/executor.h"

namespace assay {

// The backend gets the very tensors of a request, and may write to them.
class LocalExecutor : public Executor {
 public:
  explicit LocalExecutor(const RunContext& context) : context_(context) {}

  Execution Execute(ExecutionRequest request) override;

 private:
  void CompileAndRun(ExecutionRequest& request, Execution& execution);
  // Puts the fed inputs into the request. Returns what the backend threw, if anything.
  std::optional<Error> CallBackend(ExecutionRequest& request, Host& stubs, Execution& execution);
  // Runs the compiled model again and again, without stubs.
  Timing TimeRepeats(const ValueSets& input_sets, double first_run_seconds);
  void Release();

  const RunContext context_;
  // The model is declared last, so that it is released while its device is still held.
  std::optional<CompileTarget> target_;
  std::unique_ptr<Executable> executable_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_LOCAL_EXECUTOR_H_
