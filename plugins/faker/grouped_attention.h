// What ONNX Runtime's GroupQueryAttention demands of a decoder's inputs. It is told how many tokens
// there are, and reads outside its cache if that is not so.
#ifndef ASSAY_FAKER_GROUPED_ATTENTION_H_
#define ASSAY_FAKER_GROUPED_ATTENTION_H_

#include <optional>
#include <string>

#include "assay/ir/graph.h"

namespace assay {

class GroupedAttention {
 public:
  // Returns the first such node. The graph must outlive the result, which reads its types.
  static std::optional<GroupedAttention> Find(const Graph& graph);

  Dim NewTokens() const;
  // Such a cache has room for the new tokens, and so holds fewer than its size.
  bool HasFixedCache() const;
  // The results for the padding of a prompt are unspecified, so only a single token has any.
  bool AllowsPadding() const { return NewTokens().size == 1; }
  // Returns the number for each element of an input that the node reads as `seqlens_k` or as
  // `total_sequence_length`, and nothing for any other. `declared` has the model's own types.
  std::optional<int64_t> LengthFor(const std::string& input, const Graph& declared) const;

 private:
  GroupedAttention(const Graph& graph, const Node& node) : graph_(&graph), node_(&node) {}

  const Graph* graph_;
  const Node* node_;
};

}  // namespace assay

#endif  // ASSAY_FAKER_GROUPED_ATTENTION_H_
