// A worker's handle on the process in which one backend runs.
#ifndef ASSAY_ENGINE_WORKERS_BACKEND_PROCESS_H_
#define ASSAY_ENGINE_WORKERS_BACKEND_PROCESS_H_

#include <memory>
#include <string>

#include "assay/engine/steps/executor.h"
#include "assay/engine/steps/listener.h"
#include "assay/engine/workers/worker_process.h"

namespace assay {

// An execution with this attachment is the last of its process. It has the backend's words.
inline constexpr char kDeviceFaultAttachment[] = "device_fault.txt";

class BackendProcess : public Executor {
 public:
  // `listener` is the worker's, and hears when the process waits for a device.
  BackendProcess(const RunSettings& settings, RunListener& listener)
      : process_(settings, kBackendArgument), listener_(listener) {}

  WorkerProcess& process() { return process_; }

  Execution Execute(ExecutionRequest request) override;
  std::string Output() override { return process_.Output(); }
  bool IsAlive() const override { return alive_; }
  void Dismiss() override { process_.Dismiss(); }

 private:
  WorkerProcess process_;
  RunListener& listener_;
  bool alive_ = true;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_BACKEND_PROCESS_H_
