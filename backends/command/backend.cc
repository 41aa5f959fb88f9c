#include "assay/backends/command/backend.h"

#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "assay/backends/command/command_line.h"
#include "assay/backends/command/program_digest.h"
#include "assay/base/text.h"
#include "assay/plugin/converted_model.h"

namespace assay::command {
namespace {

// An axis of options may have any number of values, each with a process of its own.
constexpr size_t kMostIdle = 8;

}  // namespace

struct CommandBackend::Compiler {
  Compiler(const Command& command, Host& host) : process(command) {
    const Reply reply = process.Ask(Request::Describe(), "starting", host);
    try {
      description = ReadDescription(reply);
    } catch (const Error& error) {
      // Never Unsupported, which would excuse every cell.
      throw Unavailable(command.label, ": ", error.what());
    }
    // The log must be read before a file that the process has started with can change.
    process.UsedCode();
    // The Python adapter has put a digest there itself.
    if (command.run_words == 0) return;
    std::string& version = description.traits.version;
    version += StrCat(version.empty() ? "" : " ", "(build ", ProgramDigest(process), ")");
  }

  Process process;
  Description description;
};

// The use of an idle compiler, or else of a new one.
class CommandBackend::Loan {
 public:
  Loan(CommandBackend& backend, const Options& options, Host& host) : backend_(backend) {
    Command command = CommandOf(options, backend.adapter_);
    command.preload = backend.preload_;
    do {
      compiler_ = TakeIdle(command);
    } while (compiler_ && !compiler_->process.IsAlive());
    if (!compiler_) compiler_ = std::make_unique<Compiler>(command, host);
  }
  Loan(CommandBackend& backend, const Options& options, Host&& host)
      : Loan(backend, options, host) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  ~Loan() {
    if (!compiler_->process.IsAlive()) return;
    compiler_->process.ForgetOutput();
    const std::lock_guard lock(backend_.mutex_);
    auto& idle = backend_.idle_;
    idle.push_back(std::move(compiler_));
    if (idle.size() <= kMostIdle) return;
    // It is dismissed once the lock is free.
    compiler_ = std::move(idle.front());
    idle.erase(idle.begin());
  }

  Process& process() const { return compiler_->process; }
  const Description& description() const { return compiler_->description; }

 private:
  std::unique_ptr<Compiler> TakeIdle(const Command& command) const {
    const std::lock_guard lock(backend_.mutex_);
    auto& idle = backend_.idle_;
    for (auto place = idle.begin(); place != idle.end(); ++place) {
      if ((*place)->process.command() != command) continue;
      std::unique_ptr<Compiler> found = std::move(*place);
      idle.erase(place);
      return found;
    }
    return nullptr;
  }

  CommandBackend& backend_;
  std::unique_ptr<Compiler> compiler_;
};

class CommandBackend::CompiledModel : public Executable {
 public:
  CompiledModel(CommandBackend& backend, const Model& model, const CompileOptions& options,
                Host& host)
      : loan_(backend, options.options, host), inputs_(model.graph().inputs.size()) {
    const Description& description = loan_.description();
    if (options.device < 0 || options.device >= std::ssize(description.devices))
      throw InvalidInput("there is no device ", options.device);
    const ProfileRange range(host, "compile");
    const Request request = Request::Compile(
        model, options, description.devices[options.device].name, description.weights_apart);
    const Reply reply = loan_.process().Ask(request, "compiling", host);
    // A model that compiles has its code logged when it runs.
    if (reply.empty() || reply.front().name != "ok") LogUsedCode(host);
    RequireOk(reply);
  }

  // The device's lease may end next, so this waits for the answer.
  ~CompiledModel() override {
    if (!loan_.process().IsAlive()) return;
    StandardError log;
    try {
      RequireOk(loan_.process().Ask(Request::Release(), "releasing a model", log));
    } catch (...) {
      const Error error = CurrentError();
      log.Log(LogLevel::kWarning, "command", error.what());
      if (error.kind() != ErrorKind::kCrashed) return;
      // A corrupt heap often shows only now. A destructor can report it only as a native backend's
      // would, and the cell's message quotes the last line.
      log.Log(LogLevel::kError, "command", Split(error.what(), '\n').front());
      std::abort();
    }
  }

  std::vector<Value> Run(std::span<const Value> inputs, Host& host) override {
    if (inputs.size() != inputs_) {
      throw InvalidInput("the model takes ", Counted(static_cast<int64_t>(inputs_), "input"),
                         ", not ", inputs.size());
    }
    const ProfileRange range(host, "run");
    const Reply reply = loan_.process().Ask(Request::Run(inputs), "running", host);
    LogUsedCode(host);
    std::vector<Value> outputs = ReadValues(reply);
    RepeatInputChanges(reply, inputs);
    return outputs;
  }

 private:
  // The source is kUsedCodeSource of assay/engine/code/used_code.h, which a plugin does not link.
  void LogUsedCode(Host& host) {
    const std::string& files = loan_.process().UsedCode();
    if (!files.empty()) host.Log(LogLevel::kDebug, "used code", files);
  }

  Loan loan_;
  size_t inputs_;
};

CommandBackend::CommandBackend(std::string adapter, std::string preload)
    : adapter_(std::move(adapter)), preload_(std::move(preload)), owner_(getpid()) {}
CommandBackend::~CommandBackend() = default;

std::unique_ptr<Executable> CommandBackend::Compile(const Model& model,
                                                    const CompileOptions& options, Host& host) {
  return std::make_unique<CompiledModel>(*this, WithHostConverters(model, host), options, host);
}

BackendTraits CommandBackend::Traits(const Options& options) {
  return Loan(*this, options, StandardError()).description().traits;
}

std::vector<Device> CommandBackend::Devices(const Options& options) {
  return Loan(*this, options, StandardError()).description().devices;
}

std::vector<std::string> CommandBackend::Passes(int level, const Options& options) {
  const Loan loan(*this, options, StandardError());
  const auto& passes = loan.description().passes;
  return passes.contains(level) ? passes.at(level) : std::vector<std::string>();
}

Model CommandBackend::Rewrite(const Model& model, const Options& options, Host& host) {
  const Loan loan(*this, options, host);
  return ReadModel(loan.process().Ask(Request::Rewrite(model), "rewriting", host));
}

void CommandBackend::DismissIdle() {
  if (getpid() != owner_) return;
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

}  // namespace assay::command
