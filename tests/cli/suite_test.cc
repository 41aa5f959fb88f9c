// Suite files, axes, known failures, shards and Bazel's protocol.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/onnx/model.h"
#include "assay/onnx/value_io.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

// The backend `nothing` gets the first wrong, and the second right.
constexpr char kWrong[] = "g (float[n, 2] x) => (float[n, 2] y) { y = Neg(x) }";
constexpr char kRight[] = "g (float[2] x) => (float[2] y) { y = Identity(x) }";

class SuiteTest : public ::testing::Test {
 protected:
  void WriteSuite(const std::string& text) {
    WriteFile(here_ / "suites/s.toml",
              StrCat("format_version = 1\ncases = '../cases'\nplugins = '", plugin_, "'\n", text));
  }
  void Store(const std::string& path, const std::vector<double>& numbers) {
    const Dims dims = {std::ssize(numbers) / 2, 2};
    WriteFile(here_ / path,
              SerializeValue(Tensor::FromDoubles(DType::kFloat32, dims, numbers), "", {}));
  }
  Value Saved(const Result& result, const std::string& file) {
    return ParseValue(
        ReadFile(here_ / StrCat("assay-out/", result.folder, "/test_data_set_0/", file)), {});
  }
  void ExpectItsRerunToRepeat(const Result& result) {
    EXPECT_EQ(here_.Run("cd /; " + result.rerun).status.code, 1) << result.rerun;
    std::map<std::string, Result> again = here_.Results("assay-out/rerun");
    EXPECT_EQ(again.size(), 1);
    EXPECT_EQ(CauseOf(again[result.cell.name]), CauseOf(result));
    EXPECT_EQ(again[result.cell.name].faked_inputs, result.faked_inputs);
  }

  const std::string plugin_ = DataPath("tests/cli/nothing.so");
  const std::string run_ = "assay run cases --backends=nothing --opt=0 --plugins=" + plugin_ + " ";
  Workspace here_;
};

TEST_F(SuiteTest, EachAxisChangesWhatRunsAndARerunRepeatsIt) {
  here_.AddModel("cases/m", kWrong);
  WriteSuite(R"(faker = "random:low=5:high=6"
    [axes]
    backend = "nothing"
    opt = 1
    dtype = ["float32", "float16"]
    seed = "7..8"
    dim.n = [1, 5]
    option.n = [12, 13])");
  EXPECT_THAT(here_.Run("assay run suites/s.toml").out, HasSubstr("0 passed, 16 failed"));
  const std::map<std::string, Result> results = here_.Results();
  const Result& result = results.at("m__nothing_O1_float16_8_5_12");
  EXPECT_EQ(ToString(TypeOf(Saved(result, "input_0.pb"))), "float16[5,2]");
  EXPECT_GE(Saved(result, "input_0.pb").tensor().GetDouble(0), 5);
  EXPECT_EQ(Saved(result, "oracle_0.pb").tensor().GetDouble(0),
            -Saved(result, "actual_0.pb").tensor().GetDouble(0));
  EXPECT_THAT(result.facts.dtypes, ElementsAre("float16"));
  const Model model =
      Model::FromBytes(ReadFile(here_ / ("assay-out/" + result.folder + "/model.onnx")));
  EXPECT_EQ(ToString(model.graph().TypeOf("x")), "float16[n,2]");
  std::set<std::string> inputs;
  for (const auto& [cell, each] : results) {
    inputs.insert(each.faked_inputs);
    EXPECT_EQ(each.status, cell.ends_with("_13") ? Status::kError : Status::kFail) << cell;
  }
  EXPECT_EQ(inputs.size(), 8);

  std::filesystem::remove(here_ / "suites/s.toml");
  ExpectItsRerunToRepeat(result);
  ExpectItsRerunToRepeat(results.at("m__nothing_O1_float32_7_1_13"));
}

