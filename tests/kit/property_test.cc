// What must hold for any graph, tried on seeded random ones.
#include "assay/assay.h"
#include "assay/pass/standard_passes.h"

namespace assay {
namespace {

// Every value is float32[1,4,3,3], so that any can feed any node. Each kind of node is one that
// some pass rewrites.
Graph RandomGraph(uint64_t seed) {
  Rng rng(seed);
  const Type type = F32({1, 4, 3, 3});
  GraphBuilder g(static_cast<int>(rng.Int(14, 21)));
  std::vector<Expr> values = {g.Input("x", type), g.Weight(FakeTensor(type))};
  const auto any = [&] {
    return values[rng.Int(std::max<int64_t>(0, std::ssize(values) - 4), std::ssize(values) - 1)];
  };
  const auto one_of = [&](const std::vector<const char*>& ops) {
    return ops[rng.Int(0, std::ssize(ops) - 1)];
  };
  const auto conv = [&] {
    const int groups = 1 << rng.Int(0, 2);
    const Expr bias = rng.Int(0, 1) ? Expr(FakeTensor(F32({4}))) : Expr();
    return g.Op("Conv", {any(), FakeTensor(F32({4, 4 / groups, 3, 3}), Uniform(-0.3, 0.3)), bias},
                {{"group", groups}, {"pads", {1, 1, 1, 1}}});
  };
  const auto branch = [&](const char* op) {
    GraphDef inner(g.graph().opsets.at(""));
    inner.Outer(any().name())
        .To(StrCat("copy", values.size(), op), "Identity")
        .To(StrCat("inner", values.size(), op), op)
        .Output();
    return inner.graph();
  };
  const std::vector<std::function<Expr()>> kinds = {
      [&] {
        return g.Op(one_of({"Relu", "Neg", "Tanh", "Identity", "Dropout", "HardSwish", "Softmax"}),
                    {any()});
      },
      [&] { return g.Op(one_of({"Add", "Sub", "Max"}), {any(), any()}); },
      [&] {
        return g.Op("Transpose", {any()},
                    {rng.Int(0, 1) ? Attr("perm", {0, 1, 2, 3}) : Attr("perm", {0, 1, 3, 2})});
      },
      [&] { return g.Op("Reshape", {any(), g.Op("Shape", {any()})}); },
      [&] {
        const Expr input = any();
        const auto leaky = [&] {
          return g.Op("LeakyRelu", {input}, {{"alpha", rng.Int(0, 1) ? 0.25 : 0.5}});
        };
        return g.Op("Add", {leaky(), leaky()});
      },
      [&] {
        return g.Op("If", {FakeTensor(Boolean({}))},
                    {{"then_branch", branch("Neg")}, {"else_branch", branch("Abs")}});
      },
      conv,
      [&] { return FakeBatchNorm(g, rng.Int(0, 3) ? conv() : values.emplace_back(conv())); }};
  for (int64_t nodes = rng.Int(3, 12); nodes > 0; --nodes)
    values.push_back(kinds[rng.Int(0, std::ssize(kinds) - 1)]());
  g.Output(values.back());
  g.Output(g.Copy(any()));
  return g.graph();
}

TEST(Property, ExportThenImportGivesAnEqualGraph) {
  for (int i = 0; i < 100; ++i) {
    const Graph graph = RandomGraph(NextSeed());
    ASSERT_EQ(Model::FromBytes(FakeModelData(graph)).graph(), graph);
  }
}

TEST(Property, EveryStandardPassKeepsTheValues) {
  OutsideMatrix("the oracle runs both sides, so that only the pass differs");
  std::vector<Pass> passes = StandardPasses();
  passes.push_back(Sequential(passes));
  for (const Pass& pass : passes) {
    int changed = 0;
    for (int i = 0; i < 40; ++i) {
      Graph graph = RandomGraph(NextSeed());
      if (i % 2) graph.types = {{"x", graph.TypeOf("x")}};
      const Graph rewritten = RunPass(graph, pass);
      changed += rewritten != graph;
      // The test gives the input, since a few of these graphs have an output that is stuck.
      const NamedValues inputs = {{"x", FakeTensor(graph.TypeOf("x"))}};
      ASSERT_THAT(BuildAndRun(rewritten, {.inputs = inputs, .backend = "reference"}),
                  MatchesReference(graph))
          << pass.name;
    }
    EXPECT_GE(changed, 4) << pass.name << " had too little to do";
  }
}

ASSAY_TEST(Property, EveryLevelComputesWhatTheOracleDoes, AllModes("level")) {
  for (int i = 0; i < 12; ++i)
    ASSERT_THAT(BuildAndRun(RandomGraph(NextSeed())), MatchesReference());
}

}  // namespace
}  // namespace assay
