#include "assay/backends/reference/backend.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "assay/backends/reference/interpreter.h"
#include "assay/backends/reference/testing.h"
#include "assay/onnx/schema.h"

namespace assay::reference {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Property;
using ::testing::Throws;
using ::testing::ThrowsMessage;

class TestHost : public Host {
 public:
  void Log(LogLevel level, std::string_view source, std::string_view message) override {
    events.push_back(StrCat(level, " ", source, " ", message));
  }
  void BeginRange(std::string_view name) override { events.push_back(StrCat("begin ", name)); }
  void EndRange() override { events.emplace_back("end"); }
  bool WantsSnapshot(std::string_view /*phase*/) override { return true; }
  void Snapshot(std::string_view phase, const Graph& graph) override {
    events.push_back(StrCat(phase, " ", graph.nodes[0].op));
  }
  void Expose(std::string_view name, const Value& value) override {
    exposed.push_back(StrCat(name, " = ", Spell({&value, 1})));
  }
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override {
    const auto found = operators.find(std::string(name));
    return found == operators.end() ? nullptr : std::make_shared<Operator>(found->second);
  }

  std::vector<std::string> events;
  std::vector<std::string> exposed;
  std::map<std::string, Operator> operators;
};

std::vector<Value> Floats(const std::vector<double>& elements) {
  return {Tensor::FromDoubles(DType::kFloat32, {std::ssize(elements)}, elements)};
}

std::string CompileAndRun(const Model& model, const std::vector<double>& input, Host& host,
                          const CompileOptions& options = {}) {
  return Spell(MakeBackend()->Compile(model, options, host)->Run(Floats(input), host));
}

Operator KernelThatReturnsItsInput() {
  return {.kernel = [](const Graph&, std::span<const Value> inputs, Host&) {
    return std::vector<Value>{inputs[0]};
  }};
}

Operator ConverterTo(std::string_view graph) {
  return {.convert = [model = ModelOf(22, graph)](const Graph&, Host&) { return model.graph(); }};
}

TEST(Backend, ReportsToItsHost) {
  TestHost host;
  EXPECT_EQ(CompileAndRun(ModelOf(21, "(x) => (y) { y = Neg(x) }"), {1}, host), "float32[1] -1");
  EXPECT_THAT(host.events,
              ElementsAre("begin compile", "debug reference compiling 'example': 1 node",
                          "import Neg", "end", "begin run", "end"));
  EXPECT_THAT(host.exposed, ElementsAre());
}

TEST(Backend, RunsAgainOnNewDataAndLeavesItAlone) {
  Host host;
  const Model model = ModelOf(24, R"((float[N] x) => (y) <int64 zero = {0}> {
      s = CumSum(x, zero)
      y = Swish<alpha=0.0>(s)
  })");
  const auto executable = MakeBackend()->Compile(model, {}, host);
  const std::vector<Value> inputs = Floats({2, 4});
  const std::vector<Value> first = executable->Run(inputs, host);
  EXPECT_EQ(Spell(executable->Run(Floats({8, 8, 8}), host)), "float32[3] 4 8 12");
  EXPECT_EQ(Spell(first), "float32[2] 1 3");
  EXPECT_EQ(inputs, Floats({2, 4}));
}

TEST(Backend, RefusesInputsThatDoNotFit) {
  const Model model = ModelOf(21, "(float[2] x) => (y) { y = Neg(x) }");
  EXPECT_THAT([&] { Evaluate(model.graph(), Floats({1})); },
              ThrowsMessage<Error>(HasSubstr("input 'x' is float32[1] instead of float32[2]")));
  EXPECT_THAT([&] { Evaluate(model.graph()); },
              ThrowsMessage<Error>(HasSubstr("takes 1 inputs, not 0")));
}

TEST(Backend, RefusesAnOpsetThatIsTooNew) {
  Host host;
  const Model model = ModelOf(LatestOpset() + 1, "(x) => (y) { y = Neg(x) }");
  EXPECT_THAT([&] { MakeBackend()->Compile(model, {}, host); },
              Throws<Error>(Property(&Error::kind, ErrorKind::kUnsupported)));
}

