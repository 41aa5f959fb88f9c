// What ONNX's own suite leaves out, with values worked out from the specification.
#include <gtest/gtest.h>

#include "assay/backends/reference/interpreter.h"
#include "assay/backends/reference/testing.h"
#include "assay/base/expect_error.h"

namespace assay::reference {
namespace {

TEST(Operators, FollowTheirOpset) {
  constexpr std::string_view kSquare = "float[2,2] x = {1, 2, 3, 4}, float[2] v = {10, 20}";
  constexpr std::string_view kZeros = "float[1,2,2] x = {0, 0, 0, 0}";
  constexpr std::string_view kHot = "int64[1] i = {-1}, int64 n = {2}, float[2] v = {0, 1}";
  ExpectOutcomes({
      {6, kSquare, "y = Add<broadcast=1, axis=0>(x, v)", "float32[2,2] 11 12 23 24"},
      {7, kSquare, "y = Add(x, v)", "float32[2,2] 11 22 13 24"},
      {6, kSquare, "y = Clip<max=2.5>(x)", "float32[2,2] 1 2 2.5 2.5"},
      {9, kSquare, "y = Slice<starts=[1], ends=[9], axes=[1]>(x)", "float32[2,1] 2 4"},
      {2, kSquare, "y = Pad<pads=[0, 1, -1, 0], value=9.0>(x)", "float32[1,3] 9 1 2"},
      {9, kSquare, "y, i = TopK<k=1>(x)", "float32[2,1] 2 4"},
      {11, kZeros, "y = Softmax<axis=1>(x)", "float32[1,2,2] 0.25 0.25 0.25 0.25"},
      {13, kZeros, "y = Softmax<axis=1>(x)", "float32[1,2,2] 0.5 0.5 0.5 0.5"},
      {9, kHot, "y = OneHot(i, n, v)", "float32[1,2] 0 0"},
      {11, kHot, "y = OneHot(i, n, v)", "float32[1,2] 0 1"},
      {7, kSquare, "d, y = Dropout(v)", "float32[2] 1 1"},
      {10, kSquare, "d, y = Dropout(v)", "bool[2] true true"},
      {7, kSquare, "y = Upsample<scales=[2.0], mode=\"linear\">(v)", "float32[4] 10 15 20 20"},
  });
}

TEST(Operators, SlideWindows) {
  constexpr std::string_view kLine = "float[1,1,4] x = {1, 2, 3, 4}, float[1,1,2] w = {1, 10}";
  ExpectOutcomes({
      {22, kLine, "y = Conv<auto_pad=\"SAME_UPPER\">(x, w)", "float32[1,1,4] 21 32 43 4"},
      {22, kLine, "y = Conv<auto_pad=\"SAME_LOWER\", dilations=[3]>(x, w)",
       "float32[1,1,4] 20 30 41 2"},
      {22, kLine, "y = Conv<pads=[3, 0], strides=[2]>(x, w)", "float32[1,1,3] 0 10 32"},
      {22, kLine, "y = ConvTranspose<strides=[2], pads=[1, 2], output_padding=[1]>(x, w)",
       "float32[1,1,6] 10 2 20 3 30 4"},
      // The last window has one element, one pad, and one place beyond the padding.
      {22, kLine,
       "y = AveragePool<kernel_shape=[3], strides=[3], pads=[0, 1], ceil_mode=1,"
       " count_include_pad=1>(x)",
       "float32[1,1,2] 2 2"},
      // A third window would start in the padding.
      {22, kLine, "y = MaxPool<kernel_shape=[2], strides=[2], pads=[0, 1], ceil_mode=1>(x)",
       "float32[1,1,2] 2 4"},
      {22, "int8[1,2,2] x = {-5, -7, -9, -8}", "y, i = MaxPool<kernel_shape=[3], pads=[1, 0]>(x)",
       "int8[1,2,1] -5 -8; int64[1,2,1] 0 3", "y, i"},
      {13, "float[1,3,1] x = {3, 4, 0}", "y = LRN<size=2, alpha=2.0, beta=0.5, bias=0.0>(x)",
       "float32[1,3,1] 0.6 1 nan"},
      {22, "float[1,1,2,3] x = {1, 2, 3, 6, 5, 4}, float[1,5] r = {0, 0, 0, 2, 1}",
       "y = MaxRoiPool<pooled_shape=[1, 2]>(x, r)", "float32[1,1,1,2] 6 5"},
  });
}

TEST(Operators, PadAndSliceBeyondTheEdge) {
  ExpectOutcomes({
      {21, "int32[3] x = {1, 2, 3}, int64[2] p = {5, 0}", "y = Pad<mode=\"reflect\">(x, p)",
       "int32[8] 2 1 2 3 2 1 2 3"},
      {21, "int32[3] x = {1, 2, 3}, int64[2] p = {-1, 3}", "y = Pad<mode=\"wrap\">(x, p)",
       "int32[5] 2 3 2 3 2"},
      {21, R"(string[1] x = {"a"}, int64[2] p = {1, 0})", "y = Pad(x, p)", R"(string[2] "" "a")"},
      {21, "int32[3] x = {1, 2, 3}, int64[1] s = {9}, int64[1] low = {-9223372036854775808}",
       R"(y = Slice(x, s, low, "", low))", "int32[1] 3"},
  });
}

TEST(Operators, TakeEmptyTensors) {
  constexpr std::string_view kEmpty = "int32[2,0] x = {}, int32[0,1] w = {}, int64[1] one = {1}";
  ExpectOutcomes({
      {21, kEmpty, "y = MatMul(x, w)", "int32[2,1] 0 0"},
      {21, kEmpty, "y = ReduceMax(x, one)", "int32[2,1] -2147483648 -2147483648"},
      {21, kEmpty, "y = ReduceProd<keepdims=0>(x)", "int32[] 1"},
      {21, kEmpty, "y = Concat<axis=-2>(x, x)", "int32[4,0]"},
      {21, kEmpty, "y = NonZero(x)", "int64[2,0]"},
      {21, "float[0,1,3] x = {}, float[1,1,2] w = {1, 1}", "y = Conv(x, w)", "float32[0,1,2]"},
      {21, "float[2] x = {-3, 4}", "y = ReduceL1<noop_with_empty_axes=1>(x)", "float32[2] 3 4"},
  });
}

TEST(Operators, MultiplyMatricesLargerThanABlock) {
  constexpr int64_t kRows = 5;
  constexpr int64_t kDepth = 131;
  constexpr int64_t kColumns = 259;
  Tensor a(DType::kFloat32, {kRows, kDepth});
  Tensor b(DType::kFloat32, {kColumns, kDepth});
  for (int64_t i = 0; i < a.size(); ++i) a.SetInt(i, i % 11 - 5);
  for (int64_t i = 0; i < b.size(); ++i) b.SetInt(i, i % 13 - 6);
  Tensor expected(DType::kFloat32, {kRows, kColumns});
  for (int64_t i = 0; i < expected.size(); ++i) {
    int64_t sum = 0;
    for (int64_t k = 0; k < kDepth; ++k) {
      sum += a.GetInt(i / kColumns * kDepth + k) * b.GetInt(i % kColumns * kDepth + k);
    }
    expected.SetInt(i, sum);
  }
  const Model model = ModelOf(21, "(a, b) => (y) { y = Gemm<transB=1>(a, b) }");
  EXPECT_EQ(Evaluate(model.graph(), std::vector<Value>{a, b})[0], Value(expected));
}

TEST(Operators, RecurInBothDirectionsOverShortSequences) {
  ExpectOutcomes({
      // h = x + 2h, over the first two of three steps.
      {22,
       "float[3,1,1] x = {1, 10, 100}, float[2,1,1] w = {1, 1}, float[2,1,1] r = {2, 2},"
       " int32[1] n = {2}",
       R"(y, h = RNN<direction="bidirectional", activations=["Relu", "relu"]>(x, w, r, "", n))",
       "float32[3,2,1,1] 1 21 12 10 0 0; float32[2,1,1] 12 21", "y, h"},
      // i = o = 0.25, f = 1 - i, and the candidate is clipped to 4: c = 0.75 * 2 + 0.25 * 4.
      {22,
       "float[1,1,1] x = {1}, float[1,4,1] w = {0.5, 0.5, 9, 9}, float[1,4,1] r = {0, 0, 0, 0},"
       " float[1,1,1] c0 = {2}",
       R"(y, h, c = LSTM<activations=["Affine", "Relu", "Relu"], activation_alpha=[0.5], clip=4.0,
                         input_forget=1>(x, w, r, "", "", "", c0))",
       "float32[1,1,1] 0.625; float32[1,1,1] 2.5", "h, c"},
  });
}

TEST(Operators, RunSubgraphs) {
  ExpectOutcomes({
      // The loop is the last to read `step`, and only from inside its body.
      {21, "int64 one = {1}, int64 limit = {5}, bool yes = {1}",
       R"(step = Add(one, one)
          last, y = Loop<body = b (i, c, v) => (more, next, i) {
            next = Add(v, step)
            more = Less(next, limit)
          }>("", yes, one))",
       "int64[] 5; int64[2] 0 1", "last, y"},
      {21, "int64 n = {2}", R"(y = Loop<body = b (i, c) => (stop, i) { stop = Xor(c, c) }>(n, ""))",
       "int64[2] 0 1"},
      {21, "int64 n = {0}, float[2] x = {1, 2}",
       R"(y = Loop<body = b (int64 i, bool c) => (c, e) { e = Neg(x) }>(n, ""))", "float32[0,2]"},
      {21, "float[2,2] x = {1, 2, 3, 4}",
       R"(y = Scan<num_scan_inputs=1, scan_input_axes=[-1], scan_input_directions=[1],
                   scan_output_axes=[1], body = b (e) => (n) { n = Neg(e) }>(x))",
       "float32[2,2] -2 -1 -4 -3"},
      {8, "int64[2] n = {1, 2}, float[2] s = {0, 0}, float[2,2] x = {1, 2, 3, 4}",
       "t, y = Scan<num_scan_inputs=1, body = b (v, e) => (w, w) { w = Add(v, e) }>(n, s, x)",
       "float32[2] 1 7; float32[2,2] 1 0 3 7", "t, y"},
      {21, "float x = {2049}",
       R"(s = SequenceConstruct(x)
          t = SequenceMap<body = b (e) => (r) { h = Cast<to=10>(e) r = Cast<to=1>(h) }>(s)
          y = ConcatFromSequence<axis=0, new_axis=1>(t))",
       "float32[1] 2048"},
  });
}

