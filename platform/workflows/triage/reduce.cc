#include "assay/workflows/triage/reduce.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <set>

#include "assay/ir/edges.h"

namespace assay {
namespace {

// Feeds the readers of a node's result from one of its inputs instead.
bool Bypass(Candidate& candidate, size_t index, const std::string& input) {
  std::vector<Node>& nodes = candidate.graph.nodes;
  const std::string output = nodes[index].outputs[0];
  nodes.erase(nodes.begin() + static_cast<ptrdiff_t>(index));
  for (Node& reader : nodes) RenameUses(reader, {{output, input}});
  std::erase(candidate.graph.outputs, output);
  return !candidate.graph.outputs.empty();
}

// Many operators can do nothing, and a tool may remove them all in one wrong way.
bool ReplaceWithIdentity(Candidate& candidate, size_t index, const std::string& input) {
  Node& node = candidate.graph.nodes[index];
  if (node.op == "Identity" || node.outputs.size() != 1 || !candidate.graph.opsets.contains("") ||
      candidate.TensorsOf(input).empty() ||
      candidate.TensorsOf(input) != candidate.TensorsOf(node.outputs[0]))
    return false;
  node = {.op = "Identity",
          .inputs = {input},
          .outputs = node.outputs,
          .opset = candidate.graph.opsets[""]};
  return true;
}

// A tool that cannot hand back the right output fails with any operator before it.
bool KeepOnlyOutput(Candidate& candidate) {
  Graph& graph = candidate.graph;
  const std::string output = graph.outputs.at(0);
  const std::vector<Tensor> tensors = candidate.TensorsOf(output);
  if (graph.outputs.size() > 1 || tensors.empty() || !graph.opsets.contains("") ||
      (graph.nodes.size() == 1 && graph.nodes[0].op == "Identity"))
    return false;
  const std::string input = NameSource(graph).Fresh("x");
  for (size_t set = 0; set < tensors.size(); ++set) candidate.data_sets[set][input] = tensors[set];
  graph.nodes = {
      {.op = "Identity", .inputs = {input}, .outputs = {output}, .opset = graph.opsets[""]}};
  return Declare(candidate, graph.inputs.emplace_back(input));
}

bool InlineBranch(Candidate& candidate, size_t index, const Graph& branch) {
  std::vector<Node>& nodes = candidate.graph.nodes;
  Node call = nodes[index];
  call.inputs.clear();
  const std::vector<Node> later(nodes.begin() + static_cast<ptrdiff_t>(index) + 1, nodes.end());
  NameSource names(candidate.graph);
  nodes.resize(index);
  Inline(branch, call, names, candidate.graph);
  nodes.insert(nodes.end(), later.begin(), later.end());
  return true;
}

// Returns the node alone, and then with all that leads to it in at most 1, 2, 4... steps.
std::vector<IndexList> ConesEndingAt(const Graph& graph, size_t node) {
  std::map<std::string, size_t> steps_from_value;
  std::map<size_t, size_t> steps_from_node;
  for (size_t i = node + 1; i-- > 0;) {
    size_t steps = i == node ? 0 : SIZE_MAX;
    for (const std::string& output : graph.nodes[i].outputs) {
      if (const auto found = steps_from_value.find(output); found != steps_from_value.end())
        steps = std::min(steps, found->second);
    }
    if (steps == SIZE_MAX) continue;
    steps_from_node[i] = steps;
    for (const std::string& read : ValuesRead(graph.nodes[i])) {
      size_t& known = steps_from_value.try_emplace(read, steps + 1).first->second;
      known = std::min(known, steps + 1);
    }
  }
  std::vector<IndexList> cones;
  for (size_t reach = 0; cones.empty() || cones.back().size() < steps_from_node.size();
       reach = std::max<size_t>(1, 2 * reach)) {
    IndexList& cone = cones.emplace_back();
    for (const auto& [index, steps] : steps_from_node) {
      if (steps <= reach) cone.push_back(index);
    }
  }
  return cones;
}

// Adds the nodes that compute the constants which these read.
IndexList WithTheirConstantNodes(const Graph& graph, const IndexList& nodes,
                                 const std::vector<bool>& is_constant) {
  IndexList all;
  std::set<std::string> read;
  const auto is_read = [&](const std::string& name) { return read.contains(name); };
  for (size_t i = nodes.back() + 1; i-- > 0;) {
    if (!std::ranges::binary_search(nodes, i) &&
        !(is_constant[i] && std::ranges::any_of(graph.nodes[i].outputs, is_read)))
      continue;
    all.push_back(i);
    for (std::string& name : ValuesRead(graph.nodes[i])) read.insert(std::move(name));
  }
  std::ranges::reverse(all);
  return all;
}

// Returns the first few lists of one or two among `count` items that have fewer than `length`.
std::vector<IndexList> ListsShorterThan(size_t length, size_t count) {
  constexpr size_t kMostLists = 128;
  std::vector<IndexList> lists;
  for (size_t i = 0; length > 1 && i < count && lists.size() < kMostLists; ++i)
    lists.push_back({i});
  for (size_t gap = 1; length > 2 && gap < count; ++gap) {
    for (size_t i = 0; i + gap < count && lists.size() < kMostLists; ++i)
      lists.push_back({i, i + gap});
  }
  return lists;
}

}  // namespace

std::optional<size_t> Reducer::TakeFirst(size_t count, const Proposer& propose) {
  std::mutex mutex;
  std::map<size_t, std::pair<Candidate, BugChecker::Accept>> failing;
  const std::optional<size_t> first = FindFirst(count, threads_, [&](size_t number) {
    std::optional<Candidate> candidate = propose(number);
    if (!candidate) return false;
    BugChecker::Accept accept = checker_.Check(candidate->graph, candidate->inputs());
    if (!accept) return false;
    const std::lock_guard lock(mutex);
    failing[number] = {std::move(*candidate), std::move(accept)};
    return true;
  });
  if (!first) return std::nullopt;
  best_ = std::move(failing[*first].first);
  failing[*first].second();
  return first;
}

bool Reducer::TakeFirstEdit(const std::vector<Edit>& edits) {
  const auto propose = [&](size_t number) { return Edited(best_, edits[number], checker_); };
  return TakeFirst(edits.size(), propose).has_value();
}

// An output in the middle of a pattern can stop its fusion, and so can the lack of one. So each
// excerpt is tried without such outputs, and then with them.
std::optional<size_t> Reducer::TakeFirstExcerpt(const Candidate& whole, size_t count,
                                                const std::function<IndexList(size_t)>& nodes_at) {
  const std::optional<size_t> first = TakeFirst(2 * count, [&](size_t number) {
    const IndexList nodes = nodes_at(number / 2);
    std::optional<Candidate> closed = Excerpt(whole, nodes, false);
    if (!closed || number % 2 == 0) return closed;
    std::optional<Candidate> open = Excerpt(whole, nodes, true);
    if (open && open->graph.outputs.size() == closed->graph.outputs.size()) open.reset();
    return open;
  });
  return first ? std::optional(*first / 2) : std::nullopt;
}

bool Reducer::DropItems(size_t count,
                        const std::function<void(Candidate&, const IndexList&)>& keep_only) {
  const Candidate whole = best_;
  const auto first_failing = [&](size_t lists, const auto& list_at) {
    return TakeFirst(lists, [&](size_t number) {
      Candidate candidate = whole;
      keep_only(candidate, list_at(number));
      return std::optional(std::move(candidate));
    });
  };
  return MinimizeWith(Indices(count), first_failing).size() < count;
}

void Reducer::DropDataSets() {
  const auto keep_only = [](Candidate& candidate, const IndexList& kept) {
    const auto all = std::exchange(candidate.data_sets, {});
    for (const size_t i : kept) candidate.data_sets.push_back(all[i]);
  };
  const Candidate whole = best_;
  DropItems(whole.data_sets.size(), keep_only);
  // A sequence from which no set can go need not be the shortest.
  const std::vector<IndexList> lists =
      ListsShorterThan(best_.data_sets.size(), whole.data_sets.size());
  TakeFirst(lists.size(), [&](size_t number) {
    Candidate candidate = whole;
    keep_only(candidate, lists[number]);
    return std::optional(std::move(candidate));
  });
}

bool Reducer::DropOutputs() {
  return DropItems(best_.graph.outputs.size(), [](Candidate& candidate, const IndexList& kept) {
    const std::vector<std::string> all = std::exchange(candidate.graph.outputs, {});
    for (const size_t i : kept) candidate.graph.outputs.push_back(all[i]);
    DropUnused(candidate);
  });
}

bool Reducer::DropNodes() {
  const Candidate whole = best_;
  const size_t count = whole.graph.nodes.size();
  const auto first_failing = [&](size_t lists, const auto& list_at) {
    return TakeFirstExcerpt(whole, lists, list_at);
  };
  return MinimizeWith(Indices(count), first_failing).size() < count;
}

void Reducer::DropNodesAndOutputs() {
  DropNodes();
  while (DropOutputs() && DropNodes()) {
  }
}

// Halving a large graph costs many runs of most of it. All its short stretches together cost two,
// and there no error from upstream hides a small one.
bool Reducer::TakeFailingWindow() {
  constexpr size_t kFirstWidth = 8;
  const size_t count = best_.graph.nodes.size();
  std::vector<IndexList> windows;
  for (size_t width = kFirstWidth; 2 * width <= count; width *= 4) {
    for (size_t begin = 0; begin + width / 2 < count; begin += width / 2) {
      IndexList& window = windows.emplace_back(std::min(width, count - begin));
      std::iota(window.begin(), window.end(), begin);
    }
  }
  return TakeFirstExcerpt(best_, windows.size(), [&](size_t i) { return windows[i]; }).has_value();
}

void Reducer::Cut() {
  const Candidate whole = best_;
  const bool windowed = TakeFailingWindow();
  DropNodesAndOutputs();
  if (!windowed) return;
  // A pattern that ends earlier may be too spread out for a window.
  const std::vector<Node>& nodes = whole.graph.nodes;
  const auto last = std::ranges::find(nodes, best_.graph.nodes.back().outputs, &Node::outputs);
  if (TakeFirstExcerpt(whole, 1, [&](size_t) { return Indices(last - nodes.begin()); }))
    DropNodesAndOutputs();
}

bool Reducer::CutAt(size_t node) {
  const std::vector<IndexList> cones = ConesEndingAt(best_.graph, node);
  if (!TakeFirstExcerpt(best_, cones.size(), [&](size_t i) { return cones[i]; })) return false;
  DropNodesAndOutputs();
  return true;
}

bool Reducer::CutNear(size_t node) {
  constexpr size_t kMostNodes = 100;
  const Graph& graph = best_.graph;
  std::vector<IndexList> cones = ConesEndingAt(graph, node);
  std::erase_if(cones, [](const IndexList& cone) { return cone.size() > kMostNodes; });
  std::set<std::string> around;
  for (const size_t i : cones.back()) {
    around.insert(graph.nodes[i].outputs.begin(), graph.nodes[i].outputs.end());
    for (std::string& name : ValuesRead(graph.nodes[i])) around.insert(std::move(name));
  }
  // Weights that nodes compute are large, so an excerpt keeps those nodes.
  const std::vector<bool> is_constant = FindConstantNodes(graph);
  for (IndexList& cone : cones) cone = WithTheirConstantNodes(graph, cone, is_constant);
  std::vector<std::string> wanted;
  for (size_t i = 0; i <= node; ++i) {
    for (const std::string& name : graph.nodes[i].outputs) {
      if (!name.empty() && around.contains(name) && (i == node || !is_constant[i]))
        wanted.push_back(name);
    }
  }
  return FindValues(best_, wanted, checker_) &&
         TakeFirstExcerpt(best_, cones.size(), [&](size_t i) { return cones[i]; }).has_value();
}

void Reducer::Rewire() {
  const auto dtype_of = [&](const std::string& name) {
    const std::vector<Tensor> tensors = best_.TensorsOf(name);
    return tensors.empty() ? DType::kUndefined : tensors[0].dtype();
  };
  while (true) {
    const std::vector<Node>& nodes = best_.graph.nodes;
    std::vector<Edit> edits;
    for (size_t index = nodes.size(); index-- > 0;) {
      const Node& node = nodes[index];
      for (const Graph* branch : SubgraphsOf(node)) {
        if (node.qualified_op() == "If")
          edits.emplace_back([=](Candidate& copy) { return InlineBranch(copy, index, *branch); });
      }
      if (node.qualified_op() == "Loop" || node.qualified_op() == "Scan")
        edits.push_back(FirstTurnOf(index));
      const DType dtype = node.has_output(0) ? dtype_of(node.outputs[0]) : DType::kUndefined;
      for (const std::string& input : node.inputs) {
        if (nodes.size() > 1 && dtype != DType::kUndefined && dtype_of(input) == dtype)
          edits.emplace_back([=](Candidate& copy) { return Bypass(copy, index, input); });
      }
    }
    if (!TakeFirstEdit(edits) && !BypassNodeInBody()) return;
    Cut();
  }
}

bool Reducer::ReplaceIdleNodes() {
  bool replaced = false;
  for (size_t index = 0; index < best_.graph.nodes.size(); ++index) {
    std::vector<Edit> edits;
    for (const std::string& input : best_.graph.nodes[index].inputs)
      edits.emplace_back([=](Candidate& copy) { return ReplaceWithIdentity(copy, index, input); });
    replaced |= TakeFirstEdit(edits);
  }
  return replaced;
}

void Reducer::ReplaceWholeGraph() { TakeFirstEdit({KeepOnlyOutput}); }

bool Reducer::DropOptions(size_t index) {
  const Node& node = best_.graph.nodes[index];
  std::vector<Node> plainer;
  if (node.inputs.size() > 1) plainer.emplace_back(node).inputs.pop_back();
  if (node.outputs.size() > 1) plainer.emplace_back(node).outputs.pop_back();
  for (const auto& [key, attribute] : node.attributes)
    plainer.emplace_back(node).attributes.erase(key);
  std::vector<Edit> edits;
  for (const Node& other : plainer) {
    edits.emplace_back([&](Candidate& copy) {
      copy.graph.nodes[index] = other;
      return true;
    });
  }
  return TakeFirstEdit(edits);
}

void Reducer::Simplify() {
  FixShapes();
  while (true) {
    bool smaller = ShrinkShapes();
    for (size_t index = 0; index < best_.graph.nodes.size(); ++index) {
      while (DropOptions(index)) smaller = true;
    }
    if (!smaller) break;
    Cut();
    Rewire();
  }
  SimplifyValues();
}

}  // namespace assay
