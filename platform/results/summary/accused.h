// Tells which operators a cell that did not pass speaks against.
#ifndef ASSAY_RESULTS_SUMMARY_ACCUSED_H_
#define ASSAY_RESULTS_SUMMARY_ACCUSED_H_

#include <string>
#include <vector>

#include "assay/matrix/result.h"

namespace assay {

// Returns the case's only operator, or that of its first wrong node, or those that its error or
// refusal names. It is empty if the result points to none.
std::vector<std::string> AccusedOperators(const Result& result);

}  // namespace assay

#endif  // ASSAY_RESULTS_SUMMARY_ACCUSED_H_
