// How plugins are found and loaded, and what runs with them.
#include <gmock/gmock.h>

#include "assay/base/str_cat.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

class PluginsTest : public ::testing::Test {
 protected:
  PluginsTest() { here_.AddModel("relu", "g (float[2] x) => (float[2] y) { y = Relu(x) }"); }

  void Copy(const std::string& library, const std::string& place) {
    WriteFile(here_ / place, ReadFile(DataPath(library)));
  }

  void ExpectRefusal(const std::string& plugins, const std::string& cause) {
    const Finished run = here_.Run("assay run relu.onnxtxt --plugins=" + plugins);
    EXPECT_THAT(run.err, HasSubstr(cause));
    EXPECT_EQ(run.status.code, 2);
  }

  Workspace here_;
};

TEST_F(PluginsTest, ThePathTakesFilesAndFoldersBesideTheFlag) {
  Copy("examples/plugin/plain.so", "a folder/plain.so");
  Copy("tests/abi/libhelper.so", "a folder/libhelper.so");
  Copy("tools/assay/templates/backend.so", "mine.so");
  Copy("examples/plugin/relu.so", "more/relu.so");
  const std::string run = "assay run relu.onnxtxt --backends=plain,my_name,relu --plugins=more";
  EXPECT_THAT(here_.Run("ASSAY_PLUGIN_PATH='a folder::mine.so:more' " + run).out,
              HasSubstr("3 passed"));
  EXPECT_THAT(here_.Run("ASSAY_PLUGIN_PATH=mine.so:absent " + run).err,
              HasSubstr("ASSAY_PLUGIN_PATH: absent: No such file"));
}

TEST_F(PluginsTest, TheCommandThatRunsACellAgainNeedsNoPath) {
  Copy("tests/cli/faulty.so", "plugins/faulty.so");
  here_.Run("ASSAY_PLUGIN_PATH=plugins assay run relu.onnxtxt --opt=0 --passes=drop-sign");
  const Finished again = here_.Run(
      "command=$(cat assay-out/failures/*/command*); mkdir elsewhere; cd elsewhere; eval "
      "\"$command\"");
  EXPECT_THAT(again.out, HasSubstr("1 failed"));
}

TEST_F(PluginsTest, ANameClashNamesBothLibraries) {
  Copy("examples/plugin/plain.so", "a.so");
  Copy("examples/plugin/plain.so", "b.so");
  ExpectRefusal("a.so,b.so",
                StrCat("b.so: there is already a backend 'plain', from ", here_ / "a.so", ";"));
}

TEST_F(PluginsTest, ALibraryThatDoesNotLoadIsExplained) {
  for (const char* name : {"libhelper.so", "mangled.so", "needs_symbol.so"})
    Copy(StrCat("tests/abi/", name), StrCat("other/", name));
  Copy("tests/abi/needs_library.so", "needs_library.so");
  ExpectRefusal("other/libhelper.so", "does not export AssayGetPlugin; define it");
  ExpectRefusal("other/mangled.so", "but a C++ function of that name");
  ExpectRefusal("other/needs_symbol.so",
                "it uses the symbol HelperFunction, which nothing defines");
  ExpectRefusal("needs_library.so", "it needs the library libhelper.so, which was not found");
}

TEST_F(PluginsTest, AFileThatIsNoLibraryIsExplained) {
  const std::string whole = ReadFile(DataPath("examples/plugin/plain.so"));
  const auto with_byte = [&](size_t offset, char byte) {
    return std::string(whole).replace(offset, 1, 1, byte);
  };
  for (const auto& [contents, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "it is not a shared library"},
           {"!<arch>\n", "it is a static library"},
           {"version https://git-lfs.github.com/spec/v1\n", "it is a Git LFS pointer"},
           {whole.substr(0, 20), "the file is cut short"},
           {whole.substr(0, whole.size() / 2), "the file is cut short"},
           {with_byte(16, 1), "it is a program or an object file"},
           {with_byte(18, '\xb7'), "it was built for another processor"}}) {
    WriteFile(here_ / "p.so", contents);
    ExpectRefusal("p.so", "p.so: cannot be loaded as a plugin: " + cause);
  }
  here_.Run("mkfifo pipe.so");
  ExpectRefusal("pipe.so", "it is not a file");
}

