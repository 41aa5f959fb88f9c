// The inputs have names that say nothing, so only the graph can tell what they are.
#include <algorithm>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/expect_error.h"
#include "assay/faker/random_inputs.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::Gt;
using ::testing::Le;
using ::testing::Lt;

Model Parse(const std::string& text) {
  return Model::FromText(R"(<ir_version: 10, opset_import: ["": 23]>)" + text);
}

// Also shows that the oracle accepts the inputs.
TensorList Fake(const std::string& text, uint64_t seed = 1, const Options& options = {}) {
  const Model model = Parse(text);
  const std::vector<Value> values = FakeRandomInputs(
      {model, std::vector<std::optional<Value>>(model.graph().inputs.size()), seed}, options);
  reference::Evaluate(model.graph(), values);
  TensorList tensors;
  for (const Value& value : values) tensors.push_back(value.tensor());
  return tensors;
}

// `masking` makes `masked` from the input `a` and the scores `s`.
std::string Attention(const std::string& mask_type, const std::string& masking) {
  return StrCat("g (", mask_type, R"([b, 1, n] a, float[b, n, 4] x) => (float[b, n, 4] y)
      <float one = {1}, float low = {-1e9}, int64 zero = {0}> {
      t = Transpose<perm = [0, 2, 1]>(x)  s = MatMul(x, t) )",
                masking, " w = Softmax(masked)  y = MatMul(w, x) }");
}

// Returns how many tokens each row keeps, or -1 for a row with anything but padding after them.
Dims KeptTokens(const Tensor& mask, double kept, double padding) {
  const std::vector<double> numbers = mask.ToDoubles();
  Dims counts;
  for (auto row = numbers.begin(); row != numbers.end(); row += mask.dims().back()) {
    const auto end = row + mask.dims().back();
    const auto rest = std::find_if(row, end, [&](double number) { return number != kept; });
    counts.push_back(std::count(rest, end, padding) == end - rest ? rest - row : -1);
  }
  return counts;
}

void ExpectAPaddedMask(const std::string& graph, double kept, double padding) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_THAT(KeptTokens(Fake(graph, seed)[0], kept, padding),
                AllOf(Each(Ge(1)), Contains(16), Contains(Le(8))))
        << graph;
  }
}

TEST(Masks, ArePaddedWithWhatHidesAScore) {
  ExpectAPaddedMask(Attention("int64", "c = Cast<to = 9>(a) masked = Where(c, s, low)"), 1, 0);
  ExpectAPaddedMask(Attention("int64", "c = Equal(a, zero) masked = Where(c, low, s)"), 1, 0);
  ExpectAPaddedMask(Attention("bool", "masked = Where(a, low, s)"), 0, 1);
  ExpectAPaddedMask(Attention("float", "i = Sub(one, a) m = Mul(i, low) masked = Add(s, m)"), 1, 0);
  ExpectAPaddedMask(Attention("float", "masked = Add(s, a)"), 0, -10000);
}

TEST(Masks, OfAFusedAttentionGoByTheirType) {
  const auto fused = [](const char* type) {
    return StrCat("g (", type, "[b, 1, n, n] a, float[b, 1, n, 4] x) => (float[b, 1, n, 4] y) {",
                  "y = Attention(x, x, x, a) }");
  };
  ExpectAPaddedMask(fused("bool"), 1, 0);
  ExpectAPaddedMask(fused("float"), 0, -10000);
}

TEST(Masks, MayOnlyWeighAMean) {
  ExpectAPaddedMask(R"(g (int64[b, n] a, float[b, n] x) => (float[b, 1] y) <int64[1] axis = {1}> {
      c = Cast<to = 1>(a)  m = Mul(x, c)  s = ReduceSum(m, axis)  k = ReduceSum(c, axis)
      y = Div(s, k) })",
                    1, 0);
}

