// Public: declares a graph as named nodes and chains of edges, in any order.
//
//   GraphDef d;
//   d.Input("x", F32({4})).To("relu", "Relu").To("sum", "Add").Output();
//   d.From("x").To("sum");
//
// A node's first output has the node's name, and its others are "name:1" and so on. A mistake is
// thrown with the file and line that made it, at once or from graph().
#ifndef ASSAY_DSL_GRAPH_DEF_H_
#define ASSAY_DSL_GRAPH_DEF_H_

#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "assay/dsl/types.h"
#include "assay/ir/annotations.h"

namespace assay {

// An operator with its configuration. Each method returns a copy with one thing more.
class OpConfig {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): "Relu" is a whole configuration.
  OpConfig(const char* op);

  [[nodiscard]] OpConfig With(const Attrs& attrs) const;
  // How many ports it has. Otherwise it has one output, and the inputs that edges reach.
  [[nodiscard]] OpConfig Inputs(int count) const;
  [[nodiscard]] OpConfig Outputs(int count) const;
  // Declares an output.
  [[nodiscard]] OpConfig Gives(const Type& type, std::optional<Format> format = {},
                               int port = 0) const;
  // Feeds an input from a constant.
  [[nodiscard]] OpConfig Weight(int port, const Tensor& tensor) const;
  [[nodiscard]] OpConfig InputAttr(int port, const std::string& key, const std::string& text) const;
  [[nodiscard]] OpConfig OutputAttr(int port, const std::string& key,
                                    const std::string& text) const;

 private:
  friend class GraphDef;

  std::string op_;
  Attrs attrs_;
  std::optional<int> inputs_;
  int outputs_ = 1;
  std::map<int, Type> types_;
  std::map<int, Tensor> weights_;
  // Holds the ports' attributes, which also tell which ports there must be.
  Node annotated_;
  std::vector<Port> annotated_ports_;
};

class GraphDef {
  struct State;

 public:
  // The end of a chain so far. It is valid as long as its GraphDef.
  class Chain {
   public:
    // Declares a node, and draws an edge to it.
    Chain To(const std::string& name, const OpConfig& config,
             SourceLine here = SourceLine::current()) const;
    // Draws an edge to a node that is declared elsewhere.
    Chain To(const std::string& name, SourceLine here = SourceLine::current()) const;
    // Shapes the next edge. Otherwise it goes from output 0 to the first input that is still free.
    [[nodiscard]] Chain Edge(int output, int input) const;
    [[nodiscard]] Chain Control() const;
    Chain Output(int port = 0, SourceLine here = SourceLine::current()) const;

   private:
    friend class GraphDef;
    Chain(State* state, std::string name) : state_(state), name_(std::move(name)) {}

    State* state_;
    std::string name_;
    std::optional<std::pair<int, int>> ports_;
    bool control_ = false;
  };

  explicit GraphDef(int opset = 21);

  Chain Input(const std::string& name, const Type& type, SourceLine here = SourceLine::current());
  Chain Constant(const std::string& name, const Tensor& tensor,
                 SourceLine here = SourceLine::current());
  Chain Add(const std::string& name, const OpConfig& config,
            SourceLine here = SourceLine::current());
  Chain From(const std::string& name);
  // In a subgraph: a value of the graph around it.
  Chain Outer(const std::string& name, SourceLine here = SourceLine::current());

  Graph graph() const;
  // NOLINTNEXTLINE(google-explicit-constructor): a definition goes wherever a graph does.
  operator Graph() const { return graph(); }

 private:
  std::shared_ptr<State> state_;
};

std::ostream& operator<<(std::ostream& stream, const GraphDef& definition);

}  // namespace assay

#endif  // ASSAY_DSL_GRAPH_DEF_H_
