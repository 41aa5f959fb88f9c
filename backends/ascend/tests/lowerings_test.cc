// What ONNX's own cases leave out: other types, views of views, and the paths around CANN's limits.
#include "assay/assay.h"
#include "assay/base/random.h"

namespace assay {
namespace {

ASSAY_SUITE(Lowerings, Only("backend", "ascend"));

void ExpectAllMatch(std::initializer_list<const char*> graphs) {
  for (const char* text : graphs) {
    SCOPED_TRACE(text);
    EXPECT_THAT(BuildAndRun(ParseGraph(text)), MatchesReference());
  }
}

ASSAY_TEST(Lowerings, IntegersWrapAroundInEveryType) {
  for (const DType dtype : {DType::kInt8, DType::kUint8, DType::kInt16, DType::kUint16,
                            DType::kInt32, DType::kUint32, DType::kInt64, DType::kUint64}) {
    GraphBuilder g;
    const Expr a = FakeTensor({dtype, Shape{12, 1}}, EdgeValues());
    const Expr b = g.Input("b", {dtype, Shape{12}});
    for (const char* op : {"Add", "Sub", "Mul", "Max", "Min", "Equal", "Less", "LessOrEqual"})
      g.Output(g.Op(op, {a, b}));
    for (const char* op : {"BitwiseNot", "Sign"}) g.Output(g.Op(op, {b}));
    for (const DType to : {DType::kInt8, DType::kUint16, DType::kInt64, DType::kBool})
      g.Output(g.Op("Cast", {b}, {{"to", to}}));
    g.Output(g.Op("Concat", {b, b}, {{"axis", 0}}));
    g.Output(g.Op("Gather", {b, Ints({-1, 3})}));
    EXPECT_THAT(BuildAndRun(g, {.inputs = {{"b", FakeTensor(b.type(), EdgeValues())}}}),
                MatchesReference());
  }
}

ASSAY_TEST(Lowerings, ComposedFunctionsHoldAtTheEdges) {
  GraphBuilder g;
  const Expr x = g.Input("x", F32({16}));
  for (const char* op :
       {"Sinh", "Cosh", "Asinh", "Acosh", "Atanh", "IsNaN", "IsInf", "Softplus", "Sign"})
    g.Output(g.Op(op, {x}));
  const Tensor edges = TensorOf(x.type(), {0, 1e-20, -1e-6, 1e-3, 0.5, -1, 1, 1.00001, -3, 89, -89,
                                           1e20, -3e38, INFINITY, -INFINITY, NAN});
  EXPECT_THAT(BuildAndRun(g, {.inputs = {{"x", edges}}}), MatchesReference());
}

ASSAY_TEST(Lowerings, NarrowFloatsRoundOnce, Axes({"backend", "level", "dtype"}),
           Only("dtype", {"float16", "bfloat16"})) {
  GraphBuilder g(22);
  const Expr x = g.Input("x", F32({2, 4, 5, 5}));
  for (const char* op : {"Tan", "Sinh", "Softsign", "HardSigmoid", "ReduceL2", "Softmax", "Relu"})
    g.Output(g.Op(op, {x}));
  g.Output(FakeBatchNorm(g, x));
  g.Output(g.Op("Conv", {x, FakeTensor(F32({3, 4, 2, 2}))}));
  g.Output(g.Op("MaxPool", {x}, {{"kernel_shape", {2, 2}}}));
  g.Output(g.Op("LayerNormalization", {x, FakeTensor(F32({5}))}));
  EXPECT_THAT(BuildAndRun(g), MatchesReference());
}

ASSAY_TEST(Lowerings, ActivationsOfHalvesAreThoseOfFloatsRounded) {
  for (const char* op : {"Mish", "Swish", "Elu", "Selu", "Gelu", "HardSwish"}) {
    GraphBuilder g(24);
    const Expr x = g.Input("x", {DType::kFloat16, Shape{64}});
    const Expr wide = g.Op(op, {g.Op("Cast", {x}, {{"to", DType::kFloat32}})});
    g.Output(g.Op(op, {x}));
    g.Output(g.Op("Cast", {wide}, {{"to", DType::kFloat16}}));
    const RunResult run = BuildAndRun(g);
    EXPECT_EQ(run[0], run[1]) << op;
  }
}

ASSAY_TEST(Lowerings, DividingAnIntegerByZeroGivesZero) {
  for (const DType dtype : {DType::kInt8, DType::kUint8, DType::kInt16, DType::kUint16,
                            DType::kInt32, DType::kUint32, DType::kInt64}) {
    const auto three = [&](const Dims& elements) { return Tensor::FromInts(dtype, {3}, elements); };
    GraphBuilder g;
    const Expr a = three({7, 0, 7});
    const Expr b = g.Input("b", {dtype, Shape{3}});
    g.Output(g.Op("Div", {a, b}));
    for (const int fmod : {0, 1}) g.Output(g.Op("Mod", {a, b}, {{"fmod", fmod}}));
    const RunResult run = BuildAndRun(g, {.inputs = {{"b", three({0, 0, 2})}}});
    for (int i = 0; i < 3; ++i) EXPECT_EQ(run[i], three({0, 0, i == 0 ? 3 : 1}));
  }
}

ASSAY_TEST(Lowerings, DoesWithoutTheFlawsOfOnnxFunctions) {
  ExpectAllMatch(
      {R"(g (float[2, 2, 3] t) => (y) <int64[4] s = {2, 1, 5, 3}> { y = AffineGrid(t, s) })",
       R"(g (double[1, 3, 4] t) => (y) <int64[5] s = {1, 1, 2, 4, 3}> {
           y = AffineGrid<align_corners = 1>(t, s) })",
       R"(g () => (a, b, c) <int64 n = {9}> {
           a = HannWindow<output_datatype = 11>(n)
           b = HammingWindow<output_datatype = 11, periodic = 0>(n)
           c = BlackmanWindow<output_datatype = 11>(n) })",
       R"(g (bfloat16[2, 3] x) => (y) <int64[2] labels = {0, 2}> {
           y = SoftmaxCrossEntropyLoss(x, labels) })"});
}

