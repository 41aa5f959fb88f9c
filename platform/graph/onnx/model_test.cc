#include "assay/onnx/model.h"

#include <cfloat>

#include "assay/base/expect_error.h"
#include "assay/ir/writer.h"
#include "assay/onnx/value_io.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Graph Parse(const std::string& text) {
  return Model::FromText(R"(<ir_version: 10, opset_import: ["": 21, "my": 1]>)" + text).graph();
}

Tensor Sample(DType dtype) {
  if (dtype == DType::kString)
    return Tensor::FromStrings({3}, {"", std::string("a\0b", 3), "\xff"});
  return IsComplex(dtype) ? Tensor(dtype, {3}) : Tensor::FromInts(dtype, {3}, {1, -2, 1});
}

TEST(Model, KeepsItsOriginalBytes) {
  // An unknown field, which exporting again would lose.
  const std::string bytes =
      Model(Parse("g (float[1] x) => (float[1] y) { y = Neg(x) }")).bytes() + "\xf8\x7f\x01";
  const Model model = Model::FromBytes(bytes);
  EXPECT_EQ(model.graph().nodes.size(), 1);
  EXPECT_EQ(model.bytes(), bytes);
}

TEST(Model, ExportThenImportLosesNothing) {
  Graph graph = Parse(R"(
    g (float[n, ?, 3] x, seq(int8) s, optional(seq(bool[])) o, bool c) => (float[] y) {
      y = If(c) <then_branch = a () => (float[] t) { t = Clip(x, , x) },
                 else_branch = b () => (float[] u) { u = my.Op<f = 1.5, fs = [1.0], s = "a", ss = ["b"], is = [1]>(x) }>
    })");
  graph.nodes[0].metadata["format"] = "NC1HWC0";
  graph.nodes[0].attributes["type"] = Type{DType::kInt4, Shape{"k"}, true};
  graph.nodes[0].opset = 16;
  graph.metadata["owner"] = "me";
  for (const DType dtype : AllDTypes()) graph.constants[ToString(dtype)] = Sample(dtype);
  EXPECT_EQ(Model::FromBytes(Model(graph).bytes()).graph(), graph);
}

