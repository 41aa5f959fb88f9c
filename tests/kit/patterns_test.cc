// Patterns, rewrites and the editor beneath them.
#include <algorithm>

#include "assay/base/random.h"
#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

using pattern::Constant;
using pattern::Op;

Pass DropDoubleNegation() {
  return RewritePass("drop", Op("Neg", {Op("Neg", {"x"})}),
                     [](Rewrite& r) { r.ReplaceWith(r["x"]); });
}

TEST(Patterns, BacktrackAndHoldACaptureToOneValue) {
  const Graph graph =
      ParseGraph("g (float[2] a, float[2] b) => (y) { s = Add(a, b) y = Mul(b, s) }");
  const Pattern sum = Op("Add", {"p", "q"});
  EXPECT_THAT(graph, HasMatch(Op("Mul", {sum.InEitherOrder(), "p"}).InEitherOrder()));
  EXPECT_REJECTS(graph, HasMatch(Op("Mul", {"p", sum})), "p would be both 'b' and 'a'");
  EXPECT_REJECTS(graph, HasMatch(Op("Mul", {"p", Op("Sub")})), "Add -> 's' is no Sub");
  EXPECT_REJECTS(graph, HasMatch(Op("Mul", {"p", sum.WithRank(2)})),
                 "'s' is float32[2], and not of rank 2");
}

TEST(Patterns, RefuseMisspeltNames) {
  EXPECT_ERROR(Op("Matmul"), kInvalidInput, "did you mean 'MatMul'");
  EXPECT_ERROR(Op("Conv").With({{"groups", 1}}), kInvalidInput, "did you mean 'group'");
  EXPECT_ERROR(HasMatch(Op("Neg").As("neg"), "nge", ::testing::_), kInvalidInput,
               "unknown capture");
}

TEST(Patterns, LeadToConstantsAndFormats) {
  Graph graph = ParseGraph(R"(g (float[2] x) => (y) <float[2] w = {1, 2}> {
    k = Constant<value = float[2] {3, 4}>() m = Mul(x, w) y = Add(m, k) })");
  SetFormat(graph.nodes[1], {Port::kInput, 0}, Format::kNHWC);
  const auto holds = [](double a, double b) { return IsCloseTo(TensorOf(F32({2}), {a, b})); };
  const Pattern affine = Op("Add", {Op("Mul", {"x", Constant()}).As("mul"), Constant()});
  EXPECT_THAT(graph, HasMatch(affine, "mul",
                              ::testing::AllOf(ReadsConstant(1, holds(1, 2)),
                                               HasInputFormat(0, Format::kNHWC))));
  EXPECT_THAT(graph, HasConstant("k", holds(3, 4)));
  EXPECT_REJECTS(graph, HasNode("Add", ReadsConstant(1, holds(3, 5))), "expected 5, actual 4");
  EXPECT_REJECTS(graph, HasMatch(affine, "mul", HasOutputFormat(0, Format::kNHWC)), "has it in ND");
}

TEST(Rewrites, KeepWhatOthersStillUse) {
  const Graph graph = ParseGraph(
      "g (float[2] x) => (y, b, d) { a = Neg(x) b = Neg(a) c = Neg(b) d = Abs(c) y = Exp(a) }");
  EXPECT_THAT(RunPass(graph, DropDoubleNegation()),
              IsSameGraphAs(ParseGraph("g (float[2] x) => (y, b, d) { a = Neg(x) b = Identity(x) c "
                                       "= Neg(b) d = Abs(c) y = Exp(a) }")));
}

TEST(Rewrites, LeaveNothingOfADeclinedMatchOrAnOverriddenOperator) {
  const Graph graph = ParseGraph("g (float[2] x) => (y) { a = Neg(x) y = Neg(a) }");
  EXPECT_EQ(RunPass(graph,
                    RewritePass("no", Op("Neg", {"x"}), [](Rewrite& r) { r.Op("Abs", {r["x"]}); })),
            graph);
  const OperatorStub stand_in("Neg");
  EXPECT_EQ(RunPass(graph, DropDoubleNegation()), graph);
}

TEST(Rewrites, ReachIntoSubgraphsAndFollowTheirReads) {
  const Graph graph = ParseGraph(R"(g (float[2] x, bool c) => (y) { a = Neg(x) b = Neg(a)
    y = If(c) <then_branch = t () => (float[2] p) { p = Exp(b) },
               else_branch = e () => (float[2] s) { q = Neg(b) r = Neg(q) s = Abs(r) }> })");
  EXPECT_THAT(RunPass(graph, DropDoubleNegation()),
              IsSameGraphAs(ParseGraph(R"(g (float[2] x, bool c) => (y) {
    y = If(c) <then_branch = t () => (float[2] p) { p = Exp(x) }, else_branch = e () => (float[2] s) { s = Abs(x) }> })")));
}

TEST(Editor, KnowsProducersAndConsumersThroughRandomEdits) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Rng rng(seed);
    Graph graph = ParseGraph("g (float[2] x) => (y) { y = Neg(x) }");
    GraphEditor editor(graph);
    for (int step = 0; step < 40; ++step) {
      const std::vector<const Node*> nodes = editor.nodes();
      const int64_t place = rng.Int(0, std::ssize(nodes) - 1);
      const auto earlier = [&] {
        return place == 0 ? "x" : nodes[rng.Int(0, place - 1)]->outputs[0];
      };
      const Node& node = *nodes[place];
      const int64_t edit = rng.Int(0, 4);
      if (edit <= 1)
        editor.InsertBefore(node, {"Add", {earlier(), earlier()}, {StrCat("v", step)}});
      if (edit == 2) editor.Update(node, {"Abs", {earlier()}, node.outputs});
      if (edit == 3) editor.ReplaceUses(node.outputs[0], earlier());
      if (edit == 4) editor.RemoveIfUnused(node);
      for (const Node* producer : editor.nodes()) {
        const std::string& value = producer->outputs[0];
        std::vector<const Node*> readers = editor.nodes();
        std::erase_if(readers, [&](const Node* other) {
          return std::ranges::count(other->inputs, value) == 0;
        });
        ASSERT_EQ(editor.ProducerOf(value), producer);
        ASSERT_THAT(editor.ConsumersOf(value), ::testing::UnorderedElementsAreArray(readers))
            << "seed " << seed;
      }
    }
  }
}

ASSAY_TEST(Rewriting, SeesOuterConstantsAndMayWrapItsRoot) {
  const Graph graph = ParseGraph(R"(g (float[2] x, bool c) => (y) <float[2] w = {1, 2}> {
    y = If(c) <then_branch = t () => (float[2] u) { u = Sub(x, w) },
               else_branch = e () => (float[2] v) { v = Abs(x) }> })");
  const Pattern difference = Op("Sub", {"a", pattern::Constant("w")}).As("root");
  EXPECT_THAT(graph, HasMatch(difference));
  EXPECT_THAT(graph, HasNode("Sub", ReadsConstant(1, IsCloseTo(graph.constants.at("w")))));
  const Graph wrapped = RunPass(graph, RewritePass("wrap", difference, [](Rewrite& r) {
                                  r.ReplaceWith(r.Op("Neg", {r.Op("Neg", {r["root"]})}));
                                }));
  EXPECT_THAT(wrapped, HasChain({"Sub", "Neg", "Neg"}));
  EXPECT_THAT(BuildAndRun(wrapped), MatchesReference(graph));
}

}  // namespace
}  // namespace assay
