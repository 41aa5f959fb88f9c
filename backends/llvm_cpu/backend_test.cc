// Levels, specialisation and the contract with the host.
#include "assay/backends/llvm_cpu/backend.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "assay/backends/llvm_cpu/testing.h"
#include "assay/base/files.h"

namespace assay::llvm_cpu {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::SizeIs;

Model Layer() {
  return Parse(R"((float[2,2] x) => (float[2,2] y) <float[2,2] w = {1, 2, 3, 4}> {
    negated = Neg(w)
    product = MatMul(x, negated)
    a = Abs(product)
    b = Add(a, x)
    y = Relu(b)
  })");
}

int KernelsOfLayer(const CompileOptions& options) {
  RecordingHost host;
  EXPECT_THAT(RunOnce(Layer(), {Floats({2, 2}, {1, 0, -9, 3})}, options, host),
              ElementsAre(Floats({2, 2}, {2, 2, 0, 9})));
  return host.kernels.at(0);
}

TEST(Levels, EachLeavesFewerKernels) {
  EXPECT_EQ(KernelsOfLayer({.level = 0}), 5);
  EXPECT_EQ(KernelsOfLayer({.level = 1}), 4);
  EXPECT_EQ(KernelsOfLayer({.level = 2}), 2);
  EXPECT_EQ(KernelsOfLayer({.level = 3}), 1);
}

TEST(Levels, PassesCanBeSkipped) {
  EXPECT_EQ(KernelsOfLayer({.level = 1, .skip_passes = {"fold-constants"}}), 5);
  EXPECT_EQ(KernelsOfLayer({.level = 2, .skip_passes = {"fuse-elementwise"}}), 4);
  EXPECT_EQ(KernelsOfLayer({.level = 3, .skip_passes = {"fuse-epilogues"}}), 2);
  const std::vector<std::string> all = MakeBackend()->Passes(3);
  EXPECT_EQ(KernelsOfLayer({.level = 3, .skip_passes = {all.begin(), all.end()}}), 5);
  EXPECT_THAT(MakeBackend()->Passes(0), IsEmpty());
  EXPECT_THAT(MakeBackend()->Passes(2),
              AllOf(Contains("reuse-buffers"), Not(Contains("fuse-epilogues"))));
  EXPECT_THAT(
      ErrorOf(ErrorKind::kInvalidInput, [] { KernelsOfLayer({.skip_passes = {"fuse-epilogue"}}); }),
      HasSubstr("fuse-epilogues"));
}

TEST(Levels, BuffersAreReused) {
  const Model chain = Parse(R"((float[4,4] x) => (float[4,4] y) {
    a = MatMul(x, x)  b = MatMul(a, a)  c = MatMul(b, b)  d = MatMul(c, c)  y = MatMul(d, d)
  })");
  const Values inputs = {Tensor(DType::kFloat32, {4, 4})};
  RecordingHost host;
  RunOnce(chain, inputs, {.level = 2}, host);
  RunOnce(chain, inputs, {.level = 2, .skip_passes = {"reuse-buffers"}}, host);
  EXPECT_THAT(host.workspaces, ElementsAre(2 * 64, 4 * 64));
}

TEST(Levels, OnlyTheHighestVectorizes) {
  const TemporaryFolder folder;
  RecordingHost host;
  host.dump_folder = folder.path();
  const Model model = Parse("(float[16,16] x) => (float[16,16] y) { y = MatMul(x, x) }");
  for (const int level : {2, 3})
    RunOnce(model, {Tensor(DType::kFloat32, {16, 16})}, {.level = level}, host);
  EXPECT_THAT(ReadFile(folder / "llvm_cpu.0.ll"),
              AllOf(HasSubstr("fmul float"), Not(HasSubstr("x float>"))));
  EXPECT_THAT(ReadFile(folder / "llvm_cpu.1.ll"), HasSubstr("fmul <16 x float>"));
  EXPECT_THAT(ReadFile(folder / "llvm_cpu.1.loops"), HasSubstr("for v1 < 16 in vectors of 16"));
  EXPECT_THAT(ReadFile(folder / "llvm_cpu.1.s"), HasSubstr("kernel.MatMul"));
}

