// Tiles, layouts, epilogues, vectors, memory and threads, on each target and at sizes around their
// edges.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "assay/backends/llvm_cpu/testing.h"
#include "assay/base/random.h"
#include "assay/plugin/registry.h"

namespace assay::llvm_cpu {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

Tensor Noise(Rng& rng, DType dtype, const Dims& dims) {
  Tensor tensor(dtype, dims);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, rng.Uniform(-3, 3));
  return tensor;
}

class OnTarget : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    OutsideMatrix("it compares levels on one target");
    try {
      Run(Parse("(float[1] x) => (float[1] x) {}"), {Floats({1}, {0})}, {});
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnavailable) throw;
      GTEST_SKIP() << error.what();
    }
  }

  static Values Run(const Graph& graph, const Values& inputs, CompileOptions options) {
    options.options.values["cpu"] = GetParam();
    Host& host = CurrentHost();
    return TestRegistry().GetBackend("llvm_cpu")->Compile(graph, options, host)->Run(inputs, host);
  }

  // Expects the bits of `baseline` from level 3, and returns its loops. The inputs whose names
  // begin with w become constants.
  std::string ExpectSameBits(const std::string& text, CompileOptions options = {},
                             const CompileOptions& baseline = {.level = 0}) {
    Graph graph = Parse(text);
    Values inputs;
    for (const std::string& name : std::exchange(graph.inputs, {})) {
      const Type type = graph.TypeOf(name);
      Dims dims;
      for (const auto& dim : type.shape.value()) dims.push_back(dim.size);
      const Tensor tensor = Noise(rng_, type.dtype, dims);
      if (name[0] == 'w') {
        graph.constants[name] = tensor;
        graph.types.erase(name);
      } else {
        graph.inputs.push_back(name);
        inputs.emplace_back(tensor);
      }
    }
    const Values plain = Run(graph, inputs, baseline);
    const Dumps dumps;
    options.level = 3;
    EXPECT_EQ(Run(graph, inputs, options), plain) << text;
    return dumps.Read("llvm_cpu.0.loops");
  }

  Rng rng_{1};
};

TEST_P(OnTarget, MatrixProductsHaveRightEdges) {
  for (const Dims& mkn : std::vector<Dims>{{1, 9, 131},
                                           {2, 3, 2},
                                           {7, 5, 15},
                                           {13, 33, 17},
                                           {15, 70, 97},
                                           {29, 8, 64},
                                           {19, 6, 1}}) {
    const int64_t m = mkn[0], k = mkn[1], n = mkn[2];
    ExpectSameBits(StrCat("(float[", m, ",", k, "] a, float[", n, ",", k, "] w, float[", n,
                          "] c) => (float[m,n] y) { p = Gemm<transB = 1>(a, w, c)  y = Relu(p) }"));
  }
  for (const char* type : {"float", "double", "float16", "int32"}) {
    ExpectSameBits(StrCat("(", type, "[2,1,61,70] a, ", type, "[3,70,67] b) => (", type,
                          "[2,3,61,67] y) { y = MatMul(a, b) }"));
  }
}

TEST_P(OnTarget, ConstantWeightsArePackedOnceAndBlocked) {
  const std::string text =
      "(float[17,1024] a, float[1024,250] w) => (float[17,250] y) { y = MatMul(a, w) }";
  EXPECT_THAT(ExpectSameBits(text), AllOf(HasSubstr("kernel pack"), HasSubstr("precomputed"),
                                          HasSubstr("unrolled"), HasSubstr("in a vector")));
  EXPECT_THAT(ExpectSameBits(text, {.skip_passes = {"pack-operands"}}), Not(HasSubstr("pack")));
}

