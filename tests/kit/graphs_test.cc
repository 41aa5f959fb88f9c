// Writing graphs, and matching them.
#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::Not;

TEST_F(FrameTest, StartsWithNoFrameWhateverEarlierTestsLeft) {
  EXPECT_ERROR(CurrentFrame(), kInvalidInput, "no frame is open");
  PushFrame();
}

TEST_F(RootFrameTest, HasOneFrameAndNestsOthers) {
  CurrentFrame().Input("outer", F32({}));
  PushFrame().Input("inner", F32({}));
  EXPECT_EQ(PopFrame().inputs, std::vector<std::string>{"inner"});
  EXPECT_EQ(PopFrame().inputs, std::vector<std::string>{"outer"});
  EXPECT_ERROR(PopFrame(), kInvalidInput, "no frame is open");
  PushFrame();
}

ASSAY_TEST_F(StagedTest, RunsInitOnceMainAtEachCallAndDeInitAtTheEnd,
             Also("backend", "reference")) {
  OperatorStub table("Exp");
  table.Return({TensorOf(F32({}), {10})});
  const Expr value = init_graph.Op("Exp", {init_graph.Scalar(0)});
  GraphBuilder g = CurrentFrame();
  g.Output(g.Op("Add", {g.Input("x", F32({})), FromInit(value)}));
  deinit_graph.Output(deinit_graph.Op("Neg", {FromInit(value, deinit_graph)}));

  StagedModel model = BuildStages();
  for (const double x : {1, 2})
    EXPECT_EQ(model.Run({{"x", TensorOf(F32({}), {x})}})[0].GetDouble(0), 10 + x);
  EXPECT_EQ(table.calls().size(), 1);
  EXPECT_EQ(model.Finish()[0].GetDouble(0), -10);
  EXPECT_ERROR(model.Run(), kInvalidInput, "Main cannot run after DeInit");
}

// x -> split -> {relu, neg} -> sub, and neg waits for relu.
GraphDef Diamond() {
  GraphDef d;
  d.From("neg").To("sub");
  d.Input("x", F32({4}))
      .To("split",
          OpConfig("Split").Outputs(2).With({{"num_outputs", 2}}).InputAttr(0, "owner", "me"))
      .To("relu", OpConfig("Relu").Gives(F32({2}), Format::kNCHW))
      .Edge(0, 0)
      .To("sub", "Sub")
      .Output();
  d.From("split").Edge(1, 0).To("neg", "Neg");
  d.From("relu").Control().To("neg");
  return d;
}

ASSAY_TEST(GraphDef, BecomesIrAModelAndSomethingExecutable, AllModes("backend")) {
  const Graph graph = Model::FromBytes(FakeModelData(Diamond())).graph();
  EXPECT_EQ(graph, Diamond().graph());
  EXPECT_EQ(FormatOf(graph.nodes.at(1), {Port::kOutput, 0}), Format::kNCHW);
  EXPECT_EQ(PortAttribute(graph.nodes[0], {Port::kInput, 0}, "owner"), "me");
  EXPECT_EQ(PortAttribute(graph.nodes[0], {Port::kOutput, 0}, "owner"), "");
  EXPECT_THAT(BuildAndRun(Diamond(), {.inputs = {{"x", TensorOf(F32({4}), {-1, 2, 3, 4})}}})[0],
              IsCloseTo(TensorOf(F32({2}), {3, 6})));
}

ASSAY_TEST(GraphDef, HasSubgraphs) {
  const auto branch = [](const char* op) {
    GraphDef inner;
    inner.Outer("x").To("result", op).Output();
    return inner.graph();
  };
  GraphDef d;
  d.Input("c", Boolean({}))
      .To("if",
          OpConfig("If").With({{"then_branch", branch("Neg")}, {"else_branch", branch("Abs")}}))
      .Output();
  d.Input("x", F32({2}));
  EXPECT_EQ(d.graph().TypeOf("if"), F32({2}));
  EXPECT_THAT(d, HasOpCounts({{"If", 1}, {"Neg", 1}, {"Abs", 1}}));
  EXPECT_THAT(d, AllOf(HasNode("Neg", ReadsFrom({"x"})), HasChain({"Abs", "<output>"}),
                       HasChain({"x", "If"}), Not(HasChain({"x", "If:0"}))));
  EXPECT_THAT(BuildAndRun(d), MatchesReference());
}

