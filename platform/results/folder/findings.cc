#include "assay/results/folder/findings.h"

#include <algorithm>
#include <filesystem>

#include "assay/base/files.h"
#include "assay/base/folder/folder_writer.h"
#include "assay/base/json.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/results/folder/folder_entries.h"

namespace assay {

void Occurrences::Add(int64_t rank, const std::string& cell) {
  constexpr size_t kMostCellsListed = 50;
  ++count;
  first_cells.emplace(rank, cell);
  if (first_cells.size() > kMostCellsListed) first_cells.erase(std::prev(first_cells.end()));
}

std::vector<std::string> Occurrences::cells() const {
  std::vector<std::string> names;
  for (const auto& [rank, cell] : first_cells) names.push_back(cell);
  return names;
}

int64_t GraphNumberOf(const std::string& cell_name) {
  const std::string graph = cell_name.substr(0, cell_name.find("__"));
  return ParseNumber<int64_t>(graph.substr(graph.find('_') + 1)).value_or(0);
}

void CountFindings(const Result& result, OccurrencesByCause& findings) {
  for (const std::string& line : Split(CauseOf(result), '\n')) {
    if (line.starts_with(kFindingLabel.substr(1)))
      findings[line.substr(line.rfind('/') + 1)].Add(GraphNumberOf(result.cell.name),
                                                     result.cell.name);
  }
}

std::string DescribeOtherCells(int64_t count) {
  return count > 1 ? " and " + Counted(count - 1, "other cell") : "";
}

void WriteOccurrences(const std::string& out, const std::string& subfolder,
                      const OccurrencesByCause& causes) {
  const FileList list(out);
  const FolderWriter writer(out);
  const auto is_ours = [&](const std::string& name) {
    return std::filesystem::exists(writer.PathOf(name)) && !list.UserChanges(name);
  };
  for (const auto& [cause, occurrences] : causes) {
    const std::string prefix = StrCat(subfolder, "/", cause, "/");
    if (const std::string name = prefix + kTriageFile; is_ours(name)) {
      // The two members are neighbours in the file, and only a member starts a line in this way.
      std::string json = ReadFile(writer.PathOf(name));
      const size_t begin = json.find("\n  \"occurrences\"");
      const size_t end = json.find(",\n  \"finished\"", begin);
      if (end == std::string::npos) continue;
      const std::string members = IndentedJson(
          JsonObject().Add("occurrences", occurrences.count).Add("cells", occurrences.cells()));
      writer.Write(name, json.replace(begin, end - begin, members, 1, members.rfind("\n}") - 1));
    }
    if (const std::string name = prefix + kSummaryFile; is_ours(name)) {
      std::vector<std::string> lines = Split(ReadFile(writer.PathOf(name)), '\n');
      const auto line = std::ranges::find_if(lines, [](const std::string& text) {
        return text.starts_with(StrCat("- **", kFoundInLabel));
      });
      if (line == lines.end()) continue;
      *line = line->substr(0, line->rfind('`') + 1) + DescribeOtherCells(occurrences.count);
      writer.Write(name, StrJoin(lines, "\n"));
    }
  }
}

}  // namespace assay
