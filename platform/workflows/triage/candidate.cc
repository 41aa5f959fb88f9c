#include "assay/workflows/triage/candidate.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "assay/ir/edges.h"

namespace assay {

ValueSets Candidate::inputs() const {
  ValueSets sets;
  for (const auto& values : data_sets) {
    std::vector<Value>& inputs = sets.emplace_back();
    for (const std::string& name : graph.inputs) inputs.push_back(values.at(name));
  }
  return sets;
}

std::vector<Tensor> Candidate::TensorsOf(const std::string& name) const {
  if (const Tensor* constant = graph.FindConstant(name)) return {*constant};
  std::vector<Tensor> tensors;
  for (const auto& values : data_sets) {
    const auto value = values.find(name);
    if (value == values.end() || !value->second.is_tensor()) return {};
    tensors.push_back(value->second.tensor());
  }
  return tensors;
}

bool Candidate::IsFinite() const {
  const auto is_finite = [](const auto& named) {
    const Value& value = named.second;
    return !value.is_tensor() || !IsFloat(value.tensor().dtype()) ||
           std::ranges::all_of(value.tensor().ToDoubles(),
                               [](double x) { return std::isfinite(x); });
  };
  return std::ranges::all_of(
      data_sets, [&](const auto& values) { return std::ranges::all_of(values, is_finite); });
}

Candidate CandidateOf(Graph graph, const ValueSets& inputs) {
  Candidate candidate{std::move(graph)};
  for (const std::vector<Value>& set : inputs) {
    auto& values = candidate.data_sets.emplace_back();
    for (size_t i = 0; i < set.size(); ++i) values[candidate.graph.inputs.at(i)] = set[i];
  }
  return candidate;
}

std::optional<size_t> NodeGiving(const Graph& graph, const std::string& value) {
  for (size_t i = 0; !value.empty() && i < graph.nodes.size(); ++i) {
    if (std::ranges::count(graph.nodes[i].outputs, value) > 0) return i;
  }
  return std::nullopt;
}

bool FindValues(Candidate& candidate, BugChecker& checker) {
  Graph open = candidate.graph;
  open.outputs.clear();
  for (const Node& node : open.nodes) {
    for (const std::string& output : node.outputs) {
      if (!output.empty()) open.outputs.push_back(output);
    }
  }
  if (open.outputs.empty()) return true;
  std::optional<ValueSets> sets = checker.Evaluate(open, candidate.inputs());
  if (!sets) return false;
  for (size_t set = 0; set < sets->size(); ++set) {
    std::vector<Value>& values = (*sets)[set];
    if (values.size() != open.outputs.size()) return false;
    for (size_t i = 0; i < values.size(); ++i)
      candidate.data_sets.at(set)[open.outputs[i]] = std::move(values[i]);
  }
  return true;
}

bool Declare(Candidate& candidate, const std::string& name) {
  const Type declared = candidate.graph.TypeOf(name);
  std::optional<Type> common;
  for (const auto& values : candidate.data_sets) {
    const auto value = values.find(name);
    // A value does not show that it is optional, nor the element type of an empty sequence.
    if (value == values.end() || declared.optional || !TypeOf(value->second).known())
      return declared.known();
    const Type own = TypeOf(value->second);
    if (!common) common = own;
    if (!own.shape || (common->shape && common->shape->size() != own.shape->size()))
      common->shape.reset();
    for (size_t axis = 0; common->shape && axis < own.shape->size(); ++axis) {
      if ((*common->shape)[axis] != (*own.shape)[axis]) (*common->shape)[axis] = Dim();
    }
  }
  candidate.graph.types[name] = common.value();
  return true;
}

void DropUnused(Candidate& candidate) {
  Graph& graph = candidate.graph;
  const auto uses = CountUses(graph);
  std::erase_if(graph.inputs, [&](const std::string& name) { return !uses.contains(name); });
  std::erase_if(graph.constants, [&](const auto& named) { return !uses.contains(named.first); });
  std::set<std::string> defined(graph.inputs.begin(), graph.inputs.end());
  for (const Node& node : graph.nodes) defined.insert(node.outputs.begin(), node.outputs.end());
  const auto is_gone = [&](const auto& named) { return !defined.contains(named.first); };
  std::erase_if(graph.types, is_gone);
  for (auto& values : candidate.data_sets) std::erase_if(values, is_gone);
}

std::optional<Candidate> Excerpt(const Candidate& candidate, const std::vector<size_t>& nodes,
                                 bool expose_shared) {
  const Graph& whole = candidate.graph;
  Candidate part{{.name = whole.name,
                  .inputs = whole.inputs,
                  .constants = whole.constants,
                  .types = whole.types,
                  .opsets = whole.opsets,
                  .metadata = whole.metadata},
                 candidate.data_sets};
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
    if (!candidate.data_sets[0].contains(name) || !is_declared(name)) return std::nullopt;
    if (const std::vector<Tensor> tensors = candidate.TensorsOf(name);
        !tensors.empty() && fixed.contains(name)) {
      part.graph.constants[name] = tensors[0];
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
