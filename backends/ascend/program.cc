#include "assay/backends/ascend/program.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "assay/backends/ascend/lower/custom_kernels.h"
#include "assay/base/files.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/schema.h"
#include "assay/op/format_conversions.h"
#include "assay/pass/control_order.h"

namespace assay::ascend {
namespace {

constexpr size_t kMostSpecializations = 16;

// Turns Constant nodes into constants, and fills in default attributes.
bool PrepareForLowering(Graph& graph, Host& host) {
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (!HasHostKernel(node, host) && node.qualified_op() != kFormatConversionOp) {
      if (node.qualified_op() == "Constant") {
        graph.constants[node.outputs.at(0)] = ConstantValue(node);
        continue;
      }
      if (!FindLowering(node) || !SinceVersion(node))
        throw Unsupported("operator ", node.qualified_op(), " at opset ", node.opset);
      AddDefaultAttributes(node);
      RewriteSubgraphs(node, graph, [&](Graph& inner) { return PrepareForLowering(inner, host); });
    }
    graph.nodes.push_back(std::move(node));
  }
  return true;
}

Item ToDevice(const Value& value, const std::function<Array(const Tensor&)>& place) {
  if (value.is_none()) return {};
  if (value.is_tensor()) return place(value.tensor());
  Arrays arrays;
  for (const Tensor& tensor : value.sequence()) arrays.push_back(place(tensor));
  return Item::Sequence(arrays);
}

std::vector<Value> ToHost(const Items& items, const std::function<Tensor(const Array&)>& fetch) {
  std::vector<Value> values;
  for (const Item& item : items) {
    TensorList tensors;
    for (const Array& array : item.arrays) tensors.push_back(fetch(array));
    values.push_back(item.is_tensor ? tensors[0] : item.is_sequence ? Value(tensors) : Value());
  }
  return values;
}

// The lowering of one graph or subgraph, with the values that are still to be read.
class Frame {
 public:
  Frame(const Graph& graph, Frame* outer, Builder& builder, Stream& stream, Host& host)
      : graph_(graph),
        outer_(outer),
        builder_(builder),
        stream_(stream),
        host_(host),
        custom_(host) {}

  Items Lower(const Items& inputs) {
    Require(inputs.size() == graph_.inputs.size(), "graph '", graph_.name, "' takes ",
            graph_.inputs.size(), " inputs, not ", inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) items_[graph_.inputs[i]] = inputs[i];
    std::unordered_map<std::string, int> uses = CountUses(graph_);
    for (const Node& node : graph_.nodes) {
      const std::string around = std::exchange(builder_.node, Describe(node));
      const bool was_pinned = builder_.pinned;
      builder_.pinned |= HasControlEdge(node);
      try {
        LowerNode(node);
      } catch (const Error& error) {
        // The device's failures already name the node that caused them.
        throw error.kind() == ErrorKind::kBackendFailure ? error : error.In(Describe(node));
      }
      builder_.node = around;
      builder_.pinned = was_pinned;
      for (const std::string& value : ValuesRead(node)) {
        if (--uses[value] == 0) items_.erase(value);
      }
    }
    Items outputs;
    for (const std::string& output : graph_.outputs) outputs.push_back(Get(output));
    return outputs;
  }

 private:
  Item Get(const std::string& value) {
    if (value.empty()) return {};
    if (const auto found = items_.find(value); found != items_.end()) return found->second;
    if (const Tensor* constant = graph_.FindConstant(value))
      return items_[value] = builder_.Constant(*constant, /*is_weight=*/true);
    Require(outer_ != nullptr, "nothing defines '", value, "'");
    return outer_->Get(value);
  }

  void LowerNode(const Node& node) {
    Op op{node, builder_, {}, [&](const char* attribute, const Items& inputs) {
            return Frame(*node.Get<Subgraph>(attribute), this, builder_, stream_, host_)
                .Lower(inputs);
          }};
    for (const std::string& input : node.inputs) op.inputs.push_back(Get(input));
    const Items outputs = Dispatch(op);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!node.has_output(i)) continue;
      if (i >= outputs.size()) throw Unsupported("output ", i);
      items_[node.outputs[i]] = outputs[i];
    }
  }

  Items Dispatch(Op& op) {
    if (std::optional<Items> outputs = custom_.Lower(op)) return *std::move(outputs);
    return HasHostKernel(op.node, host_) ? CallHost(op) : CallLowering(op);
  }

  static Items CallLowering(Op& op) {
    const Lowering* lowering = FindLowering(op.node);
    if (lowering == nullptr) throw Unsupported("operator ", op.node.qualified_op());
    if (!lowering->widen) return lowering->lower(op);
    const DType dtype = op.In(0).dtype;
    op.widened_from = dtype;
    // Otherwise an infinity would saturate at some step of the formula, and give neither result.
    if (op.builder.chip().saturates && IsFloat(dtype)) op.inputs[0] = op.In(0) * 1;
    for (Item& input : op.inputs) {
      for (Array& array : input.arrays) array = Widen(array);
    }
    Items outputs = lowering->lower(op);
    for (Item& output : outputs) {
      if (output.tensor().dtype == op.In(0).dtype) output = Cast(output.tensor(), dtype);
    }
    return outputs;
  }

  Items CallHost(const Op& op) {
    builder_.UseData();
    // Earlier nodes run first, even those whose results it does not read.
    builder_.CatchUp();
    const std::vector<Value> inputs = ToHost(op.inputs, Known);
    std::vector<Value> results;
    try {
      results = RunHostKernel(op.node, inputs, host_);
    } catch (const Error& error) {
      stream_.MakeCurrent();
      throw error.kind() == ErrorKind::kBackendFailure ? error.In(Describe(op.node)) : error;
    }
    // The kernel may have run a model of its own.
    stream_.MakeCurrent();
    Items outputs;
    for (const Value& result : results) {
      outputs.push_back(ToDevice(
          result, [&](const Tensor& tensor) { return builder_.Constant(tensor.Clone()); }));
    }
    return outputs;
  }

  const Graph& graph_;
  Frame* outer_;
  Builder& builder_;
  Stream& stream_;
  Host& host_;
  CustomKernelLowering custom_;
  std::unordered_map<std::string, Item> items_;
};

