// Public: builds a graph from expressions. Each node is checked and typed as it is added, and a
// mistake is thrown with the caller's file and line.
#ifndef ASSAY_DSL_BUILDER_H_
#define ASSAY_DSL_BUILDER_H_

#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/dsl/types.h"
#include "assay/ir/value.h"

namespace assay {

namespace internal {
struct BuilderState;
}

// A tensor or sequence in a graph, or a constant that is still on the host. An empty one is an
// optional input that is left out.
class Expr {
 public:
  Expr() = default;
  // NOLINTBEGIN(google-explicit-constructor): a constant goes wherever a value does.
  Expr(Tensor constant);
  Expr(TensorList constants);
  // NOLINTEND(google-explicit-constructor)
  Expr(const Expr& other);
  Expr& operator=(const Expr& other);
  ~Expr();

  // Empty on the host.
  const std::string& name() const { return name_; }
  Type type() const;
  // Null unless it is a constant, on the host or in a graph.
  const Value* constant() const { return constant_.is_none() ? nullptr : &constant_; }

  // A graph with this one output, and only what that needs.
  Graph graph() const;

 private:
  friend class GraphBuilder;

  std::shared_ptr<internal::BuilderState> builder_;
  std::string name_;
  Value constant_;
};

// A handle: copies build the same graph.
class GraphBuilder {
 public:
  explicit GraphBuilder(int opset = 21);
  // Goes on with a graph.
  explicit GraphBuilder(Graph graph);

  Expr Input(const std::string& name, const Type& type, SourceLine here = SourceLine::current());
  // A new constant, with this name if that is free.
  Expr Weight(const Tensor& tensor, const std::string& name = "weight");
  // A constant that is added once, however often it is asked for.
  Expr Shared(const Tensor& tensor);
  Expr Scalar(double number, DType dtype = DType::kFloat32);

  // `op` is "Conv", or "com.example::Scale".
  Expr Op(const std::string& op, const std::vector<Expr>& inputs, const Attrs& attrs = {},
          SourceLine here = SourceLine::current());
  std::vector<Expr> MultiOp(const std::string& op, const std::vector<Expr>& inputs, int num_outputs,
                            const Attrs& attrs = {}, SourceLine here = SourceLine::current());

  // Renames a node's output, and the node with it. Older handles on it are then stale.
  Expr Named(const std::string& name, const Expr& value, SourceLine here = SourceLine::current());
  Expr Find(const std::string& name, SourceLine here = SourceLine::current()) const;
  void Output(const Expr& value, SourceLine here = SourceLine::current());

  // A host constant joins the graph, a sequence is stacked on a new first axis, and `dtype` casts.
  Expr ToTensor(const Expr& value, std::optional<DType> dtype = {},
                SourceLine here = SourceLine::current());
  // A host list is built element by element, and a tensor is split on its first axis.
  Expr ToSequence(const Expr& value, SourceLine here = SourceLine::current());
  // The same value under a fresh name.
  Expr Copy(const Expr& value, SourceLine here = SourceLine::current());

  const Graph& graph() const;
  // NOLINTNEXTLINE(google-explicit-constructor): a builder goes wherever a graph does.
  operator const Graph&() const { return graph(); }

 private:
  Expr Handle(const std::string& name) const;
  std::string NameOf(const Expr& value, const SourceLine& here);

  std::shared_ptr<internal::BuilderState> state_;
};

// A graph in ONNX's text syntax. Without a header, it is at opset 21.
Graph ParseGraph(std::string_view text, SourceLine here = SourceLine::current());

std::ostream& operator<<(std::ostream& stream, const Expr& value);
std::ostream& operator<<(std::ostream& stream, const GraphBuilder& builder);

}  // namespace assay

#endif  // ASSAY_DSL_BUILDER_H_