ASSAY_TEST(Lowerings, NearestResizeLandsExactlyOnElements) {
  // In doubles, 29 / 7 * 7 is more than 29.
  GraphBuilder g;
  const Expr x = g.Input("x", I64({7}));
  g.Output(g.Op("Resize", {x, {}, {}, Ints({29})},
                {{"coordinate_transformation_mode", "align_corners"}, {"nearest_mode", "floor"}}));
  Dims expected(29);
  for (int i = 0; i < 29; ++i) expected[i] = i * 6 / 28;
  EXPECT_EQ(BuildAndRun(g, {.inputs = {{"x", Ints({0, 1, 2, 3, 4, 5, 6})}}})[0],
            Tensor::FromInts(DType::kInt64, {29}, expected));
}

ASSAY_TEST(Lowerings, TheVarianceSurvivesALargeMean) {
  GraphBuilder g;
  g.Output(g.Op("MeanVarianceNormalization", {g.Input("x", F32({2}))}, {{"axes", Dims{0}}}));
  EXPECT_EQ(BuildAndRun(g, {.inputs = {{"x", TensorOf(F32({2}), {10001, 9999})}}})[0],
            TensorOf(F32({2}), {1, -1}));
}

ASSAY_TEST(Lowerings, EmptyAndScalarTensors) {
  ExpectAllMatch({"g (float[2,0] a, float[0,3] b) => (y) { y = MatMul(a, b) }",
                  "g (float[2,0] a, float[0,3] b, float[3] c) => (y) { y = Gemm(a, b, c) }",
                  "g (float[2,0] a, float[2,3] b) => (y) { y = Concat<axis = 1>(a, b, a) }",
                  "g (float[0,3] a, float[3] b) => (y) { y = Add(a, b) }",
                  "g (int32[2,0] a) => (y) { y = ReduceProd(a) }",
                  "g (float[0] a) => (y) <int64[2] p = {1, 2}> { y = Pad(a, p) }",
                  "g (float a) => (y, z) { y = Sign(a) z = ReduceMax(a) }"});
}

