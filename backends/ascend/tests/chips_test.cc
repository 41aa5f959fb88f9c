// What differs between the chips, and what CANN's operators do out of sight.
#include "assay/assay.h"
#include "assay/backends/ascend/simulator/control.h"
#include "assay/base/expect_error.h"
#include "assay/base/random.h"
#include "assay/host/binding.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

ASSAY_SUITE(Chips, Only("backend", "ascend"));

constexpr const char* kChips[] = {"910B", "910", "310P"};
constexpr const char* kOlderChips[] = {"910", "310P"};

RunResult RunOn(const char* chip, const Graph& graph, const NamedValues& inputs = {},
                const char* flag = nullptr) {
  BuildOptions options{.inputs = inputs, .backend_options = {{{"chip", chip}}}};
  if (flag) options.backend_options.values[flag] = "true";
  return BuildAndRun(graph, options);
}

void ExpectRightOnEveryChip(const Graph& graph, const NamedValues& inputs = {}) {
  for (const char* chip : kChips)
    EXPECT_THAT(RunOn(chip, graph, inputs), MatchesReference()) << chip;
}

Tensor Halves(const Dims& dims, const std::vector<double>& numbers) {
  return Tensor::FromDoubles(DType::kFloat16, dims, numbers);
}

ASSAY_TEST(Chips, DivideIntegersExactly) {
  constexpr int64_t kCount = 400;
  Rng rng(20);
  for (const DType dtype : {DType::kInt8, DType::kUint8, DType::kInt16, DType::kUint16,
                            DType::kInt32, DType::kUint32, DType::kInt64}) {
    // Each has a random length, so that quotients of every size occur.
    const auto draw = [&] {
      Tensor numbers(dtype, {kCount});
      for (int64_t i = 0; i < kCount; ++i)
        numbers.SetInt(i, static_cast<int64_t>(rng.Next()) >> rng.Int(64 - Bits(dtype), 63));
      return numbers;
    };
    const Tensor a = draw();
    Tensor b = draw();
    Tensor quotients = draw(), rests = draw(), floored_rests = draw();
    for (int64_t i = 0; i < kCount; ++i) {
      if (b.GetInt(i) == 0) b.SetInt(i, 10);
      const int64_t divisor = b.GetInt(i);
      const int64_t rest = a.GetInt(i) % divisor;
      quotients.SetInt(i, a.GetInt(i) / divisor);
      rests.SetInt(i, rest);
      floored_rests.SetInt(i, rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest);
    }
    GraphBuilder g;
    const std::vector<Expr> operands = {g.Input("a", Type::Of(a)), g.Input("b", Type::Of(b))};
    g.Output(g.Op("Div", operands));
    for (const int fmod : {1, 0}) g.Output(g.Op("Mod", operands, {{"fmod", fmod}}));
    for (const char* chip : kChips) {
      EXPECT_THAT(RunOn(chip, g, {{"a", a}, {"b", b}}).outputs,
                  ::testing::ElementsAre(quotients, rests, floored_rests))
          << chip << " " << ToString(dtype);
    }
  }
}

ASSAY_TEST(Chips, DivideIntegersAtTheEndsOfTheirRange) {
  const Graph graph = FakeNode("Div", {I64({4}), I64({4})});
  const NamedValues inputs = {{"x0", Ints({123456789, INT64_MIN, INT64_MAX, INT64_MIN + 1})},
                              {"x1", Ints({10, 3, INT64_MIN, INT64_MAX})}};
  EXPECT_EQ(BuildAndRun(graph, {.inputs = inputs})[0], Ints({12345678, INT64_MIN / 3, 0, -1}));
}

