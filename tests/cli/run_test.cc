// Verdicts, and the way from a failure back to it.
#include <gmock/gmock.h>

#include <filesystem>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/onnx/model.h"
#include "assay/onnx/value_io.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

constexpr char kNegation[] = "g (float[2, 2] x) => (float[2, 2] y) { y = Neg(x) }";

class RunTest : public ::testing::Test {
 protected:
  void Store(const std::string& path, const std::vector<double>& numbers) {
    WriteFile(here_ / path,
              SerializeValue(Tensor::FromDoubles(DType::kFloat32, {2, 2}, numbers), "", {}));
  }

  // Its stored output has one element changed.
  void AddWrongCase(const std::string& folder) {
    here_.AddModel(folder + "/model", kNegation);
    Store(folder + "/test_data_set_0/input_0.pb", {1, 2, 3, 4});
    Store(folder + "/test_data_set_0/output_0.pb", {-1, -2, -3.5, -4});
  }

  static std::string RerunCommandOf(const Result& result) {
    return result.message.substr(result.message.rfind("\nrerun: ") + 8);
  }

  const std::string echo_ = " --backends=echo --plugins=" + DataPath("tests/cli/c_plugin.so");
  const std::string faulty_ = " --plugins=" + DataPath("tests/cli/faulty.so");
  Workspace here_;
};

TEST_F(RunTest, OneChangedElementFailsWithItsIndexAndACommandThatWorks) {
  AddWrongCase("neg");
  const Finished run = here_.Run("assay run neg");
  EXPECT_EQ(run.status.code, 1);
  const Result result = here_.Results().at("neg__llvm_cpu_O3");
  EXPECT_THAT(
      result.message,
      HasSubstr("output 'y': 1 of 4 elements is wrong, at [1,0]: expected -3.5, actual -3"));
  EXPECT_THAT(result.message, HasSubstr("the oracle agrees with the backend"));
  EXPECT_THAT(run.out, AllOf(HasSubstr(RerunCommandOf(result)), HasSubstr("0 passed, 2 failed"),
                             Not(HasSubstr("\x1b"))));
  EXPECT_EQ(
      ToString(ParseValue(
          ReadFile(here_ / "assay-out/failures/neg__llvm_cpu_O3/test_data_set_0/actual_0.pb"), {})),
      "float32[2,2] {-1, -2, -3, -4}");

  EXPECT_EQ(here_.Run("cd /; " + RerunCommandOf(result)).status.code, 1);
  EXPECT_THAT(here_.Statuses("assay-out/rerun"), ElementsAre(Pair("neg__llvm_cpu_O3", "fail")));
  EXPECT_EQ(here_.Results().size(), 2) << "the first run is still there";
}

TEST_F(RunTest, TheOracleJudgesACaseWithoutOutputs) {
  here_.AddModel("neg", kNegation);
  here_.AddModel("same", "g (float[2] x) => (float[2] y) { y = Identity(x) }");
  here_.Run("assay run ." + echo_);
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("neg__echo_O0", "fail"), Pair("same__echo_O0", "pass")));
  EXPECT_THAT(here_.Results()["neg__echo_O0"].message, HasSubstr("judged by the oracle"));
  EXPECT_EQ(here_.Run("assay run . --backends=llvm_cpu,onnxruntime").status.code, 0);
}

TEST_F(RunTest, AFailuresFolderIsACaseThatFailsTheSameWay) {
  here_.AddModel("neg", kNegation);
  here_.Run("assay run neg.onnxtxt --seed=5" + echo_);
  const std::string message = here_.Results().at("neg__echo_O0").message;
  EXPECT_THAT(here_.Run("assay run assay-out/failures/neg__echo_O0" + echo_).out,
              HasSubstr(message.substr(0, message.find('\n'))));
  EXPECT_THAT(here_.Run("assay run assay-out/failures --out=assay-out" + echo_).err,
              HasSubstr("would remove the case"));
  EXPECT_TRUE(std::filesystem::exists(here_ / "assay-out/failures/neg__echo_O0/model.onnx"));
}

