// Tests of the kit, most of which fail on purpose.
#include <csignal>
#include <stdexcept>

#include "assay/assay.h"
#include "assay/stub/scoped_api.h"

ASSAY_STUB(fopen, "text path, text mode -> new file", 0);
ASSAY_STUB(fclose, "delete file", EOF);

namespace assay {
namespace {

const bool kOp = DefineAxis({.name = "op", .defaults = {"Neg", "Abs"}});

ASSAY_TEST(Matrix, Unary, Axes({"backend", "level", "op"}), Also("backend", "ascend")) {
  RecordProperty("owner", "a & b");
  EXPECT_THAT(BuildAndRun(FakeNode(CurrentMode("op"), {F32({4})})), MatchesReference());
}

ASSAY_TEST(Crash, AtO3) {
  if (CurrentMode("level") == "O3") std::raise(SIGSEGV);
}

TEST(Crash, InASweep) {
  const auto body = [] {
    FILE* file = std::fopen("/dev/null", "r");
    if (file == nullptr) std::abort();
    std::fclose(file);
  };
  EXPECT_THAT(SweepFaults(body), FailsCleanly());
}

ASSAY_TEST(Known, AtO3, ExpectFailureIn({{"level", "O3"}}, "bug 7")) {
  ASSERT_EQ(CurrentMode("level"), "O0");
}

TEST(Known, Throws) {
  ExpectFailure("bug 8", "no tiling");
  throw std::runtime_error("no tiling fits");
}

TEST(Known, Twice) {
  ExpectFailure("bug 1", "first");
  ADD_FAILURE() << "first";
  ExpectFailure("bug 2", "second");
  ADD_FAILURE() << "second";
}

TEST(Unknown, HasATypo) {
  ExpectFailure("bug 9");
  EXPECT_THAT(FakeNode("Neg", {F32({2})}), HasNode("Cnov", ::testing::_));
}

TEST(Unknown, IsFixed) { ExpectFailure("bug 9"); }

TEST(Unknown, FailsOtherwise) {
  ExpectFailure("bug 8", "no tiling");
  FAIL() << "something new";
}

// Up to opset 19, ONNX Runtime pads with minus infinity where the model pads with zeros.
ASSAY_TEST(Wrong, PadThenPool, Only("backend", "onnxruntime")) {
  EXPECT_THAT(BuildAndRun(ParseGraph(R"(<ir_version: 9, opset_import: ["": 19]>
    g (float[1,1,4,4] x) => (y) <int64[8] p = {0,0,1,1,0,0,1,1}> {
    a = Abs(x) n = Neg(a) q = Pad(n, p) y = MaxPool<kernel_shape=[2,2]>(q) })")),
              MatchesReference());
}

TEST(Wrong, Pass) {
  OutsideMatrix("the pass is wrong on any backend");
  const Graph graph = ParseGraph("g (float[8] x) => (y) { n = Neg(x) y = Exp(n) }");
  const Graph rewritten = RunPass(graph, Sequential({"infer-types", "drop-sign"}));
  EXPECT_THAT(BuildAndRun(rewritten), MatchesReference(graph));
}

TEST(Wrong, ButNotInItsValues) {
  OutsideMatrix("it needs any one run");
  const RunResult run = BuildAndRun(FakeNode("Neg", {F32({4})}));
  EXPECT_THAT(run, ::testing::Not(MatchesReference(FakeNode("Abs", {F32({4})}))));
  FAIL();
}

}  // namespace
}  // namespace assay