TEST(Model, LargeWeightsStayOutOfTheBytesAndAreNotCopied) {
  GraphWriter g;
  const Tensor weight(DType::kFloat32, {100'000});
  g.Output(g.Op("Neg", {g.Constant(weight, "w")}));
  const Model model(g.graph());
  EXPECT_LT(model.bytes().size(), 1000);
  EXPECT_EQ(Model::FromBytes(model.bytes(), model.weights()).graph().constants.at("w").data(),
            weight.data());
  EXPECT_EQ(Model::FromBytes(model.SelfContainedBytes()).graph(), g.graph());
  EXPECT_ERROR(Model::FromBytes(model.bytes()).graph(), kInvalidInput,
               "initializer 'w': its data is in an external file");
}

TEST(Model, AnInitializerIsNoInput) {
  const Graph graph = Parse("g (float[1] x, float16[2] w = {15360, 49152}) => (float[1] x) {}");
  EXPECT_THAT(graph.inputs, ElementsAre("x"));
  EXPECT_THAT(graph.constants.at("w").ToDoubles(), ElementsAre(1, -2));
}

TEST(Model, InlinesLocalFunctionsWithTheirDefaults) {
  const Graph graph = Parse(R"(
    g (float[1] x) => (float[1] z) { y = my.Outer<a = 3.0>(x)  z = my.Inner(y) }
    <domain: "my", opset_import: ["my": 1]>
    Outer <a> (in) => (out) { out = my.Inner<b: float = @a>(in) }
    <domain: "my", opset_import: ["": 21]>
    Inner <b: float = 2.0> (in) => (out) { out = Elu<alpha: float = @b>(in) })");
  EXPECT_THAT(ToString(graph), HasSubstr("y = Elu(x, alpha=3)\n  z: float32[1] = Elu(y, alpha=2)"));
}

TEST(Model, InlinedNodesHaveNamesOfTheirOwn) {
  const Graph graph = Parse(R"(
    g (float[1] x) => (float[1] z) { a = my.F(x)  b = my.F(a)  [neg] z = Neg(b) }
    <domain: "my", opset_import: ["": 21]>
    F (in) => (out) { [abs] t = Abs(in)  [neg] out = Neg(t) })");
  std::vector<std::string> names;
  for (const Node& node : graph.nodes) names.push_back(node.name);
  EXPECT_THAT(names, ElementsAre("abs", "neg_1", "abs_1", "neg_2", "neg"));
}

TEST(Model, SaysWhatIsWrong) {
  EXPECT_ERROR(Parse("g (float[1] x) => (float[1] y) {\n y = = }"), kInvalidInput, "line: 2");
  EXPECT_ERROR(Parse("g () => (float y) { y = other.Op() }"), kInvalidInput,
               "no opset is imported for other::Op");
  EXPECT_ERROR(Parse("g (float[3] w = {1.0}) => (float[3] w) {}"), kInvalidInput,
               "initializer 'w': float32[3] needs 12 bytes");
  EXPECT_ERROR(Parse("g (seq(seq(float)) m) => () {}"), kUnsupported,
               "value 'm': a sparse or nested");
  EXPECT_ERROR(Parse(R"(g (float x) => (float y) { y = my.F(x) }
                        <domain: "my", opset_import: ["my": 1]> F (a) => (b) { b = my.F(a) })"),
               kInvalidInput, "function F is recursive");
}

TEST(Model, EveryTruncationIsAnError) {
  GraphWriter g;
  g.Output(
      g.Op("Add", {g.Input("x", Type::Of(DType::kInt8, {3})), g.Constant(Sample(DType::kInt8))}));
  const std::string bytes = Model(g.graph()).bytes();
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_ERROR(Model::FromBytes(bytes.substr(0, size)).graph(), kInvalidInput, "truncated")
        << size;
  }
}

TEST(ValueIo, EveryKindOfValueSurvives) {
  const auto round_trip = [](const Value& value, const Type& type) {
    EXPECT_EQ(ParseValue(SerializeValue(value, "v", type), type), value);
  };
  for (const DType dtype : AllDTypes()) {
    round_trip(Sample(dtype), {dtype});
    round_trip(Tensor(dtype, {2, 0}), {dtype});
  }
  const Tensor tensor = Sample(DType::kInt32);
  round_trip(TensorList{tensor, tensor}, {.dtype = DType::kInt32, .sequence = true});
  round_trip(TensorList{}, {.dtype = DType::kInt32, .sequence = true, .optional = true});
  round_trip(tensor, {.dtype = DType::kInt32, .optional = true});
  round_trip(Value(), {.dtype = DType::kInt32, .optional = true});
  EXPECT_ERROR(ParseValue("\xff", {}), kInvalidInput, "not an ONNX tensor");
}

TEST(Model, TextLoadsAgainWhateverASubgraphIsCalled) {
  for (const char* name : {"torch-jit-export1", "float", "inf", "seq", "1e999", "模型"}) {
    GraphWriter writer;
    writer.Output(writer.Op("my::Op", {}, {{"body", Subgraph({.name = name})}}));
    EXPECT_NO_THROW(Model::FromText(Model(writer.graph()).ToText()).graph()) << name;
  }
}

TEST(Model, AGraphThatIsPassedToAFunctionMayCallIt) {
  const Graph graph = Parse(R"(
    g (bool c) => (y) { y = my.F<g = a () => (t) { t = my.F<g = b () => (u) { u = Not(c) }>(c) }>(c) }
    <domain: "my", opset_import: ["": 21]>
    F <g> (in) => (out) { out = If(in) <then_branch = @g, else_branch: graph = @g> })");
  int negations = 0;
  ForEachNode(graph, [&](const Node& node) { negations += node.op == "Not" ? 1 : 0; });
  EXPECT_EQ(negations, 4);
}

TEST(Model, TextKeepsEveryDigitOfEveryType) {
  for (const DType dtype : AllDTypes()) {
    GraphWriter writer;
    const Tensor tensor =
        dtype == DType::kString ? Tensor::FromStrings({2}, {"", "\"\\"})
        : IsComplex(dtype)
            ? Sample(dtype)
            : Tensor::FromDoubles(
                  dtype, {8}, {-1, 0.123456789012, 1, -1e-40, FLT_MIN, DBL_MIN, 3e-310, 5e-324});
    writer.Output(writer.Constant(tensor));
    writer.Output(writer.Constant(Tensor(dtype, {0})));
    writer.Output(writer.Op("Constant", {}, {{"value", tensor}}));
    writer.Output(writer.Op("Constant", {}, {{"value_float", 1.0000001F}}));
    writer.Output(writer.Op("Constant", {}, {{"value_floats", std::vector{2.0F, 1e-45F}}}));
    writer.Output(writer.Op("Constant", {}, {{"value_int", int64_t{7316522409999999999}}}));
    const Model model = Model::FromBytes(Model(writer.graph()).bytes());
    EXPECT_EQ(Model::FromText(model.ToText()).graph(), model.graph()) << model.ToText();
  }
}

}  // namespace
}  // namespace assay
