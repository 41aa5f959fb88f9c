#include "assay/op/op_def.h"

#include <algorithm>
#include <utility>

#include "assay/device/format.h"
#include "assay/onnx/inference.h"
#include "assay/op/block_kernel.h"

namespace assay {
namespace {

// A function that computes the whole node finds the declared layout beside the row-major value.
void StoreInFormat(Argument& argument) {
  if (IsRowMajor(argument.format) || !argument.value.is_tensor()) return;
  const auto stored = std::make_shared<Tensor>(ToFormat(argument.value.tensor(), argument.format));
  argument.storage = {stored, stored->mutable_data()};
}

// `isolated` has the one node. `values` are for its inputs, if it is running.
ArgumentTable ArgumentsOf(const OpDef& def, const Graph& isolated, std::span<const Value> values,
                          bool constants_are_value_dependent = false) {
  const Node& node = isolated.nodes.at(0);
  for (const std::string& key : def.required_attributes) {
    if (!node.Has(key)) throw InvalidInput("it lacks the attribute '", key, "'");
  }
  std::vector<std::optional<Argument>> arguments(node.inputs.size());
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.has_input(i)) continue;
    Argument& argument = arguments[i].emplace(isolated.TypeOf(node.inputs[i]));
    const size_t position =
        std::ranges::find(isolated.inputs, node.inputs[i]) - isolated.inputs.begin();
    if (const Tensor* constant = isolated.FindConstant(node.inputs[i])) argument.value = *constant;
    argument.value_dependent = constants_are_value_dependent && !argument.value.is_none();
    if (position < values.size()) argument.value = values[position];
    argument.format = FormatOf(node, {Port::kInput, static_cast<int>(i)});
    if (!values.empty()) StoreInFormat(argument);
  }
  return internal::LayOut(def.inputs, node, arguments);
}

template <typename T>
std::vector<T> OfPresentOutputs(const Node& node, const std::vector<T>& by_port) {
  std::vector<T> present;
  for (size_t i = 0; i < by_port.size(); ++i) {
    if (node.has_output(i)) present.push_back(by_port[i]);
  }
  return present;
}

std::vector<Type> Infer(const OpDef& def, const Node& node, const ArgumentTable& arguments,
                        Host& host) {
  InferContext context(node, arguments, std::vector<Type>(node.outputs.size()), host);
  def.infer(context);
  return context.output_types();
}

// By the host's rule for the operator, or else by ONNX's.
std::vector<Type> InferAsBefore(Graph isolated, std::span<const Value> values, Host& host) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].is_tensor()) isolated.constants[isolated.inputs.at(i)] = values[i].tensor();
  }
  Node node = isolated.nodes.at(0);
  return InferNode(node, isolated, host);
}

std::vector<Value> RunKernel(const OpDef& def, bool is_reference, const Graph& isolated,
                             std::span<const Value> values, Host& host) {
  const Node& node = isolated.nodes.at(0);
  const ArgumentTable arguments = ArgumentsOf(def, isolated, values);
  TilingContext call(
      node, arguments,
      def.infer ? Infer(def, node, arguments, host) : InferAsBefore(isolated, values, host), host);
  if (def.tiling && !is_reference) def.tiling(call);
  KernelContext context(static_cast<const OpContext&>(call), call.tiling());
  (is_reference ? def.reference : def.kernel)(context);
  return OfPresentOutputs(node, context.Outputs());
}

internal::KernelPorts DescribePorts(const OpDef& def, const Graph& isolated) {
  const ArgumentTable table = ArgumentsOf(def, isolated, {});
  internal::KernelPorts ports{.outputs = def.output_ports};
  ports.inputs.resize(table.capacity());
  for (int i = 0; i < std::min<int64_t>(table.num_parameters(), std::ssize(def.input_ports)); ++i) {
    // An optional parameter that is left out after a list has no slot, so its start means nothing.
    for (int item = 0; item < table.length(i); ++item) {
      if (table.Find(i, item) != nullptr) ports.inputs[table.start(i) + item] = def.input_ports[i];
    }
  }
  return ports;
}

