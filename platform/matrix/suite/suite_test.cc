#include "assay/matrix/suite/suite.h"

#include <tuple>

#include "assay/base/expect_error.h"
#include "assay/base/files.h"
#include "assay/matrix/suite/expectations.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class FilesTest : public ::testing::Test {
 protected:
  std::string Write(const std::string& text) {
    WriteFile(folder_ / "in/f.toml", "format_version = 1\n" + text);
    return folder_ / "in/f.toml";
  }
  std::vector<KnownFailure> Rules(const std::string& text) {
    return ReadKnownFailures({Write(text)});
  }

  TemporaryFolder folder_;
};

Result Failure(Status status, const std::string& message = "", int level = 3) {
  return {.cell = {StrCat("c__npu_O", level), {{"npu"}, level, {{"seed", "7"}}}},
          .status = status,
          .message = message,
          .facts = {{"Add", "Conv"}, {"float16"}}};
}

TEST_F(FilesTest, ASuiteHasPathsAxesAndFlags) {
  WriteFile(folder_ / "m.onnx", "");
  const Suite suite = ReadSuite(Write(R"(
    cases = ["../m.onnx", "onnx:node"]
    checkers = ["values:rtol=1", "types"]
    [axes]
    backend = { default = "a", opt_in = ["b:k=v", "c"] }
    seed = { default = [1, 2], opt_in = "10..19" }
    dim.batch = 4
    option.fast.opt_in = [true, false])"),
                                {"checkers"});
  EXPECT_THAT(
      suite.cases,
      ElementsAre(::testing::EndsWith(folder_.path().substr(folder_.path().rfind('/')) + "/m.onnx"),
                  "onnx:node"));
  EXPECT_THAT(suite.flags.at(0).Texts(), ElementsAre("values:rtol=1", "types"));
  const auto chosen = [&](const char* also) { return StrJoin(ChooseAxes(suite, also), " "); };
  EXPECT_EQ(chosen(""), "backend=a dim.batch=4 option.fast= seed=1,2");
  EXPECT_EQ(chosen("all"), "backend=a,b:k=v,c dim.batch=4 option.fast=true,false seed=1,2,10..19");
  EXPECT_EQ(chosen("backend=b:seed=2,12"), "backend=a,b:k=v dim.batch=4 option.fast= seed=1,2,12");
  EXPECT_ERROR(chosen("seed=20"), kInvalidInput, "unknown opt-in value of seed '20'");
  EXPECT_ERROR(chosen("dtype"), kInvalidInput, "unknown axis of the suite 'dtype'");
}

TEST_F(FilesTest, AnAccentedLetterIsNoWhiteSpace) {
  EXPECT_EQ(
      Rules("[[rule]]\ncells = '*'\nstatus = 'fail'\nreason = \"\"\"\\\n  été\"\"\"").at(0).reason,
      "été");
  EXPECT_ERROR(ReadSuite(Write("timeout = 5 é")), kInvalidInput, "not TOML");
}

