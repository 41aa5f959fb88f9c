// Finds the passes without which a case passes.
#ifndef ASSAY_WORKFLOWS_TRIAGE_BLAME_H_
#define ASSAY_WORKFLOWS_TRIAGE_BLAME_H_

#include <functional>
#include <string>
#include <vector>

namespace assay {

using PassSet = std::vector<std::string>;

// Returns minimal sets of `passes` that `fixes` is true of, when they are skipped. The smallest
// comes first, and of two as small, the one that runs later: an earlier pass more often just
// prepares the pattern. If a lower level passes, it is worth trying each pass alone even where
// skipping them all is no fix. Up to `threads` threads call `fixes` at once.
std::vector<PassSet> FindFixingPasses(const PassSet& passes, bool lower_level_passes,
                                      const std::function<bool(const PassSet&)>& fixes,
                                      int threads = 1);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_BLAME_H_
