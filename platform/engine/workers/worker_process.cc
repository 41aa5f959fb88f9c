#include "assay/engine/workers/worker_process.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/process/backtrace.h"
#include "assay/base/process/interrupt.h"
#include "assay/base/process/test_variables.h"
#include "assay/engine/steps/listener.h"

namespace assay {
namespace {

using std::chrono::milliseconds;

// A waiting runner checks this often for an interrupt, and for a worker that has died or hangs.
constexpr int kTickMilliseconds = 50;
// This is so short that the results of the quickest cells fit into the channel meanwhile.
constexpr int kNapMilliseconds = 5;
// A worker gets this long to print its backtrace, or to exit.
constexpr milliseconds kGrace(5000);
// Keeps a cell that prints in an endless loop from filling the memory.
constexpr size_t kLargestCapture = 16 << 20;

std::string ToString(Phase phase) {
  constexpr const char* kNames[] = {
      "loading the case",        "faking",    "running the oracle", "applying passes",
      "waiting for the backend", "compiling", "compiling",          "running",
      "releasing the model",     "checking",  "saving the failure"};
  return kNames[static_cast<int>(phase)];
}

Status StatusOf(const ProcessLoss& loss) {
  return loss.cause == ProcessLoss::kTimedOut ? Status::kTimeout : Status::kCrash;
}

// The message says what happened, and gives the last line printed and the top of the backtrace.
std::string MessageOf(const ProcessLoss& loss) {
  const std::optional<Phase> phase = loss.progress.phase;
  return StrCat("the worker ", loss.what, " while ", phase ? ToString(*phase) : "starting",
                LinesOf(FindLastWords(loss.output)));
}

}  // namespace

std::string DescribeActivity(const Progress::Snapshot& progress) {
  if (progress.waiting) return "waiting for a device or for memory";
  // A worker that waits for its backend has that one's activity as its detail.
  if (progress.phase == Phase::kAwaitBackend && !progress.detail.empty()) return progress.detail;
  const std::string phase = progress.phase ? ToString(*progress.phase) : "starting";
  const bool adds_nothing =
      progress.detail.empty() || progress.detail == "compile" || progress.detail == "run";
  return adds_nothing ? phase : StrCat(phase, ": ", progress.detail);
}

void DescribeLoss(const ProcessLoss& loss, Result& result) {
  result.message = MessageOf(loss);
  result.seconds = loss.progress.seconds;
  if (loss.progress.phase == Phase::kPasses) {
    result.status = StatusOf(loss);
  } else if (loss.progress.phase == Phase::kSave) {
    result.status = Status::kError;
    result.message.insert(0, "the cell failed, and then ");
  } else {
    result.status = Status::kInconclusive;
    result.message.insert(0, "not the backend's fault: ");
  }
}

Execution ExecutionOf(const ProcessLoss& loss) {
  Execution execution{
      .status = StatusOf(loss),
      .message = MessageOf(loss),
      .over_memory = loss.cause == ProcessLoss::kOverMemory,
      .compiled = loss.progress.phase == Phase::kPrepare || loss.progress.phase == Phase::kRun,
      .attachments = {{"log.txt", loss.log}, {"output.txt", loss.output}},
      .seconds = loss.progress.seconds};
  if (!loss.progress.device.name.empty()) execution.device = loss.progress.device;
  return execution;
}

WorkerProcess::WorkerProcess(const RunSettings& settings, const char* argument)
    : memory_limit_(settings.spec.memory_limit) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw Unavailable("cannot start a worker: ", SystemErrorText());
  }
  channel_.emplace(Descriptor(ends[0]));
  // A process that is stuck between two cells reads nothing, and must not hold up a large message.
  const timeval longest_write{.tv_sec = static_cast<time_t>(kStartSeconds), .tv_usec = 0};
  setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &longest_write, sizeof(longest_write));
  const Descriptor theirs(ends[1]);
  // A terminal signals the whole process group, but the runner decides when a worker stops.
  Subprocess::Setup setup{.arguments = {settings.executable, argument},
                          .descriptors = {{STDOUT_FILENO, output_.descriptor()},
                                          {STDERR_FILENO, output_.descriptor()},
                                          {kChannelDescriptor, theirs.get()},
                                          {kJournalDescriptor, journal_.descriptor()},
                                          {kProgressDescriptor, progress_.descriptor()}},
                          .blocked_signals = {SIGINT, SIGHUP}};
  for (const char* variable : kTestProtocolVariables) setup.environment[variable] = std::nullopt;
  // Compilers free small blocks by the hundred, and glibc keeps only 7 of a size at hand.
  if (std::getenv("GLIBC_TUNABLES") == nullptr)
    setup.environment["GLIBC_TUNABLES"] = "glibc.malloc.tcache_count=500";
  process_.emplace(setup);
  channel_->Send(settings);
}

