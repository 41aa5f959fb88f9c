// Finds the passes whose removal cures a case.
#ifndef ASSAY_WORKFLOWS_TRIAGE_BLAME_H_
#define ASSAY_WORKFLOWS_TRIAGE_BLAME_H_

#include <functional>
#include <string>
#include <vector>

namespace assay {

using PassSet = std::vector<std::string>;

// Sets of `passes` without which the case passes, and of which no member is needless. The smallest
// comes first, and of two as small, the one that runs later: an earlier pass more often just
// prepares the pattern. `suspect` says that a lower level passes, which makes it worth trying each
// pass alone even if skipping them all is no cure.
std::vector<PassSet> FindCures(const PassSet& passes, bool suspect,
                               const std::function<bool(const PassSet&)>& cures);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_BLAME_H_
