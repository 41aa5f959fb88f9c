// Checkers of how a backend behaves, which need no expected outputs.
#ifndef ASSAY_CHECKER_CONDUCT_H_
#define ASSAY_CHECKER_CONDUCT_H_

#include "assay/plugin/components.h"

namespace assay {

// Each output has the type and shape that ONNX infers from the actual inputs.
Verdict CheckTypes(const Evidence& evidence, const Options& options);
// Running the compiled model again gives the same bits, except where ONNX draws at random.
Verdict CheckRepeatable(const Evidence& evidence, const Options& options);
Verdict CheckInputsUnchanged(const Evidence& evidence, const Options& options);
// Nothing was logged at the option `level` or above.
Verdict CheckQuietLog(const Evidence& evidence, const Options& options);

}  // namespace assay

#endif  // ASSAY_CHECKER_CONDUCT_H_
