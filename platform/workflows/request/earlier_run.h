// Decides whether a run can go on with an earlier one, and which of the earlier results stand.
#ifndef ASSAY_WORKFLOWS_REQUEST_EARLIER_RUN_H_
#define ASSAY_WORKFLOWS_REQUEST_EARLIER_RUN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "assay/engine/steps/builds.h"
#include "assay/results/formats/formats.h"

namespace assay {

class EarlierRun {
 public:
  // `now` and `builds` outlive this object. `rerun_failed` is the flag. Throws if the runs differ
  // in what the flag, or else --resume, does not allow.
  EarlierRun(const RunRecord& earlier, const RunRecord& now, const std::vector<CaseSource>& cases,
             const Builds& builds, bool rerun_failed);

  // Call this once for each of the earlier results.
  bool Keeps(const Result& result);

  // Returns sentences about the results that were kept or dropped because of their builds.
  std::vector<std::string> Notes() const;

 private:
  void RefuseDifferences() const;
  // Returns names such as "backend npu".
  std::vector<std::string> ChangedBuilds() const;

  const RunRecord earlier_;
  const RunRecord& now_;
  const Builds& builds_;
  const bool rerun_failed_;
  // This is true if a user's plugin is newer than the earlier run, or if a version differs.
  const bool plugins_changed_;
  // These are sorted.
  std::vector<uint64_t> case_digests_;
  int64_t dropped_for_build_ = 0;
  int64_t kept_without_build_ = 0;
};

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_REQUEST_EARLIER_RUN_H_
