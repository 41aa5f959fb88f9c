// Each row of the table of a cell's options reaches all the places that it must.
#include <set>

#include "assay/assay.h"
#include "assay/engine/workers/protocol.h"
#include "assay/tests/triage/fixture.h"

namespace assay {
namespace {

using ::testing::HasSubstr;

class OptionRows : public TriageFixture, public ::testing::WithParamInterface<CellOption> {
 protected:
  // A new row needs a value here that differs from its default.
  const std::map<std::string, std::string> kValues = {
      {"timeout", "77"},
      {"rtol", "0.125"},
      {"atol", "0.25"},
      {"plugins", DataPath("tests/engine/stateful.so")},
      {"seed", "5"},
      {"faker", "random:high=2:low=1"},
      {"inputs", "x:shape=4:range=0.5..2"},
      {"sizes", "n*=1..3,8"},
      {"steps", "2"},
      {"feeds", "x=y"},
      {"repeats", "3"},
      {"warmups", "1"},
      {"stubs", "log,profiler"},
      {"checkers", "types,values"},
      {"oracle", "llvm_cpu"},
      {"passes", "fold-constants"},
      {"skip_passes", "tidy"},
      {"program_args", "--fast"},
      {"memory_limit", "9000"},
      {"devices", "0"},
      {"require_hardware", "true"}};
  // These cannot turn a right verdict into a wrong one, so a run goes on under other values. A
  // plugin that the run uses counts by its contents.
  const std::set<std::string> kOutsideIdentity = {"timeout", "memory_limit", "devices",
                                                  "require_hardware", "plugins"};
};

TEST_P(OptionRows, ReachTheWorkerTheRerunCommandTheIdentityAndASuite) {
  OutsideMatrix("it tests the engine");
  const CellOption& option = GetParam();
  ASSERT_TRUE(kValues.contains(option.name));
  const std::string& value = kValues.at(option.name);
  const std::string flag = FlagOf(option.name) + "=" + value;

  const RunSettings sent = MakeSettings("assay", {{{option.name, value}}});
  EXPECT_EQ(option.get(std::get<RunSettings>(Decode(Encode(sent))).spec), value);

  here_.AddModel("m", "g (float[4] x) => (float[4] y) { e = Exp(x) y = Neg(e) }");
  const std::string run =
      StrCat("ASSAY_PLUGIN_PATH=", ShellQuote(DataPath("tests/triage/planted.so")),
             " assay run --backends=planted --opt=3 ");
  const Finished first = here_.Run(run + "m.onnxtxt " + ShellQuote(flag));
  ASSERT_EQ(first.status.code, 1) << first.err;
  EXPECT_THAT(here_.Results().begin()->second.rerun, HasSubstr(flag));

  const Finished resumed = here_.Run(run + "m.onnxtxt --resume");
  EXPECT_EQ(resumed.status.code, kOutsideIdentity.contains(option.name) ? 1 : 2) << resumed.err;

  WriteFile(here_ / "suite.toml",
            StrCat("format_version = 1\ncases = 'm.onnxtxt'\n", option.name, " = ",
                   option.kind == CellOption::kText ? "'" + value + "'" : value));
  here_.Run(run + "suite.toml --out=suite");
  EXPECT_THAT(here_.Results("suite").begin()->second.rerun, HasSubstr(flag));
}

INSTANTIATE_TEST_SUITE_P(Table, OptionRows,
                         ::testing::ValuesIn(CellOptions().begin(), CellOptions().end()),
                         [](const auto& row) { return std::string(row.param.name); });

using SuiteOptions = TriageFixture;

TEST_F(SuiteOptions, AMistakeHasItsLine) {
  OutsideMatrix("it tests the engine");
  for (const auto& [line, message] :
       {std::pair("retries = 1.5", "s.toml:2: retries must be a whole number"),
        {"seed = '5'", "s.toml:2: seed must be a whole number"},
        {"oracle = ['a', 'b']", "s.toml:2: oracle: it takes one name"}}) {
    WriteFile(here_ / "s.toml", StrCat("format_version = 1\n", line));
    EXPECT_THAT(here_.Run("assay run onnx:node s.toml").err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace assay
