// What the oracle, its bounds and the faker make of ONNX Runtime's operators.
#include <gmock/gmock.h>

#include <cmath>

#include "assay/backends/reference/bounds/derive.h"
#include "assay/backends/reference/interpreter.h"
#include "assay/backends/reference/rounded_run.h"
#include "assay/base/error.h"
#include "assay/contrib/definition.h"
#include "assay/faker/graphs/graph_faker.h"
#include "assay/faker/random_inputs.h"
#include "assay/onnx/full_check.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::Lt;
using ::testing::StartsWith;

Model Parse(const std::string& graph) {
  return Model::FromText(R"(<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]> g )" +
                         graph);
}

// The node is of ONNX Runtime's domain, and reads only these constants.
Graph OneNode(const std::string& constants, const std::string& node) {
  return Parse(StrCat("() => (y) <", constants, "> { y = com.microsoft.", node, " }")).graph();
}

std::vector<double> Result(const std::string& constants, const std::string& node) {
  return reference::Evaluate(OneNode(constants, node))[0].tensor().ToDoubles();
}

std::string Refusal(const std::string& constants, const std::string& node) {
  try {
    Result(constants, node);
  } catch (const Error& error) {
    return StrCat(error.kind() == ErrorKind::kUnsupported    ? "unsupported: "
                  : error.kind() == ErrorKind::kInvalidInput ? "invalid: "
                                                             : "other: ",
                  error.what());
  }
  return "none";
}

std::optional<reference::DerivedBounds> Derive(const Graph& graph,
                                               const std::vector<Value>& inputs = {}) {
  Host host;
  return reference::DeriveBounds(graph, inputs, {}, {}, {}, host);
}

// The weights are 1, 2 and 15, before their zero point.
constexpr char kFourBits[] =
    "float[1,3] a = {1, 10, 127}, uint8[1,1,8] b = {33, 15, 0, 0, 0, 0, 0, 0}, float[1] s = {0.5},"
    "uint8[1] z = {241}";

// The queries are zero, so each gets the mean of the values that it sees.
constexpr char kOneHead[] =
    "float[1,1,1] q = {0}, float[1,1,1] v = {6}, float[1,1,3,1] cache = {1, 2, 99},"
    "int32[1] two = {2}, int32[1] three = {3}, int32[1] four = {4}, int32[1] five = {5},"
    "float[1] sink = {0}";

TEST(Contrib, UnpacksTheLowBitsFirst) {
  EXPECT_THAT(Result(kFourBits, "MatMulNBits<K=3, N=1, block_size=16>(a, b, s)"),
              ElementsAre((-7 - 6 * 10 + 7 * 127) * 0.5));
  EXPECT_THAT(Result(kFourBits, "MatMulNBits<K=3, N=1, block_size=16>(a, b, s, z)"),
              ElementsAre((10 + 14 * 127) * 0.5));
}

TEST(Contrib, GroupQueryAttentionSeesOnlyThePastThatItIsToldOf) {
  const auto attend = [](const std::string& attributes, const std::string& more) {
    return Result(kOneHead, StrCat("GroupQueryAttention<num_heads=1, kv_num_heads=1", attributes,
                                   ">(q, q, v, cache, cache, two, three", more, ")"));
  };
  EXPECT_THAT(attend("", ""), ElementsAre(3));
  EXPECT_THAT(attend(", local_window_size=2", ""), ElementsAre(4));
  EXPECT_THAT(attend("", R"(, "", "", "", "", sink)"), ElementsAre(2.25));
}