TEST(Operators, AttendCausallyInDouble) {
  ExpectOutcomes({{23, "double[1,1,2,1] q = {0, 0}, double[1,1,2,1] v = {2, 4}",
                   "y, k, p, w = Attention<is_causal=1, qk_matmul_output_mode=3, "
                   "softmax_precision=1>(q, q, v)",
                   "float64[1,1,2,1] 2 3; float64[1,1,2,2] 1 0 0.5 0.5", "y, w"}});
}

TEST(Operators, AttendWithinAWindow) {
  constexpr std::string_view kSixKeys =
      "float[1,1,4,1] q = {0, 0, 0, 0}, float[1,1,6,1] v = {0, 6, 12, 18, 24, 30}, int64[1] n = "
      "{5}";
  ExpectOutcomes({
      {25, kSixKeys, "y = Attention<left_window_size=2, right_window_size=1>(q, v, v)",
       "float32[1,1,4,1] 3 6 9 15"},
      {25, kSixKeys, R"(y = Attention<left_window_size=0, is_causal=1>(q, v, v, "", "", "", n))",
       "float32[1,1,4,1] 6 12 18 24"},
      {25, kSixKeys, "y = Attention<left_window_size=0>(v, q, q)", "float32[1,1,6,1] 0 0 0 0 0 0"},
      {25, kSixKeys, "y = Attention<left_window_size=-2>(q, v, v)",
       "invalid: Attention -> 'y': the size of a window is below -1"},
  });
}

