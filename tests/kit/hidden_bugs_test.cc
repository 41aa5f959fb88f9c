// Each of these bugs would get past a check that cannot fail.
#include <cmath>
#include <cstring>

#include "assay/plugin/registry.h"
#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

using ::testing::_;
using ::testing::HasSubstr;
using ::testing::Not;

Pass Own(const std::function<void(Graph&)>& change, bool says_so = true) {
  return {.name = "own", .rewrite = [=](Graph& graph, const PassContext&) {
            change(graph);
            return says_so;
          }};
}

void Scale(Tensor tensor) {
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, 100 * tensor.GetDouble(i));
}

void ScaleEveryTensor(const Graph& graph) {
  for (const Graph* each : WithSubgraphs(graph)) {
    for (const auto& [name, tensor] : each->constants) Scale(tensor);
    for (const Node& node : each->nodes) {
      if (node.op == "Constant") Scale(node.Get<Tensor>("value"));
    }
  }
}

const bool kPlugin = AddPlugin([](Plugin& plugin) {
  plugin.AddPass({.name = "scale-weights"}, [](const Options&) { return Own(ScaleEveryTensor); });
});

TEST(HiddenBugs, APassCannotChangeItsCallersWeights) {
  const char* text = R"(g (float[2] x, bool c) => (y) <float[2] w = {1, 2}> {
    k = Constant<value = float[2] {3, 4}>()
    y = If(c) <then_branch = t () => (float[2] a) <float[2] v = {5, 6}> { a = Sum(x, w, k, v) },
               else_branch = e () => (float[2] b) { b = Neg(x) }> })";
  const Graph graph = ParseGraph(text);
  for (const PassRef& pass : {PassRef(Own(ScaleEveryTensor)), PassRef("scale-weights")}) {
    EXPECT_NE(RunPass(graph, pass), graph);
    EXPECT_EQ(graph, ParseGraph(text));
  }
  EXPECT_ERROR(RunPass(graph, Own(ScaleEveryTensor, false)), kInternal, "said that it did not");

  GraphBuilder large;
  large.Output(large.Op("Neg", {FakeTensor(F32({256, 256}), Filled(1))}));
  RunPass(large, "scale-weights");
  EXPECT_EQ(large.graph().constants.begin()->second.GetDouble(0), 1);
}

TEST(HiddenBugs, APassMustLeaveAValidGraphWithTheSameOutputs) {
  const Graph graph =
      ParseGraph("g (float[2] a, float[2] b) => (y, z) { y = Add(a, b) z = Neg(a) }");
  const auto read = [](const Tensor& tensor) {
    return [=](Graph& g) { g.constants[g.nodes[0].inputs[1] = "k"] = tensor; };
  };
  const std::pair<std::function<void(Graph&)>, const char*> faults[] = {
      {read(Ints({1, 2})), "its inputs are a: float32[2], k: int64[2]"},
      {read(FakeTensor(F32({3}))), "k: float32[3]"},
      {read(FakeTensor(F32({2, 2}))), "output 'y' is float32[2,2], and was float32[2]"},
      {[](Graph& g) { g.nodes[0].op = "Addd"; }, "did you mean 'Add'"},
      {[](Graph& g) { g.nodes[1].op = "IsNaN"; }, "output 'z' is bool[2]"},
      {[](Graph& g) { g.types["z"] = I64({2}); }, "'z' is declared as int64[2]"},
      {[](Graph& g) { std::swap(g.inputs[0], g.inputs[1]); }, "its inputs are"},
      {[](Graph& g) { g.types[g.inputs.emplace_back("q")] = F32({2}); }, "its inputs are"},
      {[](Graph& g) { g.outputs.pop_back(); }, "its outputs are"},
      {[](Graph& g) { std::swap(g.outputs[0], g.outputs[1]); }, "its outputs are"}};
  for (const auto& [change, message] : faults)
    EXPECT_ERROR(RunPass(graph, Own(change)), kInternal, message);

  Pass meant = Own([](Graph& g) { g.outputs.pop_back(); });
  meant.changes_outputs = true;
  EXPECT_EQ(RunPass(graph, Sequential({meant})).outputs.size(), 1);
}

