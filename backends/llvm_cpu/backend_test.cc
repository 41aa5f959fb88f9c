// Levels, specialisation and the contract with the host.
#include <thread>

#include "assay/backends/llvm_cpu/testing.h"
#include "assay/base/text.h"
#include "assay/ir/writer.h"
#include "assay/plugin/registry.h"

namespace assay::llvm_cpu {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

// Reads "compiling 3 kernels with 128 bytes ...", which is logged for each module.
class CompileLog : public ScopedLog {
 public:
  std::vector<int> kernels() const { return NumbersAt(1); }
  std::vector<int> workspaces() const { return NumbersAt(4); }

 private:
  std::vector<int> NumbersAt(size_t word) const {
    std::vector<int> numbers;
    for (const LogRecord& record : records()) {
      const std::vector<std::string> words = Split(record.message, ' ');
      if (words.at(0) == "compiling") numbers.push_back(ParseNumber<int>(words.at(word)).value());
    }
    return numbers;
  }
};

Graph Layer() {
  return Parse(R"((float[2,2] x) => (float[2,2] y) <float[2,2] w = {1, 2, 3, 4}> {
    negated = Neg(w)
    product = MatMul(x, negated)
    a = Abs(product)
    b = Add(a, x)
    y = Relu(b)
  })");
}

int KernelsOfLayer(BuildOptions options) {
  const CompileLog log;
  options.inputs = {{"x", Floats({2, 2}, {1, 0, -9, 3})}};
  EXPECT_EQ(BuildAndRun(Layer(), options)[0], Floats({2, 2}, {2, 2, 0, 9}));
  return log.kernels().at(0);
}

ASSAY_TEST(Fusion, EachLevelLeavesFewerKernels, AllModes("level")) {
  const std::map<std::string, int> kernels = {{"O0", 5}, {"O1", 4}, {"O2", 2}, {"O3", 1}};
  EXPECT_EQ(KernelsOfLayer({}), kernels.at(CurrentMode("level")));
}

TEST(Levels, PassesCanBeSkipped) {
  OutsideMatrix("each pass has its own level");
  EXPECT_EQ(KernelsOfLayer({.level = 1, .skip_passes = {"fold-constants"}}), 5);
  EXPECT_EQ(KernelsOfLayer({.level = 2, .skip_passes = {"fuse-elementwise"}}), 4);
  EXPECT_EQ(KernelsOfLayer({.level = 3, .skip_passes = {"fuse-epilogues"}}), 2);
  const std::shared_ptr<Backend> backend = TestRegistry().GetBackend("llvm_cpu");
  const std::vector<std::string> all = backend->Passes(3, {});
  EXPECT_EQ(KernelsOfLayer({.level = 3, .skip_passes = {all.begin(), all.end()}}), 5);
  EXPECT_THAT(backend->Passes(0, {}), IsEmpty());
  EXPECT_THAT(backend->Passes(2, {}),
              AllOf(Contains("reuse-buffers"), Not(Contains("fuse-epilogues"))));
  EXPECT_ERROR(KernelsOfLayer({.skip_passes = {"fuse-epilogue"}}), kInvalidInput, "fuse-epilogues");
}

ASSAY_TEST(Memory, BuffersAreReused, Only("level", "O2", "the first that reuses them")) {
  const Graph chain = Parse(R"((float[4,4] x) => (float[4,4] y) {
    a = MatMul(x, x)  b = MatMul(a, a)  c = MatMul(b, b)  d = MatMul(c, c)  y = MatMul(d, d)
  })");
  const CompileLog log;
  BuildModel(chain);
  BuildModel(chain, {.skip_passes = {"reuse-buffers"}});
  EXPECT_THAT(log.workspaces(), ElementsAre(2 * 64, 4 * 64));
}

TEST(Levels, OnlyTheHighestVectorizes) {
  OutsideMatrix("it compares two levels");
  const Dumps dumps;
  const Graph product = Parse("(float[16,16] x) => (float[16,16] y) { y = MatMul(x, x) }");
  for (const int level : {2, 3}) BuildModel(product, {.level = level});
  EXPECT_THAT(dumps.Read("llvm_cpu.0.ll"),
              AllOf(HasSubstr("load float"), Not(HasSubstr("x float>"))));
  EXPECT_THAT(dumps.Read("llvm_cpu.1.ll"), HasSubstr("x float>"));
  EXPECT_THAT(dumps.Read("llvm_cpu.1.loops"), HasSubstr("in a vector"));
  EXPECT_THAT(dumps.Read("llvm_cpu.1.s"), HasSubstr("kernel.MatMul"));
}

