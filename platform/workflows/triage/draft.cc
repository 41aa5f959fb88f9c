#include "assay/workflows/triage/draft.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "assay/ir/edges.h"

namespace assay {

std::vector<Value> Draft::inputs() const {
  std::vector<Value> inputs;
  for (const std::string& name : graph.inputs) inputs.push_back(values.at(name));
  return inputs;
}

const Tensor* Draft::FindTensor(const std::string& name) const {
  const auto value = values.find(name);
  if (value == values.end()) return graph.FindConstant(name);
  return value->second.is_tensor() ? &value->second.tensor() : nullptr;
}

bool Draft::IsFinite() const {
  return std::ranges::all_of(values, [](const auto& named) {
    const Value& value = named.second;
    return !value.is_tensor() || !IsFloat(value.tensor().dtype()) ||
           std::ranges::all_of(value.tensor().ToDoubles(),
                               [](double x) { return std::isfinite(x); });
  });
}

Draft DraftOf(Graph graph, const std::vector<Value>& inputs) {
  Draft draft{std::move(graph)};
  for (size_t i = 0; i < inputs.size(); ++i) draft.values[draft.graph.inputs.at(i)] = inputs[i];
  return draft;
}

bool FindValues(Draft& draft, Referee& referee) {
  Graph open = draft.graph;
  open.outputs.clear();
  for (const Node& node : open.nodes) {
    for (const std::string& output : node.outputs) {
      if (!output.empty()) open.outputs.push_back(output);
    }
  }
  if (open.outputs.empty()) return true;
  std::optional<std::vector<Value>> values = referee.Evaluate(open, draft.inputs());
  if (!values || values->size() != open.outputs.size()) return false;
  for (size_t i = 0; i < values->size(); ++i)
    draft.values[open.outputs[i]] = std::move((*values)[i]);
  return true;
}

bool Declare(Draft& draft, const std::string& name) {
  const Type declared = draft.graph.TypeOf(name);
  const auto value = draft.values.find(name);
  // A value does not show that it is optional, nor the element type of an empty sequence.
  if (value == draft.values.end() || declared.optional || !TypeOf(value->second).known())
    return declared.known();
  draft.graph.types[name] = TypeOf(value->second);
  return true;
}

void DropUnused(Draft& draft) {
  Graph& graph = draft.graph;
  const auto uses = CountUses(graph);
  std::erase_if(graph.inputs, [&](const std::string& name) { return !uses.contains(name); });
  std::erase_if(graph.constants, [&](const auto& named) { return !uses.contains(named.first); });
  std::set<std::string> defined(graph.inputs.begin(), graph.inputs.end());
  for (const Node& node : graph.nodes) defined.insert(node.outputs.begin(), node.outputs.end());
  const auto is_gone = [&](const auto& named) { return !defined.contains(named.first); };
  std::erase_if(graph.types, is_gone);
  std::erase_if(draft.values, is_gone);
}

std::optional<Draft> Excerpt(const Draft& draft, const std::vector<size_t>& nodes,
                             bool expose_shared) {
  const Graph& whole = draft.graph;
  Draft part{{.name = whole.name,
              .inputs = whole.inputs,
              .constants = whole.constants,
              .types = whole.types,
              .opsets = whole.opsets,
              .metadata = whole.metadata},
             draft.values};
  std::set<std::string> read_inside;
  std::set<std::string> read_outside;
  std::set<std::string> fixed;
  std::vector<std::string> lost;
  for (const auto& [name, tensor] : whole.constants) fixed.insert(name);
  for (size_t i = 0; i < whole.nodes.size(); ++i) {
    const Node& node = whole.nodes[i];
    const std::vector<std::string> reads = ValuesRead(node);
    if (std::ranges::all_of(reads, [&](const std::string& name) { return fixed.contains(name); }))
      fixed.insert(node.outputs.begin(), node.outputs.end());
    const bool kept = std::ranges::binary_search(nodes, i);
    (kept ? read_inside : read_outside).insert(reads.begin(), reads.end());
    if (kept) {
      part.graph.nodes.push_back(node);
    } else {
      lost.insert(lost.end(), node.outputs.begin(), node.outputs.end());
    }
  }

  const auto is_declared = [&](const std::string& name) {
    return whole.TypeOf(name).shape || Declare(part, name);
  };
  for (const std::string& name : lost) {
    if (!read_inside.contains(name)) continue;
    if (!draft.values.contains(name) || !is_declared(name)) return std::nullopt;
    if (const Tensor* tensor = draft.FindTensor(name); tensor && fixed.contains(name)) {
      part.graph.constants[name] = *tensor;
    } else {
      part.graph.inputs.push_back(name);
    }
  }
  for (const Node& node : part.graph.nodes) {
    for (const std::string& name : node.outputs) {
      const bool exposed =
          read_outside.contains(name) && (expose_shared || !read_inside.contains(name));
      if (!exposed && std::ranges::count(whole.outputs, name) == 0) continue;
      if (!is_declared(name)) return std::nullopt;
      part.graph.outputs.push_back(name);
    }
  }
  if (part.graph.outputs.empty()) {  // Dead code can fail to compile too.
    if (nodes.empty() || !whole.nodes[nodes.back()].has_output(0)) return std::nullopt;
    if (!is_declared(part.graph.outputs.emplace_back(whole.nodes[nodes.back()].outputs[0])))
      return std::nullopt;
  }
  DropUnused(part);
  return part;
}

}  // namespace assay
