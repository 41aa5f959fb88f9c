#include <gmock/gmock.h>

#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Show : public ::testing::Test {
 protected:
  Show() {
    here.AddModel("layer", R"(g (float[n,2] x) => (float[n,2] y) <float[2,2] w = {1, 2, 3, 4}> {
      negated = Neg(w)
      product = MatMul(x, negated)
      y = Relu(product)
    })");
  }

  std::string Output(const std::string& line) const {
    const Finished run = here.Run(line);
    EXPECT_EQ(run.status.code, 0) << line << "\n" << run.err;
    return run.out;
  }

  std::string Refusal(const std::string& arguments) const {
    const Finished run = here.Run("assay show " + arguments);
    EXPECT_EQ(run.status.code, 2) << arguments;
    return run.err;
  }

  Workspace here;
};

TEST_F(Show, PrintsTheGraphWithInferredTypes) {
  EXPECT_THAT(
      Output("assay show layer.onnxtxt"),
      AllOf(HasSubstr("product: float32[n,2] = MatMul(x, negated)"), Not(HasSubstr("===="))));
  EXPECT_THAT(Output("assay show onnx:node --filter=test_relu"),
              HasSubstr("y: float32[3,4,5] = Relu(x)"));
}

TEST_F(Show, WritesTextThatRunsAgainAndAPicture) {
  EXPECT_THAT(
      Output("assay show layer.onnxtxt --stages=optimized --format=onnxtxt >after.onnxtxt && "
             "assay run after.onnxtxt --opt=0 && cat after.onnxtxt"),
      AllOf(HasSubstr("1 passed"), HasSubstr("MatMul"), Not(HasSubstr("Neg"))));
  EXPECT_THAT(Output("assay show layer.onnxtxt --format=svg"),
              AllOf(StartsWith("<svg"), HasSubstr("MatMul")));
}

TEST_F(Show, FollowsThePassesThatChangeTheGraph) {
  const std::string text = Output("assay show layer.onnxtxt --stages=passes");
  EXPECT_THAT(text, AllOf(StartsWith("==== import\n"), Not(HasSubstr("fold-batch-norm"))));
  const size_t folded = text.find("==== fold-constants\n");
  ASSERT_NE(folded, std::string::npos) << text;
  EXPECT_THAT(text.substr(0, folded), HasSubstr("Neg(w)"));
  EXPECT_THAT(text.substr(folded), Not(HasSubstr("Neg(w)")));
  EXPECT_THAT(Output("assay show layer.onnxtxt --stages=passes --opt=0"), Not(HasSubstr("fold-")));
  EXPECT_THAT(Output("assay show layer.onnxtxt --stages=passes --opt=0 --passes=fold-constants"),
              HasSubstr("==== fold-constants\n"));
  EXPECT_THAT(Output("assay show layer.onnxtxt --stages=optimized --backends=onnxruntime"),
              AllOf(HasSubstr("MatMul"), Not(HasSubstr("Neg(w)"))));
}

TEST_F(Show, GivesTheGeneratedCode) {
  EXPECT_THAT(Output("assay show layer.onnxtxt --stages=loops"),
              AllOf(StartsWith("==== llvm_cpu.0.loops\n"), HasSubstr("for "),
                    Not(HasSubstr("define i32"))));
  EXPECT_EQ(Output("assay show layer.onnxtxt --stages=graph,ll,s --format=svg --out='a b'"),
            "a b/00-graph.svg\na b/01-llvm_cpu.0.ll\na b/02-llvm_cpu.0.s\n");
  EXPECT_THAT(ReadFile(here / "a b/01-llvm_cpu.0.ll"), HasSubstr("define i32"));
  EXPECT_THAT(ReadFile(here / "a b/02-llvm_cpu.0.s"), HasSubstr("kernel.MatMul"));
}

TEST_F(Show, TakesTheFlagsOfARerunCommand) {
  EXPECT_THAT(Output("assay show layer.onnxtxt --axes=dtype=float16:dim.n=7"),
              HasSubstr("product: float16[7,2]"));
  EXPECT_THAT(Output("assay show layer.onnxtxt --stages=loops --axes=dim.n=37"),
              HasSubstr("float32[74]"));
  EXPECT_THAT(Output("assay show layer.onnxtxt --stages=optimized --skip-passes=fold-constants"),
              HasSubstr("Neg(w)"));
  EXPECT_THAT(Output("assay show onnx:node --filter=test_relu__llvm_cpu_O3"), HasSubstr("Relu(x)"));
  EXPECT_THAT(Refusal("layer.onnxtxt --axes=dim.n=1..2"), HasSubstr("one value of dim.n"));
}

TEST_F(Show, StillShowsAGraphWhoseTypesClash) {
  here.AddModel("clash", "g (float[2] a, float[3] b) => (float[2] y) { y = Add(a, b) }");
  const Finished run = here.Run("assay show clash.onnxtxt");
  EXPECT_THAT(run.out, HasSubstr("Add(a, b)"));
  EXPECT_THAT(run.err, HasSubstr("some types are missing"));
}

TEST_F(Show, SaysWhatThereIsWhenARequestIsWrong) {
  EXPECT_THAT(Refusal("layer.onnxtxt --stages=asm"),
              AllOf(HasSubstr("no stage 'asm'"), HasSubstr("loops")));
  EXPECT_THAT(Refusal("layer.onnxtxt --stages=s --opt=7"), HasSubstr("no level 7"));
  EXPECT_THAT(Refusal("layer.onnxtxt --stages=passes --format=svg"), HasSubstr("--out=DIR"));
  EXPECT_THAT(Refusal("layer.onnxtxt --format=png"), HasSubstr("svg"));
  EXPECT_THAT(Refusal("onnx:node"), HasSubstr("1765 cases; pick one"));
}

}  // namespace
}  // namespace assay
