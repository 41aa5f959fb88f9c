// Public: a pass from a pattern and its replacement.
//
//   RewritePass("drop-double-negation", Op("Neg", {Op("Neg", {"x"})}),
//               [](Rewrite& r) { r.ReplaceWith(r["x"]); });
#ifndef ASSAY_PLUGINS_PASS_REWRITE_H_
#define ASSAY_PLUGINS_PASS_REWRITE_H_

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "assay/pass/pass.h"
#include "assay/pass/pattern.h"

namespace assay {

namespace internal {
class Rewriter;
}

// A match, with the means to build what replaces it. Values go by their names. The graph does not
// change unless ReplaceWith() is called, so returning early declines the match.
class Rewrite : public Match {
 public:
  // Each returns a new node's outputs. An empty input is one that is left out.
  std::string Op(const std::string& op, std::vector<std::string> inputs, const Attrs& attrs = {});
  std::vector<std::string> MultiOp(const std::string& op, std::vector<std::string> inputs,
                                   int num_outputs, const Attrs& attrs = {});
  // Adds a node like `model`, with its attributes, name and metadata, that reads other inputs.
  std::string Copy(const Node& model, std::vector<std::string> inputs);
  std::string Constant(const Tensor& tensor);

  // These values take the place of the root's outputs, under their names.
  void ReplaceWith(const std::string& value) { replacement_ = {value}; }
  void ReplaceWith(const std::vector<std::string>& values) { replacement_ = values; }

 private:
  friend class internal::Rewriter;

  Rewrite(const Match& match, internal::Rewriter& rewriter) : Match(match), rewriter_(rewriter) {}
  std::vector<std::string> Add(Node node, size_t num_outputs);

  internal::Rewriter& rewriter_;
  std::vector<Node> new_nodes_;
  std::vector<std::pair<std::string, Tensor>> new_constants_;
  std::vector<std::string> replacement_;
};

using Replacement = std::function<void(Rewrite&)>;

// Goes through the nodes once, in order and in subgraphs too, and returns whether it replaced any.
// A later match may include new nodes. Matched nodes that nothing uses any more are removed. It
// leaves a match alone if a node in it, or in its replacement, has a control edge or is one of
// ONNX's that the host overrides. It goes by the types that the graph has.
bool RewriteMatches(Graph& graph, const Pattern& pattern, const Replacement& replace, Host& host);

// Does the same as a pass, with the types that follow from those of the graph's inputs.
Pass RewritePass(std::string name, const Pattern& pattern, Replacement replace);

}  // namespace assay

#endif  // ASSAY_PLUGINS_PASS_REWRITE_H_