TEST(Masks, OneRowIsPaddedToo) {
  const Tensor mask = Fake(Attention("float", "masked = Add(s, a)"), 1, {{{"size", "2"}}})[0];
  EXPECT_THAT(KeptTokens(mask, 0, -10000), Contains(1));
  EXPECT_THAT(Fake("g (int64[1, 2] mask) => (int64[1, 2] y) { y = Neg(mask) }")[0].ToInts(),
              ElementsAre(1, 0));
}

TEST(Masks, AreNotSeenInOtherSummandsOrIndices) {
  const TensorList sums =
      Fake("g (float[40] a, float[40] b) => (float[40] y) { s = Add(a, b) y = Softmax(s) }");
  EXPECT_THAT(sums[0].ToDoubles(), AllOf(Each(Ge(-1)), Contains(Gt(0))));
  const TensorList named =
      Fake("g (int64[4, 40] mask, float[9] t) => (float[4, 40] y) { y = Gather(t, mask) }");
  EXPECT_THAT(named[0].ToInts(), Contains(8));
}

TEST(Tokens, EndInThePaddingThatTheGraphLooksFor) {
  const Tensor ids = Fake(R"(g (int64[1, 8] a, float[99] table) => (float[1, 8] y)
      <int64 pad = {7}, float low = {-1e9}> {
      s = Gather(table, a)  c = Equal(a, pad)  m = Where(c, low, s)  y = Softmax(m) })")[0];
  EXPECT_NE(ids.GetInt(0), 7);
  for (int i = 4; i < 8; ++i) EXPECT_EQ(ids.GetInt(i), 7);
}

// The slice accepts any mask that is long enough.
std::string Decoder(const std::string& total, const std::string& fresh = "n") {
  return StrCat("g (int64[1, ", fresh, "] a, int64[1, ", fresh, "] b, bool[1, ", total,
                R"(] c, float[1, p, 4] d, float[99, 4] words, float[40, 4] places) => (float[] y)
      <float low = {-1e9}, int64[1] start = {0}, int64[1] axis = {1}> {
      e = Gather(words, a)  f = Gather(places, b)  x = Add(e, f)  k = Concat<axis = 1>(d, x)
      t = Transpose<perm = [0, 2, 1]>(k)  s = MatMul(x, t)  end = Shape<start = 2>(s)
      cut = Slice(c, start, end, axis)  m = Where(cut, s, low)  w = Softmax(m)  y = MatMul(w, k) })");
}

TEST(Caches, MakeAMaskLongerAndPositionsLater) {
  const TensorList step = Fake(Decoder("total", "2"));
  EXPECT_THAT(step[3].dims(), ElementsAre(1, 3, 4));
  EXPECT_THAT(step[2].dims(), ElementsAre(1, 5));
  EXPECT_THAT(step[1].ToInts(), ElementsAre(3, 4));
  EXPECT_THAT(Fake(Decoder("total"))[2].dims(), ElementsAre(1, 19));
  EXPECT_THAT(Fake(Decoder("?"))[2].dims(), ElementsAre(1, 19));
  // Here the cache is what has to give.
  EXPECT_THAT(Fake(Decoder("30", "2"))[1].ToInts(), ElementsAre(28, 29));
}

TEST(Positions, CountUpIntoARotation) {
  EXPECT_THAT(Fake(R"(g (int64[2, 3] a, float[2, 3] x) => (float[2, 3] y) <float step = {0.1}> {
      f = Cast<to = 1>(a)  t = Mul(f, step)  c = Cos(t)  r = Mul(x, c)  y = Softmax(r) })")[0]
                  .ToInts(),
              ElementsAre(0, 1, 2, 0, 1, 2));
}

TEST(Sizes, FollowASumInASymbol) {
  Graph graph = Parse("g (float[p] a, float[n] b, float[t] c) => () {}").graph();
  graph.types["c"].shape = Shape{"p + 2*n"};
  const std::vector<Value> values =
      FakeRandomInputs({graph, {Tensor(DType::kFloat32, {10}), std::nullopt, std::nullopt}}, {});
  EXPECT_THAT(values[1].tensor().dims(), ElementsAre(16));
}

