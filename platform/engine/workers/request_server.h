// What a worker and a backend's process have in common: they read their parent's requests, tell it
// what they are doing, and end when it does.
#ifndef ASSAY_ENGINE_WORKERS_REQUEST_SERVER_H_
#define ASSAY_ENGINE_WORKERS_REQUEST_SERVER_H_

#include <atomic>
#include <cstdint>

#include "assay/base/subprocess.h"
#include "assay/engine/steps/context.h"
#include "assay/engine/workers/channel.h"
#include "assay/engine/workers/progress.h"

namespace assay {

class RequestServer : public RunListener {
 public:
  using MemoryGauge = uint64_t (*)();

  // Takes over the descriptors that WorkerProcess gave this process, and throws if there are none.
  explicit RequestServer(MemoryGauge peak_kilobytes);

  // Returns when the parent has no more requests.
  void Serve();

  void OnPhase(Phase phase) override { Enter(phase); }
  void OnDetail(std::string_view text) override { progress_.SetDetail(text); }
  void OnTimeout(double seconds) override { timeout_seconds_ = seconds; }
  void OnDevice(const Device& device) override { progress_.SetDevice(device); }
  void OnAllowance(double seconds) override { progress_.Allow(seconds); }
  void OnWaiting(const std::string& /*backend*/, bool waiting) override {
    progress_.SetWaiting(waiting);
  }
  void OnLog(LogLevel level, std::string_view source, std::string_view message) override;
  std::string Output() override { return output_.Read(); }

 protected:
  // Sends its own answers. An Error that it throws becomes a Refusal.
  virtual void Handle(Message request) = 0;

  // Waits for the parent's next message. Returns nothing if there are no more.
  std::optional<Message> Receive();
  // Each of these loads the plugins at first use.
  Registry& registry();
  RunContext Context(ExecutorPool* executors = nullptr) {
    return {settings_, registry(), devices_, *this, host_, executors};
  }
  // No phase means between two pieces of work. Ends the process if it has exceeded its memory.
  void Enter(std::optional<Phase> phase);
  void EnforceMemoryLimit();
  void ForgetOutputAndLog();

  Channel channel_;
  // It is never freed, since the watchdog outlives this object.
  Progress& progress_;
  RunSettings settings_;

 private:
  void StartWatchdog();

  const MemoryGauge peak_kilobytes_;
  // The log goes where the parent can still read it after a crash.
  Capture journal_;
  std::atomic<bool> logged_ = false;
  Capture output_;
  Registry registry_;
  BaseHost host_{registry_, *this};
  DevicePool devices_;
  bool loaded_ = false;
  double timeout_seconds_ = 0;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_REQUEST_SERVER_H_
