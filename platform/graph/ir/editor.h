// Public: edits a graph, and knows each value's producer and consumers all the while.
#ifndef ASSAY_PLATFORM_GRAPH_IR_EDITOR_H_
#define ASSAY_PLATFORM_GRAPH_IR_EDITOR_H_

#include <list>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "assay/ir/graph.h"

namespace assay {

// The editor holds the graph's nodes while it exists, and then puts them back. A node keeps its
// address until it is removed. Each edit takes time in proportion to the edges that it changes. It
// does not enter subgraphs, but a node whose subgraph reads a value counts as a consumer.
class GraphEditor {
 public:
  explicit GraphEditor(Graph& graph);
  GraphEditor(const GraphEditor&) = delete;
  GraphEditor& operator=(const GraphEditor&) = delete;
  ~GraphEditor();

  // For all but its nodes: constants, types, inputs and outputs.
  const Graph& graph() const { return graph_; }
  // They have an order in which they can run.
  std::vector<const Node*> nodes() const;
  // Returns false for a node that has been removed.
  bool Has(const Node* node) const { return places_.contains(node); }

  // Returns null for an input, a constant or an outer value.
  const Node* ProducerOf(const std::string& value) const;
  // Returns each consumer once.
  std::vector<const Node*> ConsumersOf(const std::string& value) const;
  bool IsOutput(const std::string& value) const { return outputs_.contains(value); }
  // Counts the consumers, and one more if the value is an output of the graph.
  int CountUses(const std::string& value) const;

  // Each of these two throws if the name of a new value is taken. NameSource has free ones.
  const Node& InsertBefore(const Node& place, Node node);
  void AddConstant(const std::string& name, const Tensor& tensor);
  void SetType(const std::string& value, const Type& type) { graph_.types[value] = type; }

  // Gives the node other inputs, outputs, attributes or another operator.
  void Update(const Node& node, Node changed);
  // Makes the consumers of `value` read `other`. The graph's outputs stay as they are.
  void ReplaceUses(const std::string& value, const std::string& other);
  // Whoever reads its outputs must then get them from another node.
  void Remove(const Node& node);
  // Removes the node if nothing uses its outputs, and returns whether it did.
  bool RemoveIfUnused(const Node& node);

 private:
  struct Place {
    std::list<Node>::iterator node;
    // It gives the consumers of a value the same order in every run.
    int64_t serial;
  };

  const Place& PlaceOf(const Node& node) const;
  void Link(const Node& node);
  void Unlink(const Node& node);
  void RequireFree(const std::string& value) const;

  Graph& graph_;
  std::list<Node> nodes_;
  // Removed nodes stay here, so that no new node gets the address of one.
  std::list<Node> removed_;
  std::unordered_map<const Node*, Place> places_;
  std::unordered_map<std::string, const Node*> producers_;
  std::unordered_map<std::string, std::map<int64_t, const Node*>> consumers_;
  const std::unordered_set<std::string> outputs_;
  int64_t next_serial_ = 0;
};

}  // namespace assay

#endif  // ASSAY_PLATFORM_GRAPH_IR_EDITOR_H_
