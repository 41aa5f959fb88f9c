#include "assay/dsl/builder.h"

#include <algorithm>
#include <ostream>
#include <utility>

#include "assay/base/text.h"
#include "assay/dsl/checked_node.h"
#include "assay/ir/edges.h"
#include "assay/onnx/model.h"
#include "assay/onnx/schema.h"

namespace assay {

struct internal::BuilderState {
  Graph graph;
  NameSource names;
  std::vector<std::string> shared;

  Node* ProducerOf(const std::string& value) {
    for (size_t i = graph.nodes.size(); i-- > 0;) {
      if (std::ranges::count(graph.nodes[i].outputs, value) > 0) return &graph.nodes[i];
    }
    return nullptr;
  }
  bool Defines(const std::string& value) {
    return graph.types.contains(value) || graph.constants.contains(value) ||
           std::ranges::count(graph.inputs, value) > 0 || ProducerOf(value);
  }
  void Claim(const std::string& name, const SourceLine& here) {
    if (names.Fresh(name) != name)
      throw InvalidInput(LineOf(here), ": the name '", name, "' is empty or taken");
  }
};

Expr::Expr(Tensor constant) : constant_(std::move(constant)) {}
Expr::Expr(TensorList constants) : constant_(std::move(constants)) {}

Type Expr::type() const {
  if (builder_) return builder_->graph.TypeOf(name_);
  return constant() ? TypeOf(constant_) : Type();
}

Graph Expr::graph() const {
  if (!builder_) {
    GraphBuilder builder;
    builder.Output(*this);
    return builder.graph();
  }
  Graph graph = builder_->graph;
  graph.outputs = {name_};
  std::unordered_set<std::string> needed = {name_};
  const auto unneeded = [&](const std::string& value) { return !needed.contains(value); };
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    if (std::ranges::all_of(node.outputs, unneeded)) continue;
    for (const std::string& value : ValuesRead(node)) needed.insert(value);
    needed.insert(node.outputs.begin(), node.outputs.end());
  }
  std::erase_if(graph.nodes,
                [&](const Node& node) { return std::ranges::all_of(node.outputs, unneeded); });
  std::erase_if(graph.inputs, unneeded);
  std::erase_if(graph.constants, [&](const auto& entry) { return unneeded(entry.first); });
  std::erase_if(graph.types, [&](const auto& entry) { return unneeded(entry.first); });
  return graph;
}

GraphBuilder::GraphBuilder(int opset)
    : GraphBuilder(Graph{.name = "graph", .opsets = {{"", opset}}}) {}

GraphBuilder::GraphBuilder(Graph graph) : state_(std::make_shared<internal::BuilderState>()) {
  state_->names.Reserve(graph);
  state_->graph = std::move(graph);
}

const Graph& GraphBuilder::graph() const { return state_->graph; }

Expr GraphBuilder::Handle(const std::string& name) const {
  Expr value;
  value.builder_ = state_;
  value.name_ = name;
  if (const Tensor* constant = graph().FindConstant(name)) value.constant_ = *constant;
  return value;
}

std::string GraphBuilder::NameOf(const Expr& value, const SourceLine& here) {
  if (value.builder_ == state_) return Find(value.name(), here).name();
  if (!value.constant()) {
    if (value.builder_)
      throw InvalidInput(LineOf(here), ": '", value.name(), "' belongs to another graph");
    return "";
  }
  return value.constant()->is_tensor() ? Weight(value.constant()->tensor()).name()
                                       : ToSequence(value, here).name();
}

Expr GraphBuilder::Input(const std::string& name, const Type& type, SourceLine here) {
  state_->Claim(name, here);
  state_->graph.inputs.push_back(name);
  if (type.known()) state_->graph.types[name] = type;
  return Handle(name);
}

Expr GraphBuilder::Weight(const Tensor& tensor, const std::string& name) {
  const std::string fresh = state_->names.Fresh(name);
  state_->graph.constants[fresh] = tensor;
  return Handle(fresh);
}

Expr GraphBuilder::Shared(const Tensor& tensor) {
  for (const std::string& name : state_->shared) {
    if (graph().constants.at(name) == tensor) return Handle(name);
  }
  return Handle(state_->shared.emplace_back(Weight(tensor, "shared").name()));
}

Expr GraphBuilder::Scalar(double number, DType dtype) {
  return Shared(Tensor::FromDoubles(dtype, {}, {number}));
}

