// Computed tolerances, against kernels that are right in unusual ways or wrong in subtle ones.
#include <cmath>

#include "assay/assay.h"
#include "assay/base/expect_error.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

using Function = std::function<double(double)>;

// Its one output is `function` of each element of its first input.
KernelFunction Mapping(const Function& function) {
  return [=](KernelContext& context) {
    Tensor y = context.Output(0);
    for (int64_t i = 0; i < y.size(); ++i) y.SetDouble(i, function(context.Input(0).GetDouble(i)));
  };
}

// Sums one element after another, less the last few.
KernelFunction Summing(DType accumulator, int dropped = 0) {
  return [=](KernelContext& context) {
    double sum = 0;
    const Tensor& x = context.Input(0);
    for (int64_t i = 0; i < x.size() - dropped; ++i)
      sum = RoundTo(accumulator, sum + x.GetDouble(i));
    context.Output(0).SetDouble(0, sum);
  };
}

RunResult RunWith(const std::string& op, const KernelFunction& kernel, const Tensor& x,
                  const Attrs& attrs = {}, const std::string& arithmetic = "") {
  RuntimeStub stub;
  stub.SetKernel(op, kernel);
  GraphBuilder g;
  g.Output(g.Op(op, {g.Input("x", Type::Of(x))}, attrs));
  RunResult run = BuildAndRun(g, {.inputs = {{"x", x}}});
  run.arithmetic = arithmetic;
  return run;
}

ASSAY_SUITE(Bounds, Only("backend", "reference", "the kernels do all the work"));

ASSAY_TEST(Bounds, AllowALibrarysErrorAndLittleMore) {
  const Tensor x = FakeTensor(F32({1000}), Uniform(-2, 2));
  const auto off_by = [](double share) {
    return Mapping([=](double v) { return std::exp(v) * (1 + share); });
  };
  EXPECT_THAT(RunWith("Exp", off_by(3e-7), x), MatchesReference());
  EXPECT_THAT(RunWith("Exp", off_by(1e-5), x), Not(MatchesReference()));
  EXPECT_THAT(RunWith("Exp", off_by(1e-5), x, {}, "Exp=100"), MatchesReference());
  EXPECT_THAT(RunWith("Exp", off_by(1e-4), x, {}, "Exp=100"), Not(MatchesReference()));
  EXPECT_THAT(RunWith("Exp", off_by(1e-5), x, {}, "Log=100"), Not(MatchesReference()));
  EXPECT_THAT(RunWith("Exp", off_by(3e-7), x), Not(MatchesReference(Ulps(1))));
  EXPECT_THAT(RunWith("Exp", off_by(3e-7), x), MatchesReference(Ulps(6)));
}