TEST_F(FilesTest, TheLastOverrideOfEachFieldWins) {
  const Suite suite = ReadSuite(Write(R"(
    timeout = 5
    rtol = 0.5
    [[override]]
    operator = ["Gemm", "Conv"]
    rtol = 1e-2
    [[exclude]]
    dtype = "float16"
    axes = { opt = "1..2", seed = 7 }
    reason = "slow")"));
  const Result conv = Failure(Status::kPass, "", 2);
  const OverrideValues overridden = OverridesFor(conv.cell, conv.facts, suite.overrides);
  EXPECT_EQ(overridden.timeout, 5);
  EXPECT_EQ(overridden.rtol, 1e-2);
  EXPECT_EQ(overridden.skip_reason, "slow");
  EXPECT_EQ(OverridesFor(Failure(Status::kPass).cell, conv.facts, suite.overrides).skip_reason, "");
  EXPECT_EQ(OverridesFor(conv.cell, {}, suite.overrides).rtol, 0.5);
}

TEST_F(FilesTest, AMistakeInASuiteHasItsLine) {
  for (const auto& [text, message] :
       {std::pair{"\ntimout = 3", "f.toml:3: unknown key 'timout'; did you mean 'timeout'?"},
        {"timeout = '3'", "f.toml:2: timeout must be a number"},
        {"rtol = nan", "rtol must be a number"},
        {"cases = [\n'absent']", "f.toml:3: /"},
        {"cases = 'f.toml'", "cannot include another"},
        {"cases = [1", "f.toml:2: not TOML"},
        {"[axes]\nbackends = 'a'", "f.toml:3: unknown axis 'backends'; did you mean 'backend'?"},
        {"[axes]\ndims.n = 1", "did you mean 'dim.n'?"},
        {"[axes]\nseed = { defaults = 1 }", "did you mean 'default'?"},
        {"[axes]\nseed = []", "has no default value"},
        {"[axes]\ndim.n = -1", "f.toml:3: '-1' is not a whole number"},
        {"[[exclude]]\ncells = 'a*'", "f.toml:2: this exclude lacks the key 'reason'"},
        {"[[exclude]]\nreason = 'x'", "needs cells, operator, dtype or axes"},
        {"[[exclude]]\ncells = []\ndtype = 'int8'", "f.toml:3: cells is empty"},
        {"[[override]]\ndtype = 'float'", "unknown dtype 'float'"}}) {
    EXPECT_ERROR(ReadSuite(Write(text)), kInvalidInput, message);
  }
  for (const auto& [text, message] : {std::pair{"format_version = 2\nnew = 1", "this is format 2"},
                                      {"", "start the file with format_version = 1"}}) {
    WriteFile(folder_ / "v.toml", text);
    EXPECT_ERROR(ReadSuite(folder_ / "v.toml"), kInvalidInput, message);
  }
}

TEST_F(FilesTest, ARuleExcusesOnlyTheFailureThatItNames) {
  const std::vector<KnownFailure> rules = Rules(R"([[rule]]
    operator = "Conv"
    axes.opt = 3
    status = ["fail", "crash"]
    message = "SIGSEGV"
    reason = "bug 12"
    [[rule]]
    cells = "*_O1"
    status = "error"
    strict = false
    reason = "sometimes")");
  const auto judged = [&](Result result) {
    Judge(rules, result);
    return result;
  };
  const Result known = judged(Failure(Status::kCrash, "died of SIGSEGV"));
  EXPECT_EQ(known.status, Status::kXfail);
  EXPECT_EQ(known.observed, Status::kCrash);
  EXPECT_EQ(known.reason, "bug 12");
  EXPECT_EQ(judged(Failure(Status::kCrash, "died of SIGSEGV", 0)).status, Status::kCrash);
  EXPECT_EQ(judged(Failure(Status::kTimeout, "SIGSEGV")).status, Status::kTimeout);
  Result other = Failure(Status::kCrash, "died of SIGBUS\nrerun: SIGSEGV");
  other.rerun = "SIGSEGV";
  EXPECT_EQ(judged(other).status, Status::kCrash);
  EXPECT_THAT(judged(other).message,
              HasSubstr("f.toml:2 expects fail or crash with 'SIGSEGV'\nrerun"));
  EXPECT_EQ(judged(Failure(Status::kPass)).status, Status::kXpass);
  EXPECT_EQ(judged(Failure(Status::kPass, "", 1)).status, Status::kPass);
  EXPECT_EQ(judged(Failure(Status::kUnsupported)).status, Status::kUnsupported);

  EXPECT_ERROR(Rules("[[rule]]\ncells = 'a'\nreason = 'r'\nstatus = 'failed'"), kInvalidInput,
               "f.toml:5: unknown kind of failure 'failed'; did you mean 'fail'?");
  EXPECT_ERROR(Rules("[[rule]]\ncells = 'a'\nreason = ' '\nstatus = 'fail'"), kInvalidInput,
               "f.toml:4: reason is empty");
}

class WrittenRuleTest : public FilesTest {
 protected:
  void Expect(const Result& result) {
    RuleWriter writer;
    writer.Add(result, true);
    WriteFile(folder_ / "known.toml", writer.Text());
    rules_ = ReadKnownFailures({folder_ / "known.toml"});
    EXPECT_TRUE(Covers(result)) << writer.Text();
  }
  Result Judged(Result result) const {
    Judge(rules_, result);
    return result;
  }
  bool Covers(const Result& result) const { return Judged(result).status == Status::kXfail; }

  std::vector<KnownFailure> rules_;
};

const std::string kWrongValues =
    "output 'y': 1 of 512 elements is wrong, the worst at [511]: expected 0.2, actual 0";

Result WrongElement(double error, const std::string& message = kWrongValues) {
  Result result = Failure(Status::kFail, message);
  result.deviation = {true,
                      {{.name = "y",
                        .elements = 512,
                        .wrong_elements = 1,
                        .error = error,
                        .mean_error = error / 512,
                        .zeros_error = 0.7,
                        .shuffled_error = 0.8}}};
  return result;
}

TEST_F(WrittenRuleTest, HoldsToALayerWhateverNoiseTheOutputsHave) {
  const auto wrong_at = [](const std::string& layer, double output_error) {
    Result result = WrongElement(output_error, "Conv '/" + layer + "': 3 of 9 elements are wrong");
    result.wrong_value = layer;
    result.accuracy = {{.value = "y", .worst_error = output_error},
                       {.value = layer, .is_layer = true, .worst_error = 1e-3}};
    if (output_error == 0) result.deviation.outputs.clear();
    if (output_error > 1e-4) result.deviation.outputs[0].wrong_elements = 500;
    return result;
  };
  for (const double known_error : {0.0, 1e-6}) {
    Expect(wrong_at("c1", known_error));
    for (const double error : {0.0, 1e-7, 1e-3})
      EXPECT_TRUE(Covers(wrong_at("c1", error))) << error;
    EXPECT_FALSE(Covers(wrong_at("c1", 0.1)));
    EXPECT_FALSE(Covers(wrong_at("c10", known_error)));
    Result with_nan = wrong_at("c1", 1e-6);
    with_nan.deviation.outputs[0].non_finite = 1;
    EXPECT_FALSE(Covers(with_nan));
    const FailureLimits limits = LimitsCovering(wrong_at("c1", known_error));
    EXPECT_EQ(limits.Excess(wrong_at("c1", 1e-3)), "");
    EXPECT_THAT(limits.Excess(wrong_at("c1", 0.1)), HasSubstr("max_error = 0.01"));
  }
  // An output that the checker found wrong keeps its own limits.
  Result visible = wrong_at("c1", 1e-6);
  visible.message = kWrongValues;
  EXPECT_EQ(FindHiddenLayer(visible), nullptr);
}

TEST_F(WrittenRuleTest, HoldsToNamesAndNotToNumbersOrPaths) {
  for (const auto& [known, same, other] :
       {std::tuple{"KeyError: 'axis'", "KeyError: 'axis'", "KeyError: 'weights'"},
        {"job 7: no kernel for 'Conv'", "job 812: no kernel for 'Conv'",
         "job 7: no kernel for 'Add'"},
        {"/a/b: no kernel for Conv", "/c: no kernel for Conv", "/a/b: no kernel for ConvTranspose"},
        {"'n_4' is float16", "'n_51' is float16", "'n_4' is float64"},
        {"AssertionError\n  File \"a.py\", line 3, in f\n    g()\n"
         "  File \"a.py\", line 9, in g\n    assert rank == 2\n           ^^^^\nAssertionError",
         "AssertionError\n  File \"b/a.py\", line 12, in g\n    assert rank == 2\nAssertionError",
         "AssertionError\n  File \"a.py\", line 3, in f\n    g()\n"
         "  File \"a.py\", line 10, in g\n    assert rank == 3\nAssertionError"}}) {
    Expect(Failure(Status::kError, known));
    EXPECT_TRUE(Covers(Failure(Status::kError, same))) << same;
    EXPECT_FALSE(Covers(Failure(Status::kError, other))) << other;
  }
}

TEST_F(WrittenRuleTest, MustCoverTheFailureOfEachChecker) {
  const std::string differs = "output 'y' differs on a second run: 3 of 512 elements are wrong";
  const std::string second = "\nalso fails repeatable: " + differs;
  const std::string third = "\nalso fails inputs-unchanged: the run changed input 'x': 1 of 4";
  Result only_second = Failure(Status::kFail, differs);
  only_second.deviation.measured = true;

  Expect(WrongElement(0.01));
  EXPECT_THAT(Judged(WrongElement(0.01, kWrongValues + second)).message,
              HasSubstr("known.toml:3: it also fails repeatable"));
  EXPECT_FALSE(Covers(only_second));

  Expect(WrongElement(0.01, kWrongValues + second));
  EXPECT_TRUE(Covers(WrongElement(0.01)));
  EXPECT_TRUE(Covers(WrongElement(
      0.01, kWrongValues + "\nalso fails repeatable: output 'y' differs on a second run: 1 of 5")));
  EXPECT_FALSE(Covers(WrongElement(
      0.01, kWrongValues + "\nalso fails repeatable: output 'z' differs on a second run: 1 of 5")));
  EXPECT_FALSE(Covers(WrongElement(0.01, kWrongValues + second + third)));

  // The first failure may be another checker's.
  const std::string values = "\nalso fails values: " + kWrongValues;
  Expect(WrongElement(0.01, differs + values));
  EXPECT_FALSE(Covers(WrongElement(0.01, "the run changed input 'x'" + values)));

  const std::string rule = "[[rule]]\ncells = '*'\nstatus = 'fail'\nreason = 'r'\n";
  rules_ = Rules(rule);
  EXPECT_TRUE(Covers(WrongElement(0.01)));
  EXPECT_FALSE(Covers(WrongElement(0.01, kWrongValues + second)));
  const uint64_t digest = DigestOf(rules_);
  rules_ = Rules(rule + "also_fails = 'repeatable'");
  EXPECT_TRUE(Covers(WrongElement(0.01, kWrongValues + second)));
  EXPECT_NE(DigestOf(rules_), digest);
  // A message that only a further failure has does not excuse the first.
  rules_ = Rules(rule + "also_fails = 'repeatable'\nmessage = 'second run'");
  EXPECT_FALSE(Covers(WrongElement(0.01, kWrongValues + second)));
}

TEST_F(WrittenRuleTest, LetsTheErrorOfOneElementVary) {
  Expect(WrongElement(0.3));
  EXPECT_TRUE(Covers(WrongElement(1)));
  EXPECT_THAT(Judged(WrongElement(3.004)).message, HasSubstr("error of 3.004 (max_error = 3)"));
}

}  // namespace
}  // namespace assay