ASSAY_TEST(Kernels, ThatDoTheSameAreCompiledOnce) {
  const Dumps dumps;
  BuildModel(
      Parse("(float[2] a, float[2] b) => (float[2] x, float[2] y) { x = Neg(a)  y = Neg(b) }"));
  const std::string code = dumps.Read("llvm_cpu.0.ll");
  EXPECT_THAT(code, HasSubstr("define "));
  EXPECT_EQ(code.find("define "), code.rfind("define "));
}

ASSAY_TEST(Kernels, ThatShareTheirCodeKeepTheirOwnErrors) {
  const Dumps dumps;
  const CompiledModel model =
      BuildModel(Parse("(float[2] x, int64[1] i, int64[1] j) => (float[1] a, float[1] b) {"
                       "  a = Gather(x, i)  b = Gather(x, j) }"));
  const auto run = [&](int64_t i, int64_t j) {
    model.Run({{"i", Ints({1}, {i})}, {"j", Ints({1}, {j})}});
  };
  EXPECT_ERROR(run(2, 0), kInvalidInput, "Gather -> 'a': an index is out of range");
  EXPECT_ERROR(run(0, 2), kInvalidInput, "Gather -> 'b': an index is out of range");
  const std::string code = dumps.Read("llvm_cpu.0.ll");
  EXPECT_THAT(code, HasSubstr("ret i32 1"));
  EXPECT_EQ(code.find("ret i32 1"), code.rfind("ret i32 1"));
  EXPECT_THAT(code, Not(HasSubstr("ret i32 2")));
}

ASSAY_TEST(Fusion, OfALongChainHasAShortName, Only("level", "O2", "the first that fuses")) {
  GraphWriter g;
  std::string x = g.Input("x", F32({2, 3}));
  for (int i = 0; i < 101; ++i) x = g.Op("Transpose", {x});
  g.Output(x);
  const Dumps dumps;
  EXPECT_THAT(BuildAndRun(g.graph()), MatchesReference());
  EXPECT_LT(dumps.Read("llvm_cpu.0.loops").size(), 300);
}

ASSAY_TEST(Fusion, NeverRepeatsWork, Only("level", {"O2", "O3"})) {
  const Graph graph = Parse(R"((float[2] x, float[3,1] z) => (float[3,2] y, float[2] d) {
    e = Exp(x)  y = Add(e, z)
    top = Neg(x)  left = Abs(top)  right = Relu(top)  d = Mul(left, right)
  })");
  const CompileLog log;
  BuildModel(graph);
  EXPECT_THAT(log.kernels(), ElementsAre(3));
}

#if defined(__x86_64__)
ASSAY_TEST(CpuOption, SelectsTheTarget) {
  const Dumps dumps;
  const auto build = [](const char* cpu) {
    BuildModel(Parse("(float[1] x) => (float[1] y) { y = Mul(x, x) }"),
               {.backend_options = {{{"cpu", cpu}}}});
  };
  build("x86-64");
  EXPECT_THAT(dumps.Read("llvm_cpu.0.s"), HasSubstr("\tmulss"));
  EXPECT_ERROR(build("haswel"), kInvalidInput, "haswell");
  EXPECT_ERROR(build("i386"), kInvalidInput, "unknown cpu");
}
#endif

// One compiled model, run on one input after another.
class Specialization : public testing::Test {
 protected:
  void Compile(const std::string& text) {
    const Graph graph = Parse(text);
    names_ = graph.inputs;
    model = BuildModel(graph);
  }
  Value Run(const Values& inputs) const {
    NamedValues named;
    for (size_t i = 0; i < inputs.size(); ++i) named[names_.at(i)] = inputs[i];
    return model.Run(named)[0];
  }

  CompileLog log;
  CompiledModel model;

 private:
  std::vector<std::string> names_;
};

