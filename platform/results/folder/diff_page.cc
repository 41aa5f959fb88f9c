#include "assay/results/folder/diff_page.h"

#include <algorithm>
#include <filesystem>

#include "assay/results/formats/folder_reader.h"
#include "assay/results/html/page_file.h"

namespace assay {
namespace {

JsonText SideJson(const CellInRun& cell) {
  if (cell.name.empty()) return {"null"};
  return JsonObject()
      .Add("name", cell.name)
      .Add("status", ToString(cell.status))
      .Add("headline", cell.headline)
      .Add("compile", cell.compile_seconds)
      .Add("run", cell.run_seconds)
      .Add("error", cell.error);
}

}  // namespace

void WriteDiffPage(const std::string& path, const RunDiff& diff,
                   std::span<const std::string> folders) {
  namespace fs = std::filesystem;
  constexpr size_t kMostOfAKind = 5000;
  JsonArray runs;
  for (const size_t side : {0, 1}) {
    const RunRecord& run = diff.runs[side];
    JsonArray counts;
    for (const auto& [status, count] : run.totals.all.by_status)
      counts.Add(JsonArray().Add(ToString(status)).Add(count));
    const fs::path report = fs::absolute(folders[side]) / kHtmlFile;
    runs.Add(HeadOfRun(run, TopLineOf(run, diff.simulated[side]))
                 .Add("folder", folders[side])
                 .Add("report", fs::relative(report, fs::absolute(path).parent_path()).string())
                 .Add("complete", run.complete)
                 .Add("counts", counts));
  }
  JsonArray kinds;
  for (size_t kind = 0; kind < diff.cells.size(); ++kind) {
    const std::vector<ChangedCell>& cells = diff.cells[kind];
    if (cells.empty()) continue;
    JsonArray rows;
    for (const ChangedCell& cell : std::span(cells).first(std::min(cells.size(), kMostOfAKind)))
      rows.Add(JsonArray().Add(SideJson(cell.before)).Add(SideJson(cell.now)).Add(cell.change));
    const auto change = static_cast<Change>(kind);
    kinds.Add(JsonObject()
                  .Add("title", TitleOf(change))
                  .Add("regression", IsRegression(change))
                  .Add("count", cells.size())
                  .Add("rows", rows));
  }
  PageFile file(path, PageFile::kDiff);
  file.AddById("diff",
               JsonObject().Add("runs", runs).Add("kinds", kinds).Add("common", diff.common).text);
  file.Commit();
}

}  // namespace assay
