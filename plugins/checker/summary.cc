// The matchers that count nodes.
#include <algorithm>

#include "assay/base/text.h"
#include "assay/checker/graph_matchers.h"
#include "assay/checker/spelling.h"
#include "assay/gtest/make_matcher.h"
#include "assay/ir/edges.h"

namespace assay {
namespace {

enum class Rule { kExactlyThese, kExactly, kAtLeast };

GraphMatcher CountMatcher(const char* claim, const OpCounts& counts, Rule rule) {
  const std::map<std::string, int>& expected = counts.by_op;
  std::vector<std::string> parts;
  for (const auto& [op, count] : expected) parts.push_back(StrCat(count, " ", op));
  return MakeMatcher<GraphView>(
      StrCat(claim, parts.empty() ? "no nodes" : StrJoin(parts, ", ")),
      [=](const GraphView& view) -> Objection {
        std::map<std::string, int> actual;
        for (const auto& [op, count] : expected) actual[op] = 0;
        ForEachNode(view.graph(), [&](const Node& node) {
          ++actual[expected.contains(node.qualified_op()) ? node.qualified_op() : node.op];
        });
        std::string faults;
        for (const auto& [op, count] : actual) {
          if (count == 0) CheckOperatorSpelling(op, view.graph());
          const bool listed = expected.contains(op);
          const int wanted = listed ? expected.at(op) : 0;
          const bool right = rule == Rule::kAtLeast
                                 ? count >= wanted
                                 : count == wanted || (!listed && rule == Rule::kExactly);
          if (!right)
            faults += StrCat("\n  ", op, ": expected ", rule == Rule::kAtLeast ? "at least " : "",
                             wanted, ", actual ", count);
        }
        return faults.empty() ? Objection() : "whose counts differ:" + faults;
      });
}

}  // namespace

OpCounts::OpCounts(std::initializer_list<std::pair<const char*, int>> counts) {
  for (const auto& [op, count] : counts) {
    if (!by_op.emplace(op, count).second) throw InvalidInput(op, " is counted twice");
  }
}
OpCounts::OpCounts(const std::map<std::string, int>& counts) : by_op(counts) {}
OpCounts::~OpCounts() = default;

GraphMatcher HasNodeCount(int count) {
  return MakeMatcher<GraphView>(StrCat("has a node count of ", count), [=](const GraphView& view) {
    int actual = 0;
    ForEachNode(view.graph(), [&](const Node&) { ++actual; });
    return actual == count ? Objection() : StrCat("which has ", actual);
  });
}

GraphMatcher HasOpCounts(const OpCounts& counts) {
  return CountMatcher("has exactly ", counts, Rule::kExactlyThese);
}
GraphMatcher HasOpCountsIncluding(const OpCounts& counts) {
  return CountMatcher("has, among others, ", counts, Rule::kExactly);
}
GraphMatcher HasOpCountsAtLeast(const OpCounts& counts) {
  return CountMatcher("has at least ", counts, Rule::kAtLeast);
}

}  // namespace assay