TEST(Levels, FusionNeverRepeatsWork) {
  const Model model = Parse(R"((float[2] x, float[3,1] z) => (float[3,2] y, float[2] d) {
    e = Exp(x)  y = Add(e, z)
    top = Neg(x)  left = Abs(top)  right = Relu(top)  d = Mul(left, right)
  })");
  RecordingHost host;
  RunOnce(model, {Floats({2}, {1, 2}), Floats({3, 1}, {1, 2, 3})}, {.level = 3}, host);
  EXPECT_THAT(host.kernels, ElementsAre(3));
}

#if defined(__x86_64__)
TEST(Options, CpuSelectsTheTarget) {
  const TemporaryFolder folder;
  RecordingHost host;
  host.dump_folder = folder.path();
  const auto run = [&](const char* cpu) {
    RunOnce(Layer(), {Floats({2, 2}, {1, 2, 3, 4})}, {.options = {{{"cpu", cpu}}}}, host);
  };
  run("x86-64");
  EXPECT_THAT(ReadFile(folder / "llvm_cpu.0.s"), HasSubstr("\tmulss"));
  EXPECT_THAT(ErrorOf(ErrorKind::kInvalidInput, [&] { run("haswel"); }), HasSubstr("haswell"));
  EXPECT_THAT(ErrorOf(ErrorKind::kInvalidInput, [&] { run("i386"); }), HasSubstr("unknown cpu"));
}
#endif

// One executable, at the level that is the test's parameter.
class Specialization : public testing::TestWithParam<int> {
 protected:
  void Compile(const std::string& graph) {
    executable = MakeBackend()->Compile(Parse(graph), {.level = GetParam()}, host);
  }
  Value Run(const Values& inputs) { return executable->Run(inputs, host).at(0); }

  RecordingHost host;
  std::unique_ptr<Executable> executable;
};

TEST_P(Specialization, IsOnShapesAndNotOnData) {
  Compile("(float[n] x) => (float[n] y) { y = Mul(x, x) }");
  const Value first = Run({Floats({2}, {1, 2})});
  EXPECT_EQ(Run({Floats({2}, {3, 4})}), Floats({2}, {9, 16}));
  EXPECT_THAT(host.kernels, SizeIs(1));
  EXPECT_EQ(Run({Floats({3}, {5, 6, 7})}), Floats({3}, {25, 36, 49}));
  EXPECT_EQ(Run({Floats({2}, {0, -1})}), Floats({2}, {0, 1}));
  EXPECT_THAT(host.kernels, SizeIs(2));
  executable.reset();
  EXPECT_EQ(first, Floats({2}, {1, 4}));
}

TEST_P(Specialization, FollowsValuesThatDetermineShapes) {
  Compile("(float[2,2] x, int64[1] axes) => (float[n] y) { y = ReduceSum<keepdims = 0>(x, axes) }");
  const Tensor x = Floats({2, 2}, {1, 2, 3, 4});
  Tensor axes = Ints({1}, {0});
  EXPECT_EQ(Run({x, axes}), Floats({2}, {4, 6}));
  axes.SetInt(0, 1);
  EXPECT_EQ(Run({x, axes}), Floats({2}, {3, 7}));
}

TEST_P(Specialization, ComputesShapesFromShapesInOneRegion) {
  Compile(R"((float[n] x) => (float[m] y) {
    size = Shape(x)  twice = Add(size, size)  ones = ConstantOfShape<value = float[1] {1}>(twice)
    both = Concat<axis = 0>(x, x)  y = Add(both, ones)
  })");
  EXPECT_EQ(Run({Floats({1}, {5})}), Floats({2}, {6, 6}));
  EXPECT_EQ(Run({Floats({2}, {1, 2})}), Floats({4}, {2, 3, 2, 3}));
  EXPECT_THAT(host.kernels, SizeIs(2));
}