// A grouped and a depthwise convolution, and what follows them into their layout.
constexpr char kNetwork[] = R"(
    (float[2,3,23,29] x, float[34,3,3,3] w1, float[34] wb, float[18,17,1,1] w2,
     float[52,1,3,2] w3, float[9,52,2,3] v) => (float[a,b,c,d] y, float[2,52,1,1] mean, float[2,n] flat) {
  c1 = Conv<strides = [1, 2], pads = [1, 0, 1, 2]>(x, w1, wb)
  r1 = Relu(c1)
  c2 = Conv<group = 2>(r1, w2)
  both = Concat<axis = 1>(r1, c2)
  c3 = Conv<group = 52, pads = [1, 1, 1, 0]>(both, w3)
  sum = Add(c3, both)
  near = LRN<size = 4, beta = 0.7>(sum)
  most = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(near)
  y = Conv<dilations = [2, 1]>(most, v)
  mean = GlobalAveragePool(sum)
  rows = Flatten(most)
  flat = Neg(rows)
})";

TEST_P(OnTarget, ConvolutionsKeepTheirChannelsLast) {
  EXPECT_THAT(ExpectSameBits(kNetwork), HasSubstr("channels-first"));
  EXPECT_THAT(ExpectSameBits(kNetwork, {.skip_passes = {"channels-last"}}),
              Not(HasSubstr("channels-first")));
}

TEST_P(OnTarget, StatementsReadChannelsLastToo) {
  ExpectSameBits(R"((float[1,2,3,5] x, float[9,2,1,1] w) => (float[1,9,3,5] y) <int64 axis = {1}> {
    c = Conv(x, w)  y = CumSum(c, axis)
  })");
}

TEST_P(OnTarget, ThreadsShareLargeMaps) {
  EXPECT_THAT(ExpectSameBits(kNetwork, {.threads = 3}), HasSubstr("in parallel"));
  const char* chain = "(float[70001] x) => (float[70001] y) { a = Abs(x)  y = Mul(a, x) }";
  EXPECT_THAT(ExpectSameBits(chain, {.threads = 2}), HasSubstr("in parallel"));
  EXPECT_THAT(ExpectSameBits(chain), Not(HasSubstr("in parallel")));
}

// With vector math and split sums, which level 0 does not match bit for bit. No tile divides its
// axis.
TEST_P(OnTarget, ThreadsGiveTheBitsOfOneThread) {
  const char* block = R"((float[259,67] x, float[67,261] w) => (float[259,261] y) {
    scores = MatMul(x, w)  gated = Gelu(scores)  y = Softmax(gated)
  })";
  EXPECT_THAT(ExpectSameBits(block, {.threads = 5}, {.level = 3, .threads = 1}),
              HasSubstr("in parallel"));
}

TEST_P(OnTarget, OnlyAReaderOfEachElementInItsPlaceIsAnEpilogue) {
  const std::string loops = ExpectSameBits(R"((float[5,5] x) => (float[5,5] moved, float[2,5] top,
      float[5,5] twice, float[5,5] shown, float[5,5] after, float[5,5] left, float[5,5] right,
      float[25] flat) <int64[1] zero = {0}, int64[1] two = {2}, int64[1] all = {25}> {
    a = MatMul(x, x)  moved = Transpose(a)
    b = MatMul(x, moved)  top = Slice(b, zero, two)
    c = MatMul(moved, x)  mirrored = Transpose(c)  twice = Sub(mirrored, c)
    shown = MatMul(x, twice)  after = Neg(shown)
    d = MatMul(twice, x)  left = Neg(d)  right = Abs(d)
    e = MatMul(left, x)  reshaped = Reshape(e, all)  flat = Relu(reshaped)
  })");
  EXPECT_THAT(loops, HasSubstr("kernel MatMul+Relu"));
  EXPECT_EQ(loops.find("MatMul+"), loops.rfind("MatMul+"));
}

// Values of several sizes, some of them long-lived, so that gaps open, join and are too small.
TEST_P(OnTarget, BuffersShareMemoryOnlyOnceTheyAreDead) {
  ExpectSameBits(
      R"((float[4,4] s, float[4,16] w1, float[16,40] w2, float[40,4] w3) => (float[4,4] y) {
    a = MatMul(s, s)  b = MatMul(a, w1)  c = MatMul(a, a)  d = MatMul(b, w2)  e = MatMul(c, b)
    f = MatMul(c, d)  g = MatMul(e, w2)  h = MatMul(f, w3)  i = MatMul(h, d)  j = MatMul(g, w3)
    k = MatMul(j, i)  l = MatMul(k, w3)  y = MatMul(l, c)
  })");
}

