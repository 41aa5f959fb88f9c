#include "assay/faker/graphs/graph_faker.h"

#include <cmath>
#include <set>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/expect_error.h"
#include "assay/faker/graphs/recipe_interpreter.h"
#include "assay/faker/graphs/signatures.h"
#include "assay/faker/graphs/specified_results.h"
#include "assay/ir/edges.h"
#include "assay/onnx/full_check.h"

namespace assay::graphs {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

InventRequest RequestFor(uint64_t seed, std::optional<FakeCase> base = {}) {
  return {seed, std::move(base), [](const Graph& graph, std::span<const Value> inputs) {
            return reference::Evaluate(graph, inputs);
          }};
}

FakeCase Invent(uint64_t seed, std::map<std::string, std::string> options = {}) {
  return InventGraph(RequestFor(seed), {std::move(options)});
}

Model Parse(const std::string& graph, int opset = 21) {
  return Model::FromText(StrCat(R"(<ir_version: 10, opset_import: ["": )", opset, "]> g ", graph));
}

// Checks the case, and returns whether its outputs are finite.
bool IsValidAndFinite(const FakeCase& made) {
  const Graph& graph = made.model.graph();
  FullCheck(made.model);
  const std::vector<Value> outputs = reference::Evaluate(graph, made.inputs);
  bool finite = true;
  for (size_t i = 0; i < outputs.size(); ++i) {
    EXPECT_TRUE(Conforms(outputs[i], graph.TypeOf(graph.outputs[i]))) << graph;
    if (outputs[i].is_tensor()) finite &= std::isfinite(Magnitude(outputs[i].tensor()));
  }
  return finite;
}

TEST(GraphFaker, GraphsAreValidFiniteAndVaried) {
  std::set<std::string> ops;
  std::set<int> opsets;
  int finite = 0;
  int symbolic = 0;
  int inner_outputs = 0;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    const FakeCase made = Invent(seed);
    const Graph& graph = made.model.graph();
    finite += IsValidAndFinite(made);
    EXPECT_GE(graph.nodes.size(), 10);
    EXPECT_LE(graph.nodes.size(), 15);
    for (const Node& node : graph.nodes) ops.insert(node.op);
    opsets.insert(graph.opsets.at(""));
    symbolic += !graph.inputs.empty() && !graph.TypeOf(graph.inputs[0]).is_static();
    inner_outputs += CountUses(graph).at(graph.outputs[0]) > 1;
  }
  EXPECT_GE(finite, 396);
  EXPECT_GE(ops.size(), 120);
  EXPECT_GE(opsets.size(), 12);
  EXPECT_GE(symbolic, 10);
  EXPECT_GE(inner_outputs, 10);
}

// ONNX demands this, but its checker does not.
TEST(GraphFaker, AFiltersScaleAndZeroPointHaveOneShape) {
  std::set<size_t> ranks;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const FakeCase made = Invent(seed, {{"ops", "QLinearConv"}, {"nodes", "1"}});
    const Graph& graph = made.model.graph();
    const Node& node = graph.nodes.back();
    const Dims dims = graph.TypeOf(node.inputs.at(4)).dims();
    EXPECT_EQ(graph.TypeOf(node.inputs.at(5)).dims(), dims) << graph;
    ranks.insert(dims.size());
  }
  EXPECT_THAT(ranks, ElementsAre(0, 1));
}

TEST(GraphFaker, LargeGraphsStayFinite) {
  int finite = 0;
  for (uint64_t seed = 0; seed < 60; ++seed)
    finite += IsValidAndFinite(Invent(seed, {{"nodes", "30"}}));
  EXPECT_GE(finite, 57);
}

TEST(GraphFaker, TheSeedDecidesEverything) {
  EXPECT_EQ(Invent(7).model.bytes(), Invent(7).model.bytes());
  EXPECT_EQ(Invent(7).inputs, Invent(7).inputs);
  EXPECT_NE(Invent(7).model.bytes(), Invent(8).model.bytes());
}

TEST(GraphFaker, SweepsEveryOperator) {
  for (const Recipe& recipe : BuiltInRecipes().operators) {
    for (const std::string& op : recipe.names) {
      for (uint64_t seed = 0; seed < 4; ++seed) {
        SCOPED_TRACE(op);
        const FakeCase made = Invent(seed, {{"nodes", "1"}, {"ops", op}});
        ASSERT_EQ(made.model.graph().nodes.size(), 1);
        EXPECT_EQ(made.model.graph().nodes[0].qualified_op(), NodeOfOperator(op, 1).qualified_op());
        EXPECT_TRUE(IsValidAndFinite(made) ||
                    operators::RecordOf(NodeOfOperator(op, 1)).fuzzing.range >=
                        ValueRange::kInfinite);
      }
    }
  }
}

