#include "assay/faker/grouped_attention.h"

#include <algorithm>

namespace assay {
namespace {

constexpr size_t kPastKey = 3;
constexpr size_t kLastKeys = 5;
constexpr size_t kTotalLength = 6;

Dim DimOf(const Graph& graph, const std::string& value, size_t axis) {
  const Shape shape = graph.TypeOf(value).shape.value_or(Shape());
  return axis < shape.size() ? shape[axis] : Dim();
}

}  // namespace

std::optional<GroupedAttention> GroupedAttention::Find(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (node.has_input(kTotalLength) && node.qualified_op() == "com.microsoft::GroupQueryAttention")
      return GroupedAttention(graph, node);
  }
  return std::nullopt;
}

Dim GroupedAttention::NewTokens() const { return DimOf(*graph_, node_->inputs[0], 1); }

bool GroupedAttention::HasFixedCache() const {
  const Dim past = DimOf(*graph_, node_->inputs[kPastKey], 2);
  return past.known() && node_->has_output(1) && DimOf(*graph_, node_->outputs[1], 2) == past;
}

std::optional<int64_t> GroupedAttention::LengthFor(const std::string& input,
                                                   const Graph& declared) const {
  const bool is_total = input == node_->inputs[kTotalLength];
  if ((!is_total && input != node_->inputs[kLastKeys]) || !NewTokens().known()) return std::nullopt;
  const int64_t past = std::max<int64_t>(DimOf(*graph_, node_->inputs[kPastKey], 2).size, 0);
  // A cache of a fixed size does not grow, so its past leaves room for the new tokens.
  const Dim present = node_->has_output(1) ? DimOf(declared, node_->outputs[1], 2) : Dim();
  const int64_t total = present.known() ? present.size : past + NewTokens().size;
  return is_total ? total : total - 1;
}

}  // namespace assay
