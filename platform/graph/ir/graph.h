// Public: the graph IR. It has ONNX's operators and semantics, and edges are names.
// A Graph is a plain value: copying one is cheap in its weights and never aliases its structure.
#ifndef ASSAY_IR_GRAPH_H_
#define ASSAY_IR_GRAPH_H_

#include <cstdint>
#include <iosfwd>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "assay/ir/tensor.h"
#include "assay/ir/type.h"

namespace assay {

struct Graph;

// A graph as an attribute. It is immutable: to change it, assign another.
class Subgraph {
 public:
  explicit Subgraph(Graph graph);

  const Graph& operator*() const { return *graph_; }
  const Graph* operator->() const { return graph_.get(); }
  bool operator==(const Subgraph& other) const;

 private:
  std::shared_ptr<const Graph> graph_;
};

struct Attribute
    : std::variant<int64_t, float, std::string, Tensor, Subgraph, Type, std::vector<int64_t>,
                   std::vector<float>, std::vector<std::string>> {
  using variant::variant;
  Attribute();
  Attribute(const Attribute& other);
  Attribute(Attribute&& other) noexcept;
  Attribute& operator=(const Attribute& other);
  Attribute& operator=(Attribute&& other) noexcept;
  ~Attribute();
};

using Attributes = std::map<std::string, Attribute>;

// Compares floats by their bits, so that NaN equals itself and the two zeros differ.
bool SameAttributes(const Attributes& a, const Attributes& b);

// Whatever ONNX has no field for, such as formats and control edges. Saved as metadata_props.
using Metadata = std::map<std::string, std::string>;

struct Node {
  std::string op;
  // An empty name is an optional input or output that was left out.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Attributes attributes;
  std::string name;
  // Empty for ONNX's own.
  std::string domain;
  // The version of the domain that gives this node its meaning. It differs from the graph's only
  // in a node that came from a function body.
  int opset = 0;
  Metadata metadata;

  // "Conv", or "com.example::Scale" outside the default domain.
  std::string qualified_op() const;

  bool has_input(size_t index) const { return index < inputs.size() && !inputs[index].empty(); }
  bool has_output(size_t index) const { return index < outputs.size() && !outputs[index].empty(); }
  bool Has(const std::string& key) const { return attributes.contains(key); }

  // T is one of Attribute's types. Both throw if the attribute has another, and the first if it
  // is missing.
  template <typename T>
  const T& Get(const std::string& key) const {
    const auto found = attributes.find(key);
    const T* attribute = found == attributes.end() ? nullptr : std::get_if<T>(&found->second);
    if (attribute == nullptr) ThrowBadAttribute(key);
    return *attribute;
  }
  template <typename T>
  T Get(const std::string& key, const T& fallback) const {
    return Has(key) ? Get<T>(key) : fallback;
  }

  bool operator==(const Node& other) const;

 private:
  [[noreturn]] void ThrowBadAttribute(const std::string& key) const;
};

struct Graph {
  std::string name;
  // What a caller feeds, in order. A constant is never among them.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  // In an order in which they can run. A subgraph may also read the values around its node.
  std::vector<Node> nodes;
  std::map<std::string, Tensor> constants;
  // Declared or inferred, for any value but a constant.
  std::map<std::string, Type> types;
  // Versions by domain. Subgraphs leave it empty.
  std::map<std::string, int> opsets;
  Metadata metadata;

  // Type() if nothing is known.
  Type TypeOf(const std::string& value) const;
  // Null if the value is not a constant of this graph.
  const Tensor* FindConstant(const std::string& value) const;

  bool operator==(const Graph& other) const;
};

// A node of "Conv" or "com.example::Scale". A domain that is new to the graph gets version 1.
Node NodeFor(const std::string& qualified_op, Graph& graph);

// Names a node in a message: "Conv 'conv1'", or by its output, "Conv -> 'y'".
std::string Describe(const Node& node);

// One line a node, with types, for people. It abbreviates constants and does not parse back.
std::string ToString(const Graph& graph);
std::ostream& operator<<(std::ostream& stream, const Graph& graph);

}  // namespace assay

#endif  // ASSAY_IR_GRAPH_H_
