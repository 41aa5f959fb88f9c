// The inputs that a user sets, those that an axis resizes, and who is blamed for faked ones.
#include <gmock/gmock.h>

#include <set>

#include "assay/base/files.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/onnx/value_io.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::Not;

class ChosenInputs : public ::testing::Test {
 protected:
  // The model's first input is a float, and the backend gets its negation wrong.
  void AddModel(const std::string& inputs) {
    here_.AddModel("m/model", StrCat("g (", inputs, ") => (float[?] y) <int64[1] flat = {-1}> {",
                                     "r = Reshape(x, flat) y = Neg(r) }"));
  }

  void Store(int index, const Tensor& tensor) {
    WriteFile(here_ / StrCat("m/test_data_set_0/input_", index, ".pb"),
              SerializeValue(tensor, "", Type::Of(tensor)));
  }

  Finished Start(const std::string& flags, const std::string& command = "run m") {
    return here_.Run(StrCat("assay ", command, " --jobs=1 --opt=0 --backends=filled --plugins=",
                            DataPath("tests/inputs/simple.so"), " ", flags));
  }

  Result Run(const std::string& flags, const std::string& command = "run m") {
    const Finished run = Start(flags, command);
    EXPECT_EQ(run.status.code, 1) << run.err;
    return latest_ = here_.Results().begin()->second;
  }

  // Returns an input of the latest run's saved failure.
  Tensor Input(int index) const {
    const std::string path =
        StrCat("assay-out/", latest_.folder, "/test_data_set_0/input_", index, ".pb");
    return ParseValue(ReadFile(here_ / path), Type()).tensor();
  }

  Workspace here_;
  Result latest_;
};

Tensor Ints(const Dims& dims, const Dims& numbers) {
  return Tensor::FromInts(DType::kInt64, dims, numbers);
}

TEST_F(ChosenInputs, AFlagSetsShapesRangesAndValues) {
  AddModel(R"(float[b, ?] x, int64[b] "a/b.c:0", int64[n] "d,e", bool f, float[] g)");
  Run(R"('--inputs=x:shape=2x50:range=5..6,a/b.c:0:range=7..7,d\,e:value=9007199254740993 -2,)"
      "f:value=true,g:shape=4'");
  EXPECT_THAT(Input(0).dims(), ElementsAre(2, 50));
  EXPECT_THAT(Input(0).ToDoubles(), AllOf(Each(AllOf(Ge(5), Le(6))), Contains(Gt(5.5))));
  EXPECT_THAT(Input(1).ToInts(), ElementsAre(7, 7));
  EXPECT_THAT(Input(2).ToInts(), ElementsAre(9007199254740993, -2));
  EXPECT_THAT(Input(3).ToInts(), ElementsAre(1));
  EXPECT_THAT(Input(4).dims(), ElementsAre(4));
  EXPECT_THAT(here_.Run(latest_.rerun).out, HasSubstr("1 failed"));
}

TEST_F(ChosenInputs, AValueMayBeTheLargestUint64) {
  AddModel("float[2] x, uint64[1] large");
  Run("--inputs=large:value=18446744073709551615");
  EXPECT_EQ(Input(1).elements<uint64_t>()[0], UINT64_MAX);
}

TEST_F(ChosenInputs, ASuiteSetsThemByPatternAndAnAxisWins) {
  AddModel("float[b, n] x, int64[?] k1, int64[2] k2");
  WriteFile(here_ / "s.toml", R"(format_version = 1
      cases = "m"
      inputs = ["x:shape=2x5", "k2:value=1", "k*:value=4", "other*:value=1"])");
  Run("--axes=dim.b=7", "run s.toml");
  EXPECT_THAT(Input(0).dims(), ElementsAre(7, 5));
  EXPECT_THAT(Input(1).ToInts(), ElementsAre(4, 4, 4));
  EXPECT_THAT(Input(2).ToInts(), ElementsAre(1, 1));
}

TEST_F(ChosenInputs, TheyReplaceStoredOnesAndTheOracleJudges) {
  AddModel("float[n] x");
  Store(0, Tensor::FromDoubles(DType::kFloat32, {2}, {1, 2}));
  WriteFile(here_ / "m/test_data_set_0/output_0.pb",
            ReadFile(here_ / "m/test_data_set_0/input_0.pb"));
  EXPECT_EQ(Run("--inputs=x:value=8").judged_by, "oracle");
  EXPECT_THAT(Input(0).ToDoubles(), ElementsAre(8, 8));
  EXPECT_EQ(Run("--inputs=x:shape=2").judged_by, "stored");
}

TEST_F(ChosenInputs, ShowAndTriageTakeThem) {
  AddModel("float[?, ?] x, float[n] unused");
  EXPECT_THAT(here_.Run("assay show m --inputs=x:shape=4x9").out, HasSubstr("float32[36]"));
  const Finished triage = Start("--inputs=x:shape=4x9,unused:value=1", "triage m");
  ASSERT_EQ(triage.status.code, 0) << triage.err;
  EXPECT_THAT(ReadFile(here_ / "assay-out/reduced_test.cc"), Not(HasSubstr("unused")));
  EXPECT_THAT(Start("--inputs=x:value=1", "fuzz").err, HasSubstr("inputs of its own"));
}

