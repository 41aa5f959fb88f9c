#include "assay/engine/workers/request_server.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/process/backtrace.h"

namespace assay {
namespace {

Descriptor Inherited(int number) {
  if (fcntl(number, F_SETFD, FD_CLOEXEC) != 0)
    throw InvalidInput("only Assay itself starts a worker");
  return Descriptor(number);
}

void EndIfOverLimit(uint32_t megabytes, RequestServer::MemoryGauge peak_kilobytes,
                    Progress& progress) {
  if (megabytes == 0 || peak_kilobytes() <= uint64_t{megabytes} * 1024) return;
  progress.SetOverMemory();
  kill(getpid(), SIGTERM);  // This prints a backtrace.
  sleep(2);
  _exit(1);
}

}  // namespace

RequestServer::RequestServer(MemoryGauge peak_kilobytes)
    : channel_(Inherited(kChannelDescriptor)),
      progress_(*new Progress(Inherited(kProgressDescriptor))),
      peak_kilobytes_(peak_kilobytes),
      journal_(Inherited(kJournalDescriptor)),
      output_(Descriptor(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0))) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  PrintBacktraceOnDeath();
  // A write then fails, as on a full disk, and is no crash of the cell.
  std::signal(SIGXFSZ, SIG_IGN);
}

// Even `kill -9` of the parent closes its end of the channel, while a cell may hang for ever.
void RequestServer::StartWatchdog() {
  std::thread([limit = settings_.spec.memory_limit, gauge = peak_kilobytes_,
               &progress = progress_] {
    constexpr int kMillisecondsBetweenLooks = 10;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pollfd channel{.fd = kChannelDescriptor, .events = 0, .revents = 0};
    while (poll(&channel, 1, limit > 0 ? kMillisecondsBetweenLooks : -1) <= 0)
      EndIfOverLimit(limit, gauge, progress);
    if (channel.revents & POLLHUP) _exit(1);
  }).detach();
}

std::optional<Message> RequestServer::Receive() {
  std::optional<Message> message = channel_.Next();
  while (!message && channel_.Fill()) message = channel_.Next();
  return message;
}

void RequestServer::Serve() {
  while (std::optional<Message> request = Receive()) {
    if (auto* settings = std::get_if<RunSettings>(&*request)) {
      settings_ = std::move(*settings);
      StartWatchdog();
    } else {
      try {
        Handle(std::move(*request));
      } catch (const Error& error) {
        channel_.Send(Refusal{error.what(), error.kind()});
      }
    }
  }
}

void RequestServer::OnLog(LogLevel level, std::string_view source, std::string_view message) {
  journal_.Append(LogLine(level, source, message));
  logged_ = true;
}

Registry& RequestServer::registry() {
  if (!loaded_) LoadPlugins(settings_, registry_);
  loaded_ = true;
  return registry_;
}

void RequestServer::EnforceMemoryLimit() {
  EndIfOverLimit(settings_.spec.memory_limit, peak_kilobytes_, progress_);
}

// A peak too brief for the watchdog is still blamed on the phase that had it.
void RequestServer::Enter(std::optional<Phase> phase) {
  EnforceMemoryLimit();
  progress_.Enter(phase, timeout_seconds_);
}

void RequestServer::ForgetOutputAndLog() {
  if (lseek(output_.descriptor(), 0, SEEK_END) > 0) output_.Clear();
  if (logged_.exchange(false)) journal_.Clear();
}

}  // namespace assay