// Each mistake is on the line of the macro, which the message has to name.
#define EXPECT_MISTAKE(statement, text)                           \
  EXPECT_ERROR(GraphDef d = Diamond(); GraphBuilder g; statement; \
               d.graph(), kInvalidInput, StrCat("graphs_test.cc:", __LINE__, ": ", text))

TEST(Mistakes, NameTheirFileAndLine) {
  EXPECT_MISTAKE(d.From("x").To("rleu"), "unknown node 'rleu'; did you mean 'relu'?");
  EXPECT_MISTAKE(d.Add("neg", "Abs"), "'neg' is already declared, at ");
  EXPECT_MISTAKE(d.From("relu").Output(1), "'relu' has no output 1");
  EXPECT_MISTAKE(d.From("split").Edge(1, 0).Output(), "Output() takes its own port");
  EXPECT_MISTAKE(d.From("x").Edge(0, 0).To("neg"), "input 0 of 'neg' already reads");
  EXPECT_MISTAKE(d.From("x").To("a", OpConfig("Neg").Inputs(0)), "'a' has no input 0");
  EXPECT_MISTAKE(d.Add("a", "Neg").To("b", "Neg").To("a"), "there is a cycle among a, b");
  EXPECT_MISTAKE(d.From("x").To("a", OpConfig("Neg").Gives(I8({4}))), "Neg 'a': 'a' is");
  EXPECT_MISTAKE(g.Op("Rleu", {g.Scalar(1)}), "unknown operator 'Rleu'; did you mean '");
  EXPECT_MISTAKE(g.Op("Add", {Ints({1}), g.Scalar(1)}), "Add -> 'Add': ");
  EXPECT_MISTAKE(ParseGraph("g () => (y) {}"), "nothing defines the output 'y'");
}

TEST(Summary, CountsExactlyOrAtLeast) {
  EXPECT_THAT(Diamond(), AllOf(HasNodeCount(4), HasOpCountsAtLeast({{"Neg", 1}}),
                               HasOpCountsIncluding({{"Sub", 1}, {"Conv", 0}})));
  EXPECT_REJECTS(Diamond(), HasNodeCount(3), "which has 4");
  EXPECT_REJECTS(Diamond(), HasOpCountsAtLeast({{"Neg", 2}}), "Neg: expected at least 2, actual 1");
  EXPECT_EQ(Rejection(Diamond(), HasOpCounts({{"Split", 1}, {"Relu", 1}, {"Sub", 2}})),
            "whose counts differ:\n  Neg: expected 0, actual 1\n  Sub: expected 2, actual 1");
}

TEST(Summary, RefusesCountsThatAnyGraphWouldPass) {
  EXPECT_ERROR(Rejection(Diamond(), HasOpCountsIncluding({{"Rleu", 0}})), kInvalidInput,
               "unknown operator 'Rleu'");
  EXPECT_THAT(Diamond(), HasOpCountsIncluding({{"my::Fused", 0}}));
  EXPECT_THAT(Graph(), HasOpCountsIncluding({{"of_another_ir", 0}}));
  EXPECT_ERROR(HasOpCounts({{"Neg", 1}, {"Neg", 2}}), kInvalidInput, "Neg is counted twice");
}

TEST(Topology, AValueThatOnlyASubgraphReadsIsNotUnread) {
  const Graph graph = ParseGraph(R"(g (bool c, float x) => (y) { t = Abs(x)
    y = If<then_branch = a () => (p) { p = Neg(t) }, else_branch = b () => (q) { q = Exp(x) }>(c) })");
  EXPECT_REJECTS(graph, HasNode("Abs", Feeds({})), "which feeds {If -> 'y'}");
}

TEST(Topology, TwinsAreNotOneNode) {
  const auto graph = [](const char* operands) {
    return ParseGraph(StrCat("g (float x) => (y) { a = Bernoulli(x)  b = Bernoulli(x)  y = Sub(",
                             operands, ") }"));
  };
  EXPECT_THAT(graph("b, a"), IsSameGraphAs(graph("a, b")));
  EXPECT_REJECTS(graph("a, a"), IsSameGraphAs(graph("a, b")), "reads another of two twins");
}