ASSAY_TEST(Chips, GemmScalesBeforeItRoundsAndKeepsATinyBeta) {
  const NamedValues large = {{"a", Halves({1, 1}, {512})}, {"c", Halves({1, 1}, {32})}};
  const RunResult scaled = BuildAndRun(ParseGraph(R"(g (float16[1,1] a, float16[1,1] c) => (y, z) {
    y = Gemm<alpha = 0.125>(a, a, c)
    z = Gemm<alpha = 0.125>(a, a)
  })"),
                                       {.inputs = large});
  EXPECT_EQ(scaled[0], Halves({1, 1}, {32800}));
  EXPECT_EQ(scaled[1], Halves({1, 1}, {32768}));
  EXPECT_THAT(
      BuildAndRun(
          ParseGraph("g (float[1,1] a, float[1,1] c) => (y) { y = Gemm<beta = 1e-8>(a, a, c) }"),
          {.inputs = {{"a", TensorOf(F32({1, 1}), {1})}, {"c", TensorOf(F32({1, 1}), {1e9})}}}),
      MatchesReference());
}

ASSAY_TEST(Chips, GemmBringsBackAProductBeyondFloat16) {
  const Graph graph = ParseGraph(R"(g (float16[2,1] a, float16[1,1] b, float16[1] c) => (y, z) {
    y = Gemm<alpha = 0.125>(a, b)
    z = Gemm(a, b, c)
  })");
  const NamedValues inputs = {{"a", Halves({2, 1}, {256, 0x1p-20})},
                              {"b", Halves({1, 1}, {384})},
                              {"c", Halves({1}, {-49152})}};
  for (const char* chip : kChips) {
    EXPECT_THAT(RunOn(chip, graph, inputs).outputs,
                ::testing::ElementsAre(Halves({2, 1}, {12288, 48 * 0x1p-20}),
                                       Halves({2, 1}, {49152, -49152})))
        << chip;
  }
}

ASSAY_TEST(Chips, KeepEveryBitOfLongIntegers) {
  constexpr int64_t kLarge = 1'700'000'000'000'000'001;
  const Graph mean = ParseGraph(R"(g (int64[5,2] x) => (y) <int64[1] axes = {1}> {
    y = ReduceMean<keepdims = 0>(x, axes)
  })");
  const Tensor pairs = Tensor::FromInts(
      DType::kInt64, {5, 2},
      {kLarge, kLarge, -kLarge, -kLarge - 1, INT64_MAX, INT64_MAX, INT64_MIN, INT64_MIN, -3, 2});
  // The first lies just above the middle of two floats, by less than float64 holds.
  constexpr int64_t kNearTie = (int64_t{1} << 60) + (int64_t{1} << 36) + 1;
  const Graph cast = ParseGraph("g (int64[4] x) => (y) { y = Cast<to = 1>(x) }");
  for (const char* chip : kChips) {
    EXPECT_EQ(RunOn(chip, mean, {{"x", pairs}})[0],
              Ints({kLarge, -kLarge, INT64_MAX, INT64_MIN, 0}))
        << chip;
    EXPECT_EQ(RunOn(chip, cast, {{"x", Ints({kNearTie, -kNearTie, kNearTie - 1, 7})}})[0],
              TensorOf(F32({4}), {0x1p60 + 0x1p37, -0x1p60 - 0x1p37, 0x1p60, 7}))
        << chip;
  }
}

ASSAY_TEST(Chips, AFormulaOfSeveralStepsSaturatesOnlyAtItsEnds) {
  for (const char* op : {"Softsign", "ReduceL2", "ReduceLogSumExp"}) {
    for (const double other : {1.0, 3e19, double{INFINITY}, double{-INFINITY}, double{NAN}}) {
      // A chip without NaN has no right answer for a sum that holds one.
      if (std::isnan(other) && std::string_view(op).starts_with("Reduce")) continue;
      SCOPED_TRACE(StrCat(op, " ", other));
      for (const double first : {2.0, double{INFINITY}}) {
        ExpectRightOnEveryChip(FakeNode(op, {F32({8})}),
                               {{"x0", TensorOf(F32({8}), {first, other, 1, 2, 3, 4, 5, 6})}});
      }
    }
  }
}