TEST(HiddenBugs, APassMustKeepRulesThatInferenceDoesNotCheck) {
  const Graph conv =
      ParseGraph("g (float[1,4,6,6] x, float[6,2,3,3] w) => (y) { y = Conv<group=2>(x, w) }");
  EXPECT_ERROR(RunPass(conv, Own([](Graph& g) { g.nodes[0].attributes.erase("group"); })),
               kInternal, "does not fit");
  const auto add_bias = [](int64_t size) {
    return Own([=](Graph& g) {
      g.constants[g.nodes[0].inputs.emplace_back("b")] = FakeTensor(F32({size}));
    });
  };
  EXPECT_ERROR(RunPass(conv, add_bias(5)), kInternal, "left an invalid graph");
  EXPECT_EQ(RunPass(conv, add_bias(6)).constants.size(), 1);
  EXPECT_ERROR(RunPass(ParseGraph("g (float[n,m] a) => (y) { y = Neg(a) }"), Own([](Graph& g) {
                         g.types.erase("y");
                         g.nodes[0].op = "Transpose";
                       })),
               kInternal, "output 'y' is float32[m,n]");
}

ASSAY_TEST(HiddenValues, TheOriginalHasTheWeightsThatTheTestGave) {
  const Graph graph = ParseGraph("g (float[2,4] x, float[4,4] w) => (y) { y = MatMul(x, w) }");
  const PassOptions bound{.params = {{"w", FakeTensor(F32({4, 4}))}}};
  const Graph scaled = RunPass(graph, Own(ScaleEveryTensor), bound);
  EXPECT_REJECTS(BuildAndRun(scaled), MatchesReference(graph), "wrong");
  EXPECT_REJECTS(BuildAndRun(RunPass(scaled, "infer-types")), MatchesReference(graph), "wrong");
  EXPECT_THAT(BuildAndRun(RunPass(graph, "infer-types", bound)), MatchesReference(graph));

  const Graph frozen = RunPass(graph, Own([&](Graph& g) { g = BindParams(g, bound.params); }));
  EXPECT_ERROR(Rejection(BuildAndRun(frozen), MatchesReference(graph)), kInvalidInput, "lost one");

  const Graph whole = BindParams(graph, bound.params);
  const Graph typed = RunPass(whole, "infer-types");
  ScaleEveryTensor(typed);
  EXPECT_REJECTS(BuildAndRun(typed), MatchesReference(whole), "wrong");
}

ASSAY_TEST(HiddenValues, InputsGoByTheirNames) {
  const auto difference = [](const std::string& inputs, const std::string& operands) {
    return ParseGraph("g (" + inputs + ") => (y) { y = Sub(" + operands + ") }");
  };
  const Graph original = difference("float[8] a, float[8] b", "a, b");
  EXPECT_THAT(BuildAndRun(difference("float[8] b, float[8] a", "a, b")),
              MatchesReference(original));
  EXPECT_REJECTS(BuildAndRun(difference("float[8] b, float[8] a", "b, a")),
                 MatchesReference(original), "wrong");
}

ASSAY_TEST(HiddenValues, AreSoughtOnOtherDrawsAndWiderRanges) {
  const RunResult relu = BuildAndRun(ParseGraph("g (float[64] a) => (y) { y = Relu(a) }"));
  for (const char* nodes : {"r = Relu(a) c = Greater(r, k) y = Where(c, k, r)",
                            "r = Relu(a) s = Sub(a, k) t = Relu(s) y = Sub(r, t)"}) {
    const Graph original =
        ParseGraph(std::string("g (float[64] a) => (y) <float k = {60}> {") + nodes + "}");
    EXPECT_REJECTS(relu, MatchesReference(original), "for other inputs");
  }
  const auto branches = [](const std::string& first, const std::string& second) {
    return ParseGraph(
        "g (float[4] x, bool c) => (y) { y = If(c) <then_branch = t () => (float[4] u) { u = " +
        first + "(x) }, else_branch = e () => (float[4] v) { v = " + second + "(x) }> }");
  };
  for (const Graph& wrong : {branches("Exp", "Neg"), branches("Abs", "Exp")})
    EXPECT_REJECTS(BuildAndRun(wrong), MatchesReference(branches("Abs", "Neg")), "wrong");
}

TEST(HiddenBugs, APassIsCheckedInsideSubgraphsToo) {
  const Graph graph = ParseGraph(R"(g (float[2] x, bool c) => (y) {
    y = If(c) <then_branch = t () => (float[2] a) { a = Neg(x) }, else_branch = e () => (float[2] b) { b = Add(x, x) }> })");
  const auto add_a_bool = [](Graph& g) {
    RewriteSubgraphs(g.nodes[0], g,
                     [](Graph& inner) { return (inner.nodes[0].inputs.back() = "c") == "c"; });
  };
  EXPECT_ERROR(RunPass(graph, Own(add_a_bool)), kInternal, "c: bool");
}

