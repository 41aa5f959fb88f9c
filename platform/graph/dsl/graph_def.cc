#include "assay/dsl/graph_def.h"

#include <algorithm>
#include <ostream>

#include "assay/base/text.h"
#include "assay/dsl/checked_node.h"
#include "assay/ir/edges.h"

namespace assay {

OpConfig::OpConfig(const char* op) : op_(op) {}

OpConfig OpConfig::With(const Attrs& attrs) const {
  OpConfig config = *this;
  config.attrs_.insert(config.attrs_.end(), attrs.begin(), attrs.end());
  return config;
}

OpConfig OpConfig::Inputs(int count) const {
  OpConfig config = *this;
  config.inputs_ = count;
  return config;
}

OpConfig OpConfig::Outputs(int count) const {
  OpConfig config = *this;
  config.outputs_ = count;
  return config;
}

OpConfig OpConfig::Gives(const Type& type, std::optional<Format> format, int port) const {
  OpConfig config = *this;
  config.types_[port] = type;
  config.annotated_ports_.push_back({Port::kOutput, port});
  if (format) SetFormat(config.annotated_, {Port::kOutput, port}, *format);
  return config;
}

OpConfig OpConfig::Weight(int port, const Tensor& tensor) const {
  OpConfig config = *this;
  config.weights_[port] = tensor;
  return config;
}

OpConfig OpConfig::InputAttr(int port, const std::string& key, const std::string& text) const {
  OpConfig config = *this;
  SetPortAttribute(config.annotated_,
                   config.annotated_ports_.emplace_back(Port{Port::kInput, port}), key, text);
  return config;
}

OpConfig OpConfig::OutputAttr(int port, const std::string& key, const std::string& text) const {
  OpConfig config = *this;
  SetPortAttribute(config.annotated_,
                   config.annotated_ports_.emplace_back(Port{Port::kOutput, port}), key, text);
  return config;
}

struct GraphDef::State {
  // Without a configuration, it is an input, a constant or an outer value.
  struct Declaration {
    SourceLine here;
    std::optional<OpConfig> config;
  };
  struct Link {
    SourceLine here;
    std::string from;
    int output = 0;
    // Empty for an output of the graph.
    std::string to;
    std::optional<int> input;
    bool control = false;
  };
  using Nodes = std::map<std::string, Node>;

  Graph base;
  std::map<std::string, Declaration> declared;
  std::vector<std::string> order;
  std::vector<Link> links;

  static std::string ValueName(const std::string& node, int port) {
    return port == 0 ? node : StrCat(node, ":", port);
  }

  void Declare(const std::string& name, std::optional<OpConfig> config, const SourceLine& here) {
    if (name.empty() || name.find(':') != std::string::npos)
      throw InvalidInput(LineOf(here), ": '", name, "' is empty or has a colon");
    const auto [earlier, added] = declared.emplace(name, Declaration{here, std::move(config)});
    if (!added)
      throw InvalidInput(LineOf(here), ": '", name, "' is already declared, at ",
                         LineOf(earlier->second.here));
    order.push_back(name);
  }

  const Declaration& Find(const std::string& name) const {
    if (!declared.contains(name)) throw InvalidInput(UnknownName("node", name, order));
    return declared.at(name);
  }

  void Feed(Node& node, std::optional<int> port, const std::string& value) const {
    constexpr int kMostPorts = 1 << 16;
    const int64_t input = port.value_or(std::ranges::find(node.inputs, "") - node.inputs.begin());
    if (input < 0 || input >= Find(node.name).config->inputs_.value_or(kMostPorts)) {
      throw InvalidInput("'", node.name, "' has no input ", input);
    }
    if (node.has_input(input))
      throw InvalidInput("input ", input, " of '", node.name, "' already reads '",
                         node.inputs[input], "'");
    node.inputs.resize(std::max<size_t>(node.inputs.size(), input + 1));
    node.inputs[input] = value;
  }

  Node Unconnected(const std::string& name, const OpConfig& config, Graph& graph) const {
    Node node = NodeFor(config.op_, graph);
    node.name = name;
    node.attributes = ToAttributes(config.attrs_);
    node.metadata = config.annotated_.metadata;
    node.inputs.resize(std::max(config.inputs_.value_or(0), 0));
    for (int port = 0; port < config.outputs_; ++port)
      node.outputs.push_back(ValueName(name, port));
    for (const auto& [port, type] : config.types_) graph.types[ValueName(name, port)] = type;
    for (const auto& [port, tensor] : config.weights_) {
      graph.constants[StrCat(name, ":weight", port)] = tensor;
      Feed(node, port, StrCat(name, ":weight", port));
    }
    return node;
  }

  void Connect(const Link& link, Nodes& nodes, Graph& graph) const {
    const std::optional<OpConfig>& source = Find(link.from).config;
    if (link.output < 0 || link.output >= (source ? source->outputs_ : 1))
      throw InvalidInput("'", link.from, "' has no output ", link.output);
    if (link.to.empty()) return graph.outputs.push_back(ValueName(link.from, link.output));
    if (!Find(link.to).config)
      throw InvalidInput("'", link.to, "' is not an operator, so no edge can end there");
    if (!link.control)
      return Feed(nodes.at(link.to), link.input, ValueName(link.from, link.output));
    if (!source)
      throw InvalidInput("'", link.from,
                         "' is not an operator, so no control edge can start there");
    AddControlEdge(nodes.at(link.from), nodes.at(link.to));
  }

