#include "assay/report/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <utility>

#include "assay/base/error.h"
#include "assay/report/junit.h"
#include "assay/run/failure.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr char kRunFile[] = "run.json";
constexpr char kResultsFile[] = "results.jsonl";
constexpr char kJunitFile[] = "junit.xml";

std::string Now() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  char text[32];
  return {text, std::strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&now, &utc))};
}

}  // namespace

OutputFolder::OutputFolder(std::string path, RunRecord run)
    : path_(std::move(path)), run_(std::move(run)) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw InvalidInput("cannot make the output folder ", path_, ": ", error.message());
  lock_ = Descriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some network file systems have no locks. Only a lock that is held stops the run.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Unavailable("another run is writing to ", path_, "; choose another folder with --out");
  }
  ClearEarlierRun();

  run_.started = Now();
  WriteFile(path_ + "/" + kRunFile, RunToJson(run_));
  const std::string results = path_ + "/" + kResultsFile;
  results_ = Descriptor(open(results.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (results_.get() < 0) throw Unavailable("cannot write ", results, ": ", SystemErrorText());
}

void OutputFolder::ClearEarlierRun() const {
  const fs::path folder = path_;
  std::error_code error;
  const bool ours =
      fs::is_regular_file(folder / kRunFile, error) && FormatVersionOf(ReadFile(folder / kRunFile));
  for (const std::string_view name : {kResultsFile, kJunitFile, kFailuresFolder, kRunFile}) {
    if (!fs::exists(fs::symlink_status(folder / name, error))) continue;
    if (!ours) {
      throw InvalidInput(path_, " holds '", name,
                         "' but is not an Assay output folder; choose another with --out");
    }
    // run.json is only ever replaced, so that the folder stays known as ours.
    if (name != kRunFile) fs::remove_all(folder / name, error);
    if (error) throw Unavailable("cannot remove ", (folder / name).string(), ": ", error.message());
  }
}

void OutputFolder::Add(const Result& result) {
  if (!WriteAll(results_.get(), ResultToJson(result) + "\n")) {
    throw Unavailable("cannot write ", path_, "/", kResultsFile, ": ", SystemErrorText());
  }
  run_.totals.Add(result);
}

void OutputFolder::Finish() {
  const int64_t unfinished = run_.selected_cells - run_.totals.all.cells();
  FileWriter junit(path_ + "/" + kJunitFile);
  junit.Write(JunitHead(run_.totals.all, unfinished, run_.started));
  std::ifstream results(path_ + "/" + kResultsFile);
  std::string line;
  for (int64_t i = 0; i < run_.totals.all.cells(); ++i) {
    if (!std::getline(results, line))
      throw Unavailable(path_, "/", kResultsFile, " has lost results");
    junit.Write(JunitCase(ResultFromJson(line)));
  }
  junit.Write(JunitTail(unfinished));
  junit.Commit();

  run_.seconds = stopwatch_.seconds();
  WriteFile(path_ + "/" + kRunFile, RunToJson(run_));
}

}  // namespace assay
