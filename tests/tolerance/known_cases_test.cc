// Real bugs must fail and correct results must not, when only the oracle judges.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::HasSubstr;

std::string Cases(const std::string& folder) {
  return ShellQuote(DataPath("tests/cases/" + folder));
}

TEST(KnownCases, EachBugFailsAtExactlyItsLevels) {
  const Workspace here;
  here.Run("assay run --backends=onnxruntime --opt=0,1,2,3 " + Cases("bugs"));
  const std::map<std::string, Result> results = here.Results();
  ASSERT_EQ(results.size(), 80);
  for (const auto& known : nlohmann::json::parse(ReadFile(DataPath("tests/cases/manifest.json")))) {
    if (known["group"] != "bugs") continue;
    const std::string kind = known["kind"] == "wrong" ? "fail" : known["kind"];
    for (const std::string level : {"O0", "O1", "O2", "O3"}) {
      const Result& result =
          results.at(known["name"].get<std::string>() + "__onnxruntime_" + level);
      const bool fails = std::count(known["fails_at"].begin(), known["fails_at"].end(), level) > 0;
      EXPECT_EQ(ToString(result.status), fails ? kind : "pass")
          << result.cell.name << ": " << result.message;
    }
  }
}

TEST(KnownCases, OurOwnBackendsHaveNoneOfTheBugs) {
  const Workspace here;
  const Finished run = here.Run("assay run --backends=llvm_cpu,ascend " + Cases("bugs"));
  EXPECT_EQ(run.status.code, 0) << run.out;
}

TEST(KnownCases, EachFindingFailsAtTheLevelsInItsTableAndOnlyOnOnnxRuntime) {
  const std::string folder = DataPath("examples/findings");
  const Workspace here;
  here.Run("assay run --backends=onnxruntime,llvm_cpu --opt=0,1,2,3 " +
           ShellQuote(folder + "/onnxruntime"));
  const std::map<std::string, Result> results = here.Results();
  size_t cells = 0;
  bool in_section = false;
  for (const std::string& line : Split(ReadFile(folder + "/README.md"), '\n')) {
    if (line.starts_with("## ")) in_section = line.starts_with("## ONNX Runtime");
    if (!in_section || !line.starts_with("| `")) continue;
    const std::string name = Split(line, '`').at(1);
    const std::string levels = Split(line, '|').at(3);
    for (const char level : {'0', '1', '2', '3'}) {
      const Result& theirs = results.at(name + "__onnxruntime_O" + level);
      EXPECT_EQ(FailsTheRun(theirs.status), levels.find(level) != std::string::npos)
          << theirs.cell.name << ": " << theirs.message;
      const Result& ours = results.at(name + "__llvm_cpu_O" + level);
      EXPECT_EQ(ours.status, Status::kPass) << ours.cell.name << ": " << ours.message;
      cells += 2;
    }
  }
  EXPECT_EQ(cells, results.size());
  EXPECT_GE(cells, 5 * 8);
}

TEST(KnownCases, CorrectResultsRaiseNoAlarm) {
  const Workspace here;
  const Finished run =
      here.Run("assay run --backends=onnxruntime,llvm_cpu,ascend,reference --opt=0,1,2,3 " +
               Cases("noalarm") + " --allow-inconclusive");
  EXPECT_EQ(run.status.code, 0) << run.out;
  for (const auto& [cell, result] : here.Results()) {
    // Rounding alone can change this sum by its whole size.
    if (result.case_name == "sum_cancellation" && result.status == Status::kInconclusive) continue;
    EXPECT_EQ(result.status, Status::kPass) << cell << ": " << result.message;
  }
}

TEST(KnownCases, AFixedToleranceOrDeclaredArithmeticTakesOver) {
  const Workspace here;
  const auto run = [&](const std::string& options, const std::string& name) {
    const Finished finished =
        here.Run("assay run --backends=onnxruntime --opt=0 --checkers=values:" + options + " " +
                 Cases(name));
    return finished.out + finished.err;
  };
  EXPECT_THAT(run("ulps=2", "noalarm/matmul_large_k"), HasSubstr("and 2 ULPs"));
  EXPECT_THAT(run("ulps=1e9", "noalarm/matmul_large_k"), HasSubstr("1 passed"));
  EXPECT_THAT(run("arithmetic=AveragePool=1e7", "bugs/avgpool_ceil_include_pad"),
              HasSubstr("0 failed, 1 inconclusive"));
  EXPECT_THAT(run("arithmetic=flot32=float16", "noalarm/floor_after_mul"),
              HasSubstr("did you mean 'float32'"));
}

}  // namespace
}  // namespace assay
