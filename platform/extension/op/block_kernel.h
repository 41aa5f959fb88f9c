// A custom kernel that runs a block at a time: its parts, its tiling, and its run on the host.
#ifndef ASSAY_OP_BLOCK_KERNEL_H_
#define ASSAY_OP_BLOCK_KERNEL_H_

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "assay/device/block_runner.h"
#include "assay/op/block_context.h"
#include "assay/op/contexts.h"

namespace assay::internal {

// There is one for each input and output that a node lists.
struct KernelPorts {
  std::vector<InputPort> inputs;
  std::vector<OutputPort> outputs;
};

// This is stored as an Operator's `kernel`. So a backend that knows nothing of blocks can call it
// as any other kernel, and whoever replaces the kernel replaces its blocks too. Each graph has
// one node.
struct BlockKernel {
  // Converts the inputs to their formats, runs the blocks, and converts the outputs back.
  std::vector<Value> operator()(const Graph& isolated, std::span<const Value> inputs,
                                Host& host) const;

  // Without it, the host's or ONNX's inference holds.
  decltype(Operator::infer) infer;
  std::function<KernelPorts(const Graph& node, Host& host)> describe_ports;
  // The node's types are static, and its value-dependent inputs are constants.
  std::function<Tiling(const Graph& node, Host& host)> tile;
  std::function<void(BlockContext&)> run_block;
};

// Each returns null if the operator has another kind of kernel, or none.
const BlockKernel* FindBlockKernel(const Operator& op);
std::shared_ptr<const BlockKernel> FindBlockKernel(const Node& node, Host& host);

// Every port of the result has a format, which is also declared on the node. Throws if the node has
// declared another one than the kernel needs.
KernelPorts SettlePorts(const BlockKernel& kernel, Node& node, Host& host);

// One node's kernel for certain inputs. It holds nothing of a host's, so a backend may keep it.
struct TiledKernel {
  Node node;
  Tiling tiling;
  // These are the inputs and the outputs that are present, the workspaces and the tiling data, in
  // that order. They have no addresses.
  std::vector<KernelBuffer> buffers;
};

// `inputs` has a logical type for each of the node's ports. `read_input` gives the logical tensor
// at a port, and is asked only for those that are value-dependent.
TiledKernel TileKernel(const BlockKernel& kernel, Node node, std::span<const Type> inputs,
                       const std::function<Tensor(size_t port)>& read_input, Host& host);

// Runs one block of it.
void RunBlock(const BlockKernel& kernel, const TiledKernel& tiled, const BlockRun& run, Host& host);

}  // namespace assay::internal

#endif  // ASSAY_OP_BLOCK_KERNEL_H_
