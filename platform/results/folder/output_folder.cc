#include "assay/results/folder/output_folder.h"

#include <fcntl.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/engine/options/failure.h"
#include "assay/results/folder/findings.h"
#include "assay/results/folder/junit.h"
#include "assay/results/html/report.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOurNames[] = {kRunFile, kResultsFile, kJunitFile, kHtmlFile,
                                          kFailuresFolder};

std::string Now() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  char text[32];
  return {text, std::strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&now, &utc))};
}

}  // namespace

std::string RefuseForeignFiles(std::string folder) {
  std::error_code ignored;
  for (const std::string_view name : kOurNames) {
    const std::string path = StrCat(folder, "/", name);
    const fs::file_status status = fs::symlink_status(path, ignored);
    if (!fs::exists(status)) continue;
    // A kill can come while the folder has no run.json.
    const bool is_ours =
        IsOutputFolder(folder) || (!fs::exists(StrCat(folder, "/", kRunFile), ignored) &&
                                   fs::exists(StrCat(folder, "/", kFileListName), ignored));
    if (!is_ours) {
      throw InvalidInput(folder, " holds '", name,
                         "' but is not an Assay output folder; choose another with --out");
    }
    if (fs::is_directory(status) != (name == kFailuresFolder))
      throw InvalidInput(path, " is not from a run; move it, or choose another --out");
  }
  return folder;
}

OutputFolder::OutputFolder(std::string path, RunRecord run, const Sequel* sequel,
                           std::vector<FolderPart> other_parts)
    : locked_(RefuseForeignFiles(std::move(path))),
      writer_(locked_.path()),
      run_(std::move(run)),
      details_(locked_.path()) {
  run_.totals = {};
  run_.complete = false;
  if (run_.started.empty()) run_.started = Now();
  if (sequel != nullptr && IsOutputFolder(locked_.path())) {
    Continue(*sequel, std::ranges::count(other_parts, FolderPart::kFindings) > 0);
  } else {
    // The earlier results go first, so that a kill never leaves them under this run's record.
    other_parts.insert(other_parts.begin(),
                       {FolderPart::kReports, FolderPart::kResults, FolderPart::kTriages});
    locked_.Clear(other_parts);
    writer_.Write(kRunFile, RunToJson(run_));
    writer_.Announce(kResultsFile);
  }
  const std::string results = writer_.PathOf(kResultsFile);
  results_ = Descriptor(open(results.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (results_.get() < 0) throw Unavailable("cannot write ", results, ": ", SystemErrorText());
}

void OutputFolder::Continue(const Sequel& sequel, bool has_findings) {
  const RunRecord earlier = ReadRun(locked_.path());
  sequel.check(earlier);
  run_.started = earlier.started;
  run_.seconds += earlier.seconds;
  locked_.Clear({FolderPart::kReports});

  const FileList list(locked_.path());
  bool results_are_edited = list.UserChanges(kResultsFile).has_value();
  std::ifstream old_file(writer_.PathOf(kResultsFile));
  FileWriter new_file(writer_.PathOf(kResultsFile));
  std::string lines;
  std::set<std::string> kept = {kRunFile,      kResultsFile, kUlpsFile,
                                kCoverageFile, kRefusedFile, kKnownFindingsFile};
  OccurrencesByCause findings;
  ReadResults(locked_.path(), [&](const Result& result) {
    // The file of a killed run has no hash, but an edit shows in a line that Assay would not write.
    const std::string line = ResultToJson(result);
    std::string old_line;
    results_are_edited |= std::getline(old_file, old_line) && old_line != line;
    if (!sequel.keep(result)) return;
    Count(result);
    kept.insert(result.folder);
    CountFindings(result, findings);
    lines += line + "\n";
    if (lines.size() >= kBytesAtOnce) new_file.Write(std::exchange(lines, ""));
  });
  new_file.Write(lines);

  std::vector<std::string> edited;
  if (list.UserChanges(kRunFile)) edited.emplace_back(kRunFile);
  if (results_are_edited) edited.emplace_back(kResultsFile);
  locked_.KeepCopies(edited);
  writer_.Write(kRunFile, RunToJson(run_));
  writer_.Announce(kResultsFile);
  new_file.Commit();

  for (const auto& [name, cells] : findings) kept.insert(StrCat(kFindingsFolder, "/", name));
  std::vector<FolderPart> parts = {FolderPart::kTriages, FolderPart::kResults};
  if (has_findings) parts.push_back(FolderPart::kFindings);
  locked_.ClearForResuming(parts, kept);
}

void OutputFolder::Count(const Result& result) {
  run_.totals.Add(result);
  written_.Add(result.cell.name);
  details_.Consider(result, run_.policy.Fails(result));
}

void OutputFolder::Add(const Result& result) {
  const std::string line = ResultToJson(result) + "\n";
  const std::lock_guard lock(mutex_);
  if (write_error_.empty() && !WriteAll(results_.get(), line)) write_error_ = SystemErrorText();
  if (!write_error_.empty())
    throw Unavailable("cannot write ", writer_.PathOf(kResultsFile), ": ", write_error_);
  Count(result);
}

void OutputFolder::Finish(const std::string& program, const ModelPaths& models) {
  // On NFS, another machine sees the results once they are closed, and run.json will promise them.
  results_ = Descriptor();
  run_.complete = written_ == run_.selected;
  details_.SetSources(program, models);
  writer_.Record(kResultsFile);
  WriteReports();
}

void OutputFolder::FinishTriage(bool was_interrupted) {
  run_.triage_unfinished = was_interrupted;
  WriteReports();
}

void OutputFolder::WriteReports() {
  for (const char* report : {kJunitFile, kHtmlFile}) writer_.Announce(report);
  WriteHtmlReport(locked_.path(), run_, details_, [&](const AddResult& add) {
    WriteJunit(locked_.path(), run_, add);
    run_.seconds += std::exchange(stopwatch_, {}).seconds();
    writer_.Write(kRunFile, RunToJson(run_));
  });
  for (const char* report : {kJunitFile, kHtmlFile}) writer_.Record(report);
}

}  // namespace assay
