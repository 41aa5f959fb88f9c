#include "assay/sched/worker_process.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "assay/base/error.h"
#include "assay/sched/interrupt.h"
#include "assay/sched/worker_main.h"

namespace assay {
namespace {

using std::chrono::milliseconds;

// How often a waiting runner looks for an interrupt, and at a worker that says nothing.
constexpr int kTickMilliseconds = 50;
// For a worker to print its backtrace, or to exit.
constexpr milliseconds kGrace(5000);
// Keeps a cell that prints in an endless loop from filling the memory.
constexpr size_t kLargestCapture = 16 << 20;

// A GoogleTest program that a backend starts must not take these for its own.
constexpr const char* kTestProtocolVariables[] = {
    "GTEST_SHARD_INDEX",      "GTEST_SHARD_STATUS_FILE",  "GTEST_TOTAL_SHARDS",
    "TESTBRIDGE_TEST_ONLY",   "TEST_PREMATURE_EXIT_FILE", "TEST_SHARD_INDEX",
    "TEST_SHARD_STATUS_FILE", "TEST_TOTAL_SHARDS",        "XML_OUTPUT_FILE"};

}  // namespace

WorkerProcess::WorkerProcess(const std::string& program, const RunSettings& settings) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw Unavailable("cannot start a worker: ", SystemErrorText());
  }
  channel_.emplace(Descriptor(ends[0]));
  const Descriptor theirs(ends[1]);
  // A terminal signals the whole process group, but the runner decides when a worker stops.
  Subprocess::Setup setup{.arguments = {program, kWorkerArgument},
                          .descriptors = {{STDOUT_FILENO, output_.descriptor()},
                                          {STDERR_FILENO, output_.descriptor()},
                                          {kChannelDescriptor, theirs.get()},
                                          {kJournalDescriptor, journal_.descriptor()}},
                          .blocked_signals = {SIGINT, SIGHUP}};
  for (const char* variable : kTestProtocolVariables) setup.environment[variable] = std::nullopt;
  process_.emplace(setup);
  Send(settings);
}

WorkerProcess::~WorkerProcess() {
  channel_->Finish();
  if (InterruptSignal() == 0) process_->Wait(kGrace);
}

Loss WorkerProcess::Abandon(Loss::Cause cause, std::string what) {
  process_->Signal(SIGKILL);
  process_->Wait();
  // SIGTERM to the whole group reaches the workers too, and their death is then no crash.
  if (InterruptSignal() != 0) cause = Loss::kInterrupted;
  return {cause, std::move(what), output_.Read(), journal_.Read()};
}

std::variant<Message, Loss> WorkerProcess::Receive(const Stopwatch& stopwatch, double limit) {
  while (true) {
    try {
      if (std::optional<Message> message = channel_->Next()) return std::move(*message);
    } catch (const Error& error) {
      return Abandon(Loss::kDied, StrCat("sent ", error.what()));
    }
    if (InterruptSignal() != 0) return Abandon(Loss::kInterrupted, "was interrupted");

    pollfd channel{.fd = channel_->descriptor(), .events = POLLIN, .revents = 0};
    if (poll(&channel, 1, kTickMilliseconds) > 0) {
      if (channel_->Fill()) continue;
      const std::optional<ExitStatus> status = process_->Wait(kGrace);
      return Abandon(Loss::kDied, status ? ToString(*status) : "closed its channel to the runner");
    }
    // A child of the worker may be holding the channel open.
    if (const std::optional<ExitStatus> status = process_->Wait(milliseconds(0))) {
      if (poll(&channel, 1, 0) > 0) continue;
      return Abandon(Loss::kDied, ToString(*status));
    }
    for (const Capture* capture : {&output_, &journal_}) {
      if (capture->size() > kLargestCapture) capture->Clear();
    }
    if (limit > 0 && stopwatch.seconds() > limit) {
      process_->Signal(SIGTERM);  // It prints where it is stuck.
      process_->Wait(kGrace);
      return Abandon(Loss::kTimedOut, StrCat("was stopped after ", limit, " s"));
    }
  }
}

}  // namespace assay