ASSAY_TEST(Chips, AverageHalvesInAWiderType) {
  const Graph graph = ParseGraph(R"(g (float16[1,1,2,3] x) => (y, z) {
    y = AveragePool<kernel_shape = [1, 3]>(x)
    z = AveragePool<kernel_shape = [1, 3], count_include_pad = 1>(x)
  })");
  const Tensor x = Halves({1, 1, 2, 3}, {60000, 60000, 60000, 1025, 1025, 1027});
  const Tensor means = Halves({1, 1, 2, 1}, {60000, 1026});
  for (const char* chip : kChips)
    EXPECT_THAT(RunOn(chip, graph, {{"x", x}}).outputs, ::testing::ElementsAre(means, means))
        << chip;
}

ASSAY_TEST(Chips, GoAroundWhatAnOperatorLacksOrLoses) {
  ExpectRightOnEveryChip(ParseGraph(R"(g (float[1,2,5,5] x) => (y, z) {
    y = MaxPool<kernel_shape = [2, 2]>(x)
    z = AveragePool<kernel_shape = [2, 2]>(x)
  })"));
  ExpectRightOnEveryChip(
      ParseGraph("g (float[9] x) => (y, i) <int64[1] k = {3}> { y, i = TopK(x, k) }"));
  ExpectRightOnEveryChip(
      ParseGraph("g (int32[2,1,2,1,2,1,2,3] x) => (y) { y = ArgMin<axis = 4>(x) }"));
  ExpectRightOnEveryChip(ParseGraph("g (float[2] x) => (y, z) { y = Sin(x) z = Cos(x) }"),
                         {{"x", TensorOf(F32({2}), {70000, -100001})}});
  ExpectRightOnEveryChip(
      ParseGraph(
          "g (float[2] x, int64[2] n) => (y, z) { y = Cast<to = 7>(x) z = Cast<to = 1>(n) }"),
      {{"x", TensorOf(F32({2}), {5.5, -1e12})}, {"n", Ints({3, int64_t{1} << 40})}});
}

ASSAY_TEST(Chips, TakeTheLogOfALongThinTensor, Only("level", "O3", "the tensor is large")) {
  const Tensor ones = FakeTensor(F32({500001, 1, 2}), Filled(1));
  EXPECT_EQ(BuildAndRun(FakeNode("Log", {Type::Of(ones)}), {.inputs = {{"x0", ones}}})[0],
            Tensor(DType::kFloat32, ones.dims()));
}

ASSAY_TEST(Chips, TheOlderOnesSaturateAndSaySo) {
  GraphBuilder g;
  const Expr x = g.Input("x", F32({8}));
  for (const char* op : {"Log", "Sqrt", "Exp", "Reciprocal", "Sinh", "Cosh", "Acosh", "Atanh"})
    g.Output(g.Op(op, {x}));
  const NamedValues inputs = {{"x", TensorOf(x.type(), {0, -1, 1, 0.5, -0.25, 3, 100, -100})}};
  EXPECT_EQ(RunOn("910B", g, inputs).arithmetic, "");
  for (const char* chip : kOlderChips) {
    RunResult run = RunOn(chip, g, inputs);
    EXPECT_EQ(run[0].GetDouble(0), -LargestFinite(DType::kFloat32));
    EXPECT_EQ(run[0].GetDouble(1), 0);
    EXPECT_THAT(run, MatchesReference()) << chip;
    EXPECT_EQ(std::exchange(run.arithmetic, ""), "overflow=saturated");
    EXPECT_THAT(run, ::testing::Not(MatchesReference()));
  }
}

