#include "assay/results/folder/campaign_files.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "assay/base/files.h"
#include "assay/base/folder/folder_writer.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/results/folder/folder_entries.h"

namespace assay {
namespace {

std::vector<std::string> LinesOfFile(const std::string& folder, const char* name) {
  const std::string path = StrCat(folder, "/", name);
  return std::filesystem::exists(path) ? Split(ReadFile(path), '\n') : std::vector<std::string>();
}

}  // namespace

void Coverage::Add(const std::vector<NodeFeatures>& graph, bool was_judged) {
  std::set<std::vector<std::string>> keys;
  for (const NodeFeatures& node : graph) {
    const std::string op = OneLine(Printable(node.op));
    keys.insert({op, "operator", ""});
    for (const std::string& dtype : node.dtypes) keys.insert({op, "type", dtype});
    for (const std::string& option : node.options)
      keys.insert({op, "option", OneLine(Printable(option))});
  }
  for (const std::vector<std::string>& key : keys) {
    ++rows_[key].graphs;
    rows_[key].judged += was_judged ? 1 : 0;
  }
}

void Coverage::AddFolder(const std::string& folder) {
  for (const std::string& line : LinesOfFile(folder, kCoverageFile)) {
    const std::vector<std::string> fields = Split(line, '\t');
    if (fields.size() != 5 || !ParseNumber<uint32_t>(fields[3])) continue;
    Row& row = rows_[{fields[0], fields[1], fields[2]}];
    row.graphs += ParseNumber<uint32_t>(fields[3]).value_or(0);
    row.judged += ParseNumber<uint32_t>(fields[4]).value_or(0);
  }
}

std::string Coverage::ToTsv() const {
  std::string text = "operator\tkind\tword\tgraphs\tjudged\n";
  for (const auto& [key, row] : rows_)
    text += StrCat(StrJoin(key, "\t"), "\t", row.graphs, "\t", row.judged, "\n");
  return text;
}

std::string Coverage::Summary() const {
  std::map<std::string, int64_t> judged;
  int64_t operators = 0;
  for (const auto& [key, row] : rows_) {
    judged[key[1]] += row.judged > 0 ? 1 : 0;
    operators += key[1] == "operator" ? 1 : 0;
  }
  return StrCat("judged ", judged["operator"], " of the ", Counted(operators, "operator"),
                " tried, in ", Counted(judged["type"], "pair"), " with an element type and ",
                judged["option"], " with an attribute or another option");
}

std::vector<NodePattern> ReadRefused(const std::string& folder) {
  std::vector<NodePattern> patterns;
  for (const std::string& line : LinesOfFile(folder, kRefusedFile)) {
    if (const std::string text = OneLine(line); !text.empty())
      patterns.push_back(NodePattern::Parse(text));
  }
  return patterns;
}

std::vector<KnownFinding> ReadFindingsOfCampaign(const std::string& folder) {
  std::vector<std::string> paths = {StrCat(folder, "/", kKnownFindingsFile)};
  for (const std::string& id : NamesIn(StrCat(folder, "/", kFindingsFolder)))
    paths.push_back(StrCat(folder, "/", kFindingsFolder, "/", id, "/", kFindingFile));
  std::erase_if(paths, [](const std::string& path) { return !std::filesystem::exists(path); });
  return ReadKnownFindings(paths);
}

std::string RefusedText(const std::vector<NodePattern>& patterns) {
  std::string text;
  for (const NodePattern& pattern : std::set(patterns.begin(), patterns.end()))
    text += ToString(pattern) + "\n";
  return text;
}

void MergeCampaignFiles(const std::vector<std::string>& shards, const std::string& out) {
  Coverage coverage;
  std::vector<NodePattern> refused;
  for (const std::string& shard : shards) {
    coverage.AddFolder(shard);
    for (NodePattern& pattern : ReadRefused(shard)) refused.push_back(std::move(pattern));
  }
  const FolderWriter writer(out);
  writer.Write(kCoverageFile, coverage.ToTsv());
  if (!refused.empty()) writer.Write(kRefusedFile, RefusedText(refused));
  // All shards were given the same findings.
  if (const std::vector<std::string> known = LinesOfFile(shards.at(0), kKnownFindingsFile);
      !known.empty())
    writer.Write(kKnownFindingsFile, StrJoin(known, "\n"));
}

}  // namespace assay