TEST(GraphFaker, EveryMotifCanBeApplied) {
  const InventRequest request = RequestFor(0);
  const Settings settings{.nodes = 10};
  RandomChoices random(1);
  for (const Recipe& motif : BuiltInRecipes().motifs) {
    int applied = 0;
    std::string reason;
    for (int attempt = 0; attempt < 30; ++attempt) {
      try {
        GrowingGraph growing(request, settings, 21);
        ApplyRecipe({motif, "", DType::kFloat32, true}, growing, random);
        growing.Finish(random);
        ++applied;
      } catch (const Error&) {
        reason = ReasonForGivingUp();
      }
    }
    EXPECT_GE(applied, 5) << motif.names[0] << ": " << reason;
  }
}

TEST(GraphFaker, ASweepReachesTheEdges) {
  std::set<int64_t> sizes;
  std::set<std::string> elements;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    for (const Value& input :
         Invent(seed, {{"nodes", "1"}, {"ops", "Neg"}, {"dtypes", "float32+int64"}}).inputs) {
      const Tensor& tensor = input.tensor();
      sizes.insert(tensor.dims().begin(), tensor.dims().end());
      for (int64_t i = 0; i < std::min<int64_t>(tensor.size(), 40); ++i)
        elements.insert(ElementToString(tensor, i));
    }
  }
  EXPECT_THAT(sizes, IsSupersetOf({0, 1, 7, 8, 9, 15, 16, 17, 31, 33, 63, 65}));
  EXPECT_GT(*sizes.rbegin(), 1000);
  for (const char* edge : {"-0", "2.5", "1e-45", "inf", "nan", "16777217", "9223372036854775807"})
    EXPECT_TRUE(elements.contains(edge)) << edge;
  EXPECT_FALSE(elements.contains("-9223372036854775808")) << "its negation overflows";
}

TEST(GraphFaker, KeepsToTheOperatorsAndTypes) {
  std::set<std::string> ops;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    const FakeCase made = Invent(seed, {{"ops", "Add+MatMul+Relu"}, {"dtypes", "float16"}});
    for (const Node& node : made.model.graph().nodes) ops.insert(node.op);
    for (const auto& [name, type] : made.model.graph().types)
      EXPECT_EQ(type.dtype, DType::kFloat16);
  }
  EXPECT_THAT(ops, ElementsAre("Add", "MatMul", "Relu"));
}

TEST(GraphFaker, KeepsToTheOperatorsThatTheOracleHas) {
  for (const char* nodes : {"1", "10"}) {
    for (uint64_t seed = 0; seed < 5; ++seed) {
      InventRequest request = RequestFor(seed);
      request.evaluate = [](const Graph& graph, std::span<const Value> inputs) {
        for (const Node& node : graph.nodes) {
          if (node.op != "Neg") throw Unsupported("operator ", node.op);
        }
        return reference::Evaluate(graph, inputs);
      };
      const FakeCase made = InventGraph(request, {{{"ops", "Neg+Abs+Relu"}, {"nodes", nodes}}});
      for (const Node& node : made.model.graph().nodes) EXPECT_EQ(node.op, "Neg");
    }
  }
}

TEST(GraphFaker, RefusesBadOptions) {
  EXPECT_ERROR(Invent(0, {{"ops", "Add+Reluu"}}), kInvalidInput, "did you mean 'Relu'?");
  EXPECT_ERROR(Invent(0, {{"dtypes", "flaot32"}}), kInvalidInput, "did you mean 'float32'?");
  EXPECT_ERROR(Invent(0, {{"nodes", "0"}}), kInvalidInput, "nodes must be from 1");
  EXPECT_ERROR(Invent(0, {{"nodes", "1"}, {"ops", "Sin"}, {"dtypes", "int8"}}), kInvalidInput,
               "no graph can be made of these operators and dtypes: no input of Sin takes int8");
  EXPECT_ERROR(Invent(0, {{"ops", "StringConcat"}}), kInvalidInput, "no recipe for StringConcat");
}

TEST(GraphFaker, MutatesACaseAndKeepsItsInputs) {
  const FakeCase base{Parse(R"((float[n, 2] x) => (float[n, 2] y) <float[2] b = {1, 2}> {
                                 s = Add(x, b)  t = Softmax(s)  y = Mul(t, x) })"),
                      {Tensor::FromDoubles(DType::kFloat32, {2, 2}, {1, -2, 3, 0.5})}};
  std::set<std::string> mutants;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const FakeCase made = InventGraph(RequestFor(seed, base), {});
    EXPECT_TRUE(IsValidAndFinite(made));
    EXPECT_NE(made.model.graph(), base.model.graph());
    EXPECT_EQ(made.inputs.at(0), base.inputs[0]);
    EXPECT_EQ(ToString(made.model.graph().TypeOf("x")), "float32[n,2]");
    EXPECT_EQ(made.model.graph().outputs.at(0), "y");
    mutants.insert(made.model.bytes());
  }
  EXPECT_GE(mutants.size(), 60);
}

