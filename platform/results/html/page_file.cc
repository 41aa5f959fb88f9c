#include "assay/results/html/page_file.h"

#include <utility>

#include "assay/base/text.h"

namespace assay {
namespace {

constexpr std::string_view kReportPage =
#include "assay/results/html/report.inc"
    ;
constexpr std::string_view kDiffPage =
#include "assay/results/html/diff.inc"
    ;
constexpr std::string_view kDataMark = "{{data}}";

}  // namespace

PageFile::PageFile(std::string path, Kind kind) : file_(std::move(path)) {
  const std::string_view page = kind == kReport ? kReportPage : kDiffPage;
  const size_t mark = page.find(kDataMark);
  file_.Write(page.substr(0, mark));
  end_ = page.substr(mark + kDataMark.size());
}

void PageFile::AddById(std::string_view id, std::string_view json) { Add("id", id, json); }
void PageFile::AddByClass(std::string_view name, std::string_view json) {
  Add("class", name, json);
}

void PageFile::Add(std::string_view attribute, std::string_view name, std::string_view json) {
  file_.Write(StrCat(R"(<script type="application/json" )", attribute, "=\"", name, "\">",
                     JsonForScript(json), "</script>\n"));
}

void PageFile::Commit() {
  file_.Write(end_);
  file_.Commit();
}

JsonObject HeadOfRun(const RunRecord& run, const TopLine& line) {
  std::vector<std::string> words;
  for (const std::string& word : run.command) words.push_back(ShellQuote(word));
  JsonArray notices;
  for (const auto& [kind, title, text, subject] : line.notices)
    notices.Add(std::vector{kind, title, text, subject});
  return JsonObject()
      .Add("command", StrJoin(words, " "))
      .Add("started", run.started)
      .Add("seconds", run.seconds)
      .Add("tone", line.tone)
      .Add("stress", line.stress)
      .Add("rest", line.rest)
      .Add("notices", notices);
}

}  // namespace assay
