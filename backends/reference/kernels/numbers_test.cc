// Where and how the oracle rounds, wraps and draws.
#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "assay/backends/reference/interpreter.h"
#include "assay/backends/reference/testing.h"
#include "assay/base/random.h"
#include "assay/base/str_cat.h"
#include "assay/ir/float_format.h"

namespace assay::reference {
namespace {

TEST(Floats, StayDoubleBetweenNodes) {
  constexpr std::string_view kBigAndOne = "float big = {16777216}, float one = {1}";
  ExpectOutcomes({
      {21, kBigAndOne, "s = Add(big, one) y = Sub(s, big)", "float32[] 1"},
      {21, kBigAndOne, "y = Add(big, one)", "float32[] 16777216"},
      {21, kBigAndOne, "s = Add(big, one) t = Cast<to=1>(s) y = Sub(t, big)", "float32[] 1"},
      {21, kBigAndOne, "s = Add(big, one) y = Cast<to=11>(s)", "float64[] 16777216"},
      {21, "float a = {0.7}, float b = {10}", "p = Mul(a, b) y = Cast<to=7>(p)", "int64[] 7"},
      {21, "float a = {1e30}", "p = Mul(a, a) y = IsInf(p)", "bool[] true"},
  });
}

TEST(Integers, KeepEveryBitWhereTheNearestIsPicked) {
  ExpectOutcomes({
      {22, "int64[1,1,1,1] x = {9007199254740993}, float[1,1,2,2] g = {0, 0, 5, 5}",
       R"(y = GridSample<mode="nearest">(x, g))", "int64[1,1,1,2] 9007199254740993 0"},
      {21, "int64[1] x = {9007199254740993}, float[1] s = {2}", R"(y = Resize(x, "", s))",
       "int64[2] 9007199254740993 9007199254740993"},
  });
}

TEST(Floats, RoundInPlaceAsEachDoesAlone) {
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    // Numbers of the type, the ties above them, and each side of those.
    std::vector<double> numbers;
    for (uint64_t bits = 0; bits < 0xffff; bits += 7) {
      const double tie = (DecodeFloat(dtype, bits) + DecodeFloat(dtype, bits + 1)) / 2;
      numbers.insert(numbers.end(), {DecodeFloat(dtype, bits), tie, tie * (1 + 1e-15),
                                     tie * (1 - 1e-15), tie * 9});
    }
    std::vector<double> rounded = numbers;
    RoundInPlace(dtype, rounded);
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (std::isnan(numbers[i])) continue;
      ASSERT_EQ(rounded[i], RoundTo(dtype, numbers[i])) << numbers[i];
    }
  }
}

TEST(Floats, OfAProductAreAddedInOrderAtAnySize) {
  Rng rng(1);
  const auto matrix = [&](int64_t rows, int64_t columns) {
    Tensor tensor(DType::kFloat64, {rows, columns});
    for (double& number : tensor.mutable_elements<double>()) number = rng.Uniform(-1, 1);
    return tensor;
  };
  const Node node{.op = "MatMul", .inputs = {"a", "b"}, .outputs = {"y"}, .opset = 13};
  for (const auto& [rows, depth, columns] :
       {std::array<int64_t, 3>{3, 5, 9}, {4, 2, 8}, {7, 131, 3}, {5, 129, 263}}) {
    const std::vector<Value> inputs = {matrix(rows, depth), matrix(depth, columns)};
    const auto a = inputs[0].tensor().elements<double>();
    const auto b = inputs[1].tensor().elements<double>();
    Tensor expected(DType::kFloat64, {rows, columns});
    for (int64_t i = 0; i < expected.size(); ++i) {
      double sum = 0;
      for (int64_t k = 0; k < depth; ++k)
        sum += a[i / columns * depth + k] * b[k * columns + i % columns];
      expected.SetDouble(i, sum);
    }
    EXPECT_EQ(RunNode(node, inputs)[0].tensor(), expected);
  }
}

