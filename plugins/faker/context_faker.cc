#include "assay/faker/context_faker.h"

#include <algorithm>
#include <utility>

#include "assay/device/format.h"
#include "assay/device/runtime.h"
#include "assay/dsl/checked_node.h"
#include "assay/faker/tensor_faker.h"
#include "assay/host/binding.h"
#include "assay/op/block_kernel.h"
#include "assay/op/format_conversions.h"
#include "assay/pass/control_order.h"

namespace assay {
namespace {

Node NodeOf(const FakeCall& call) {
  Node node{.op = call.op, .attributes = ToAttributes(call.attrs), .name = call.name};
  for (size_t i = 0; i < call.inputs.size(); ++i)
    node.inputs.push_back(call.inputs[i] ? StrCat("x", i) : "");
  for (size_t i = 0; i < call.outputs.size(); ++i) node.outputs.push_back(StrCat("y", i));
  return node;
}

template <typename Context>
Context MakeContext(const FakeCall& call) {
  const Node node = NodeOf(call);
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
  OrderByControlEdges(graph);
  ApplyHostConverters(graph, *this);
  ApplyPass(InsertFormatConversionsPass(), graph, {.host = *this, .verify = false});
  return graph;
}

std::vector<Argument> FakeGlobalData::Launch(const FakeCall& call, int stream) {
  Graph scope = GraphBuilder().graph();
  const Node named = NodeFor(call.op, scope);
  Node node = NodeOf(call);
  node.op = named.op;
  node.domain = named.domain;
  node.opset = named.opset;
  const auto kernel = internal::FindBlockKernel(node, *this);
  if (!kernel) throw InvalidInput("no block kernel is registered for ", call.op);

  std::vector<Type> types(call.inputs.size());
  std::vector<void*> addresses;
  for (int i = 0; i < std::ssize(call.inputs); ++i) {
    const std::optional<Argument>& input = call.inputs[i];
    if (!input) continue;
    if (input->placement != Placement::kDevice || !input->storage)
      throw InvalidInput("input ", i, " of ", call.op, " is not on the device");
    SetFormat(node, {Port::kInput, i}, input->format);
    types[i] = input->type;
    addresses.push_back(input->storage.get());
  }
  const auto read_input = [&](size_t port) {
    // Earlier launches may still have to write it.
    Synchronize();
    const Argument& input = call.inputs[port].value();
    return FromFormat(StoredTensor(input), input.type.dims(), input.format);
  };
  const internal::TiledKernel tiled = internal::TileKernel(*kernel, node, types, read_input, *this);

  std::vector<Argument> outputs;
  for (const internal::KernelBuffer& buffer : tiled.buffers) {
    if (buffer.role != internal::KernelBuffer::Role::kOutput) continue;
    Argument& output = outputs.emplace_back(Type::Of(buffer.dtype, buffer.dims));
    output.format = buffer.format;
    output.placement = Placement::kDevice;
    output.storage = AllocateAt(Placement::kDevice, buffer.byte_size());
    if (!output.storage) throw Unavailable("no memory for ", buffer.name(), " of ", call.op);
    addresses.push_back(output.storage.get());
  }
  launches_.push_back(LaunchTiled(tiled, addresses, stream));
  return outputs;
}

std::shared_ptr<void> FakeGlobalData::Upload(const Tensor& tensor) {
  std::shared_ptr<void> memory = AllocateAt(Placement::kDevice, tensor.byte_size());
  if (memory)
    DeviceRuntime::Of(CurrentHost()).CopyToDevice(memory.get(), tensor.data(), tensor.byte_size());
  return memory;
}

void FakeGlobalData::Enqueue(const std::shared_ptr<const internal::KernelLaunch>& launch,
                             int stream) {
  DeviceRuntime::Of(CurrentHost()).LaunchKernel(launch, Stream(stream));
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
  // After a failure the caller frees its arguments, so the other streams have to finish too.
  std::optional<Error> failure;
  for (const auto& [index, stream] : streams_) {
    try {
      DeviceRuntime::Of(CurrentHost()).Synchronize(stream.get());
    } catch (const Error& error) {
      if (!failure) failure = error;
    }
  }
  if (failure) throw Error(*failure);
  launches_.clear();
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
