// A mistake gets one clear line, and the right exit status.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class UsageTest : public ::testing::Test {
 protected:
  UsageTest() { here_.AddModel("neg", "g (float[4] x) => (float[4] y) { y = Neg(x) }"); }

  void ExpectRefusal(const std::string& line, const std::string& text) {
    SCOPED_TRACE(line);
    const Finished run = here_.Run(line);
    EXPECT_EQ(run.status.code, 2);
    EXPECT_THAT(run.err, AllOf(StartsWith("assay: "), HasSubstr(text)));
    EXPECT_EQ(std::ranges::count(run.err, '\n'), 1) << run.err;
    EXPECT_EQ(run.out, "");
    EXPECT_FALSE(std::filesystem::exists(here_ / "assay-out"))
        << "it would have replaced an earlier run";
  }

  Workspace here_;
};

TEST_F(UsageTest, CommandsAndFlags) {
  ExpectRefusal("assay rnu", "unknown command 'rnu'; did you mean 'run'?");
  ExpectRefusal("assay run", "name a case");
  ExpectRefusal("assay run neg.onnxtxt --backend=reference",
                "unknown flag '--backend'; did you mean '--backends'?");
  ExpectRefusal("assay run neg.onnxtxt -backends=reference", "did you mean '--backends'?");
  ExpectRefusal("assay run neg.onnxtxt --expect=absent.toml --expect=", "absent.toml");
  ExpectRefusal("assay run neg.onnxtxt --backends=onnxruntime --skip-passes=PadFusion",
                "did you mean 'Pad_Fusion'?");
  ExpectRefusal("assay list neg.onnxtxt --in-process", "unknown flag '--in-process'");
  ExpectRefusal("assay run neg.onnxtxt --jobs=-1",
                "--jobs must be a whole number, 0 or more, not '-1'");
  ExpectRefusal("assay run neg.onnxtxt --timeout=-1", "--timeout must be 0 or more");
  ExpectRefusal("assay run neg.onnxtxt --filter", "--filter needs a value");
  ExpectRefusal("assay run neg.onnxtxt --shard=2/2", "--shard: '2/2' is not I/N");
  ExpectRefusal("assay run neg.onnxtxt --checkers=", "--checkers: it needs a name");
}

TEST_F(UsageTest, RepeatedAxesAddUpButTheLastLevelCounts) {
  EXPECT_EQ(
      here_.Run("assay list neg.onnxtxt --opt=0 --opt=3 --axes=dtype=float16 --axes=seed=7").out,
      "neg__llvm_cpu_O3_float16_7\n");
}

TEST_F(UsageTest, Selections) {
  ExpectRefusal("assay run absent.onnx", "absent.onnx: No such file or directory");
  ExpectRefusal("assay run neg.onnxtxt --backends=llvm-cpu",
                "unknown backend 'llvm-cpu'; did you mean 'llvm_cpu'?");
  ExpectRefusal("assay run neg.onnxtxt --opt=7",
                "backend llvm_cpu has no level 7; it has 0, 1, 2, 3");
  ExpectRefusal("assay run neg.onnxtxt --opt=fast", "--opt: 'fast' is not a level");
  ExpectRefusal("assay run neg.onnxtxt --checkers=values:rtl=1",
                "checker values: unknown option 'rtl'; did you mean 'rtol'?");
  ExpectRefusal("assay run neg.onnxtxt --checkers=values:rtol=1x",
                "checker values: option rtol must be a number");
  ExpectRefusal("assay run neg.onnxtxt --oracle=llvm_cpu:cpu=nonsense",
                "backend llvm_cpu: unknown cpu 'nonsense'");
  ExpectRefusal("assay run neg.onnxtxt --faker=random:distribution=norm", "did you mean 'normal'?");
  ExpectRefusal("assay run neg.onnxtxt --stubs=log:level=loud",
                "stub log: unknown log level 'loud'");
  ExpectRefusal("assay run neg.onnxtxt --backends=reference,reference", "selected twice");
  ExpectRefusal("assay run neg.onnxtxt --filter=neg",
                "selects no cell; a pattern must match a whole name, such as neg__llvm_cpu_O0");
}

TEST_F(UsageTest, Plugins) {
  const std::string run = "assay run neg.onnxtxt --plugins=";
  ExpectRefusal(run + "absent.so", "absent.so: No such file or directory");
  ExpectRefusal(run + "neg.onnxtxt", "neg.onnxtxt: cannot be loaded as a plugin");
  ExpectRefusal(run + DataPath("tests/cli/not_a_plugin.so"),
                "not_a_plugin.so: not an Assay plugin");
  ExpectRefusal(run + DataPath("tests/cli/newer_abi.so"),
                "newer_abi.so: built for plugin ABI 2, but this Assay has ABI 1");
  ExpectRefusal("FAULTY_CRASHES_ON_LOAD=1 " + run + DataPath("tests/cli/faulty.so"),
                "died of SIGSEGV while loading the plugins");
}

TEST_F(UsageTest, EachCommandHasHelpWithItsOwnFlags) {
  EXPECT_THAT(here_.Run("assay --help").out,
              AllOf(HasSubstr("run "), HasSubstr("list "), HasSubstr("plugins ")));
  EXPECT_THAT(here_.Run("assay run --help").out,
              AllOf(HasSubstr("--in-process"), HasSubstr("Default: llvm_cpu.")));
  EXPECT_THAT(here_.Run("assay help list").out,
              AllOf(HasSubstr("--filter=PATTERN"), Not(HasSubstr("--jobs"))));
  EXPECT_EQ(here_.Run("assay plugins -h").status.code, 0);
  EXPECT_EQ(here_.Run("assay").status.code, 2);
}

TEST_F(UsageTest, ARunRecordsTheVersion) {
  const std::string said = here_.Run("assay --version").out;
  ASSERT_THAT(said, ::testing::MatchesRegex("assay [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  here_.Run("assay run neg.onnxtxt --backends=reference");
  EXPECT_THAT(ReadFile(here_ / "assay-out/run.json"),
              HasSubstr("\"assay_version\": \"" + said.substr(6, said.size() - 7) + "\""));
}

TEST_F(UsageTest, LintGivesTheFileAndLine) {
  ExpectRefusal("assay lint", "there is no C++ file to lint");
  WriteFile(here_ / "src/a.cc", "\nTEST(A, B) { BuildAndRun(g); }");
  const Finished run = here_.Run("assay lint");
  EXPECT_THAT(run.out, AllOf(StartsWith("src/a.cc:2: this test compiles a graph"),
                             HasSubstr("1 mistake in 1 file")));
  EXPECT_EQ(run.status.code, 1);
}

TEST_F(UsageTest, ListsCells) {
  EXPECT_EQ(here_.Run("assay list .").out, "neg__llvm_cpu_O0\nneg__llvm_cpu_O3\n");
  EXPECT_EQ(here_.Run("assay list . --backends reference,onnxruntime --opt=1,2 --filter=-*1").out,
            "neg__reference_O0\nneg__onnxruntime_O2\n");
}

TEST_F(UsageTest, ListsPluginsWithTheirOptions) {
  const std::string out =
      here_.Run("assay plugins --plugins=" + DataPath("tests/cli/c_plugin.so")).out;
  for (const char* text : {"  echo ", "  llvm_cpu ", "levels: 0, 1, 2, 3", "  random ", "  log ",
                           ":rtol=", "  fold-constants "}) {
    EXPECT_THAT(out, HasSubstr(text));
  }
}

}  // namespace
}  // namespace assay