TEST_F(ChosenInputs, AMistakeInTheFlagIsRefused) {
  AddModel("float[n] x");
  for (const auto& [setting, message] : {std::pair("x", "'x' is not such as NAME:shape=2x16"),
                                         {"x:shap=2", "did you mean 'shape'?"},
                                         {"x:shape=2x-1", "a shape is such as 2x16"},
                                         {"x:range=3..1", "ends below its start"},
                                         {"x:range=0..inf", "two finite numbers"},
                                         {"x:range=0..1:value=1", "a range or a value, not both"},
                                         {"x:value=1,x:shape=2", "named twice"}}) {
    const Finished run = Start(StrCat("--inputs=", setting));
    EXPECT_EQ(run.status.code, 2) << setting;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST_F(ChosenInputs, ASettingThatDoesNotSuitTheCaseIsItsError) {
  AddModel("float[n, 2] x, uint8[n] bytes");
  for (const auto& [setting, message] :
       {std::pair("byte:value=1", "did you mean 'bytes'?"),
        {"x:shape=2x3", "declared as float32[n,2], not float32[2,3]"},
        {"x:shape=2", "declared as float32[n,2], not float32[2]"},
        {"x:shape=4x2,bytes:shape=5", "'n' cannot be both 4 and 5"},
        {"bytes:range=0..256", "256, which is no value of uint8"},
        {"bytes:value=0.5", "'0.5' is no value of uint8"},
        {"x:shape=2x2:value=1 2 3", "3 values do not fill float32[2,2]"}}) {
    EXPECT_EQ(Run(ShellQuote(StrCat("--inputs=", setting))).status, Status::kError) << setting;
    EXPECT_THAT(latest_.message, HasSubstr(message));
  }
}

TEST_F(ChosenInputs, ResizedOnesKeepTheirCharacter) {
  AddModel("float[b, n] x, int64[b, n] mask, int64[b, n] ids, int64[b, n] places, int64[b] lens");
  Store(0, Tensor::FromDoubles(DType::kFloat32, {2, 4}, {90, 10, 50, 70, 30, 20, 80, 60}));
  Store(1, Ints({2, 4}, {1, 1, 1, 1, 1, 1, 0, 0}));
  Store(2, Ints({2, 4}, {500, 100, 300, 900, 200, 700, 400, 600}));
  Store(3, Ints({2, 4}, {2, 3, 4, 5, 2, 3, 4, 5}));
  Store(4, Ints({2}, {4, 2}));
  Run("--axes=dim.n=6");
  EXPECT_THAT(Input(0).ToDoubles(), Each(AllOf(Ge(10), Le(90))));
  EXPECT_THAT(Input(1).ToInts(), ElementsAre(1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0));
  EXPECT_THAT(Input(2).ToInts(), Each(AllOf(Ge(100), Le(900))));
  EXPECT_THAT(Input(3).ToInts(), ElementsAre(2, 3, 4, 5, 6, 7, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(Input(4).ToInts(), ElementsAre(6, 3));
  // The one row that is left is the padded one, and the other axis keeps its stored size.
  Run("--axes=dim.b=1");
  EXPECT_THAT(Input(1).ToInts(), ElementsAre(1, 1, 0, 0));

  Start("--axes=dim.n=6:seed=1..8");
  std::set<std::string> data_sets;
  for (const auto& [cell, result] : here_.Results()) data_sets.insert(result.faked_inputs);
  EXPECT_EQ(data_sets.size(), 8);
}

TEST_F(ChosenInputs, AResizedCacheMovesTheMaskAndThePositions) {
  AddModel("float[1, past, 2] x, int64[1, n] places, int64[1, total] mask");
  Store(0, Tensor::FromDoubles(DType::kFloat32, {1, 3, 2}, {1, 2, 3, 4, 5, 6}));
  Store(1, Ints({1, 1}, {3}));
  Store(2, Ints({1, 4}, {0, 1, 1, 1}));
  Run("--axes=dim.past=5:dim.n=2");
  EXPECT_THAT(Input(1).ToInts(), ElementsAre(5, 6));
  EXPECT_THAT(Input(2).ToInts(), ElementsAre(0, 1, 1, 1, 1, 1, 1));
  Run("--axes=dim.total=9");
  EXPECT_THAT(Input(0).dims(), ElementsAre(1, 8, 2));
  EXPECT_THAT(Input(1).ToInts(), ElementsAre(8));
}

TEST_F(ChosenInputs, ABackendIsNotBlamedForFakedOnesThatNothingChecked) {
  const auto run = [&](const std::string& fault, const std::string& op) {
    here_.AddModel("m/model", StrCat(fault, " (float[2] x) => (float[2] y) { y = ", op, "(x) }"));
    here_.Run(StrCat("assay run m --jobs=1 --opt=0 --backends=faulty --timeout=",
                     fault == "hang" ? 2 : 60, " --plugins=", DataPath("tests/cli/faulty.so")));
    return here_.Results().begin()->second;
  };
  for (const char* fault : {"refuse", "segfault", "hang"}) {
    const Result result = run(fault, "my.Unknown");
    EXPECT_EQ(result.status, Status::kInconclusive) << fault;
    EXPECT_THAT(result.message, HasSubstr("faked inputs that may not suit the model"));
  }
  EXPECT_EQ(run("segfault", "Neg").status, Status::kCrash);
  Store(0, Tensor::FromDoubles(DType::kFloat32, {2}, {1, 2}));
  EXPECT_EQ(run("segfault", "my.Unknown").status, Status::kCrash);
}

}  // namespace
}  // namespace assay
