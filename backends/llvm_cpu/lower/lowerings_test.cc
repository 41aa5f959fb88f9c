// Values that ONNX's own test cases leave out.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "assay/backends/llvm_cpu/testing.h"
#include "assay/base/random.h"
#include "assay/ir/float_format.h"
#include "assay/ir/writer.h"

namespace assay::llvm_cpu {
namespace {

using ::testing::ElementsAre;
using ::testing::IsNan;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr int64_t kMin = std::numeric_limits<int64_t>::min();
constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

Values ApplyAll(const std::string& op, const std::vector<Tensor>& inputs, int outputs,
                const Attributes& attributes = {}, int opset = 25) {
  GraphWriter builder(opset);
  std::vector<std::string> names;
  for (const Tensor& input : inputs) {
    const bool left_out = input.dtype() == DType::kUndefined;
    names.push_back(left_out ? "" : builder.Input(StrCat("x", names.size()), Type::Of(input)));
  }
  for (const std::string& name : builder.MultiOp(op, names, outputs, attributes))
    builder.Output(name);
  Values values(inputs.begin(), inputs.end());
  std::erase(values, Tensor());
  return RunAtAllLevels(builder.graph(), values);
}

Tensor Apply(const std::string& op, const std::vector<Tensor>& inputs,
             const Attributes& attributes = {}, int opset = 25) {
  return ApplyAll(op, inputs, 1, attributes, opset).at(0).tensor();
}

Tensor CastTo(DType dtype, const Tensor& x) {
  return Apply("Cast", {x}, {{"to", static_cast<int64_t>(dtype)}, {"saturate", int64_t{0}}});
}

TEST(Integers, DivisionNeverTraps) {
  const Tensor a = Ints({5}, {7, kMin, -7, 7, 5});
  const Tensor b = Ints({5}, {0, -1, 2, -2, -1});
  EXPECT_EQ(Apply("Div", {a, b}), Ints({5}, {0, kMin, -3, -3, -5}));
  EXPECT_EQ(Apply("Mod", {a, b}), Ints({5}, {0, 0, 1, -1, 0}));
  EXPECT_EQ(Apply("Mod", {a, b}, {{"fmod", int64_t{1}}}), Ints({5}, {0, 0, -1, 1, 0}));
  const auto bytes = [](const Dims& elements) {
    return Tensor::FromInts(DType::kUint8, {2}, elements);
  };
  EXPECT_EQ(Apply("Div", {bytes({9, 255}), bytes({0, 255})}), bytes({0, 1}));
  EXPECT_EQ(Apply("BitShift", {bytes({1, 1}), bytes({7, 8})}, {{"direction", "LEFT"}}),
            bytes({128, 0}));
}

TEST(Integers, StayExactBeyondDoubles) {
  EXPECT_EQ(Apply("Pow", {Ints({3}, {3, -1, 2}), Ints({3}, {39, -3, -1})}),
            Ints({3}, {4052555153018976267, -1, 0}));
  EXPECT_EQ(Apply("ReduceSum", {Ints({2}, {kMax - 1, 1})}), Ints({1}, {kMax}));
  EXPECT_EQ(Apply("Range", {Ints({}, {kMin}), Ints({}, {kMax}), Ints({}, {kMax})}),
            Ints({3}, {kMin, -1, kMax - 1}));
  EXPECT_EQ(CastTo(DType::kInt64, Floats({3}, {kNan, kInfinity, -2.9})), Ints({3}, {0, kMax, -2}));
}

TEST(Integers, ShrinkExactly) {
  EXPECT_EQ(Apply("Shrink", {Ints({3}, {kMax, 0, kMin})}, {{"bias", 2.0F}}),
            Ints({3}, {kMax - 2, 0, kMin + 2}));
  EXPECT_EQ(Apply("Shrink", {Ints({2}, {5, -5})}, {{"bias", 1.5F}}), Ints({2}, {3, -3}));
  const auto wide = [](int64_t number) { return Tensor::FromInts(DType::kUint64, {1}, {number}); };
  EXPECT_EQ(Apply("Shrink", {wide(5)}, {{"bias", -2.0F}}), wide(7));
}

ASSAY_TEST(Variadic, TakesVeryManyInputsAndRoundsOnce) {
  GraphWriter g;
  const Tensor one = Tensor::FromDoubles(DType::kFloat16, {1}, {1});
  const std::vector<std::string> copies(30000, g.Input("x", Type::Of(one)));
  g.Output(g.Op("Sum", copies));
  g.Output(g.Op("Mean", {copies.begin(), copies.begin() + 100}));
  EXPECT_THAT(BuildAndRun(g.graph(), {.inputs = {{"x", one}}}).outputs,
              ElementsAre(Tensor::FromDoubles(DType::kFloat16, {1}, {30000}), one));
}

TEST(Indices, OutOfRangeIsAnError) {
  const Tensor x = Floats({3}, {1, 2, 3});
  for (const int64_t index : {int64_t{3}, int64_t{-4}, kMin, kMax}) {
    const Tensor one = Floats({1}, {9});
    for (const auto& [op, inputs] : std::map<std::string, std::vector<Tensor>>{
             {"Gather", {x, Ints({1}, {index})}},
             {"GatherElements", {x, Ints({1}, {index})}},
             {"GatherND", {x, Ints({1, 1}, {index})}},
             {"ScatterElements", {x, Ints({1}, {index}), one}},
             {"ScatterND", {x, Ints({1, 1}, {index}), one}}}) {
      EXPECT_ERROR(Apply(op, inputs), kInvalidInput, op);
      EXPECT_ERROR(Apply(op, inputs), kInvalidInput, "out of range");
    }
  }
  EXPECT_EQ(Apply("Gather", {x, Ints({2}, {-3, 2})}), Floats({2}, {1, 3}));
}

ASSAY_TEST(FusedIndices, AreStillChecked) {
  const Graph graph = Parse(
      "(float[2] x, int64[1] i) => (float[1] y) { n = Neg(x)  g = Gather(n, i)  y = Abs(g) }");
  EXPECT_ERROR(BuildAndRun(graph, {.inputs = {{"i", Ints({1}, {kMax})}}}), kInvalidInput,
               "out of range");
}

TEST(Floats, KeepNanInfinityAndSignedZero) {
  EXPECT_THAT(Apply("Relu", {Floats({2}, {kNan, -kInfinity})}).ToDoubles(),
              ElementsAre(IsNan(), 0));
  EXPECT_THAT(Apply("Max", {Floats({2}, {kNan, 1}), Floats({2}, {1, kNan})}).ToDoubles(),
              ElementsAre(IsNan(), IsNan()));
  EXPECT_EQ(Apply("Neg", {Floats({1}, {0})}), Floats({1}, {-0.0}));
  EXPECT_EQ(Apply("Softplus", {Floats({2}, {200, -kInfinity})}), Floats({2}, {200, 0}));
  EXPECT_EQ(Apply("ReduceLogSumExp", {Floats({2}, {-kInfinity, -kInfinity})}),
            Floats({1}, {-kInfinity}));
  const Graph times_zero = Parse(
      R"((float[2] x) => (float[2] y) <float zero = {0}> { p = Mul(x, zero)  y = Sub(p, zero) })");
  const Tensor y = RunAtAllLevels(times_zero, {Floats({2}, {kInfinity, -1})})[0].tensor();
  EXPECT_THAT(y.GetDouble(0), IsNan());
  EXPECT_TRUE(std::signbit(y.GetDouble(1)));
}

void ExpectSameNumbers(const Tensor& actual, const std::vector<double>& expected) {
  ASSERT_EQ(actual.size(), std::ssize(expected));
  for (int64_t i = 0; i < actual.size(); ++i) {
    const double got = actual.GetDouble(i);
    const double want = expected[i];
    ASSERT_TRUE(std::isnan(want) ? std::isnan(got)
                                 : got == want && std::signbit(got) == std::signbit(want))
        << "element " << i << " is " << got << ", not " << want;
  }
}

// Every code, and every number on or beside a tie, against the platform's own conversions.
TEST(NarrowFloats, ConvertExactly) {
  for (const DType dtype :
       {DType::kFloat16, DType::kBFloat16, DType::kFloat8E4M3FN, DType::kFloat8E4M3FNUZ,
        DType::kFloat8E5M2, DType::kFloat8E5M2FNUZ, DType::kFloat4E2M1}) {
    SCOPED_TRACE(ToString(dtype));
    std::vector<double> numbers;
    for (int code = 0; code < 1 << Bits(dtype); ++code) numbers.push_back(DecodeFloat(dtype, code));
    ExpectSameNumbers(
        CastTo(DType::kFloat32, Tensor::FromDoubles(dtype, {std::ssize(numbers)}, numbers)),
        numbers);

    std::vector<double> probes = {kInfinity, -kInfinity, LargestFinite(dtype) * 2};
    for (size_t code = 1; code < numbers.size(); ++code) {
      const double tie = (numbers[code - 1] + numbers[code]) / 2;
      if (std::isfinite(tie))
        probes.insert(probes.end(), {tie, std::nextafter(tie, 0), std::nextafter(tie, 2 * tie)});
    }
    for (const DType wide : {DType::kFloat32, DType::kFloat64}) {
      const Tensor x = Tensor::FromDoubles(wide, {std::ssize(probes)}, probes);
      ExpectSameNumbers(CastTo(dtype, x),
                        Tensor::FromDoubles(dtype, x.dims(), x.ToDoubles()).ToDoubles());
    }
  }
}

TEST(Movement, SliceTakesExtremeBounds) {
  const Tensor x = Floats({4}, {1, 2, 3, 4});
  const auto slice = [&](int64_t start, int64_t end, int64_t step) {
    return Apply("Slice",
                 {x, Ints({1}, {start}), Ints({1}, {end}), Ints({1}, {0}), Ints({1}, {step})});
  };
  EXPECT_EQ(slice(kMax, kMin, -2), Floats({2}, {4, 2}));
  EXPECT_EQ(slice(kMax, kMin, kMin), Floats({1}, {4}));
  EXPECT_EQ(slice(kMin, kMax, kMax), Floats({1}, {1}));
  EXPECT_EQ(slice(3, 1, 1), Floats({0}, {}));
}

TEST(Movement, PadsMayBeWideOrNegative) {
  const Tensor x = Floats({3}, {1, 2, 3});
  EXPECT_EQ(Apply("Pad", {x, Ints({2}, {5, 0})}, {{"mode", "reflect"}}),
            Floats({8}, {2, 1, 2, 3, 2, 1, 2, 3}));
  EXPECT_EQ(Apply("Pad", {x, Ints({2}, {-1, 3})}, {{"mode", "wrap"}}),
            Floats({5}, {2, 3, 2, 3, 2}));
  EXPECT_EQ(Apply("Pad", {x, Ints({2}, {1, -1})}), Floats({3}, {0, 1, 2}));
}

TEST(Resize, AnAxisThatRoundsDownToOneElementCountsAsOne) {
  EXPECT_EQ(Apply("Resize", {Floats({3}, {1, 2, 3}), Tensor(), Floats({1}, {0.5})},
                  {{"mode", "linear"}, {"coordinate_transformation_mode", "pytorch_half_pixel"}}),
            Floats({1}, {1}));
  EXPECT_EQ(Apply("Resize", {Floats({3}, {1, 2, 3}), Floats({2}, {0, 1}), Floats({1}, {0.5})},
                  {{"mode", "linear"}, {"coordinate_transformation_mode", "tf_crop_and_resize"}}),
            Floats({1}, {2}));
}

TEST(Opsets, OldMeaningsHold) {
  const Tensor zeros(DType::kFloat32, {1, 2, 2});
  EXPECT_EQ(Apply("Softmax", {zeros}, {}, 11), Floats({1, 2, 2}, {0.25, 0.25, 0.25, 0.25}));
  EXPECT_EQ(Apply("Softmax", {zeros}, {}, 13), Floats({1, 2, 2}, {0.5, 0.5, 0.5, 0.5}));
  EXPECT_EQ(Apply("Add", {zeros, Floats({2}, {1, 2})},
                  {{"broadcast", int64_t{1}}, {"axis", int64_t{1}}}, 6),
            Floats({1, 2, 2}, {1, 1, 2, 2}));
  EXPECT_EQ(Apply("Resize", {Floats({4}, {1, 2, 3, 4}), Floats({1}, {0.6})}, {}, 10),
            Floats({2}, {1, 3}));
  EXPECT_EQ(Apply("LeakyRelu", {Floats({1}, {-4})}, {{"alpha", 0.5F}}, 6), Floats({1}, {-2}));
}

TEST(Sorting, IsStableAtAnyLength) {
  Rng rng(1);
  for (const int64_t length : {1, 2, 7, 64, 333}) {
    Dims numbers(length);
    for (int64_t& number : numbers) number = rng.Int(-9, 9);
    Dims order(length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](int64_t a, int64_t b) { return numbers[a] > numbers[b]; });
    EXPECT_EQ(ApplyAll("TopK", {Ints({length}, numbers), Ints({1}, {length})}, 2)[1],
              Ints({length}, order));
  }
  EXPECT_EQ(ApplyAll("TopK", {Floats({3}, {1, kNan, 2}), Ints({1}, {3})}, 2)[1],
            Ints({3}, {1, 2, 0}));
}

TEST(Recurrent, RunsBothWaysOverEachLength) {
  // With weights of 1 and Relu, the state is the sum so far.
  const Tensor ones = Floats({2, 1, 1}, {1, 1});
  const Values outputs = ApplyAll("RNN",
                                  {Floats({3, 1, 1}, {1, 2, 4}), ones, ones, Tensor(),
                                   Tensor::FromInts(DType::kInt32, {1}, {2})},
                                  2,
                                  {{"direction", "bidirectional"},
                                   {"hidden_size", int64_t{1}},
                                   {"activations", std::vector<std::string>(2, "Relu")}});
  EXPECT_THAT(outputs,
              ElementsAre(Floats({3, 2, 1, 1}, {1, 3, 3, 2, 0, 0}), Floats({2, 1, 1}, {3, 3})));
}

TEST(Recurrent, ClipsEveryActivationAndZeroesAnEmptySequence) {
  // Each gate is clipped to 2, so the cell becomes 2 * 1 + 2 * 2, and is clipped in its turn.
  const Tensor weights = Floats({1, 4, 1}, {1, 1, 1, 1});
  const Tensor initial = Floats({1, 2, 1}, {1, 1});
  const Values outputs = ApplyAll("LSTM",
                                  {Floats({1, 2, 1}, {5, 5}), weights, weights, Tensor(),
                                   Tensor::FromInts(DType::kInt32, {2}, {1, 0}), initial, initial},
                                  3,
                                  {{"clip", 2.0F},
                                   {"hidden_size", int64_t{1}},
                                   {"activations", std::vector<std::string>(3, "Relu")}});
  EXPECT_EQ(outputs[1], Floats({1, 2, 1}, {4, 0}));
  EXPECT_EQ(outputs[2], Floats({1, 2, 1}, {6, 0}));
}

TEST(Normalization, LayerNormBroadcastsItsScaleAndSurvivesAnOffset) {
  EXPECT_EQ(
      Apply("LayerNormalization", {Floats({2, 2}, {9999, 10001, 10001, 9999}), Floats({2}, {2, 3})},
            {{"axis", int64_t{0}}, {"epsilon", 0.0F}}),
      Floats({2, 2}, {-2, 3, 2, -3}));
}

TEST(Attention, TakesACausalMaskInAnyType) {
  const auto doubles = [](const Dims& dims, const std::vector<double>& elements) {
    return Tensor::FromDoubles(DType::kFloat64, dims, elements);
  };
  const Tensor zeros(DType::kFloat64, {1, 1, 2, 1});
  const Values outputs = ApplyAll(
      "Attention", {zeros, zeros, doubles({1, 1, 2, 1}, {2, 4}), Tensor(DType::kFloat64, {2, 2})},
      1, {{"is_causal", int64_t{1}}});
  EXPECT_EQ(outputs[0], doubles({1, 1, 2, 1}, {2, 3}));
}

TEST(NarrowFloats, FunctionsRoundOnlyTheirResults) {
  const auto halves = [](const Dims& dims, const std::vector<double>& elements) {
    return Tensor::FromDoubles(DType::kFloat16, dims, elements);
  };
  // The scores are beyond float16.
  const Tensor keys = halves({1, 1, 2, 1}, {400, 300});
  EXPECT_EQ(Apply("Attention", {halves({1, 1, 1, 1}, {400}), keys, halves({1, 1, 2, 1}, {2, 4})}),
            halves({1, 1, 1, 1}, {2}));
}

TEST(Normalization, RmsDoesNotOverflow) {
  EXPECT_EQ(Apply("RMSNormalization", {Floats({2}, {0x1p100, -0x1p100}), Floats({2}, {2, 3})}),
            Floats({2}, {2, -3}));
}

TEST(Sampling, GridTakesExtremeCoordinates) {
  const auto sample = [](const char* mode, const char* padding, double x) {
    return Apply("GridSample", {Floats({1, 1, 3}, {1, 2, 4}), Floats({1, 1, 1}, {x})},
                 {{"mode", mode}, {"padding_mode", padding}})
        .GetDouble(0);
  };
  for (const char* mode : {"nearest", "linear", "cubic"}) {
    EXPECT_EQ(sample(mode, "zeros", 3e38), 0) << mode;
    EXPECT_EQ(sample(mode, "border", 3e38), 4) << mode;
    EXPECT_EQ(sample(mode, "border", -kInfinity), 1) << mode;
    // The mirrored image repeats every 4 units.
    EXPECT_EQ(sample(mode, "reflection", 0x1p30), 2) << mode;
  }
}

TEST(Sampling, GridRepeatsTheBorderExactly) {
  const Tensor x = Tensor::FromInts(DType::kInt32, {1, 1, 6, 1}, {0, 0, 0, 0, 0, -2147483647});
  const Tensor grid = Floats({1, 1, 1, 2}, {1.045761, 1.2378868});
  EXPECT_EQ(Apply("GridSample", {x, grid}, {{"padding_mode", "border"}}).GetInt(0), -2147483647);
}

TEST(Sampling, AffineGridTakesAConstantSize) {
  const Graph graph =
      Parse(R"((float[1,2,3] t) => (float[1,1,2,2] y) <int64[4] size = {1, 1, 1, 2}> {
    y = AffineGrid(t, size)
  })");
  EXPECT_EQ(RunAtAllLevels(graph, {Floats({1, 2, 3}, {2, 9, 3, 4, 9, 0})}),
            Values{Floats({1, 1, 2, 2}, {2, -2, 4, 2})});
}

