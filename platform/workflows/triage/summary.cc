#include "assay/workflows/triage/summary.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <regex>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/engine/steps/prepared_case.h"
#include "assay/results/cause/cause.h"
#include "assay/results/folder/findings.h"
#include "assay/results/summary/markdown.h"

namespace assay {
namespace {

std::string ValueLines(const char* role, const std::vector<std::string>& names,
                       const std::vector<Value>& values) {
  constexpr int64_t kMostShown = 64;
  std::string lines;
  for (size_t i = 0; i < std::min(names.size(), values.size()); ++i) {
    std::string text = ToString(values[i]);
    if (values[i].is_tensor() && values[i].tensor().size() <= kMostShown) {
      const Tensor& tensor = values[i].tensor();
      std::vector<std::string> elements;
      for (int64_t k = 0; k < tensor.size(); ++k) elements.push_back(ElementToString(tensor, k));
      text = StrCat(Type::Of(tensor), " {", StrJoin(elements, ", "), "}");
    }
    lines += StrCat(role, " ", names[i], " = ", text, "\n");
  }
  return lines;
}

const char* Headline(const Triage& triage) {
  const Status status = triage.failure.status;
  if (triage.oracle_accepts) return "differs from the stored outputs";
  if (status == Status::kFail) return "gives a wrong result";
  if (status == Status::kCrash) return "crashes";
  return status == Status::kTimeout ? "hangs" : "fails on a valid model";
}

// A pass of the run is a tool of its own, and the backend only shows its bug.
bool IsOfPass(const Cause& cause, const Triage& triage) {
  return cause.tool != ToolOf(triage.failure.cell.mode);
}

std::string Title(const std::string& tool, const Triage& triage, const Cause& cause) {
  if (!cause.arithmetic.empty())
    return StrCat("# ", CodeSpan(tool), " computes with the arithmetic ",
                  CodeSpan(cause.arithmetic), "\n\n");
  std::vector<std::string> suspects = cause.passes;
  if (cause.status == Status::kFail && !cause.error.empty()) suspects.push_back(cause.error);
  if (!cause.needs.terms.empty()) suspects.push_back(ToString(cause.needs));
  return StrCat("# ", CodeSpan(tool), " ", Headline(triage),
                suspects.empty() ? "" : ": " + CodeSpan(StrJoin(suspects, ", ")), "\n\n");
}

std::string WithoutFolders(std::string text) {
  // A folder's name may have spaces if the path is in quotes. A bare path must end in a file's name
  // with an extension, since the names of many nodes look like paths.
  static const std::regex kFolder(
      R"((["'])/(?:[^"'/]+/)+(?=[^"'/]+\.[A-Za-z]{1,4}\1)|(^|[\s"'(=:]|//)/(?:[^\s"'/]+/)+(?=[^\s"'/]+\.[A-Za-z]{1,4}\b))");
  const char* home = std::getenv("HOME");
  for (const std::string& folder :
       {std::filesystem::current_path().string(), std::string(home ? home : "")}) {
    for (size_t at = 0; folder.size() > 1 && (at = text.find(folder + "/", at)) != text.npos;)
      text.erase(at, folder.size());
  }
  std::string result;
  // The matcher takes stack for each character of a match.
  constexpr size_t kLongestLine = 2000;
  for (const std::string& line : Split(text, '\n'))
    result += std::regex_replace(Shortened(line, kLongestLine), kFolder, "$1$2") + "\n";
  return result;
}

std::string CaseSections(const Triage& triage, const std::string& message,
                         const std::string& model_text) {
  constexpr size_t kLongestText = 8000;
  const DetailedResult& run = triage.reduced;
  const Graph& graph = run.data->model.graph();
  std::string text = "\n## What happens\n\n" + CodeBlock(message) + "## The case\n\n";
  text += !model_text.empty() && model_text.size() <= kLongestText
              ? CodeBlock(model_text)
              : "The model is too long to show here. It is `reduced/model.onnx`.\n\n";
  if (!run.rewritten.empty()) text += "After the passes it is:\n\n" + CodeBlock(run.rewritten);
  const std::vector<DataSet>& sets = run.data->data_sets;
  if (sets.size() > 1) text += "One compiled model runs on these data sets, in this order.\n\n";
  for (size_t i = 0; i < sets.size(); ++i) {
    const auto& expected =
        i < run.oracle_outputs.size() && !sets[i].outputs ? run.oracle_outputs[i] : sets[i].outputs;
    std::string values = ValueLines("input   ", graph.inputs, InputsOf(sets[i]));
    if (expected) values += ValueLines("expected", graph.outputs, *expected);
    if (i < run.outputs.size()) values += ValueLines("actual  ", graph.outputs, run.outputs[i]);
    if (!values.empty()) text += CodeBlock(values);
  }
  return text;
}

}  // namespace

std::string IssueText(const Triage& triage, const Cause& cause, const Provenance& provenance,
                      const std::string& model_text, const std::string& script) {
  const std::string& full_version = provenance.backend.version;
  const std::string version = OneLine(full_version.substr(0, full_version.find("(build ")));
  const bool is_of_pass = IsOfPass(cause, triage);
  const std::string tool = is_of_pass                        ? cause.tool
                           : version.starts_with(cause.tool) ? version
                                                             : OneLine(cause.tool + " " + version);
  std::string text = Title(tool, triage, cause);
  if (!is_of_pass && !provenance.backend.levels.empty())
    text += StrCat("It fails at optimisation level ", StrJoin(triage.fails_at, ", "), ".\n");
  if (!cause.passes.empty())
    text += StrCat("It does not fail without ", CodeSpan(StrJoin(cause.passes, " and ")), ".\n");
  if (triage.failure.simulated) text += "It ran on a simulator, and not on hardware.\n";
  text +=
      CaseSections(triage, WithoutFolders(std::string(CauseOf(triage.reduced.result))), model_text);
  text +=
      "## To see it\n\nThe attached folder `reduced/` is the case in ONNX's backend-test layout.\n";
  if (!script.empty()) text += "This script runs beside it.\n\n" + CodeBlock(script);
  return Printable(text);
}

std::string Summary(const Triage& triage, const Cause& cause, const Provenance& provenance,
                    const std::string& model_text, const std::string& rerun) {
  const Result& failure = triage.failure;
  const Graph& graph = triage.reduced.data->model.graph();
  const std::string backend = ToString(BackendOf(failure.cell.mode));

  std::string text = Title(IsOfPass(cause, triage) ? cause.tool : backend, triage, cause);
  const auto item = [&](const char* label, const std::string& value) {
    text += StrCat("- **", label, ":** ", value, "\n");
  };
  item("Backend", CodeSpan(StrCat(backend, " ", provenance.backend.version)) +
                      (failure.simulated ? ", on a simulator and not on hardware" : ""));
  item("Fails at", "O" + StrJoin(triage.fails_at, ", O"));
  item("Blame", triage.blame.empty() ? DescribeBlame(triage) : CodeSpan(DescribeBlame(triage)));
  item(kFoundInLabel, CodeSpan(failure.cell.name) + DescribeOtherCells(provenance.occurrences));
  if (!triage.first_wrong_node.empty())
    item("First wrong node there", CodeSpan(triage.first_wrong_node));
  item("Reduced",
       StrCat("from ", triage.nodes_before, " to ", Counted(std::ssize(graph.nodes), "node")));
  for (const std::string& note : triage.notes) item("Note", CodeSpan(note));

  text += CaseSections(triage, std::string(CauseOf(triage.reduced.result)), model_text);
  text +=
      "## To see it\n\n`reduced/` is the case in ONNX's backend-test layout, and "
      "`reduced_test.cc` is the same as a GoogleTest test. `issue.md` is a report without local "
      "paths. If this folder has been moved, give the command the new path of `reduced/`.\n\n" +
      CodeBlock(rerun);
  text.pop_back();
  return Printable(text);
}

}  // namespace assay
