#include "assay/tools/assay/exit_status.h"

#include <gflags/gflags.h>

#include <cstdio>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/tools/assay/command.h"

DEFINE_bool(allow_flaky, false, "Flaky cells do not fail the run.");
DEFINE_bool(allow_inconclusive, false,
            "Inconclusive cells do not fail the run. Without this flag they do, unless a rule "
            "expects them, or the case is random or unspecified by its own nature.");
DEFINE_bool(deny_unsupported, false, "Unsupported cells fail the run, unless a rule expects them.");

namespace assay {

int ExitStatusOf(const RunRecord& run) {
  if (const std::string axes = run.DescribeUntestedAxes(); !axes.empty()) throw InvalidInput(axes);
  if (const std::string passes = run.DescribeUntestedPasses(); !passes.empty())
    throw InvalidInput(passes);
  if (const std::string backends = run.DescribeUntestedBackends(); !backends.empty()) {
    // A bug that was found matters more, and keeps its own status.
    const ExitPolicy only_bugs{.allow_flaky = run.policy.allow_flaky, .allow_inconclusive = true};
    if (run.totals.all.Failing(only_bugs) == 0) throw Unavailable(backends);
    std::fprintf(stderr, "assay: %s\n", OneLine(Printable(backends)).c_str());
  }
  return run.failed() > 0 ? kExitFailures : kExitOk;
}

}  // namespace assay
