#include "assay/results/summary/finding_list.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/json.h"
#include "assay/base/text.h"
#include "assay/cases/case_source.h"
#include "assay/matrix/suite/known_findings.h"
#include "assay/results/formats/entry_names.h"
#include "assay/results/formats/rerun_command.h"

namespace assay {
namespace {

ListedFinding ReadTriage(const std::string& folder, const char* subfolder, const std::string& id) {
  ListedFinding finding{id, "new", StrCat(subfolder, "/", id)};
  const std::string path = StrCat(folder, "/", finding.source);
  try {
    VisitJson(ReadFile(StrCat(path, "/", kTriageFile)), [&](JsonPath keys, const JsonValue& value) {
      if (keys.empty()) return;
      std::vector<std::string>& items = finding.fields[keys[0]];
      if (const auto* text = std::get_if<std::string_view>(&value)) items.emplace_back(*text);
      if (const auto* number = std::get_if<double>(&value)) items.push_back(Fixed(*number, 0));
      if (const auto* truth = std::get_if<bool>(&value))
        items.emplace_back(*truth ? "true" : "false");
    });
  } catch (const Error& error) {
    finding.fields["notes"] = {StrCat(kTriageFile, " cannot be read: ", error.what())};
  }
  // A merge moves the folder.
  for (std::string& command : finding.fields["rerun"]) {
    command = WithCase(WithOutputFolder(command, AbsoluteArgument(folder)),
                       AbsoluteArgument(StrCat(path, "/", kReducedFolder)));
  }
  return finding;
}

int64_t CellsOf(const ListedFinding& finding) {
  return ParseNumber<int32_t>(finding.Text("occurrences")).value_or(0);
}

// Each shard of a merged run has its own folder for a cause.
void AddOrJoin(ListedFinding finding, std::vector<ListedFinding>& findings) {
  const auto same = std::ranges::find(findings, finding.Text("id"), &ListedFinding::id);
  if (same == findings.end()) return findings.push_back(std::move(finding));
  same->fields["occurrences"] = {StrCat(CellsOf(*same) + CellsOf(finding))};
  for (const std::string& cell : finding.fields["cells"]) same->fields["cells"].push_back(cell);
}

void AddKnown(const std::string& folder, std::vector<ListedFinding>& findings) {
  const std::string path = StrCat(folder, "/", kKnownFindingsFile);
  if (!std::filesystem::exists(path)) return;
  int index = 0;
  try {
    for (const auto& [id, cause, reason, levels, model] : ReadKnownFindings({path})) {
      findings.push_back({id,
                          "known",
                          StrCat(kKnownFindingsFile, "/", index++),
                          {{"tool", {cause.tool}},
                           {"status", {ToString(cause.status)}},
                           {"blame", cause.passes},
                           {"needs", {ToString(cause.needs)}},
                           {"error", {cause.error}},
                           {"arithmetic", {cause.arithmetic}},
                           {"reason", {reason}}}});
    }
  } catch (const Error& error) {
    findings.push_back({kKnownFindingsFile, "known", "", {{"notes", {error.what()}}}});
  }
}

}  // namespace

std::string ListedFinding::Text(const std::string& key) const {
  return fields.contains(key) ? StrJoin(fields.at(key), ", ") : "";
}

std::string ListedFinding::Title() const {
  const std::string tool = Text("tool");
  if (tool.empty()) return id;
  if (Text("oracle_accepts") == "true") return "the stored outputs are suspect: " + Text("case");
  if (!Text("arithmetic").empty()) return StrCat(tool, " computes with ", Text("arithmetic"));
  std::string blame = Text("blame");
  // A pass of the run is the tool itself.
  if (blame == "passes:" + tool) blame.clear();
  std::string needs = Text("needs");
  if (Text("status") == "fail") needs = OneLine(needs + " " + Text("error"));
  if (needs.empty()) needs = Text("operators");
  return StrCat(tool, blame.empty() ? "" : " in " + blame, needs.empty() ? "" : ": " + needs);
}

std::vector<ListedFinding> ListFindings(const std::string& folder, const RunRecord& run) {
  std::vector<ListedFinding> findings;
  // A run leaves the findings of an earlier campaign in its folder.
  const bool is_campaign = run.identity.contains("fuzzed by");
  const char* subfolder = is_campaign ? kFindingsFolder : kTriagesFolder;
  std::set<std::string> ids;
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(StrCat(folder, "/", subfolder), ignored))
    ids.insert(entry.path().filename());
  for (const std::string& id : ids) {
    if (std::filesystem::exists(StrCat(folder, "/", subfolder, "/", id, "/", kTriageFile)))
      AddOrJoin(ReadTriage(folder, subfolder, id), findings);
  }
  std::ranges::stable_sort(findings, std::greater(), CellsOf);
  if (is_campaign) AddKnown(folder, findings);
  for (const std::string& id : run.fixed_findings) findings.push_back({id, "fixed"});
  return findings;
}

std::vector<std::string> FindingsNamedBy(const Result& result) {
  std::vector<std::string> ids;
  for (const std::string& line : Split(CauseOf(result), '\n')) {
    if (line.starts_with(kFindingLabel.substr(1))) ids.push_back(line.substr(line.rfind('/') + 1));
    if (line.starts_with(kKnownAsLabel.substr(1)))
      ids.push_back(line.substr(kKnownAsLabel.size() - 1));
  }
  return ids;
}

}  // namespace assay