std::vector<Value> Finish(Execution& execution, const Items& outputs) {
  execution.CatchUp();
  return ToHost(outputs, [&](const Array& array) { return execution.Read(array); });
}

}  // namespace

Program::Program(Graph graph, Stream& stream, ProgramOptions options, Host& host)
    : graph_(std::move(graph)), stream_(stream), options_(options) {
  PrepareForLowering(graph_, host);
}

Program::Inputs Program::Accept(std::span<const Value> values) const {
  Require(values.size() == graph_.inputs.size(), "the graph takes ", graph_.inputs.size(),
          " inputs, not ", values.size());
  Inputs inputs{values};
  for (size_t i = 0; i < values.size(); ++i) {
    // The graph passes have relied on the declared types.
    const Type type = graph_.TypeOf(graph_.inputs[i]);
    Require(Conforms(values[i], type), "input '", graph_.inputs[i], "' is ", TypeOf(values[i]),
            ", not ", type);
    inputs.signature += values[i].is_sequence() ? ";sequence" : ";";
    if (values[i].is_none()) continue;
    for (const Tensor& tensor :
         values[i].is_tensor() ? TensorList{values[i].tensor()} : values[i].sequence()) {
      inputs.tensors.push_back(tensor);
      inputs.signature += ToString(Type::Of(tensor));
    }
  }
  return inputs;
}

const Program::Specialization* Program::Find(const Inputs& inputs) {
  const auto found = std::ranges::find_if(specializations_, [&](const Specialization& candidate) {
    return candidate.signature == inputs.signature &&
           std::ranges::all_of(candidate.assumptions.values, [&](const auto& assumed) {
             return inputs.tensors[assumed.first] == assumed.second;
           });
  });
  if (found == specializations_.end()) return nullptr;
  specializations_.splice(specializations_.begin(), specializations_, found);
  return &specializations_.front();
}

void Program::Lower(const Inputs& inputs, bool may_use_data, Execution& execution, Host& host,
                    Specialization& result) {
  const ProfileRange range(host, "lower");
  Builder builder(result.plan, inputs.tensors, execution, {may_use_data, options_.target});
  Items items;
  size_t next = 0;
  for (const Value& value : inputs.values)
    items.push_back(ToDevice(value, [&](const Tensor&) { return builder.Input(next++); }));
  result.outputs = Frame(graph_, nullptr, builder, stream_, host).Lower(items);
  for (size_t i = 0; i < result.outputs.size(); ++i) {
    builder.node = StrCat("output '", graph_.outputs[i], "'");
    for (Array& array : result.outputs[i].arrays) {
      array = Contiguous(array);
      array.builder = nullptr;
    }
  }
  result.signature = inputs.signature;
  result.assumptions = builder.assumptions();
}

const Program::Specialization& Program::Keep(Specialization specialization, Host& host) {
  if (options_.prune_calls) specialization.plan.Prune();
  if (const std::string folder = options_.dump ? host.DumpFolder() : ""; !folder.empty())
    WriteFile(StrCat(folder, "/ascend.", dumps_++, ".calls"), ToString(specialization.plan));
  if (specializations_.size() == kMostSpecializations) specializations_.pop_back();
  return specializations_.emplace_front(std::move(specialization));
}

void Program::Prepare(std::span<const Value> values, Host& host) {
  const Inputs inputs = Accept(values);
  if (Find(inputs)) return;
  Specialization fresh;
  try {
    Execution execution(fresh.plan, inputs.tensors, stream_, options_.policy, host);
    Lower(inputs, /*may_use_data=*/false, execution, host, fresh);
  } catch (const NeedsData&) {
    return;
  }
  Keep(std::move(fresh), host);
}

std::vector<Value> Program::Run(std::span<const Value> values, Host& host) {
  const Inputs inputs = Accept(values);
  const Specialization* kept = Find(inputs);
  if (kept == nullptr) {
    Specialization fresh;
    Execution execution(fresh.plan, inputs.tensors, stream_, options_.policy, host);
    Lower(inputs, /*may_use_data=*/true, execution, host, fresh);
    if (fresh.assumptions.single_use) return Finish(execution, fresh.outputs);
    kept = &Keep(std::move(fresh), host);
  }
  Execution execution(kept->plan, inputs.tensors, stream_, options_.policy, host);
  return Finish(execution, kept->outputs);
}

}  // namespace assay::ascend
