// Suite files. docs/suites.md describes them.
#ifndef ASSAY_MATRIX_SUITE_SUITE_H_
#define ASSAY_MATRIX_SUITE_SUITE_H_

#include <string>
#include <vector>

#include "assay/matrix/selector.h"
#include "assay/matrix/suite/toml_file.h"

namespace assay {

struct Suite {
  // These are arguments that work from any folder.
  std::vector<std::string> cases;
  std::vector<std::string> plugins;
  std::vector<std::string> expect;
  // These stand in for the flags of their keys, where those are not given.
  std::vector<TomlValue> flags;
  // Each axis is in both lists, perhaps without values.
  std::vector<AxisSpec> default_axes;
  std::vector<AxisSpec> opt_in_axes;
  // The suite's own timeout and tolerances come first, then its overrides, and then its exclusions.
  std::vector<Override> overrides;
};

bool IsSuiteFile(const std::string& argument);
// Beside its own keys, the file may have `flag_keys`. Their values are left to the caller to check.
Suite ReadSuite(const std::string& path, const std::vector<std::string>& flag_keys = {});

// Returns the default axes, with the opt-in values that `also` asks for. That is "all", or text for
// ParseAxes(), in which an axis without values means all of its values.
std::vector<AxisSpec> ChooseAxes(const Suite& suite, const std::string& also);

// The rule must select by something. Beside a selector's keys, it may have `other_keys`.
Selector ReadSelector(const TomlValue& rule, std::vector<std::string> other_keys);

}  // namespace assay

#endif  // ASSAY_MATRIX_SUITE_SUITE_H_
