// Picks cells for a rule: an exclusion, another tolerance or timeout, or a known failure.
#ifndef ASSAY_MATRIX_SELECTOR_H_
#define ASSAY_MATRIX_SELECTOR_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/matrix/axes.h"

namespace assay {

// A cell must meet each part that is not empty, and any one item of a part will do.
struct Selector {
  // Each item has the syntax of a filter.
  std::vector<std::string> cells;
  std::vector<std::string> operators;
  std::vector<std::string> dtypes;
  // Each axis is a part of its own.
  std::vector<AxisSpec> axes;

  bool Matches(const Cell& cell, const CaseFacts& facts) const;
};

std::string ToString(const Selector& selector);

// A suite can set these values for some cells only.
struct OverrideValues {
  // If there is a reason, the cell does not run.
  std::string skip_reason;
  // The timeout is in seconds, and 0 means no limit.
  std::optional<double> timeout;
  // These replace the case's own tolerances.
  std::optional<double> rtol;
  std::optional<double> atol;
};

struct Override {
  Selector where;
  OverrideValues values;
  // A rule of a suite has its "file:line" here.
  std::string origin;
};

// Each field comes from the last override that selects the cell and sets it.
OverrideValues OverridesFor(const Cell& cell, const CaseFacts& facts,
                            const std::vector<Override>& overrides);

}  // namespace assay

#endif  // ASSAY_MATRIX_SELECTOR_H_
