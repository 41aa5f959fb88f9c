// Known failures. docs/known-failures.md describes their files.
#ifndef ASSAY_MATRIX_SUITE_EXPECTATIONS_H_
#define ASSAY_MATRIX_SUITE_EXPECTATIONS_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "assay/matrix/result.h"
#include "assay/matrix/selector.h"
#include "assay/matrix/suite/failure_limits.h"

namespace assay {

struct KnownFailure {
  Selector cells;
  // A failure must have one of these statuses, and a message that holds each of `message_parts`.
  std::vector<Status> statuses;
  std::vector<std::string> message_parts;
  // If there are any, it must also hold one of these.
  std::vector<std::string> alternative_parts;
  // Each further checker's failure must start with one of these, as in "CHECKER: MESSAGE".
  std::vector<std::string> also_fails;
  // Under a strict rule, a cell that passes is an xpass.
  bool strict = true;
  // The tool refuses with this error, so the cell is unsupported and no xfail.
  bool means_unsupported = false;
  std::string reason;
  // This is the rule's "file:line".
  std::string where;
  FailureLimits limits;
  // This comes from StatedLimits().
  std::string stated_limits;

  // `result` is of a cell that this rule selects, before Judge() or after it.
  bool Explains(const Result& result) const;
};

std::vector<KnownFailure> ReadKnownFailures(const std::vector<std::string>& paths);

// Turns a failure that a rule explains into xfail, and a pass that a strict rule selects into
// xpass. An unsupported or inconclusive cell that a rule explains keeps its status, and gets the
// rule's reason.
void Judge(const std::vector<KnownFailure>& rules, Result& result);

// The digest changes with anything in the rules that could change a verdict.
uint64_t DigestOf(const std::vector<KnownFailure>& rules);

// Makes a file of rules from a run's failures, expected ones included.
class RuleWriter {
 public:
  // `fails` is whether the result fails its run.
  void Add(const Result& result, bool fails);
  std::string Text() const;

 private:
  // The key is the text of a rule without its cells.
  std::map<std::string, std::vector<std::string>> cells_;
};

}  // namespace assay

#endif  // ASSAY_MATRIX_SUITE_EXPECTATIONS_H_
