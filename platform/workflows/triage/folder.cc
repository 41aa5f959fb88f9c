#include "assay/workflows/triage/folder.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/folder/folder_writer.h"
#include "assay/base/json.h"
#include "assay/base/text.h"
#include "assay/engine/options/failure.h"
#include "assay/engine/steps/reproducer.h"
#include "assay/workflows/triage/repro_script.h"
#include "assay/workflows/triage/stored_finding.h"
#include "assay/workflows/triage/summary.h"
#include "assay/workflows/triage/test_source.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr int kTriageFormatVersion = 1;
constexpr char kNextReducedFolder[] = ".reduced-next";

void RemoveAll(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (error) throw Unavailable("cannot remove ", path.string(), ": ", error.message());
}

// Leaves whatever else the user has put there.
void RemoveCase(const fs::path& folder) {
  std::error_code ignored;
  for (const std::string& name : ReducedCaseNames(folder)) RemoveAll(folder / name);
  fs::remove(folder, ignored);
}

std::string TriageJson(const Triage& triage, const Cause& cause, const Provenance& provenance,
                       const std::string& rerun) {
  const Result& failure = triage.failure;
  JsonObject json;
  json.Add("format", JsonText{kTriageFormat})
      .Add("format_version", kTriageFormatVersion)
      .Add("cell", failure.cell.name)
      .Add("case", failure.case_name)
      .Add("backend", failure.cell.mode.backend.name)
      .Add("opt", failure.cell.mode.level)
      .Add("simulated", failure.simulated)
      .Add("status", ToString(failure.status))
      .Add("fails_at", triage.fails_at)
      .Add("blame", triage.blame)
      .Add("blame_known", triage.blame_known)
      .Add("also_cured_by", triage.other_fixes);
  if (triage.first_wrong_node.empty()) {
    json.Add("first_wrong_node", JsonText{"null"});
  } else {
    json.Add("first_wrong_node", triage.first_wrong_node);
  }
  json.Add("nodes_before", triage.nodes_before)
      .Add("nodes_after", triage.reduced.data->model.graph().nodes.size())
      .Add("operators", triage.reduced.result.facts.operators)
      .Add("id", IdOf(cause))
      .Add("tool", cause.tool)
      .Add("needs", ToString(cause.needs))
      .Add("error", cause.error)
      .Add("needs_known", triage.needs.has_value())
      .Add("oracle_accepts", triage.oracle_accepts)
      .Add("arithmetic", cause.arithmetic)
      .Add("message", CauseOf(triage.reduced.result))
      .Add("original_message", CauseOf(failure))
      .Add("data_sets", triage.reduced.data->data_sets.size())
      .Add("after_passes", triage.reduced.rewritten)
      .Add("rerun", rerun)
      .Add("notes", triage.notes)
      .Add("occurrences", provenance.occurrences)
      .Add("cells", provenance.cells)
      .Add("finished", triage.finished)
      .Add("trials", triage.trials)
      .Add("seconds", JsonText{Fixed(triage.seconds, 3)});
  return IndentedJson(json);
}

// A kill at any moment leaves one whole case.
void ReplaceReduced(const std::string& out, const std::string& prefix, const Triage& triage,
                    const std::string& text) {
  const FolderWriter writer(out);
  const std::string next_name = prefix + kNextReducedFolder;
  const fs::path next = writer.PathOf(next_name);
  const fs::path reduced = writer.PathOf(prefix + kReducedFolder);
  RemoveCase(next);
  const DetailedResult& run = triage.reduced;
  const std::string problem = SaveReproducer(*run.data, run.oracle_outputs, run.outputs, out,
                                             next_name, /*for_any_runner=*/true);
  if (!problem.empty()) throw Unavailable(problem);
  if (!text.empty()) writer.Write(next_name + "/model.onnxtxt", text);
  for (const std::string& name : ReducedCaseNames(next))
    writer.RecordAs(StrCat(next_name, "/", name), StrCat(prefix, kReducedFolder, "/", name));
  const std::vector<std::string> ours = ReducedCaseNames(reduced);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(reduced, ignored)) {
    const std::string name = entry.path().filename();
    if (std::ranges::count(ours, name) == 0) fs::rename(entry.path(), next / name, ignored);
  }
  if (renameat2(AT_FDCWD, next.c_str(), AT_FDCWD, reduced.c_str(), RENAME_EXCHANGE) == 0)
    return RemoveCase(next);
  RemoveCase(reduced);
  if (std::rename(next.c_str(), reduced.c_str()) != 0)
    throw Unavailable("cannot write ", reduced.string(), ": ", SystemErrorText());
}

