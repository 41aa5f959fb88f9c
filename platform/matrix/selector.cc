#include "assay/matrix/selector.h"

#include <algorithm>

#include "assay/base/str_cat.h"
#include "assay/matrix/filter.h"

namespace assay {
namespace {

bool HasAny(const std::vector<std::string>& present, const std::vector<std::string>& wanted) {
  return wanted.empty() || std::ranges::find_first_of(present, wanted) != present.end();
}

bool IsOn(const Mode& mode, const AxisSpec& axis) {
  if (axis.name == kBackendAxis) return axis.Has(mode.backend.name);
  if (axis.name == kLevelAxis) return axis.Has(StrCat(mode.level));
  const std::string* value = ValueOn(mode, axis.name);
  return value != nullptr && axis.Has(*value);
}

}  // namespace

bool Selector::Matches(const Cell& cell, const CaseFacts& facts) const {
  for (const AxisSpec& axis : axes) {
    if (!IsOn(cell.mode, axis)) return false;
  }
  const auto accepts = [&](const std::string& filter) { return FilterAccepts(filter, cell.name); };
  return HasAny(facts.operators, operators) && HasAny(facts.dtypes, dtypes) &&
         (cells.empty() || std::ranges::any_of(cells, accepts));
}

std::string ToString(const Selector& selector) {
  return StrCat(selector.cells, selector.operators, selector.dtypes, selector.axes);
}

OverrideValues OverridesFor(const Cell& cell, const CaseFacts& facts,
                            const std::vector<Override>& overrides) {
  OverrideValues all;
  for (const auto& [where, own, origin] : overrides) {
    if (!where.Matches(cell, facts)) continue;
    if (!own.skip_reason.empty()) all.skip_reason = own.skip_reason;
    if (own.timeout) all.timeout = own.timeout;
    if (own.rtol) all.rtol = own.rtol;
    if (own.atol) all.atol = own.atol;
  }
  return all;
}

}  // namespace assay