ASSAY_TEST(Lowerings, AnEmptyGemmOfIntegersKeepsAFractionalBeta) {
  const Graph graph = ParseGraph(R"(g (int32[1,0] a, int32[0,3] b, int32[3] c) => (y) {
    y = Gemm<beta = 0.5>(a, b, c)
  })");
  EXPECT_EQ(BuildAndRun(graph, {.inputs = {{"c", TensorOf(I32({3}), {8, -6, 1})}}})[0],
            TensorOf(I32({1, 3}), {4, -3, 0}));
}

ASSAY_TEST(Lowerings, AnOldBatchNormalizationTrainsByDefault) {
  const Graph graph = ParseGraph(R"(<ir_version: 4, opset_import: ["": 6]>
    g (float[2,1] x, float[1] p) => (float[2,1] y) { y = BatchNormalization(x, p, p, p, p) })");
  EXPECT_THAT([&] { BuildAndRun(graph); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("training mode before opset 14")));
}

ASSAY_TEST(Lowerings, RanksBeyondWhatAnOperatorTakes) {
  ExpectAllMatch({"g (double[2,1,2,1,2,1,2] a, double[2,1,2,1,2,1] b) => (y) { y = Mul(a, b) }",
                  "g (float[2,1,2,1,2,2,3] a, float[2,1,2,1,3,2] b) => (y) { y = MatMul(a, b) }",
                  "g (float[2,2,1,2,2] a) => (y) <int64[5] r = {2,1,3,2,2}> { y = Tile(a, r) }"});
}

ASSAY_TEST(Lowerings, ProductsAndNormalisations) {
  ExpectAllMatch({
      "g (float[3] a, float[2,3,4] b) => (y) { y = MatMul(a, b) }",
      R"(g (float[3,2] a, float[4,3] b) => (y) {
           y = Gemm<transA = 1, transB = 1, alpha = 2.0>(a, b) })",
      R"(g (float[2,3,3] a, float[1,3,4] b) => (y) { y = Einsum<equation = "...ii,...ij">(a, b) })",
      R"(g (float[2,6,3] x, float[6] s, float[6] b) => (y) {
           y = GroupNormalization<num_groups = 2>(x, s, b) })",
      R"(g (double[2,2] x, double[2] s, double[2] m) => (y) <double[2] v = {1, 2}> {
           y = BatchNormalization(x, s, s, m, v) })",
      "g (float[2,5,3,2] x) => (y) { y = LRN<size = 3, alpha = 0.5>(x) }",
  });
}

ASSAY_TEST(Lowerings, RecurrentLayersStopAtEachLength) {
  for (const auto& [op, gates] : {std::pair{"RNN", 1}, {"GRU", 3}, {"LSTM", 4}}) {
    GraphBuilder g;
    const std::vector<Expr> inputs = {
        g.Input("x", F32({4, 3, 2})),       FakeTensor(F32({2, gates * 5, 2})),
        FakeTensor(F32({2, gates * 5, 5})), FakeTensor(F32({2, gates * 10})),
        TensorOf(I32({3}), {4, 1, 3}),      FakeTensor(F32({2, 3, 5}))};
    for (const Expr& y :
         g.MultiOp(op, inputs, 2, {{"hidden_size", 5}, {"direction", "bidirectional"}}))
      g.Output(y);
    EXPECT_THAT(BuildAndRun(g), MatchesReference());
  }
}

