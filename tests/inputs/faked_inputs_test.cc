// Faked inputs must not let a backend pass that returns only NaN, or only one constant.
#include <gmock/gmock.h>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kFarRelu[] =
    "g (float[64] x) => (float[64] y) <float c = {50}> { d = Sub(x, c) y = Relu(d) }";

class FakedInputs : public ::testing::Test {
 protected:
  Result Run(const std::string& graph, const std::string& backend, const std::string& flags = "") {
    here_.AddModel("m", graph);
    const Finished run =
        here_.Run(StrCat("assay run m.onnxtxt --jobs=1 --opt=0 --backends=", backend,
                         " --plugins=", DataPath("tests/inputs/simple.so"), " ", flags));
    const std::map<std::string, Result> results = here_.Results();
    EXPECT_EQ(results.size(), 1) << run.err;
    return results.empty() ? Result() : results.begin()->second;
  }

  // `filled` is the backend that returns what the usual inputs give.
  void ExpectBetterInputs(const std::string& graph, const std::string& filled) {
    const Result wrong = Run(graph, filled);
    EXPECT_EQ(wrong.status, Status::kFail) << graph << "\n" << wrong.message;
    const Result right = Run(graph, "llvm_cpu");
    EXPECT_EQ(right.status, Status::kPass) << graph << "\n" << right.message;
  }

  Workspace here_;
};

TEST_F(FakedInputs, OtherRangesAvoidNanAndInfinity) {
  ExpectBetterInputs(R"(g (float[4,32] x) => (float[4] y) <float c = {1e-6}, int64[1] axes = {1}> {
      p = Add(x, c) l = Log(p) y = ReduceSum<keepdims = 0>(l, axes) })",
                     "filled");
  ExpectBetterInputs("g (float[8] x) => (float[8] y) { y = Acosh(x) }", "filled");
  ExpectBetterInputs(R"(g (float[8] x) => (float[8] y) <float c = {1e4}> {
      a = Abs(x) m = Mul(a, c) y = Exp(m) })",
                     "filled:value=inf");
}

TEST_F(FakedInputs, FarOffInputsCrossAThreshold) {
  ExpectBetterInputs(kFarRelu, "filled:value=0");
  ExpectBetterInputs("g (float[9] x) => (bool[9] y) <float c = {100}> { y = Greater(x, c) }",
                     "filled:value=0");
  ExpectBetterInputs("g (int32[9] x) => (int32[9] y) <int32 c = {1000}> { y = Div(x, c) }",
                     "filled:value=0");
  ExpectBetterInputs(
      R"(g (float[9] x) => (int64[1,n] y) <float c = {100}> { b = Greater(x, c) y = NonZero(b) })",
      "filled");
}

TEST_F(FakedInputs, SaturatedActivationsCountAsConstant) {
  for (const char* shift : {"50", "15"}) {
    ExpectBetterInputs(StrCat("g (float[32] x) => (float[32] y) <float c = {", shift,
                              "}> { s = Add(x, c) y = Sigmoid(s) }"),
                       "filled:value=1");
  }
}

TEST_F(FakedInputs, AStuckOutputIsNotHiddenByTheConstantsAfterIt) {
  const char* const joined = R"(r = Relu(d) s = ReduceSum(r) p = Add(s, one) t = Reshape(p, axes)
      y = Concat<axis = 1>(t, rest))";
  for (const char* nodes : {"r = Relu(d) y = Add(r, k)", "r = Relu(d) y = Gemm(r, w, k)",
                            "y = Max(x, k)", "r = Exp(d) y = Add(r, k)", joined}) {
    ExpectBetterInputs(
        StrCat(R"(g (float[1,3] x) => (float[1,3] y) <float c = {50}, float one = {1},
        float[3] k = {1, 2, 3}, float[3,3] w = {1, 2, 3, 4, 5, 6, 7, 8, 9}, int64[2] axes = {1, 1},
        float[1,2] rest = {2, 3}> { d = Sub(x, c) )",
               nodes, "}"),
        "counting");
  }
  const Result result = Run(R"(g (float[3] x) => (float[3] y) <float[3] k = {1, 2, 3}> {
      a = Abs(x) n = Neg(a) y = Max(n, k) })",
                            "counting");
  EXPECT_EQ(result.status, Status::kInconclusive);
  EXPECT_THAT(result.message, HasSubstr("output 'y' always the same"));
}

