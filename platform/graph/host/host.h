// Public: the host context, which goes with every call into a plugin.
#ifndef ASSAY_HOST_HOST_H_
#define ASSAY_HOST_HOST_H_

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

enum class LogLevel { kDebug = 0, kInfo = 1, kWarning = 2, kError = 3 };

std::string ToString(LogLevel level);

// Throws unless the name is one that ToString() gives.
LogLevel ParseLogLevel(const std::string& name);

struct LogRecord {
  LogLevel level;
  std::string source;
  std::string message;
};

std::ostream& operator<<(std::ostream& stream, const LogRecord& record);

// "warning [source] message", with a newline.
std::string LogLine(LogLevel level, std::string_view source, std::string_view message);

class Host;

// What the host has to say about one operator, be it a custom one or a replacement for ONNX's.
// Any part may be missing. `node` is a graph of the one node, as Isolate() makes it.
struct Operator {
  // One type for each of node.outputs.
  std::function<std::vector<Type>(const Graph& node, Host& host)> infer;
  // A graph to compile in the node's place, with inputs and outputs in the order of `node`'s.
  std::function<Graph(const Graph& node, Host& host)> convert;
  // One value for each of node.outputs, from one for each of node.inputs.
  std::function<std::vector<Value>(const Graph& node, std::span<const Value> inputs, Host& host)>
      kernel;
  // What a custom operator should compute, for the oracle: a plain function or a graph, of the same
  // forms as the two above. Without either, the operator's values cannot be judged on a backend
  // that runs its kernel or its converter.
  decltype(kernel) reference;
  decltype(convert) reference_graph;
};

// A backend reports to its host, and asks it before using its own operator tables. That is how a
// test double reaches inside a shared library.
//
// Each method hands on to the parent, if there is one, and otherwise does nothing; so a stub
// overrides only what it cares about. Any thread may call any method. Keep neither a host nor
// anything from it after the call that gave it to you.
class Host {
 public:
  explicit Host(Host* parent = nullptr) : parent_(parent) {}
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  virtual void Log(LogLevel level, std::string_view source, std::string_view message);

  // Profiling. Ranges nest within a thread.
  virtual void BeginRange(std::string_view name);
  virtual void EndRange();

  // The graph after a compile phase. A pass is a phase of its own name.
  virtual bool WantsSnapshot(std::string_view phase);
  virtual void Snapshot(std::string_view phase, const Graph& graph);

  // An inner value of a run, from a backend that was asked to expose them.
  virtual void Expose(std::string_view name, const Value& value);

  // Where a backend may write its intermediate code. Empty if nobody wants it.
  virtual std::string DumpFolder();

  // By Node::qualified_op(). Null if the backend is to use its own.
  virtual std::shared_ptr<const Operator> FindOperator(std::string_view name);

  // Scratch memory for a kernel, aligned to 64 bytes, or null if the host has no more. A host
  // without a parent takes it from the heap.
  virtual std::shared_ptr<void> Allocate(size_t size);

  // What to call in the place of a C function that a backend found with dlsym: `real`, unless a
  // stub stands in for it. The result has the same signature, and is valid until the process ends.
  virtual void* Intercept(std::string_view function, void* real);

 private:
  Host* parent_;
};

class ProfileRange {
 public:
  ProfileRange(Host& host, std::string_view name) : host_(host) { host.BeginRange(name); }
  ProfileRange(const ProfileRange&) = delete;
  ProfileRange& operator=(const ProfileRange&) = delete;
  ~ProfileRange() { host_.EndRange(); }

 private:
  Host& host_;
};

// Whether the host replaces the node's kernel or converter. Nothing may fold, fuse or rewrite
// such a node, since it no longer means what ONNX says.
bool IsOverridden(const Node& node, Host& host);

bool HasHostKernel(const Node& node, Host& host);

// Runs the host's kernel for a node. `inputs` and the result follow the node's own ports, with
// none for those left out. Throws if the host has no kernel for it.
std::vector<Value> RunHostKernel(const Node& node, std::span<const Value> inputs, Host& host);

// Replaces each node that the host has a converter for, in subgraphs too. What a converter
// returns is not converted again. Returns whether there was any.
bool ApplyHostConverters(Graph& graph, Host& host);

}  // namespace assay

#endif  // ASSAY_HOST_HOST_H_
