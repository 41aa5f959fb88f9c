#include "assay/faker/context_faker.h"

#include <algorithm>
#include <utility>

#include "assay/device/runtime.h"
#include "assay/dsl/checked_node.h"
#include "assay/host/binding.h"

namespace assay {
namespace {

template <typename Context>
Context MakeContext(const FakeCall& call) {
  Node node{.op = call.op, .attributes = ToAttributes(call.attrs), .name = call.name};
  for (size_t i = 0; i < call.inputs.size(); ++i)
    node.inputs.push_back(call.inputs[i] ? StrCat("x", i) : "");
  for (size_t i = 0; i < call.outputs.size(); ++i) node.outputs.push_back(StrCat("y", i));
  return Context(node, internal::LayOut(call.descriptors, node, call.inputs), call.outputs,
                 call.host ? *call.host : CurrentHost());
}

}  // namespace

InferContext FakeInferContext(const FakeCall& call) { return MakeContext<InferContext>(call); }
TilingContext FakeTilingContext(const FakeCall& call) { return MakeContext<TilingContext>(call); }
KernelContext FakeKernelContext(const FakeCall& call) {
  return {MakeContext<OpContext>(call), call.tiling};
}

void FakeGlobalData::Register(const std::string& op, OpDef def) {
  operators_[op] = std::make_shared<const Operator>(MakeOperator(std::move(def)));
}

Graph FakeGlobalData::Lower(Graph graph) {
  ApplyHostConverters(graph, *this);
  return graph;
}

std::shared_ptr<const Operator> FakeGlobalData::FindOperator(std::string_view name) {
  const auto found = operators_.find(name);
  return found == operators_.end() ? nullptr : found->second;
}

void* FakeGlobalData::Stream(int index) {
  if (!streams_.contains(index))
    streams_.emplace(index, DeviceRuntime::Of(CurrentHost()).CreateStream());
  return streams_.at(index).get();
}

void FakeGlobalData::Synchronize() {
  for (const auto& [index, stream] : streams_)
    DeviceRuntime::Of(CurrentHost()).Synchronize(stream.get());
}

std::shared_ptr<void> FakeGlobalData::AllocateAt(Placement placement, size_t size) {
  if (size > limit_ - std::min<size_t>(*in_use_, limit_)) return nullptr;
  std::shared_ptr<void> memory = placement == Placement::kHost
                                     ? Host::Allocate(size)
                                     : DeviceRuntime::Of(CurrentHost()).AllocateOnDevice(size);
  if (!memory) return nullptr;
  *in_use_ += size;
  return {memory.get(), [memory, size, in_use = in_use_](void*) { *in_use -= size; }};
}

}  // namespace assay