TEST_F(FakedInputs, ALargeModelThatIsStuckAtItsStartIsFound) {
  const Result result = Run(R"(g (float[4000000] x) => (float[3] y)
      <float c = {5}, float[3] k = {1, 2, 3}> {
      d = Sub(x, c) r = Relu(d) m = ReduceMax(r) n = Neg(m) p = Neg(n) y = Add(p, k) })",
                            "counting");
  EXPECT_EQ(result.status, Status::kFail) << result.message;
}

TEST_F(FakedInputs, InputsThatOverflowAProductAreNotUsed) {
  const std::string graph = R"(g (float[4,512] x) => (float[4,1] y) <int64[1] axes = {1}> {
      y = ReduceProd(x, axes) })";
  ExpectBetterInputs(graph, "filled:value=0");
  EXPECT_THAT(Run(graph, "filled:value=0").message, Not(HasSubstr("inf")));
}

TEST_F(FakedInputs, TiesAndNanAreFakedWhereAGraphAsksForThem) {
  ExpectBetterInputs("g (float[16] a, float[16] b) => (bool[16] y) { y = Equal(a, b) }",
                     "filled:value=0");
  ExpectBetterInputs("g (float[16] x) => (bool[16] y) { y = IsNaN(x) }", "filled:value=0");
}

TEST_F(FakedInputs, EachInputGetsARangeOfItsOwn) {
  ExpectBetterInputs(R"(g (float[64] a, float[64] b) => (float y) {
      p = Acosh(a) q = Asin(b) s = Add(p, q) y = ReduceSum<keepdims = 0>(s) })",
                     "filled");
}

TEST_F(FakedInputs, OneOutputAmongSeveralIsEnough) {
  const std::string graph = R"(g (float[8] x) => (float[8] y, float[8] z) <float c = {-1e9}> {
      y = Neg(x) a = Abs(x) m = Mul(a, c) z = Sqrt(m) })";
  const Result result = Run(graph, "reference");
  EXPECT_EQ(result.status, Status::kInconclusive) << result.message;
  EXPECT_THAT(result.message, HasSubstr("output 'z'"));
}

TEST_F(FakedInputs, OneBooleanIsSeenBothWays) {
  const std::string graph = R"(g (float[8] x) => (bool y) <float c = {100}> {
      m = ReduceMax<keepdims = 0>(x) y = Greater(m, c) })";
  ExpectBetterInputs(graph, "filled:value=0");
  EXPECT_EQ(Run(graph, "filled:value=1").status, Status::kFail);
}

TEST_F(FakedInputs, OneNumberNeedsOneDataSetUnlessItIsStuck) {
  const Result sum =
      Run("g (float[8] x) => (float y) { y = ReduceSum<keepdims = 0>(x) }", "filled");
  EXPECT_THAT(sum.message, ::testing::StartsWith("output 'y'"));
  ExpectBetterInputs(R"(g (float x) => (float y) <float c = {20.25}> { y = Max(x, c) })",
                     "filled:value=20.25");
}

TEST_F(FakedInputs, TheUsualOnesStillCountBesideTheBetterOnes) {
  const std::string message = Run(R"(g (float[64] x) => (float[64] y) <float c = {2}> {
      t = Tanh(x) a = Abs(x) small = Less(a, c) y = Where(small, c, t) })",
                                  "tanh")
                                  .message;
  EXPECT_THAT(message, HasSubstr("test_data_set_0: "));
  EXPECT_EQ(here_.Run("ls -d assay-out/failures/*/test_data_set_* | wc -l").out, "2\n");
}

TEST_F(FakedInputs, WithoutBetterOnesOnlyAFailureIsAVerdict) {
  const std::string graph = R"(g (float[8] x) => (float[8] y) <float c = {-1}> {
      a = Abs(x) d = Sub(c, a) y = Log(d) })";
  const Result result = Run(graph, "filled");
  EXPECT_EQ(result.status, Status::kInconclusive);
  EXPECT_THAT(result.message, AllOf(HasSubstr("output 'y' all NaN"), HasSubstr("store inputs")));
  EXPECT_EQ(Run(graph, "filled:value=0").status, Status::kFail);
}

