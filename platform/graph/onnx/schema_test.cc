#include "assay/onnx/schema.h"

#include "assay/base/expect_error.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/model.h"
#include "assay/onnx/randomness.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

Graph Parse(const std::string& text) {
  return Model::FromText(R"(<ir_version: 10, opset_import: ["": 21, "my": 1]>)" + text).graph();
}

// Knows my::Twice, which doubles the length of a vector.
class TwiceHost : public Host {
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override {
    if (name != "my::Twice") return nullptr;
    return std::make_shared<Operator>(Operator{.infer = [](const Graph& node, Host&) {
      const Type input = node.TypeOf(node.inputs[0]);
      return std::vector{Type::Of(input.dtype, {2 * input.dims()[0]})};
    }});
  }
};

std::string Inferred(const std::string& text, const std::string& value) {
  Graph graph = Parse(text);
  TwiceHost host;
  InferTypes(graph, host);
  EXPECT_FALSE(InferTypes(graph, host)) << "there is nothing left to learn";
  return ToString(graph.TypeOf(value));
}

TEST(Verify, NamesTheNodeAndItsFault) {
  const auto verify = [](const std::string& nodes) {
    Verify(Parse("g (float x) => (float y) {" + nodes + "}"));
  };
  EXPECT_NO_THROW(verify("y = my.Anything(x, x, x)"));
  EXPECT_ERROR(verify("y = Neg(t) t = Neg(x)"), kInvalidInput,
               "Neg -> 'y': it reads 't', which nothing before it defines");
  EXPECT_ERROR(verify("y = Neg(x) y = Abs(x)"), kInvalidInput, "'y' is defined twice");
  EXPECT_ERROR(verify("z = Neg(x)"), kInvalidInput, "nothing defines the output 'y'");
  EXPECT_ERROR(verify("y = Add(x)"), kInvalidInput, "input size 1");
  EXPECT_ERROR(verify("y = Neg<axis = 1>(x)"), kInvalidInput, "Unrecognized attribute: axis");
}

TEST(Schema, FollowsTheNodesOwnOpset) {
  Node softmax{.op = "Softmax", .opset = 12};
  EXPECT_EQ(SinceVersion(softmax), 11);
  AddDefaultAttributes(softmax);
  EXPECT_EQ(softmax.Get<int64_t>("axis"), 1);
  EXPECT_EQ(SinceVersion({.op = "Softmax", .opset = 28}), 13);
  EXPECT_FALSE(SinceVersion({.op = "Softmax", .opset = 29}));
}

TEST(Schema, AFunctionBodyHasTheCallsAttributes) {
  const Node elu{
      .op = "Elu", .inputs = {"x"}, .outputs = {"y"}, .attributes = {{"alpha", 2.5F}}, .opset = 21};
  EXPECT_THAT(ToString(FunctionBody(elu, {}).value()), HasSubstr("Constant(value_float=2.5)"));
  EXPECT_FALSE(FunctionBody({.op = "Add", .opset = 21}, {}));
}

TEST(Inference, KeepsSymbolsAndReadsConstants) {
  EXPECT_EQ(Inferred("g (float[n, 3] x, float[3, 5] w) => () { y = MatMul(x, w) }", "y"),
            "float32[n,5]");
  EXPECT_EQ(
      Inferred("g (int8[6] x) => () { s = Constant<value_ints = [-1, 2]>() y = Reshape(x, s) }",
               "y"),
      "int8[3,2]");
  EXPECT_EQ(Inferred("g (float[2] x) => () { t = my.Unknown(x) y = Neg(t) }", "y"), "?");
}

TEST(Inference, AsksTheHostAlsoInsideSubgraphs) {
  EXPECT_EQ(Inferred(R"(g (float[2] x, bool c) => () {
                          y = If(c) <then_branch = a () => (t) { t = my.Twice(x) },
                                     else_branch = b () => (u) { u = Concat<axis = 0>(x, x) }> })",
                     "y"),
            "float32[4]");
}

TEST(Inference, RejectsWhatBreaksTheRules) {
  EXPECT_ERROR(Inferred("g (float[2] x, float[3] z) => () { y = Add(x, z) }", "y"), kInvalidInput,
               "Add -> 'y'");
  EXPECT_ERROR(Inferred("g (float[2] x, int8[2] z) => () { y = Add(x, z) }", "y"), kInvalidInput,
               "inconsistent type");
  EXPECT_ERROR(Inferred("g (float[2] x) => (float[3] y) { y = Neg(x) }", "y"), kInvalidInput,
               "'y' is declared as float32[3] but is float32[2]");
}

TEST(Randomness, SpreadsOnlyDownstreamOfADraw) {
  const Graph graph = Parse(R"(g (float[2] x, bool training) => () {
      r = RandomNormalLike(x)  a = Add(r, x)  b = Neg(x)  d = Dropout(x, , training) })");
  const auto flag = [](int on) {
    return KnownValues{{"training", Tensor::FromInts(DType::kBool, {}, {on})}};
  };
  EXPECT_THAT(RandomValues(graph, flag(0)),
              ElementsAre(Pair("a", "RandomNormalLike"), Pair("r", "RandomNormalLike")));
  EXPECT_TRUE(RandomValues(graph, flag(1)).contains("d"));
}

TEST(Randomness, ASubgraphSeesTheFlagOfAnOuterGraph) {
  Graph graph = Parse(R"(g (float[2] x, bool c) => (float[2] y) <bool training = {0}> {
      y = If(c) <then_branch = a () => (float[2] p) { p = Dropout(x, , training) },
                 else_branch = b () => (float[2] q) { q = Neg(x) }> })");
  EXPECT_TRUE(RandomValues(graph, {}).empty());
  graph.constants["training"] = Tensor::FromInts(DType::kBool, {}, {1});
  EXPECT_TRUE(RandomValues(graph, {}).contains("y"));
}

}  // namespace
}  // namespace assay
