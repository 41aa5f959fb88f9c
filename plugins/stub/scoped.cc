#include "assay/stub/scoped.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "assay/base/text.h"
#include "assay/gtest/environment.h"
#include "assay/onnx/operators.h"
#include "assay/onnx/schema.h"
#include "assay/plugin/registry.h"

namespace assay {
namespace {

// Null if it is ONNX's own, or new. A stand-in under a misspelt name would see nothing.
std::shared_ptr<const Operator> OperatorToReplace(const std::string& op, Host& host) {
  if (auto found = host.FindOperator(op)) return found;
  if (auto found = TestRegistry().FindOperator(op)) return found;
  static const std::vector<std::string> kKnown = OperatorNames(LatestOpset());
  if (op.find("::") == std::string::npos && !std::ranges::binary_search(kKnown, op))
    throw InvalidInput(UnknownName("operator", op, kKnown));
  return nullptr;
}

}  // namespace

PluginStub::PluginStub(const std::string& name, const Options& options) {
  TestRegistry().CheckOptions(ComponentKind::kStub, name, options);
  stub_ = TestRegistry().GetStub(name)(CurrentHost(), options);
  binding_.emplace(*stub_);
}

PluginStub::~PluginStub() {
  try {
    if (stub_) Finish();
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }
}

Attachments PluginStub::Finish() {
  if (!stub_) throw InvalidInput("the stub has finished already");
  binding_.reset();
  return std::exchange(stub_, nullptr)->Finish();
}

void RuntimeStub::Set(const std::string& op, Operator parts) {
  const std::lock_guard lock(mutex_);
  operators_[op] = std::make_shared<const Operator>(std::move(parts));
}

void RuntimeStub::SetOperator(const std::string& op, OpDef def) {
  Set(op, MakeOperator(std::move(def)));
}

void RuntimeStub::SetKernel(const std::string& op, KernelFunction kernel) {
  const std::shared_ptr<const Operator> earlier = OperatorToReplace(op, *this);
  Operator parts = earlier ? *earlier : Operator();
  parts.kernel = MakeOperator({.kernel = std::move(kernel)}).kernel;
  // With a converter, the kernel would never be reached.
  parts.convert = nullptr;
  Set(op, std::move(parts));
}

void RuntimeStub::SetConverter(const std::string& op, LowerFunction lower) {
  const std::shared_ptr<const Operator> earlier = OperatorToReplace(op, *this);
  Operator parts = earlier ? *earlier : Operator();
  parts.convert = MakeOperator({.lower = std::move(lower)}).convert;
  Set(op, std::move(parts));
}

std::shared_ptr<const Operator> RuntimeStub::FindOperator(std::string_view name) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = operators_.find(name); found != operators_.end()) return found->second;
  }
  return Host::FindOperator(name);
}

OperatorStub::OperatorStub(const std::string& op) {
  stub_.SetKernel(op, [this](KernelContext& context) { Serve(context); });
}

void OperatorStub::Return(std::vector<Value> outputs) {
  const std::lock_guard lock(mutex_);
  outputs_ = std::move(outputs);
  failure_.reset();
}

void OperatorStub::Fail(const std::string& message) {
  const std::lock_guard lock(mutex_);
  failure_ = message;
}

std::vector<std::vector<Value>> OperatorStub::calls() const {
  const std::lock_guard lock(mutex_);
  return calls_;
}

void OperatorStub::Serve(KernelContext& context) {
  const std::lock_guard lock(mutex_);
  std::vector<Value>& inputs = calls_.emplace_back();
  for (const ArgumentTable::Slot& slot : context.inputs().slots())
    inputs.push_back(slot.argument ? slot.argument->value.Clone() : Value());
  if (failure_) throw BackendFailure(*failure_);
  for (int i = 0; i < std::ssize(context.output_types()); ++i) {
    if (!context.node().has_output(i)) continue;
    if (outputs_ && i < std::ssize(*outputs_)) {
      context.SetOutput(i, (*outputs_)[i]);
    } else {
      const Tensor poisoned = context.Output(i);
      context.SetOutput(i, Tensor(poisoned.dtype(), poisoned.dims()));
    }
  }
}

PhaseCapture::PhaseCapture(std::initializer_list<const char*> phases, SourceLine here)
    : Host(&CurrentHost()), here_(here) {
  for (const char* phase : phases) captures_[phase];
}

PhaseCapture::~PhaseCapture() {
  if (std::uncaught_exceptions() > 0) return;
  for (const auto& [phase, graphs] : captures_) {
    if (graphs.empty() && !reported_.contains(phase))
      ADD_FAILURE_AT(here_.file_name(), static_cast<int>(here_.line())) << NeverRan(phase);
  }
}

std::string PhaseCapture::NeverRan(const std::string& phase) const {
  return StrCat("the phase '", phase, "' never ran; ",
                offered_.empty() ? "none did" : "these did: " + StrJoin(offered_, ", "));
}

std::vector<Graph> PhaseCapture::AllAt(const std::string& phase) {
  const std::lock_guard lock(mutex_);
  if (!captures_.contains(phase))
    throw InvalidInput("the phase '", phase, "' is not among those to capture");
  if (!captures_.at(phase).empty()) return captures_.at(phase);
  reported_.insert(phase);
  throw InvalidInput(NeverRan(phase));
}

Graph PhaseCapture::At(const std::string& phase) { return AllAt(phase).back(); }

bool PhaseCapture::WantsSnapshot(std::string_view phase) {
  {
    const std::lock_guard lock(mutex_);
    offered_.emplace(phase);
    if (captures_.contains(phase)) return true;
  }
  return Host::WantsSnapshot(phase);
}

void PhaseCapture::Snapshot(std::string_view phase, const Graph& graph) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = captures_.find(phase); found != captures_.end())
      found->second.push_back(graph);
  }
  Host::Snapshot(phase, graph);
}

}  // namespace assay