TEST(Topology, ProducersAndConsumersGoByPort) {
  EXPECT_THAT(Diamond(),
              HasNode("sub", AllOf(ReadsFrom({"Relu", "neg"}), ReadsFromAtLeast({"_", "relu"}),
                                   Feeds({"<output>"}))));
  EXPECT_THAT(Diamond(), HasNode("Split", AllOf(ReadsFrom({"<input>"}), Feeds({"neg:0"}, 1),
                                                FeedsAtLeast({}))));
  EXPECT_REJECTS(Diamond(), HasNode("sub", ReadsFrom({"neg", "relu"})),
                 "Sub 'sub', which reads from {Relu 'relu', Neg 'neg'}");
  EXPECT_REJECTS(Diamond(), HasNode("sub", ReadsFrom({"relu"})), "which reads from");
  EXPECT_REJECTS(Diamond(), HasNode("sub", ReadsFromAtLeast({"relu", "relu"})), "which reads from");
  EXPECT_REJECTS(Diamond(), HasNode("neg", ReadsFrom({"split:0"})), "{Split 'split':1}");
  EXPECT_REJECTS(Diamond(), HasNode("relu", Feeds({})), "which feeds {Sub 'sub'}");
  EXPECT_REJECTS(Diamond(), HasNode("Conv", Feeds({})), "which has no node Conv");
}

TEST(Topology, ChainsControlEdgesAndAttributes) {
  EXPECT_THAT(Diamond(), HasChain({"x", "Split", "_", "Sub:1", "<output>"}));
  EXPECT_THAT(Diamond(),
              AllOf(HasChain({"relu", "->", "neg", "sub"}), Not(HasChain({"relu", "neg"}))));
  EXPECT_THAT(Diamond(),
              AllOf(HasNode("neg", RunsAfter({"Relu"})), HasNode("relu", RunsBefore({"neg"}))));
  EXPECT_THAT(Diamond(), HasNode("split", HasAttrs({{"num_outputs", 2}, {"axis", 0}})));
  EXPECT_REJECTS(Diamond(), HasChain({"split", "relu", "Sub:1"}),
                 "{split, relu} leads to {Sub 'sub'}, and not to Sub:1");
  EXPECT_REJECTS(Diamond(), HasNode("sub", RunsAfter({"neg"})), "which runs after {}");
  EXPECT_REJECTS(Diamond(), HasNode("split", HasAttrs({{"axis", 1}})), "which has axis=0");
}

TEST(Topology, GraphsAreEqualUpToNamesAndOrder) {
  const auto graph = [](const std::string& body, const char* weight = "2.0") {
    return ParseGraph(StrCat("g (float[n] x) => (y) <float w = {", weight, "}> {", body, "}"));
  };
  const std::string body = "a = Elu(x)  b = Mul(x, w)  y = Sub(a, b)";
  const GraphMatcher same = IsSameGraphAs(graph(body));
  EXPECT_THAT(ParseGraph("h (float[m] i) => (o) <float k = {2.0}> { q = Mul(i, k)  p = Elu<alpha = "
                         "1.0>(i)  o = Sub(p, q) }"),
              same);
  EXPECT_REJECTS(graph("a = Elu(x)  b = Mul(x, w)  y = Sub(b, a)"), same,
                 "expected: y = Sub(a, b)\n    actual: y = Sub(b, a)");
  EXPECT_REJECTS(graph("a = Elu<alpha = 3.0>(x)  b = Mul(x, w)  y = Sub(a, b)"), same,
                 "actual: a = Elu(x, alpha=3)");
  EXPECT_REJECTS(graph(body, "2.5"), same, "actual: b = Mul(x, w)");
  EXPECT_REJECTS(graph(body + "  dead = Neg(x)"), same, "expected: no such node");
  Graph unordered = Diamond();
  unordered.nodes.at(2).metadata.clear();
  EXPECT_REJECTS(unordered, IsSameGraphAs(Diamond()), "neg = Neg(split:1)");
}

}  // namespace
}  // namespace assay
