// Writes a Python script that shows a bug with only NumPy, onnx and the tool under test.
#ifndef ASSAY_PLATFORM_WORKFLOWS_TRIAGE_REPRO_SCRIPT_H_
#define ASSAY_PLATFORM_WORKFLOWS_TRIAGE_REPRO_SCRIPT_H_

#include <string>

#include "assay/workflows/triage/triage.h"

namespace assay {

struct ReproScript {
  // It is empty unless the tool is ONNX Runtime or in Python, and the case has only tensors.
  std::string text;
  // If the tool is a file, this is a copy that the script loads from its own folder.
  std::string tool;
};

ReproScript WriteReproScript(const Triage& triage, const Cause& cause, const RunSettings& settings,
                             const BackendVariant& backend);

}  // namespace assay

#endif  // ASSAY_PLATFORM_WORKFLOWS_TRIAGE_REPRO_SCRIPT_H_
