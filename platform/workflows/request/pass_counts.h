// Counts the graphs that each pass of a run has changed.
#ifndef ASSAY_PLATFORM_WORKFLOWS_REQUEST_PASS_COUNTS_H_
#define ASSAY_PLATFORM_WORKFLOWS_REQUEST_PASS_COUNTS_H_

#include <cstdint>
#include <map>
#include <string>
#include <unordered_set>

#include "assay/engine/options/cell_spec.h"
#include "assay/matrix/result.h"

namespace assay {

class PassCounts {
 public:
  explicit PassCounts(const Components& passes);

  void Add(const Result& result);
  // Returns whether only the oracle ran, and the passes changed none of its graphs.
  bool TestedNothing() const;
  // Returns a line for each pass.
  std::string ToText() const;

 private:
  // A graph is known by a hash of its case's name.
  std::unordered_set<uint64_t> graphs_;
  std::map<std::string, std::unordered_set<uint64_t>, std::less<>> changed_;
  bool tests_a_backend_ = false;
  bool has_failure_ = false;
};

}  // namespace assay

#endif  // ASSAY_PLATFORM_WORKFLOWS_REQUEST_PASS_COUNTS_H_