TEST_F(FakedInputs, AnOutputThatCannotChangeStillPasses) {
  for (const char* graph :
       {"g (float[3,3] x) => (int64[2] y) { n = Neg(x) y = Shape(n) }",
        "g (float[3,3] x) => (float[3,3] y) { s = Shape(x) y = ConstantOfShape(s) }",
        "g (float[3] x) => (float[3] y) { d = Sub(x, x) y = Exp(d) }",
        "g (float[3] x) => (float[3] y) <float zero = {0}> { y = Mul(x, zero) }",
        "g (float[n,1] x) => (float[n,1] y) { t = Tanh(x) y = Softmax(t) }",
        "g (float[3] x) => (float[3] y, bool[3] mask) { y, mask = Dropout(x) }",
        R"(g (seq(float[3,3]) x) => (seq(int64[2]) y) {
            y = SequenceMap<body = b (float[3,3] item) => (int64[2] s) { s = Shape(item) }>(x) })",
        "g (float[0] x) => (float[0] y) { y = Neg(x) }"}) {
    const Result result = Run(graph, "reference");
    EXPECT_EQ(result.status, Status::kPass) << graph << "\n" << result.message;
  }
}

TEST_F(FakedInputs, AnOutputIsNotLeftEmptyByASizeOrASubgraph) {
  for (const char* nodes :
       {"y = Slice(x, zero, n)", "y, i = TopK(x, n)", "y = Tile(x, n)", "y = ConstantOfShape(n)",
        "m = Squeeze(n) f = Cast<to = 1>(m) y = Range(c, f, step)",
        R"(y = If(yes) <then_branch = t () => (float[?] a) { a = Compress(x, b) },
                        else_branch = e () => (float[?] a) { a = Neg(x) }>)"}) {
    const std::string graph = StrCat(R"(g (float[20] x) => (float[?] y)
        <float c = {5}, float step = {1}, int64[1] zero = {0}, bool yes = {1}> {
        b = Greater(x, c) ones = Cast<to = 7>(b) n = ReduceSum(ones) )",
                                     nodes, "}");
    EXPECT_EQ(Run(graph, "filled:value=0").status, Status::kFail) << nodes;
    EXPECT_EQ(Run(graph, "reference").status, Status::kPass) << nodes;
  }
}

TEST_F(FakedInputs, AnOutputThatCannotChangeIsNotLeftNan) {
  for (const char* node : {"Div(l, l)", "Softmax(l)", "Mul(l, zero)"}) {
    const std::string graph = StrCat(R"(g (float[8,1] x) => (float[8,1] y)
        <float c = {50}, float zero = {0}> { d = Sub(x, c) l = Log(d) y = )",
                                     node, "}");
    EXPECT_EQ(Run(graph, "filled").status, Status::kFail) << node;
    EXPECT_EQ(Run(graph, "reference").status, Status::kPass) << node;
  }
}

TEST_F(FakedInputs, ASideOutputThatCannotChangeStillPasses) {
  for (const char* graph :
       {R"(g (float[4] x) => (float[4] y, int64 n) <int64 m = {3}, bool c = {1}, int64 one = {1}> {
            y, n = Loop(m, c, x, one) <body = b (int64 i, bool go, float[4] a, int64 k) =>
                (bool on, float[4] t, int64 l) { on = Identity(go) t = Tanh(a) l = Add(k, one) }> })",
        R"(g (float[4] x, bool c) => (float[4] y, int64 n) { y, n = If(c) <
            then_branch = t () => (float[4] a, int64 b) { a = Tanh(x) b = Size(x) },
            else_branch = e () => (float[4] a, int64 b) { a = Neg(x) b = Size(x) }> })",
        R"(g (float[32] x) => (uint8[32] y, float s, uint8 z) {
            r = Relu(x) y, s, z = DynamicQuantizeLinear(r) })",
        R"(g (float[1,6,4] b, float[1,1,6] s) => (int64[?,3] y, int64[?] batch)
            <int64[1] k = {4}, int64 zero = {0}> {
            y = NonMaxSuppression(b, s, k) batch = Gather<axis = 1>(y, zero) })",
        "g (float[3,2] x) => (float[3,1] y) <float[2,1] w = {0, 0}> { y = MatMul(x, w) }",
        R"(g (float[2,3] x) => (int64[?] y) {
            s = Shape(x) a = Abs(s) r = Reshape(x, a) t = Add(r, x) y = Shape<end = 1>(t) })"}) {
    const Result result = Run(graph, "reference");
    EXPECT_EQ(result.status, Status::kPass) << graph << "\n" << result.message;
  }
}

