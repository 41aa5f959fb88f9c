// Calls the backend under test in this process.
#ifndef ASSAY_ENGINE_STEPS_LOCAL_EXECUTOR_H_
#define ASSAY_ENGINE_STEPS_LOCAL_EXECUTOR_H_

#include <memory>

#include "assay/base/error.h"
#include "assay/engine/steps/base_host.h"
#include "assay/engine/steps/device_pool.h"
#include "assay/engine/steps/executor.h"

namespace assay {

// The backend gets the very tensors of a request, and may write to them.
class LocalExecutor : public Executor {
 public:
  LocalExecutor(const RunSettings& settings, Registry& registry, DevicePool& devices,
                RunListener& listener)
      : settings_(settings),
        registry_(registry),
        devices_(devices),
        listener_(listener),
        host_(registry, listener) {}

  Execution Execute(ExecutionRequest request) override;

 private:
  void CompileAndRun(const ExecutionRequest& request, Execution& execution);
  // Returns what the backend threw, if anything.
  std::optional<Error> CallBackend(const ExecutionRequest& request, int level, Host& stubs,
                                   Execution& execution);
  void Release();

  const RunSettings& settings_;
  Registry& registry_;
  DevicePool& devices_;
  RunListener& listener_;
  BaseHost host_;
  // The model is declared last, so that it is released while its device is still held.
  HeldDevice device_;
  std::unique_ptr<Executable> executable_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_LOCAL_EXECUTOR_H_
