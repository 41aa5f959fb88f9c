// Takes a run's results: applies the known failures, writes the output folder and the terminal.
#ifndef ASSAY_TOOLS_ASSAY_RECORDER_H_
#define ASSAY_TOOLS_ASSAY_RECORDER_H_

#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "assay/base/stopwatch.h"
#include "assay/engine/steps/builds.h"
#include "assay/engine/workers/scheduler.h"
#include "assay/matrix/suite/expectations.h"
#include "assay/results/folder/output_folder.h"
#include "assay/results/terminal.h"

namespace assay {

class Recorder : public RunObserver {
 public:
  enum Start { kAfresh, kResume, kRerunFailed };

  struct Setup {
    std::string out;
    Start start = kAfresh;
    bool fail_fast = false;
    bool every_cell = false;
    bool live = true;
  };

  // `cases` and `builds` outlive it. Completes the identity with the contents of the cases: at once
  // if they have their digests, or else at the end. Throws if the folder cannot be used, or holds a
  // run that this one cannot go on with.
  Recorder(Setup setup, const std::vector<CaseSource>& cases, Builds& builds, RunRecord run,
           RunSettings settings, std::vector<KnownFailure> rules);

  bool Wants(const Cell& cell) override { return !done_.contains(CellHash(cell.name)); }
  bool WouldRetry(const Result& result) override;
  bool Report(const CaseSource& source, Result result) override;
  void OnLongWait(const std::string& backend) override;

  const LockedFolder& folder() const { return folder_->locked(); }

  const RunRecord& Finish();

 private:
  // From the case, its result, or else its files.
  uint64_t DigestOf(const CaseSource& source, const std::string& reported = "");
  std::string Contents();
  void RefuseChangedBuild();
  void CountRules(const Result& result);
  std::string DescribeIdleOverrides() const;
  // Whether every cell of the matrix has a result.
  bool RanEverything() const;

  const Setup setup_;
  const std::vector<CaseSource>& cases_;
  Builds& builds_;
  // Of the cases that came without one, by a hash of the name.
  std::unordered_map<uint64_t, uint64_t> digests_;
  // For the rerun command of an xpass.
  const RunSettings settings_;
  const std::vector<KnownFailure> rules_;
  std::vector<RuleUse> uses_;
  // The suite's rules that have selected no cell so far.
  std::vector<Override> idle_overrides_;
  // The cells whose earlier results stand.
  std::unordered_set<uint64_t> done_;
  std::set<std::string> awaited_;
  Stopwatch since_look_at_builds_;
  std::optional<OutputFolder> folder_;
  std::optional<Terminal> terminal_;
};

}  // namespace assay

#endif  // ASSAY_TOOLS_ASSAY_RECORDER_H_