TEST_F(SuiteTest, StoredDataGivesWayToAnAxisAndAnIdleAxisRepeatsNothing) {
  here_.AddModel("cases/s/model", kWrong);
  Store("cases/s/test_data_set_0/input_0.pb", {1, 2});
  Store("cases/s/test_data_set_0/output_0.pb", {-1, -2});
  here_.Run(run_ + "--axes=dtype=float32,float64:dim.n=1,3");
  std::map<std::string, Result> results = here_.Results();
  EXPECT_THAT(results["s__nothing_O0_float32_1"].message,
              HasSubstr("agrees with the stored outputs"));
  EXPECT_EQ(ToString(Saved(results["s__nothing_O0_float64_1"], "oracle_0.pb")),
            "float64[1,2] {-1, -2}");
  EXPECT_EQ(ToString(TypeOf(Saved(results["s__nothing_O0_float32_3"], "oracle_0.pb"))),
            "float32[3,2]");

  here_.Run(run_ + "--axes=seed=4,5:dim.m=1,2");
  EXPECT_THAT(
      here_.Statuses(),
      ElementsAre(Pair("s__nothing_O0_4_1", "fail"), Pair("s__nothing_O0_4_2", "skipped"),
                  Pair("s__nothing_O0_5_1", "skipped"), Pair("s__nothing_O0_5_2", "skipped")));
  here_.AddModel("cases/i", "g (int64[2] x) => (int64[2] y) { y = Identity(x) }");
  EXPECT_THAT(here_.Run(run_ + "--axes=dtype=uint8").out,
              AllOf(HasSubstr("i__nothing_O0_uint8: it has no float32"),
                    HasSubstr("s__nothing_O0_uint8: ONNX does not allow it in uint8")));
  EXPECT_THAT(here_.Run(run_ + "--axes=option.n=1,x").err, HasSubstr("option n must be a"));
}

TEST_F(SuiteTest, AnIdleAxisRunsAtTheFirstValueThatRemains) {
  here_.AddModel("cases/s/model", kWrong);
  Store("cases/s/test_data_set_0/input_0.pb", {1, 2});
  for (const std::string axis : {"seed", "dim.m"}) {
    WriteSuite(StrCat("axes.", axis, " = '1..3'\n[[exclude]]\nreason = 'r'\naxes.", axis, " = 1"));
    here_.Run("assay run suites/s.toml --backends=nothing --opt=0");
    EXPECT_THAT(here_.Statuses(),
                ElementsAre(Pair("s__nothing_O0_1", "skipped"), Pair("s__nothing_O0_2", "fail"),
                            Pair("s__nothing_O0_3", "skipped")));
    EXPECT_EQ(here_.Run(StrCat(run_, "--filter='*_2' --axes=", axis, "=1..3")).status.code, 1);
    EXPECT_THAT(here_.Statuses(), ElementsAre(Pair("s__nothing_O0_2", "fail")));
  }
}

TEST_F(SuiteTest, ADimensionThatNoCaseHasIsAnError) {
  here_.AddModel("cases/fixed", kRight);
  here_.AddModel("cases/free", "g (float[n] x) => (float[n] y) { y = Identity(x) }");
  EXPECT_EQ(here_.Run(run_ + "--axes=dim.n=1,8").status.code, 0);
  for (const char* flag : {"", " --resume"}) {
    const Finished run = here_.Run(StrCat(run_, "--axes=dim.m=1,8", flag));
    EXPECT_EQ(run.status.code, 2);
    EXPECT_THAT(run.err, HasSubstr("the axis dim.m tested nothing"));
  }
}

