// The layouts in which kernels get their tensors, and the conversions that this takes.
#include "assay/assay.h"
#include "assay/backends/ascend/tests/kernels/operators.h"
#include "assay/base/expect_error.h"

namespace assay {
namespace {

constexpr Format k5D = Format::kNC1HWC0;
constexpr char kConversion[] = "assay.device::TransData";

ASSAY_SUITE(Formats, Also("backend", {"ascend", "reference"}));

// It keeps a copy of its stored input, and gives `result`, which is in the stored shape.
OpDef Exchange(Tensor& seen, const Tensor& result) {
  return {.infer = [](InferContext& c) { c.SetOutput(0, c.InputType(0)); },
          .block_kernel =
              [&](BlockContext& c) {
                seen = c.Input(0).Clone();
                ASSERT_EQ(c.Output(0).dims(), result.dims());
                std::memcpy(c.Output(0).mutable_data(), result.data(), result.byte_size());
              }};
}

ASSAY_TEST(Formats, APortReachesItsKernelAsTheNodeDeclares) {
  Rng rng(NextSeed());
  const Format formats[] = {Format::kNCHW, Format::kNHWC, k5D, Format::kFractalNZ};
  const DType dtypes[] = {DType::kFloat32, DType::kFloat16, DType::kInt8, DType::kInt64,
                          DType::kBool};
  for (int trial = 0; trial < 40; ++trial) {
    const Format in = formats[trial % 4];
    const Format out = formats[trial / 4 % 4];
    const bool any_rank = in == Format::kFractalNZ && out == in;
    Dims dims(any_rank ? rng.Int(2, 6) : 4);
    for (int64_t& size : dims) size = rng.Int(1, 2);
    for (const size_t axis : {size_t{1}, dims.size() - 2, dims.size() - 1}) {
      if (rng.Int(0, 1) == 0) dims[axis] = std::vector<int64_t>{3, 16, 17, 33}[rng.Int(0, 3)];
    }
    const Type type = Type::Of(dtypes[trial % 5], dims);
    SCOPED_TRACE(StrCat(type, " from ", in, " to ", out));
    const Tensor x = FakeTensor(type);
    const Tensor y = FakeTensor(type);
    const Tensor stored_y = ToFormat(y, out);
    Tensor seen;
    const MagicOp op("my::Exchange", Exchange(seen, stored_y));
    Graph graph = FakeNode("my::Exchange", {type});
    SetFormat(graph.nodes[0], {Port::kInput, 0}, in);
    SetFormat(graph.nodes[0], {Port::kOutput, 0}, out);
    EXPECT_EQ(BuildAndRun(graph, {.inputs = {{"x0", x}}})[0], y);
    EXPECT_EQ(seen, ToFormat(x, in));
  }
}

ASSAY_TEST(Formats, AKernelOfTheWholeNodeFindsTheLayoutBesideTheValue) {
  Tensor stored;
  const MagicOp op("my::Same", {.kernel = [&](KernelContext& c) {
                     ASSERT_NE(c.InputArgument(0).storage, nullptr);
                     stored = StoredTensor(c.InputArgument(0));
                     c.SetOutput(0, c.Input(0));
                   }});
  const Tensor x = FakeTensor(F32({1, 3, 2, 2}));
  Graph graph = FakeNode("my::Same", {Type::Of(x)}, {Type::Of(x)});
  SetFormat(graph.nodes[0], {Port::kInput, 0}, k5D);
  EXPECT_EQ(BuildAndRun(graph, {.inputs = {{"x0", x}}})[0], x);
  EXPECT_THAT(stored, IsStoredAs(k5D, x));
}

ASSAY_TEST(Formats, AFormatThatCannotBeHadIsRefused) {
  const MagicOp op("my::Sum", SumChannels());
  Graph graph = FakeNode("my::Sum", {F32({1, 3, 2, 2})});
  SetFormat(graph.nodes[0], {Port::kOutput, 0}, Format::kND);
  EXPECT_ERROR(BuildAndRun(graph), kInvalidInput,
               "output 0 is declared as ND, but the kernel of Sum needs NC1HWC0");
  EXPECT_ERROR(BuildAndRun(FakeNode("my::Sum", {F32({3, 2})})), kInvalidInput,
               "NC1HWC0 needs a rank of 4");
}

TEST(OpDefs, PortsNeedABlockKernelAndNoOther) {
  OpDef def = SumChannels();
  def.kernel = [](KernelContext&) {};
  EXPECT_ERROR(MakeOperator(def), kInvalidInput, "and not both");
  def.block_kernel = nullptr;
  EXPECT_ERROR(MakeOperator(def), kInvalidInput, "are for a block_kernel");
}

class Conversions : public ::testing::Test {
 protected:
  // Checks the values, and returns the number of conversions that ran.
  static int CountIn(const Graph& graph, const BuildOptions& options = {}) {
    PhaseCapture capture({"eliminate-format-conversions", "optimized"});
    EXPECT_THAT(BuildAndRun(graph, options), MatchesReference());
    if (!options.skip_passes.empty()) {
      EXPECT_ERROR(capture.At("eliminate-format-conversions"), kInvalidInput, "never ran");
    }
    int count = 0;
    ForEachNode(capture.At("optimized"),
                [&](const Node& node) { count += node.qualified_op() == kConversion; });
    return count;
  }

