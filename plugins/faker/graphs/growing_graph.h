// A graph to which nodes are still being added, with the value of each of its edges.
#ifndef ASSAY_FAKER_GRAPHS_GROWING_GRAPH_H_
#define ASSAY_FAKER_GRAPHS_GROWING_GRAPH_H_

#include <map>
#include <string>
#include <vector>

#include "assay/faker/graphs/random_choices.h"
#include "assay/onnx/node_features.h"
#include "assay/plugin/components.h"

namespace assay::graphs {

// The settings hold what the user asked for. An empty list allows everything.
struct Settings {
  int64_t nodes = 0;
  std::vector<std::string> ops;
  std::vector<DType> dtypes;
  // No graph matches one of these.
  std::vector<NodePattern> avoided;

  // If this is set, new tensors have the sizes of a sweep's, with axes of thousands.
  bool is_large = false;
  // If this is set, the oracle computes each new node. Otherwise this library's own copy of the
  // reference interpreter does, which saves four conversions of the graph, and the oracle sees only
  // the finished graph.
  bool asks_oracle = false;

  // A sweep tries one kernel at its edge cases, and makes no larger graph.
  bool sweeps() const { return nodes == 1; }
  bool Allows(const std::string& op) const;
  bool Allows(DType dtype) const;
};

// Every node in it has been computed, and has one right result. Copy it to try something out.
class GrowingGraph {
 public:
  GrowingGraph(const InventRequest& request, const Settings& settings, int opset);
  // Starts from the request's base, whose nodes are taken on trust. Throws what the oracle does.
  GrowingGraph(const InventRequest& request, const Settings& settings);

  const Settings& settings() const { return *settings_; }
  int opset() const { return graph_.opsets.at(""); }
  const std::vector<Node>& nodes() const { return graph_.nodes; }
  const Value& value(const std::string& name) const { return values_.at(name); }
  // Returns Tensor() if the value is no tensor, or the name is empty.
  Tensor tensor(const std::string& name) const;
  bool IsConstant(const std::string& name) const { return graph_.constants.contains(name); }
  // Returns the tensors that the last few nodes read or write, once for each time.
  std::vector<std::string> Recent() const;
  // Gives up the attempt if a tensor of this shape would make the case slow.
  void NeedRoomFor(const Dims& dims) const;

  std::string FreshName(const char* prefix);
  // The inputs and constants that no node reads are dropped in the end.
  std::string AddInput(const Tensor& tensor);
  std::string AddConstant(const Tensor& tensor);
  // Returns the name of a constant that equals the tensor, or an empty name.
  std::string FindConstant(const Tensor& tensor) const;
  // Adds an input of a subgraph, with a sample of what it will hold.
  std::string AddParameter(const Tensor& sample);
  // Makes the value an output, even if a node reads it.
  void Expose(const std::string& name) { graph_.outputs.push_back(name); }

  // Runs the node and appends it, or gives up the attempt.
  void Add(Node node);
  // Appends a node that was cut. It runs again only if what it reads differs from `earlier`.
  void Restore(Node node, const GrowingGraph& earlier);
  // Removes the nodes from this index on, and returns them.
  std::vector<Node> Cut(size_t first);

  // Gives up the attempt unless ONNX's checker accepts the graph and rounding leaves its outputs
  // recognisable.
  FakeCase Finish(RandomChoices& random) const;

 private:
  std::vector<Value> Compute(const Graph& graph, std::span<const Value> inputs) const;
  Graph GraphOf(const Node& node, std::vector<Value>& inputs) const;
  NodeFeatures FeaturesOf(const Node& node, const std::vector<Type>& output_types = {}) const;
  void NeedNothingAvoided(const Node& node, const std::vector<Type>& output_types) const;
  void NeedNoOverflow(const Node& node, const Tensor& result) const;
  void NeedInRange(const Node& node, const Tensor& result) const;
  void NeedWellConditioned(const Graph& graph, const std::vector<Value>& inputs) const;

  const InventRequest* request_;
  const Settings* settings_;
  // Only the inputs of this graph have types.
  Graph graph_;
  // The values are rounded to their types after each node.
  std::map<std::string, Value> values_;
  int64_t names_ = 0;
  int64_t most_elements_;
  // This is the largest magnitude in the base.
  double usual_magnitude_ = 0;
};

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_GROWING_GRAPH_H_
