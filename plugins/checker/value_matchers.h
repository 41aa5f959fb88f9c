// Public: GoogleMock matchers for values and runs.
#ifndef ASSAY_CHECKER_VALUE_MATCHERS_H_
#define ASSAY_CHECKER_VALUE_MATCHERS_H_

#include <gtest/gtest.h>

#include <optional>

#include "assay/gtest/execution.h"
#include "assay/ir/annotations.h"
#include "assay/plugin/components.h"

namespace assay {

// The run's outputs are the oracle's, for the same graph and inputs: within a tolerance if one is
// given, and otherwise as nearly as rounding explains. It throws where that cannot be
// judged, as for a random output, so that neither it nor its negation passes.
::testing::Matcher<const RunResult&> MatchesReference(std::optional<Tolerance> tolerance = {});
// The oracle runs another graph on those inputs: the one from before a pass, say.
::testing::Matcher<const RunResult&> MatchesReference(const Graph& original,
                                                      std::optional<Tolerance> tolerance = {});

// A checker of the registry passes the run. It throws if the checker does not list one of the
// options, or gives no verdict. PluginStub::Finish() gives attachments.
::testing::Matcher<const RunResult&> PassesChecker(const std::string& name,
                                                   const Options& options = {},
                                                   const Attachments& attachments = {});

// For a Tensor or a Value. Type and shape must be the same, and all but floats equal.
::testing::Matcher<Value> IsCloseTo(const Value& expected, Tolerance tolerance = {});

// For a tensor in the format's own shape: it holds `logical`, as IsCloseTo() judges, and its
// padding is zero. A wrong element is named by its logical index.
::testing::Matcher<Value> IsStoredAs(Format format, const Tensor& logical,
                                     Tolerance tolerance = {});

}  // namespace assay

#endif  // ASSAY_CHECKER_VALUE_MATCHERS_H_