  static Graph Chain(const char* first, const char* second, const Type& type) {
    GraphBuilder g;
    g.Output(g.Op(second, {g.Op(first, {g.Input("x", type)})}));
    return g.graph();
  }

  // AddOne leaves ones in its padding, and Sum would add them up.
  const MagicOp add_one{"my::AddOne", AddOne({k5D, /*ignores_padding=*/true}, {k5D})};
  const MagicOp fractal{"my::Fractal", AddOne({Format::kFractalNZ}, {Format::kFractalNZ})};
  const MagicOp sum{"my::Sum", SumChannels()};
  const Type padded = F32({2, 20, 2, 3});
};

ASSAY_SUITE(Conversions, Only("backend", "ascend"), Only("level", {"O1", "O3"}));

ASSAY_TEST_F(Conversions, StayIfTheReaderMayRelyOnZerosThatOnlyTheyWouldWrite) {
  EXPECT_EQ(CountIn(Chain("my::AddOne", "my::Sum", padded)), 4);
  EXPECT_EQ(CountIn(Chain("my::Fractal", "my::Fractal", F32({16, 20}))), 4);
  EXPECT_EQ(CountIn(Chain("my::Fractal", "my::Fractal", F32({20, 16}))), 4);
  EXPECT_EQ(CountIn(Chain("my::AddOne", "my::Sum", F32({1, "c", 2, 2})),
                    {.inputs = {{"x", FakeTensor(F32({1, 3, 2, 2}))}}}),
            4);
}

ASSAY_TEST_F(Conversions, GoIfThePaddingIsZeroIgnoredOrAbsent) {
  EXPECT_EQ(CountIn(Chain("my::Sum", "my::Sum", padded)), 2);
  EXPECT_EQ(CountIn(Chain("my::AddOne", "my::AddOne", padded)), 2);
  EXPECT_EQ(CountIn(Chain("my::AddOne", "my::Sum", F32({"n", 32, "h", 2}))), 2);
  EXPECT_EQ(CountIn(Chain("my::Fractal", "my::Fractal", F32({3, 16, 32}))), 2);
}

ASSAY_TEST_F(Conversions, StayBetweenTwoFormatsAndWhenThePassIsSkipped) {
  EXPECT_EQ(CountIn(Chain("my::Sum", "my::Fractal", F32({1, 16, 16, 16}))), 4);
  EXPECT_EQ(CountIn(Chain("my::Sum", "my::Sum", padded),
                    {.skip_passes = {"eliminate-format-conversions"}}),
            4);
}

ASSAY_TEST_F(Conversions, AreSharedAndKeptForOtherReaders) {
  GraphBuilder g;
  auto x = g.Input("x", padded);
  auto inner = g.Op("my::AddOne", {x});
  for (const Expr& output :
       {g.Op("my::Sum", {x}), g.Op("my::AddOne", {inner}), g.Op("Neg", {inner})})
    g.Output(output);
  // There is one for x, and one for each of the three kernels' outputs.
  EXPECT_EQ(CountIn(g), 4);
}

ASSAY_TEST_F(Conversions, AreMadeInsideASubgraph) {
  const Graph graph = ParseGraph(R"(
    <ir_version: 10, opset_import: ["" : 21, "my" : 1]>
    g (float[1, 3, 2, 2] x) => (y) <int64 trips = {2}, bool go = {1}> {
      outer = my.AddOne(x)
      y = Loop(trips, go, outer) <body = b (int64 i, bool c, float[1, 3, 2, 2] v) => (bool d, float[1, 3, 2, 2] w) {
        d = Identity(c)
        sum = my.Sum(outer)
        again = my.Sum(sum)
        w = Add(again, v)
      }>
    })");
  EXPECT_EQ(CountIn(graph), 4);
}

ASSAY_TEST_F(Conversions, AKernelThatIsReplacedAfterwardsGetsNoWrongLayout) {
  const CompiledModel model = BuildModel(FakeNode("my::Sum", {F32({"n", 3, 1, 1})}));
  const NamedValues planned = {{"x0", FakeTensor(F32({1, 3, 1, 1}))}};
  model.Run(planned);
  RuntimeStub runtime;
  runtime.SetKernel("my::Sum", [](KernelContext& c) { c.SetOutput(0, c.Input(0)); });
  EXPECT_ERROR(model.Run(planned), kUnavailable, "the host has no block kernel");
  EXPECT_ERROR(model.Run({{"x0", FakeTensor(F32({2, 3, 1, 1}))}}), kInvalidInput,
               "needs input 0 in ND, but the model was compiled to give it in NC1HWC0");
}

}  // namespace
}  // namespace assay
