#include "assay/ir/graph.h"

#include <cmath>

#include "assay/base/expect_error.h"
#include "assay/ir/edges.h"
#include "assay/ir/writer.h"

namespace assay {
namespace {

using ::testing::ElementsAre;

// Reads the outer x and z, and has a y of its own.
Node IfNode() {
  const Graph branch{.outputs = {"sum", "z"},
                     .nodes = {{"Neg", {"x"}, {"y"}}, {"Add", {"x", "y"}, {"sum"}}}};
  return {"If", {"c"}, {"a", "b"}, {{"then_branch", Subgraph(branch)}}};
}

TEST(GraphWriter, BuildsAGraphThatPrintsReadably) {
  GraphWriter g;
  const std::string x = g.Input("x", {DType::kFloat32, Shape{"n"}});
  const std::string high = g.Constant(Tensor::FromDoubles(DType::kFloat32, {}, {6}), "high");
  g.Output(g.Op("my::Scale", {g.Op("Clip", {x, "", high})}, {{"by", 0.5F}}));
  EXPECT_EQ(ToString(g.graph()), R"(graph(x: float32[n]) {
  high = float32[] {6}
  Clip = Clip(x, _, high)
  Scale = my::Scale(Clip, by=0.5)
  return Scale
})");
  EXPECT_EQ(g.graph().opsets.at("my"), 1);
  EXPECT_ERROR(g.Input("x", {}), kInvalidInput, "'x' is empty or taken");
}

TEST(Node, AttributesAreTyped) {
  const Node node{.op = "Elu", .attributes = {{"alpha", 2.0F}}};
  EXPECT_EQ(node.Get<float>("alpha", 1), 2);
  EXPECT_EQ(node.Get<int64_t>("absent", 7), 7);
  EXPECT_ERROR(node.Get<int64_t>("alpha", 0), kInvalidInput, "'alpha' of Elu has the wrong type");
  EXPECT_ERROR(node.Get<float>("beta"), kInvalidInput, "'beta' of Elu is missing");
}

TEST(Node, FloatAttributesCompareByTheirBits) {
  EXPECT_TRUE(SameAttributes({{"a", std::nanf("")}}, {{"a", std::nanf("")}}));
  EXPECT_FALSE(SameAttributes({{"a", 0.0F}}, {{"a", -0.0F}}));
}

TEST(Edges, ReachIntoSubgraphs) {
  EXPECT_THAT(ValuesRead(IfNode()), ElementsAre("c", "x", "z"));
  EXPECT_EQ(CountUses({.outputs = {"x"}, .nodes = {IfNode()}}).at("x"), 2);
}

TEST(Edges, RenamingDoesNotConfuseInnerAndOuterValues) {
  Node node = IfNode();
  RenameUses(node, {{"x", "y"}, {"sum", "other"}});
  EXPECT_EQ(ToString(*node.Get<Subgraph>("then_branch")), R"(graph() {
  y_1 = Neg(y)
  sum = Add(y, y_1)
  return sum, z
})");
}

TEST(Edges, InliningKeepsNamesApartAndCopiesWhatItCannotRename) {
  const Graph body{.inputs = {"in"},
                   .outputs = {"out", "in", "out"},
                   .nodes = {{"Neg", {"in"}, {"t"}}, {"Abs", {"t"}, {"out"}}}};
  Graph graph{
      .inputs = {"a/t"}, .outputs = {"a", "b", "c"}, .nodes = {{"Call", {"a/t"}, {"a", "b", "c"}}}};
  EXPECT_TRUE(ReplaceNodes(graph, [&](const Node&, const Graph&) { return std::optional(body); }));
  EXPECT_EQ(ToString(graph), R"(graph(a/t) {
  a/t_1 = Neg(a/t)
  a = Abs(a/t_1)
  b = Identity(a/t)
  c = Identity(a)
  return a, b, c
})");
}

TEST(Edges, AnIsolatedNodeKeepsItsConstants) {
  const Graph graph{.constants = {{"w", Tensor(DType::kInt8, {})}}};
  const Graph isolated = Isolate({"Sum", {"x", "w", "x", ""}, {"y", ""}}, graph);
  EXPECT_THAT(isolated.inputs, ElementsAre("x"));
  EXPECT_THAT(isolated.outputs, ElementsAre("y"));
  EXPECT_TRUE(isolated.FindConstant("w"));
}

}  // namespace
}  // namespace assay