TEST_F(PluginsTest, TheBackendInPlainCPassesItsOperatorsAndRefusesTheRest) {
  const Finished run = here_.Run("assay run onnx:node --backends=plain --jobs=1 --plugins=" +
                                 DataPath("examples/plugin/plain.so"));
  EXPECT_EQ(run.status.code, 0);
  std::vector<std::string> others;
  for (const auto& [cell, status] : here_.Statuses()) {
    if (status != "unsupported") others.push_back(cell.substr(0, cell.find("__")) + " " + status);
  }
  EXPECT_THAT(others, ::testing::UnorderedElementsAre(
                          "test_abs pass", "test_add pass", "test_div pass",
                          "test_div_example pass", "test_mul pass", "test_mul_example pass",
                          "test_neg pass", "test_neg_example pass", "test_relu pass",
                          "test_sub pass", "test_sub_example pass"));
}

TEST_F(PluginsTest, ComponentsOfTheFirstAbiStillWork) {
  here_.AddModel("twice", "g (float[1] x) => (float[1] y) { y = my.Twice(x) }");
  const std::string run =
      "assay run twice.onnxtxt --backends=old:word=hello --faker=old --stubs=log,old "
      "--checkers=old --rtol=0.5 --plugins=" +
      DataPath("tests/abi/v1.so");
  here_.Run(run + " --passes=old");
  // The oracle runs the operator's kernel on the faker's 7, and the backend multiplies by its
  // level.
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("twice__old_O2", "pass"), Pair("twice__old_O5", "fail")));
  EXPECT_THAT(here_.Results().at("twice__old_O5").message,
              HasSubstr("35 for 14 from source 2, rtol 0.5\n"));
  EXPECT_EQ(ReadFile(here_ / "assay-out/failures/twice__old_O5/ranges.txt"), "1");
  EXPECT_THAT(ReadFile(here_ / "assay-out/failures/twice__old_O5/log.txt"),
              HasSubstr("warning [v1] compile with word=hello"));
  EXPECT_THAT(ReadFile(here_ / "assay-out/run.json"), HasSubstr("old0"));

  here_.Run(run + " --passes=old:word=never");
  EXPECT_THAT(here_.Results().at("twice__old_O2").message, HasSubstr("never"));
}

// com.example.my_name multiplies by `by`. The backend `faulty` negates, whatever the model says.
class CustomOperatorTest : public ::testing::Test {
 protected:
  Finished Run(const std::string& command, const std::string& graph) {
    WriteFile(here_ / "m.onnxtxt",
              R"(<ir_version: 10, opset_import: ["": 21, "com.example": 1, "my": 1]> g )" + graph);
    return here_.Run(StrCat("assay ", command,
                            " m.onnxtxt --plugins=", DataPath("tools/assay/templates/operator.so"),
                            ",", DataPath("tests/cli/faulty.so")));
  }

  std::string StatusOf(const std::string& flags, const std::string& graph) {
    Run("run --opt=0 " + flags, graph);
    return here_.Statuses().begin()->second;
  }

  Workspace here_;
};