TEST(Sizes, AreSearchedUntilTheGraphFits) {
  const TensorList joined = Fake(R"(g (float[p] a, float[n] b, float[t] c) => (float[] y) {
      j = Concat<axis = 0>(a, b)  y = Add(j, c) })");
  EXPECT_EQ(joined[0].size() + joined[1].size(), joined[2].size());
  EXPECT_THAT(Fake(R"(g (float[b, n] x) => (float[] y) <int64[3] fixed = {0, 11, 1}> {
      y = Reshape(x, fixed) })")[0]
                  .dims(),
              ElementsAre(3, 11));
}

TEST(Sizes, OfASoundReachAFixedLengthThroughAStride) {
  EXPECT_THAT(Fake(R"(g (float[1, 1, n] x, float[150] places) => (float[] y) {
      d = MaxPool<kernel_shape = [2], strides = [2]>(x)  y = Add(d, places) })")[0]
                  .dims(),
              ElementsAre(1, 1, 300));
}

TEST(Sizes, OfTokensStayWithinATableOfPositions) {
  EXPECT_THAT(Fake(R"(g (int64[1, n] a, float[99] words, float[12] places) => (float[] y)
      <int64 zero = {0}, int64 one = {1}> {
      s = Size(a)  r = Range(zero, s, one)  p = Gather(places, r)  e = Gather(words, a)
      y = Add(e, p) })")[0]
                  .dims(),
              ElementsAre(1, 12));
}

std::string UNet(int stride) {
  return StrCat(R"(g (float[1, c, h, w] x, float[2, 5, 1, 1] k) => (float[] y)
      <float[4] scales = {1, 1, )",
                stride, ", ", stride, R"(}> { f = Conv(x, k)
      d = MaxPool<kernel_shape = [)",
                stride, ", ", stride, "], strides = [", stride, ", ", stride, R"(]>(f)
      u = Resize(d, , scales)  y = Concat<axis = 1>(f, u) })");
}

TEST(Sizes, OfAnImageSurviveTheStrides) {
  EXPECT_THAT(Fake(UNet(4))[0].dims(), ElementsAre(1, 5, 32, 32));
  EXPECT_THAT(Fake(UNet(7))[0].dims(), ElementsAre(1, 5, 28, 28));
  EXPECT_THAT(Fake(UNet(64))[0].dims(), ElementsAre(1, 5, 128, 128));
  EXPECT_THAT(Fake(UNet(4), 1, {{{"size", "12"}}})[0].dims(), ElementsAre(1, 5, 12, 12));
  EXPECT_THAT(Fake(UNet(8), 1, {{{"size", "50"}}})[0].dims(), ElementsAre(1, 5, 48, 48));
}

TEST(Kinks, AreReachedFromBothSides) {
  const auto first = [](const std::string& nodes, const Options& options = {}) {
    return Fake(StrCat(R"(g (float[64] x) => (float[64] y) <float zero = {0}, float six = {6},
        float tenth = {0.1}, float from = {100}, float upto = {101}> {)",
                       nodes, "}"),
                1, options)[0]
        .ToDoubles();
  };
  const auto reaches = [](double low, double high) {
    return AllOf(Contains(Lt(low)), Contains(AllOf(Gt(low), Lt(high))), Contains(Gt(high)));
  };
  EXPECT_THAT(first("y = Clip(x, zero, six)"), reaches(0, 6));
  EXPECT_THAT(first("r = Relu(x) y = Min(r, six)"), reaches(0, 6));
  EXPECT_THAT(first("m = Mul(x, tenth) y = Clip(m, zero, six)"), reaches(0, 60));
  EXPECT_THAT(first("y = Clip(x, from, upto)"), reaches(100, 101));
  EXPECT_THAT(first("y = HardSwish(x)"), reaches(-3, 3));
  EXPECT_THAT(first("y = Clip(x, zero, tenth)"), Each(Le(1)));
  EXPECT_THAT(first("y = Clip(x, zero, six)", {{{"high", "2"}}}), Each(Le(2)));
}

}  // namespace
}  // namespace assay
