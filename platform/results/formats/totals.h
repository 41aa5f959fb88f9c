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

// The flags of these names.
struct ExitPolicy {
  bool allow_flaky = false;
  bool allow_inconclusive = false;
  bool deny_unsupported = false;

  // Whether a cell with this status fails the run, unless it is exempt.
  bool Fails(Status status) const;
  bool Fails(const Result& result) const { return Fails(result.status) && !IsExempt(result); }
};

struct Counts {
  std::map<Status, int64_t> by_status;
  // How many of those IsExempt() holds for.
  std::map<Status, int64_t> exempt;
  double seconds = 0;
  // Whether any ran on a simulator.
  bool simulated = false;

  void Add(const Result& result);
  int64_t Of(Status status) const;
  int64_t cells() const;
  // How many cells fail the run: of one status, and of all.
  int64_t Failing(const ExitPolicy& policy, Status status) const;
  int64_t Failing(const ExitPolicy& policy) const;
};

// A cell's backend, with the options that tell it from the run's others: "npu:mode=fast".
std::string BackendLabel(const Mode& mode);

struct Totals {
  struct UnjudgedCells {
    Counts counts;
    std::string first_message;
  };

  Counts all;
  // By backend, with its values on axes of options while those are few, and level.
  std::map<std::pair<std::string, int>, Counts> by_mode;
  // By BackendLabel(), the backends that were given cells and reached a verdict on none of them.
  std::map<std::string, UnjudgedCells> without_verdict;
  // Hashes of the other backends' labels, of which an axis can make very many.
  std::unordered_set<uint64_t> with_verdict;
  // For each axis "dim.<symbol>", whether a case that ran may have had the dimension.
  std::map<std::string, bool> dims;

  void Add(const Result& result);
};

}  // namespace assay

#endif  // ASSAY_RESULTS_FORMATS_TOTALS_H_
