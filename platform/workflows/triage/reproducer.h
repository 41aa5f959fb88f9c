// A reduced case as text: ONNX's, and a test's.
#ifndef ASSAY_WORKFLOWS_TRIAGE_REPRODUCER_H_
#define ASSAY_WORKFLOWS_TRIAGE_REPRODUCER_H_

#include <string>

#include "assay/workflows/triage/triage.h"

namespace assay {

// In ONNX's text syntax. Empty if the model has too many weights for anyone to read.
std::string ReadableText(const Model& model);

// A C++ test that fails until the bug is fixed. It holds the case if that is small, and otherwise
// reads the folder reduced/ beside it.
std::string GoogleTestSource(const Triage& triage, const RunSettings& settings);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_REPRODUCER_H_