TEST(Floats, DoNotCancelOrOverflowOnTheWay) {
  ExpectOutcomes({
      {21, "double[2] x = {1e12, 1000000000002}, double[2] s = {1, 1}",
       "y = LayerNormalization<epsilon=0.0>(x, s)", "float64[2] -1 1"},
      {21, "double[2] x = {1000, 1000}", "y = Softmax(x)", "float64[2] 0.5 0.5"},
      {21, "double[1] x = {1000}", "y = ReduceLogSumExp(x)", "float64[1] 1000"},
      {21, "double x = {1000}", "y = Softplus(x)", "float64[] 1000"},
      {21, "float x = {-10}", "y = Gelu(x)", "float32[] -7.619853e-23"},
  });
}

TEST(Floats, KeepNan) {
  constexpr std::string_view kWithNan = "float[1,1,3] x = {1, nan, 2}, float one = {1}";
  ExpectOutcomes({
      {21, kWithNan, "y = Relu(x)", "float32[1,1,3] 1 nan 2"},
      {21, kWithNan, "y = Min(one, x)", "float32[1,1,3] 1 nan 1"},
      {21, kWithNan, "y = ReduceMax<keepdims=0>(x)", "float32[] nan"},
      {21, kWithNan, "y = GlobalMaxPool(x)", "float32[1,1,1] nan"},
      {21, kWithNan, "y = ArgMin<axis=2>(x)", "int64[1,1,1] 1"},
  });
}

TEST(Integers, NeverPassThroughDouble) {
  constexpr std::string_view kOdd = "int64[1,1] x = {9007199254740993}, int64[1,1] one = {1}";
  for (const char* nodes :
       {"y = Mul(x, one)", "y = Div(x, one)", "y = Pow(x, one)", "y = Max(x, one)", "y = Abs(x)",
        "y = Relu(x)", "y = MatMul(x, one)", "y = Gemm(x, one)", "y = ReduceSum(x)",
        "y = ReduceMean(x)", "y = ReduceMax(x)", "y = Einsum<equation=\"ij,jk\">(x, one)",
        "s = Cast<to=8>(x) y = Cast<to=7>(s)", "u = Cast<to=13>(x) y = Cast<to=7>(u)"}) {
    ExpectOutcomes({{21, kOdd, nodes, "int64[1,1] 9007199254740993"}});
  }
  ExpectOutcomes({
      {21, "int64 a = {9007199254740993}, int64 b = {9007199254740992}", "y = Greater(a, b)",
       "bool[] true"},
      {21, "int64 a = {3}, int64 b = {39}", "y = Pow(a, b)", "int64[] 4052555153018976267"},
      {21, "int64 a = {9007199254740993}, int64 b = {9007199254740996}, int64 d = {2}",
       "y = Range(a, b, d)", "int64[2] 9007199254740993 9007199254740995"},
      {21, "uint64 a = {18446744073709551615}, uint64 b = {2}", "y = Div(a, b) z = Less(b, a)",
       "uint64[] 9223372036854775807; bool[] true", "y, z"},
  });
}

TEST(Integers, WrapAround) {
  constexpr std::string_view kLowest = "int64 x = {-9223372036854775808}, int64 m = {-1}";
  ExpectOutcomes({
      {21, kLowest, "y = Add(x, m)", "int64[] 9223372036854775807"},
      {21, kLowest, "y = Div(x, m)", "int64[] -9223372036854775808"},
      {21, kLowest, "y = Abs(x)", "int64[] -9223372036854775808"},
      {21, kLowest, "y = Mod(x, m)", "int64[] 0"},
      // The next node sees the wrapped number.
      {21, "int8 x = {100}", "s = Add(x, x) y = Less(s, x)", "bool[] true"},
      {21, "uint8 x = {1}", "n = BitwiseNot(x) y = Max(n, x)", "uint8[] 254"},
      {21, "uint64[2] x = {1, 1}, uint64[2] n = {63, 64}", "y = BitShift<direction=\"LEFT\">(x, n)",
       "uint64[2] 9223372036854775808 0"},
      {21, "int32[3] x = {2, -1, 1}, int32 e = {-3}", "y = Pow(x, e)", "int32[3] 0 -1 1"},
  });
}

