#include "assay/checker/graph_matchers.h"
#include "assay/gtest/make_matcher.h"
#include "assay/gtest/run_pass.h"

namespace assay {
namespace {

using Types = std::map<std::string, Type>;

// Of the values that nodes give.
Types ResultTypes(const Graph& graph) {
  Types types = graph.types;
  for (const std::string& input : graph.inputs) types.erase(input);
  return types;
}

Objection CompareInferred(Graph graph, Types expected) {
  // Or a declaration would pass for what inference found.
  for (const auto& [name, type] : ResultTypes(graph)) {
    if (expected.contains(name)) graph.types.erase(name);
  }
  expected.merge(ResultTypes(graph));
  Types actual;
  try {
    actual = ResultTypes(RunInference(graph));
  } catch (const Error& error) {
    return StrCat("whose inference fails: ", error.what());
  }
  std::vector<std::string> missing;
  std::vector<std::string> extra;
  std::string differing;
  for (const auto& [name, type] : expected) {
    if (!actual.contains(name)) {
      missing.push_back(name);
    } else if (actual.at(name) != type) {
      differing += StrCat("\n  ", name, ": expected ", type, ", inferred ", actual.at(name));
    }
  }
  for (const auto& [name, type] : actual) {
    if (!expected.contains(name)) extra.push_back(StrCat(name, ": ", type));
  }
  if (missing.empty() && extra.empty() && differing.empty()) return std::nullopt;
  return StrCat(
      "whose types differ:", missing.empty() ? "" : "\n  missing: " + StrJoin(missing, ", "),
      extra.empty() ? "" : "\n  extra: " + StrJoin(extra, ", "), differing);
}

}  // namespace

GraphMatcher InfersTypes(const std::map<std::string, Type>& expected) {
  std::vector<std::string> parts;
  for (const auto& [name, type] : expected) parts.push_back(StrCat(name, ": ", type));
  return MakeMatcher<GraphView>(
      StrCat("infers {", StrJoin(parts, ", "), "}"),
      [=](const GraphView& view) { return CompareInferred(view.graph(), expected); });
}

}  // namespace assay
