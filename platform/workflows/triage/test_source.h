// A reduced case as text: ONNX's, and a test's.
#ifndef ASSAY_WORKFLOWS_TRIAGE_TEST_SOURCE_H_
#define ASSAY_WORKFLOWS_TRIAGE_TEST_SOURCE_H_

#include <string>

#include "assay/workflows/triage/triage.h"

namespace assay {

// Returns ONNX's text syntax, or nothing if the model has too many weights for anyone to read.
std::string ReadableText(const Model& model);

// Returns the spec for a saved case, in which all has been faked already.
CellSpec WithoutFaking(CellSpec spec);

// Returns a C++ test that runs the reduced cell with all its options, and so fails until the bug is
// fixed. It holds the case if that is small, and otherwise reads the folder reduced/ beside it.
std::string GoogleTestSource(const Triage& triage, const RunSettings& settings);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_TEST_SOURCE_H_