TEST(Contrib, AMalformedNodeIsAnErrorThatSaysWhy) {
  const std::pair<const char*, const char*> kMatMulCases[] = {
      {"MatMulNBits<N=1, block_size=16>(a, b, s)", "it lacks the attribute 'K'"},
      {"MatMulNBits<K=3.0, N=1, block_size=16>(a, b, s)", "attribute 'K' has the wrong type"},
      {"MatMulNBits<K=3, N=1, block_size=16>(a, b)", "it lacks the input 'scales'"},
      {"MatMulNBits<K=3, N=1, block_size=16>(a, s, s)", "must be a tensor of uint8"},
      {"MatMulNBits<K=3, N=2, block_size=16>(a, b, s)",
       "input 'B' is uint8[1,1,8], but must be uint8[2,1,8]"},
      {"MatMulNBits<K=4, N=1, block_size=16>(a, b, s)", "its last axis must have the size K, 4"},
      {"MatMulNBits<K=3, N=1, block_size=24>(a, b, s)", "must be a power of two"},
      {"MatMulNBits<K=3, N=-1, block_size=16>(a, b, s)", "must be a positive size"},
      {"MatMulNBits<K=3, N=1, block_size=16>(a, b, a)", "its number of elements must be 1"},
      {"FusedGemm<activation=\"Elu\", transB=1>(a, a)", "lacks the attribute 'activation_alpha'"},
      {"QLinearConcat<axis=0>(s, z, z, s)", "its scale and its zero point"}};
  for (const auto& [node, why] : kMatMulCases)
    EXPECT_THAT(Refusal(kFourBits, node), AllOf(StartsWith("invalid: com.micro"), HasSubstr(why)));
  const std::pair<const char*, const char*> kAttentionCases[] = {
      {"<num_heads=3, kv_num_heads=2>(q, q, v, cache, cache, two, three)", "into 2 groups"},
      {"<num_heads=2, kv_num_heads=1>(q, q, v, cache, cache, two, three)", "into 2 heads"},
      {"<num_heads=1, kv_num_heads=1, do_rotary=1>(q, q, v, cache, cache, two, three)",
       "it lacks 'cos_cache'"},
      {"<num_heads=1, kv_num_heads=1>(q, q, v, cache, cache, three, three)",
       "check that seqlens_k is below total_sequence_length"},
      {"<num_heads=1, kv_num_heads=1>(q, q, v, cache, cache, four, five)",
       "check that the cache has the past that seqlens_k implies"}};
  for (const auto& [call, why] : kAttentionCases) {
    EXPECT_THAT(Refusal(kOneHead, StrCat("GroupQueryAttention", call)),
                AllOf(StartsWith("invalid: com.micro"), HasSubstr(why)));
  }
}

TEST(Contrib, WhatABodyLacksIsUnsupportedByName) {
  const std::pair<const char*, const char*> kCases[] = {
      {"Gelu<knee=1>(q)", "attribute 'knee' of com.microsoft::Gelu"},
      {"Gelu(q, q)", "input 1 of com.microsoft::Gelu"},
      {"FusedConv<activation=\"Mish\">(q, q)", "activation 'Mish' of com.microsoft::FusedConv"},
      {"Attention<num_heads=1, do_rotary=1>(q, q)", "attribute 'do_rotary' of"},
      {R"(MultiHeadAttention<num_heads=1>(q, q, v, "", "", "", "", "", two))",
       "input 'past_sequence_length' of"},
      {"GroupQueryAttention<num_heads=1, kv_num_heads=1, qk_output=1>(q, q, v, cache, cache, two, "
       "three)",
       "attribute 'qk_output' of"}};
  for (const auto& [node, what] : kCases)
    EXPECT_THAT(Refusal(kOneHead, node), AllOf(StartsWith("unsupported: "), HasSubstr(what)));
}

TEST(Contrib, EachOperatorHasDerivedBounds) {
  constexpr int kGraphs = 10;
  for (const contrib::Definition& definition : contrib::AllDefinitions()) {
    if (definition.standard_from > 0) continue;
    const std::string op = Node{.op = definition.op, .domain = definition.domain}.qualified_op();
    int derived = 0;
    for (uint64_t seed = 0; seed < kGraphs; ++seed) {
      const FakeCase made = InventGraph({.seed = seed, .evaluate = reference::Evaluate},
                                        {{{"nodes", "1"}, {"ops", op}}});
      derived += Derive(made.model.graph(), made.inputs) ? 1 : 0;
    }
    // A sum that may overflow has no formula.
    EXPECT_GE(derived, kGraphs - 1) << op;
  }
}

