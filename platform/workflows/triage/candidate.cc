#include "assay/workflows/triage/candidate.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "assay/ir/edges.h"

namespace assay {
namespace {

// Returns the value in each data set, or nothing if it is not known.
std::vector<Value> ValuesOf(const Candidate& candidate, const std::string& name) {
  const Tensor* constant = candidate.graph.FindConstant(name);
  std::vector<Value> found;
  for (const auto& values : candidate.data_sets) {
    if (constant == nullptr && !values.contains(name)) return {};
    found.push_back(constant ? Value(*constant) : values.at(name));
  }
  return found;
}

bool HaveTheSameForm(const Node& a, const Node& b) {
  return a.outputs == b.outputs && SameAttributes(a.attributes, b.attributes) &&
         std::ranges::equal(a.inputs, b.inputs, {}, &std::string::empty, &std::string::empty);
}

bool HasEmptyTensor(const Candidate& candidate) {
  const auto is_empty = [](const auto& named) {
    return named.second.is_tensor() && named.second.tensor().size() == 0;
  };
  return std::ranges::any_of(candidate.data_sets, [&](const auto& values) {
    return std::ranges::any_of(values, is_empty);
  });
}

}  // namespace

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
  std::vector<std::string> outputs;
  for (const Node& node : candidate.graph.nodes) {
    for (const std::string& output : node.outputs) {
      if (!output.empty()) outputs.push_back(output);
    }
  }
  return FindValues(candidate, outputs, checker);
}

bool FindValues(Candidate& candidate, const std::vector<std::string>& outputs,
                BugChecker& checker) {
  if (outputs.empty()) return true;
  Graph open = candidate.graph;
  open.outputs = outputs;
  std::set<std::string> needed(outputs.begin(), outputs.end());
  const auto is_needed = [&](const std::string& name) { return needed.contains(name); };
  for (size_t i = open.nodes.size(); i-- > 0;) {
    if (std::ranges::none_of(open.nodes[i].outputs, is_needed)) continue;
    for (std::string& name : ValuesRead(open.nodes[i])) needed.insert(std::move(name));
  }
  std::erase_if(open.nodes,
                [&](const Node& node) { return std::ranges::none_of(node.outputs, is_needed); });
  std::erase_if(open.constants, [&](const auto& named) { return !is_needed(named.first); });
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

bool IsWithinLeeway(const Candidate& before, const Candidate& edited, const BugChecker& checker) {
  using Leeway = BugChecker::Leeway;
  for (const Node& node : edited.graph.nodes) {
    const Leeway leeway = checker.LeewayOf(node);
    if (leeway == Leeway::kAnything) continue;
    const auto old = std::ranges::find_if(
        before.graph.nodes, [&](const Node& other) { return HaveTheSameForm(node, other); });
    if (old == before.graph.nodes.end()) return false;
    const auto is_alike = [&](const Value& a, const Value& b) {
      const Type type = TypeOf(a);
      return type == TypeOf(b) &&
             ((leeway == Leeway::kFloatValues && IsFloat(type.dtype)) || a == b);
    };
    const auto reads_alike = [&](const std::string& old_name, const std::string& name) {
      const std::vector<Value> values = ValuesOf(before, old_name);
      return !values.empty() && std::ranges::equal(values, ValuesOf(edited, name), is_alike);
    };
    if (!std::ranges::equal(ValuesRead(*old), ValuesRead(node), reads_alike)) return false;
  }
  return true;
}

std::optional<Candidate> Edited(const Candidate& before, const Edit& edit, BugChecker& checker) {
  Candidate candidate = before;
  if (!edit(candidate)) return std::nullopt;
  DropUnused(candidate);
  Graph& graph = candidate.graph;
  std::erase_if(graph.types, [&](const auto& named) {
    return std::ranges::count(graph.inputs, named.first) == 0 && named.second.is_tensor();
  });
  // The first look sees only the inputs and constants change, and spares a run.
  if (!IsWithinLeeway(before, candidate, checker) || !FindValues(candidate, checker) ||
      !IsWithinLeeway(before, candidate, checker))
    return std::nullopt;
  // NaN is a cause of its own, and so is an empty tensor.
  if ((!candidate.IsFinite() && before.IsFinite()) ||
      (HasEmptyTensor(candidate) && !HasEmptyTensor(before)))
    return std::nullopt;
  for (const std::string& output : graph.outputs) {
    if (!Declare(candidate, output)) return std::nullopt;
  }
  return candidate;
}

std::vector<std::string> Leaves(const Candidate& candidate) {
  std::vector<std::string> names = candidate.graph.inputs;
  for (const auto& [name, tensor] : candidate.graph.constants) names.push_back(name);
  std::erase_if(names, [&](const std::string& name) { return candidate.TensorsOf(name).empty(); });
  return names;
}

void ChangeLeaf(Candidate& candidate, const std::string& name,
                const std::function<Tensor(const Tensor&)>& change) {
  if (const auto constant = candidate.graph.constants.find(name);
      constant != candidate.graph.constants.end()) {
    constant->second = change(constant->second);
    return;
  }
  bool has_new_dims = false;
  for (auto& values : candidate.data_sets) {
    const Tensor before = values.at(name).tensor();
    const Tensor after = change(before);
    has_new_dims |= after.dims() != before.dims();
    if (after.dtype() != before.dtype()) candidate.graph.types[name].dtype = after.dtype();
    values[name] = after;
  }
  // This fixes the sizes that were symbolic, so it must not follow a mere change of type.
  if (has_new_dims) Declare(candidate, name);
}

std::vector<bool> FindConstantNodes(const Graph& graph) {
  std::set<std::string> fixed;
  const auto is_fixed = [&](const std::string& name) {
    return fixed.contains(name) || graph.constants.contains(name);
  };
  std::vector<bool> is_constant;
  for (const Node& node : graph.nodes) {
    is_constant.push_back(std::ranges::all_of(ValuesRead(node), is_fixed));
    if (is_constant.back()) fixed.insert(node.outputs.begin(), node.outputs.end());
  }
  return is_constant;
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
  const std::vector<bool> is_constant = FindConstantNodes(whole);
  for (size_t i = 0; i < whole.nodes.size(); ++i) {
    const Node& node = whole.nodes[i];
    const std::vector<std::string> reads = ValuesRead(node);
    if (is_constant[i]) fixed.insert(node.outputs.begin(), node.outputs.end());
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
