// Values and their types.
#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

using ::testing::ElementsAre;

template <typename T>
concept HasInfo = requires(T value) { ValueInfoOf("v", value); };
static_assert(HasInfo<TensorList> && !HasInfo<std::vector<TensorList>>);

TEST(ValueInfo, ComesFromValuesAndGraphs) {
  EXPECT_EQ(ValueInfoOf("t", Ints({1, 2})), (ValueInfo{"t", I64({2})}));
  EXPECT_EQ(ValueInfoOf("s", TensorList{Ints({1}), Ints({1, 2})}).type, SequenceOf(I64({Dim()})));
  EXPECT_EQ(ValueInfoOf(ParseGraph("g (float[n, ?, 0] x) => (x) {}"), "x").type,
            F32({"n", Dim(), 0}));
  EXPECT_ERROR(ValueInfoOf("s", TensorList{}), kInvalidInput, "'s' is an empty list");
  EXPECT_ERROR(ValueInfoOf("s", (TensorList{Ints({1}), FakeTensor(F32({1}))})), kInvalidInput,
               "differ in their element types");
  EXPECT_ERROR(SequenceOf(SequenceOf(F32({}))), kInvalidInput,
               "a sequence cannot hold seq(float32[])");
}

TEST(InfersTypes, ExpectationsOverrideDeclarationsAndTheSetsMustBeEqual) {
  const Graph graph = ParseGraph(
      "g (float[2] x) => (float[?] y) <float[2] a> { a = Neg(x)  b = Shape(a)  y = Abs(a) }");
  EXPECT_THAT(graph, InfersTypes({{"y", F32({2})}, {"b", I64({1})}}));
  EXPECT_EQ(Rejection(graph, InfersTypes({{"ghost", F32({})}})),
            "whose types differ:\n  missing: ghost\n  extra: b: int64[1]\n  y: expected "
            "float32[?], inferred float32[2]");
}

TEST(InfersTypes, ADeclarationIsNoInference) {
  EXPECT_REJECTS(FakeNode("my::Opaque", {F32({2})}, {F32({2})}), InfersTypes({{"y0", F32({2})}}),
                 "missing: y0");
}

ASSAY_TEST(Handle, BecomesATensorOrASequence, AllModes("backend")) {
  GraphBuilder g;
  const Expr constant = g.ToTensor(Ints({1, 2}));
  EXPECT_THAT(*constant.constant(), IsCloseTo(Ints({1, 2})));
  const Expr list = g.ToSequence(TensorList{Ints({1, 2}), Ints({3, 4})});
  EXPECT_THAT(list, HasOpCounts({{"SequenceEmpty", 1}, {"SequenceInsert", 2}}));
  const Expr stacked = g.ToTensor(list, DType::kFloat32);
  const Expr copy = g.Copy(stacked);
  EXPECT_EQ(copy.type(), stacked.type());
  EXPECT_NE(copy.name(), stacked.name());
  g.Output(copy);
  g.Output(g.ToSequence(stacked));

  const RunResult run = BuildAndRun(g);
  EXPECT_THAT(run[0], IsCloseTo(TensorOf(F32({2, 2}), {1, 2, 3, 4})));
  EXPECT_THAT(run.outputs[1],
              IsCloseTo(TensorList{TensorOf(F32({2}), {1, 2}), TensorOf(F32({2}), {3, 4})}));
  EXPECT_ERROR(g.ToSequence(g.Scalar(1)), kInvalidInput, "a scalar has no axis to split on");
}

TEST(Retype, ChangesNamedValuesAndTheirData) {
  const Graph graph = RunInference(ParseGraph(
      "g (float[1] x) => (float[1] y) <float[1] w = {0.1}> { t = Mul(x, w)  y = Neg(t) }"));
  const Graph half = RunInference(
      Retype(graph, {{"x", DType::kFloat16}, {"w", DType::kFloat16}, {"y", DType::kFloat16}}));
  EXPECT_EQ(half.TypeOf("t"), F16({1}));
  EXPECT_EQ(half.constants.at("w").GetDouble(0), 0.0999755859375);
  EXPECT_ERROR(Retype(graph, {{"t", DType::kFloat16}}), kInvalidInput,
               "unknown input, constant or output 't'");
}

ASSAY_TEST(Retype, IsAnAxis, Axes({"backend", "level", "dtype"}), AllModes("dtype")) {
  const Graph graph = ParseGraph(R"(g (float[2] x) => (float[4] y) <float[1] scales = {2.0}> {
    k = Constant<value_float = 3.0>()  t = Mul(x, k)  c = Cast<to = 1>(t)  y = Resize(c, , scales) })");
  const RunResult run = BuildAndRun(graph, {.inputs = {{"x", TensorOf(F32({2}), {1, 2})}}});
  EXPECT_EQ(ToString(run[0].dtype()), CurrentMode("dtype"));
  EXPECT_THAT(run[0].ToDoubles(), ElementsAre(3, 3, 6, 6));
  EXPECT_THAT(run, MatchesReference(graph));
}

TEST(SharedConstants, AreAddedOnceForEachTypeAndValue) {
  GraphBuilder g;
  EXPECT_EQ(g.Scalar(1).name(), g.Scalar(1).name());
  EXPECT_NE(g.Scalar(1).name(), g.Scalar(1, DType::kInt64).name());
  EXPECT_NE(g.Scalar(0.0).name(), g.Scalar(-0.0).name());
  EXPECT_EQ(g.graph().constants.size(), 4);
  EXPECT_ERROR(GraphBuilder().Op("Neg", {g.Op("Neg", {g.Scalar(1)})}), kInvalidInput,
               "'Neg' belongs to another graph");
}

TEST(HideInputs, LeavesOnlyDeclaredTypesAndConstants) {
  const Graph hidden =
      HideInputs(ParseGraph("g (float[6] x) => (y) <int64[2] s = {2, 3}> { y = Reshape(x, s) }"));
  EXPECT_THAT(hidden, HasNode("x", ReadsFrom({"x_seed", "x_shape"})));
  EXPECT_THAT(hidden, InfersTypes({{"y", F32({2, 3})}}));
  EXPECT_ERROR(HideInputs(ParseGraph("g (x) => (x) {}")), kInvalidInput,
               "input 'x' has no declared type");
}

}  // namespace
}  // namespace assay