// T stands for the element type.
constexpr const char* kProducts[] = {
    "g (T[3,8] a, T[8,2] b) => (y) { y = MatMul(a, b) }",
    "g (T[3,8] a, T[8,2] b, T[2] c) => (y) { y = Gemm(a, b, c) }",
    "g (T[3,8] a, T[8,2] b, T[2] c) => (y) { y = Gemm<alpha = 0.5>(a, b, c) }",
    "g (T[1,2,4,4] x, T[3,2,2,2] w, T[3] b) => (y) { y = Conv(x, w, b) }",
    "g (T[1,2,3,3,3] x, T[3,2,2,2,2] w) => (y) { y = Conv(x, w) }",
    "g (T[1,2,3,3] x, T[2,3,2,2] w, T[3] b) => (y) { y = ConvTranspose(x, w, b) }",
    "g (T[2,1,3] x, T[1,6,3] w, T[1,6,2] r) => (y) { y = GRU<hidden_size = 2>(x, w, r) }"};

Graph InType(std::string text, const char* type) {
  for (size_t at = 0; (at = text.find("T[")) != std::string::npos;) text.replace(at, 1, type);
  return ParseGraph(text);
}

ASSAY_TEST(Chips, TheOlderOnesMultiplyFloat32InFloat16OnlyIfAllowed) {
  for (const char* text : kProducts) {
    SCOPED_TRACE(text);
    ExpectRightOnEveryChip(InType(text, "float16"));
    const Graph graph = InType(text, "float");
    for (const char* chip : kOlderChips) {
      EXPECT_ERROR(RunOn(chip, graph), kUnsupported, "allow_float16");
      EXPECT_ERROR(RunOn(chip, graph, {}, "allow_hf32"), kUnsupported, "allow_float16");
      RunResult run = RunOn(chip, graph, {}, "allow_float16");
      EXPECT_THAT(run, MatchesReference()) << chip;
      EXPECT_EQ(std::exchange(run.arithmetic, ""), "overflow=saturated products_in=float16");
      EXPECT_THAT(run, ::testing::Not(MatchesReference())) << chip;
    }
    const RunResult exact = RunOn("910B", graph, {}, "allow_float16");
    EXPECT_EQ(exact.arithmetic, "");
    EXPECT_THAT(exact, MatchesReference());
    const RunResult in_hf32 = RunOn("910B", graph, {}, "allow_hf32");
    EXPECT_EQ(in_hf32.arithmetic, "products=hf32");
    EXPECT_THAT(in_hf32, MatchesReference());
  }
}

ASSAY_TEST(Chips, ABiasKeepsItsPrecisionBesideAProductInFloat16) {
  const Graph graph = ParseGraph(R"(g (float[1,1,1] x, float[1] b) => (y) <float[1,1,1] w = {1}> {
    y = Conv(x, w, b)
  })");
  const NamedValues inputs = {{"x", TensorOf(F32({1, 1, 1}), {2})},
                              {"b", TensorOf(F32({1}), {4097})}};
  EXPECT_EQ(RunOn("310P", graph, inputs, "allow_float16")[0], TensorOf(F32({1, 1, 1}), {4099}));
}

ASSAY_TEST(Chips, WhatAChipWouldRefuseIsUnsupported) {
  const auto convolve = [](const char* chip, const char* op, const Dims& image, const Dims& kernel,
                           const Attrs& attributes = {}) {
    const auto halves = [](const Dims& dims) { return Type::Of(DType::kFloat16, dims); };
    return RunOn(chip, FakeNode(op, {halves(image), halves(kernel)}, {Type()}, attributes));
  };
  for (const char* chip : kChips) {
    EXPECT_ERROR(convolve(chip, "ConvTranspose", {1, 1, 2}, {1, 1, 256}), kUnsupported,
                 "a kernel of size 256");
    EXPECT_ERROR(convolve(chip, "ConvTranspose", {1, 1, 2}, {1, 1, 2}, {{"dilations", Dims{256}}}),
                 kUnsupported, "a dilation of 256");
    EXPECT_ERROR(
        convolve(chip, "Conv", {1, 1, 2, 2, 2}, {1, 1, 1, 1, 1}, {{"strides", {1, 1, 64}}}),
        kUnsupported, "a stride of 64");
    EXPECT_THAT(
        convolve(chip, "Conv", {1, 4, 2, 2, 2}, {3, 4, 1, 1, 1}, {{"strides", {64, 63, 1}}}),
        MatchesReference());
  }
  EXPECT_THAT(convolve("910B", "Conv", {1, 1, 4097}, {1, 1, 256}), MatchesReference());
  EXPECT_THAT(convolve("310P", "Conv", {1, 1, 4096}, {1, 1, 255}), MatchesReference());
  EXPECT_ERROR(convolve("310P", "Conv", {1, 1, 4097}, {1, 1, 1}), kUnsupported, "on the 310P");
  EXPECT_ERROR(convolve("310P", "Conv", {1, 1, 300}, {1, 1, 256}), kUnsupported, "on the 310P");
  const Graph narrowing = FakeNode("Cast", {F32({2})}, {Type()}, {{"to", DType::kBFloat16}});
  EXPECT_THAT(RunOn("910B", narrowing), MatchesReference());
  for (const char* chip : kOlderChips)
    EXPECT_ERROR(RunOn(chip, narrowing), kUnsupported, "has no bfloat16");
}