ASSAY_TEST(Lowerings, AnLstmClipsEveryActivationAndZeroesAnEmptySequence) {
  // Each gate is clipped to 2, so the cell becomes 2 * 1 + 2 * 2, and is clipped in its turn.
  const RunResult run = BuildAndRun(ParseGraph(R"(g () => (y, h, c)
      <float[1,2,1] x = {5, 5}, float[1,4,1] w = {1, 1, 1, 1}, int32[2] lengths = {1, 0},
       float[1,2,1] first = {1, 1}> {
    y, h, c = LSTM<clip = 2.0, hidden_size = 1, activations = ["Relu", "Relu", "Relu"]>(
        x, w, w, , lengths, first, first)
  })"));
  EXPECT_EQ(run[1], TensorOf(F32({1, 2, 1}), {4, 0}));
  EXPECT_EQ(run[2], TensorOf(F32({1, 2, 1}), {6, 0}));
}

ASSAY_TEST(Lowerings, OldMeaningsHold) {
  GraphBuilder g(10);
  g.Output(g.Op("Resize", {TensorOf(F32({4}), {1, 2, 3, 4}), TensorOf(F32({1}), {0.6})}));
  g.Output(g.Op("OneHot", {Ints({-1, 1}), Ints({2}), TensorOf(F32({2}), {0, 1})}));
  const RunResult run = BuildAndRun(g);
  EXPECT_EQ(run[0], TensorOf(F32({2}), {1, 3}));
  EXPECT_EQ(run[1], TensorOf(F32({2, 2}), {0, 0, 0, 1}));
}

ASSAY_TEST(Lowerings, SizesAtTheirEdges) {
  ExpectAllMatch(
      {// The difference of the two is 1 only as a float32.
       "g () => (y) <float from = {-1e-8}, float one = {1}> { y = Range(from, one, one) }",
       "g (float[0,2] x) => (y) <int64[2] s = {0, 4}> { y = Resize(x, , , s) }",
       R"(g (float[3,2] x) => (y) <int64[2] s = {0, 4}> { y = Resize<mode = "linear">(x, , , s) })",
       "g (float[1,1,2,4] x, float[1,1,3,3] w) => (y) { y = Conv(x, w) }",
       "g (float[1,1,2] x) => (y, i) { y, i = MaxPool<kernel_shape = [3]>(x) }"});
}

ASSAY_TEST(Lowerings, AutoPadIgnoresCeilMode) {
  // No size is declared, since ONNX's inference departs from its formula here.
  const Graph graph = ParseGraph(R"(g (float[1,1,n] x) => (y) {
    y = MaxPool<kernel_shape = [2], strides = [2], ceil_mode = 1, auto_pad = "VALID">(x)
  })");
  EXPECT_EQ(BuildAndRun(graph, {.inputs = {{"x", TensorOf(F32({1, 1, 3}), {1, 2, 3})}}})[0],
            TensorOf(F32({1, 1, 1}), {2}));
}

ASSAY_TEST(Lowerings, IntegersShrinkExactly) {
  GraphBuilder g;
  g.Output(g.Op("Shrink", {Ints({INT64_MAX, 0, INT64_MIN})}, {{"bias", 2.0F}}));
  g.Output(g.Op("Shrink", {Tensor::FromInts(DType::kUint64, {1}, {5})}, {{"bias", -2.0F}}));
  g.Output(g.Op("Shrink", {Ints({5, -5})}, {{"bias", 1.5F}}));
  const RunResult run = BuildAndRun(g);
  EXPECT_EQ(run[0], Ints({INT64_MAX - 2, 0, INT64_MIN + 2}));
  EXPECT_EQ(run[1], Tensor::FromInts(DType::kUint64, {1}, {7}));
  EXPECT_EQ(run[2], Ints({3, -3}));
}

