// The saved failures of one case share its large files.
#include <gmock/gmock.h>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

// The weights, the input and each output have 1 MiB.
constexpr char kMakeCase[] = R"(
import numpy, onnx
model = onnx.parser.parse_model('''<ir_version: 10, opset_import: ["": 21]>
    g (float[262144] x) => (float[262144] y) { y = Add(x, w) }''')
weights = numpy.arange(262144, dtype=numpy.float32)
model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
onnx.save(model, "big.onnx", save_as_external_data=True, location="big.weights")
)";

class SharedFiles : public ::testing::Test {
 protected:
  SharedFiles() { EXPECT_EQ(Python(kMakeCase), 0); }

  int Python(const std::string& source) const {
    return here_
        .Run(StrCat(ShellQuote(DataPath("../assay_deps/python")), " -c ", ShellQuote(source)))
        .status.code;
  }
  // The backend negates, so each cell fails.
  int Run(const std::string& words) const {
    return here_
        .Run(StrCat("assay run --backends=faulty --opt=0 --jobs=2 --rtol=1e-3 ", words,
                    " --plugins=", ShellQuote(DataPath("tests/cli/faulty.so"))))
        .status.code;
  }
  int Mebibytes(const std::string& folder) const {
    return std::stoi(here_.Run("du -s --apparent-size --block-size=1M " + folder).out);
  }

  Workspace here_;
};

TEST_F(SharedFiles, AModelIsStoredOnceAndEachFailureIsACaseAnywhere) {
  // Each seed has its own input, expected output and actual output.
  const std::string cells = "big.onnx --axes=seed=1,2,3,4 ";
  ASSERT_EQ(Run(cells), 1);
  EXPECT_EQ(Mebibytes("assay-out/failures"), 1 + 4 * 3 + 1);
  for (const char* shard : {"0", "1"}) Run(StrCat(cells, "--shard=", shard, "/2 --out=s", shard));
  here_.Run("assay merge s0 s1 --out=merged && rm -r s0 s1 big.*");
  EXPECT_EQ(Mebibytes("merged/failures"), 1 + 4 * 3 + 1);

  here_.Run("cp -r merged/failures/*_2 copy && rm -r assay-out");
  EXPECT_EQ(Python("import glob, onnx\n"
                   "paths = glob.glob('merged/failures/*/model.onnx') + ['copy/model.onnx']\n"
                   "assert len(paths) == 5\n"
                   "for path in paths: onnx.checker.check_model(path); onnx.load(path)"),
            0);
  EXPECT_EQ(Run("copy"), 1);
  EXPECT_EQ(here_.Statuses().at("copy__faulty_O0"), "fail");
}

TEST_F(SharedFiles, EarlierRunsShareTheModelToo) {
  for (int seed = 1; seed <= 4; ++seed)
    Run(StrCat("big.onnx --opt=0,3 --fail-fast --jobs=1 --seed=", seed));
  EXPECT_EQ(here_.Run("find assay-out -name model.onnx -links 4 | wc -l").out, "4\n");
}

TEST_F(SharedFiles, TheLevelsShareTheirValuesAlsoAfterResuming) {
  Run("big.onnx --opt=0,3 --fail-fast --jobs=1");
  Run("big.onnx --opt=0,3 --resume");
  ASSERT_EQ(here_.Results().size(), 2);
  EXPECT_EQ(Mebibytes("assay-out/failures"), 4 + 1);
  // An edit in place would change the other cell too.
  EXPECT_EQ(here_.Run("find assay-out -type f -links +1 -perm /222").out, "");
}

}  // namespace
}  // namespace assay
