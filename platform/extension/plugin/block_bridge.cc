#include "assay/plugin/block_bridge.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "assay/op/block_kernel.h"
#include "assay/plugin/dlpack.h"
#include "assay/plugin/host_bridge.h"

namespace assay {
namespace {

constexpr char kTilingDataKey[] = "data";

int32_t FormatToAbi(std::optional<Format> format) {
  return format ? ASSAY_FORMAT_ND + static_cast<int32_t>(*format) : ASSAY_FORMAT_OF_NODE;
}

std::optional<Format> FormatFromAbi(int32_t format) {
  static_assert(ASSAY_FORMAT_FRACTAL_NZ - ASSAY_FORMAT_ND == static_cast<int>(Format::kFractalNZ));
  if (format == ASSAY_FORMAT_OF_NODE) return std::nullopt;
  if (format < ASSAY_FORMAT_ND || format > ASSAY_FORMAT_FRACTAL_NZ)
    throw InvalidInput("a port has the format ", format, ", which is none that Assay knows");
  return static_cast<Format>(format - ASSAY_FORMAT_ND);
}

uint32_t FlagIf(bool set, uint32_t flag) { return set ? flag : 0; }

void RequireFewWorkspaces(size_t count) {
  if (count > ASSAY_MAX_WORKSPACES) {
    throw InvalidInput("the tiling asks for ", count, " workspaces, and may have ",
                       static_cast<int>(ASSAY_MAX_WORKSPACES));
  }
}

// Describes tensors for one call, without copying them.
class TensorViews {
 public:
  template <typename TensorOrOptional>
  const DLTensor* const* Add(const std::vector<TensorOrOptional>& tensors) {
    std::vector<const DLTensor*>& list = lists_.emplace_back();
    for (const TensorOrOptional& item : tensors) {
      const std::optional<Tensor>& tensor = item;
      if (tensor) owned_.emplace_back(ToDlpack(*tensor), [](auto* view) { view->deleter(view); });
      list.push_back(tensor ? &owned_.back()->dl_tensor : nullptr);
    }
    return list.data();
  }

