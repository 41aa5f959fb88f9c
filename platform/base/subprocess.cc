#include "assay/base/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "assay/base/error.h"

namespace assay {
namespace {

std::vector<std::string> EnvironmentFor(const Subprocess::Setup& setup) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!setup.environment.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : setup.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::string ToString(const ExitStatus& status) {
  if (status.signal == 0) return StrCat("exited with status ", status.code);
  const std::map<int, const char*> names = {
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGILL, "SIGILL"},
      {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"}, {SIGTERM, "SIGTERM"}, {SIGTRAP, "SIGTRAP"}};
  if (names.contains(status.signal)) return StrCat("died of ", names.at(status.signal));
  return StrCat("died of signal ", status.signal);
}

Subprocess::Subprocess(const Setup& setup) {
  // Copied out of the way first, or one could land on another that is still to be moved.
  const int highest = setup.descriptors.empty() ? 0 : setup.descriptors.rbegin()->first;
  std::vector<Descriptor> copies;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  int error = 0;
  for (const auto& [theirs, ours] : setup.descriptors) {
    const int copy = copies.emplace_back(fcntl(ours, F_DUPFD_CLOEXEC, highest + 1)).get();
    if (copy < 0) error = errno;
    posix_spawn_file_actions_adddup2(&actions, copy, theirs);
  }

  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : setup.blocked_signals) sigaddset(&blocked, signal);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setpgroup(&attributes, setup.group.value_or(0));
  constexpr short kFlags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  posix_spawnattr_setflags(&attributes, setup.group ? kFlags | POSIX_SPAWN_SETPGROUP : kFlags);

  const std::vector<std::string> environment = EnvironmentFor(setup);
  if (error == 0) {
    error = posix_spawnp(&pid_, setup.arguments.at(0).c_str(), &actions, &attributes,
                         Pointers(setup.arguments).data(), Pointers(environment).data());
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Unavailable("cannot start ", setup.arguments[0], ": ",
                      std::generic_category().message(error));
  }
}

Subprocess::~Subprocess() {
  Signal(SIGKILL);
  Reap(0);
}

void Subprocess::Signal(int signal) const {
  if (!status_) kill(pid_, signal);
}

void Subprocess::Reap(int flags) {
  while (!status_) {
    int raw = 0;
    const pid_t ended = waitpid(pid_, &raw, flags);
    if (ended == 0) return;
    if (ended < 0 && errno == EINTR) continue;
    // If SIGCHLD is ignored, the status is lost.
    if (ended < 0) status_ = {.code = -1};
    if (ended > 0)
      status_ = WIFSIGNALED(raw) ? ExitStatus{WTERMSIG(raw)} : ExitStatus{0, WEXITSTATUS(raw)};
  }
}

std::optional<ExitStatus> Subprocess::Wait(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (Reap(WNOHANG); !status_ && std::chrono::steady_clock::now() < deadline; Reap(WNOHANG)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return status_;
}

ExitStatus Subprocess::Wait() {
  Reap(0);
  return *status_;
}

Capture::Capture() : file_(memfd_create("assay", MFD_CLOEXEC)) {
  if (file_.get() < 0 || fcntl(file_.get(), F_SETFL, O_APPEND) != 0) {
    throw Unavailable("cannot make a file in memory: ", SystemErrorText());
  }
}

void Capture::Append(std::string_view text) const { std::ignore = WriteAll(file_.get(), text); }
void Capture::Clear() const { std::ignore = ftruncate(file_.get(), 0); }

size_t Capture::size() const {
  struct stat status{};
  return fstat(file_.get(), &status) == 0 ? status.st_size : 0;
}

std::string Capture::Read(size_t limit) const {
  const size_t end = size();
  std::string text(std::min(end, limit), '\0');
  text.resize(
      std::max<ssize_t>(0, pread(file_.get(), text.data(), text.size(), end - text.size())));
  return text;
}

std::string ExecutablePath() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace assay
