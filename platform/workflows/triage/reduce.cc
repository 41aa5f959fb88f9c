#include "assay/workflows/triage/reduce.h"

#include <algorithm>
#include <numeric>

#include "assay/base/minimize.h"
#include "assay/ir/edges.h"

namespace assay {

bool Reducer::Offer(Draft candidate) {
  if (!referee_.StillFails(candidate.graph, candidate.inputs())) return false;
  best_ = std::move(candidate);
  return true;
}

bool Reducer::OfferChanged(Draft candidate) {
  DropUnused(candidate);
  Graph& graph = candidate.graph;
  const auto is_inner = [&](const auto& named) {
    return std::ranges::count(graph.inputs, named.first) == 0 && named.second.is_tensor();
  };
  std::erase_if(graph.types, is_inner);
  if (!FindValues(candidate, referee_)) return false;
  // NaN is a cause of its own.
  if (!candidate.IsFinite() && best_.IsFinite()) return false;
  const auto declare = [&](const std::string& output) { return Declare(candidate, output); };
  return std::ranges::all_of(graph.outputs, declare) && Offer(std::move(candidate));
}

// An output in the middle of a pattern can stop its fusion, and so can the lack of one.
bool Reducer::OfferExcerpt(const Draft& whole, const std::vector<size_t>& nodes) {
  std::optional<Draft> closed = Excerpt(whole, nodes, false);
  if (!closed) return false;
  const size_t outputs = closed->graph.outputs.size();
  if (Offer(std::move(*closed))) return true;
  std::optional<Draft> open = Excerpt(whole, nodes, true);
  return open && open->graph.outputs.size() > outputs && Offer(std::move(*open));
}

// Halving a large graph costs many runs of most of it. All its short stretches together cost two,
// and there no error from upstream hides a small one.
bool Reducer::FindWindow() {
  constexpr size_t kFirstWidth = 8;
  const Draft whole = best_;
  const size_t count = whole.graph.nodes.size();
  for (size_t width = kFirstWidth; 2 * width <= count; width *= 4) {
    for (size_t begin = 0; begin + width / 2 < count; begin += width / 2) {
      std::vector<size_t> window(std::min(width, count - begin));
      std::iota(window.begin(), window.end(), begin);
      if (OfferExcerpt(whole, window)) return true;
    }
  }
  return false;
}

bool Reducer::DropNodes() {
  const Draft whole = best_;
  const size_t count = whole.graph.nodes.size();
  const auto fails = [&](const std::vector<size_t>& nodes) { return OfferExcerpt(whole, nodes); };
  return Minimize(Indices(count), fails).size() < count;
}

bool Reducer::DropOutputs() {
  const Draft whole = best_;
  const size_t count = whole.graph.outputs.size();
  const auto fails = [&](const std::vector<size_t>& outputs) {
    Draft candidate = whole;
    candidate.graph.outputs.clear();
    for (const size_t i : outputs) candidate.graph.outputs.push_back(whole.graph.outputs[i]);
    DropUnused(candidate);
    return Offer(std::move(candidate));
  };
  return Minimize(Indices(count), fails).size() < count;
}

void Reducer::Trim() {
  DropNodes();
  while (DropOutputs() && DropNodes()) {
  }
}

void Reducer::Cut() {
  const Draft whole = best_;
  const bool windowed = FindWindow();
  Trim();
  if (!windowed) return;
  // A pattern that ends earlier may be too spread out for a window.
  const std::vector<Node>& nodes = whole.graph.nodes;
  const auto last = std::ranges::find(nodes, best_.graph.nodes.back().outputs, &Node::outputs);
  if (OfferExcerpt(whole, Indices(last - nodes.begin()))) Trim();
}

bool Reducer::Bypass(size_t index) {
  const Node node = best_.graph.nodes[index];
  const Tensor* result = node.has_output(0) ? best_.FindTensor(node.outputs[0]) : nullptr;
  if (result == nullptr || best_.graph.nodes.size() == 1) return false;
  for (const std::string& input : node.inputs) {
    const Tensor* operand = best_.FindTensor(input);
    if (operand == nullptr || operand->dtype() != result->dtype()) continue;
    Draft candidate = best_;
    std::vector<Node>& nodes = candidate.graph.nodes;
    nodes.erase(nodes.begin() + static_cast<ptrdiff_t>(index));
    for (Node& reader : nodes) RenameUses(reader, {{node.outputs[0], input}});
    std::erase(candidate.graph.outputs, node.outputs[0]);
    if (!candidate.graph.outputs.empty() && OfferChanged(std::move(candidate))) return true;
  }
  return false;
}

bool Reducer::InlineBranch(size_t index) {
  Node call = best_.graph.nodes[index];
  if (call.qualified_op() != "If") return false;
  call.inputs.clear();
  for (const Graph* branch : SubgraphsOf(call)) {
    Draft candidate = best_;
    std::vector<Node>& nodes = candidate.graph.nodes;
    NameSource names(candidate.graph);
    nodes.resize(index);
    Inline(*branch, call, names, candidate.graph);
    nodes.insert(nodes.end(), best_.graph.nodes.begin() + static_cast<ptrdiff_t>(index) + 1,
                 best_.graph.nodes.end());
    if (OfferChanged(std::move(candidate))) return true;
  }
  return false;
}

void Reducer::Rewire() {
  for (size_t index = best_.graph.nodes.size(); index-- > 0;) {
    if (!InlineBranch(index) && !Bypass(index)) continue;
    Cut();
    index = best_.graph.nodes.size();
  }
}

bool Reducer::DropOptions(size_t index) {
  const Node node = best_.graph.nodes[index];
  std::vector<Node> plainer;
  if (node.inputs.size() > 1) plainer.emplace_back(node).inputs.pop_back();
  if (node.outputs.size() > 1) plainer.emplace_back(node).outputs.pop_back();
  for (const auto& [key, attribute] : node.attributes)
    plainer.emplace_back(node).attributes.erase(key);
  return std::ranges::any_of(plainer, [&](const Node& other) {
    Draft candidate = best_;
    candidate.graph.nodes[index] = other;
    return OfferChanged(std::move(candidate));
  });
}

void Reducer::Polish() {
  FixShapes();
  for (bool smaller = true; smaller;) {
    const size_t nodes = best_.graph.nodes.size();
    smaller = ShrinkShapes();
    for (size_t index = 0; index < nodes; ++index) {
      while (DropOptions(index)) smaller = true;
    }
    if (!smaller) break;
    Cut();
    Rewire();
  }
  SimplifyValues();
}

}  // namespace assay