TEST_P(OnTarget, LongReductionsKeepTheirLastTerms) {
  for (const int length : {63, 64, 65, 79, 200}) {
    ExpectSameBits(StrCat("(float[5,", length, "] x, int32[3,", length, R"(] i) =>
        (float[5,1] most, int32[1,1] total) <int64[1] last = {1}> {
      most = ReduceMax(x, last)  total = ReduceSumSquare(i)
    })"));
  }
}

TEST_P(OnTarget, SeamsAreCutAtTheRightElement) {
  ExpectSameBits(R"((float[40,33] a, float[40,1] b, float[40,0] c) => (float[40,n] y, float[h,v] z)
      <int64[4] pads = {1, 2, 3, 5}> {
    y = Concat<axis = 1>(a, b, c, a, b, b, a, c, b, a)  z = Pad(a, pads)
  })");
}

TEST_P(OnTarget, InlineMathIsWithinFourUlps) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::vector<double> points = {0,     -0.0,   kInfinity, -kInfinity, 88.72,
                                88.73, -103.9, -104.1,    0.625,      1};
  for (int i = 0; i < 20000; ++i) {
    points.push_back(std::bit_cast<float>(static_cast<uint32_t>(rng_.Next())));
    points.push_back(rng_.Uniform(-1, 1) * (i % 2 == 0 ? 4 : 110));
  }
  const Tensor x = Floats({std::ssize(points)}, points);
  const auto expect = [&](const std::string& call, double (*exact)(double), double p = 0) {
    const Graph graph =
        Parse(StrCat("(float[n] x) => (float[n] y) <float p = {", p, "}> { y = ", call, " }"));
    const Tensor y = Run(graph, {x}, {.level = 3})[0].tensor();
    for (int64_t i = 0; i < x.size(); ++i) {
      const double want = exact(x.GetDouble(i));
      const double got = y.GetDouble(i);
      const double ulp = std::ldexp(1.0, std::max(std::ilogb(want), -126) % 256 - 23);
      const bool is_right =
          std::isnan(want)
              ? std::isnan(got)
              : std::signbit(got) == std::signbit(want) &&
                    (std::abs(want) >= 0x1p128 ? std::isinf(got) : std::abs(got - want) <= 4 * ulp);
      if (!is_right)
        FAIL() << call << " of " << x.GetDouble(i) << " is " << got << ", not " << want;
    }
  };
  expect("Exp(x)", [](double v) { return std::exp(v); });
  expect("Tanh(x)", [](double v) { return std::tanh(v); });
  expect("Erf(x)", [](double v) { return std::erf(v); });
  expect("Pow(x, p)", [](double v) { return std::pow(v, 0.75); }, 0.75);
  expect("Pow(x, p)", [](double v) { return std::pow(v, 0.5); }, 0.5);
  expect("Pow(x, p)", [](double v) { return v * v; }, 2);
  expect("Pow(x, p)", [](double v) { return v * v * v; }, 3);
}

// Its tail is erfc's, which cancels nothing. Level 0 has the library's, of the same argument.
TEST_P(OnTarget, GeluKeepsItsDigitsBelowZero) {
  std::vector<double> points;
  for (int i = 0; i < 20000; ++i) points.push_back(rng_.Uniform(-12.5, 6));
  const Values x = {Floats({std::ssize(points)}, points)};
  const Graph graph = Parse("(float[n] x) => (float[n] y) { y = Gelu(x) }");
  const Tensor want = Run(graph, x, {.level = 0})[0].tensor();
  const Tensor got = Run(graph, x, {.level = 3})[0].tensor();
  for (int64_t i = 0; i < std::ssize(points); ++i)
    ASSERT_LE(std::abs(got.GetDouble(i) / want.GetDouble(i) - 1), 4 * 0x1p-23) << points[i];
}

#if defined(__x86_64__)
constexpr const char* kTargets[] = {"x86-64", "x86-64-v3", "x86-64-v4"};
#else
constexpr const char* kTargets[] = {"host"};
#endif

INSTANTIATE_TEST_SUITE_P(Each, OnTarget, testing::ValuesIn(kTargets));

}  // namespace
}  // namespace assay::llvm_cpu
