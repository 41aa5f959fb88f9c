#include "assay/checker/shared_cache.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace assay {
namespace {

// The keys come first, and the values follow, among the inputs and among the outputs.
constexpr size_t kPastKey = 3;
constexpr size_t kPresentKey = 1;

struct Cache {
  size_t output;
  Tensor past;
  Tensor expected;
};

std::vector<Cache> CachesOf(const Evidence& evidence) {
  const Graph& graph = evidence.model.graph();
  std::vector<Cache> caches;
  for (const Node& node : graph.nodes) {
    if (node.op != "GroupQueryAttention" || node.domain != "com.microsoft") continue;
    for (const size_t part : {0, 1}) {
      if (!node.has_input(kPastKey + part) || !node.has_output(kPresentKey + part)) continue;
      const size_t input =
          std::ranges::find(graph.inputs, node.inputs[kPastKey + part]) - graph.inputs.begin();
      const size_t output = std::ranges::find(graph.outputs, node.outputs[kPresentKey + part]) -
                            graph.outputs.begin();
      if (input < evidence.inputs.size() && output < graph.outputs.size() &&
          TypeOf(evidence.inputs[input]) == TypeOf(evidence.expected.value()[output]))
        caches.push_back(
            {output, evidence.inputs[input].tensor(), evidence.expected.value()[output].tensor()});
    }
  }
  return caches;
}

std::vector<Value> Cleared(std::vector<Value> outputs, const std::vector<Cache>& caches) {
  for (const auto& [output, past, expected] : caches) {
    if (output >= outputs.size() || TypeOf(outputs[output]) != Type::Of(past) || past.size() == 0)
      continue;
    Tensor present = outputs[output].tensor().Clone();
    const size_t row = past.dims().back() * ElementSize(past.dtype());
    for (size_t at = 0; at < past.byte_size(); at += row) {
      char* own = static_cast<char*>(present.mutable_data()) + at;
      const std::string_view wanted(static_cast<const char*>(expected.data()) + at, row);
      if (wanted.find_first_not_of('\0') == std::string_view::npos &&
          std::memcmp(own, static_cast<const char*>(past.data()) + at, row) == 0)
        std::memset(own, 0, row);
    }
    outputs[output] = present;
  }
  return outputs;
}

}  // namespace

Evidence WithUnusedCacheRowsCleared(Evidence evidence) {
  const std::vector<Cache> caches = evidence.expected ? CachesOf(evidence) : std::vector<Cache>();
  if (caches.empty()) return evidence;
  evidence.actual = Cleared(std::move(evidence.actual), caches);
  if (!evidence.run_graph) return evidence;
  // The layer check keeps the graph's own outputs in their places.
  evidence.run_graph = [caches, run = evidence.run_graph](const Graph& graph,
                                                          std::span<const Value> inputs) {
    return Cleared(run(graph, inputs), caches);
  };
  return evidence;
}

}  // namespace assay
