// Has a faker invent a whole case.
#ifndef ASSAY_ENGINE_STEPS_INVENTION_H_
#define ASSAY_ENGINE_STEPS_INVENTION_H_

#include "assay/engine/steps/prepared_case.h"

namespace assay {

// Returns a valid case with one data set, which has every input.
Case InventCase(const CaseJob& job, const RunContext& context);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_INVENTION_H_