TEST(Contrib, AnAccuracyLevelAllowsWhatItStates) {
  const auto graph_at = [](int level) {
    return OneNode(kFourBits, StrCat("MatMulNBits<K=3, N=1, block_size=16, accuracy_level=", level,
                                     ">(a, b, s, z)"));
  };
  const auto allowed = [&](int level) {
    const reference::Bounds y = Derive(graph_at(level)).value().outputs[0];
    return y.high.GetDouble(0) - y.exact.GetDouble(0);
  };
  // The terms are 5 and 889, from the weights 0.5 and 7. A step of int8 is 1 here.
  EXPECT_LT(allowed(0), 1e-3);
  EXPECT_EQ(allowed(1), allowed(0));
  EXPECT_NEAR(allowed(2), 894 * 0x1p-11, 1e-3);
  EXPECT_NEAR(allowed(3), 894 * 0x1p-8, 1e-3);
  EXPECT_NEAR(allowed(4), 7.5 / 2, 1e-3);

  Host host;
  reference::Interpreter interpreter(graph_at(4), host);
  const double sampled =
      reference::RunRounded(interpreter, {}, 0, {}, {}, host)[0].tensor().GetDouble(0);
  EXPECT_THAT(std::fabs(sampled - 894), AllOf(Ge(1), Lt(allowed(4))));
}

TEST(Contrib, AFusedConvMayStartItsSumFromTheSummand) {
  const reference::Bounds y =
      Derive(OneNode("float[1,4,1] x = {1, 1, 1, 1}, float[1,4,1] w = {8, 8, -8, -7.5},"
                     "float[1,1,1] z = {20.000006}",
                     R"(FusedConv(x, w, "", z))"))
          .value()
          .outputs[0];
  float sum = 20.000006F;
  for (const float term : {8.0F, 8.0F, -8.0F, -7.5F}) sum += term;
  EXPECT_NE(sum, y.exact.GetDouble(0));
  EXPECT_THAT(sum, AllOf(Ge(y.low.GetDouble(0)), Le(y.high.GetDouble(0))));
  EXPECT_LT(y.high.GetDouble(0) - y.low.GetDouble(0), 2e-5);
}

TEST(Contrib, TheResultsForThePaddingOfAPromptHaveNoBound) {
  const auto has_bounds = [](int last) {
    return Derive(OneNode(StrCat("float[1,2,1] q = {1, 2}, int32 total = {2}, int32[1] last = {",
                                 last, "}"),
                          R"(GroupQueryAttention<num_heads=1, kv_num_heads=1>(q, q, q, "", "",
                             last, total))"))
        .has_value();
  };
  EXPECT_TRUE(has_bounds(1));
  EXPECT_FALSE(has_bounds(0));
}

TEST(Contrib, OnnxsCheckerPassesOverThoseOfTheDefaultDomain) {
  const auto model = [](const char* op) {
    return Parse(StrCat("(float[2] x) => (float[2] y) { y = ", op, "(x, x) }"));
  };
  EXPECT_NO_THROW(FullCheck(model("SimplifiedLayerNormalization")));
  EXPECT_THROW(FullCheck(model("ComplicatedLayerNormalization")), Error);
}

std::vector<Value> FakeInputs(const std::string& graph) {
  const Model model = Parse(graph);
  return FakeRandomInputs(
      {.model = model, .inputs = std::vector<std::optional<Value>>(model.graph().inputs.size())},
      {});
}

TEST(Contrib, FakedIndicesAndMasksSuitTheirPorts) {
  const std::vector<Value> inputs = FakeInputs(R"(
    (int32[b,s] i, int32[b,s] m, float[5,2] words, float[64,2] places, float[2] gain) => (y) {
      y = com.microsoft.EmbedLayerNormalization(i, "", words, places, "", gain, gain, m) })");
  EXPECT_THAT(inputs[0].tensor().ToInts(),
              AllOf(Each(AllOf(Ge(0), Lt(5))), ::testing::Contains(4)));
  EXPECT_THAT(inputs[1].tensor().ToInts(),
              AllOf(Each(AllOf(Ge(0), Lt(2))), ::testing::Contains(0)));
}

TEST(Contrib, FakedLengthsFitTheCache) {
  const auto lengths = [](const std::string& cache, const std::string& present) {
    const std::vector<Value> inputs = FakeInputs(
        StrCat("(int32[2] last, int32 total, float[2,s,8] q, float[2,1,", cache,
               ",8] past) => (y, float[2,1,", present,
               ",8] k) { y, k = com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>(",
               "q, q, q, past, past, last, total) }"));
    return Dims{inputs[0].tensor().GetInt(1), inputs[1].tensor().GetInt(0),
                inputs[2].tensor().dims()[1], inputs[3].tensor().dims()[2]};
  };
  EXPECT_THAT(lengths("p", "t"), ElementsAre(15, 16, 1, 15));
  EXPECT_THAT(lengths("32", "32"), ElementsAre(31, 32, 1, 32));
}

}  // namespace
}  // namespace assay