ASSAY_TEST_F(Specialization, IsOnShapesAndNotOnData) {
  Compile("(float[n] x) => (float[n] y) { y = Mul(x, x) }");
  const Value first = Run({Floats({2}, {1, 2})});
  EXPECT_EQ(Run({Floats({2}, {3, 4})}), Floats({2}, {9, 16}));
  EXPECT_THAT(log.kernels(), SizeIs(1));
  EXPECT_EQ(Run({Floats({3}, {5, 6, 7})}), Floats({3}, {25, 36, 49}));
  EXPECT_EQ(Run({Floats({2}, {0, -1})}), Floats({2}, {0, 1}));
  EXPECT_THAT(log.kernels(), SizeIs(2));
  model = {};
  EXPECT_EQ(first, Floats({2}, {1, 4}));
}

ASSAY_TEST_F(Specialization, PrecomputesNothingFromAnOutput) {
  Compile(R"((float[n] x) => (float[n] y, float[n] ones) {
    size = Shape(x)  ones = ConstantOfShape<value = float[1] {1}>(size)
    count = ReduceSum(ones)  y = Div(x, count)
  })");
  EXPECT_EQ(Run({Floats({2}, {4, 6})}), Floats({2}, {2, 3}));
}

ASSAY_TEST_F(Specialization, GrowsItsWorkspaceAndItsOutputs) {
  Compile("(float[n] x) => (float[n] y) <int64 axis = {0}> { c = CumSum(x, axis)  y = Neg(c) }");
  for (const int64_t size : {20'000, 1'000'000}) {
    const Tensor y = Run({Floats({size}, std::vector<double>(size, 1))}).tensor();
    EXPECT_EQ(y.GetDouble(size - 1), -size);
  }
}

ASSAY_TEST_F(Specialization, FollowsValuesThatDetermineShapes) {
  Compile("(float[2,2] x, int64[1] axes) => (float[n] y) { y = ReduceSum<keepdims = 0>(x, axes) }");
  const Tensor x = Floats({2, 2}, {1, 2, 3, 4});
  Tensor axes = Ints({1}, {0});
  EXPECT_EQ(Run({x, axes}), Floats({2}, {4, 6}));
  axes.SetInt(0, 1);
  EXPECT_EQ(Run({x, axes}), Floats({2}, {3, 7}));
}

ASSAY_TEST_F(Specialization, ComputesShapesFromShapesInOneRegion) {
  Compile(R"((float[n] x) => (float[m] y) {
    size = Shape(x)  twice = Add(size, size)  ones = ConstantOfShape<value = float[1] {1}>(twice)
    both = Concat<axis = 0>(x, x)  y = Add(both, ones)
  })");
  EXPECT_EQ(Run({Floats({1}, {5})}), Floats({2}, {6, 6}));
  EXPECT_EQ(Run({Floats({2}, {1, 2})}), Floats({4}, {2, 3, 2, 3}));
  EXPECT_THAT(log.kernels(), SizeIs(2));
}

ASSAY_TEST_F(Specialization, ComputesShapesFromEarlierOnes) {
  Compile(R"((float[n] x) => (float[m] y) <float half = {0.5}, int64[1] first = {0}> {
    size = Shape(x)  twice = Add(size, size)  a = ConstantOfShape(twice)
    real = Cast<to = 1>(twice)  squared = Mul(real, real)  halved = Mul(squared, half)
    whole = Cast<to = 7>(halved)  picked = Gather(whole, first)  b = ConstantOfShape(picked)
    y = Concat<axis = 0>(a, x, b)
  })");
  EXPECT_EQ(Run({Floats({1}, {7})}), Floats({5}, {0, 0, 7, 0, 0}));
  EXPECT_THAT(log.kernels(), SizeIs(1));
}

ASSAY_TEST_F(Specialization, TakesNoShapeFromABadIndex) {
  Compile(R"((float[n,m] x) => (float[k] y) <int64[1] beyond = {2}> {
    size = Shape(x)  picked = Gather(size, beyond)  y = Reshape(x, picked)
  })");
  EXPECT_ERROR(Run({Floats({2, 1}, {1, 2})}), kInvalidInput, "an index is out of range");
}

