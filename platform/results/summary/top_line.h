// Says in a line how a run went, and what a reader must know before trusting that.
#ifndef ASSAY_RESULTS_SUMMARY_TOP_LINE_H_
#define ASSAY_RESULTS_SUMMARY_TOP_LINE_H_

#include <set>
#include <string>
#include <vector>

#include "assay/results/summary/finding_list.h"

namespace assay {

struct Notice {
  // This is "stopped", "simulator" or "scope".
  std::string kind;
  // Both are Assay's own words.
  std::string title;
  std::string text;
  // This may hold a user's text.
  std::string subject;
};

struct TopLine {
  // This is "pass", "fail" or "open". Only a whole run that judged something can be a "pass".
  std::string tone;
  // The line is these two together.
  std::string stress;
  std::string rest;
  std::vector<Notice> notices;
};

// The totals must have been counted from the results.
TopLine TopLineOf(const RunRecord& run, const std::set<std::string>& simulated_backends,
                  const std::vector<ListedFinding>& findings = {});

}  // namespace assay

#endif  // ASSAY_RESULTS_SUMMARY_TOP_LINE_H_
