// Recognises a tool that hands back a kind of value in the wrong form, whichever operator gave it.
#ifndef ASSAY_WORKFLOWS_TRIAGE_OUTPUT_FORM_H_
#define ASSAY_WORKFLOWS_TRIAGE_OUTPUT_FORM_H_

#include <string>

#include "assay/workflows/triage/triage_state.h"

namespace assay {

struct WrongForm {
  // It reads like "a scalar output has one axis", and is empty if no output has a wrong form.
  std::string text;
  Tensor right_output;
};

// For both, the run has its outputs. The second describes the first output with a wrong form.
bool HasWrongShape(const DetailedResult& run);
WrongForm WrongFormOf(const DetailedResult& run);

// Returns that text, if the reduced case fails so and an Identity of its right output does too.
// Otherwise the bug may be its operator's, and the text is empty.
std::string FindWrongForm(TriageState& state);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_OUTPUT_FORM_H_