TEST(Backend, ExposesRoundedValuesOfTheGraphItself) {
  TestHost host;
  const Model model = ModelOf(24, R"((x) => (y) <float one = {1}> {
      s = Add(x, one)
      d = Sub(s, x)
      y = Swish<alpha=0.0>(d)
  })");
  CompileAndRun(model, {16777216}, host, {.expose_values = true});
  EXPECT_THAT(host.exposed,
              ElementsAre("s = float32[1] 16777216", "d = float32[1] 1", "y = float32[1] 0.5"));
}

TEST(HostKernel, GetsRoundedValues) {
  TestHost host;
  host.operators["test::Same"] = KernelThatReturnsItsInput();
  const Model model = ModelOf(21, R"((x) => (y) <float one = {1}> {
      s = Add(x, one)
      t = test.Same(s)
      y = Sub(t, x)
  })");
  EXPECT_EQ(CompileAndRun(model, {16777216}, host), "float32[1] 0");
}

TEST(HostKernel, ReplacesOursInSubgraphsAndFunctionBodies) {
  TestHost host;
  host.operators["Sigmoid"] = KernelThatReturnsItsInput();
  const Model branch = ModelOf(21, R"((x) => (y) <bool c = {1}> {
      y = If<then_branch = t () => (a) { a = Sigmoid(x) },
             else_branch = e () => (b) { b = Neg(x) }>(c)
  })");
  EXPECT_EQ(CompileAndRun(branch, {3}, host), "float32[1] 3");
  EXPECT_EQ(CompileAndRun(ModelOf(24, "(x) => (y) { y = Swish(x) }"), {3}, host), "float32[1] 9");
}

TEST(HostConverter, ReplacesNodesInTheGraphAndInFunctionBodies) {
  TestHost host;
  host.operators["Sigmoid"] = ConverterTo("(a) => (b) { b = Neg(a) }");
  const Model model = ModelOf(24, "(x) => (y) { s = Sigmoid(x) y = Swish(s) }");
  EXPECT_EQ(CompileAndRun(model, {3}, host), "float32[1] -9");
}

TEST(HostConverter, ThatLeadsBackToItselfIsAnError) {
  TestHost host;
  host.operators["Tanh"] = ConverterTo("(a) => (b) { b = Mish(a) }");
  EXPECT_THAT([&] { CompileAndRun(ModelOf(22, "(x) => (y) { y = Tanh(x) }"), {1}, host); },
              ThrowsMessage<Error>(HasSubstr("nested more than")));
}

TEST(Interpreter, LetsAnObserverSeeAndReplaceEveryResult) {
  Host host;
  Interpreter interpreter(ModelOf(21, "(x) => (y) { s = Add(x, x) y = Identity(s) }").graph(),
                          host);
  std::vector<Role> roles;
  const Observer observer = [&](const FinishedNode& finished) {
    roles.push_back(finished.role);
    if (finished.role == Role::kComputes) finished.outputs[0] = Array::Scalar(DType::kFloat32, 7);
  };
  EXPECT_EQ(Spell(interpreter.Run(Floats({1}), host, observer)), "float32[] 7");
  EXPECT_THAT(roles, ElementsAre(Role::kComputes, Role::kMoves));
}

TEST(Interpreter, RunsALongChain) {
  constexpr int kLength = 20000;
  Graph graph{.inputs = {"0"}, .outputs = {StrCat(kLength)}};
  for (int i = 0; i < kLength; ++i) {
    graph.nodes.push_back(
        {.op = "Add", .inputs = {StrCat(i), "0"}, .outputs = {StrCat(i + 1)}, .opset = 21});
  }
  EXPECT_EQ(Evaluate(graph, Floats({1})), Floats({kLength + 1}));
}

TEST(RunNode, FollowsTheNodesPorts) {
  const Node clip{.op = "Clip", .inputs = {"x", "", "high"}, .outputs = {"y"}, .opset = 13};
  const std::vector<Value> inputs = {Floats({1, 5})[0], Value(), Floats({2})[0]};
  EXPECT_EQ(Spell(RunNode(clip, inputs)), "float32[2] 1 2");
}

}  // namespace
}  // namespace assay::reference