TEST(GraphFaker, GrowsACaseThatHasNothingToChange) {
  const FakeCase base{Parse("(seq(float[1]) x) => (seq(float[1]) y) { y = Identity(x) }"),
                      {TensorList{Tensor(DType::kFloat32, {1})}}};
  for (uint64_t seed = 0; seed < 20; ++seed)
    EXPECT_GT(InventGraph(RequestFor(seed, base), {}).model.graph().nodes.size(), 1);
}

TEST(GraphFaker, ACaseThatOnnxRefusesIsUnsupported) {
  const FakeCase base{Parse("(bool x) => (bool y) { a = Sin(x)  y = Not(x) }"),
                      {Tensor(DType::kBool, {})}};
  InventRequest request = RequestFor(0, base);
  request.evaluate = [&](const Graph&, std::span<const Value>) { return base.inputs; };
  EXPECT_ERROR(InventGraph(request, {{{"ops", "Not"}, {"dtypes", "bool"}}}), kUnsupported,
               "no valid mutation");
}

// Returns why a growing graph refuses the one node of the graph, or "" if it takes it.
std::string ReasonForRefusing(const std::string& constants, const std::string& node) {
  const Graph graph = Parse(StrCat("() => () <", constants, "> { y = ", node, " }")).graph();
  const InventRequest request = RequestFor(0);
  const Settings settings{.nodes = 1};
  GrowingGraph growing(request, settings, 21);
  Node added = graph.nodes[0];
  for (std::string& input : added.inputs) {
    if (!input.empty()) input = growing.AddConstant(graph.constants.at(input));
  }
  try {
    growing.Add(added);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(GraphFaker, KeepsAwayFromWhatOnnxLeavesOpen) {
  // The node is refused with the first constants, and taken with the second.
  const struct {
    const char *node, *open, *defined, *reason;
  } kCases[] = {
      {"Add(a, a)", "int8 a = {64}", "int8 a = {63}", "overflow"},
      {"ReduceSum(a)", "int32[3] a = {2000000000, 2000000000, -2000000000}", "int32[1] a = {9}",
       "overflow"},
      {"Cast<to = 3>(a)", "float a = {128}", "float a = {127.5}", "outside the new type"},
      {"Cast<to = 2>(a)", "float a = {-2}", "int32 a = {-2}", "outside the new type"},
      {"Cast<to = 2>(a)", "float a = {-0.5}", "float a = {0.5}", "low end"},
      {"Mod<fmod = 1>(a, a)", "int64 a = {9007199254740993}", "int64 a = {9007199254740992}",
       "no double holds"},
      {"Relu(a)", "float a = {nan}", "float a = {inf}", "an order"},
      {"BitShift<direction = \"LEFT\">(a, a)", "uint8 a = {8}", "uint8 a = {7}", "width"},
      {"Pow(a, a)", "int32 a = {-1}", "int32 a = {2}", "whole power"},
      {"ReduceMax(a)", "float[0] a = {}", "float[1] a = {1}", "elements"},
      {"ReduceMean(a)", "int32[2] a = {1, 2}", "float[2] a = {1, 2}", "floats"},
      {"DequantizeLinear(a, s, a)", "int32 a = {1}, float s = {1}", "int8 a = {1}, float s = {1}",
       "zero point"},
      {"DequantizeLinear(a, s)", "int8 a = {1}, float s = {0}", "int8 a = {1}, float s = {1}",
       "a scale is 0"},
      {"QuantizeLinear(a, a)", "int32 a = {0}", "int32 a = {1}", "positive scales"},
      {"ScatterElements(a, i, a)", "float[2] a = {1, 2}, int64[2] i = {1, -1}",
       "float[2] a = {1, 2}, int64[2] i = {1, -2}", "written once"},
      {"Resize(a, , , n)", "float[2] a = {1, 2}, int64[1] n = {3}",
       "float[2] a = {1, 2}, int64[1] n = {4}", "no tie"},
  };
  for (const auto& [node, open, defined, reason] : kCases) {
    EXPECT_THAT(ReasonForRefusing(open, node), HasSubstr(reason)) << node;
    EXPECT_EQ(ReasonForRefusing(defined, node), "") << node;
  }
}

}  // namespace
}  // namespace assay::graphs
