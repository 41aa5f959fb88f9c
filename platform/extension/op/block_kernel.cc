#include "assay/op/block_kernel.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/device/format.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"

namespace assay::internal {
namespace {

using Role = KernelBuffer::Role;

// Puts the node's name before a block's log records, and drops those of a repeated run.
class BlockHost : public Host {
 public:
  BlockHost(Host& parent, const Node& node, bool silent)
      : Host(&parent), node_(node), silent_(silent) {}

  void Log(LogLevel level, std::string_view source, std::string_view message) override {
    if (!silent_) Host::Log(level, source, KernelLogText(node_, message));
  }

 private:
  const Node& node_;
  bool silent_;
};

std::string NameOf(Port port) {
  return StrCat(port.side == Port::kInput ? "input " : "output ", port.index);
}

Format SettleFormat(Node& node, Port port, std::optional<Format> needed) {
  const Format declared = FormatOf(node, port);
  if (!needed || *needed == declared) return declared;
  if (!PortAttribute(node, port, "format").empty()) {
    throw InvalidInput(NameOf(port), " is declared as ", declared, ", but the kernel of ", node.op,
                       " needs ", *needed);
  }
  SetFormat(node, port, *needed);
  return *needed;
}

KernelBuffer BufferOf(Port port, const Type& type, Format format, bool zero_padding) {
  if (!type.is_static() || type.dtype == DType::kString) {
    throw InvalidInput("a block kernel needs a tensor of numbers with a known shape, but ",
                       NameOf(port), " is ", type.known() ? ToString(type) : "not inferred");
  }
  const Role role = port.side == Port::kInput ? Role::kInput : Role::kOutput;
  KernelBuffer buffer{role, port.index, type.dtype, type.dims(), format, zero_padding};
  try {
    buffer.stored_dims();
  } catch (const Error& error) {
    throw error.In(NameOf(port));
  }
  return buffer;
}

KernelBuffer BytesOf(Role role, size_t index, size_t size) {
  return {role, static_cast<int>(index), DType::kUint8, {static_cast<int64_t>(size)}};
}

void InferOutputs(const BlockKernel& kernel, Graph& isolated, Host& host) {
  if (!kernel.infer) {
    Node node = isolated.nodes.at(0);
    InferAndRecord(node, isolated, host);
    return;
  }
  const std::vector<Type> types = kernel.infer(isolated, host);
  for (size_t i = 0; i < std::min(types.size(), isolated.outputs.size()); ++i)
    isolated.types[isolated.outputs[i]] = types[i];
}

}  // namespace

const BlockKernel* FindBlockKernel(const Operator& op) { return op.kernel.target<BlockKernel>(); }

std::shared_ptr<const BlockKernel> FindBlockKernel(const Node& node, Host& host) {
  const std::shared_ptr<const Operator> op = host.FindOperator(node.qualified_op());
  const BlockKernel* kernel = op ? FindBlockKernel(*op) : nullptr;
  return kernel ? std::shared_ptr<const BlockKernel>(op, kernel) : nullptr;
}

KernelPorts SettlePorts(const BlockKernel& kernel, Node& node, Host& host) {
  if (!CapturedValues(node).empty())
    throw Unsupported("a block kernel for a node whose subgraph reads outer values");
  KernelPorts ports = kernel.describe_ports(Isolate(node, {}), host);
  ports.inputs.resize(node.inputs.size());
  ports.outputs.resize(node.outputs.size());
  for (int i = 0; i < std::ssize(ports.inputs); ++i)
    ports.inputs[i].format = SettleFormat(node, {Port::kInput, i}, ports.inputs[i].format);
  for (int i = 0; i < std::ssize(ports.outputs); ++i)
    ports.outputs[i].format = SettleFormat(node, {Port::kOutput, i}, ports.outputs[i].format);
  return ports;
}

TiledKernel TileKernel(const BlockKernel& kernel, Node node, std::span<const Type> inputs,
                       const std::function<Tensor(size_t port)>& read_input, Host& host) {
  const KernelPorts ports = SettlePorts(kernel, node, host);
  std::vector<KernelBuffer> buffers;
  Graph scope;
  for (int i = 0; i < std::ssize(node.inputs); ++i) {
    if (!node.has_input(i)) continue;
    const InputPort& port = ports.inputs[i];
    buffers.push_back(BufferOf({Port::kInput, i}, inputs[i], *port.format, !port.ignores_padding));
    scope.types[node.inputs[i]] = inputs[i];
    if (port.value_dependent) scope.constants[node.inputs[i]] = read_input(i);
  }
  Graph isolated = Isolate(node, scope);
  InferOutputs(kernel, isolated, host);
  for (int i = 0; i < std::ssize(node.outputs); ++i) {
    if (!node.has_output(i)) continue;
    const OutputPort& port = ports.outputs[i];
    buffers.push_back(BufferOf({Port::kOutput, i}, isolated.TypeOf(node.outputs[i]), *port.format,
                               port.zeroes_padding));
  }

  Tiling tiling = kernel.tile(isolated, host);
  if (tiling.block_count < 0)
    throw BackendFailure("the tiling of ", node.op, " has ", tiling.block_count, " blocks");
  for (size_t i = 0; i < tiling.workspace_sizes.size(); ++i)
    buffers.push_back(BytesOf(Role::kWorkspace, i, tiling.workspace_sizes[i]));
  buffers.push_back(BytesOf(Role::kTilingData, 0, tiling.data.size()));
  return {std::move(node), std::move(tiling), std::move(buffers)};
}

void RunBlock(const BlockKernel& kernel, const TiledKernel& tiled, const BlockRun& run,
              Host& host) {
  BlockContext::Memory memory;
  memory.inputs.resize(tiled.node.inputs.size());
  memory.outputs.resize(tiled.node.outputs.size());
  for (size_t i = 0; i < tiled.buffers.size(); ++i) {
    const KernelBuffer& buffer = tiled.buffers[i];
    const Tensor view(buffer.dtype, buffer.stored_dims(),
                      {std::shared_ptr<void>(), run.addresses[i]});
    switch (buffer.role) {
      case Role::kInput:
        memory.inputs[buffer.index] = view;
        break;
      case Role::kOutput:
        memory.outputs[buffer.index] = view;
        break;
      case Role::kWorkspace:
        memory.workspaces.push_back(view);
        break;
      case Role::kTilingData:
        memory.tiling_data = {static_cast<const char*>(view.data()), view.byte_size()};
    }
  }
  BlockHost block_host(host, tiled.node, /*silent=*/run.is_repeat);
  BlockContext context(run.index, tiled.tiling.block_count, std::move(memory), block_host);
  kernel.run_block(context);
}

std::vector<Value> BlockKernel::operator()(const Graph& isolated, std::span<const Value> inputs,
                                           Host& host) const {
  if (isolated.nodes.size() != 1 || inputs.size() != isolated.inputs.size())
    throw InvalidInput("a kernel takes one node, and a value for each of its inputs");
  const Node& node = isolated.nodes[0];
  std::vector<Value> values;
  std::vector<Type> types;
  for (const std::string& name : node.inputs) {
    const size_t position = std::ranges::find(isolated.inputs, name) - isolated.inputs.begin();
    const Tensor* constant = isolated.FindConstant(name);
    values.push_back(position < inputs.size() ? inputs[position] : constant ? *constant : Value());
    types.push_back(TypeOf(values.back()));
  }
  TiledKernel tiled =
      TileKernel(*this, node, types, [&](size_t port) { return values[port].tensor(); }, host);

  std::vector<Tensor> memory;
  for (KernelBuffer& buffer : tiled.buffers) {
    if (buffer.role == Role::kInput) {
      const Tensor& input = values[buffer.index].tensor();
      memory.push_back(IsRowMajor(buffer.format) ? input : ToFormat(input, buffer.format));
    } else if (buffer.role == Role::kOutput) {
      memory.emplace_back(buffer.dtype, buffer.stored_dims());
    } else if (buffer.role == Role::kWorkspace) {
      memory.emplace_back(buffer.dtype, buffer.dims,
                          AllocateWorkspace(node, buffer.byte_size(), host));
    } else {
      memory.emplace_back(buffer.dtype, buffer.dims,
                          std::shared_ptr<void>(std::shared_ptr<void>(), tiled.tiling.data.data()));
    }
    buffer.address = memory.back().mutable_data();
  }
  try {
    RunBlocks(tiled.buffers, tiled.tiling.block_count,
              [&](const BlockRun& run) { RunBlock(*this, tiled, run, host); });
  } catch (const Error& error) {
    throw error.In("the kernel of ", node.op);
  }
  std::vector<Value> outputs;
  for (size_t i = 0; i < memory.size(); ++i) {
    const KernelBuffer& buffer = tiled.buffers[i];
    if (buffer.role == Role::kOutput)
      outputs.emplace_back(FromFormat(memory[i], buffer.dims, buffer.format));
  }
  return outputs;
}

}  // namespace assay::internal