 private:
  std::vector<std::shared_ptr<DLManagedTensorVersioned>> owned_;
  std::deque<std::vector<const DLTensor*>> lists_;
};

std::vector<std::optional<Tensor>> ViewsOf(const DLTensor* const* tensors, size_t count) {
  std::vector<std::optional<Tensor>> views;
  for (const DLTensor* tensor : std::span(tensors, count))
    views.push_back(tensor ? std::optional(ViewOfDlpack(*tensor)) : std::nullopt);
  return views;
}

internal::KernelPorts CallDescribePorts(const AssayComponent& component, const AssayOperator& table,
                                        const Graph& node, Host& host) {
  if (table.describe_ports == nullptr) return {};
  std::vector<AssayPort> inputs(node.nodes.at(0).inputs.size());
  std::vector<AssayPort> outputs(node.nodes.at(0).outputs.size());
  const Model model(node);
  const auto describe = [&](const AssayCall* call, Parcel& parcel) {
    const AssayPortsArgs args{sizeof(AssayPortsArgs), parcel.Add(model), inputs.data(),
                              inputs.size(),          outputs.data(),    outputs.size()};
    return table.describe_ports(call, &args);
  };
  CallComponent(component, host, {}, describe, ReturnedValues);
  internal::KernelPorts ports;
  for (const AssayPort& port : inputs) {
    ports.inputs.push_back({.format = FormatFromAbi(port.format),
                            .ignores_padding = (port.flags & ASSAY_PORT_IGNORES_PADDING) != 0,
                            .value_dependent = (port.flags & ASSAY_PORT_VALUE_DEPENDENT) != 0});
  }
  for (const AssayPort& port : outputs) {
    ports.outputs.push_back({.format = FormatFromAbi(port.format),
                             .zeroes_padding = (port.flags & ASSAY_PORT_ZEROES_PADDING) != 0});
  }
  return ports;
}

Tiling CallTile(const AssayComponent& component, const AssayOperator& table, const Graph& node,
                Host& host) {
  if (table.tile == nullptr) return {};
  const Model model(node);
  AssayTileArgs args{.struct_size = sizeof(AssayTileArgs), .block_count = 1};
  const auto tile = [&](const AssayCall* call, Parcel& parcel) {
    args.node = parcel.Add(model);
    return table.tile(call, &args);
  };
  return CallComponent(component, host, {}, tile, [&](const Call& call) {
    RequireFewWorkspaces(args.num_workspaces);
    if (!std::in_range<int>(args.block_count))
      throw BackendFailure("the tiling has ", args.block_count, " blocks");
    Tiling tiling{static_cast<int>(args.block_count),
                  {args.workspace_sizes, args.workspace_sizes + args.num_workspaces}};
    for (const auto& [key, text] : call.texts) {
      if (key == kTilingDataKey) tiling.data = text;
    }
    return tiling;
  });
}

void CallRunBlock(const AssayComponent& component, const AssayOperator& table,
                  const BlockContext& block) {
  const BlockContext::Memory& memory = block.memory();
  TensorViews views;
  const AssayBlockArgs args{.struct_size = sizeof(AssayBlockArgs),
                            .index = block.index(),
                            .count = block.count(),
                            .inputs = views.Add(memory.inputs),
                            .num_inputs = memory.inputs.size(),
                            .outputs = views.Add(memory.outputs),
                            .num_outputs = memory.outputs.size(),
                            .workspaces = views.Add(memory.workspaces),
                            .num_workspaces = memory.workspaces.size(),
                            .tiling_data = ToAbi(memory.tiling_data)};
  const auto run = [&](const AssayCall* call, Parcel&) { return table.run_block(call, &args); };
  CallComponent(component, block.host(), {}, run, ReturnedValues);
}

}  // namespace

bool HasBlockKernel(const Operator& op) { return internal::FindBlockKernel(op) != nullptr; }

void ServePorts(const Operator& op, const Reply&, Host& host, const AssayPortsArgs* args) {
  const internal::KernelPorts ports =
      internal::FindBlockKernel(op)->describe_ports(Take(args->node).graph(), host);
  for (size_t i = 0; i < std::min(ports.inputs.size(), args->num_inputs); ++i) {
    const InputPort& port = ports.inputs[i];
    args->inputs[i] = {FormatToAbi(port.format),
                       FlagIf(port.ignores_padding, ASSAY_PORT_IGNORES_PADDING) |
                           FlagIf(port.value_dependent, ASSAY_PORT_VALUE_DEPENDENT)};
  }
  for (size_t i = 0; i < std::min(ports.outputs.size(), args->num_outputs); ++i) {
    const OutputPort& port = ports.outputs[i];
    args->outputs[i] = {FormatToAbi(port.format),
                        FlagIf(port.zeroes_padding, ASSAY_PORT_ZEROES_PADDING)};
  }
}

void ServeTile(const Operator& op, const Reply& reply, Host& host, AssayTileArgs* args) {
  const Tiling tiling = internal::FindBlockKernel(op)->tile(Take(args->node).graph(), host);
  RequireFewWorkspaces(tiling.workspace_sizes.size());
  args->block_count = tiling.block_count;
  args->num_workspaces = tiling.workspace_sizes.size();
  std::ranges::copy(tiling.workspace_sizes, args->workspace_sizes);
  reply.Return(kTilingDataKey, tiling.data);
}

void ServeBlock(const Operator& op, const Reply&, Host& host, const AssayBlockArgs* args) {
  BlockContext::Memory memory{.inputs = ViewsOf(args->inputs, args->num_inputs),
                              .outputs = ViewsOf(args->outputs, args->num_outputs),
                              .tiling_data = FromAbi(args->tiling_data)};
  for (const std::optional<Tensor>& workspace : ViewsOf(args->workspaces, args->num_workspaces))
    memory.workspaces.push_back(workspace.value());
  BlockContext block(static_cast<int>(args->index), static_cast<int>(args->count),
                     std::move(memory), host);
  internal::FindBlockKernel(op)->run_block(block);
}

decltype(Operator::kernel) ForeignBlockKernel(const AssayComponent& component,
                                              const AssayOperator& table,
                                              decltype(Operator::infer) infer) {
  return internal::BlockKernel{
      .infer = std::move(infer),
      .describe_ports = std::bind_front(CallDescribePorts, component, table),
      .tile = std::bind_front(CallTile, component, table),
      .run_block = std::bind_front(CallRunBlock, component, table)};
}

}  // namespace assay