TEST_P(Specialization, SplitsWhereAShapeDependsOnData) {
  Compile(R"((int64[3] x) => (int64[n] y) <int64 one = {1}> {
    most = ReduceMax<keepdims = 0>(x)  y = Range(one, most, one)
  })");
  EXPECT_EQ(Run({Ints({3}, {1, 4, 2})}), Ints({3}, {1, 2, 3}));
  EXPECT_EQ(Run({Ints({3}, {4, 0, 0})}), Ints({3}, {1, 2, 3}));
  EXPECT_THAT(host.kernels, SizeIs(2));
  EXPECT_EQ(Run({Ints({3}, {0, 0, 2})}), Ints({1}, {1}));
}

TEST_P(Specialization, ContinuesAfterAnOutputOfUnknownSize) {
  Compile("(float[3] x) => (int64[1,n] y) { found = NonZero(x)  y = Neg(found) }");
  EXPECT_EQ(Run({Floats({3}, {0, 5, 6})}), Ints({1, 2}, {-1, -2}));
  EXPECT_EQ(Run({Floats({3}, {0, 0, 6})}), Ints({1, 1}, {-2}));
  EXPECT_EQ(Run({Floats({3}, {0, 0, 0})}), Ints({1, 0}, {}));
}

TEST_P(Specialization, CompilesALoopBodyOnce) {
  Compile(R"((int64 count, float[1] x) => (float[n,1] y) {
    last, y = Loop(count, "", x) <body = body(int64 i, bool go, float[1] sum) => (bool go, float[1] next, float[1] seen) {
      next = Add(sum, x)  seen = Neg(next)
    }>
  })");
  EXPECT_EQ(Run({Ints({}, {3}), Floats({1}, {2})}), Floats({3, 1}, {-4, -6, -8}));
  EXPECT_EQ(Run({Ints({}, {1}), Floats({1}, {5})}), Floats({1, 1}, {-10}));
  EXPECT_EQ(Run({Ints({}, {0}), Floats({1}, {5})}), Floats({0, 1}, {}));
  EXPECT_THAT(host.kernels, SizeIs(1));
}

TEST_P(Specialization, PrepareLeavesNothingToCompile) {
  Compile("(float[2] x) => (int64[1,n] y) { found = NonZero(x)  y = Neg(found) }");
  const Values inputs = {Floats({2}, {0, 1})};
  executable->Prepare(inputs, host);
  EXPECT_THAT(host.kernels, SizeIs(2));
  EXPECT_EQ(Run(inputs), Ints({1, 1}, {-1}));
  EXPECT_THAT(host.kernels, SizeIs(2));
}

TEST_P(Specialization, AnOutputDoesNotAliasAnInput) {
  Compile("(float[1] x) => (float[1,1] y) { y = Flatten(x) }");
  Tensor x = Floats({1}, {1});
  const Value y = Run({x});
  x.SetDouble(0, 2);
  EXPECT_EQ(y, Floats({1, 1}, {1}));
}

TEST_P(Specialization, RefusesInputsThatDoNotFit) {
  Compile("(float[2] x, float[n] z) => (float[2] y) { y = Add(x, z) }");
  const Tensor two = Floats({2}, {1, 2});
  const Tensor three = Floats({3}, {1, 2, 3});
  EXPECT_THAT(ErrorOf(ErrorKind::kInvalidInput, [&] { Run({three, three}); }),
              HasSubstr("input 'x'"));
  EXPECT_THAT(ErrorOf(ErrorKind::kInvalidInput, [&] { Run({two, three}); }),
              HasSubstr("do not broadcast"));
  EXPECT_THAT(ErrorOf(ErrorKind::kInvalidInput, [&] { Run({two}); }), HasSubstr("takes 2 inputs"));
}

INSTANTIATE_TEST_SUITE_P(Level, Specialization, testing::Values(0, 3));

