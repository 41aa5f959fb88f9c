// A compiler's process, from its start to its end.
#ifndef ASSAY_BACKENDS_COMMAND_PROCESS_H_
#define ASSAY_BACKENDS_COMMAND_PROCESS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/backends/command/code_log.h"
#include "assay/backends/command/output_relay.h"
#include "assay/backends/command/protocol.h"
#include "assay/base/subprocess.h"

namespace assay::command {

struct Command {
  // What messages call it.
  std::string label;
  std::vector<std::string> arguments;
  // How many of the arguments are from the option `run`. It is 0 for a Python module.
  size_t run_words = 0;
  // The path of the library for CodeLog.
  std::string preload;

  bool operator==(const Command&) const = default;
};

// Takes what a process prints between calls that have a host.
class StandardError : public Host {
 public:
  void Log(LogLevel level, std::string_view source, std::string_view message) override;
};

// It is killed, with all that it has started, when this object goes or when our own process ends,
// however that ends. One thread at a time may use it.
class Process {
 public:
  // A reply that has started may pause for `stall_seconds`.
  explicit Process(Command command, double stall_seconds = 10);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // Gives it a moment to end by itself.
  ~Process();

  // Logs each line that it prints meanwhile. If it dies or breaks the protocol, this throws, and it
  // is of no more use. `activity` is for that message: "compiling".
  Reply Ask(const Request& request, std::string_view activity, Host& host);

  // Whether it can take a request.
  bool IsAlive();
  // So that the message of a later death has nothing of earlier models.
  void ForgetOutput() { relay_ = {}; }

  // As CodeLog::Read().
  const std::string& UsedCode() { return code_log_.Read(pid()); }

  const Command& command() const { return command_; }
  pid_t pid() const { return program_->pid(); }

 private:
  struct Pipe {
    Pipe();

    Descriptor reader;
    Descriptor writer;
  };

  // Nothing if the process has died, or has closed its end.
  std::optional<Reply> Exchange(const Request& request, Host& host);
  void ReadOutput(Host& host);
  void FinishOutput(Host& host);
  std::optional<ExitStatus> AwaitExit(Host& host);
  void Kill();

  Command command_;
  double stall_seconds_;
  CodeLog code_log_;
  // We keep both ends of these two, so that writing raises no SIGPIPE and reading meets no end.
  Pipe requests_;
  Pipe output_;
  Pipe replies_;
  Pipe lifeline_;
  std::optional<Subprocess> program_;
  std::optional<Subprocess> watcher_;
  bool killed_ = false;
  OutputRelay relay_;
};

}  // namespace assay::command

#endif  // ASSAY_BACKENDS_COMMAND_PROCESS_H_
