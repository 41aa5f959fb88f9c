// A build is the code that a compiler's processes really use, and none of what they write.
#include <gmock/gmock.h>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class UsedCode : public ::testing::Test {
 protected:
  UsedCode() {
    for (const char* file : {"tests/command/careless.py", "examples/command/relu"})
      here_.Run(StrCat("cp -L ", ShellQuote(DataPath(file)), " . && chmod -R u+w ."));
    here_.AddModel("cases/a", "g (float[4] x) => (float[4] y) { y = Neg(x) }");
    here_.AddModel("cases/b", "g (float[5] x) => (float[5] y) { y = Neg(x) }");
    here_.Run("printf '#!/bin/sh\\n' >tool; chmod +x tool");
  }

  Finished Run(const std::string& line) const {
    return here_.Run(StrCat("export ASSAY_PYTHON=", ShellQuote(DataPath("../assay_deps/python")),
                            "\nrun() { assay run cases --jobs=1 \"--backends=command:", options_,
                            "\" \"$@\"; }\n", line));
  }
  void WriteBackend(const std::string& statement) const {
    WriteFile(here_ / "mine.py", StrCat("import careless, ctypes, os, runpy, shutil, subprocess\n",
                                        "def prepare(model, device):\n  ", statement,
                                        "\n  return careless.prepare(model, device)\n"));
  }
  void ExpectPartOfTheBuild(const std::string& file) const {
    EXPECT_THAT(Run("run >/dev/null; run --resume").out, HasSubstr("kept 2 results"));
    const Finished end = Run(StrCat("echo >>", file, "; run --resume"));
    EXPECT_THAT(end.out, HasSubstr("running 2 cells again")) << end.err;
  }

  Workspace here_;
  std::string options_ = "python=mine.py";
};

TEST_F(UsedCode, IncludesTheChildOfAWrapper) {
  WriteFile(here_ / "wrap.sh", "./relu\nexit\n");
  options_ = "run=sh wrap.sh";
  ExpectPartOfTheBuild("relu");
}

TEST_F(UsedCode, IncludesAProgramThatCompilingRuns) {
  WriteBackend("subprocess.run('./tool')");
  ExpectPartOfTheBuild("tool");
}

TEST_F(UsedCode, IncludesAModuleWithAComputedName) {
  WriteBackend("__import__('kern' + 'els')");
  WriteFile(here_ / "kernels.py", "");
  ExpectPartOfTheBuild("kernels.py");
}

TEST_F(UsedCode, IncludesALibraryThatIsOpenedLate) {
  Run("cp $($ASSAY_PYTHON -c 'import _bisect; print(_bisect.__file__)') late; chmod u+w late");
  WriteBackend("ctypes.CDLL('./late')");
  ExpectPartOfTheBuild("late");
}

TEST_F(UsedCode, LeavesOutWhatTheCompilerWrites) {
  WriteBackend(
      "open('model.py', 'w').write(f'# {os.urandom(8).hex()}'); runpy.run_path('model.py')");
  EXPECT_THAT(Run("run >/dev/null; run --resume").out, HasSubstr("kept 2 results"));
  const Finished end =
      Run("run --shard=0/2 --out=x; run --shard=1/2 --out=y; assay merge x y --out=z");
  EXPECT_EQ(end.status.code, 0) << end.err;
}

TEST_F(UsedCode, MergeNamesTheFileThatDiffers) {
  WriteBackend("subprocess.run('./tool')");
  const Finished end =
      Run("run --axes=seed=0..3 --shard=0/2 --out=x; echo >>tool;"
          "run --axes=seed=0..3 --shard=1/2 --out=y; assay merge x y --out=z");
  EXPECT_THAT(end.err, HasSubstr("used another build of tool"));
}

TEST_F(UsedCode, AChangeDuringTheRunStopsIt) {
  WriteBackend("model.graph.name == 'edits' and open('careless.py', 'a').write('#')");
  here_.AddModel("cases/b", "edits (float[5] x) => (float[5] y) { y = Neg(x) }");
  const Finished end = Run("run --axes=seed=0..20");
  EXPECT_THAT(end.err, HasSubstr("careless.py has changed during the run"));
  EXPECT_THAT(end.status.code, Not(0));
}

}  // namespace
}  // namespace assay