TEST_F(CustomOperatorTest, RunsOnEachBackendThatAsksTheHost) {
  Run("run --jobs=1 --backends=reference,llvm_cpu,ascend,onnxruntime --opt=3",
      R"((float16[n, 30] x, bool k) => (float16[n, 30] y) {
        a = com.example.my_name<by = 0.3>(x)
        b = my.Same(a)
        c = Softmax(b)
        y = If(k) <then_branch = t () => (float16[n, 30] u) { u = com.example.my_name(c) },
                   else_branch = e () => (float16[n, 30] v) { v = com.example.my_name(a) }>
      })");
  EXPECT_THAT(
      here_.Statuses(),
      ElementsAre(Pair("m__ascend_O3", "pass"), Pair("m__llvm_cpu_O3", "pass"),
                  Pair("m__onnxruntime_O3", "unsupported"), Pair("m__reference_O0", "pass")));
  EXPECT_THAT(Run("run", "(int32[2] x) => (int32[2] y) { y = com.example.my_name(x) }").out,
              HasSubstr("com.example::my_name -> 'y': it takes floats, not int32[2]"));
}

TEST_F(CustomOperatorTest, JudgesABackendsOwnKernel) {
  const auto scaled = [](const char* by) {
    return StrCat("(float[64] x) => (float[64] y) { y = com.example.my_name<by = ", by, ">(x) }");
  };
  EXPECT_EQ(StatusOf("--backends=faulty", scaled("-1.0000001")), "pass");
  EXPECT_EQ(StatusOf("--backends=faulty", scaled("-1.01")), "fail");
  EXPECT_EQ(StatusOf("--backends=faulty --rtol=0.1", scaled("-1.01")), "pass");
}

TEST_F(CustomOperatorTest, IsNotItsOwnJudge) {
  EXPECT_EQ(StatusOf("", "(float[64] x) => (float[64] y) { y = my.WrongAbs(x) }"), "fail");
  const std::string unjudged = "(float[64] x) => (float[64] y) { y = my.Unjudged(x) }";
  EXPECT_EQ(StatusOf("", unjudged), "inconclusive");
  EXPECT_THAT(here_.Results().begin()->second.message,
              HasSubstr("my::Unjudged states no reference"));
  // This backend has code of its own, which the plugin's kernel can judge.
  EXPECT_EQ(StatusOf("--backends=faulty", unjudged), "fail");
}

TEST_F(CustomOperatorTest, TheTypesCheckerKnowsItsInference) {
  const std::string flags = "--backends=faulty --checkers=types";
  EXPECT_EQ(StatusOf(flags, "(float[4] x) => (float[n] y) { y = com.example.my_name(x) }"), "pass");
  EXPECT_EQ(StatusOf(flags, R"((float[4] x) => (float[n] y) {
    a = com.example.my_name(x)
    y = Concat<axis = 0>(a, a)
  })"),
            "fail");
}

TEST_F(CustomOperatorTest, TheOraclesRoundingRunsGoThroughIt) {
  const std::string only_rounding = R"((float[64] x) => (float[64] y) <float k = {0.3}> {
    a = com.example.my_name<by = 0.3>(x)
    b = Mul(x, k)
    c = Sub(a, b)
    y = com.example.my_name(c)
  })";
  EXPECT_EQ(StatusOf("--rtol=0.001 --atol=0", only_rounding), "fail");
  EXPECT_EQ(StatusOf("", only_rounding), "pass");
}

TEST_F(CustomOperatorTest, TriageCutsItAwayOrKeepsIt) {
  const std::string chain = R"((float[4, 6] x) => (float[4, 6] y) {
    a = Neg(x)
    b = com.example.my_name(a)
    c = my.Same(b)
    y = Tanh(c)
  })";
  EXPECT_THAT(Run("triage --opt=0 --passes=drop-sign", chain).out,
              AllOf(HasSubstr("passes:drop-sign"), HasSubstr("from 4 to 1 node: Neg\n")));
  EXPECT_THAT(Run("triage --opt=0 --backends=faulty", R"((float[4, 6] x) => (float[4, 6] y) {
    y = com.example.my_name(x)
    unused = Neg(y)
  })")
                  .out,
              HasSubstr("to 1 node: com.example::my_name\n"));
  EXPECT_THAT(ReadFile(here_ / "assay-out/reduced_test.cc"), HasSubstr("operator.so"));
}

}  // namespace
}  // namespace assay