TEST(Contractions, DetPivotsAndSeesSingularMatrices) {
  EXPECT_THAT(Apply("Det", {Floats({2, 2, 2}, {0, 2, 3, 0, 0, 1, 0, 5})}).ToDoubles(),
              ElementsAre(-6, 0));
}

TEST(NarrowFloats, ActivationsRoundOnce) {
  const std::vector<double> points = {-2.3e-4, -0.01, -0.7, -2.49, -2.99, -3.7, 0, 0.3, 1.7, 9};
  const Attributes tanh = {{"approximate", "tanh"}};
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    const Tensor x = Tensor::FromDoubles(dtype, {10}, points);
    const auto expect = [&](const char* op, double (*exact)(double), const Attributes& with = {}) {
      std::vector<double> y = x.ToDoubles();
      for (double& element : y) element = exact(element);
      EXPECT_EQ(Apply(op, {x}, with).ToDoubles(), Tensor::FromDoubles(dtype, {10}, y).ToDoubles())
          << StrCat(op, " of ", dtype);
    };
    expect("Elu", [](double v) { return v < 0 ? std::expm1(v) : v; });
    expect("Selu", [](double v) { return 1.050701 * (v < 0 ? 1.673263 * std::expm1(v) : v); });
    expect("Gelu", [](double v) { return v / 2 * (1 + std::erf(v / std::sqrt(2))); });
    expect(
        "Gelu",
        [](double v) { return v / 2 * (1 + std::tanh(0.79788456 * (v + 0.044715 * v * v * v))); },
        tanh);
    expect("HardSwish", [](double v) { return v * std::clamp(v / 6 + 0.5, 0.0, 1.0); });
    expect("Mish", [](double v) { return v * std::tanh(std::log1p(std::exp(v))); });
    expect("Softsign", [](double v) { return v / (1 + std::abs(v)); });
    expect("Swish", [](double v) { return v / (1 + std::exp(-v)); });
  }
}