  void Append(const Node& node, Graph& graph) const {
    for (const Port& port : Find(node.name).config->annotated_ports_) {
      const bool input = port.side == Port::kInput;
      if (input ? node.has_input(port.index) : node.has_output(port.index)) continue;
      throw InvalidInput("'", node.name, "' has no ", input ? "input " : "output ", port.index,
                         " to describe");
    }
    AppendChecked(node, graph);
  }

  // The first, as declared, that waits for no other.
  Nodes::iterator NextReady(Nodes& waiting) const {
    const auto waits = [&](const std::string& value) {
      return waiting.contains(value.substr(0, value.find(':')));
    };
    const auto is_pending = [&](const std::string& value) {
      return value.find(":weight") == std::string::npos && waits(value);
    };
    for (const std::string& name : order) {
      const auto node = waiting.find(name);
      if (node == waiting.end()) continue;
      if (std::ranges::none_of(ValuesRead(node->second), is_pending) &&
          std::ranges::none_of(ControlInputs(node->second), waits))
        return node;
    }
    std::vector<std::string> names;
    for (const auto& [name, node] : waiting) names.push_back(name);
    throw InvalidInput(LineOf(Find(names[0]).here), ": there is a cycle among ",
                       StrJoin(names, ", "));
  }
};

GraphDef::GraphDef(int opset) : state_(std::make_shared<State>()) {
  state_->base = {.name = "graph", .opsets = {{"", opset}}};
}

GraphDef::Chain GraphDef::From(const std::string& name) { return {state_.get(), name}; }

GraphDef::Chain GraphDef::Outer(const std::string& name, SourceLine here) {
  state_->Declare(name, std::nullopt, here);
  return From(name);
}

GraphDef::Chain GraphDef::Input(const std::string& name, const Type& type, SourceLine here) {
  state_->Declare(name, std::nullopt, here);
  state_->base.inputs.push_back(name);
  if (type.known()) state_->base.types[name] = type;
  return From(name);
}

GraphDef::Chain GraphDef::Constant(const std::string& name, const Tensor& tensor, SourceLine here) {
  state_->Declare(name, std::nullopt, here);
  state_->base.constants[name] = tensor;
  return From(name);
}

GraphDef::Chain GraphDef::Add(const std::string& name, const OpConfig& config, SourceLine here) {
  state_->Declare(name, config, here);
  return From(name);
}

Graph GraphDef::graph() const {
  const State& state = *state_;
  const auto at = [](const SourceLine& here, const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      throw error.In(LineOf(here));
    }
  };
  Graph graph = state.base;
  State::Nodes nodes;
  for (const std::string& name : state.order) {
    const State::Declaration& declaration = state.Find(name);
    if (declaration.config)
      at(declaration.here,
         [&] { nodes[name] = state.Unconnected(name, *declaration.config, graph); });
  }
  // Edges that name their port go first, so that the others take what is left whatever the order.
  std::vector<State::Link> links = state.links;
  std::ranges::stable_partition(links,
                                [](const State::Link& link) { return link.input.has_value(); });
  for (const State::Link& link : links) at(link.here, [&] { state.Connect(link, nodes, graph); });
  while (!nodes.empty()) {
    const Node node = nodes.extract(state.NextReady(nodes)).mapped();
    at(state.Find(node.name).here, [&] { state.Append(node, graph); });
  }
  return graph;
}

GraphDef::Chain GraphDef::Chain::To(const std::string& name, const OpConfig& config,
                                    SourceLine here) const {
  state_->Declare(name, config, here);
  return To(name, here);
}

GraphDef::Chain GraphDef::Chain::To(const std::string& name, SourceLine here) const {
  if (name.empty()) throw InvalidInput(LineOf(here), ": an edge needs a node to end at");
  state_->links.push_back({here, name_, ports_ ? ports_->first : 0, name,
                           ports_ ? std::optional(ports_->second) : std::nullopt, control_});
  return {state_, name};
}

GraphDef::Chain GraphDef::Chain::Edge(int output, int input) const {
  Chain chain(state_, name_);
  chain.ports_ = {output, input};
  return chain;
}

GraphDef::Chain GraphDef::Chain::Control() const {
  Chain chain(state_, name_);
  chain.control_ = true;
  return chain;
}

GraphDef::Chain GraphDef::Chain::Output(int port, SourceLine here) const {
  if (ports_ || control_)
    throw InvalidInput(LineOf(here), ": Output() takes its own port, and no Edge() or Control()");
  state_->links.push_back({here, name_, port});
  return {state_, name_};
}

std::ostream& operator<<(std::ostream& stream, const GraphDef& definition) {
  return stream << definition.graph();
}

}  // namespace assay