TEST(HiddenBugs, AMisspeltNameIsAnErrorUnderNot) {
  const Graph graph =
      ParseGraph("g (float[1,4,6,6] x, float[6,2,3,3] w) => (y) { y = Conv<group=2>(x, w) }");
  const std::pair<GraphMatcher, const char*> typos[] = {
      {HasNode("conv", _), "did you mean 'Conv'"},
      {HasNode("Conv2D", _), "did you mean 'Conv'"},
      {HasNode("batchnorm", _), "did you mean 'BatchNormalization'"},
      {HasOpCountsAtLeast({{"onnx::Conv", 1}}), "write 'Conv'"},
      {HasMatch(pattern::Op("ai.onnx::Conv")), "write 'Conv'"},
      {HasMatch(pattern::Op("Conv").With({{"group", 2.0}})), "of another type"},
      {HasNode("_", HasAttrs({{"groups", 2}})), "did you mean 'group'"},
      {HasChain({"x", "Cnov:0"}), "unknown operator 'Cnov'"},
      {HasChain({"<inptu>", "Conv"}), "did you mean '<input>'"},
      {HasNode("Conv", Feeds({"Rleu"})), "unknown operator 'Rleu'"},
      {HasNode("Conv", HasAttrs({{"groups", 2}})), "did you mean 'group'"},
      {HasNode("Conv", HasAttrs({{"group", 2.0}})), "of another type"},
      {HasOpCountsAtLeast({{"Cnov", 1}}), "unknown operator 'Cnov'"},
      {HasConstant("weihgt", _), "unknown constant"}};
  for (const auto& [matcher, message] : typos)
    EXPECT_ERROR(::testing::Value(graph, Not(matcher)), kInvalidInput, message);
  for (const char* absent : {"Relu", "bn1", "'conv'", "com.microsoft::FusedConv"})
    EXPECT_THAT(graph, Not(HasNode(absent, _)));
  EXPECT_THAT(graph, HasNode("Conv:0", HasAttrs({{"strides", {1, 1}}})));
  EXPECT_THAT(graph, HasMatch(pattern::Op("Conv").With({{"pads", {0, 0, 0, 0}}})));
  EXPECT_ERROR(pattern::Op("Relu", {"Gemm"}), kInvalidInput, "would match any value");
  EXPECT_ERROR(pattern::Op("Relu", {"a", "b"}), kInvalidInput, "at most 1 input");
}

TEST(HiddenBugs, ANameThatAPassRemovedIsNoMisspelling) {
  const Graph graph = ParseGraph("g (float[2] x) => (y) { Dead = Neg(x) y = Abs(x) }");
  EXPECT_THAT(RunPass(graph, "eliminate-dead-code"), Not(HasNode("Dead", _)));
}

ASSAY_TEST(HiddenValues, AllNanProvesNothing) {
  const Graph graph = FakeNode("Sqrt", {F32({2})});
  const auto run_on = [&](double x) {
    return BuildAndRun(graph, {.inputs = {{graph.inputs[0], TensorOf(F32({2}), {x, -2})}}});
  };
  EXPECT_ERROR(Rejection(run_on(-1), MatchesReference()), kInvalidInput, "all NaN");
  EXPECT_THAT(run_on(NAN), MatchesReference());
  const Graph infinite =
      ParseGraph("g (float[4] a) => (y) <float z = {0}> { b = Exp(a) y = Div(b, z) }");
  EXPECT_ERROR(Rejection(BuildAndRun(infinite), MatchesReference()), kInvalidInput,
               "cannot be judged");
}

ASSAY_TEST(HiddenValues, AreSoughtPastTheKinksOfTheOriginal) {
  const Graph relu = ParseGraph("g (float[512] a) => (y) { y = Relu(a) }");
  const Graph relu6 = ParseGraph(
      "g (float[512] a) => (y) <float lo = {0}, float hi = {6}> { y = Clip(a, lo, hi) }");
  const Graph same =
      ParseGraph("g (float[512] a) => (y) <float hi = {6}> { r = Relu(a) y = Min(r, hi) }");
  EXPECT_REJECTS(BuildAndRun(relu), MatchesReference(relu6), "expected 6");
  EXPECT_REJECTS(BuildAndRun(relu6), MatchesReference(relu), "actual 6");
  EXPECT_THAT(BuildAndRun(same), MatchesReference(relu6));
}

void SameType(InferContext& c) { c.SetOutput(0, c.InputType(0)); }

KernelFunction Times(double factor, int64_t left_out = 0) {
  return [=](KernelContext& c) {
    Tensor y = c.Output(0);
    for (int64_t i = 0; i < y.size() - left_out; ++i)
      y.SetDouble(i, factor * c.Input(0).GetDouble(i));
  };
}