TEST(HostContract, AKernelIsABarrierAndRunsOnce) {
  RecordingHost host;
  int calls = 0;
  host.operators["Abs"].kernel = [&](const Graph&, std::span<const Value> inputs, Host&) {
    ++calls;
    EXPECT_EQ(inputs[0], Floats({2, 2}, {-1, -2, -3, -4}));
    return Values{Floats({2, 2}, {10, 20, 30, -40})};
  };
  const Values inputs = {Floats({2, 2}, {1, 0, 0, 1})};
  const auto executable = MakeBackend()->Compile(Layer(), {.level = 3}, host);
  executable->Prepare(inputs, host);
  EXPECT_THAT(executable->Run(inputs, host), ElementsAre(Floats({2, 2}, {11, 20, 30, 0})));
  EXPECT_EQ(calls, 1);
  EXPECT_THAT(host.kernels, ElementsAre(1, 1));
}

TEST(HostContract, AConverterIsCompiledAndFused) {
  RecordingHost host;
  host.operators["test::Square"].convert = [](const Graph&, Host&) {
    return Parse("(float[1] a) => (float[1] b) { b = Mul(a, a) }").graph();
  };
  const Model model = Parse("(float[1] x) => (float[1] y) { s = test.Square(x)  y = Neg(s) }");
  EXPECT_THAT(RunOnce(model, {Floats({1}, {3})}, {.level = 2}, host),
              ElementsAre(Floats({1}, {-9})));
  EXPECT_THAT(host.kernels, ElementsAre(1));
}

TEST(HostContract, ReportsPhases) {
  RecordingHost host;
  RunOnce(Layer(), {Floats({2, 2}, {1, 2, 3, 4})}, {.level = 2}, host);
  EXPECT_THAT(host.ranges, IsSupersetOf({"compile", "fold-constants", "specialize",
                                         "fuse-elementwise", "generate-code", "run"}));
  EXPECT_EQ(host.snapshots.front().first, "import");
  EXPECT_THAT(host.snapshots.front().second.nodes, SizeIs(5));
  EXPECT_EQ(host.snapshots.back().first, "optimized");
  EXPECT_THAT(host.snapshots.back().second.nodes, SizeIs(4));
}

TEST(HostContract, ThreadsCompileAtOnce) {
  std::vector<std::jthread> threads;
  for (const int level : {0, 1, 2, 3})
    threads.emplace_back([=] { KernelsOfLayer({.level = level}); });
}

std::string Refusal(const Model& model, const Values& inputs) {
  Host host;
  return ErrorOf(ErrorKind::kUnsupported, [&] { RunOnce(model, inputs, {}, host); });
}

TEST(Unsupported, NamesTheOperatorAndTheReason) {
  const Tensor x = Floats({1}, {1});
  EXPECT_THAT(Refusal(Parse("(float[1] x) => (float[1] y) { y = test.Mystery(x) }"), {x}),
              HasSubstr("test::Mystery"));
  EXPECT_THAT(Refusal(Parse("(float[1] x) => (float[1] y) { y = RandomUniformLike(x) }"), {x}),
              HasSubstr("RandomUniformLike"));
  EXPECT_THAT(Refusal(Parse("(float[1] x) => (string[1] y) { y = Cast<to = 8>(x) }"), {x}),
              AllOf(HasSubstr("Cast"), HasSubstr("dtype string")));
  EXPECT_THAT(
      Refusal(Parse("(float[1] x) => (float[1] y) { y = Pad<paddings = [0, 0]>(x) }", 1), {x}),
      HasSubstr("Pad at opset 1"));
  EXPECT_THAT(Refusal(Parse("(float[1] x, bool on) => (float[1] y) { y = Dropout(x, , on) }"),
                      {x, Tensor::FromInts(DType::kBool, {}, {1})}),
              HasSubstr("Dropout in training mode"));
}

}  // namespace
}  // namespace assay::llvm_cpu