Expr GraphBuilder::Op(const std::string& op, const std::vector<Expr>& inputs, const Attrs& attrs,
                      SourceLine here) {
  return MultiOp(op, inputs, 1, attrs, here).front();
}

std::vector<Expr> GraphBuilder::MultiOp(const std::string& op, const std::vector<Expr>& inputs,
                                        int num_outputs, const Attrs& attrs, SourceLine here) {
  Node node = NodeFor(op, state_->graph);
  for (const Expr& input : inputs) node.inputs.push_back(NameOf(input, here));
  try {
    if (num_outputs < 1) throw InvalidInput("a node needs an output");
    node.attributes = ToAttributes(attrs);
    for (const Graph* subgraph : SubgraphsOf(node)) state_->names.Reserve(*subgraph);
    for (int i = 0; i < num_outputs; ++i) node.outputs.push_back(state_->names.Fresh(node.op));
    AppendChecked(node, state_->graph);
  } catch (const Error& error) {
    throw error.In(LineOf(here));
  }
  std::vector<Expr> outputs;
  for (const std::string& output : node.outputs) outputs.push_back(Handle(output));
  return outputs;
}

Expr GraphBuilder::Named(const std::string& name, const Expr& value, SourceLine here) {
  const std::string old = NameOf(value, here);
  Node* producer = state_->ProducerOf(old);
  if (producer == nullptr)
    throw InvalidInput(LineOf(here), ": '", old, "' is not the output of a node");
  state_->Claim(name, here);
  Graph& graph = state_->graph;
  producer->name = name;
  std::ranges::replace(producer->outputs, old, name);
  std::ranges::replace(graph.outputs, old, name);
  for (Node& node : graph.nodes) RenameUses(node, {{old, name}});
  if (const auto type = graph.types.extract(old)) graph.types[name] = type.mapped();
  return Handle(name);
}

Expr GraphBuilder::Find(const std::string& name, SourceLine here) const {
  if (!state_->Defines(name))
    throw InvalidInput(LineOf(here), ": the graph has no value '", name, "'");
  return Handle(name);
}

void GraphBuilder::Output(const Expr& value, SourceLine here) {
  const std::string name = NameOf(value, here);
  if (name.empty()) throw InvalidInput(LineOf(here), ": an output cannot be left out");
  state_->graph.outputs.push_back(name);
}

Expr GraphBuilder::ToTensor(const Expr& value, std::optional<DType> dtype, SourceLine here) {
  Expr tensor = Find(NameOf(value, here), here);
  if (tensor.type().sequence)
    tensor = Op("ConcatFromSequence", {tensor}, {{"axis", 0}, {"new_axis", 1}}, here);
  return dtype && *dtype != tensor.type().dtype ? Op("Cast", {tensor}, {{"to", *dtype}}, here)
                                                : tensor;
}

Expr GraphBuilder::ToSequence(const Expr& value, SourceLine here) {
  if (value.constant() && value.constant()->is_sequence()) {
    const TensorList& items = value.constant()->sequence();
    if (items.empty()) throw InvalidInput(LineOf(here), ": an empty list has no element type");
    Expr sequence = Op("SequenceEmpty", {}, {{"dtype", items[0].dtype()}}, here);
    for (const Tensor& item : items) sequence = Op("SequenceInsert", {sequence, item}, {}, here);
    return sequence;
  }
  const Type type = value.type();
  if (type.sequence) return value;
  if (type.shape && type.shape->empty())
    throw InvalidInput(LineOf(here), ": a scalar has no axis to split on");
  return Op("SplitToSequence", {value}, {{"axis", 0}, {"keepdims", 0}}, here);
}

Expr GraphBuilder::Copy(const Expr& value, SourceLine here) {
  return Op("Identity", {value}, {}, here);
}

Graph ParseGraph(std::string_view text, SourceLine here) {
  try {
    const char* header =
        OneLine(text).starts_with('<') ? "" : R"(<ir_version: 10, opset_import: ["": 21]> )";
    Graph graph = Model::FromText(StrCat(header, text)).graph();
    Verify(graph);
    return graph;
  } catch (const Error& error) {
    throw error.In(LineOf(here));
  }
}

std::ostream& operator<<(std::ostream& stream, const Expr& value) {
  return value.name().empty() && !value.constant() ? stream << "nothing" : stream << value.graph();
}

std::ostream& operator<<(std::ostream& stream, const GraphBuilder& builder) {
  return stream << builder.graph();
}

Expr::Expr(const Expr& other) = default;
Expr& Expr::operator=(const Expr& other) = default;
Expr::~Expr() = default;

}  // namespace assay
