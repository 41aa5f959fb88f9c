// Files as users have them, from the command line to each backend and back.
#include <gmock/gmock.h>

#include <filesystem>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/cases/test_files.h"
#include "assay/gtest/saved_case.h"
#include "assay/onnx/model.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr char kEveryBackend[] =
    " --backends=reference,llvm_cpu,onnxruntime,ascend --opt=0 --jobs=1";
constexpr int kSize = 2000;

class FilesTest : public ::testing::Test {
 protected:
  // Computes (x + w) * k, in which each w is 2 and each k is 3, and reshapes it.
  void AddExternalCase(const std::string& folder, float stored_output) {
    WriteFile(here_ / (folder + "/net.onnx"), Model::FromText(ModelText(R"(
      g (float[2000] x) => (float[n] y) <
          float[2000] w = ["location": "net.data", "offset": "3", "length": "8000"],
          float[2000] unread = ["location": "net.data", "offset": "3", "length": "8000"],
          int64[1] shape = ["location": "more/shape"]> {
        k = Constant<value = float[2000] k = ["location": "net.data", "offset": "8003"]>()
        sum = Add(x, w)
        product = Mul(sum, k)
        y = Reshape(product, shape)
      })"))
                                                  .bytes());
    WriteData(folder, 2);
    WriteFile(here_ / (folder + "/more/shape"), BytesOf<int64_t>({kSize}));
    WriteFile(here_ / (folder + "/test_data_set_0/inputs.npz"),
              ZipFile({{"x.npy", NpyVector(std::vector<float>(kSize, 1))}}, {.deflated = true}));
    WriteFile(here_ / (folder + "/test_data_set_0/y.npy"),
              NpyVector(std::vector<float>(kSize, stored_output)));
  }
  void WriteData(const std::string& folder, float w) {
    WriteFile(here_ / (folder + "/net.data"), "pad" + BytesOf(std::vector<float>(kSize, w)) +
                                                  BytesOf(std::vector<float>(kSize, 3)));
  }

  Workspace here_;
};

TEST_F(FilesTest, ExternalDataReachesEveryBackendAndAFailureStandsAlone) {
  AddExternalCase("my cases/模型", 9);
  AddExternalCase("my cases/wrong", 10);
  EXPECT_THAT(here_.Run(StrCat("assay run 'my cases'", kEveryBackend)).out,
              HasSubstr("4 passed, 4 failed"));
  EXPECT_EQ(here_.Statuses().at("模型__onnxruntime_O0"), "pass");
  std::filesystem::remove_all(here_ / "my cases");
  EXPECT_THAT(here_
                  .Run("assay run assay-out/failures/wrong__onnxruntime_O0 --out=again "
                       "--backends=onnxruntime --opt=3")
                  .out,
              HasSubstr("expected 10, actual 9"));
}

TEST_F(FilesTest, TheKitReadsTheSameFiles) {
  AddExternalCase("c", 9);
  for (const char* path : {"c", "c/net.onnx"}) {
    const SavedCase saved = ReadCaseBeside(here_ / "test.cc", path);
    EXPECT_EQ(saved.graph.constants.at("w").GetDouble(kSize - 1), 2);
    EXPECT_EQ(saved.inputs.at("x").tensor().GetDouble(0), 1);
    EXPECT_EQ(saved.outputs.at(0).tensor().GetDouble(0), 9);
  }
}

TEST_F(FilesTest, ExternalWeightsMayBePacked) {
  WriteFile(here_ / "c/q.bin", std::string(kSize / 2, '\xe3'));
  here_.AddModel("c/model", R"(g (float s) => (float[2000] y)
      <int4[2000] q = ["location": "q.bin"]> { y = DequantizeLinear(q, s) })");
  WriteFile(here_ / "c/s.npy", NpyFile("<f4", "()", BytesOf<float>({2})));
  std::vector<float> outputs;
  for (int i = 0; i < kSize; ++i) outputs.push_back(i % 2 ? -4 : 6);
  WriteFile(here_ / "c/y.npy", NpyVector(outputs));
  EXPECT_THAT(here_.Run("assay run c --backends=reference,llvm_cpu,onnxruntime --jobs=1").out,
              HasSubstr("5 passed, 0 failed"));
}

TEST_F(FilesTest, AReducedCaseNeedsNoExternalFile) {
  WriteFile(here_ / "c/w.bin", BytesOf(std::vector<float>(kSize, 2)));
  here_.AddModel("c/model", R"(g (float[2000] x) => (float[2000] y)
      <float[2000] w = ["location": "w.bin"]> { t = Mul(x, w)  y = Neg(t) })");
  const std::string flags =
      " --backends=reference --passes=drop-sign --plugins=" + DataPath("tests/cli/faulty.so");
  ASSERT_EQ(here_.Run("assay triage c" + flags).status.code, 0);
  std::filesystem::remove_all(here_ / "c");
  here_.Run("assay run assay-out/reduced --out=again" + flags);
  EXPECT_EQ(here_.Statuses("again").at("reduced__reference_O0"), "fail");
}

TEST_F(FilesTest, ResumingNoticesChangedExternalData) {
  AddExternalCase("c", 9);
  const std::string run = "assay run c --backends=reference ";
  here_.Run(run);
  EXPECT_THAT(here_.Run(run + "--resume").out, HasSubstr("kept 1 result; 0 cells to run"));
  WriteData("c", 5);
  EXPECT_THAT(here_.Run(run + "--resume").err, HasSubstr("has changed: contents is"));
  EXPECT_THAT(here_.Run(run + "--rerun-failed").out, HasSubstr("expected 9, actual 18"));
}

TEST_F(FilesTest, AnOldModelRunsWithOrWithoutValuesForItsInitializers) {
  for (const std::string folder : {"default", "given"}) {
    WriteFile(here_ / (folder + "/model.onnxtxt"), R"(<ir_version: 3, opset_import: ["": 7]>
        g (float[2] w, float[2] x) => (float[2] y) <float[2] w = {10, 20}> { y = Sub(w, x) })");
    WriteFile(here_ / (folder + "/x.npy"), NpyVector({1, 2}));
  }
  WriteFile(here_ / "default/output_0.npy", NpyVector({9, 18}));
  WriteFile(here_ / "given/w.npy", NpyVector({5, 5}));
  WriteFile(here_ / "given/output_0.npy", NpyVector({4, 3}));
  EXPECT_THAT(here_.Run(StrCat("assay run default given", kEveryBackend)).out,
              HasSubstr("8 passed, 0 failed"));
}

TEST_F(FilesTest, FlagsGiveTheSizesThatAModelLeavesOpen) {
  here_.AddModel("open", "g (float[batch, ?] x) => (float[batch, ?] y) { y = Neg(x) }");
  here_.Run(
      "assay run open.onnxtxt --axes=dim.batch=5 --faker=random:size=7 --backends=echo --plugins=" +
      DataPath("tests/cli/c_plugin.so"));
  EXPECT_THAT(here_.Results().at("open__echo_O0_5").message, HasSubstr(" of 35 elements"));

  for (const char* name : {"faked/model", "stored/model"})
    here_.AddModel(name, "g (float[] x) => (float[] y) { y = Neg(x) }");
  WriteFile(here_ / "stored/x.npy", NpyVector({1, 2}));
  EXPECT_THAT(here_.Run("assay run faked stored --opt=0").out,
              AllOf(HasSubstr("1 passed, 0 failed, 1 inconclusive"), HasSubstr("too little")));
}

TEST_F(FilesTest, SuitesRulesAndTimingsMayComeFromWindows) {
  here_.AddModel("m", "g (float[2] x) => (float[2] y) { y = Neg(x) }");
  const auto write = [&](const char* name, const char* text) {
    WriteFile(here_ / name, "\xef\xbb\xbf" + StrJoin(Split(text, '\n'), "\r\n"));
  };
  write("S.TOML", "format_version = 1\ncases = 'm.onnxtxt'\nexpect = 'k.toml'\n");
  write("k.toml",
        "format_version = 1\n[[rule]]\noperator = 'Neg'\nstatus = 'fail'\nreason = 'r'\n");
  write("t.json",
        "{\"format\": \"assay-timings\",\n\"format_version\": 1,\n\"seconds_per_cell\": {}}\n");
  const std::string run = "assay run S.TOML --backends=reference --timings=t.json";
  here_.Run(run);
  EXPECT_EQ(here_.Statuses().at("m__reference_O0"), "xpass");

  write("k.toml", "format_version = 1\n[[rule]]\n\noperater = 'Neg'\n");
  EXPECT_THAT(here_.Run(run).err,
              HasSubstr("k.toml:4: unknown key 'operater'; did you mean 'operator'?"));
  write("k.toml", "format_version = 1");
  for (const char* name : {"t.json", "k.toml", "S.TOML"}) {
    WriteFile(here_ / name, std::string("\xff\xfe#\0", 4));
    EXPECT_THAT(here_.Run(run).err, HasSubstr(StrCat(name, ": this is UTF-16")));
  }
}

TEST_F(FilesTest, ASmallFileThatClaimsMuchIsRefusedUnderAMemoryCap) {
  for (const char* name : {"npy/model", "npz/model"})
    here_.AddModel(name, "g (float[n] x) => (float[n] y) { y = Neg(x) }");
  const std::string claim = NpyFile("<f4", "(4000000000,)", "1234");
  WriteFile(here_ / "npy/x.npy", claim);
  WriteFile(here_ / "npz/inputs.npz", ZipFile({{"x.npy", claim}}, {.deflated = true}));
  WriteFile(here_ / "data/w", "1234");
  here_.AddModel("data/model",
                 R"(g () => (float[n] w) <float[4000000000] w = ["location": "w"]> {})");
  here_.Run("assay run npy npz data --backends=reference --memory-limit=400 --jobs=1");
  ASSERT_EQ(here_.Results().size(), 3);
  for (const auto& [cell, result] : here_.Results()) {
    EXPECT_EQ(result.status, Status::kError);
    EXPECT_THAT(result.message, HasSubstr(cell.starts_with("data") ? "has only 4" : "its 4 bytes"));
  }
  EXPECT_THAT(here_.Run("assay list npy --axes=seed=1..100000:dim.n=1..100000").err,
              HasSubstr("more than 100000000 cells"));
}

}  // namespace
}  // namespace assay