ASSAY_TEST(Bounds, AllowThePlainestSumOfAnyLength) {
  for (const int length : {10, 1000, 100'000}) {
    for (const Distribution& terms :
         {Uniform(-1, 1), Uniform(0, 1), Filled(0.1), Normal(1000, 1)}) {
      EXPECT_THAT(RunWith("ReduceSum", Summing(DType::kFloat32), FakeTensor(F32({length}), terms)),
                  MatchesReference())
          << length << " terms from " << terms.first;
    }
  }
}

ASSAY_TEST(Bounds, CatchANarrowAccumulatorAndADroppedElement) {
  const Tensor x = FakeTensor(F32({1000}), Uniform(0.5, 1));
  EXPECT_THAT(RunWith("ReduceSum", Summing(DType::kFloat32, 1), x), Not(MatchesReference()));
  EXPECT_THAT(RunWith("ReduceSum", Summing(DType::kFloat16), x), Not(MatchesReference()));
  EXPECT_THAT(RunWith("ReduceSum", Summing(DType::kFloat16), x, {}, "sums=float16"),
              MatchesReference());
  const Tensor halves = FakeTensor(F16({4000}), Uniform(0.5, 1));
  EXPECT_THAT(RunWith("ReduceSum", Summing(DType::kFloat32), halves), MatchesReference());
  EXPECT_THAT(RunWith("ReduceSum", Summing(DType::kFloat16), halves), Not(MatchesReference()));
}

ASSAY_TEST(Bounds, AreZeroWhereNothingRounds) {
  const Tensor ties = FakeTensor(F32({8}), Iota(0.5));
  EXPECT_THAT(RunWith("Round", Mapping([](double v) { return std::round(v); }), ties),
              Not(MatchesReference()));
  const auto truncating = Mapping([](double v) { return std::floor(v * 1024) / 1024; });
  EXPECT_THAT(
      RunWith("Cast", truncating, FakeTensor(F32({20}), Uniform(1, 2)), {{"to", DType::kFloat16}}),
      Not(MatchesReference()));
  const auto through_float = Mapping([](double v) { return static_cast<float>(std::fabs(v)); });
  EXPECT_THAT(RunWith("Abs", through_float, Ints({(1 << 24) + 1})), Not(MatchesReference()));
}

ASSAY_TEST(Bounds, HonourDeclaredPrecisionAndFlushing) {
  const Tensor x = FakeTensor(F32({100}));
  const auto in_halves = Mapping(
      [](double v) { return RoundTo(DType::kFloat16, std::tanh(RoundTo(DType::kFloat16, v))); });
  EXPECT_THAT(RunWith("Tanh", in_halves, x), Not(MatchesReference()));
  EXPECT_THAT(RunWith("Tanh", in_halves, x, {}, "float32=float16"), MatchesReference());
  const Tensor tiny = TensorOf(F32({4}), {1e-40, 1, 2, 3});
  const auto flushing = Mapping([](double v) { return v < 1e-38 ? 0 : v; });
  EXPECT_THAT(RunWith("Abs", flushing, tiny), Not(MatchesReference()));
  EXPECT_THAT(RunWith("Abs", flushing, tiny, {}, "subnormals=flushed"), MatchesReference());
}

ASSAY_TEST(Bounds, ExplainAMissWithWhatWasAllowed) {
  testing::StringMatchResultListener why;
  const auto wrong = Mapping([](double v) { return std::sqrt(v) * 1.001; });
  MatchesReference().MatchAndExplain(RunWith("Sqrt", wrong, TensorOf(F32({2}), {2, 3})), &why);
  EXPECT_THAT(why.str(), HasSubstr("2 of 2 elements are wrong"));
  EXPECT_THAT(why.str(), HasSubstr("allowed"));
  EXPECT_THAT(why.str(), HasSubstr("compared with what rounding explains"));
}

ASSAY_TEST(Rounding, ThatSwampsTheResultGivesNoVerdict) {
  GraphBuilder g;
  const Expr big = g.Scalar(1e9);
  g.Output(g.Op("Sub", {g.Op("Add", {g.Input("x", F32({16})), big}), big}));
  EXPECT_ERROR(MatchesReference().Matches(BuildAndRun(g)), kInvalidInput,
               "rounding alone can change");
}

ASSAY_TEST(Rounding, AtManyTiesRaisesNoAlarm, Also("backend", {"onnxruntime", "ascend"})) {
  GraphBuilder g;
  const Expr scaled = g.Op("Mul", {g.Op("Exp", {g.Input("x", F32({50'000}))}), g.Scalar(30'000)});
  g.Output(g.Op("Floor", {scaled}));
  g.Output(g.Op("Cast", {scaled}, {{"to", DType::kInt32}}));
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
}

ASSAY_TEST(Rounding, InANormalisationHidesNoWrongEpsilon, Also("backend", "onnxruntime")) {
  const auto normalised = [](double epsilon) {
    GraphBuilder g;
    g.Output(g.Op("LayerNormalization",
                  {g.Input("x", F32({4, 64})), FakeTensor(F32({64}), Filled(1))},
                  {{"epsilon", epsilon}}));
    return g.graph();
  };
  const RunResult run = BuildAndRun(normalised(1e-5));
  EXPECT_THAT(run, MatchesReference());
  EXPECT_THAT(run, Not(MatchesReference(normalised(1e-6))));
  const Tensor offset = FakeTensor(F32({4, 64}), Normal(100, 1));
  EXPECT_THAT(BuildAndRun(normalised(1e-5), {.inputs = {{"x", offset}}}), MatchesReference());
}

ASSAY_TEST(Rounding, ThatOnnxsOwnDefinitionsHaveRaisesNoAlarm, Also("backend", "onnxruntime")) {
  GraphBuilder g;
  g.Output(g.Op("Resize", {g.Input("image", F32({1, 1, 32, 32})), {}, {}, Ints({1, 1, 50, 50})},
                {{"mode", "linear"}}));
  g.Output(g.Op("Range", {g.Scalar(0), g.Scalar(100), g.Scalar(0.1)}));
  g.Output(g.Op("CumSum", {g.Input("tenths", F32({5000})), TensorOf(I64({}), {0})}));
  EXPECT_THAT(BuildAndRun(g, {.inputs = {{"tenths", FakeTensor(F32({5000}), Filled(0.1))}}}),
              MatchesReference());
}

ASSAY_TEST(Rounding, ThatOverflowsHalfwayMayOrMayNotShow, Also("backend", "onnxruntime")) {
  GraphBuilder g;
  const Expr x = g.Input("x", F16({8}));
  g.Output(g.Op("Sqrt", {g.Op("Mul", {x, x})}));
  const Tensor one_large = TensorOf(F16({8}), {300, 1.1, 2.2, 3.3, 4.4, 5.5, 6.6, 7.7});
  EXPECT_THAT(BuildAndRun(g, {.inputs = {{"x", one_large}}}), MatchesReference());
}

// The kernel gives these elements, whatever its input.
KernelFunction Giving(const std::vector<double>& elements) {
  return [=](KernelContext& context) {
    Tensor y = context.Output(0);
    for (int64_t i = 0; i < y.size(); ++i) y.SetDouble(i, elements.at(i));
  };
}

// "pass", "fail", or why there is no verdict.
std::string VerdictOn(const RunResult& run) {
  try {
    return MatchesReference().Matches(run) ? "pass" : "fail";
  } catch (const Error& error) {
    return error.what();
  }
}

ASSAY_SUITE(Unspecified, Only("backend", "reference", "the kernels do all the work"));

ASSAY_TEST(Unspecified, ResultsGiveNoVerdictAndExcuseNoOtherElement) {
  struct Example {
    const char* op;
    Tensor x;
    Attrs attrs;
    // The first element is open, and the second is not.
    std::vector<double> oracles, another, wrong;
  };
  const Tensor rows = TensorOf(F32({2, 2}), {NAN, 1, 2, 3});
  const Example examples[] = {
      {"Relu", TensorOf(F32({2}), {NAN, 2}), {}, {NAN, 2}, {0, 2}, {0, 3}},
      {"ArgMax", rows, {{"axis", 1}}, {0, 1}, {1, 1}, {1, 0}},
      {"MaxPool", rows.Reshaped({1, 2, 2}), {{"kernel_shape", Dims{2}}}, {NAN, 3}, {1, 3}, {1, 2}},
      {"Cast", TensorOf(F32({2}), {300, 7}), {{"to", DType::kInt8}}, {44, 7}, {127, 7}, {127, 8}},
  };
  for (const auto& [op, x, attrs, oracles, another, wrong] : examples) {
    EXPECT_EQ(VerdictOn(RunWith(op, Giving(oracles), x, attrs)), "pass") << op;
    EXPECT_THAT(VerdictOn(RunWith(op, Giving(another), x, attrs)), HasSubstr("unspecified")) << op;
    EXPECT_EQ(VerdictOn(RunWith(op, Giving(wrong), x, attrs)), "fail") << op;
  }
  EXPECT_THAT(VerdictOn(RunWith("Hardmax", Giving({1, 0, 0}), TensorOf(F32({3}), {1, NAN, 2}))),
              HasSubstr("unspecified"));
  EXPECT_THAT(VerdictOn(RunWith("ReduceMean", Giving({0}), FakeTensor(F32({0})))),
              HasSubstr("unspecified"));
}

ASSAY_TEST(Unspecified, IsNotWhatOnnxDoesSpecify) {
  EXPECT_EQ(VerdictOn(RunWith("Exp", Giving({0}), TensorOf(F32({1}), {NAN}))), "fail");
  EXPECT_EQ(VerdictOn(RunWith("ReduceMax", Giving({0}), FakeTensor(F32({0})))), "fail");
  EXPECT_EQ(VerdictOn(RunWith("MaxPool", Giving({-3.4e38}), TensorOf(F32({1, 1, 1}), {-INFINITY}),
                              {{"kernel_shape", Dims{1}}})),
            "fail");
  EXPECT_EQ(VerdictOn(RunWith("Cast", Giving({127}), Ints({300}), {{"to", DType::kInt8}})), "fail");
}

ASSAY_TEST(Unspecified, ResultsReachOnlyWhatDependsOnThem) {
  const auto verdict = [](const std::vector<double>& elements) {
    RuntimeStub stub;
    stub.SetKernel("Relu", Giving(elements));
    GraphBuilder g;
    g.Output(g.Op("ReduceSum", {g.Op("Relu", {g.Input("x", F32({2, 2}))}), Ints({1})}));
    return VerdictOn(BuildAndRun(g, {.inputs = {{"x", TensorOf(F32({2, 2}), {NAN, 1, 2, 3})}}}));
  };
  EXPECT_THAT(verdict({0, 1, 2, 3}), HasSubstr("differs in 1 of its 2 elements"));
  EXPECT_EQ(verdict({0, 1, 2, 4}), "fail");
}

ASSAY_TEST(Unspecified, TiesInResizeGoEitherWayUnlessTheScaleIsExact) {
  const auto verdict = [](int64_t length, const std::vector<double>& elements) {
    RuntimeStub stub;
    stub.SetKernel("Resize", Giving(elements));
    GraphBuilder g;
    g.Output(g.Op("Resize", {g.Input("x", F32({length})), {}, {}, Ints({2})},
                  {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}}));
    return VerdictOn(BuildAndRun(g, {.inputs = {{"x", FakeTensor(F32({length}), Iota(10))}}}));
  };
  EXPECT_EQ(verdict(6, {10, 13}), "pass");
  EXPECT_EQ(verdict(6, {10, 12}), "pass");
  EXPECT_EQ(verdict(6, {10, 14}), "fail");
  EXPECT_EQ(verdict(4, {10, 11}), "fail");
}

ASSAY_TEST(Unspecified, AnyOfSeveralUpdatesToOneElementMayStay) {
  const auto verdict = [](double first) {
    RuntimeStub stub;
    stub.SetKernel("ScatterElements", Giving({first, 0}));
    GraphBuilder g;
    g.Output(g.Op("ScatterElements",
                  {g.Input("x", F32({2})), Ints({0, 0, 0}), TensorOf(F32({3}), {5, 9, 7})}));
    return VerdictOn(BuildAndRun(g, {.inputs = {{"x", TensorOf(F32({2}), {0, 0})}}}));
  };
  for (const double update : {5, 9, 7}) EXPECT_EQ(verdict(update), "pass");
  EXPECT_EQ(verdict(0), "fail");
}

ASSAY_TEST(Rounding, BeforeACastMayBeLeftOut, Also("backend", "onnxruntime")) {
  GraphBuilder g;
  const Expr product = g.Op("Mul", {g.Input("a", F16({64})), g.Input("b", F16({64}))});
  g.Output(g.Op("Cast", {product}, {{"to", DType::kFloat32}}));
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
}

ASSAY_TEST(Rounding, OfAVarianceThatIsSpelledOutMayBeThatOfItsFusedForm,
           Also("backend", "onnxruntime")) {
  const auto normalised = [](double epsilon) {
    GraphBuilder g;
    const Expr x = g.Input("x", F32({64, 4}));
    const Expr deviation = g.Op("Sub", {x, g.Op("ReduceMean", {x, Ints({-1})})});
    const Expr variance = g.Op("ReduceMean", {g.Op("Pow", {deviation, g.Scalar(2)}), Ints({-1})});
    const Expr root = g.Op("Sqrt", {g.Op("Add", {variance, g.Scalar(epsilon)})});
    const Expr scaled =
        g.Op("Mul", {g.Op("Div", {deviation, root}), FakeTensor(F32({4}), Filled(2))});
    g.Output(g.Op("Add", {scaled, FakeTensor(F32({4}), Filled(1))}));
    return g.graph();
  };
  const Tensor offset = FakeTensor(F32({64, 4}), Normal(30, 1));
  EXPECT_THAT(BuildAndRun(normalised(1e-5), {.inputs = {{"x", offset}}}), MatchesReference());
  EXPECT_THAT(BuildAndRun(normalised(1e-5)), Not(MatchesReference(normalised(1e-6))));
}

ASSAY_TEST(Rounding, OfTheUsualWaysToComputeAnOperatorRaisesNoAlarm,
           Only("backend", "onnxruntime")) {
  GraphBuilder g;
  g.Output(g.Op("LRN", {g.Input("peak", F32({1, 6, 1, 1}))}, {{"size", 3}, {"alpha", 1.0}}));
  g.Output(g.Op("DequantizeLinear", {g.Input("wide", I32({100})), g.Scalar(0.3)}));
  g.Output(g.Op("MeanVarianceNormalization", {g.Input("tiny", F32({4, 2, 3, 3}))}));
  const NamedValues inputs = {
      {"peak", TensorOf(F32({1, 6, 1, 1}), {99.9, 0.1, 0.2, 0.3, 0.4, 0.7})},
      {"wide", FakeTensor(I32({100}), Uniform(1e8, 2e9))},
      {"tiny", FakeTensor(F32({4, 2, 3, 3}), Normal(0, 1e-6))}};
  EXPECT_THAT(BuildAndRun(g, {.inputs = inputs}), MatchesReference());
}

ASSAY_TEST(Bounds, AllowAPowerToUnderflowBeforeItsRoot) {
  const auto pooled_to_zero = [](double number) {
    const Tensor x = TensorOf(F32({1, 1, 5}), {number, 1, 2, 3, 4});
    return RunWith("LpPool", Mapping([](double element) { return element < 1 ? 0 : element; }), x,
                   {{"kernel_shape", {1}}, {"p", 3}});
  };
  EXPECT_THAT(pooled_to_zero(4e-18), MatchesReference());
  EXPECT_THAT(pooled_to_zero(4e-11), Not(MatchesReference()));
}

ASSAY_TEST(Bounds, KeepTheirSmallPartOnTheFarSideOfAJump) {
  // The remainder is just short of the divisor, so an error either way takes it down.
  RuntimeStub stub;
  stub.SetKernel("ReduceSum", Giving({2.0000002}));
  GraphBuilder g;
  const Expr one = g.Op("Exp", {g.Input("x", F32({2}))});
  const Expr rest = g.Op("Mod", {one, g.Scalar(1.0000001)}, {{"fmod", 1}});
  g.Output(g.Op("ReduceSum", {rest}));
  EXPECT_THAT(BuildAndRun(g, {.inputs = {{"x", TensorOf(F32({2}), {0, 0})}}}), MatchesReference());
}

ASSAY_TEST(Rounding, OfACropLeavesItsOtherAxesAlone, Only("backend", "onnxruntime")) {
  GraphBuilder g;
  const Tensor region = TensorOf(F32({8}), {0, 0, -0.19, -0.03, 1, 1, 0.78, 1.15});
  g.Output(g.Op("Resize", {g.Input("x", F32({3, 2, 1, 4})), region, {}, Ints({3, 2, 1, 9})},
                {{"mode", "linear"}, {"coordinate_transformation_mode", "tf_crop_and_resize"}}));
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
}

ASSAY_TEST(Rounding, OfABatchsOwnVarianceRaisesNoAlarm, Only("backend", "onnxruntime")) {
  const Model model = Model::FromText(R"(<ir_version: 10, opset_import: ["" : 20]>
      g (float[1,1] x) => (float[1,1] y)
      <float[1] scale = {1}, float[1] bias = {-0.72}, float[1] mean = {2}, float[1] variance = {3}> {
        y, m, v = BatchNormalization<training_mode = 1>(x, scale, bias, mean, variance)
      })");
  EXPECT_THAT(BuildAndRun(model.graph(), {.inputs = {{"x", TensorOf(F32({1, 1}), {1})}}}),
              MatchesReference());
}

ASSAY_TEST(Rounding, OfTheAnglesOfATransformRaisesNoAlarm, Also("backend", "onnxruntime")) {
  GraphBuilder g;
  g.Output(g.Op("DFT", {g.Input("x", F32({1, 100, 1}))}));
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
}

}  // namespace
}  // namespace assay