TEST(NarrowFloats, ScatterRoundsAfterTheLastUpdate) {
  const auto halves = [](const std::vector<double>& elements) {
    return Tensor::FromDoubles(DType::kFloat16, {2}, elements);
  };
  EXPECT_EQ(Apply("ScatterElements", {halves({2048, 5}), Ints({2}, {0, 0}), halves({1, 1})},
                  {{"reduction", "add"}}),
            halves({2050, 5}));
}

TEST(Normalization, KeepsTheVarianceUnderALargeMean) {
  const Tensor x = Floats({1, 4, 1}, {10001, 9999, -20002, -19998});
  const Attributes groups = {{"num_groups", int64_t{2}}, {"epsilon", 0.0F}};
  EXPECT_EQ(Apply("GroupNormalization", {x, Floats({4}, {1, 2, 3, 4}), Floats({4}, {0, 0, 0, 1})},
                  groups),
            Floats({1, 4, 1}, {1, -2, -3, 5}));
  EXPECT_EQ(Apply("MeanVarianceNormalization", {x.Reshaped({2, 2})}, {{"axes", Dims{1}}}),
            Floats({2, 2}, {1, -1, -1, 1}));
}

TEST(TfIdfVectorizer, HasItsWeightsInTheOrderOfThePool) {
  const auto scores = [](const std::string& mode) {
    return Apply("TfIdfVectorizer", {Ints({3}, {5, 5, 7})},
                 {{"mode", mode},
                  {"min_gram_length", int64_t{1}},
                  {"max_gram_length", int64_t{1}},
                  {"max_skip_count", int64_t{0}},
                  {"ngram_counts", Dims{0}},
                  {"ngram_indexes", Dims{1, 0}},
                  {"pool_int64s", Dims{5, 7}},
                  {"weights", std::vector<float>{10, 100}}});
  };
  EXPECT_EQ(scores("TF"), Floats({2}, {1, 2}));
  EXPECT_EQ(scores("IDF"), Floats({2}, {100, 10}));
  EXPECT_EQ(scores("TFIDF"), Floats({2}, {100, 20}));
}

TEST(Empty, TensorsFlowThrough) {
  EXPECT_EQ(Apply("MatMul", {Floats({1, 0}, {}), Floats({0, 2}, {})}), Floats({1, 2}, {0, 0}));
  EXPECT_EQ(Apply("Concat", {Floats({0}, {}), Floats({1}, {3})}, {{"axis", int64_t{0}}}),
            Floats({1}, {3}));
  EXPECT_EQ(Apply("Pad", {Floats({0}, {}), Ints({2}, {1, 0})}), Floats({1}, {0}));
  EXPECT_EQ(Apply("Softmax", {Floats({2, 0}, {})}), Floats({2, 0}, {}));
}

}  // namespace
}  // namespace assay::llvm_cpu