TEST(Operators, BroadcastAnAttentionMaskUntilItIsPadded) {
  constexpr std::string_view kTwoKeys =
      "float[1,1,2,1] q = {0, 0}, float[1,1,2,1] v = {2, 4}, float[2,1] m = {0, 0}, bool all = {1}";
  ExpectOutcomes({
      {23, kTwoKeys, "y = Attention(q, q, v, m)", "float32[1,1,2,1] 3 3"},
      {24, kTwoKeys, "y = Attention(q, q, v, m)", "float32[1,1,2,1] 2 2"},
      {24, kTwoKeys, "y = Attention(q, q, v, all)", "float32[1,1,2,1] 3 3"},
  });
}

TEST(Operators, ReadPatternsAsRe2Does) {
  const auto matches = [](const std::string& pattern, const std::string& text) {
    const Node node{.op = "RegexFullMatch",
                    .inputs = {"x"},
                    .outputs = {"y"},
                    .attributes = {{"pattern", pattern}},
                    .opset = 20};
    const Value x = Tensor::FromStrings({}, {text});
    return RunNode(node, {&x, 1})[0].tensor().GetInt(0) != 0;
  };
  EXPECT_TRUE(matches("[a:].", ":\r"));
  EXPECT_TRUE(matches("[[:digit:].]+.", "1.\r"));
  EXPECT_FALSE(matches("[[:digit:].]", "x"));
  for (const char* space : {R"(\s)", R"([x\s])", R"([^\S])"}) {
    EXPECT_TRUE(matches(StrCat(space, "+"), " \t\n\f\r")) << space;
    EXPECT_FALSE(matches(space, "\v")) << space;
  }
  EXPECT_TRUE(matches(R"(\S\S)", "a\v"));

  EXPECT_TRUE(matches(R"(\pL+\p{Greek})", "éaλ"));
  EXPECT_FALSE(matches(R"(\pL)", "1"));
  EXPECT_TRUE(matches(R"(\C\C)", "é"));
  EXPECT_TRUE(matches("(?i)école", "ÉCOLE"));
  EXPECT_TRUE(matches(R"(\Qa.*\E)", "a.*"));
  EXPECT_FALSE(matches(R"(\Qa.*\E)", "abc"));
  EXPECT_TRUE(matches(std::string(3000, 'a'), std::string(3000, 'a')));
  // A byte that is not UTF-8 is no character.
  EXPECT_FALSE(matches(".", "\xff"));
  EXPECT_TRUE(matches(R"(\C)", "\xff"));

  EXPECT_ERROR(matches("(a", "a"), kInvalidInput, "the pattern is not valid: missing )");
  EXPECT_ERROR(matches("a(?=b)", "a"), kInvalidInput, "the pattern is not valid");
  EXPECT_ERROR(matches("\xff", "a"), kInvalidInput, "invalid UTF-8");
}

TEST(Operators, SeeCharactersAndNotBytes) {
  ExpectOutcomes({
      {21, R"(string[2] x = {"é€", "abc"})", R"(y = RegexFullMatch<pattern="..">(x))",
       "bool[2] true false"},
      {21, R"(string[2] x = {"é€a", "Ü"})",
       R"(y = StringNormalizer<case_change_action="UPPER", stopwords=["ü"]>(x))",
       R"(string[1] "É€A")"},
  });
}

TEST(Operators, MatchALongTextWithoutRecursion) {
  const Model model = ModelOf(21, R"((x) => (y) { y = RegexFullMatch<pattern="(a|b)*">(x) })");
  const Value text = Tensor::FromStrings({}, {std::string(200000, 'a')});
  EXPECT_EQ(Spell(Evaluate(model.graph(), {&text, 1})), "bool[] true");
}

}  // namespace
}  // namespace assay::reference
