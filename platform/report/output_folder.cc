#include "assay/report/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <filesystem>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/html/report.h"
#include "assay/report/junit.h"
#include "assay/run/failure.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOurNames[] = {kRunFile, kResultsFile, kJunitFile, kHtmlFile,
                                          kFailuresFolder};
// A file, since NFS locks only what is open for writing.
constexpr char kLockFile[] = ".assay-lock";

std::string Now() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  char text[32];
  return {text, std::strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&now, &utc))};
}

void Remove(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (error) throw Unavailable("cannot remove ", path, ": ", error.message());
}

std::vector<std::string> NamesIn(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
    names.push_back(entry.path().filename());
  return names;
}

// By its name, a cell's or a shortened one, and by the first file that RecordFailure() writes.
bool IsSavedFailure(const std::string& path, const std::vector<std::string>& names) {
  constexpr size_t kShortenedName = 198;
  const std::string name = fs::path(path).filename();
  return (name.find("__") != std::string::npos || name.size() >= kShortenedName) &&
         std::ranges::any_of(names, [](const std::string& file) {
           return file == "command.txt" || file.starts_with("command.txt.partial-");
         });
}

// Removes the saved failures at or below `path`, other than those to keep, and the folders which
// that leaves empty. Returns whether `path` is gone.
bool RemoveFailures(const std::string& path, const std::set<std::string>& keep) {
  std::error_code ignored;
  if (keep.contains(path) || !fs::is_directory(fs::symlink_status(path, ignored))) return false;
  const std::vector<std::string> names = NamesIn(path);
  if (IsSavedFailure(path, names)) {
    Remove(path);
    return true;
  }
  bool removed = false;
  for (const std::string& name : names) removed |= RemoveFailures(StrCat(path, "/", name), keep);
  return removed && fs::remove(path, ignored);
}

}  // namespace

OutputFolder::OutputFolder(std::string path, RunRecord run, const Sequel* sequel)
    : path_(std::move(path)), run_(std::move(run)), failures_(path_) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw InvalidInput("cannot make the output folder ", path_, ": ", error.message());
  RefuseForeignFiles();
  Lock();

  run_.totals = {};
  run_.complete = false;
  if (run_.started.empty()) run_.started = Now();
  const bool continues = sequel != nullptr && IsOutputFolder(path_);
  if (continues) {
    const RunRecord earlier = ReadRun(path_);
    sequel->check(earlier);
    run_.started = earlier.started;
    run_.seconds += earlier.seconds;
  }
  // In this order, a kill at any point leaves no results under another run's record. run.json is
  // only ever replaced, so that the folder stays known as ours.
  for (const std::string& name : NamesIn(path_)) {
    for (const std::string_view ours : kOurNames) {
      if (name.starts_with(StrCat(ours, ".partial-"))) Remove(PathOf(name));
    }
  }
  for (const char* name : {kJunitFile, kHtmlFile}) Remove(PathOf(name));
  if (!continues) Remove(PathOf(kResultsFile));
  WriteFile(PathOf(kRunFile), RunToJson(run_));
  if (continues) {
    Continue(*sequel);
  } else {
    RemoveFailures(PathOf(kFailuresFolder), {});
  }
  const std::string results = PathOf(kResultsFile);
  results_ = Descriptor(open(results.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (results_.get() < 0) throw Unavailable("cannot write ", results, ": ", SystemErrorText());
}

void OutputFolder::RefuseForeignFiles() const {
  for (const std::string_view name : kOurNames) {
    std::error_code ignored;
    const fs::file_status status = fs::symlink_status(PathOf(name), ignored);
    if (!fs::exists(status)) continue;
    if (IsOutputFolder(path_)) {
      if (fs::is_directory(status) == (name == kFailuresFolder)) continue;
      throw InvalidInput(PathOf(name), " is not from a run; move it, or choose another --out");
    }
    throw InvalidInput(path_, " holds '", name,
                       "' but is not an Assay output folder; choose another with --out");
  }
}

void OutputFolder::Lock() {
  const std::string path = PathOf(kLockFile);
  lock_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  if (lock_.get() < 0) throw Unavailable("cannot write ", path, ": ", SystemErrorText());
  // A run that was just killed may take a moment to let go. Some network file systems have no
  // locks, and only a lock that is held stops the run.
  constexpr int kTries = 50;
  for (int tries = 1; flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tries) {
    if (tries == kTries)
      throw Unavailable("another run is writing to ", path_, "; choose another folder with --out");
    usleep(10'000);
  }
}

void OutputFolder::Continue(const Sequel& sequel) {
  FileWriter kept(PathOf(kResultsFile));
  std::string lines;
  std::set<std::string> failures;
  ReadResults(path_, [&](const Result& result) {
    if (!sequel.keep(result)) return;
    Count(result);
    if (!result.folder.empty()) failures.insert(PathOf(result.folder));
    lines += ResultToJson(result) + "\n";
    if (lines.size() >= kBytesAtOnce) kept.Write(std::exchange(lines, ""));
  });
  kept.Write(lines);
  kept.Commit();
  RemoveFailures(PathOf(kFailuresFolder), failures);
}

void OutputFolder::Count(const Result& result) {
  run_.totals.Add(result);
  written_.Add(result.cell.name);
  failures_.Consider(result, run_.policy.Fails(result));
}

void OutputFolder::Add(const Result& result) {
  if (!WriteAll(results_.get(), ResultToJson(result) + "\n")) {
    const std::string cause = SystemErrorText();
    // Nothing may follow what could be half a line.
    results_ = Descriptor();
    throw Unavailable("cannot write ", PathOf(kResultsFile), ": ", cause);
  }
  Count(result);
}

void OutputFolder::Finish(const std::string& program) {
  // On NFS, another machine sees the results once they are closed, and run.json will promise them.
  results_ = Descriptor();
  run_.complete = written_ == run_.selected;
  failures_.Start(program);
  WriteHtmlReport(path_, run_, failures_, [&](const AddResult& add) {
    WriteJunit(path_, run_, add);
    run_.seconds += stopwatch_.seconds();
    WriteFile(PathOf(kRunFile), RunToJson(run_));
  });
}

}  // namespace assay
