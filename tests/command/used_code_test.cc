// A build is the code that a compiler's processes really use.
#include <gmock/gmock.h>

#include <algorithm>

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
    return here_.Run(WithPython(StrCat("run() { assay run cases --jobs=1 \"--backends=command:",
                                       options_, "\" \"$@\"; }\n", line)));
  }
  void WriteBackend(const std::string& statement) const {
    WriteFile(here_ / "mine.py", StrCat("import _ctypes, careless, ctypes, os, runpy, subprocess\n",
                                        "def prepare(model, device):\n  ", statement,
                                        "\n  return careless.prepare(model, device)\n"));
  }
  void AddLibrary(const std::string& path) const {
    Run(StrCat("install -D $($ASSAY_PYTHON -c 'import _bisect; print(_bisect.__file__)') ", path));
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
  AddLibrary("late");
  WriteBackend("ctypes.CDLL('./late')");
  ExpectPartOfTheBuild("late");
}

TEST_F(UsedCode, IncludesALibraryThatIsClosedAgain) {
  AddLibrary("late");
  WriteBackend("_ctypes.dlclose(ctypes.CDLL('./late')._handle)");
  ExpectPartOfTheBuild("late");
}

TEST_F(UsedCode, IncludesALibraryOfAForkedProcessThatIsKilled) {
  AddLibrary("late");
  WriteBackend("os.wait() if os.fork() else (ctypes.CDLL('./late'), os.kill(os.getpid(), 9))");
  ExpectPartOfTheBuild("late");
}

TEST_F(UsedCode, IncludesACompilerThatItsWrapperBuilds) {
  WriteFile(here_ / "wrap.sh", "cmp -s relu built || cp relu built\n./built\nexit\n");
  options_ = "run=sh wrap.sh";
  ExpectPartOfTheBuild("relu");
}

TEST_F(UsedCode, IncludesAProgramThatTheCompilerMakesExecutable) {
  WriteBackend("os.access('tool', os.X_OK) or os.chmod('tool', 0o755); subprocess.run('./tool')");
  Run("chmod -x tool");
  ExpectPartOfTheBuild("tool");
}

TEST_F(UsedCode, FollowsALinkAgain) {
  AddLibrary("v1/late");
  WriteBackend("ctypes.CDLL('./current/late')");
  EXPECT_THAT(Run("cp -r v1 v2; echo >>v2/late; ln -s v1 current; run; run --resume").out,
              HasSubstr("kept 2 results"));
  EXPECT_THAT(Run("ln -sfn v2 current; run --resume").out, HasSubstr("running 2 cells again"));
}

TEST_F(UsedCode, FollowsTheSearchPathsAgain) {
  AddLibrary("v1/liblate.so");
  WriteBackend("subprocess.run('tool'); subprocess.run('true'); ctypes.CDLL('liblate.so')");
  const std::string paths = "export PATH=new:v1:$PATH LD_LIBRARY_PATH=new:v1; ";
  Run(paths + "mkdir new; cp tool v1; cp -r v1 v2; run");
  EXPECT_THAT(Run(paths + "PATH=/absent:$PATH run --resume").out, HasSubstr("kept 2 results"));
  // Each of these differs from the one before in one way. The system has a program "true".
  for (const char* change :
       {"PATH=v2:$PATH", "", "LD_LIBRARY_PATH=v2", "", "cp tool new;", "cp tool new/true;"}) {
    EXPECT_THAT(Run(StrCat(paths, change, " run --resume")).out, HasSubstr("running 2 cells again"))
        << change;
  }
}

TEST_F(UsedCode, LeavesOutATemporaryFile) {
  WriteBackend("open('k.py', 'w').close(); runpy.run_path('k.py'); os.remove('k.py')");
  EXPECT_THAT(Run("run >/dev/null; run --resume").out, HasSubstr("kept 2 results"));
}

TEST_F(UsedCode, MergeIgnoresWhatTheCompilerWritesOrHasCached) {
  WriteBackend(
      "open('model.py', 'w').write(f'# {os.urandom(8).hex()}'); runpy.run_path('model.py');"
      "subprocess.run('cache/tool')");
  const Finished end =
      Run("install -D tool cache/tool; run --shard=0/2 --out=x; echo >>cache/tool;"
          "run --shard=1/2 --out=y; assay merge x y --out=z");
  EXPECT_EQ(end.status.code, 0) << end.err;
  EXPECT_THAT(here_.Results("z").at("a__command_O0").build, HasSubstr("cache/tool"));
}

TEST_F(UsedCode, MergeIgnoresWhatTheCompilerWritesAsItStarts) {
  WriteFile(here_ / "wrap.sh",
            "[ -e made.sh ] || echo \"# $$\" >made.sh\n. ./made.sh\n./relu\nexit\n");
  options_ = "run=sh wrap.sh";
  const Finished end =
      Run("run --shard=0/2 --out=x; rm made.sh; run --shard=1/2 --out=y; assay merge x y --out=z");
  EXPECT_THAT(end.err, Not(HasSubstr("another build")));
  EXPECT_THAT(here_.Results("z").at("a__command_O0").build, HasSubstr("made.sh"));
}

TEST_F(UsedCode, StaysShortWithAKernelForEachCell) {
  WriteBackend("k = f'{os.urandom(8).hex()}.k.py'; open(k, 'w').close(); runpy.run_path(k)");
  EXPECT_THAT(Run("run --axes=seed=1..20; run --axes=seed=1..20 --resume").out,
              HasSubstr("kept 40 results"));
  const auto is_kernel = [](const std::string& entry) { return entry.ends_with(".k.py"); };
  int64_t most = 0;
  for (const auto& [cell, result] : here_.Results())
    most = std::max<int64_t>(most, std::ranges::count_if(Split(result.build, '|'), is_kernel));
  EXPECT_EQ(most, 16);
}

TEST_F(UsedCode, AKernelMayBeEvictedDuringTheRun) {
  // The pause lets Assay record the cells that have used the file.
  WriteBackend(
      "careless.count = getattr(careless, 'count', 0) + 1;"
      "subprocess.run({1: './tool', 30: 'sleep 1; rm tool'}.get(careless.count, ':'), shell=True)");
  const Finished end = Run("run --axes=seed=1..20");
  EXPECT_EQ(end.status.code, 0) << end.err;
  EXPECT_THAT(end.out, HasSubstr("40 passed"));
}

TEST_F(UsedCode, MergeNamesTheFileThatDiffers) {
  WriteBackend("subprocess.run('./tool')");
  const Finished end =
      Run("run --axes=seed=0..3 --shard=0/2 --out=x; echo >>tool;"
          "run --axes=seed=0..3 --shard=1/2 --out=y; assay merge x y --out=z");
  EXPECT_THAT(end.err, HasSubstr("used another build of tool"));
}

TEST_F(UsedCode, AResultIsNotCreditedToAnEarlierVersionOfAFile) {
  WriteBackend(
      "model.graph.name == 'edits' and open('tool', 'a').write('#'); subprocess.run('./tool')");
  here_.AddModel("cases/b", "edits (float[5] x) => (float[5] y) { y = Neg(x) }");
  const Finished end = Run("cp tool first; run");
  EXPECT_EQ(end.status.code, 0) << end.err;
  Run("cp first tool; run --resume");
  // Only the second cell edits the file, so it has run again.
  EXPECT_EQ(ReadFile(here_ / "tool"), "#!/bin/sh\n#");
}

}  // namespace
}  // namespace assay
