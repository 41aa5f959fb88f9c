// Public: following and changing a graph's edges, including those that enter subgraphs.
#ifndef ASSAY_IR_EDGES_H_
#define ASSAY_IR_EDGES_H_

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "assay/ir/graph.h"

namespace assay {

// The node's subgraphs, in the order of their attribute names.
std::vector<const Graph*> SubgraphsOf(const Node& node);

// The graph itself, and then its subgraphs at every depth.
std::vector<const Graph*> WithSubgraphs(const Graph& graph);

// Calls `visit` on every node, those of subgraphs included.
void ForEachNode(const Graph& graph, const std::function<void(const Node&)>& visit);

// Lets `rewrite` change a copy of each subgraph of a node of `scope`, and keeps the copy if it
// returns true. Meanwhile the copy also has the types of the outer values that it reads.
bool RewriteSubgraphs(Node& node, const Graph& scope, const std::function<bool(Graph&)>& rewrite);

// The outer values that the node's subgraphs read, each once.
std::vector<std::string> CapturedValues(const Node& node);
// The inputs that are present, then the captured values.
std::vector<std::string> ValuesRead(const Node& node);

// How often each value is read by a node or listed as an output. Unread values are absent.
std::unordered_map<std::string, int> CountUses(const Graph& graph);

using Renames = std::unordered_map<std::string, std::string>;

// Makes the node, and its subgraphs, read other values.
void RenameUses(Node& node, const Renames& renames);

// Hands out names that no value of a graph or of its subgraphs has.
class NameSource {
 public:
  NameSource() = default;
  explicit NameSource(const Graph& graph) { Reserve(graph); }

  void Reserve(const Graph& graph);
  // The hint itself if it is free, and otherwise with a number.
  std::string Fresh(const std::string& hint);

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> next_number_;
};

// Puts `body` in the place of `call`: appends its nodes to `graph`, and adds its constants and
// types. Its inputs and outputs stand for the call's, in order, and its other values get fresh
// names. The call is not in `graph`.
void Inline(const Graph& body, const Node& call, NameSource& names, Graph& graph);

// Inlines what `replace` returns for a node, if anything, throughout the graph and its subgraphs.
// `replace` sees the nodes in order, with the graph that holds those before them. It may change
// the node. It is not asked about the nodes that it returns. Returns whether it replaced any.
using Replacer = std::function<std::optional<Graph>(Node& node, Graph& scope)>;
bool ReplaceNodes(Graph& graph, const Replacer& replace);

// A graph of just this node of `graph`. It has the node's distinct ValuesRead() as inputs, except
// for constants, which stay constants; and its outputs that are present.
Graph Isolate(const Node& node, const Graph& graph);

}  // namespace assay

#endif  // ASSAY_IR_EDGES_H_
