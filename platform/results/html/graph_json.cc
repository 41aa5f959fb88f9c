#include "assay/results/html/graph_json.h"

#include <unordered_map>

#include "assay/ir/edges.h"
#include "assay/picture/family.h"
#include "assay/picture/svg.h"
#include "assay/results/cause/cause.h"

namespace assay {
namespace {

constexpr int64_t kMostNodesInAPicture = 30;
constexpr int64_t kMostListedNodes = 20'000;
constexpr size_t kLongestDetail = 120;

// A subgraph's nodes come before the node that holds it, which reads their results.
class NodeList {
 public:
  void Add(const Graph& graph) {
    for (const Node& node : graph.nodes) {
      std::vector<std::string> read = node.inputs;
      for (const Graph* inner : SubgraphsOf(node)) {
        Add(*inner);
        read.insert(read.end(), inner->outputs.begin(), inner->outputs.end());
      }
      if (count_ < kMostListedNodes) rows_.Add(Row(node, read, graph));
      for (const std::string& output : node.outputs) producers_[output] = count_;
      ++count_;
    }
  }

  JsonObject ToJson() const { return JsonObject().Add("nodes", rows_).Add("count", count_); }

 private:
  // An input is the number of the node that gives it, or else its name and type.
  JsonArray Row(const Node& node, const std::vector<std::string>& read, const Graph& graph) const {
    const auto type_of = [&](const std::string& name) {
      const Type type = graph.TypeOf(name);
      return type.known() ? ToString(type) : "";
    };
    JsonArray inputs;
    for (const std::string& name : read) {
      if (name.empty()) continue;
      if (const auto producer = producers_.find(name); producer != producers_.end()) {
        inputs.Add(producer->second);
      } else {
        inputs.Add(Shortened(StrCat(name, " ", type_of(name)), kLongestDetail));
      }
    }
    std::vector<std::string> attributes;
    for (const auto& [key, attribute] : node.attributes) {
      const auto spell = [&]<typename T>(const T& value) {
        if constexpr (std::is_same_v<T, Subgraph>) {
          return StrCat(key, " = a graph");
        } else if constexpr (std::is_same_v<T, Tensor>) {
          return StrCat(key, " = ",
                        value.size() <= 6 ? ToString(value) : ToString(Type::Of(value)));
        } else {
          return StrCat(key, " = ", value);
        }
      };
      attributes.push_back(Shortened(std::visit(spell, attribute), kLongestDetail));
    }
    return JsonArray()
        .Add(node.qualified_op())
        .Add(node.name)
        .Add(node.outputs)
        .Add(node.outputs.empty() ? "" : type_of(node.outputs[0]))
        .Add(FamilyColour(node))
        .Add(inputs)
        .Add(attributes);
  }

  JsonArray rows_;
  int64_t count_ = 0;
  std::unordered_map<std::string, int64_t> producers_;
};

}  // namespace

JsonObject GraphJson(const Graph& graph) {
  constexpr int kMostBoxes = 400;
  int64_t count = 0;
  ForEachNode(graph, [&](const Node& node) { count += node.op != "Constant"; });
  if (count <= kMostNodesInAPicture)
    return JsonObject().Add("picture", GraphToSvg(graph, kMostBoxes));
  NodeList list;
  list.Add(graph);
  return list.ToJson();
}

}  // namespace assay
