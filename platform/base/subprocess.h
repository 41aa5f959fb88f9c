// Child processes.
#ifndef ASSAY_BASE_SUBPROCESS_H_
#define ASSAY_BASE_SUBPROCESS_H_

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/base/files.h"

namespace assay {

struct ExitStatus {
  // 0 if the process exited by itself, with `code`.
  int signal = 0;
  int code = 0;
};

// "died of SIGSEGV", "exited with status 0".
std::string ToString(const ExitStatus& status);

// Spawned, never forked, since the parent has threads. It stays in the parent's process group, as
// Bazel requires, and is killed with this object.
class Subprocess {
 public:
  struct Setup {
    // The first is the program's path.
    std::vector<std::string> arguments;
    // The parent's descriptor for each number that the child is to have. Its input is empty.
    std::map<int, int> descriptors;
    // These change the environment. A variable without a value is removed.
    std::map<std::string, std::optional<std::string>> environment;
    // Signals that the child starts with blocked.
    std::vector<int> blocked_signals;
    // The process group to join, or 0 for a new one. The parent must then see to its end.
    std::optional<pid_t> group;
  };

  explicit Subprocess(const Setup& setup);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  pid_t pid() const { return pid_; }
  // Does nothing once the process has been waited for.
  void Signal(int signal) const;
  // Nothing if it is still running after that long.
  std::optional<ExitStatus> Wait(std::chrono::milliseconds patience);
  ExitStatus Wait();

 private:
  void Reap(int flags);

  pid_t pid_ = -1;
  std::optional<ExitStatus> status_;
};

// A file in memory that a child appends to, and that outlives the child.
class Capture {
 public:
  Capture();
  // One that was inherited.
  explicit Capture(Descriptor file) : file_(std::move(file)) {}

  int descriptor() const { return file_.get(); }
  void Append(std::string_view text) const;
  // At most the last `limit` bytes.
  std::string Read(size_t limit = 1 << 20) const;
  size_t size() const;
  void Clear() const;

 private:
  Descriptor file_;
};

// Of this process, with links resolved.
std::string ExecutablePath();

}  // namespace assay

#endif  // ASSAY_BASE_SUBPROCESS_H_
