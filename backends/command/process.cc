#include "assay/backends/command/process.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <utility>

#include "assay/base/stopwatch.h"
#include "assay/base/text.h"

namespace assay::command {
namespace {

constexpr int kRequestDescriptor = 3;
constexpr int kReplyDescriptor = 4;
constexpr int kTickMilliseconds = 50;
constexpr double kExitSeconds = 2;
constexpr size_t kPipeSize = 1 << 16;

// It joins the program's process group, and reads a pipe that only we can write to. The kernel
// closes that even after `kill -9`. PR_SET_PDEATHSIG would follow a thread, and spare
// grandchildren.
constexpr char kWatcherScript[] = "trap '' HUP INT QUIT TERM; read -r _; kill -s KILL 0";

// Writes what fits of the last piece.
void WriteSome(int descriptor, std::vector<std::string_view>& pieces) {
  const ssize_t count = write(descriptor, pieces.back().data(), pieces.back().size());
  if (count > 0) pieces.back().remove_prefix(count);
  if (pieces.back().empty()) pieces.pop_back();
}

}  // namespace

void StandardError::Log(LogLevel level, std::string_view source, std::string_view message) {
  std::fputs(Printable(LogLine(level, source, message)).c_str(), stderr);
}

Process::Pipe::Pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw Unavailable("cannot make a pipe: ", SystemErrorText());
  reader = Descriptor(ends[0]);
  writer = Descriptor(ends[1]);
}

Process::Process(Command command, double stall_seconds)
    : command_(std::move(command)), stall_seconds_(stall_seconds), code_log_(command_.preload) {
  for (const Descriptor* ours : {&requests_.writer, &output_.reader, &replies_.reader})
    fcntl(ours->get(), F_SETFL, O_NONBLOCK);
  Subprocess::Setup setup{.arguments = command_.arguments,
                          .descriptors = {{STDOUT_FILENO, output_.writer.get()},
                                          {STDERR_FILENO, output_.writer.get()},
                                          {kRequestDescriptor, requests_.reader.get()},
                                          {kReplyDescriptor, replies_.writer.get()}},
                          .group = 0};
  code_log_.AddTo(setup);
  program_.emplace(setup);
  replies_.writer = Descriptor();
  watcher_.emplace(Subprocess::Setup{.arguments = {"/bin/sh", "-c", kWatcherScript},
                                     .descriptors = {{STDIN_FILENO, lifeline_.reader.get()}},
                                     .group = program_->pid()});
}

Process::~Process() {
  if (killed_) return;
  requests_.writer = Descriptor();
  StandardError log;
  AwaitExit(log);
  Kill();
}

// The watcher has not been waited for, so the group's number is still its own.
void Process::Kill() {
  kill(-program_->pid(), SIGKILL);
  killed_ = true;
}

bool Process::IsAlive() { return !killed_ && !program_->Wait({}); }

void Process::ReadOutput(Host& host) {
  char buffer[kPipeSize];
  const ssize_t count = read(output_.reader.get(), buffer, sizeof(buffer));
  if (count > 0) relay_.Add({buffer, static_cast<size_t>(count)}, host);
}

void Process::FinishOutput(Host& host) {
  ReadOutput(host);
  relay_.Flush(host);
}

std::optional<ExitStatus> Process::AwaitExit(Host& host) {
  std::optional<ExitStatus> status;
  for (const Stopwatch waited; !status && waited.seconds() < kExitSeconds;) {
    ReadOutput(host);
    status = program_->Wait(std::chrono::milliseconds(1));
  }
  FinishOutput(host);
  return status;
}

std::optional<Reply> Process::Exchange(const Request& request, Host& host) {
  const std::vector<std::string_view> pieces = request.Pieces();
  std::vector<std::string_view> unsent(pieces.rbegin(), pieces.rend());
  ReplyParser parser;
  for (Stopwatch silence;;) {
    // Before the poll, so that a process which answers and then ends is still heard.
    const bool ended = !IsAlive();
    pollfd events[] = {{replies_.reader.get(), POLLIN, 0},
                       {unsent.empty() ? -1 : requests_.writer.get(), POLLOUT, 0},
                       {output_.reader.get(), POLLIN, 0}};
    const int ready = poll(events, std::size(events), ended ? 0 : kTickMilliseconds);
    if (ready < 0) continue;
    if (ready == 0) relay_.FlushAtPause(host);
    if (events[2].revents != 0) ReadOutput(host);
    if (events[0].revents != 0) {
      char buffer[kPipeSize];
      const ssize_t count = read(replies_.reader.get(), buffer, sizeof(buffer));
      if (count == 0) return std::nullopt;
      if (count < 0) continue;
      if (!unsent.empty()) throw Malformed("it came before the end of the request");
      if (std::optional<Reply> reply = parser.Feed({buffer, static_cast<size_t>(count)}))
        return reply;
      silence = {};
    } else if (ended) {
      // Its own children may be holding the pipe open.
      return std::nullopt;
    } else if (events[1].revents != 0) {
      WriteSome(requests_.writer.get(), unsent);
    } else if (parser.started() && silence.seconds() > stall_seconds_) {
      throw Malformed(StrCat("it stopped for ", stall_seconds_, " s ", parser.Place()));
    }
  }
}

Reply Process::Ask(const Request& request, std::string_view activity, Host& host) {
  if (killed_) throw BackendFailure(command_.label, " has ended, after an earlier failure");
  std::optional<Reply> reply;
  try {
    reply = Exchange(request, host);
  } catch (const Error& error) {
    Kill();
    FinishOutput(host);
    throw error.In(command_.label, ", while ", activity);
  }
  FinishOutput(host);
  if (reply) return std::move(*reply);
  const std::optional<ExitStatus> status = AwaitExit(host);
  Kill();
  std::string message = StrCat(
      command_.label, " ", status ? ToString(*status) : "closed descriptor 4", " while ", activity);
  if (!relay_.last_lines().empty()) message += "\nlast output:";
  for (const std::string& line : relay_.last_lines()) message += "\n  " + line;
  throw Error(ErrorKind::kCrashed, message);
}

}  // namespace assay::command