ASSAY_TEST_F(Specialization, SplitsWhereAShapeDependsOnData) {
  Compile(R"((int64[3] x) => (int64[n] y) <int64 one = {1}> {
    most = ReduceMax<keepdims = 0>(x)  y = Range(one, most, one)
  })");
  EXPECT_EQ(Run({Ints({3}, {1, 4, 2})}), Ints({3}, {1, 2, 3}));
  EXPECT_EQ(Run({Ints({3}, {4, 0, 0})}), Ints({3}, {1, 2, 3}));
  EXPECT_THAT(log.kernels(), SizeIs(2));
  EXPECT_EQ(Run({Ints({3}, {0, 0, 2})}), Ints({1}, {1}));
}

ASSAY_TEST_F(Specialization, ContinuesAfterAnOutputOfUnknownSize) {
  Compile("(float[3] x) => (int64[1,n] y) { found = NonZero(x)  y = Neg(found) }");
  EXPECT_EQ(Run({Floats({3}, {0, 5, 6})}), Ints({1, 2}, {-1, -2}));
  EXPECT_EQ(Run({Floats({3}, {0, 0, 6})}), Ints({1, 1}, {-2}));
  EXPECT_EQ(Run({Floats({3}, {0, 0, 0})}), Ints({1, 0}, {}));
}

ASSAY_TEST_F(Specialization, CompilesALoopBodyOnce) {
  Compile(R"((int64 count, float[1] x) => (float[n,1] y) {
    last, y = Loop(count, "", x) <body = body(int64 i, bool go, float[1] sum) => (bool go, float[1] next, float[1] seen) {
      next = Add(sum, x)  seen = Neg(next)
    }>
  })");
  EXPECT_EQ(Run({Ints({}, {3}), Floats({1}, {2})}), Floats({3, 1}, {-4, -6, -8}));
  EXPECT_EQ(Run({Ints({}, {1}), Floats({1}, {5})}), Floats({1, 1}, {-10}));
  EXPECT_EQ(Run({Ints({}, {0}), Floats({1}, {5})}), Floats({0, 1}, {}));
  EXPECT_THAT(log.kernels(), SizeIs(1));
}

ASSAY_TEST_F(Specialization, PrepareLeavesNothingToCompile) {
  const NamedValues inputs = {{"x", Floats({2}, {0, 1})}};
  model = BuildModel(Parse("(float[2] x) => (int64[1,n] y) { found = NonZero(x)  y = Neg(found) }"),
                     {.inputs = inputs});
  EXPECT_THAT(log.kernels(), SizeIs(2));
  EXPECT_EQ(model.Run(inputs)[0], Ints({1, 1}, {-1}));
  EXPECT_THAT(log.kernels(), SizeIs(2));
}

// The kit would copy the inputs and refuse the wrong ones itself, so these go past it.
std::unique_ptr<Executable> CompileDirectly(const std::string& graph) {
  return TestRegistry().GetBackend("llvm_cpu")->Compile(Parse(graph), {.level = 3}, CurrentHost());
}

TEST(Inputs, AreNotAliasedByAnOutput) {
  Tensor x = Floats({1}, {1});
  const Values y = CompileDirectly("(float[1] x) => (float[1,1] y) { y = Flatten(x) }")
                       ->Run(Values{x}, CurrentHost());
  x.SetDouble(0, 2);
  EXPECT_THAT(y, ElementsAre(Floats({1, 1}, {1})));
}

TEST(Outputs, AreRecycledOnlyWhenReleased) {
  auto executable = CompileDirectly("(float[20000] x) => (float[20000] y) { y = Neg(x) }");
  const auto run = [&](double element) {
    const Values x = {Floats({20000}, std::vector(20000, element))};
    return executable->Run(x, CurrentHost())[0].tensor();
  };
  const Tensor kept = run(1);
  const void* released = run(2).data();
  const Tensor last = run(3);
  run(4);
  executable.reset();
  EXPECT_EQ(last.data(), released);
  EXPECT_EQ(kept.GetDouble(19999), -1);
  EXPECT_EQ(last.GetDouble(19999), -3);
}