TEST_F(SuiteTest, NoResultOutlivesAChangeToAnyFileOfItsCase) {
  const std::string model =
      StrCat("g (float[n, 2] x) => (float[n, 2] y) {", std::string(70'000, ' '));
  here_.AddModel("cases/other", kRight);
  here_.AddModel("cases/s/model", model + "y = Neg(x) }");
  Store("cases/s/test_data_set_0/input_0.pb", {1, 2});
  Store("cases/s/test_data_set_0/output_0.pb", {-1, -2});
  WriteFile(here_ / "cases/s/data.json", "{}");
  const std::string run = "assay run cases --backends=reference --jobs=1 ";
  EXPECT_THAT(here_.Run(run).out, HasSubstr("; report: assay-out/report.html\n"));
  const auto expect_noticed = [&](int status) {
    EXPECT_THAT(here_.Run(run + "--resume").err, HasSubstr("has changed: contents is"));
    const Finished again = here_.Run(run + "--rerun-failed");
    EXPECT_THAT(again.out, HasSubstr("kept 1 result; 1 cell to run"));
    EXPECT_EQ(again.status.code, status);
  };
  std::filesystem::remove(here_ / "cases/s/data.json");
  expect_noticed(0);
  Store("cases/s/test_data_set_1/input_0.pb", {1, 2});
  expect_noticed(0);
  Store("cases/s/test_data_set_0/output_0.pb", {1, 2});
  expect_noticed(1);
  here_.AddModel("cases/s/model", model + "y = Abs(x) }");
  expect_noticed(0);
}

TEST_F(SuiteTest, AnOutputFolderAmongTheCasesHidesNoneAndLosesNoFile) {
  here_.AddModel("cases/top", kRight);
  here_.AddModel("cases/vision/m", kWrong);
  const std::string run = run_ + "--out=cases/vision";
  here_.Run(run);
  for (const char* name : {"notes.txt", "bug/command.txt"})
    WriteFile(here_ / StrCat("cases/vision/failures/", name), "mine");
  EXPECT_THAT(here_.Run(run + " --rerun-failed").out, HasSubstr("1 passed, 1 failed"));
  here_.AddModel("cases/vision/m", kRight);
  EXPECT_THAT(here_.Run(run).out, HasSubstr("2 passed, 0 failed"));
  EXPECT_FALSE(std::filesystem::exists(here_ / "cases/vision/failures/m__nothing_O0"));
  for (const char* name : {"notes.txt", "bug/command.txt"})
    EXPECT_EQ(ReadFile(here_ / StrCat("cases/vision/failures/", name)), "mine");
}

TEST_F(SuiteTest, DiffComparesTwoBackendsOfDifferentNames) {
  here_.AddModel("cases/a",
                 "g (int64[2] x) => (int64[2] y) <int64[2] i = {3000000000, 3000000000}> { z = "
                 "Sub(x, x) j = Add(z, i) y = Sign(j) }");
  here_.Run("assay run cases --backends=llvm_cpu --opt=0 --out=old");
  here_.Run("assay run cases --backends=onnxruntime --opt=0 --out=new");
  EXPECT_THAT(here_.Run("assay diff old new").out, HasSubstr("a__onnxruntime_O0  pass -> fail"));
}

TEST_F(SuiteTest, DiffRefusesDamagedResults) {
  for (const char* name : {"cases/a", "cases/b"}) here_.AddModel(name, kRight);
  for (const char* out : {"--out=sound", "--out=bad"}) here_.Run(run_ + out);
  const std::string lines = ReadFile(here_ / "bad/results.jsonl");
  const std::string first = lines.substr(0, lines.find('\n') + 1);
  for (const std::string& damaged : {first, first + first, lines + first}) {
    WriteFile(here_ / "bad/results.jsonl", damaged);
    for (const char* command : {"assay diff sound bad", "assay diff bad sound"}) {
      const Finished diff = here_.Run(command);
      EXPECT_EQ(diff.status.code, 2);
      EXPECT_THAT(diff.err, HasSubstr("bad is damaged"));
    }
  }
}

TEST_F(SuiteTest, APathMayHoldAComma) {
  here_.AddModel("a,b/m", kRight);
  std::filesystem::create_symlink(plugin_, here_ / "a,b/p.so");
  WriteFile(here_ / "a,b/k.toml",
            "format_version = 1\nrule = [{operator = 'Identity', status = 'fail', reason = 'r'}]");
  WriteFile(here_ / "a,b/s.toml",
            "format_version = 1\ncases = '.'\nplugins = 'p.so'\nexpect = 'k.toml'");
  here_.Run("assay run a,b/s.toml --backends=nothing --opt=0");
  const Result result = here_.Results().at("m__nothing_O0");
  EXPECT_EQ(result.status, Status::kXpass);
  ExpectItsRerunToRepeat(result);
}

TEST_F(SuiteTest, FlagsOverrideTheSuiteAndOptIn) {
  here_.AddModel("cases/m", kRight);
  WriteSuite(R"([axes]
    backend = { default = "nothing", opt_in = "reference" }
    opt = 2
    seed = { default = 1, opt_in = [2, 3] })");
  for (const auto& [flags, cells] :
       {std::pair{"", "m__nothing_O2_1"},
        {"--also=backend:seed=3",
         "m__nothing_O2_1 m__reference_O0_1 m__nothing_O2_3 m__reference_O0_3"},
        {"--opt=0 --seed=9", "m__nothing_O0_9"},
        {"--backends=reference --axes=seed=:dtype=float16", "m__reference_O0_float16"}}) {
    EXPECT_EQ(OneLine(here_.Run(StrCat("assay list suites/s.toml ", flags)).out), cells);
  }
}

TEST_F(SuiteTest, ExclusionsTolerancesAndTimeoutsReachTheirCells) {
  here_.AddModel("cases/loose", kWrong);
  here_.AddModel("cases/tight", kWrong);
  here_.AddModel("cases/abs", "g (float[2] x) => (float[2] y) { y = Abs(x) }");
  WriteFile(here_ / "cases/unreadable.onnx", "");
  WriteSuite(R"(atol = 0.001
    axes = { backend = "nothing", opt = 0 }
    override = [{ cells = "loose*", atol = 2 }, { operator = "Neg", timeout = 77 }]
    exclude = [{ operator = "Abs", reason = "no Abs" }, { cells = "unr*", reason = "broken" }])");
  EXPECT_THAT(here_.Run("assay run suites/s.toml").out,
              AllOf(HasSubstr("skipped abs__nothing_O0: no Abs"),
                    HasSubstr("1 passed, 1 failed, 2 skipped")));
  const Result tight = here_.Results().at("tight__nothing_O0");
  EXPECT_THAT(tight.rerun, HasSubstr(" --timeout=77 --atol=0.001 "));
  ExpectItsRerunToRepeat(tight);
  EXPECT_THAT(here_.Run("assay run suites/s.toml --atol=0").out, HasSubstr("0 passed, 2 failed"));
}

TEST_F(SuiteTest, ARuleThatSelectsNothingIsNamed) {
  here_.AddModel("cases/tight", kWrong);
  WriteSuite(R"(axes = { backend = "nothing", opt = 0 }
    override = [{ cells = "tight*", atol = 2 }, { cells = "tight", atol = 0 }]
    exclude = [{ operator = "neg", reason = "a slip" }])");
  const std::string out = here_.Run("assay run suites/s.toml").out;
  EXPECT_EQ(
      std::ranges::count_if(Split(out, '\n'),
                            [](const std::string& line) {
                              return line.ends_with(": this rule selects no cell of this run");
                            }),
      2)
      << out;
  EXPECT_EQ(here_.Results().at("tight__nothing_O0").judged_by, "oracle");
  EXPECT_THAT(here_.Run("assay run suites/s.toml --filter='t*'").out,
              ::testing::Not(HasSubstr("no cell")));
}

TEST_F(SuiteTest, RulesWrittenFromARunTurnItGreenUntilABugIsFixed) {
  here_.AddModel("cases/a", kWrong);
  here_.AddModel("cases/b", "g (float[2] x) => (float[2] z) { z = Neg(x) }");
  here_.AddModel("cases/c", kRight);
  EXPECT_EQ(here_.Run(run_ + "; assay expect assay-out > known.toml").status.code, 0);
  const std::string run = run_ + "--expect=known.toml ";
  const Finished green = here_.Run(run);
  EXPECT_THAT(green.out, AllOf(HasSubstr("1 passed, 0 failed, 2 xfail"), Not(HasSubstr("rule"))));
  EXPECT_EQ(green.status.code, 0);
  EXPECT_EQ(here_.Run("assay expect assay-out").out, ReadFile(here_ / "known.toml"));
  EXPECT_THAT(here_.Run(run + "--filter='c*'").out, Not(HasSubstr("rule")));

  here_.AddModel("cases/a", kRight);
  std::filesystem::remove(here_ / "cases/b.onnxtxt");
  const Finished fixed = here_.Run(run);
  EXPECT_EQ(fixed.status.code, 1);
  EXPECT_THAT(fixed.out, AllOf(HasSubstr("known.toml:3: this rule no longer fires on its 1 cell"),
                               HasSubstr("selected by 1 rule: known.toml:11")));
  EXPECT_EQ(here_.Statuses().at("a__nothing_O0"), "xpass");
  here_.Run("cd /; " + here_.Results().at("a__nothing_O0").rerun);
  EXPECT_THAT(here_.Statuses("assay-out/rerun"), ElementsAre(Pair("a__nothing_O0", "xpass")));
  EXPECT_THAT(here_.Run(run + "--resume").out, HasSubstr("no longer fires on its 1 cell"));
  EXPECT_THAT(here_.Run(run + "--shard=0/2").out, Not(HasSubstr("rule")));
  EXPECT_EQ(ReadRun(here_ / "assay-out").rules.at(0).matched, 1);
}

TEST_F(SuiteTest, HostileTextStaysText) {
  const std::string text = "<b>&\"' ]]> $(touch hit) `touch hit` \x1b[31m\xff\\";
  here_.AddModel("cases/" + text + "\n", kWrong);
  here_.Run(run_ + ShellQuote("--axes=option.say=../../../" + text));
  ASSERT_EQ(here_.Results().size(), 1);
  const Result result = here_.Results().begin()->second;
  EXPECT_THAT(result.message, HasSubstr(Printable(text)));
  EXPECT_EQ(std::filesystem::path(result.folder).parent_path(), "failures");
  EXPECT_EQ(ReadFile(here_ / ("assay-out/" + result.folder + "/command.txt")), result.rerun + "\n");
  ExpectItsRerunToRepeat(result);
  for (const std::string file : {"run.json", "results.jsonl", "junit.xml"}) {
    const std::string contents = ReadFile(here_ / ("assay-out/" + file));
    EXPECT_EQ(Printable(contents), contents) << file;
  }
  EXPECT_THAT(ReadFile(here_ / "assay-out/junit.xml"),
              AllOf(Not(HasSubstr("<b>")), Not(HasSubstr("]]>"))));
  EXPECT_EQ(here_.Run("assay expect assay-out > k.toml; " + result.rerun + " --expect=k.toml")
                .status.code,
            0);
  EXPECT_FALSE(std::filesystem::exists(here_ / "hit"));
}

TEST_F(SuiteTest, OneCaseWithALongAxisSpreadsOverShardsThatAgreeWithOneRun) {
  here_.AddModel("cases/m", kRight);
  const std::string run = run_ + "--axes=option.n=1..90 ";
  here_.Run(run + "; assay timings assay-out > t.json");
  std::map<std::string, std::string> parts;
  CellDigest digest;
  for (int index = 0; index < 3; ++index) {
    here_.Run(
        StrCat(run, "--out=part --shard=", index, "/3 --timings=", index ? "t.json" : "assay-out"));
    EXPECT_EQ(here_.Statuses("part").size(), 30);
    parts.merge(here_.Statuses("part"));
    digest += ReadRun(here_ / "part").selected;
  }
  EXPECT_EQ(parts, here_.Statuses());
  EXPECT_EQ(digest, ReadRun(here_ / "part").matrix);
}

constexpr char kBazel[] =
    "exec env TEST_SHARD_STATUS_FILE=status TEST_PREMATURE_EXIT_FILE=premature "
    "XML_OUTPUT_FILE=test.xml "
    "TEST_UNDECLARED_OUTPUTS_DIR=outputs TEST_TARGET=//a:b TEST_TOTAL_SHARDS=2 TEST_SHARD_INDEX=1 ";

TEST_F(SuiteTest, AsABazelTestItTakesItsShardAndFilterAndReportsBack) {
  for (const char* name : {"a", "b", "c", "d"}) here_.AddModel(StrCat("cases/", name), kWrong);
  const std::string run = StrCat(kBazel, "TESTBRIDGE_TEST_ONLY='-a*' ", run_, "--filter='-b*' ");
  EXPECT_EQ(here_.Run(run + "--bazel-test").status.code, 1);
  EXPECT_THAT(here_.Statuses("outputs"), ElementsAre(Pair("d__nothing_O0", "fail")));
  EXPECT_EQ(here_.Results("outputs").begin()->second.rerun,
            "bazel test //a:b --test_filter=d__nothing_O0");
  EXPECT_EQ(ReadFile(here_ / "test.xml"), ReadFile(here_ / "outputs/junit.xml"));
  EXPECT_TRUE(std::filesystem::exists(here_ / "status"));
  EXPECT_FALSE(std::filesystem::exists(here_ / "premature"));
  EXPECT_THAT(here_.Run(run + "--bazel-test --shard=0/2").err,
              HasSubstr("Bazel shards this test already"));
  here_.Run(run);
  EXPECT_EQ(here_.Statuses().size(), 3) << "inside another test, the variables are that test's";
}

TEST_F(SuiteTest, StoppedByBazelItLeavesAPartialReport) {
  here_.AddModel("cases/m", "hang (float[2] x) => (float[2] y) { y = Neg(x) }");
  const auto runner = here_.Start(
      StrCat(kBazel, "assay run cases --bazel-test --axes=seed=1,2 --backends=faulty --plugins=",
             DataPath("tests/cli/faulty.so")));
  ASSERT_TRUE(Eventually([&] { return std::filesystem::exists(here_ / "hanging"); }));
  runner->Signal(SIGTERM);
  EXPECT_EQ(runner->Wait().signal, SIGTERM);
  EXPECT_THAT(ReadFile(here_ / "test.xml"), HasSubstr("the run stopped with 2 cells left"));
  EXPECT_TRUE(std::filesystem::exists(here_ / "premature"));
}

}  // namespace
}  // namespace assay
