// Checks at the start of a campaign which of its known findings are fixed.
#ifndef ASSAY_PLATFORM_WORKFLOWS_FUZZ_KNOWN_H_
#define ASSAY_PLATFORM_WORKFLOWS_FUZZ_KNOWN_H_

#include <string>
#include <vector>

#include "assay/engine/session.h"
#include "assay/matrix/suite/known_findings.h"

namespace assay {

struct CheckedFindings {
  // These still fail, or could not be checked.
  std::vector<KnownFinding> standing;
  // These are the needs of those that are about a tool of this campaign.
  std::vector<NodePattern> needs;
  std::vector<std::string> fixed_ids;
  // The cases of these now fail in another way, and so may show a new bug.
  std::vector<KnownFinding> changed;
};

// Runs the case of each finding in the modes of its tool and levels.
CheckedFindings CheckKnownFindings(std::vector<KnownFinding> findings,
                                   const std::vector<Mode>& modes, Session& session);

}  // namespace assay

#endif  // ASSAY_PLATFORM_WORKFLOWS_FUZZ_KNOWN_H_
