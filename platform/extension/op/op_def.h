// Public: a custom operator from a few functions.
#ifndef ASSAY_OP_OP_DEF_H_
#define ASSAY_OP_OP_DEF_H_

#include <functional>
#include <string>
#include <vector>

#include "assay/dsl/builder.h"
#include "assay/host/host.h"
#include "assay/op/block_context.h"
#include "assay/op/contexts.h"

namespace assay {

using KernelFunction = std::function<void(KernelContext&)>;
// Builds what is to run in the node's place from `inputs`, which follow the node's own ports.
using LowerFunction = std::function<std::vector<Expr>(
    GraphBuilder& g, const std::vector<Expr>& inputs, const Node& node)>;

// Any part may be left out. For one of ONNX's operators, its schema and inference then still hold.
struct OpDef {
  // The schema. One dynamic parameter takes all the inputs that the others leave, and several need
  // the node's attribute `list_sizes`. With no parameters, each input is an optional one.
  std::vector<ParamKind> inputs;
  std::vector<std::string> required_attributes;

  std::function<void(InferContext&)> infer;
  // Runs before each call of the kernel, which gets its result. For a block kernel, a backend may
  // keep the result while the shapes and the value-dependent inputs stay the same.
  std::function<void(TilingContext&)> tiling;
  // If it is given, the kernel does not run.
  LowerFunction lower;
  // It computes the whole node on the host, from row-major tensors.
  KernelFunction kernel;
  // What the operator should compute, for the oracle: a plain function, which gets no tiling, or a
  // graph. Without either, its values are not judged where the kernel or the lowering runs.
  KernelFunction reference;
  LowerFunction reference_graph;

  // This takes the place of `kernel`, and computes one of the tiling's blocks as a device would. It
  // is called more than once for each. See docs/custom-kernels.md.
  std::function<void(BlockContext&)> block_kernel;
  // These say what the block kernel needs of each parameter and of each output. Any may be left
  // out.
  std::vector<InputPort> input_ports;
  std::vector<OutputPort> output_ports;
};

// For a host's FindOperator(), or for Plugin::AddOperator().
Operator MakeOperator(OpDef def);

}  // namespace assay

#endif  // ASSAY_OP_OP_DEF_H_
