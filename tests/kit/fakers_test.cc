// Tensors, nodes, contexts, models and files.
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <numeric>

#include "assay/base/files.h"
#include "assay/onnx/schema.h"
#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::Le;
using enum ParamKind;

double MeanSquare(const Tensor& tensor) {
  const std::vector<double> numbers = tensor.ToDoubles();
  return std::inner_product(numbers.begin(), numbers.end(), numbers.begin(), 0.0) /
         static_cast<double>(numbers.size());
}

TEST(FakeTensor, IsSeeded) {
  EXPECT_EQ(FakeTensor(F32({8}), {}, 1), FakeTensor(F32({8}), {}, 1));
  const std::vector<Tensor> two = FakeTensors(2, F32({8}));
  EXPECT_NE(two[0], two[1]);
  EXPECT_ERROR(FakeTensor(F32({"n"})), kInvalidInput, "float32[n] is not a tensor of known shape");
}

TEST(FakeTensor, FollowsItsDistribution) {
  EXPECT_THAT(FakeTensor(I8({200}), Uniform(-1, 2)).ToInts(),
              AllOf(Each(AllOf(Ge(-1), Le(2))), Contains(-1), Contains(2)));
  EXPECT_NEAR(MeanSquare(FakeTensor(F32({20'000}), Normal(3, 2))), 13, 0.5);
  EXPECT_THAT(FakeTensor(F16({3}), Iota(1, 0.5)).ToDoubles(), ElementsAre(1, 1.5, 2));
  EXPECT_THAT(FakeTensor(I64({2}), Filled(7)).ToInts(), ElementsAre(7, 7));
  EXPECT_THAT(FakeTensor(I64({7}), EdgeValues()).ToInts(),
              AllOf(Contains(INT64_MIN), Contains(INT64_MAX)));
  EXPECT_THAT(FakeTensor(F16({12}), EdgeValues()).ToDoubles(),
              AllOf(Contains(65504), Contains(0x1p-24), Contains(::testing::IsNan())));
  EXPECT_ERROR(FakeTensor(U8({1}), Uniform(-5, -1)), kInvalidInput,
               "uint8 has no number from -5 to -1");
}

TEST(FakeNode, HasTypedPorts) {
  const Graph clip = FakeNode("Clip", {F16({"n"}), Type(), F16({})});
  EXPECT_THAT(clip, HasNode("Clip", ReadsFrom({"x0", "", "x2"})));
  EXPECT_EQ(clip.TypeOf("y0"), F16({"n"}));
  EXPECT_ERROR(FakeNode("Neg", {F32({2})}, {F32({3})}), kInvalidInput,
               "'y0' is declared as float32[3] but is float32[2]");
}

TEST(FakeContexts, InferenceAndTilingSeeTypesFormatsAndPlacement) {
  Argument image = F32({1, 3, 2, 2});
  image.format = Format::kNHWC;
  image.placement = Placement::kDevice;
  const FakeCall call{.descriptors = {kRequired, kOptional, kDynamic},
                      .inputs = {image, std::nullopt, I8({1}), Ints({5})}};
  InferContext infer = FakeInferContext(call);
  EXPECT_FALSE(infer.HasInput(1));
  EXPECT_EQ(infer.ListSize(2), 2);
  infer.SetOutput(0, infer.InputType(2));
  EXPECT_THAT(infer.output_types(), ElementsAre(I8({1})));
  EXPECT_ERROR(infer.SetOutput(1, {}), kInvalidInput, "Fake has no output 1");

  const TilingContext tiling = FakeTilingContext(call);
  EXPECT_EQ(tiling.InputArgument(0).format, Format::kNHWC);
  EXPECT_EQ(tiling.Input(2, 1), Ints({5}));
  EXPECT_ERROR(tiling.Input(0), kInvalidInput, "input 0 of Fake is on the device");
  EXPECT_ERROR(tiling.Input(2), kInvalidInput, "are not known yet");
}

TEST(FakeContexts, AKernelGetsItsTilingAndMustGiveItsOutputs) {
  FakeCall call{.outputs = {F32({2})}, .tiling = {.block_count = 3, .workspace_sizes = {16}}};
  call.tiling.SetData(int32_t{7});
  KernelContext kernel = FakeKernelContext(call);
  EXPECT_EQ(kernel.tiling().Data<int32_t>(), 7);
  EXPECT_EQ(kernel.Workspace(0).size(), 16);
  EXPECT_ERROR(kernel.tiling().Data<int64_t>(), kInvalidInput,
               "the tiling data has 4 bytes, not 8");
  EXPECT_ERROR(kernel.Outputs(), kBackendFailure, "the kernel of Fake gave no output 0");
  kernel.Output(0).SetDouble(1, 5);
  EXPECT_ERROR(kernel.Outputs(), kBackendFailure, "never wrote 1 of the 2 elements");
  kernel.Output(0).SetDouble(0, 0);
  EXPECT_THAT(kernel.Outputs(), ElementsAre(IsCloseTo(TensorOf(F32({2}), {0, 5}))));
  kernel.SetOutput(0, Ints({1}));
  EXPECT_ERROR(kernel.Outputs(), kBackendFailure,
               "gave int64[1] as output 0, which is inferred as float32[2]");
}

TEST(FakeGlobalData, HasARegistryAndAnAllocator) {
  FakeGlobalData global(100);
  global.Register("Neg", {.lower = [](GraphBuilder& g, const std::vector<Expr>& in, const Node&) {
                    return std::vector{g.Op("Mul", {in[0], g.Scalar(-1)})};
                  }});
  EXPECT_THAT(global.Lower(FakeNode("Neg", {F32({2})})), HasOpCounts({{"Mul", 1}}));
  const FakeCall call{.tiling = {.workspace_sizes = {60}}, .host = &global};
  {
    const KernelContext first = FakeKernelContext(call);
    EXPECT_EQ(global.bytes_in_use(), 60);
    EXPECT_ERROR(FakeKernelContext(call), kUnavailable, "no memory for a workspace of 60 bytes");
  }
  EXPECT_EQ(global.bytes_in_use(), 0);
}

TEST(FakeModelData, LoadsAgainUnlessItIsDamaged) {
  const Graph graph = FakeNode("Neg", {F32({2})});
  const auto load = [&](ModelDamage damage) {
    Graph loaded = Model::FromBytes(FakeModelData(graph, damage)).graph();
    Verify(loaded);
    return loaded;
  };
  EXPECT_EQ(load(ModelDamage::kNone), graph);
  EXPECT_ERROR(load(ModelDamage::kTruncated), kInvalidInput, "truncated");
  EXPECT_ERROR(load(ModelDamage::kGarbled), kInvalidInput, "not an ONNX model");
  EXPECT_ERROR(load(ModelDamage::kNoOpset), kInvalidInput, "imports no opset");
  EXPECT_ERROR(load(ModelDamage::kDanglingEdge), kInvalidInput, "it reads 'missing'");
}

ASSAY_TEST(FakeWeights, KeepADeepResidualNetworkAliveAndEachWeightCounts) {
  GraphBuilder g;
  Expr x = g.Input("x", F32({4, 32}));
  for (int layer = 0; layer < 24; ++layer) {
    const Expr weight = g.Named(StrCat("w", layer), g.Op("ConstantOfShape", {Ints({32, 32})}));
    x = g.Op("Relu", {g.Op("Add", {x, g.Op("MatMul", {x, weight})})});
  }
  g.Output(g.Op("Pow", {x, g.Weight(TensorOf(F32({}), {1}), "exponent")}));
  const Graph faked = FakeWeights(g, 1);
  EXPECT_THAT(faked, HasOpCountsIncluding({{"ConstantOfShape", 0}}));
  EXPECT_EQ(faked.constants.at("exponent").GetDouble(0), 1);
  const RunResult run = BuildAndRun(faked);
  EXPECT_THAT(run, MatchesReference());
  EXPECT_THAT(MeanSquare(run[0]), AllOf(Ge(0.01), Le(100)));

  Graph changed = faked;
  changed.constants["w3"] = faked.constants.at("w3").Clone();
  changed.constants["w3"].SetDouble(0, 1);
  EXPECT_REJECTS(BuildAndRun(changed), MatchesReference(faked), "elements are wrong");
}

TEST(FakeFiles, MakeATreeThatGoesWithThem) {
  std::string root;
  {
    const FakeFiles files({{"a/b.txt", "text"}, {"empty/", ""}});
    root = files.root();
    EXPECT_EQ(ReadFile(files / "a/b.txt"), "text");
    EXPECT_TRUE(std::filesystem::is_directory(files / "empty"));
    EXPECT_ERROR(files.Write("a/../../out", ""), kInvalidInput, "is not inside the faked folder");
  }
  EXPECT_FALSE(std::filesystem::exists(root));
}

TEST(ScopedEnv, PutsBackWhatWasThere) {
  {
    const ScopedEnv outer("ASSAY_EXAMPLE", "outer");
    {
      const ScopedEnv inner("ASSAY_EXAMPLE", std::nullopt);
      EXPECT_EQ(std::getenv("ASSAY_EXAMPLE"), nullptr);
    }
    EXPECT_STREQ(std::getenv("ASSAY_EXAMPLE"), "outer");
  }
  EXPECT_EQ(std::getenv("ASSAY_EXAMPLE"), nullptr);
  EXPECT_ERROR(ScopedEnv("A=B", "x"), kInvalidInput, "cannot name an environment variable");
}

}  // namespace
}  // namespace assay