TEST(Cast, RoundsOnceAndIsAlwaysDefined) {
  ExpectOutcomes({
      // 2^62 + 2^38 + 1 is just above a tie, and would be on it as a double.
      {21, "int64 x = {4611686293305294849}", "f = Cast<to=1>(x) y = Cast<to=7>(f)",
       "int64[] 4611686568183201792"},
      {21, "float[3] x = {nan, inf, -1e30}", "y = Cast<to=7>(x)",
       "int64[3] 0 9223372036854775807 -9223372036854775808"},
      {21, "float[2] x = {0.5, nan}", "y = Cast<to=9>(x)", "bool[2] true true"},
      {21, "uint64 x = {18446744073709551615}", "y = Cast<to=3>(x)", "int8[] -1"},
      {21, R"(string[3] x = {"+INF", "1E2", "nan"})", "y = Cast<to=1>(x)",
       "float32[3] inf 100 nan"},
      {21, "float[2] x = {0.1, -inf}", "y = Cast<to=8>(x)", R"(string[2] "0.1" "-INF")"},
      {21, "float[2] x = {inf, 1000}", "y = Cast<to=18>(x)", "float8e4m3fnuz[2] nan 240"},
      {24, "float[2] x = {inf, 1000}", "y = Cast<to=18>(x)", "float8e4m3fnuz[2] 240 240"},
      {24, "float[2] x = {2.9, 3}", "y = Cast<to=24, round_mode=\"nearest\">(x)",
       "float8e8m0[2] 2 4"},
      {1, "float x = {2.5}", "y = Cast<to=\"INT32\">(x)", "int32[] 2"},
  });
}

TEST(QuantizeLinear, DividesInTheScalesPrecision) {
  // In double the first quotient is 3.4999999; in float32 it is a tie, which goes to even.
  ExpectOutcomes({{21, "float[4] x = {0.35, nan, -inf, 100}, float s = {0.1}, int8 z = {1}",
                   "y = QuantizeLinear(x, s, z)", "int8[4] 5 1 -128 127"}});
}

TEST(Random, HasTheRightMeanAndVariance) {
  constexpr int kDraws = 20000;
  struct Distribution {
    const char* node;
    double mean;
    double variance;
  };
  for (const auto& [node, mean, variance] : {
           Distribution{"RandomUniformLike<low=1.0, high=4.0>(p)", 2.5, 0.75},
           Distribution{"RandomNormalLike<mean=-3.0, scale=2.0>(p)", -3, 4},
           Distribution{"Bernoulli(p)", 0.25, 0.1875},
           Distribution{"Dropout(p, quarter, yes)", 0.25, 1.0 / 48},
           Distribution{"Multinomial<sample_size=20000>(logits)", 0.75, 0.1875},
       }) {
    const Model model = ModelOf(22, StrCat(R"(() => (y)
        <float quarter = {0.25}, bool yes = {1}, float[1,2] logits = {0, 1.0986123},
         int64[1] n = {)",
                                           kDraws, "}> { p = Expand(quarter, n) y = ", node, "}"));
    const std::vector<Value> draws = Evaluate(model.graph());
    ASSERT_EQ(draws[0].tensor().size(), kDraws) << node;
    EXPECT_EQ(draws, Evaluate(model.graph())) << node;
    double sum = 0;
    double squares = 0;
    for (const double x : draws[0].tensor().ToDoubles()) {
      sum += x;
      squares += (x - mean) * (x - mean);
    }
    EXPECT_NEAR(sum / kDraws, mean, 4 * std::sqrt(variance / kDraws)) << node;
    EXPECT_NEAR(squares / kDraws, variance, 0.05 * variance) << node;
  }
}

TEST(Random, DrawsAnewInEachNodeAndIteration) {
  ExpectOutcomes({
      {21, "", "a = RandomUniform<shape=[1]>() b = RandomUniform<shape=[1]>() y = Equal(a, b)",
       "bool[1] false"},
      {21, "int64 n = {2}",
       R"(r = Loop<body = b (i, c) => (c, d) { d = RandomUniform<shape=[1], seed=1.0>() }>(n, "")
          a, b = Split<num_outputs=2>(r)
          y = Equal(a, b))",
       "bool[1,1] false"},
  });
}

}  // namespace
}  // namespace assay::reference
