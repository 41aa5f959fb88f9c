// How wrong a cell's outputs may be before a known failure is a new one.
#ifndef ASSAY_MATRIX_SUITE_FAILURE_LIMITS_H_
#define ASSAY_MATRIX_SUITE_FAILURE_LIMITS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/matrix/result.h"
#include "assay/matrix/suite/toml_file.h"

namespace assay {

// ReadLimits() reads these keys of a rule. All but the first may also be given for one output.
inline constexpr const char* kLimitKeys[] = {
    "outputs",        "max_error",   "max_mean_error", "max_wrong_elements",
    "max_non_finite", "wrong_shape", "constant"};

// These numbers come from the first line of a message about wrong values.
struct QuotedMismatch {
  std::string output;
  double wrong_elements = 0;
  double elements = 0;
  // These are of the worst element, and are 0 if it is not a number.
  double expected = 0;
  double actual = 0;
};

// Each limits the OutputDeviation's field of that name. One that is absent allows anything.
struct OutputLimits {
  std::optional<double> max_error;
  std::optional<double> max_mean_error;
  std::optional<double> max_wrong_elements;
  std::optional<double> max_non_finite = 0;
  bool wrong_shape = false;
  bool constant = false;
};

struct FailureLimits {
  // The outputs with these names may be wrong.
  std::map<std::string, OutputLimits> outputs;
  // These limits hold for every other output. Without them, no other output may be wrong.
  std::optional<OutputLimits> other_outputs;
  // A rule without limits has this if its reason quotes the failure that it was written for.
  std::optional<QuotedMismatch> quoted;

  // Says how a cell with the status `fail` goes beyond the limits. It is empty if it does not.
  std::string Excess(const Result& result) const;
};

// A rule that states no limit gets those that its reason and its message suggest.
FailureLimits ReadLimits(const TomlValue& rule);

// Returns the limits that a rule states, as text for a digest, or "" if it states none.
std::string StatedLimits(const TomlValue& rule);

// Returns limits that cover this `fail`. They are those of WriteLimits() if it was measured.
FailureLimits LimitsCovering(const Result& result);

// Returns the lines of a rule that covers this result's deviation, with room for it to vary.
std::string WriteLimits(const Result& result);

// Returns the figures of the inner layer that failed the cell, if the graph's outputs are nearly
// right and the checker did not find them wrong. Otherwise it returns null.
const Accuracy* FindHiddenLayer(const Result& result);

std::optional<QuotedMismatch> ParseMismatch(std::string_view message);

}  // namespace assay

#endif  // ASSAY_MATRIX_SUITE_FAILURE_LIMITS_H_
