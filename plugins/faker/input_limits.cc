#include "assay/faker/input_limits.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "assay/base/error.h"
#include "assay/contrib/definition.h"
#include "assay/ir/edges.h"
#include "assay/operator/record.h"

namespace assay {
namespace {

using operators::RecordOf;

// Returns the first of the node's inputs that can make a result larger, if any can.
std::optional<size_t> FirstSizeInput(const Node& node) {
  if (const std::optional<size_t> first = RecordOf(node).inputs.first_size) return first;
  for (const Graph* inner : SubgraphsOf(node)) {
    if (std::ranges::any_of(inner->nodes,
                            [](const Node& n) { return FirstSizeInput(n).has_value(); }))
      return 0;
  }
  return std::nullopt;
}

std::unordered_set<std::string> ValuesThatDecideSizes(const Graph& graph) {
  std::unordered_set<std::string> values;
  const auto decides = [&](const std::string& name) { return values.contains(name); };
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (RecordOf(node).inputs.bounded_result) continue;
    const std::optional<size_t> first =
        std::ranges::any_of(node.outputs, decides) ? 0 : FirstSizeInput(node);
    if (!first) continue;
    for (size_t i = *first; i < node.inputs.size(); ++i) {
      if (node.has_input(i)) values.insert(node.inputs[i]);
    }
    for (std::string& name : CapturedValues(node)) values.insert(std::move(name));
  }
  return values;
}

// One of ONNX Runtime's operators demands of its inputs what the nodes of its body do. Returns the
// limits of each input, or none if the node has no such body.
std::vector<InputLimits> LimitsByBody(const Node& node, const Graph& graph) {
  const contrib::Definition* definition = contrib::FindDefinition(node);
  if (definition == nullptr) return {};
  std::vector<Type> types;
  for (const std::string& input : node.inputs) types.push_back(graph.TypeOf(input));
  std::optional<Graph> body;
  try {
    body = contrib::WriteBody(*definition, node, types);
  } catch (const Error& error) {
    // Whoever runs the model will say what is wrong with the node.
    if (error.kind() != ErrorKind::kInvalidInput && error.kind() != ErrorKind::kUnsupported) throw;
  }
  if (!body) return {};
  for (size_t i = 0; i < types.size(); ++i) body->types[body->inputs[i]] = types[i];
  const std::map<std::string, InputLimits> by_name = FindInputLimits(*body);
  std::vector<InputLimits> limits;
  for (const std::string& input : body->inputs) limits.push_back(by_name.at(input));
  return limits;
}

// Returns what a subgraph of the node demands of the values that it reads from outside.
std::map<std::string, InputLimits> LimitsBySubgraph(Graph inner, const Node& node,
                                                    const Graph& outer) {
  inner.inputs = CapturedValues(node);
  for (const std::string& name : inner.inputs) inner.types[name] = outer.TypeOf(name);
  return FindInputLimits(inner);
}

void Tighten(InputLimits& limits, const InputLimits& more) {
  limits.positive |= more.positive;
  limits.nonzero |= more.nonzero;
  if (more.below) limits.below = std::min(*more.below, limits.below.value_or(*more.below));
}

}  // namespace

std::map<std::string, InputLimits> FindInputLimits(const Graph& graph) {
  std::map<std::string, InputLimits> limits;
  // This maps a value that holds the elements of an input to that input's limits.
  std::map<std::string, InputLimits*> carriers;
  const std::unordered_set<std::string> sizes = ValuesThatDecideSizes(graph);
  for (const std::string& input : graph.inputs) {
    carriers[input] = &limits[input];
    limits[input].decides_size = sizes.contains(input);
  }

  for (const Node& node : graph.nodes) {
    const operators::SuitableInputs& suitable = RecordOf(node).inputs;
    const auto feeding = [&](std::optional<size_t> input) -> InputLimits* {
      return input && node.has_input(*input) && carriers.contains(node.inputs[*input])
                 ? carriers.at(node.inputs[*input])
                 : nullptr;
    };
    if (InputLimits* limit = feeding(suitable.positive)) limit->positive = true;
    if (InputLimits* limit = feeding(suitable.nonzero)) limit->nonzero = true;
    if (suitable.indices && node.has_input(0)) {
      const operators::IndexInput indices = suitable.indices(node, graph.TypeOf(node.inputs[0]));
      if (InputLimits* limit = feeding(indices.input))
        Tighten(*limit, {.positive = indices.from_one, .below = indices.below});
    }
    const std::vector<InputLimits> by_body = LimitsByBody(node, graph);
    for (size_t i = 0; i < by_body.size(); ++i) {
      if (InputLimits* limit = feeding(i)) Tighten(*limit, by_body[i]);
    }
    for (const Graph* inner : SubgraphsOf(node)) {
      for (const auto& [name, more] : LimitsBySubgraph(*inner, node, graph)) {
        if (carriers.contains(name)) Tighten(*carriers.at(name), more);
      }
    }
    if (feeding(0) && suitable.keeps >= operators::Keeps::kSomeElements) {
      for (const std::string& output : node.outputs) carriers[output] = feeding(0);
    }
  }
  return limits;
}

}  // namespace assay
