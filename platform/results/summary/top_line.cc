#include "assay/results/summary/top_line.h"

#include <algorithm>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"

namespace assay {
namespace {

std::string Grouped(int64_t count) {
  std::string digits = StrCat(count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string Cells(int64_t count) { return Grouped(count) + (count == 1 ? " cell" : " cells"); }

Notice NoticeOfStop(const RunRecord& run) {
  const int64_t left = run.selected.cells - run.totals.all.cells();
  return {"stopped",
          run.stopped_at_failure ? "--fail-fast stopped this run." : "This run was interrupted.",
          run.is_open_ended() || left <= 0
              ? "What it did not get to may hide failures."
              : StrCat(Grouped(left), " of its ", Cells(run.selected.cells),
                       " never ran, and may hide failures.")};
}

}  // namespace

TopLine TopLineOf(const RunRecord& run, const std::set<std::string>& simulated_backends,
                  const std::vector<ListedFinding>& findings) {
  const Counts& counts = run.totals.all;
  int64_t judged = 0;
  int64_t bugs = 0;
  std::vector<std::string> unjudged;
  for (const auto& [status, count] : counts.by_status) {
    if (IsVerdict(status)) {
      judged += count;
      bugs += counts.Failing(run.policy, status);
    } else {
      unjudged.push_back(StrCat(Grouped(count), " ", status));
    }
  }
  const std::string all = Cells(counts.cells());
  const std::string untested = run.DescribeUntested();
  const std::string known = counts.Of(Status::kXfail) > 0 ? "No new failures" : "No failures";
  const std::string of_judged = judged == counts.cells()
                                    ? " in " + all
                                    : StrCat(" in the ", Grouped(judged), " judged of ", all);
  TopLine line;
  if (bugs > 0) {
    line = {"fail", Grouped(bugs), StrCat(" of ", all, " failed")};
  } else if (run.failed() > 0) {
    line = {"fail", Grouped(run.failed()), StrCat(" of ", all, " could not be judged")};
  } else if (!run.complete) {
    line = {"open", "Interrupted", " after " + all};
  } else if (judged == 0) {
    line = {"open", "No verdict", " in " + all};
  } else if (!untested.empty()) {
    line = {"open", "Partly untested", ", with " + all};
  } else if (run.shard.count > 1 && !run.stands_alone) {
    line = {"open", known, of_judged + " of one shard"};
  } else {
    line = {"pass", known, of_judged};
  }

  std::vector<Notice>& notices = line.notices;
  if (!run.complete) notices.push_back(NoticeOfStop(run));
  if (run.triage_unfinished)
    notices.push_back({"stopped", "Triage did not finish.", "Some failures have no finding."});
  if (const int64_t cut = std::ranges::count(
          findings, "false", [](const ListedFinding& finding) { return finding.Text("finished"); }))
    notices.push_back(
        {"scope", "Triage was cut short",
         StrCat("for ", Counted(cut, "finding"), ". One bug may then be listed several times.")});
  if (!untested.empty()) notices.push_back({"stopped", "Something was not tested:", "", untested});
  if (!simulated_backends.empty()) {
    notices.push_back({"simulator", "Simulated.",
                       "These results and times say nothing about real hardware:",
                       StrJoin(simulated_backends, ", ")});
  }
  if (run.shard.count > 1) {
    notices.push_back({"scope", "One shard.",
                       StrCat("This is shard ", run.shard.index, " of ", run.shard.count,
                              ", counted from 0. It says nothing of the others.")});
  }
  if (run.merged_shards > 0)
    notices.push_back(
        {"scope", "Merged", StrCat("from ", Counted(run.merged_shards, "shard"), ".")});
  if (judged > 0 && !unjudged.empty()) {
    notices.push_back(
        {"scope", "Not judged:",
         StrCat(Cells(counts.cells() - judged), " (", StrJoin(unjudged, ", "), ").")});
  }
  return line;
}

}  // namespace assay