// Makes aclrtGetSocName() give this name. The simulator still computes as its default chip does.
class NamedChip : public Host {
 public:
  explicit NamedChip(const char* name) : Host(&CurrentHost()) { Name() = name; }

  void* Intercept(std::string_view function, void* real) override {
    const char* (*get)() = [] { return Name(); };
    return function == "aclrtGetSocName" ? reinterpret_cast<void*>(get) : real;
  }

 private:
  static const char*& Name() {
    thread_local const char* name = nullptr;
    return name;
  }

  ScopedHost binding_{*this};
};

ASSAY_TEST(Chips, GoByTheNameThatCannReports) {
  const Graph graph = FakeNode("MatMul", {F32({2, 2}), F32({2, 2})});
  for (const char* name : {"Ascend910B1", "Ascend910B2C", "Ascend910B4-1", "Ascend910_9382"}) {
    const NamedChip chip(name);
    EXPECT_THAT(BuildAndRun(graph), MatchesReference()) << name;
  }
  // Without a digit, a B is a grade of the first 910.
  for (const char* name :
       {"Ascend910A", "Ascend910B", "Ascend910ProB", "Ascend910PremiumA", "Ascend910"}) {
    const NamedChip chip(name);
    EXPECT_ERROR(BuildAndRun(graph), kUnsupported, "the 910 ");
  }
  {
    const NamedChip chip("Ascend310P1");
    EXPECT_ERROR(BuildAndRun(graph), kUnsupported, "the 310P ");
    EXPECT_ERROR(RunOn("910B", graph), kUnavailable, "option chip is 910B, but the device is");
  }
  for (const char* name : {"Ascend310B4", "Ascend310", "Ascend950PR_9599", "Ascend910_9599", ""}) {
    const NamedChip chip(name);
    EXPECT_ERROR(BuildModel(graph), kUnavailable, "It knows the 910B, 910, 310P");
  }
  EXPECT_ERROR(RunOn("910C", graph), kInvalidInput, "unknown chip '910C'");
}

ASSAY_TEST(Chips, AModelKeepsTheChipThatItWasCompiledFor) {
  const Graph graph = FakeNode("Reciprocal", {F32({1})});
  AssaySimScope* scope = assaySimOpenScope();
  EXPECT_EQ(assaySimSetChip(scope, "310"), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(assaySimSetChip(scope, "310P"), ACL_SUCCESS);
  const CompiledModel older = BuildModel(graph);
  assaySimCloseScope(scope);
  const NamedValues zero = {{"x0", TensorOf(F32({1}), {0})}};
  EXPECT_EQ(BuildModel(graph).Run(zero)[0].GetDouble(0), INFINITY);
  EXPECT_EQ(older.Run(zero)[0].GetDouble(0), LargestFinite(DType::kFloat32));
}

}  // namespace
}  // namespace assay
