// The checker of values, shapes and types.
#ifndef ASSAY_CHECKER_VALUES_H_
#define ASSAY_CHECKER_VALUES_H_

#include "assay/plugin/components.h"

namespace assay {

// A Checker. Outputs that depend on a random draw, or that have nothing to be compared with, are
// held to their declared types, and the verdict is at best inconclusive.
Verdict CheckValues(const Evidence& evidence, const Options& options);

ComponentInfo ValuesInfo();

}  // namespace assay

#endif  // ASSAY_CHECKER_VALUES_H_
