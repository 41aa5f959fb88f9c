#include "assay/ir/edges.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"

namespace assay {
namespace {

// Not those of its subgraphs.
std::vector<std::string> ValuesDefined(const Graph& graph) {
  std::vector<std::string> values = graph.inputs;
  for (const auto& [name, tensor] : graph.constants) values.push_back(name);
  for (const Node& node : graph.nodes) {
    values.insert(values.end(), node.outputs.begin(), node.outputs.end());
  }
  std::erase(values, "");
  return values;
}

void Rename(std::vector<std::string>& values, const Renames& renames) {
  for (std::string& value : values) {
    if (const auto found = renames.find(value); found != renames.end()) value = found->second;
  }
}

template <typename T>
std::map<std::string, T> RenameKeys(const std::map<std::string, T>& map, const Renames& renames) {
  std::map<std::string, T> renamed;
  for (const auto& [key, item] : map) renamed[renames.contains(key) ? renames.at(key) : key] = item;
  return renamed;
}

Renames Only(const Renames& renames, const std::vector<std::string>& values) {
  Renames some;
  for (const std::string& value : values) {
    if (const auto found = renames.find(value); found != renames.end()) some.insert(*found);
  }
  return some;
}

// Applies `renames`, and gives a fresh name to every other value defined at any depth.
Graph Freshen(Graph graph, Renames renames, const std::string& prefix, NameSource& names) {
  for (const std::string& value : ValuesDefined(graph)) {
    if (!renames.contains(value)) renames[value] = names.Fresh(prefix + value);
  }
  Rename(graph.inputs, renames);
  Rename(graph.outputs, renames);
  graph.constants = RenameKeys(graph.constants, renames);
  graph.types = RenameKeys(graph.types, renames);
  for (Node& node : graph.nodes) {
    Rename(node.inputs, renames);
    Rename(node.outputs, renames);
    for (auto& [key, attribute] : node.attributes) {
      const auto* subgraph = std::get_if<Subgraph>(&attribute);
      if (subgraph == nullptr) continue;
      Renames outer = Only(renames, CapturedValues({.attributes = {{key, attribute}}}));
      for (const std::string& value : ValuesDefined(**subgraph)) outer.erase(value);
      attribute = Subgraph(Freshen(**subgraph, std::move(outer), prefix, names));
    }
  }
  return graph;
}

bool Replace(Graph& graph, const Replacer& replace, NameSource& names) {
  bool changed = false;
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (const std::optional<Graph> body = replace(node, graph)) {
      Inline(*body, node, names, graph);
      changed = true;
      continue;
    }
    changed |=
        RewriteSubgraphs(node, graph, [&](Graph& inner) { return Replace(inner, replace, names); });
    graph.nodes.push_back(std::move(node));
  }
  return changed;
}

}  // namespace

std::vector<const Graph*> SubgraphsOf(const Node& node) {
  std::vector<const Graph*> graphs;
  for (const auto& [key, attribute] : node.attributes) {
    if (const auto* subgraph = std::get_if<Subgraph>(&attribute)) graphs.push_back(&**subgraph);
  }
  return graphs;
}

void ForEachNode(const Graph& graph, const std::function<void(const Node&)>& visit) {
  for (const Node& node : graph.nodes) {
    visit(node);
    for (const Graph* subgraph : SubgraphsOf(node)) ForEachNode(*subgraph, visit);
  }
}

std::vector<const Graph*> WithSubgraphs(const Graph& graph) {
  std::vector<const Graph*> graphs = {&graph};
  ForEachNode(graph, [&](const Node& node) {
    for (const Graph* subgraph : SubgraphsOf(node)) graphs.push_back(subgraph);
  });
  return graphs;
}

bool RewriteSubgraphs(Node& node, const Graph& scope, const std::function<bool(Graph&)>& rewrite) {
  bool changed = false;
  for (auto& [key, attribute] : node.attributes) {
    if (!std::holds_alternative<Subgraph>(attribute)) continue;
    Graph inner = *std::get<Subgraph>(attribute);
    const std::map<std::string, Type> own_types = inner.types;
    const std::vector<std::string> captured = CapturedValues({.attributes = {{key, attribute}}});
    for (const std::string& value : captured) {
      if (const Type type = scope.TypeOf(value); type.known()) inner.types[value] = type;
    }
    if (!rewrite(inner)) continue;
    for (const std::string& value : captured) {
      inner.types.erase(value);
      if (own_types.contains(value)) inner.types[value] = own_types.at(value);
    }
    attribute = Subgraph(std::move(inner));
    changed = true;
  }
  return changed;
}

std::vector<std::string> CapturedValues(const Node& node) {
  std::vector<std::string> captured;
  for (const Graph* subgraph : SubgraphsOf(node)) {
    std::unordered_set<std::string> known(captured.begin(), captured.end());
    known.insert(subgraph->inputs.begin(), subgraph->inputs.end());
    for (const auto& [name, tensor] : subgraph->constants) known.insert(name);
    const auto read = [&](const std::vector<std::string>& values) {
      for (const std::string& value : values) {
        if (known.insert(value).second) captured.push_back(value);
      }
    };
    for (const Node& inner : subgraph->nodes) {
      read(ValuesRead(inner));
      known.insert(inner.outputs.begin(), inner.outputs.end());
    }
    read(subgraph->outputs);
  }
  return captured;
}

