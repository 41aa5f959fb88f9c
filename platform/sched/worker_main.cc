#include "assay/sched/worker_main.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "assay/base/error.h"
#include "assay/base/subprocess.h"
#include "assay/run/case_runner.h"
#include "assay/sched/backtrace.h"
#include "assay/sched/channel.h"

namespace assay {
namespace {

// Even `kill -9` of the runner closes its end of the channel, while a cell may hang for ever.
void ExitWithTheRunner() {
  std::thread([] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pollfd channel{.fd = kChannelDescriptor, .events = 0, .revents = 0};
    while (poll(&channel, 1, -1) <= 0) continue;
    if (channel.revents & POLLHUP) _exit(1);
  }).detach();
}

class Worker : public RunListener {
 public:
  void Serve() {
    while (true) {
      if (const std::optional<Message> request = channel_.Next()) {
        Handle(*request);
      } else if (!channel_.Fill()) {
        return;
      }
    }
  }

  void OnPhase(Phase phase) override { channel_.Send(phase); }

  void OnLog(LogLevel level, std::string_view source, std::string_view message) override {
    journal_.Append(LogLine(level, source, message));
  }

  std::string Output() override { return output_.Read(); }

  void OnResult(const Result& result) override {
    output_.Clear();
    journal_.Clear();
    channel_.Send(result);
  }

 private:
  void Handle(const Message& request) {
    if (const auto* settings = std::get_if<RunSettings>(&request)) {
      settings_ = *settings;
      return;
    }
    try {
      if (!loaded_) LoadPlugins(settings_, registry_);
      loaded_ = true;
      if (const auto* wanted = std::get_if<CatalogRequest>(&request)) {
        channel_.Send(BuildCatalog(*wanted, settings_, registry_));
      } else {
        RunCase(std::get<CaseJob>(request), settings_, registry_, *this);
        channel_.Send(Done());
      }
    } catch (const Error& error) {
      channel_.Send(Refusal{error.what()});
    }
  }

  Channel channel_{Descriptor(kChannelDescriptor)};
  // The log goes where the runner can still read it after a crash.
  Capture journal_{Descriptor(kJournalDescriptor)};
  Capture output_{Descriptor(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0))};
  RunSettings settings_;
  Registry registry_;
  bool loaded_ = false;
};

}  // namespace

int WorkerMain() {
  for (const int descriptor : {kChannelDescriptor, kJournalDescriptor}) {
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0)
      throw InvalidInput("only Assay itself starts a worker");
  }
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  PrintBacktraceOnDeath();
  ExitWithTheRunner();
  Worker().Serve();
  return 0;
}

}  // namespace assay
