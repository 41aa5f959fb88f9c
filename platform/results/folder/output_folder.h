// Writes the folder that a run leaves behind.
#ifndef ASSAY_RESULTS_FOLDER_OUTPUT_FOLDER_H_
#define ASSAY_RESULTS_FOLDER_OUTPUT_FOLDER_H_

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "assay/base/files.h"
#include "assay/base/folder/folder_writer.h"
#include "assay/base/stopwatch.h"
#include "assay/results/folder/locked_folder.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/results/html/details.h"

namespace assay {

// Returns the folder, once it is known that taking it harms nobody else's files.
std::string RefuseForeignFiles(std::string folder);

class OutputFolder {
 public:
  // How to go on with the run that is in the folder.
  struct Sequel {
    // Throws to refuse, before anything has changed.
    std::function<void(const RunRecord& earlier)> check;
    // Whether a result stands. The others go, with their failure folders.
    std::function<bool(const Result&)> keep;
  };

  // Without a sequel, clears an earlier run and the `other_parts`, as LockedFolder does. Throws if
  // another run is using the folder, or if something that is not from a run has one of our names.
  // The totals of `run` start from nothing, its seconds go on, and an empty `started` means now.
  OutputFolder(std::string path, RunRecord run, const Sequel* sequel = nullptr,
               std::vector<FolderPart> other_parts = {});

  // Any thread may call it. The result is written when it returns.
  void Add(const Result& result);

  // Completes run.json and writes the reports, also if some cells never ran. `program` is
  // assay, without which report.html has no graphs, elements or logs.
  void Finish(const std::string& program = "", const ModelPaths& models = nullptr);
  // Writes them again, with the findings of a triage that followed.
  void FinishTriage(bool was_interrupted);

  const RunRecord& run() const { return run_; }
  const LockedFolder& locked() const { return locked_; }
  // For a run that does not know its cells beforehand.
  void SelectWhatWasAdded() { run_.selected = run_.matrix = written_; }
  void set_identity(const std::string& name, std::string text) {
    run_.identity[name] = std::move(text);
  }
  void set_rules(std::vector<RuleUse> rules) { run_.rules = std::move(rules); }
  void set_stopped_at_failure() { run_.stopped_at_failure = true; }
  void set_passes_idle(bool idle) { run_.passes_idle = idle; }
  void set_triage_unfinished() { run_.triage_unfinished = true; }

 private:
  void Continue(const Sequel& sequel, bool has_findings);
  void Count(const Result& result);
  void WriteReports();

  LockedFolder locked_;
  FolderWriter writer_;
  RunRecord run_;
  Details details_;
  CellDigest written_;
  Stopwatch stopwatch_;
  // It guards only the append and the counts.
  std::mutex mutex_;
  Descriptor results_;
  // Nothing may follow what could be half a line, so the first error stays.
  std::string write_error_;
};

}  // namespace assay

#endif  // ASSAY_RESULTS_FOLDER_OUTPUT_FOLDER_H_