TEST_F(FakedInputs, AValueThatALoopPassesOnLaterStillHasToVary) {
  const Result result = Run(R"(g (float[4] x) => (float[4] y)
      <int64 m = {3}, bool c = {1}, float[4] zeros = {0, 0, 0, 0}, float far = {50}> {
      d = Sub(x, far) r = Relu(d)
      first, y = Loop(m, c, zeros, zeros) <body = b (int64 i, bool go, float[4] p, float[4] q) =>
          (bool on, float[4] s, float[4] t) { on = Identity(go) s = Add(p, r) t = Add(p, q) }> })",
                            "filled:value=0");
  EXPECT_THAT(result.message, HasSubstr("output 'y' all 0"));
}

TEST_F(FakedInputs, TheConstantsThatAnInputIsComparedWithAreFaked) {
  for (const char* graph :
       {"g (int64[8] x) => (bool[8] y) <int64 c = {-12345}> { y = Equal(x, c) }",
        "g (float[8] x) => (bool[8] y) { c = Constant<value_float = 0.37>() y = Equal(c, x) }",
        R"(g (int64[8] ids, float[30000] table) => (bool[8] y) <int64 one = {1}> {
            e = Gather(table, ids) y = Less(ids, one) })",
        R"(g (float[1,5000] x) => (bool[1] y) <int64 end = {2}> {
            p = Softmax(x) t = ArgMax<axis = 1, keepdims = 0>(p) y = Equal(t, end) })"}) {
    EXPECT_EQ(Run(graph, "filled:value=0").status, Status::kFail) << graph;
    EXPECT_EQ(Run(graph, "reference").status, Status::kPass) << graph;
  }
}

TEST_F(FakedInputs, ARangeOrAFakerThatTheUserChoseIsKept) {
  for (const char* faker : {"--faker=random:low=0:high=5", "--faker=fractions"})
    EXPECT_EQ(Run(kFarRelu, "filled:value=0", faker).status, Status::kInconclusive) << faker;
  EXPECT_EQ(Run(kFarRelu, "filled:value=0", "--faker=random:size=5").status, Status::kFail);
}

TEST_F(FakedInputs, AnInputThatDecidesASizeStaysSmall) {
  const Result result = Run(R"(g (int64[2] n, float[1,1] x) => (float y) <float c = {1e12}> {
      a = Abs(n) e = Expand(x, a) d = Sub(e, c) r = Relu(d) y = ReduceSum<keepdims = 0>(r) })",
                            "reference", "--memory-limit=1000");
  EXPECT_THAT(result.message, HasSubstr("output 'y' all 0"));
}

TEST_F(FakedInputs, TheRerunTheSavedCaseAndTriageHaveTheBetterOnes) {
  const Result first = Run(kFarRelu, "filled:value=0");
  ASSERT_EQ(first.status, Status::kFail);
  here_.Run(first.rerun);
  const Result again = here_.Results("assay-out/rerun").begin()->second;
  EXPECT_EQ(again.faked_inputs, first.faked_inputs);
  EXPECT_EQ(CauseOf(again), CauseOf(first));

  const std::string backend =
      " --backends=filled:value=0 --plugins=" + DataPath("tests/inputs/simple.so");
  here_.Run(StrCat("assay run --out=saved ", ShellQuote("assay-out/" + first.folder), backend));
  EXPECT_EQ(CauseOf(here_.Results("saved").begin()->second), CauseOf(first));
  const Finished triage = here_.Run("assay triage m.onnxtxt --out=triaged" + backend);
  EXPECT_THAT(triage.out, HasSubstr("wrong")) << triage.err;
}

}  // namespace
}  // namespace assay
