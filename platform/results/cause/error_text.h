// Finds what an error says of its cause, apart from the case that met it.
#ifndef ASSAY_PLATFORM_RESULTS_CAUSE_ERROR_TEXT_H_
#define ASSAY_PLATFORM_RESULTS_CAUSE_ERROR_TEXT_H_

#include <string>

#include "assay/ir/graph.h"
#include "assay/matrix/result.h"

namespace assay {

// Returns all lines of the message as one. Folders go, and "_" stands for the graph's own names,
// for numbers, operators and element types, and for brackets that hold any of those. Only the last
// place of a traceback stays, unless the error names its own. Of a crash's last words only a failed
// assertion stays.
std::string GeneralErrorText(const Result& result, const Graph& graph);

}  // namespace assay

#endif  // ASSAY_PLATFORM_RESULTS_CAUSE_ERROR_TEXT_H_