// Runs the reduced case, whose axes of type and size have done their work.
std::string RerunCommand(const fs::path& folder, const Triage& triage, RunSettings settings) {
  Result result = triage.reduced.result;
  Mode& mode = result.cell.mode;
  std::erase_if(mode.axes,
                [](const AxisValue& axis) { return !axis.axis.starts_with(kOptionAxis); });
  result.cell.name = CellName(kReducedFolder, mode);
  settings.rerun.bazel_target.clear();
  settings.spec = WithoutFaking(std::move(settings.spec));
  const std::string model = AbsoluteArgument(folder / kReducedFolder / "model.onnx");
  AddRerunCommand(settings, {.model_path = model, .owns_folder = true}, result);
  return result.rerun;
}

}  // namespace

void RefuseForeignTriageFiles(const std::string& folder) {
  if (IsTriageFolder(folder)) return;
  // Beside a file list, reduced/ holds what a user added to a triage that has moved aside.
  std::error_code ignored;
  const fs::path path = folder;
  std::vector<std::string> names = TriageItem(folder, "").names;
  if (!fs::exists(path / kFileListName, ignored)) names.emplace_back(kReducedFolder);
  for (const std::string& name : names) {
    if (fs::exists(fs::symlink_status(path / name, ignored)))
      throw InvalidInput(folder, " holds '", name, "' but no triage; choose another with --out");
  }
}

void WriteTriage(const LockedFolder& out, const std::string& prefix, const Triage& triage,
                 const Provenance& provenance) {
  const FolderWriter writer(out.path());
  const std::string folder = writer.PathOf(prefix);
  out.KeepIfChanged(TriageItem(out.path(), prefix));
  const Cause cause = provenance.cause.value_or(CauseOfTriage(triage));
  RunSettings settings = provenance.settings;
  settings.spec.passes = PassesOf(settings.spec, triage.failure.cell.mode);
  const std::string rerun = RerunCommand(folder, triage, settings);
  const std::string json = TriageJson(triage, cause, provenance, rerun);
  // This file marks the folder, so it comes first.
  if (!IsTriageFolder(folder)) writer.Write(prefix + kTriageFile, json);
  const std::string text = ReadableText(triage.reduced.data->model);
  ReplaceReduced(out.path(), prefix, triage, text);
  writer.Write(prefix + kTestFile, GoogleTestSource(triage, settings));
  writer.Write(prefix + kFindingFile, FileOfFindings({FindingOf(IdOf(cause), cause, triage)}));
  const ReproScript script = WriteReproScript(triage, cause, settings, provenance.backend);
  for (const auto& [name, bytes] :
       {std::pair(+kReproFile, script.text), {kReproToolFile, script.tool}}) {
    if (bytes.empty()) {
      RemoveAll(writer.PathOf(prefix + name));
    } else {
      writer.Write(prefix + name, bytes);
    }
  }
  writer.Write(prefix + kIssueFile, IssueText(triage, cause, provenance, text, script.text));
  writer.Write(prefix + kSummaryFile, Summary(triage, cause, provenance, text, rerun));
  writer.Write(prefix + kTriageFile, json);
}

std::string DescribeBlame(const Triage& triage) {
  if (!triage.blame_known) return "not known";
  if (triage.blame.empty()) return "no pass is at fault";
  std::string text = StrJoin(triage.blame, " and ");
  std::vector<std::string> others;
  for (const std::vector<std::string>& fix : triage.other_fixes)
    others.push_back(StrJoin(fix, " and "));
  return others.empty() ? text
                        : StrCat(text, " (also cured without ", StrJoin(others, ", or "), ")");
}

std::string DescribeTriage(const Triage& triage, const Cause& cause, const std::string& folder) {
  const Result& failure = triage.failure;
  const std::string_view message = CauseOf(triage.reduced.result);
  std::vector<std::pair<const char*, std::string>> lines = {
      {"fails at", "O" + StrJoin(triage.fails_at, ", O")},
      {"blame", DescribeBlame(triage)},
      {"first wrong node", triage.first_wrong_node},
      {"reduced", StrCat("from ", triage.nodes_before, " to ",
                         Counted(std::ssize(triage.reduced.data->model.graph().nodes), "node"),
                         ": ", StrJoin(triage.reduced.result.facts.operators, ", "))},
      {"needs", triage.needs && cause.arithmetic.empty() ? ToString(cause.needs) : ""},
      {"arithmetic", cause.arithmetic},
      {"which gives", OneLine(message.substr(0, message.find('\n')))}};
  for (const std::string& note : triage.notes) lines.emplace_back("note", note);
  lines.emplace_back("summary", StrCat(folder, "/", kSummaryFile));
  constexpr size_t kColumn = 20;
  std::string text =
      StrCat(failure.status, " ", failure.cell.name, failure.simulated ? " (simulated)" : "");
  for (const auto& [label, value] : lines) {
    std::string line = StrCat("  ", label, ":");
    line.resize(kColumn, ' ');
    if (!value.empty()) text += StrCat("\n", line, value);
  }
  return Printable(text);
}

}  // namespace assay