TEST(Inputs, ThatDoNotFitAreRefused) {
  const auto executable =
      CompileDirectly("(float[2] x, float[n] z) => (float[2] y) { y = Add(x, z) }");
  const auto run = [&](const Values& inputs) { executable->Run(inputs, CurrentHost()); };
  const Tensor two = Floats({2}, {1, 2});
  const Tensor three = Floats({3}, {1, 2, 3});
  EXPECT_ERROR(run({three, three}), kInvalidInput, "input 'x'");
  EXPECT_ERROR(run({two, three}), kInvalidInput, "do not broadcast");
  EXPECT_ERROR(run({two}), kInvalidInput, "takes 2 inputs");
}

ASSAY_TEST(HostContract, AKernelIsABarrierAndRunsOnce) {
  OperatorStub abs("Abs");
  abs.Return({Floats({2, 2}, {10, 20, 30, -40})});
  const CompileLog log;
  EXPECT_EQ(BuildAndRun(Layer(), {.inputs = {{"x", Floats({2, 2}, {1, 0, 0, 1})}}})[0],
            Floats({2, 2}, {11, 20, 30, 0}));
  EXPECT_THAT(abs.calls(), ElementsAre(ElementsAre(Floats({2, 2}, {-1, -2, -3, -4}))));
  EXPECT_THAT(log.kernels(), SizeIs(2));
}

ASSAY_TEST(HostContract, AConverterIsCompiledAndFused, Only("level", {"O2", "O3"})) {
  RuntimeStub stub;
  stub.SetConverter("test::Square", [](GraphBuilder& g, const std::vector<Expr>& x, const Node&) {
    return std::vector{g.Op("Mul", {x[0], x[0]})};
  });
  const Graph graph = Parse("(float[1] x) => (float[1] y) { s = test.Square(x)  y = Neg(s) }");
  const CompileLog log;
  EXPECT_EQ(BuildAndRun(graph, {.inputs = {{"x", Floats({1}, {3})}}})[0], Floats({1}, {-9}));
  EXPECT_THAT(log.kernels(), ElementsAre(1));
}

ASSAY_TEST(HostContract, ReportsPhases, Only("level", {"O2", "O3"})) {
  const ScopedProfiler profiler;
  PhaseCapture phases({"import", "optimized"});
  BuildAndRun(Layer());
  for (const char* range :
       {"compile", "fold-constants", "specialize", "fuse-elementwise", "generate-code", "run"})
    EXPECT_THAT(profiler.paths(), Contains(EndsWith(range)));
  EXPECT_THAT(phases.At("import"), HasNodeCount(5));
  EXPECT_THAT(phases.At("optimized"), HasNodeCount(4));
}

TEST(Levels, CompileOnSeveralThreadsAtOnce) {
  OutsideMatrix("each thread takes a level");
  std::vector<std::jthread> threads;
  for (const int level : {0, 1, 2, 3})
    threads.emplace_back([=] { EXPECT_GT(KernelsOfLayer({.level = level}), 0); });
}

ASSAY_TEST(Refusal, NamesTheOperatorAndTheReason) {
  const auto run = [](const std::string& graph, int opset = 21) {
    BuildAndRun(Parse(graph, opset));
  };
  EXPECT_ERROR(run("(float[1] x) => (float[1] y) { y = test.Mystery(x) }"), kUnsupported,
               "test::Mystery");
  EXPECT_ERROR(run("(float[1] x) => (float[1] y) { y = RandomUniformLike(x) }"), kUnsupported,
               "RandomUniformLike");
  EXPECT_ERROR(run("(float[1] x) => (string[1] y) { y = Cast<to = 8>(x) }"), kUnsupported,
               "Cast -> 'y': dtype string");
  EXPECT_ERROR(run("(float[1] x) => (float[1] y) { y = Pad<paddings = [0, 0]>(x) }", 1),
               kUnsupported, "Pad at opset 1");
  EXPECT_ERROR(run("(float[1] x) => (float[1] y) <bool on = {1}> { y = Dropout(x, , on) }"),
               kUnsupported, "Dropout in training mode");
  EXPECT_ERROR(
      run("(float[2,1] x, float[1] p) => (float[2,1] y) { y = BatchNormalization(x, p, p, p, p) }",
          6),
      kUnsupported, "training mode before opset 14");
}

}  // namespace
}  // namespace assay::llvm_cpu