WorkerProcess::~WorkerProcess() {
  Dismiss();
  if (!busy_ && InterruptSignal() == 0) process_->Wait(kGrace);
}

void WorkerProcess::Send(Message message, double timeout_seconds) {
  progress_.Enter(std::nullopt, timeout_seconds);
  const auto* batch = std::get_if<Batch>(&message);
  in_batch_ = batch != nullptr;
  if (batch) progress_.OfferJobs(batch->jobs.size() - 1);
  busy_ = true;
  channel_->Send(std::move(message));
}

ProcessLoss WorkerProcess::Abandon(ProcessLoss::Cause cause, std::string what) {
  process_->Signal(SIGKILL);
  process_->Wait();
  Progress::Snapshot progress = progress_.Read();
  if (progress.over_memory && cause == ProcessLoss::kDied) {
    cause = ProcessLoss::kOverMemory;
    what = StrCat("used more than ", memory_limit_, " MB of memory");
  }
  // SIGTERM to the whole group reaches the workers too, and their death is then no crash.
  if (InterruptSignal() != 0) cause = ProcessLoss::kStopped;
  return {cause, std::move(what), output_.Read(), journal_.Read(), std::move(progress)};
}

std::variant<Message, ProcessLoss> WorkerProcess::Receive(const KeepWaiting& keep_waiting) {
  while (true) {
    try {
      if (std::optional<Message> message = channel_->Next()) {
        const auto* done = std::get_if<Done>(&*message);
        busy_ = done ? done->goes_on : in_batch_ && !std::holds_alternative<Refusal>(*message);
        return std::move(*message);
      }
    } catch (const Error& error) {
      return Abandon(ProcessLoss::kDied, StrCat("sent ", error.what()));
    }
    if (!keep_waiting(progress_.Read())) return Abandon(ProcessLoss::kStopped, "was interrupted");

    pollfd channel{.fd = channel_->descriptor(), .events = POLLIN, .revents = 0};
    if (in_batch_ && poll(&channel, 1, 0) == 0) progress_.Nap(kNapMilliseconds);
    if (poll(&channel, 1, kTickMilliseconds) > 0) {
      if (channel_->Fill()) continue;
      const std::optional<ExitStatus> status = process_->Wait(kGrace);
      return Abandon(ProcessLoss::kDied,
                     status ? ToString(*status) : "closed its channel to the runner");
    }
    // A child of the worker may be holding the channel open.
    if (const std::optional<ExitStatus> status = process_->Wait(milliseconds(0))) {
      if (poll(&channel, 1, 0) > 0) continue;
      return Abandon(ProcessLoss::kDied, ToString(*status));
    }
    for (const Capture* capture : {&output_, &journal_}) {
      if (capture->size() > kLargestCapture) capture->Clear();
    }
    // With no result unread, what the worker is doing belongs to the first cell without one.
    if (const Progress::Snapshot progress = progress_.Read();
        progress.overdue() && poll(&channel, 1, 0) == 0) {
      process_->Signal(SIGTERM);  // It prints where it is stuck.
      process_->Wait(kGrace);
      ProcessLoss loss = Abandon(ProcessLoss::kTimedOut,
                                 StrCat("was stopped after ", progress.timeout_seconds, " s"));
      loss.progress = progress;
      return loss;
    }
  }
}

Catalog WorkerProcess::ReceiveCatalog(const RunSettings& settings) {
  auto answer = Receive([](const Progress::Snapshot&) { return InterruptSignal() == 0; });
  if (const auto* loss = std::get_if<ProcessLoss>(&answer)) {
    const auto [line, frames] = FindLastWords(loss->output);
    const std::string hint = frames.empty() ? line : "in " + frames.front();
    throw Unavailable("a worker ", loss->what, " while loading the plugins ",
                      StrJoin(settings.spec.plugins, ", "), hint.empty() ? "" : ": ", hint);
  }
  Message& message = std::get<Message>(answer);
  if (const auto* refusal = std::get_if<Refusal>(&message)) throw InvalidInput(refusal->reason);
  return std::get<Catalog>(std::move(message));
}

}  // namespace assay
