#include "assay/workflows/fuzz/known.h"

#include <algorithm>
#include <utility>

#include "assay/base/minimize.h"
#include "assay/workflows/triage/stored_finding.h"

namespace assay {

CheckedFindings CheckKnownFindings(std::vector<KnownFinding> findings,
                                   const std::vector<Mode>& modes, Session& session) {
  enum State { kOfAnotherTool, kStanding, kFixed };
  std::vector<State> states(findings.size(), kOfAnotherTool);
  ParallelFor(findings.size(), session.jobs(), [&](size_t i) {
    const KnownFinding& finding = findings[i];
    CaseJob job{.source = {finding.id, finding.id}, .in_memory = CaseOfFinding(finding)};
    for (const Mode& mode : modes) {
      const bool has_pass = std::ranges::count(PassesOf(session.settings().spec, mode),
                                               finding.cause.tool, NameOfTool) > 0;
      if (!has_pass && ToolOf(mode) != finding.cause.tool) continue;
      states[i] = kStanding;
      if (has_pass || mode.level == finding.level)
        job.cells.push_back({CellName(finding.id, mode), mode});
    }
    if (!job.in_memory || job.cells.empty()) return;
    const auto passes = [](const DetailedResult& run) {
      return run.result.status == Status::kPass;
    };
    if (std::ranges::all_of(session.Run(std::move(job)), passes)) states[i] = kFixed;
  });
  CheckedFindings checked;
  for (size_t i = 0; i < findings.size(); ++i) {
    const NodePattern& needs = findings[i].cause.needs;
    if (states[i] == kStanding && !needs.terms.empty()) checked.needs.push_back(needs);
    if (states[i] == kFixed) {
      checked.fixed_ids.push_back(findings[i].id);
    } else {
      checked.standing.push_back(std::move(findings[i]));
    }
  }
  return checked;
}

}  // namespace assay