TEST_F(RunTest, AnyNameSurvivesTheRerunCommandWithItsFakedInputs) {
  for (const char* name :
       {"a/it's $(touch hit) <&>", "b/it's $(touch hit) <&>", "模型-\xff\x1b\n*"})
    here_.AddModel(name, kNegation);
  here_.AddModel(std::string(230, 'x'), kNegation);
  here_.Run("assay run . --seed=3" + echo_);
  const std::map<std::string, Result> results = here_.Results();
  EXPECT_EQ(results.size(), 4);
  for (const auto& [cell, result] : results) {
    EXPECT_EQ(here_.Run(RerunCommandOf(result)).status.code, 1) << cell;
    EXPECT_EQ(here_.Results("assay-out/rerun").size(), 1);
    EXPECT_EQ(here_.Results("assay-out/rerun")[cell].faked_inputs, result.faked_inputs);
    EXPECT_EQ(ReadFile(here_ / ("assay-out/" + result.folder + "/command.txt")),
              RerunCommandOf(result) + "\n");
  }
  EXPECT_FALSE(std::filesystem::exists(here_ / "hit"));
}

TEST_F(RunTest, EveryDataSetRunsOnTheOneCompiledModel) {
  AddWrongCase("neg");
  std::filesystem::rename(here_ / "neg/test_data_set_0", here_ / "neg/test_data_set_10");
  Store("neg/test_data_set_2/input_0.pb", {5, 6, 7, 8});
  here_.Run("assay run neg --opt=3");
  EXPECT_THAT(here_.Results().at("neg__llvm_cpu_O3").message,
              HasSubstr("test_data_set_10: output 'y': 1 of 4"));
}

TEST_F(RunTest, ABadCaseIsOneLineAndStopsNoOther) {
  here_.AddModel("good", kNegation);
  here_.AddModel("mistyped", "g (float[2] x, int8[2] z) => (float[2] y) { y = Add(x, z) }");
  WriteFile(here_ / "cut.onnx", Model::FromText(ModelText(kNegation)).bytes().substr(0, 30));
  const Finished run = here_.Run("assay run . --opt=0");
  EXPECT_EQ(run.status.code, 1);
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("cut__llvm_cpu_O0", "error"), Pair("good__llvm_cpu_O0", "pass"),
                          Pair("mistyped__llvm_cpu_O0", "error")));
  EXPECT_EQ(here_.Results()["cut__llvm_cpu_O0"].message,
            here_ / "cut.onnx: not an ONNX model, or a truncated one");
  EXPECT_EQ(run.err, "");
}

TEST_F(RunTest, AnInvalidModelIsAnErrorOnEveryBackend) {
  here_.AddModel("misspelt", "g (float[2] x) => (float[2] y) { y = Nge(x) }");
  here_.AddModel("misdeclared", "g (float[2] x) => (float[3] y) { y = Neg(x) }");
  EXPECT_THAT(here_.Run("assay run . --backends=llvm_cpu,onnxruntime,reference --opt=0").out,
              AllOf(HasSubstr("0 passed, 6 failed"), HasSubstr("ONNX has no operator Nge"),
                    HasSubstr("'y' is declared as float32[3]")));
}

TEST_F(RunTest, ARunWithoutAVerdictIsNoSuccessButAnEmptyShardIs) {
  here_.AddModel("custom", "g (float[2] x) => (float[2] y) { y = my.Same(x) }");
  const Finished run = here_.Run("assay run . --backends=llvm_cpu,onnxruntime,reference");
  EXPECT_EQ(run.status.code, 2);
  EXPECT_THAT(run.err, HasSubstr("assay: no cell reached a verdict on the backend llvm_cpu"));
  for (const auto& [cell, result] : here_.Results()) {
    EXPECT_EQ(result.status, Status::kUnsupported) << cell;
    EXPECT_THAT(result.message, HasSubstr("Same"));
  }
  EXPECT_EQ(here_.Run("assay run . --shard=1/2").status.code, 0);
}

TEST_F(RunTest, PluginsSupplyOperatorsAndPasses) {
  here_.AddModel("custom", "g (float[2] x) => (float[2] y) { t = Neg(x)  y = my.Same(t) }");
  EXPECT_EQ(here_.Run("assay run ." + faulty_).status.code, 0);
  EXPECT_EQ(here_.Run("assay run . --passes=drop-sign" + faulty_).status.code, 1);
}