LowerFunction LowerTimes(double factor) {
  return [=](GraphBuilder& g, const std::vector<Expr>& inputs, const Node&) {
    return std::vector{g.Op("Mul", {inputs[0], g.Scalar(factor)})};
  };
}

std::string RejectionOfOperator(OpDef def) {
  def.infer = SameType;
  const MagicOp op("my::Twice", def);
  GraphBuilder g;
  g.Output(g.Op("Neg", {g.Op("my::Twice", {g.Input("x", F32({21}))})}));
  return Rejection(BuildAndRun(g), MatchesReference());
}

ASSAY_TEST(HiddenOperatorBugs, AreJudgedByItsReference, Also("backend", {"reference", "ascend"})) {
  EXPECT_EQ(RejectionOfOperator({.kernel = Times(2), .reference = Times(2)}), "IT MATCHES");
  EXPECT_EQ(RejectionOfOperator({.lower = LowerTimes(2), .reference_graph = LowerTimes(2)}),
            "IT MATCHES");
  EXPECT_THAT(RejectionOfOperator({.kernel = Times(3), .reference_graph = LowerTimes(2)}),
              HasSubstr("wrong"));
  EXPECT_THAT(RejectionOfOperator({.lower = LowerTimes(3), .reference = Times(2)}),
              HasSubstr("wrong"));
  EXPECT_ERROR(RejectionOfOperator({.kernel = Times(2)}), kInvalidInput,
               "my::Twice states no reference");
  EXPECT_ERROR(RejectionOfOperator({.lower = LowerTimes(2)}), kInvalidInput,
               "my::Twice states no reference");
  EXPECT_ERROR(RejectionOfOperator({.kernel = Times(2, 5), .reference = Times(2)}), kBackendFailure,
               "never wrote 5 of the 21 elements of output 0, from index 16 to 20");
}

ASSAY_TEST(HiddenOperatorBugs, HaveNoJudgeInTheirOwnCode) {
  void (*const kernel)(KernelContext&) = [](KernelContext& c) { Times(3)(c); };
  EXPECT_ERROR(RejectionOfOperator({.kernel = kernel, .reference = kernel}), kInvalidInput,
               "its own reference");
  const MagicOp inner("my::Inner", {.infer = SameType, .kernel = kernel});
  const LowerFunction by_inner = [](GraphBuilder& g, const std::vector<Expr>& inputs, const Node&) {
    return std::vector{g.Op("my::Inner", {inputs[0]})};
  };
  EXPECT_ERROR(RejectionOfOperator({.lower = by_inner, .reference_graph = by_inner}), kInvalidInput,
               "my::Inner states no reference");
}

TEST(HiddenKernelBugs, WritesOutsideAWorkspaceOrAnOutput) {
  const FakeCall call{.outputs = {F32({2})}, .tiling = {.workspace_sizes = {8, 10}}};
  KernelContext context = FakeKernelContext(call);
  std::memset(context.Output(0).mutable_data(), 0, 8);
  std::memset(context.Workspace(1).data(), 0, 10);
  EXPECT_EQ(context.Outputs().size(), 1);
  std::memset(context.Output(0).mutable_data(), 0, 12);
  EXPECT_ERROR(context.Outputs(), kBackendFailure, "4 bytes past the end of output 0");
  context.Workspace(1).data()[-1] = std::byte{0};
  EXPECT_ERROR(context.Outputs(), kBackendFailure, "1 byte before the start of workspace 1");
}

TEST(HiddenDifferences, AreShownByIsSameGraphAs) {
  const Graph graph =
      ParseGraph("g (float[2] x) => (y) <float[2] w = {1, 2}> { a = Add(x, w) y = Softmax(a) }");
  const std::pair<std::function<void(Graph&)>, const char*> changes[] = {
      {[](Graph& g) { SetFormat(g.nodes[0], {Port::kOutput, 0}, Format::kNCHW); },
       "output.0.format is NCHW"},
      {[](Graph& g) { g.nodes[1].opset = 11; }, "its opset is 11, not 21"},
      {[](Graph& g) { g.constants["w"] = TensorOf(F32({2}), {1, 3}); },
       "at [1]: expected 2, actual 3"},
      {[](Graph& g) {
         g.nodes[0].name = "first";
         g.nodes[1].name = "second";
         AddControlEdge(g.nodes[0], g.nodes[1]);
       },
       "runs after is [first]"}};
  for (const auto& [change, message] : changes) {
    Graph changed = graph;
    change(changed);
    EXPECT_REJECTS(changed, IsSameGraphAs(graph), message);
  }
  EXPECT_ERROR(FakeNode("MatMul", {F32({2, 3}), F32({4, 5})}), kInvalidInput, "float32[4,5]");
}

}  // namespace
}  // namespace assay
