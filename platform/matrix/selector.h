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
  // In the syntax of a filter.
  std::vector<std::string> cells;
  std::vector<std::string> operators;
  std::vector<std::string> dtypes;
  // Each of these is a part.
  std::vector<AxisSpec> axes;

  bool Matches(const Cell& cell, const CaseFacts& facts) const;
};

std::string ToString(const Selector& selector);

// What a suite can set for some cells only.
struct OverrideValues {
  // If not empty, the cell does not run.
  std::string skip_reason;
  // In seconds; 0 for none.
  std::optional<double> timeout;
  // In place of the case's own.
  std::optional<double> rtol;
  std::optional<double> atol;
};

struct Override {
  Selector where;
  OverrideValues values;
  // "file:line", if it is a rule of a suite.
  std::string origin;
};

// Each field comes from the last override that selects the cell and sets it.
OverrideValues OverridesFor(const Cell& cell, const CaseFacts& facts,
                            const std::vector<Override>& overrides);

}  // namespace assay

#endif  // ASSAY_MATRIX_SELECTOR_H_
