#include "assay/checker/similar_layers.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "assay/base/error.h"
#include "assay/base/str_cat.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"

namespace assay {
namespace {

// A value of the case, and the value of the original that it stands for.
struct ValuePair {
  const Node* node;
  std::string own;
  std::string original;
};

std::set<std::string> NamesIn(const Graph& graph) {
  std::set<std::string> names(graph.inputs.begin(), graph.inputs.end());
  for (const auto& [name, tensor] : graph.constants) names.insert(name);
  for (const Node& node : graph.nodes) names.insert(node.outputs.begin(), node.outputs.end());
  names.erase("");
  return names;
}

// Returns the original's name for what a DequantizeLinear restores, or nothing. Quantisers add a
// suffix to that name, or else it is the name of what was quantised.
std::string RestoredName(const Node& node, const std::map<std::string, std::string>& quantised_from,
                         const std::set<std::string>& known) {
  if (node.op != "DequantizeLinear" || !node.has_input(0)) return "";
  const std::string& name = node.outputs[0];
  for (const char* suffix : {"_DequantizeLinear", "_dequantized"}) {
    const size_t at = name.rfind(suffix);
    if (at != std::string::npos && known.contains(name.substr(0, at))) return name.substr(0, at);
  }
  const auto source = quantised_from.find(node.inputs[0]);
  return source != quantised_from.end() && known.contains(source->second) ? source->second : "";
}

std::vector<ValuePair> PairValues(const Graph& graph, const Graph& original) {
  const std::set<std::string> known = NamesIn(original);
  std::map<std::string, std::string> quantised_from;
  std::set<std::string> restored;
  std::vector<ValuePair> pairs;
  for (const Node& node : graph.nodes) {
    if (node.op == "QuantizeLinear" && node.has_input(0) && node.has_output(0))
      quantised_from[node.outputs[0]] = node.inputs[0];
    for (const std::string& name : node.outputs) {
      if (name.empty() || node.op == "Constant" || !IsFloat(graph.TypeOf(name).dtype)) continue;
      const std::string other =
          known.contains(name) ? name : RestoredName(node, quantised_from, known);
      if (other.empty()) continue;
      if (other != name) restored.insert(other);
      pairs.push_back({&node, name, other});
    }
  }
  // A quantiser drops a Relu, gives its name to the value before it, and lets the range of the
  // integers do its work. So only the restored value means what the original's does.
  std::erase_if(pairs, [&](const ValuePair& pair) { return restored.contains(pair.own); });
  return pairs;
}

// The types say which values are floats, and how large they are on these inputs.
Graph WithTypes(const Evidence& evidence, Host& host) {
  Graph graph = evidence.model.graph();
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    Type& type = graph.types[graph.inputs[i]];
    if (type.is_tensor()) type = TypeOf(evidence.inputs.at(i));
  }
  InferTypes(graph, host);
  return graph;
}

// Returns how many of the pairs one run should expose, so that a large model fits in memory.
size_t CountForOneRun(std::span<const ValuePair> pairs, const Graph& graph) {
  constexpr int64_t kMostElements = 1 << 26;
  constexpr int64_t kUnknownSize = 1 << 17;
  int64_t elements = 0;
  size_t count = 0;
  while (count < pairs.size() && elements < kMostElements) {
    const Type type = graph.TypeOf(pairs[count++].own);
    elements += type.is_static() ? NumElements(type.dims()) : kUnknownSize;
  }
  return count;
}

// Lists a name only once, since a graph may not have the same output twice.
size_t PlaceIn(std::vector<std::string>& names, const std::string& name) {
  const size_t place = std::ranges::find(names, name) - names.begin();
  if (place == names.size()) names.push_back(name);
  return place;
}

bool AreComparable(const Value& a, const Value& b) {
  return a.is_tensor() && b.is_tensor() && IsFloat(a.tensor().dtype()) &&
         IsFloat(b.tensor().dtype()) && a.tensor().dims() == b.tensor().dims();
}

// Goes back from the outputs, and stops at each value that is similar. So a difference that heals
// is not blamed, such as that of a mask which a softmax then turns into the same zeros.
void NameFirstShortfall(const Graph& graph, const std::map<std::string, std::string>& shortfalls,
                        const std::vector<std::string>& outputs, Parting& parting) {
  std::set<std::string> suspects(outputs.begin(), outputs.end());
  for (const Node& node : std::views::reverse(graph.nodes)) {
    for (const std::string& name : node.outputs) {
      if (!suspects.contains(name)) continue;
      if (const auto found = shortfalls.find(name); found != shortfalls.end()) {
        if (found->second.empty()) continue;
        parting.value = name;
        parting.description = StrCat(node.qualified_op(), " -> '", name, "': ", found->second);
      }
      for (const std::string& read : ValuesRead(node)) suspects.insert(read);
    }
  }
}

}  // namespace

Parting FindParting(const Evidence& evidence, const OriginalModel& original,
                    const SimilarityThresholds& thresholds, const std::vector<std::string>& outputs,
                    Host& host) {
  if (!evidence.run_graph) throw Unavailable("the backend cannot be asked for inner values here");
  const Graph graph = WithTypes(evidence, host);
  const std::vector<ValuePair> pairs = PairValues(graph, original.graph());
  Parting parting;
  // A value that was compared and is similar has an empty text.
  std::map<std::string, std::string> shortfalls;
  for (std::span<const ValuePair> left = pairs; !left.empty();) {
    const std::span<const ValuePair> chunk = left.first(CountForOneRun(left, graph));
    left = left.subspan(chunk.size());
    Graph open = graph;
    std::vector<std::string> names;
    std::vector<std::pair<size_t, size_t>> places;
    for (const ValuePair& pair : chunk)
      places.emplace_back(PlaceIn(names, pair.original), PlaceIn(open.outputs, pair.own));
    const std::vector<Value> actual = evidence.run_graph(open, evidence.inputs);
    if (actual.size() != open.outputs.size())
      throw BackendFailure("the backend did not return each inner value");
    const std::vector<Value> wanted = original.Compute(names);
    for (size_t i = 0; i < chunk.size(); ++i) {
      const Value& a = wanted.at(places[i].first);
      const Value& b = actual[places[i].second];
      if (!AreComparable(a, b)) continue;
      Accuracy& figures = parting.layers.emplace_back(thresholds.Measure(a.tensor(), b.tensor()));
      figures.value = chunk[i].own;
      figures.op = chunk[i].node->qualified_op();
      figures.is_layer = true;
      shortfalls[figures.value] = thresholds.OfNumbers(a.tensor(), b.tensor(), figures);
    }
  }
  NameFirstShortfall(graph, shortfalls, outputs, parting);
  return parting;
}

}  // namespace assay
