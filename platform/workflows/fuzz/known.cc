#include "assay/workflows/fuzz/known.h"

#include <algorithm>
#include <utility>

#include "assay/base/minimize.h"
#include "assay/results/cause/error_text.h"
#include "assay/workflows/triage/stored_finding.h"

namespace assay {

CheckedFindings CheckKnownFindings(std::vector<KnownFinding> findings,
                                   const std::vector<Mode>& modes, Session& session) {
  enum State { kOfAnotherTool, kStanding, kChanged, kFixed };
  std::vector<State> states(findings.size(), kOfAnotherTool);
  ParallelFor(findings.size(), session.jobs(), [&](size_t i) {
    const KnownFinding& finding = findings[i];
    CaseJob job{.source = {finding.id, finding.id}, .in_memory = CaseOfFinding(finding)};
    for (const Mode& mode : modes) {
      const bool has_pass = std::ranges::count(PassesOf(session.settings().spec, mode),
                                               finding.cause.tool, NameOfTool) > 0;
      if (!has_pass && ToolOf(mode) != finding.cause.tool) continue;
      states[i] = kStanding;
      if (has_pass || finding.levels.empty() || std::ranges::count(finding.levels, mode.level) > 0)
        job.cells.push_back({CellName(finding.id, mode), mode});
    }
    const std::vector<std::string>& skipped = session.settings().spec.skip_passes;
    const bool skips_its_pass =
        std::ranges::find_first_of(finding.cause.passes, skipped) != finding.cause.passes.end();
    if (!job.in_memory || job.cells.empty() || skips_its_pass) return;
    const auto passes = [](const DetailedResult& run) {
      return run.result.status == Status::kPass;
    };
    const auto fails_otherwise = [&](const DetailedResult& run) {
      const Cause& cause = finding.cause;
      return FailsTheRun(run.result.status) &&
             (run.result.status != cause.status ||
              (!cause.error.empty() && cause.status != Status::kFail &&
               GeneralErrorText(run.result, job.in_memory->model.graph()) != cause.error));
    };
    const std::vector<DetailedResult> runs = session.Run(job);
    if (std::ranges::all_of(runs, passes)) states[i] = kFixed;
    if (std::ranges::any_of(runs, fails_otherwise)) states[i] = kChanged;
  });
  CheckedFindings checked;
  for (size_t i = 0; i < findings.size(); ++i) {
    const NodePattern& needs = findings[i].cause.needs;
    if (states[i] == kStanding && !needs.terms.empty()) checked.needs.push_back(needs);
    if (states[i] == kChanged) checked.changed.push_back(findings[i]);
    if (states[i] == kFixed) {
      checked.fixed_ids.push_back(findings[i].id);
    } else {
      checked.standing.push_back(std::move(findings[i]));
    }
  }
  return checked;
}

}  // namespace assay
