#include "assay/sched/worker_main.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "assay/base/error.h"
#include "assay/base/subprocess.h"
#include "assay/run/case_runner.h"
#include "assay/run/errand_runner.h"
#include "assay/sched/backtrace.h"
#include "assay/sched/channel.h"
#include "assay/sched/progress.h"

namespace assay {
namespace {

// The most that this process has had resident. getrusage() would count the runner's too.
uint64_t PeakKilobytes() {
  constexpr char kLabel[] = "VmHWM:";
  char status[4096] = {};
  const Descriptor file(open("/proc/self/status", O_RDONLY | O_CLOEXEC));
  if (read(file.get(), status, sizeof(status) - 1) <= 0) return 0;
  const char* line = std::strstr(status, kLabel);
  return line ? std::strtoull(line + std::strlen(kLabel), nullptr, 10) : 0;
}

// A limit on address space would instead stop code that reserves far more than it touches.
void EnforceMemoryLimit(uint32_t megabytes, Progress& progress) {
  if (megabytes == 0 || PeakKilobytes() <= uint64_t{megabytes} * 1024) return;
  progress.SetOverMemory();
  kill(getpid(), SIGTERM);  // For a backtrace.
  sleep(2);
  _exit(1);
}

// Even `kill -9` of the runner closes its end of the channel, while a cell may hang for ever.
void StartWatchdog(uint32_t memory_limit, Progress& progress) {
  std::thread([memory_limit, &progress] {
    constexpr int kMillisecondsBetweenLooks = 10;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pollfd channel{.fd = kChannelDescriptor, .events = 0, .revents = 0};
    while (poll(&channel, 1, memory_limit > 0 ? kMillisecondsBetweenLooks : -1) <= 0)
      EnforceMemoryLimit(memory_limit, progress);
    if (channel.revents & POLLHUP) _exit(1);
  }).detach();
}

class Worker : public RunListener {
 public:
  void Serve() {
    while (true) {
      if (std::optional<Message> request = channel_.Next()) {
        Handle(*request);
      } else if (!channel_.Fill()) {
        return;
      }
    }
  }

  void OnPhase(Phase phase) override { Enter(phase); }
  void OnTimeout(double seconds) override { timeout_seconds_ = seconds; }
  void OnDevice(const Device& device) override { progress_.SetDevice(device); }
  void OnAllowance(double seconds) override { progress_.Allow(seconds); }
  void OnWaiting(bool waiting) override { progress_.SetWaiting(waiting); }

  void OnFacts(const CaseFacts& facts) override {
    if (facts != facts_) channel_.Send(facts_ = facts);
  }

  void OnLog(LogLevel level, std::string_view source, std::string_view message) override {
    journal_.Append(LogLine(level, source, message));
    logged_ = true;
  }

  std::string Output() override { return output_.Read(); }

  bool OnResult(Result result) override {
    EndWork();
    failed_ |= FailsTheRun(result.status);
    return channel_.Send(std::move(result));
  }

 private:
  // A peak too brief for the watchdog is still blamed on the phase that had it.
  void Enter(std::optional<Phase> phase) {
    EnforceMemoryLimit(settings_.memory_limit, progress_);
    progress_.Enter(phase, timeout_seconds_);
  }

  void EndWork() {
    Enter(std::nullopt);
    if (lseek(output_.descriptor(), 0, SEEK_END) > 0) output_.Clear();
    if (logged_.exchange(false)) journal_.Clear();
  }

  void RunBatch(const Batch& batch) {
    settings_.threads = batch.threads;
    failed_ = false;
    for (const CaseJob& job : batch.jobs) {
      facts_ = {};
      RunCase(job, settings_, registry_, devices_, *this);
      // After a failure the runner may want a retry, or no more.
      if (failed_ || !progress_.ClaimJob()) break;
      channel_.Send(Done{.goes_on = true});
    }
    // Before the runner can hear of the end, and send another.
    progress_.Wake();
    channel_.Send(Done());
  }

  void Handle(Message& request) {
    if (const auto* settings = std::get_if<RunSettings>(&request)) {
      settings_ = *settings;
      StartWatchdog(settings_.memory_limit, progress_);
      return;
    }
    try {
      if (!loaded_) LoadPlugins(settings_, registry_);
      loaded_ = true;
      if (const auto* wanted = std::get_if<CatalogRequest>(&request)) {
        Catalog catalog = BuildCatalog(*wanted, settings_, registry_);
        EnforceMemoryLimit(settings_.memory_limit, progress_);
        channel_.Send(std::move(catalog));
      } else if (auto* errand = std::get_if<Errand>(&request)) {
        Answer answer = errands_.Run(std::move(*errand), settings_, registry_, devices_, *this);
        EndWork();
        channel_.Send(std::move(answer));
      } else {
        RunBatch(std::get<Batch>(request));
      }
    } catch (const Error& error) {
      channel_.Send(Refusal{error.what(), error.kind()});
    }
  }

  Channel channel_{Descriptor(kChannelDescriptor)};
  // The log goes where the runner can still read it after a crash.
  Capture journal_{Descriptor(kJournalDescriptor)};
  std::atomic<bool> logged_ = false;
  Capture output_{Descriptor(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0))};
  // Never freed, since the watchdog outlives this object.
  Progress& progress_ = *new Progress(Descriptor(kProgressDescriptor));
  RunSettings settings_;
  Registry registry_;
  bool loaded_ = false;
  DevicePool devices_;
  ErrandRunner errands_;
  double timeout_seconds_ = 0;
  // In this batch.
  bool failed_ = false;
  // What the runner was last told.
  CaseFacts facts_;
};

}  // namespace

int WorkerMain() {
  for (const int descriptor : {kChannelDescriptor, kJournalDescriptor, kProgressDescriptor}) {
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0)
      throw InvalidInput("only Assay itself starts a worker");
  }
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  PrintBacktraceOnDeath();
  // A write then fails, as on a full disk, and is no crash of the cell.
  std::signal(SIGXFSZ, SIG_IGN);
  Worker().Serve();
  return 0;
}

}  // namespace assay
