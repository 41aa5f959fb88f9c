// The matchers that follow edges.
#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "assay/base/text.h"
#include "assay/checker/graph_matchers.h"
#include "assay/checker/spelling.h"
#include "assay/gtest/make_matcher.h"
#include "assay/ir/annotations.h"
#include "assay/ir/edges.h"

namespace assay {
namespace {

// The far end of an edge.
struct End {
  const Node* node = nullptr;
  // For the others: "<input>", "<constant>", "<output>", "<outer>", or "" if it is left out.
  std::string kind;
  std::string name;
  // Negative for a node whose subgraph reads the value.
  int port = 0;

  auto operator<=>(const End&) const = default;
};

using Peers = std::vector<std::string>;
using Ends = std::vector<End>;

std::string ToString(const End& end) {
  if (end.node) return StrCat(Describe(*end.node), end.port > 0 ? StrCat(":", end.port) : "");
  return end.kind.empty() ? "nothing" : StrCat(end.kind, " '", end.name, "'");
}

std::string List(const Ends& ends) {
  std::vector<std::string> texts;
  for (const End& end : ends) texts.push_back(ToString(end));
  return "{" + StrJoin(texts, ", ") + "}";
}

bool Names(const std::string& peer, const End& end) {
  if (peer.size() > 2 && peer.starts_with('\'') && peer.ends_with('\''))
    return Names(peer.substr(1, peer.size() - 2), end);
  if (end.node == nullptr)
    return peer == end.kind || (!end.kind.empty() && (peer == "_" || peer == end.name));
  const Node& node = *end.node;
  return !peer.empty() &&
         (peer == "_" || peer == node.name || peer == node.op || peer == node.qualified_op() ||
          (node.has_output(0) && peer == node.outputs[0]));
}

bool Matches(const std::string& peer, const End& end) {
  const size_t colon = peer.rfind(':');
  const std::optional<int> port = colon == std::string::npos
                                      ? std::nullopt
                                      : ParseNumber<int>(std::string_view(peer).substr(colon + 1));
  return Names(peer, end) || (port == end.port && Names(peer.substr(0, colon), end));
}

End ProducerOf(const Graph& graph, const std::string& value) {
  if (value.empty()) return {};
  for (const Node& node : graph.nodes) {
    const auto output = std::ranges::find(node.outputs, value);
    if (output != node.outputs.end())
      return {.node = &node, .port = static_cast<int>(output - node.outputs.begin())};
  }
  if (graph.constants.contains(value)) return {nullptr, "<constant>", value};
  return {nullptr, std::ranges::count(graph.inputs, value) > 0 ? "<input>" : "<outer>", value};
}

Ends ProducersOf(const NodeView& view) {
  Ends ends;
  for (const std::string& input : view.node->inputs) ends.push_back(ProducerOf(*view.graph, input));
  while (!ends.empty() && ends.back() == End()) ends.pop_back();
  return ends;
}

Ends ReadersOf(const Graph& graph, const std::string& value) {
  Ends ends;
  for (const Node& node : graph.nodes) {
    for (int port = 0; port < std::ssize(node.inputs) && !value.empty(); ++port) {
      if (node.inputs[port] == value) ends.push_back({.node = &node, .port = port});
    }
    if (std::ranges::count(CapturedValues(node), value) > 0)
      ends.push_back({.node = &node, .port = -1});
  }
  for (int port = 0; port < std::ssize(graph.outputs); ++port) {
    if (graph.outputs[port] == value) ends.push_back({nullptr, "<output>", value, port});
  }
  return ends;
}

Ends NodesNamed(const Graph& graph, const std::vector<std::string>& names) {
  Ends ends;
  for (const Node& node : graph.nodes) {
    if (std::ranges::count(names, node.name) > 0) ends.push_back({&node});
  }
  return ends;
}

// Whether each peer can have an end of its own. Augmenting paths, since one end may suit several.
bool CanPair(const Peers& peers, const Ends& ends) {
  std::vector<int> owner(ends.size(), -1);
  std::vector<bool> tried;
  const std::function<bool(int)> place = [&](int peer) {
    for (size_t i = 0; i < ends.size(); ++i) {
      if (tried[i] || !Matches(peers[peer], ends[i])) continue;
      tried[i] = true;
      if (owner[i] >= 0 && !place(owner[i])) continue;
      owner[i] = peer;
      return true;
    }
    return false;
  };
  for (int peer = 0; peer < std::ssize(peers); ++peer) {
    tried.assign(ends.size(), false);
    if (!place(peer)) return false;
  }
  return true;
}

enum class PeerRule { kByPort, kAll, kSome };

NodeMatcher EdgeMatcher(const std::string& verb, std::initializer_list<const char*> list,
                        PeerRule rule, const std::function<Ends(const NodeView&)>& find_ends) {
  const Peers peers(list.begin(), list.end());
  return MakeMatcher<NodeView>(
      StrCat(verb, rule == PeerRule::kSome ? " at least {" : " {", StrJoin(peers, ", "), "}"),
      [=](const NodeView& view) {
        for (const std::string& peer : peers) CheckPeerSpelling(peer, *view.graph);
        const Ends ends = find_ends(view);
        const bool right =
            rule == PeerRule::kByPort
                ? std::ranges::equal(peers, ends, Matches)
                : CanPair(peers, ends) && (rule == PeerRule::kSome || peers.size() == ends.size());
        return right ? Objection() : StrCat("which ", verb, " ", List(ends));
      });
}

NodeMatcher ReaderMatcher(std::initializer_list<const char*> peers, int output, PeerRule rule) {
  return EdgeMatcher(output == 0 ? "feeds" : StrCat("feeds, from output ", output, ","), peers,
                     rule, [=](const NodeView& view) {
                       if (!view.node->has_output(output))
                         throw InvalidInput(Describe(*view.node), " has no output ", output);
                       return ReadersOf(*view.graph, view.node->outputs[output]);
                     });
}

Ends Successors(const Graph& graph, const End& end, bool control) {
  if (control) return end.node ? NodesNamed(graph, ControlOutputs(*end.node)) : Ends();
  if (!end.node) return end.kind == "<output>" ? Ends() : ReadersOf(graph, end.name);
  Ends ends;
  for (const std::string& output : end.node->outputs) {
    for (const End& reader : ReadersOf(graph, output)) ends.push_back(reader);
  }
  return ends;
}

// Follows every path at once, so that no wrong turn hides a right one.
Objection FollowChain(const Graph& graph, const Peers& peers) {
  std::set<End> reachable;
  for (const Node& node : graph.nodes) reachable.insert({&node});
  for (const std::string& input : graph.inputs) reachable.insert({nullptr, "<input>", input});
  for (const auto& [name, tensor] : graph.constants)
    reachable.insert({nullptr, "<constant>", name});
  for (size_t i = 0; i < peers.size(); ++i) {
    const Ends candidates(reachable.begin(), reachable.end());
    const bool control = i + 1 < peers.size() && peers[i + 1] == "->";
    bool found = false;
    reachable.clear();
    for (const End& end : candidates) {
      if (!Matches(peers[i], end)) continue;
      found = true;
      for (const End& next : Successors(graph, end, control)) reachable.insert(next);
    }
    if (!found && i == 0) return StrCat("which has no ", peers[0]);
    if (!found)
      return StrCat("where {", StrJoin(std::span(peers).first(i), ", "), "} leads to ",
                    List(candidates), ", and not to ", peers[i]);
    i += control ? 1 : 0;
  }
  return std::nullopt;
}

}  // namespace

GraphMatcher HasChain(std::initializer_list<const char*> chain) {
  const Peers peers(chain.begin(), chain.end());
  if (peers.empty() || peers.front() == "->" || peers.back() == "->")
    throw InvalidInput("a chain starts and ends with a peer");
  return MakeMatcher<GraphView>(StrCat("has the chain {", StrJoin(peers, ", "), "}"),
                                [=](const GraphView& view) -> Objection {
                                  for (const std::string& peer : peers)
                                    CheckPeerSpelling(peer, view.graph());
                                  for (const Graph* graph : WithSubgraphs(view.graph())) {
                                    if (!FollowChain(*graph, peers)) return std::nullopt;
                                  }
                                  return FollowChain(view.graph(), peers);
                                });
}

GraphMatcher HasNode(const std::string& peer, const NodeMatcher& matcher) {
  return MakeMatcher<GraphView>(
      StrCat("has a node ", peer, " that ", ::testing::DescribeMatcher<NodeView>(matcher)),
      [=](const GraphView& view) -> Objection {
        CheckPeerSpelling(peer, view.graph());
        std::string misses;
        for (const Graph* graph : WithSubgraphs(view.graph())) {
          for (const Node& node : graph->nodes) {
            if (!Matches(peer, {&node})) continue;
            const Objection objection =
                ObjectionOf(matcher, NodeView{graph, &node, peer != "_", &view.graph()});
            if (!objection) return std::nullopt;
            misses += StrCat("\n  ", Describe(node), *objection);
          }
        }
        return misses.empty() ? StrCat("which has no node ", peer) : "which has only:" + misses;
      });
}

NodeMatcher ReadsFrom(std::initializer_list<const char*> peers) {
  return EdgeMatcher("reads from", peers, PeerRule::kByPort, ProducersOf);
}
NodeMatcher ReadsFromAtLeast(std::initializer_list<const char*> peers) {
  return EdgeMatcher("reads from", peers, PeerRule::kSome, ProducersOf);
}
NodeMatcher Feeds(std::initializer_list<const char*> peers, int output) {
  return ReaderMatcher(peers, output, PeerRule::kAll);
}
NodeMatcher FeedsAtLeast(std::initializer_list<const char*> peers, int output) {
  return ReaderMatcher(peers, output, PeerRule::kSome);
}

NodeMatcher RunsAfter(std::initializer_list<const char*> peers) {
  return EdgeMatcher("runs after", peers, PeerRule::kAll, [](const NodeView& view) {
    return NodesNamed(*view.graph, ControlInputs(*view.node));
  });
}

NodeMatcher RunsBefore(std::initializer_list<const char*> peers) {
  return EdgeMatcher("runs before", peers, PeerRule::kAll, [](const NodeView& view) {
    return NodesNamed(*view.graph, ControlOutputs(*view.node));
  });
}

}  // namespace assay
