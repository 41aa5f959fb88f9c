// Counts of results, and which of them fail a run.
#ifndef ASSAY_RESULTS_FORMATS_TOTALS_H_
#define ASSAY_RESULTS_FORMATS_TOTALS_H_

#include <cstdint>
#include <map>
#include <string>
#include <unordered_set>
#include <utility>

#include "assay/matrix/result.h"

namespace assay {

// Each field is the flag of the same name.
struct ExitPolicy {
  bool allow_flaky = false;
  bool allow_inconclusive = false;
  bool deny_unsupported = false;

  // Returns whether a cell with this status fails the run, unless it is exempt.
  bool Fails(Status status) const;
  bool Fails(const Result& result) const { return Fails(result.status) && !IsExempt(result); }
};

struct Counts {
  std::map<Status, int64_t> by_status;
  // This counts the results for which IsExempt() is true.
  std::map<Status, int64_t> exempt;
  double seconds = 0;
  // This is true if any cell ran on a simulator.
  bool simulated = false;

  void Add(const Result& result);
  int64_t Of(Status status) const;
  int64_t cells() const;
  // These return how many cells fail the run, with one status or with any.
  int64_t Failing(const ExitPolicy& policy, Status status) const;
  int64_t Failing(const ExitPolicy& policy) const;
};

// Returns a cell's backend with its values on option axes, as in "npu:mode=fast".
std::string BackendLabel(const Mode& mode);

struct Totals {
  struct UnjudgedCells {
    Counts counts;
    std::string first_message;
  };

  Counts all;
  // A key has the backend and the level. While keys are few, the backend has its option values too.
  std::map<std::pair<std::string, int>, Counts> by_mode;
  // These backends had cells, but reached no verdict. The key is BackendLabel().
  std::map<std::string, UnjudgedCells> without_verdict;
  // The other backends' labels are kept as hashes, since an axis can make very many.
  std::unordered_set<uint64_t> with_verdict;
  // For each axis "dim.<symbol>", this says whether a case that ran may have had the dimension.
  std::map<std::string, bool> dims;

  void Add(const Result& result);
};

}  // namespace assay

#endif  // ASSAY_RESULTS_FORMATS_TOTALS_H_
