// Faults of a compiler's process that must not look like a pass, and how its builds are told apart.
#include <gmock/gmock.h>

#include <set>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::_;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::SizeIs;

class Careless : public ::testing::Test {
 protected:
  Careless() {
    for (const char* file : {"tests/command/careless.py", "examples/command/relu"})
      here_.Run(StrCat("cp -L ", ShellQuote(DataPath(file)), " . && chmod -R u+w ."));
    here_.AddModel("neg", "g (float[4] x) => (float[4] y) { y = Neg(x) }");
  }

  Finished Run(const std::string& line) const {
    return here_.Run(WithPython("export PYTHONDONTWRITEBYTECODE=1\n" + line));
  }
  Finished RunWith(const std::string& fault, const std::string& words) const {
    return Run(StrCat("assay run --jobs=1 --backends=command:python=careless.py:args=fault=", fault,
                      " ", words));
  }
  // Runs `before` in the shell first.
  std::string Build(const std::string& before, const std::string& options) const {
    const std::string out = ShellQuote(here_ / "assay-out");
    const Finished end = Run(StrCat(before, "; rm -rf ", out, "; assay run ", here_ / "neg.onnxtxt",
                                    " --jobs=1 --out=", out, " --backends=command:", options,
                                    " >&2; grep -om1 '(build [0-9a-f]*)' ", out, "/run.json"));
    EXPECT_THAT(end.out, HasSubstr("build")) << end.err;
    return end.out;
  }

  Workspace here_;
};

TEST_F(Careless, AnUnwrittenOutputNeverHoldsTheAnswerOfAnEarlierCase) {
  for (const int size : {3, 200, 5000}) {
    const std::string graph =
        StrCat(" (float[", size, "] x) => (float[", size, "] y) { y = Neg(x) }");
    here_.AddModel("one", "g" + graph);
    // Both cases get the same stored inputs. The larger one runs first.
    Run(StrCat(
        "rm -rf cases; mkdir cases; assay run one.onnxtxt --backends=command:python=careless",
        ":args=fault=flushes; cp -r assay-out/failures/* cases/a; cp -r cases/{a,b};",
        "rm cases/*/model.onnx"));
    here_.AddModel("cases/a/model", "computes" + graph);
    here_.AddModel("cases/b/model", "lazy" + graph);
    for (const char* fault : {"numpy", "malloc"}) {
      RunWith(fault, "cases");
      EXPECT_THAT(here_.Statuses(),
                  ElementsAre(Pair("a__command_O0", "pass"), Pair("b__command_O0", "fail")))
          << fault << " " << size;
    }
  }
}

TEST_F(Careless, TheUsersOwnPreloadReachesTheProcess) {
  WriteFile(here_ / "show.sh", "echo \"$LD_PRELOAD\" >preload; exec ./relu");
  // A sanitized program refuses to start unless it is told to allow a library ahead of its runtime.
  Run("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=libm.so.6 "
      "assay run neg.onnxtxt --backends='command:run=sh show.sh'");
  EXPECT_THAT(ReadFile(here_ / "preload"), HasSubstr(":libm.so.6\n"));
}

TEST_F(Careless, AnUntouchedArenaTakesNoMemory) {
  WriteFile(here_ / "arena.py",
            "import numpy\nfrom careless import prepare\nARENA = numpy.empty(1 << 30, 'u1')\n");
  const Finished end =
      Run("assay run neg.onnxtxt --backends=command:python=arena.py --memory-limit=500");
  EXPECT_EQ(end.status.code, 0) << end.out << end.err;
}

TEST_F(Careless, OutputWithoutNewlinesIsCutAndItsEndIsKept) {
  RunWith("chatty", "neg.onnxtxt");
  const std::string log = ReadFile(here_ / "assay-out/failures/neg__command_O0/log.txt");
  EXPECT_LT(log.size(), 2 << 20);
  EXPECT_THAT(log.substr(log.size() - 8000),
              AllOf(HasSubstr("only the starts of the last lines"), HasSubstr("last words\n")));
}

TEST_F(Careless, AWriteToAnInputFailsItsChecker) {
  const std::string words = "neg.onnxtxt --checkers=values,inputs-unchanged";
  EXPECT_EQ(RunWith("none", words).status.code, 0);
  EXPECT_THAT(RunWith("overwrites", words).out, HasSubstr("the run changed input 'x'"));
}

TEST_F(Careless, SubnormalNumbersCrossAProcessThatFlushesThem) {
  WriteFile(here_ / "make.py", R"(
import os, numpy, onnx
for name in ["FLOAT", "DOUBLE", "FLOAT16", "BFLOAT16"]:
    dtype = onnx.helper.tensor_dtype_to_np_dtype(getattr(onnx.TensorProto, name))
    x = numpy.arange(1, 5, dtype=f"u{dtype.itemsize}").view(dtype)
    os.makedirs(f"cases/{name}")
    with open(f"cases/{name}/model.onnxtxt", "w") as file:
        file.write('<ir_version: 10, opset_import: ["": 21]> '
                   f"g ({name.lower()}[4] x) => ({name.lower()}[4] y) {{ y = Identity(x) }}")
    for role in ["input", "output"]:
        onnx.save_tensor(onnx.numpy_helper.from_array(x), f"cases/{name}/{role}_0.pb")
)");
  Run("$ASSAY_PYTHON make.py");
  RunWith("flushes", "cases --rtol=0 --atol=0");
  EXPECT_THAT(here_.Statuses(), AllOf(SizeIs(4), Each(Pair(_, "pass"))));
}

TEST_F(Careless, EachChangeToAPythonBackendsCodeIsAnotherBuild) {
  WriteFile(here_ / "a/mine.py",
            "import careless, vendor\n"
            "def prepare(model, device):\n"
            "  from parts import (lazy as other,)\n"
            "  return careless.prepare(model, device)\n");
  WriteFile(here_ / "a/parts/__init__.py", "");
  WriteFile(here_ / "a/parts/lazy.py", "from . import inner\n");
  for (const char* name : {"parts/inner.py", "unrelated.py", "site-packages/vendor/__init__.py",
                           "site-packages/vendor/lib/core.so"})
    WriteFile(here_ / StrCat("a/", name), "");
  WriteFile(here_ / "a/site-packages/vendor/lazy.py", "");
  const auto build = [&](const std::string& change, const std::string& folder = "a") {
    return Build(StrCat(change, "; export PYTHONPATH=", folder, "/site-packages"),
                 StrCat("python=", folder, "/mine.py"));
  };
  std::set<std::string> builds = {build("mv careless.py a")};
  EXPECT_THAT(builds, ElementsAre(build("cp -r a b; echo '#' >b/unrelated.py", "b")));
  for (const char* file : {"mine.py", "careless.py", "parts/inner.py",
                           "site-packages/vendor/lazy.py", "site-packages/vendor/lib/core.so"})
    EXPECT_TRUE(builds.insert(build(StrCat("echo '#' >>a/", file))).second) << file;
}

TEST_F(Careless, EachChangeToAProgramOrItsFilesIsAnotherBuild) {
  WriteFile(here_ / "serve.sh", "exec ./relu\n");
  std::set<std::string> builds = {Build(":", "run='sh serve.sh'")};
  EXPECT_THAT(builds, ElementsAre(Build("mkdir b; cp relu serve.sh b; cd b", "run='sh serve.sh'")));
  for (const char* file : {"serve.sh", "relu"})
    EXPECT_TRUE(builds.insert(Build(StrCat("echo >>", file), "run='sh serve.sh'")).second) << file;
}

}  // namespace
}  // namespace assay
