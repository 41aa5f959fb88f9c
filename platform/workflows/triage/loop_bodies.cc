// The steps of a Reducer that go into the body of a Loop or a Scan.
#include <algorithm>

#include "assay/base/error.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/workflows/triage/reduce.h"

namespace assay {
namespace {

constexpr char kBody[] = "body";
// An earlier Scan has a batch axis, and the lengths of its sequences.
constexpr int kFirstPlainScan = 9;

// Returns the values that the body gets in its first turn, and adds what computes them.
std::vector<std::string> InputsOfFirstTurn(const Node& loop, Graph& graph, NameSource& names) {
  const auto constant = [&](DType dtype, int64_t number) {
    const std::string name = names.Fresh("first");
    graph.constants[name] = Tensor::FromInts(dtype, {}, {number});
    return name;
  };
  std::vector<std::string> inputs = loop.inputs;
  if (loop.op == "Loop") {
    inputs.resize(std::max<size_t>(inputs.size(), 2));
    inputs[0] = constant(DType::kInt64, 0);
    inputs[1] = constant(DType::kBool, 1);
    return inputs;
  }
  const int64_t count = loop.Get<int64_t>("num_scan_inputs");
  const Dims axes = loop.Get("scan_input_axes", Dims(count));
  for (int64_t i = 0; i < count; ++i) {
    std::string& input = inputs.at(inputs.size() - count + i);
    graph.nodes.push_back({.op = "Gather",
                           .inputs = {input, constant(DType::kInt64, 0)},
                           .outputs = {names.Fresh("item")},
                           .attributes = {{"axis", axes.at(i)}},
                           .opset = loop.opset});
    input = graph.nodes.back().outputs[0];
  }
  return inputs;
}

// The readers of a node's result read one of its inputs instead. What is then dead goes too.
Graph WithoutNode(Graph body, size_t index, const std::string& input) {
  const Node node = body.nodes[index];
  body.nodes[index] = {
      .op = "Identity", .inputs = {input}, .outputs = node.outputs, .opset = node.opset};
  for (Node& reader : body.nodes) RenameUses(reader, {{node.outputs[0], input}});
  for (size_t before = 0; before != body.nodes.size();) {
    before = body.nodes.size();
    const auto uses = CountUses(body);
    const auto is_used = [&](const std::string& name) { return uses.contains(name); };
    std::erase_if(body.nodes,
                  [&](const Node& own) { return std::ranges::none_of(own.outputs, is_used); });
  }
  return body;
}

}  // namespace

Edit Reducer::FirstTurnOf(size_t loop) {
  return [loop](Candidate& candidate) {
    Graph& graph = candidate.graph;
    Node call = graph.nodes[loop];
    if (call.op == "Scan" && call.opset < kFirstPlainScan) return false;
    const Graph body = *call.Get<Subgraph>(kBody);
    NameSource names(graph);
    graph.nodes.resize(loop);
    call.inputs = InputsOfFirstTurn(call, graph, names);
    call.outputs.clear();
    for (const std::string& name : body.outputs) call.outputs.push_back(names.Fresh(name));
    Inline(body, call, names, graph);
    graph.outputs = call.outputs;
    return true;
  };
}

// Each value keeps its type and shape, so the body still fits its loop. Only floats are bypassed,
// since the others may count turns or end the loop.
bool Reducer::BypassNodeInBody() {
  const auto has_body = [](const Node& node) { return node.domain.empty() && node.Has(kBody); };
  if (std::ranges::none_of(best_.graph.nodes, has_body)) return false;
  Graph typed = best_.graph;
  try {
    Host nobody;
    InferTypes(typed, nobody);
  } catch (const Error&) {
    return false;
  }
  std::vector<std::pair<size_t, Graph>> bodies;
  for (size_t loop = 0; loop < typed.nodes.size(); ++loop) {
    if (!has_body(typed.nodes[loop])) continue;
    RewriteSubgraphs(typed.nodes[loop], typed, [&](Graph& body) {
      for (size_t index = body.nodes.size(); index-- > 0;) {
        const Node& node = body.nodes[index];
        const Type type = node.outputs.size() == 1 ? body.TypeOf(node.outputs[0]) : Type();
        if (node.op == "Identity" || !type.is_static() || !IsFloat(type.dtype)) continue;
        for (const std::string& input : node.inputs) {
          if (input.empty() || body.TypeOf(input) != type) continue;
          bodies.emplace_back(
              loop, WithoutNode(*best_.graph.nodes[loop].Get<Subgraph>(kBody), index, input));
        }
      }
      return false;
    });
  }
  const auto propose = [&](size_t number) -> std::optional<Candidate> {
    Candidate candidate = best_;
    candidate.graph.nodes[bodies[number].first].attributes[kBody] = Subgraph(bodies[number].second);
    DropUnused(candidate);
    if (!FindValues(candidate, checker_) || (!candidate.IsFinite() && best_.IsFinite()))
      return std::nullopt;
    return candidate;
  };
  return TakeFirst(bodies.size(), propose).has_value();
}

}  // namespace assay
