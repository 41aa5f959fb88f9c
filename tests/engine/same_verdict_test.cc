// One cell gives one verdict and one message, whichever way it is run.
#include "assay/assay.h"
#include "assay/plugin/registry.h"
#include "assay/tests/triage/fixture.h"

namespace assay {
namespace {

using ::testing::HasSubstr;

struct Example {
  // The backend `faulty` negates its input, and has the fault that the graph is named after.
  std::string graph_name;
  std::string op;
  std::string backend;
  std::map<std::string, std::string> options;
  std::string status;
  std::string message_part;
};

void PrintTo(const Example& example, std::ostream* out) { *out << example.graph_name; }

class SameVerdict : public TriageFixture, public ::testing::WithParamInterface<Example> {};

// Fuzzing adds the folders of its findings.
std::string Verdict(const Result& result) {
  const std::string message(CauseOf(result));
  return StrCat(result.status, ": ", message.substr(0, message.find("\nfinding: ")));
}

TEST_P(SameVerdict, FromRunTriageFuzzAndATest) {
  OutsideMatrix("it compares the ways to run one cell");
  const Example& example = GetParam();
  WriteFile(here_ / "case/model.onnxtxt",
            ModelText(StrCat(example.graph_name, " (float[4] x) => (float[4] y) { y = ", example.op,
                             "(x) }")));
  CellSetup setup{.backend = example.backend, .options = {example.options}};
  setup.options.values["plugins"] =
      JoinList({DataPath("tests/cli/faulty.so"), DataPath("tests/engine/stateful.so")});
  std::string flags = StrCat(" case --opt=0 --backends=", example.backend);
  for (const auto& [name, text] : setup.options.values)
    flags += " " + ShellQuote("--" + name + "=" + text);

  here_.Run("assay run --out=run" + flags);
  const Result run = here_.Results("run").begin()->second;
  EXPECT_EQ(ToString(run.status), example.status);
  EXPECT_THAT(run.message, HasSubstr(example.message_part));

  here_.Run("assay fuzz --out=fuzz --faker=unchanged --cases=1 --triage-seconds=0.1" + flags);
  EXPECT_EQ(Verdict(here_.Results("fuzz").begin()->second), Verdict(run));

  const Finished triage = here_.Run("assay triage --out=triage --seconds=0.1" + flags);
  if (FailsTheRun(run.status)) {
    EXPECT_EQ(TriageIn("triage")["status"], example.status);
    EXPECT_EQ(TriageIn("triage")["original_message"], CauseOf(run));
  } else {
    EXPECT_THAT(triage.out + triage.err,
                HasSubstr(StrCat(run.status, " ", run.cell.name, ": ", OneLine(CauseOf(run)))));
  }

  const CellResult test = RunCellBeside("", here_ / "case", setup);
  EXPECT_EQ(StrCat(test.status, ": ", test.message), Verdict(run));
}

INSTANTIATE_TEST_SUITE_P(
    Faults, SameVerdict,
    ::testing::Values(Example{"wrong", "Abs", "faulty", {}, "fail", "wrong"},
                      Example{"refuse", "Neg", "faulty", {}, "error", "it will not"},
                      Example{"lack", "Neg", "faulty", {}, "unsupported", "operator Neg"},
                      Example{"segfault", "Neg", "faulty", {}, "crash", "SIGSEGV while running"},
                      Example{"overwrite",
                              "Neg",
                              "faulty",
                              {{"checkers", "values,inputs-unchanged"}},
                              "fail",
                              "input"},
                      Example{"drift",
                              "Abs",
                              "faulty",
                              {{"checkers", "values,repeatable"}},
                              "fail",
                              "also fails repeatable"},
                      Example{"exit",
                              "Neg",
                              "reference",
                              {{"oracle", "faulty_oracle"}},
                              "inconclusive",
                              "the oracle, faulty_oracle, exited"}),
    ::testing::PrintToStringParamName());

TEST(SameVerdictInProcess, MatchesReferenceGivesTheMessageOfACell) {
  OutsideMatrix("it compares the ways to run one cell");
  const std::string plugin = DataPath("tests/cli/faulty.so");
  TestRegistry().Load(plugin);
  const Model model =
      Model::FromText(ModelText("wrong (float[2] x) => (float[2] y) { y = Abs(x) }"));
  const NamedValues inputs = {{"x", Tensor::FromDoubles(DType::kFloat32, {2}, {-1, 2})}};
  const CellResult cell =
      RunCell(model, {inputs}, {.backend = "faulty", .options = {{{"plugins", plugin}}}});
  ::testing::StringMatchResultListener explanation;
  EXPECT_FALSE(MatchesReference().MatchAndExplain(
      BuildAndRun(model.graph(), {.inputs = inputs, .backend = "faulty"}), &explanation));
  EXPECT_EQ(cell.status, "fail");
  EXPECT_EQ(explanation.str(), "\n" + cell.message);
  EXPECT_THROW(
      RunCell(model, {inputs}, {.backend = "reference", .options = {{{"checker", "types"}}}}),
      Error);
}

}  // namespace
}  // namespace assay