TEST_F(RunTest, FakedInputsAndStatusesDependOnTheSeedAndTheCaseAlone) {
  for (int i = 0; i < 24; ++i) {
    here_.AddModel(
        StrCat("c", i),
        StrCat("g (float[n, 2] x) => (float[n, 2] y) { y = ", i % 2 ? "Neg" : "Identity", "(x) }"));
  }
  const auto run = [&](const std::string& flags) {
    here_.Run("assay run ." + echo_ + " --backends=echo,reference " + flags);
    std::map<std::string, std::pair<std::string, std::string>> cells;
    for (const auto& [cell, result] : here_.Results())
      cells[cell] = {ToString(result.status), result.faked_inputs};
    return cells;
  };
  auto serial = run("--jobs=1");
  ASSERT_EQ(serial.size(), 48);
  EXPECT_EQ(run("--jobs=8"), serial);
  EXPECT_EQ(run("--in-process"), serial);
  EXPECT_THAT(run("--shard=2/5 --filter=-c0*"), ::testing::IsSubsetOf(serial));
  EXPECT_EQ(serial["c1__echo_O0"].second, serial["c1__reference_O0"].second);
  EXPECT_NE(serial["c1__echo_O0"].second, serial["c3__echo_O0"].second);
  EXPECT_NE(run("--seed=1")["c1__echo_O0"].second, serial["c1__echo_O0"].second);
}

TEST_F(RunTest, TheExamplePluginPassesItsOneCaseOfTheSuite) {
  const Finished run = here_.Run("assay run onnx:node --backends=relu --plugins=" +
                                 DataPath("examples/plugin/relu.so"));
  EXPECT_THAT(run.out, HasSubstr("1 passed, 0 failed, 1764 unsupported"));
  EXPECT_EQ(run.status.code, 0);
}

TEST_F(RunTest, EachCheckerCatchesItsOwnFaultAndNoOther) {
  for (const char* fault : {"complain", "drift", "overwrite", "shape", "sound"}) {
    here_.AddModel(fault, StrCat(fault, " (float[4] x) => (float[n] y) { y = Neg(x) }"));
  }
  for (const auto& [checker, fault, text] :
       {std::tuple{"quiet-log", "complain", "error [faulty] this looks bad"},
        {"repeatable", "drift", "'y' differs on a second run"},
        {"inputs-unchanged", "overwrite", "the run changed input 'x'"},
        {"types", "shape", "inferred as float32[4], actual float32[1,4]"}}) {
    const std::string out =
        here_.Run(StrCat("assay run . --backends=faulty --opt=0 --checkers=", checker, faulty_))
            .out;
    EXPECT_THAT(out, HasSubstr("4 passed, 1 failed"));
    EXPECT_THAT(here_.Results()[StrCat(fault, "__faulty_O0")].message, HasSubstr(text));
  }
}

TEST_F(RunTest, FakersAndStubsAreChosenByName) {
  here_.AddModel(
      "m",
      R"(g (float[2] x) => (float[2] y) <int64[2] s = {2, 2}> { w = ConstantOfShape(s)  y = MatMul(x, w) })");
  here_.Run(
      "assay run . --opt=3 --faker=weights:distribution=constant:value=3 --stubs=profiler "
      "--passes=drop-sign" +
      faulty_);
  const std::string folder = here_ / "assay-out/failures/m__llvm_cpu_O3/";
  EXPECT_EQ(ToString(ParseValue(ReadFile(folder + "test_data_set_0/input_0.pb"), {})),
            "float32[2] {3, 3}");
  EXPECT_NE(
      Model::FromBytes(ReadFile(folder + "model.onnx")).graph().constants.at("w").GetDouble(0), 0);
  EXPECT_THAT(ReadFile(folder + "profile.txt"), HasSubstr(" ms\tcompile/fold-constants\n"));
}

TEST_F(RunTest, RunJsonSaysWhatRan) {
  here_.AddModel("neg", kNegation);
  here_.Run("assay run . --backends=onnxruntime --seed=9");
  const std::string json = OneLine(ReadFile(here_ / "assay-out/run.json"));
  for (const char* text :
       {R"("format_version": 1)", R"("--seed=9" ])", R"("seed": 9)",
        R"("name": "onnxruntime", "version": "1.24.2")",
        R"("backend": "onnxruntime", "name": "cpu")", R"("complete": true)", R"("pass": 2)"}) {
    EXPECT_THAT(json, HasSubstr(text));
  }
}

TEST_F(RunTest, UnderBazelRunPathsMeanTheCallersFolder) {
  here_.AddModel("neg", kNegation);
  EXPECT_EQ(here_
                .Run("export BUILD_WORKING_DIRECTORY=$PWD; mkdir -p assay.runfiles/assay; cd "
                     "assay.runfiles/assay; assay run neg.onnxtxt")
                .status.code,
            0);
  EXPECT_EQ(here_.Results().size(), 2);
}

}  // namespace
}  // namespace assay
