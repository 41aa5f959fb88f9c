// Public: patterns of nodes, with captures. Rewrites and matchers both use them.
//
//   Op("Add", {Op("MatMul", {"a", Constant("w")}), "c"}).InEitherOrder()
//
// A plain string matches any value, and captures it under that name. Two captures of one name must
// be the same value. A misspelt operator, attribute or capture is thrown.
#ifndef ASSAY_PLATFORM_GRAPH_PASS_PATTERN_H_
#define ASSAY_PLATFORM_GRAPH_PASS_PATTERN_H_

#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/dsl/types.h"
#include "assay/ir/editor.h"

namespace assay {

namespace internal {
struct PatternState;
class PatternMatcher;
}  // namespace internal

// A pattern matches a value. Each method returns a narrower pattern.
class Pattern {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): a capture's name is the simplest pattern.
  Pattern(const char* capture);
  explicit Pattern(std::shared_ptr<const internal::PatternState> state);

  // Captures the value, and the node that gives it.
  Pattern As(const std::string& capture) const;
  // A value whose type is not known has neither.
  Pattern WithRank(int rank) const;
  Pattern WithDType(DType dtype) const;
  // Only one node reads the value, and it is no output of the graph.
  Pattern WithOneUse() const;

  // The rest is for a pattern of Op() or AnyOp(). An attribute that a node leaves out has its
  // schema's default.
  Pattern With(const Attrs& attrs) const;
  Pattern Where(std::function<bool(const Node&)> holds) const;
  // Its two inputs may also come the other way round.
  Pattern InEitherOrder() const;
  // The value is this output of the node, and not the first.
  Pattern AtOutput(int index) const;

  const internal::PatternState& state() const { return *state_; }

 private:
  std::shared_ptr<const internal::PatternState> state_;
};

// "Add(MatMul(a, w: <constant>), c)".
std::string ToString(const Pattern& pattern);

namespace pattern {

Pattern Any(const std::string& capture = "");
// It matches one of the graph's constants, or the output of a Constant node.
Pattern Constant(const std::string& capture = "");
// `op` is "Conv", or "com.example::Scale". The first takes any inputs, and the second just these.
Pattern Op(const std::string& op);
Pattern Op(const std::string& op, std::initializer_list<Pattern> inputs);
Pattern AnyOp();
Pattern OneOf(std::initializer_list<Pattern> choices);
// It also matches an input that is left out, and then captures nothing.
Pattern Optional(const Pattern& present);

}  // namespace pattern

// One place at which a pattern matches. It is valid until the graph is edited.
class Match {
 public:
  // Returns the name of the captured value, or "" if that part of the pattern was not used.
  const std::string& operator[](const std::string& capture) const;
  bool Has(const std::string& capture) const { return !(*this)[capture].empty(); }
  // The first throws if no node gives the value, and the second if it is no constant.
  const Node& node(const std::string& capture) const;
  Tensor constant(const std::string& capture) const;
  Type type(const std::string& capture) const { return editor().graph().TypeOf((*this)[capture]); }

  // The pattern's outermost operator has matched this node.
  const Node& root() const { return *root_; }
  // These are all the nodes that the pattern's operators have matched, each before its producers.
  const std::vector<const Node*>& nodes() const { return nodes_; }
  const GraphEditor& editor() const { return *editor_; }

 private:
  friend class internal::PatternMatcher;

  const GraphEditor* editor_ = nullptr;
  const Node* root_ = nullptr;
  std::vector<const Node*> nodes_;
  std::map<std::string, std::string> captures_;
};

// Offers `accept` each way in which the pattern matches at the node, until it returns true. If that
// never happens, `why_not` gets the clause that failed deepest in the pattern.
bool MatchAt(const Pattern& pattern, const Node& node, const GraphEditor& editor,
             const std::function<bool(const Match&)>& accept, std::string* why_not = nullptr);

// Returns false if the node's operator is enough to rule a match out.
bool MayMatchAt(const Pattern& pattern, const Node& node);

// Throws unless the pattern has a capture of that name.
void RequireCapture(const Pattern& pattern, const std::string& capture);

}  // namespace assay

#endif  // ASSAY_PLATFORM_GRAPH_PASS_PATTERN_H_
