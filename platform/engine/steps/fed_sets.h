// Adds data sets that feed on the one before, and finds out what a backend really fed them.
#ifndef ASSAY_ENGINE_STEPS_FED_SETS_H_
#define ASSAY_ENGINE_STEPS_FED_SETS_H_

#include <optional>
#include <vector>

#include "assay/engine/steps/prepared_case.h"

namespace assay {

// Follows each data set with the steps that the option `steps` asks for. The case is otherwise
// ready. The oracle decodes first, so that no backend is blamed for steps that are not valid.
void AddDecodingSteps(const CaseSource& source, const Mode& mode, PreparedCase& prepared,
                      const RunContext& context);

// Returns the case with the fed inputs that a run with these outputs had, or nothing if those are
// the case's own. A set whose inputs have changed has lost the oracle's outputs.
std::optional<PreparedCase> WithInputsAsFed(const PreparedCase& prepared,
                                            const ValueSets& output_sets);

// Gives those sets the oracle's outputs again, unless the oracle refuses their inputs.
void AskOracleAboutFedSets(PreparedCase& as_fed, const RunContext& context);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_FED_SETS_H_
