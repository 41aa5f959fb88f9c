// Public: stubs for the length of a scope. Each applies to its own thread and to the TBB workers
// that help that thread, nests inside those before it, and is gone when its scope ends.
#ifndef ASSAY_STUB_SCOPED_H_
#define ASSAY_STUB_SCOPED_H_

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assay/host/binding.h"
#include "assay/op/op_def.h"
#include "assay/stub/log_stub.h"
#include "assay/stub/profiler_stub.h"

namespace assay {

// Captures the records of glog, of plugins and of kernels.
class ScopedLog : public LogStub {
 public:
  explicit ScopedLog(LogLevel lowest = LogLevel::kDebug) : LogStub(CurrentHost(), lowest) {}

 private:
  ScopedHost binding_{*this};
};

class ScopedProfiler : public ProfilerStub {
 public:
  ScopedProfiler() : ProfilerStub(CurrentHost()) {}

 private:
  ScopedHost binding_{*this};
};

// A stub of the registry, by name. It throws if that does not list one of the options.
class PluginStub {
 public:
  explicit PluginStub(const std::string& name, const Options& options = {});
  ~PluginStub();

  // Ends the stub, and returns its attachments.
  Attachments Finish();

 private:
  std::unique_ptr<Stub> stub_;
  std::optional<ScopedHost> binding_;
};

// Takes over the log, and the registries of kernels and converters. Set a kernel or a converter
// before compiling.
class RuntimeStub : public LogStub {
 public:
  RuntimeStub() : LogStub(CurrentHost()) {}

  // `op` is "Relu", or "com.example::Scale". Its inference stays as it was. A new kernel has no
  // tiling, and gets its inputs by port.
  void SetKernel(const std::string& op, KernelFunction kernel);
  void SetConverter(const std::string& op, LowerFunction lower);
  // Replaces every part.
  void SetOperator(const std::string& op, OpDef def);

  std::shared_ptr<const Operator> FindOperator(std::string_view name) override;

 private:
  void Set(const std::string& op, Operator parts);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Operator>, std::less<>> operators_;
  ScopedHost binding_{*this};
};

// A RuntimeStub that also takes over a device's runtime, through the scoped stub of that device.
template <typename ScopedDevice>
class RuntimeStubWith : public RuntimeStub {
 public:
  ScopedDevice device;
};

// A whole operator, for graphs that are built and run meanwhile.
class MagicOp {
 public:
  MagicOp(const std::string& op, OpDef def) { stub_.SetOperator(op, std::move(def)); }

 private:
  RuntimeStub stub_;
};

// Stands in for an operator's kernel, and records its calls. It gives zeros until told otherwise.
class OperatorStub {
 public:
  explicit OperatorStub(const std::string& op);

  void Return(std::vector<Value> outputs);
  void Fail(const std::string& message);

  // The inputs of each call, by port.
  std::vector<std::vector<Value>> calls() const;

 private:
  void Serve(KernelContext& context);

  mutable std::mutex mutex_;
  std::optional<std::vector<Value>> outputs_;
  std::optional<std::string> failure_;
  std::vector<std::vector<Value>> calls_;
  RuntimeStub stub_;
};

// Captures the graph at compile phases: "import", "optimized", or the name of a pass. If one of
// them never ran, the test fails at the end of the scope.
class PhaseCapture : public Host {
 public:
  PhaseCapture(std::initializer_list<const char*> phases, SourceLine here = SourceLine::current());
  ~PhaseCapture() override;

  // From the latest time that the phase ran. Throws if it has not, and says which have.
  Graph At(const std::string& phase);
  std::vector<Graph> AllAt(const std::string& phase);

  bool WantsSnapshot(std::string_view phase) override;
  void Snapshot(std::string_view phase, const Graph& graph) override;

 private:
  std::string NeverRan(const std::string& phase) const;

  SourceLine here_;
  std::mutex mutex_;
  std::map<std::string, std::vector<Graph>, std::less<>> captures_;
  std::set<std::string> offered_;
  std::set<std::string> reported_;
  ScopedHost binding_{*this};
};

}  // namespace assay

#endif  // ASSAY_STUB_SCOPED_H_
