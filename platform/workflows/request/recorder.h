// Takes a run's results: applies the known failures, and writes the output folder and the terminal.
#ifndef ASSAY_WORKFLOWS_REQUEST_RECORDER_H_
#define ASSAY_WORKFLOWS_REQUEST_RECORDER_H_

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "assay/base/stopwatch.h"
#include "assay/engine/steps/builds.h"
#include "assay/matrix/suite/expectations.h"
#include "assay/results/folder/output_folder.h"
#include "assay/results/terminal.h"
#include "assay/workflows/request/pass_counts.h"
#include "assay/workflows/request/request.h"

namespace assay {

// Returns the part of a run's identity that the settings give. It leaves out the limits of time and
// memory and the choice of devices, so that a run can go on with others. Plugins count by their
// contents, which a Builds knows.
Identity RunIdentity(const RunSettings& settings);

class Recorder : public RunObserver {
 public:
  struct Setup {
    // These three outlive the recorder.
    const Plan& plan;
    const RunSettings& settings;
    const std::vector<CaseSource>& cases;
    std::string out;
    std::vector<KnownFailure> rules;
    // It has the cells, the catalog, the policy, and what chose the cells as its identity.
    RunRecord run;
    // A new run clears these parts of the folder too.
    std::vector<FolderPart> other_parts;
    // If it is true, the terminal lists no cell.
    bool counts_only = false;
    // It hears of each earlier result that stands, and may be null.
    std::function<void(const Result&)> on_kept;
    // It gives an xpass its rerun command, which has this further flag.
    std::function<void(const CaseSource&, Result&, const std::string& flag)> add_rerun;
  };

  // Throws if the folder cannot be used, or holds a run that this one cannot go on with.
  explicit Recorder(Setup setup);

  bool Wants(const Cell& cell) override { return !done_.contains(CellHash(cell.name)); }
  bool WouldRetry(const Result& result) override;
  bool Report(const CaseSource& source, Result result) override;
  void OnLongWait(const std::string& backend) override;
  void OnActivity(const Cell& cell, const std::string& activity) override {
    terminal_->ShowActivity(cell.name, activity);
  }

  // Returns the status that the result has under the rules.
  Status StatusUnderRules(Result result) const;
  // Returns whether it is a failure that no rule expects.
  bool IsNewFailure(const Result& result) const;
  void Note(const std::string& line) { terminal_->Note(line); }
  const LockedFolder& folder() const { return folder_->locked(); }
  // The remarks come before the terminal's closing line.
  const RunRecord& Finish(const std::string& remarks = "");
  // Call it after triaging, if the run that has finished has `triage_unfinished`.
  void FinishTriage();

 private:
  // Takes the digest from the case, from its result, or else from its files.
  uint64_t DigestOf(const CaseSource& source, const std::string& reported = "");
  std::string Contents();
  void CompleteRecord(RunRecord& run);
  void RefuseChangedBuild();
  void CountRules(const Result& result);
  std::string DescribeIdleOverrides() const;

  Setup setup_;
  const bool fail_fast_;
  const std::vector<KnownFailure> rules_;
  // The earlier results of these cells stand.
  std::unordered_set<uint64_t> done_;
  std::optional<OutputFolder> folder_;
  std::optional<Terminal> terminal_;

  // It guards the rest. No result is formatted or written while it is held.
  std::mutex mutex_;
  Builds builds_;
  Stopwatch since_look_at_builds_;
  // These belong to the cases that came without a digest. The key is a hash of the name.
  std::unordered_map<uint64_t, uint64_t> digests_;
  std::vector<RuleUse> uses_;
  PassCounts pass_counts_;
  // These rules of the suite have selected no cell so far.
  std::vector<Override> idle_overrides_;
  std::set<std::string> awaited_;
};

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_REQUEST_RECORDER_H_
