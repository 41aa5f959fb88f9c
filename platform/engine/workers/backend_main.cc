#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "assay/base/process/heap_poison.h"
#include "assay/engine/memory/peak_memory.h"
#include "assay/engine/steps/local_executor.h"
#include "assay/engine/workers/backend_process.h"
#include "assay/engine/workers/request_server.h"
#include "assay/engine/workers/worker_main.h"
#include "assay/plugin/device_fault.h"

namespace assay {
namespace {

class BackendServer : public RequestServer {
 public:
  // A compiler that the backend starts as a program of its own counts toward the limit too.
  BackendServer() : RequestServer(PeakKilobytesWithDescendants) {}

  void OnLog(LogLevel level, std::string_view source, std::string_view message) override {
    RequestServer::OnLog(level, source, message);
    if (source != kDeviceFaultSource) return;
    const std::lock_guard lock(mutex_);
    if (!device_fault_) device_fault_ = message;
  }

 private:
  void AttachDeviceFault(Execution& execution) {
    const std::lock_guard lock(mutex_);
    if (device_fault_) execution.attachments[kDeviceFaultAttachment] = *device_fault_ + "\n";
  }

  void Handle(Message message) override {
    if (const auto* wanted = std::get_if<CatalogRequest>(&message)) {
      Catalog catalog = BuildCatalog(*wanted, settings_, registry());
      EnforceMemoryLimit();
      channel_.Send(std::move(catalog));
      return;
    }
    auto& request = std::get<ExecutionRequest>(message);
    if (request.step == ExecutionRequest::Step::kCompileAndRun) ForgetOutputAndLog();
    if (!executor_) executor_.emplace(Context());
    Execution execution = executor_->Execute(std::move(request));
    AttachDeviceFault(execution);
    EnforceMemoryLimit();
    // Sending the outputs is Assay's time. The phase stays, since freeing them may still crash.
    OnAllowance(kStartSeconds);
    channel_.Send(std::move(execution));
  }

  std::optional<LocalExecutor> executor_;
  // Any of the backend's threads may log.
  std::mutex mutex_;
  std::optional<std::string> device_fault_;
};

}  // namespace

int BackendMain() {
  PoisonNewMemory();
  BackendServer().Serve();
  return 0;
}

}  // namespace assay
