#include "assay/pass/control_order.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/ir/annotations.h"
#include "assay/ir/edges.h"

namespace assay {
namespace {

// Returns, for each node, those that must run before it.
std::vector<std::set<size_t>> PredecessorsOf(const std::vector<Node>& nodes) {
  std::multimap<std::string, size_t> by_name;
  std::map<std::string, size_t> by_output;
  for (size_t i = 0; i < nodes.size(); ++i) {
    by_name.emplace(nodes[i].name, i);
    for (const std::string& output : nodes[i].outputs) by_output.emplace(output, i);
  }
  std::vector<std::set<size_t>> predecessors(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& value : ValuesRead(nodes[i])) {
      if (const auto found = by_output.find(value); found != by_output.end())
        predecessors[i].insert(found->second);
    }
    for (const std::string& name : ControlInputs(nodes[i])) {
      for (auto [other, end] = by_name.equal_range(name); other != end; ++other)
        predecessors[i].insert(other->second);
    }
    for (const std::string& name : ControlOutputs(nodes[i])) {
      for (auto [other, end] = by_name.equal_range(name); other != end; ++other)
        predecessors[other->second].insert(i);
    }
  }
  return predecessors;
}

// `waiting` has the predecessors that could not be placed, so following them leads into a cycle.
Error CycleAmong(const std::vector<Node>& nodes, const std::vector<std::set<size_t>>& waiting) {
  size_t at = 0;
  while (waiting[at].empty()) ++at;
  for (size_t step = 0; step < nodes.size(); ++step) at = *waiting[at].begin();
  std::vector<std::string> cycle = {Describe(nodes[at])};
  for (size_t next = *waiting[at].begin(); next != at; next = *waiting[next].begin())
    cycle.push_back(Describe(nodes[next]));
  cycle.push_back(cycle.front());
  return InvalidInput("control edges make a cycle: ", StrJoin(cycle, " runs after "));
}

}  // namespace

bool HasControlEdge(const Node& node) {
  return !ControlInputs(node).empty() || !ControlOutputs(node).empty();
}

bool OrderByControlEdges(Graph& graph) {
  bool changed = false;
  for (Node& node : graph.nodes) changed |= RewriteSubgraphs(node, graph, OrderByControlEdges);
  if (std::ranges::none_of(graph.nodes, HasControlEdge)) return changed;

  std::vector<std::set<size_t>> waiting = PredecessorsOf(graph.nodes);
  std::vector<std::vector<size_t>> successors(waiting.size());
  std::set<size_t> ready;
  for (size_t i = 0; i < waiting.size(); ++i) {
    for (const size_t before : waiting[i]) successors[before].push_back(i);
    if (waiting[i].empty()) ready.insert(i);
  }
  std::vector<size_t> order;
  while (!ready.empty()) {
    const size_t next = order.emplace_back(ready.extract(ready.begin()).value());
    for (const size_t after : successors[next]) {
      waiting[after].erase(next);
      if (waiting[after].empty()) ready.insert(after);
    }
  }
  if (order.size() < waiting.size()) throw CycleAmong(graph.nodes, waiting);
  std::vector<Node> nodes = std::exchange(graph.nodes, {});
  for (const size_t index : order) graph.nodes.push_back(std::move(nodes[index]));
  return changed || !std::ranges::is_sorted(order);
}

}  // namespace assay