// Convolutions and pools each order their pads in their own way, and take only some windows.
ASSAY_TEST(Lowerings, RandomWindows) {
  Rng rng(NextSeed());
  for (int round = 0; round < 60; ++round) {
    const int rank = round % 4 == 0 ? 1 : round % 4 == 1 ? 3 : 2;
    Shape input = {2, 4};
    Shape weights = {4, 2};
    Dims kernel, strides, dilations, pads(2 * rank);
    for (int i = 0; i < rank; ++i) {
      input.emplace_back(rng.Int(5, 7));
      weights.emplace_back(kernel.emplace_back(rng.Int(2, 3)));
      strides.push_back(rng.Int(1, 3));
      dilations.push_back(round % 3 == 0 ? 2 : 1);
      pads[i] = rng.Int(0, 1);
      pads[rank + i] = round % 5 == 0 ? pads[i] : rng.Int(0, 1);
    }
    const auto window = [&](Attrs attrs) {
      attrs.insert(attrs.end(), {{"kernel_shape", Attribute(kernel)},
                                 {"strides", Attribute(strides)},
                                 {"dilations", Attribute(dilations)},
                                 {"pads", Attribute(pads)}});
      return attrs;
    };
    GraphBuilder g(22);
    const Expr x = g.Input("x", F32(input));
    for (const char* op : {"Conv", "ConvTranspose"})
      g.Output(
          g.Op(op, {x, FakeTensor(F32(weights)), FakeTensor(F32({4}))}, window({{"group", 2}})));
    const Attr ceil("ceil_mode", rng.Int(0, 2) / 2);
    g.Output(g.Op("MaxPool", {x}, window({ceil})));
    g.Output(g.MultiOp("MaxPool", {x}, 2, window({ceil}))[1]);
    g.Output(g.Op("AveragePool", {x}, window({ceil, {"count_include_pad", rng.Int(0, 1)}})));
    ASSERT_THAT(BuildAndRun(g), MatchesReference());
  }
}

ASSAY_TEST(Lowerings, RandomChainsOfViews) {
  Rng rng(NextSeed());
  for (int round = 0; round < 60; ++round) {
    GraphBuilder g;
    Expr y = g.Input("x", I32({5, 4, 6}));
    for (int step = 0; step < 5; ++step) {
      const Dims dims = y.type().dims();
      const int64_t axis = rng.Int(0, 2);
      const int64_t size = dims[axis];
      const int64_t kind = rng.Int(0, 5);
      if (kind == 0) {
        y = g.Op("Transpose", {y}, {{"perm", {axis, (axis + 2) % 3, (axis + 1) % 3}}});
      } else if (kind == 1) {
        const int64_t stride = rng.Int(1, 2) * (round % 2 == 0 ? 1 : -1);
        y = g.Op("Slice", {y, Ints({size / 2}), Ints({stride * 99}), Ints({axis}), Ints({stride})});
      } else if (kind == 2) {
        y = g.Op("Reshape", {y, Ints({dims[2], -1, dims[0]})});
      } else if (kind == 3) {
        y = g.Op("Cast", {y}, {{"to", step % 2 == 0 ? DType::kInt64 : DType::kInt16}});
      } else if (kind == 4) {
        y = g.Op("Pad", {y, Ints({2, size > 1 ? -1 : 0}), {}, Ints({axis})},
                 {{"mode", round % 3 == 0 ? "constant" : "edge"}});
      } else {
        y = g.Op("Concat", {y, y}, {{"axis", axis}});
      }
    }
    g.Output(y);
    ASSERT_THAT(BuildAndRun(g), MatchesReference());
  }
}

ASSAY_TEST(Lowerings, AnIndexOutOfRangeIsClamped) {
  GraphBuilder g;
  const Expr x = g.Input("x", F32({3}));
  const Expr bad = g.Input("bad", I64({2}));
  const Expr tuples = g.Op("Unsqueeze", {bad, Ints({1})});
  const Expr updates = TensorOf(F32({2}), {8, 9});
  g.Output(g.Op("Gather", {x, bad}));
  g.Output(g.Op("GatherElements", {x, bad}));
  g.Output(g.Op("GatherND", {x, tuples}));
  g.Output(g.Op("ScatterElements", {x, bad, updates}));
  g.Output(g.Op("ScatterND", {x, tuples, updates}));
  const RunResult run = BuildAndRun(
      g, {.inputs = {{"x", TensorOf(F32({3}), {1, 2, 3})}, {"bad", Ints({INT64_MAX, INT64_MIN})}}});
  for (int i = 0; i < 3; ++i) EXPECT_EQ(run[i], TensorOf(F32({2}), {3, 1}));
  for (int i = 3; i < 5; ++i) EXPECT_EQ(run[i], TensorOf(F32({3}), {9, 2, 8}));
}

}  // namespace
}  // namespace assay
