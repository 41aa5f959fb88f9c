#include "assay/engine/workers/backend_process.h"

#include <utility>

namespace assay {

Execution BackendProcess::Execute(ExecutionRequest request) {
  listener_.OnPhase(Phase::kAwaitBackend);
  const std::string backend = request.backend.name;
  const double timeout_seconds = request.timeout_seconds;
  const char* purpose =
      request.step == ExecutionRequest::Step::kRunOtherModel ? "with inner values exposed, " : "";
  process_.Send(std::move(request), timeout_seconds);
  bool waiting = false;
  const auto set_waiting = [&](bool now) {
    if (std::exchange(waiting, now) != now) listener_.OnWaiting(backend, now);
  };
  auto answer = process_.Receive([&](const Progress::Snapshot& progress) {
    set_waiting(progress.waiting);
    if (progress.phase) listener_.OnDetail(purpose + DescribeActivity(progress));
    return true;
  });
  set_waiting(false);

  Message* message = std::get_if<Message>(&answer);
  if (auto* execution = std::get_if<Execution>(message)) {
    // The process must be gone before another tries the device, and its clean-up could hang.
    if (execution->attachments.contains(kDeviceFaultAttachment)) {
      alive_ = false;
      process_.Abandon(ProcessLoss::kStopped, "was retired");
    }
    return std::move(*execution);
  }
  if (const auto* refusal = std::get_if<Refusal>(message))
    throw Error(refusal->kind, refusal->reason);
  alive_ = false;
  return ExecutionOf(message ? process_.Abandon(ProcessLoss::kDied, "answered out of turn")
                             : std::get<ProcessLoss>(answer));
}

}  // namespace assay
