// Suite files. docs/suites.md describes them.
#ifndef ASSAY_MATRIX_SUITE_SUITE_H_
#define ASSAY_MATRIX_SUITE_SUITE_H_

#include <string>
#include <vector>

#include "assay/matrix/selector.h"
#include "assay/matrix/suite/toml_file.h"

namespace assay {

struct Suite {
  // As arguments that work from any folder.
  std::vector<std::string> cases;
  std::vector<std::string> plugins;
  std::vector<std::string> expect;
  // These stand in for the flags of their keys, where those are not given.
  std::vector<TomlValue> flags;
  // Each axis is in both, perhaps without values.
  std::vector<AxisSpec> default_axes;
  std::vector<AxisSpec> opt_in_axes;
  // Its own timeout and tolerances, its overrides and its exclusions, in that order.
  std::vector<Override> overrides;
};

bool IsSuiteFile(const std::string& argument);
// Beside its own keys, the file may have `flag_keys`. Their values are left to the caller to check.
Suite ReadSuite(const std::string& path, const std::vector<std::string>& flag_keys = {});

// The default axes, with the opt-in values that `also` asks for: "all", or axes as ParseAxes()
// takes them, where one without values means all of its own.
std::vector<AxisSpec> ChooseAxes(const Suite& suite, const std::string& also);

// From a rule's table, which must select by something, and may have these other keys.
Selector ReadSelector(const TomlValue& rule, std::vector<std::string> other_keys);

}  // namespace assay

#endif  // ASSAY_MATRIX_SUITE_SUITE_H_