Tiling Tile(const OpDef& def, const Graph& isolated, Host& host) {
  const Node& node = isolated.nodes.at(0);
  std::vector<Type> outputs;
  for (const std::string& output : node.outputs) outputs.push_back(isolated.TypeOf(output));
  TilingContext context(
      node, ArgumentsOf(def, isolated, {}, /*constants_are_value_dependent=*/true), outputs, host);
  if (def.tiling) def.tiling(context);
  return context.tiling();
}

Graph Lower(const OpDef& def, const LowerFunction& lower, const Graph& isolated) {
  ArgumentsOf(def, isolated, {});  // Holds the node to the schema.
  const Node& node = isolated.nodes.at(0);
  Graph body = isolated;
  body.nodes.clear();
  body.outputs.clear();
  for (const std::string& output : node.outputs) body.types.erase(output);
  body.opsets.emplace("", GraphBuilder().graph().opsets.at(""));

  GraphBuilder g(std::move(body));
  std::vector<Expr> inputs;
  for (const std::string& input : node.inputs)
    inputs.push_back(input.empty() ? Expr() : g.Find(input));
  const std::vector<Expr> outputs = lower(g, inputs, node);
  if (outputs.size() != node.outputs.size()) {
    throw InvalidInput("the lowering of ", node.op, " gave ", outputs.size(),
                       " outputs instead of ", node.outputs.size());
  }
  for (const Expr& output : OfPresentOutputs(node, outputs)) g.Output(output);
  return g.graph();
}

}  // namespace

Operator MakeOperator(OpDef def) {
  using Plain = void (*)(KernelContext&);
  const Plain* kernel = def.kernel.target<Plain>();
  const Plain* reference = def.reference.target<Plain>();
  if (kernel != nullptr && reference != nullptr && *kernel == *reference)
    throw InvalidInput("an operator's kernel cannot be its own reference");
  if (def.kernel && def.block_kernel)
    throw InvalidInput("an operator has a kernel or a block_kernel, and not both");
  if (!def.block_kernel && !(def.input_ports.empty() && def.output_ports.empty()))
    throw InvalidInput("input_ports and output_ports are for a block_kernel, and there is none");
  const auto shared = std::make_shared<const OpDef>(std::move(def));
  Operator op;
  if (shared->infer) {
    op.infer = [shared](const Graph& isolated, Host& host) {
      const Node& node = isolated.nodes.at(0);
      const ArgumentTable arguments = ArgumentsOf(*shared, isolated, {});
      // As with ONNX's operators, nothing follows from an input of which nothing is known.
      const auto unknown = [](const ArgumentTable::Slot& slot) {
        return slot.argument && !slot.argument->type.known();
      };
      if (std::ranges::any_of(arguments.slots(), unknown))
        return std::vector<Type>(isolated.outputs.size());
      return OfPresentOutputs(node, Infer(*shared, node, arguments, host));
    };
  }
  for (const auto& [part, lower] :
       {std::pair(&op.convert, &shared->lower), {&op.reference_graph, &shared->reference_graph}}) {
    if (*lower)
      *part = [shared, lower](const Graph& isolated, Host&) {
        return Lower(*shared, *lower, isolated);
      };
  }
  for (const bool is_reference : {false, true}) {
    if (!(is_reference ? shared->reference : shared->kernel)) continue;
    (is_reference ? op.reference : op.kernel) = [=](const Graph& isolated,
                                                    std::span<const Value> values, Host& host) {
      return RunKernel(*shared, is_reference, isolated, values, host);
    };
  }
  if (shared->block_kernel) {
    op.kernel = internal::BlockKernel{
        .infer = op.infer,
        .describe_ports = [shared](const Graph& node,
                                   Host&) { return DescribePorts(*shared, node); },
        .tile = [shared](const Graph& node, Host& host) { return Tile(*shared, node, host); },
        .run_block = [shared](BlockContext& block) { shared->block_kernel(block); }};
  }
  return op;
}

}  // namespace assay
