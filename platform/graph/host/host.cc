#include "assay/host/host.h"

#include <algorithm>
#include <cstdlib>
#include <ostream>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/ir/edges.h"

namespace assay {

std::string ToString(LogLevel level) {
  switch (level) {
    case LogLevel::kDebug:
      return "debug";
    case LogLevel::kInfo:
      return "info";
    case LogLevel::kWarning:
      return "warning";
    case LogLevel::kError:
      break;
  }
  return "error";
}

LogLevel ParseLogLevel(const std::string& name) {
  std::vector<std::string> names;
  for (const LogLevel level :
       {LogLevel::kDebug, LogLevel::kInfo, LogLevel::kWarning, LogLevel::kError}) {
    if (names.emplace_back(ToString(level)) == name) return level;
  }
  throw InvalidInput(UnknownName("log level", name, names));
}

std::string LogLine(LogLevel level, std::string_view source, std::string_view message) {
  return StrCat(level, " [", source, "] ", message, message.ends_with('\n') ? "" : "\n");
}

std::ostream& operator<<(std::ostream& stream, const LogRecord& record) {
  return stream << StrCat(record.level, " [", record.source, "] ", record.message);
}

void Host::Log(LogLevel level, std::string_view source, std::string_view message) {
  if (parent_) parent_->Log(level, source, message);
}

void Host::BeginRange(std::string_view name) {
  if (parent_) parent_->BeginRange(name);
}

void Host::EndRange() {
  if (parent_) parent_->EndRange();
}

bool Host::WantsSnapshot(std::string_view phase) {
  return parent_ && parent_->WantsSnapshot(phase);
}

void Host::Snapshot(std::string_view phase, const Graph& graph) {
  if (parent_ && parent_->WantsSnapshot(phase)) parent_->Snapshot(phase, graph);
}

void Host::Expose(std::string_view name, const Value& value) {
  if (parent_) parent_->Expose(name, value);
}

std::string Host::DumpFolder() { return parent_ ? parent_->DumpFolder() : ""; }

std::shared_ptr<const Operator> Host::FindOperator(std::string_view name) {
  return parent_ ? parent_->FindOperator(name) : nullptr;
}

void* Host::Intercept(std::string_view function, void* real) {
  return parent_ ? parent_->Intercept(function, real) : real;
}

std::shared_ptr<void> Host::Allocate(size_t size) {
  if (parent_) return parent_->Allocate(size);
  void* memory = nullptr;
  if (posix_memalign(&memory, 64, std::max<size_t>(size, 1)) != 0) return nullptr;
  return {memory, std::free};
}

bool HasHostKernel(const Node& node, Host& host) {
  const std::shared_ptr<const Operator> op = host.FindOperator(node.qualified_op());
  return op && op->kernel;
}

bool IsOverridden(const Node& node, Host& host) {
  const std::shared_ptr<const Operator> op = host.FindOperator(node.qualified_op());
  return op && (op->kernel || op->convert);
}

std::vector<Value> RunHostKernel(const Node& node, std::span<const Value> inputs, Host& host) {
  const std::shared_ptr<const Operator> op = host.FindOperator(node.qualified_op());
  if (!op || !op->kernel) throw Unavailable("the host has no kernel for ", Describe(node));
  if (!CapturedValues(node).empty()) {
    throw Unsupported("a host kernel for ", Describe(node), ", whose subgraph reads outer values");
  }
  std::map<std::string, Value> given;
  Graph scope;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.has_input(i)) continue;
    if (i >= inputs.size()) throw InvalidInput(Describe(node), " lacks a value for input ", i);
    given[node.inputs[i]] = inputs[i];
    scope.types[node.inputs[i]] = TypeOf(inputs[i]);
  }
  const Graph isolated = Isolate(node, scope);
  std::vector<Value> arguments;
  for (const std::string& input : isolated.inputs) arguments.push_back(given.at(input));

  std::vector<Value> results = op->kernel(isolated, arguments, host);
  if (results.size() != isolated.outputs.size()) {
    throw BackendFailure("the host's kernel for ", Describe(node), " gave ", results.size(),
                         " outputs instead of ", isolated.outputs.size());
  }
  std::vector<Value> outputs(node.outputs.size());
  for (size_t i = 0, next = 0; i < outputs.size(); ++i) {
    if (node.has_output(i)) outputs[i] = std::move(results[next++]);
  }
  return outputs;
}

bool ApplyHostConverters(Graph& graph, Host& host) {
  return ReplaceNodes(graph, [&](Node& node, const Graph& scope) -> std::optional<Graph> {
    const std::shared_ptr<const Operator> op = host.FindOperator(node.qualified_op());
    if (!op || !op->convert) return std::nullopt;
    const Graph isolated = Isolate(node, scope);
    node.inputs = isolated.inputs;
    node.outputs = isolated.outputs;
    return op->convert(isolated, host);
  });
}

}  // namespace assay