std::vector<std::string> ValuesRead(const Node& node) {
  std::vector<std::string> values = node.inputs;
  std::erase(values, "");
  for (std::string& value : CapturedValues(node)) values.push_back(std::move(value));
  return values;
}

std::unordered_map<std::string, int> CountUses(const Graph& graph) {
  std::unordered_map<std::string, int> uses;
  for (const Node& node : graph.nodes) {
    for (const std::string& value : ValuesRead(node)) ++uses[value];
  }
  for (const std::string& value : graph.outputs) ++uses[value];
  return uses;
}

void RenameUses(Node& node, const Renames& renames) {
  Rename(node.inputs, renames);
  const Renames captured = Only(renames, CapturedValues(node));
  if (captured.empty()) return;
  for (auto& [key, attribute] : node.attributes) {
    const auto* subgraph = std::get_if<Subgraph>(&attribute);
    if (subgraph == nullptr) continue;
    // A value of the subgraph may have an old name, which it hides, or a new one, which it must
    // give up.
    const std::vector<std::string> defined = ValuesDefined(**subgraph);
    NameSource names(**subgraph);
    Renames all = captured;
    std::unordered_set<std::string> targets;
    for (const auto& [from, to] : captured) targets.insert(to);
    names.Reserve({.outputs = {targets.begin(), targets.end()}});
    for (const std::string& value : defined) {
      all[value] = targets.contains(value) ? names.Fresh(value) : value;
    }
    Graph graph = **subgraph;
    Rename(graph.inputs, all);
    Rename(graph.outputs, all);
    graph.constants = RenameKeys(graph.constants, all);
    graph.types = RenameKeys(graph.types, all);
    for (Node& inner : graph.nodes) {
      RenameUses(inner, all);
      Rename(inner.outputs, all);
    }
    attribute = Subgraph(std::move(graph));
  }
}

void NameSource::Reserve(const Graph& graph) {
  for (std::string& value : ValuesDefined(graph)) taken_.insert(std::move(value));
  taken_.insert(graph.outputs.begin(), graph.outputs.end());
  for (const Node& node : graph.nodes) {
    taken_.insert(node.inputs.begin(), node.inputs.end());
    for (const Graph* subgraph : SubgraphsOf(node)) Reserve(*subgraph);
  }
}

std::string NameSource::Fresh(const std::string& hint) {
  std::string name = hint;
  while (name.empty() || !taken_.insert(name).second)
    name = StrCat(hint, "_", ++next_number_[hint]);
  return name;
}

void Inline(const Graph& body, const Node& call, NameSource& names, Graph& graph) {
  Renames renames;
  for (size_t i = 0; i < body.inputs.size(); ++i) {
    renames[body.inputs[i]] = call.has_input(i) ? call.inputs[i] : "";
  }
  std::unordered_set<std::string> defined;
  for (std::string& value : ValuesDefined(body)) defined.insert(std::move(value));
  std::vector<size_t> copied;
  std::string prefix;
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (!call.has_output(i)) continue;
    if (i >= body.outputs.size()) {
      throw InvalidInput("what replaces ", Describe(call), " lacks output ", i);
    }
    if (prefix.empty()) prefix = call.outputs[i] + "/";
    // An input, an outer value or a repeated output cannot also take this name.
    const bool own = defined.contains(body.outputs[i]);
    if (!own || !renames.emplace(body.outputs[i], call.outputs[i]).second) copied.push_back(i);
  }

  Graph renamed = Freshen(body, std::move(renames), prefix, names);
  for (const std::string& input : renamed.inputs) renamed.types.erase(input);
  for (const auto& [name, tensor] : renamed.constants) graph.types.erase(name);
  graph.constants.merge(renamed.constants);
  graph.types.merge(renamed.types);
  for (Node& node : renamed.nodes) {
    if (!graph.opsets.empty()) graph.opsets.emplace(node.domain, node.opset);
    graph.nodes.push_back(std::move(node));
  }
  for (const size_t i : copied) {
    constexpr int kIdentityOfAnyKind = 16;
    const int opset = call.domain.empty() ? call.opset : 0;
    graph.nodes.push_back({.op = "Identity",
                           .inputs = {renamed.outputs[i]},
                           .outputs = {call.outputs[i]},
                           .opset = std::max(opset, kIdentityOfAnyKind)});
  }
}

bool ReplaceNodes(Graph& graph, const Replacer& replace) {
  NameSource names(graph);
  return Replace(graph, replace, names);
}

Graph Isolate(const Node& node, const Graph& graph) {
  Graph isolated{.name = node.op, .nodes = {node}, .opsets = graph.opsets};
  isolated.opsets[node.domain] = node.opset;
  std::unordered_set<std::string> declared;
  const auto declare = [&](const std::string& value, std::vector<std::string>& list) {
    if (value.empty() || !declared.insert(value).second) return;
    list.push_back(value);
    if (const Type type = graph.TypeOf(value); type.known()) isolated.types[value] = type;
  };
  for (const std::string& value : ValuesRead(node)) {
    if (const Tensor* constant = graph.FindConstant(value)) {
      isolated.constants[value] = *constant;
    } else {
      declare(value, isolated.inputs);
    }
  }
  declared.clear();
  for (const std::string& value : node.outputs) declare(value, isolated.outputs);
  return isolated;
}

}  // namespace assay
