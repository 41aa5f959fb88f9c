// Lists the tests of a plan's programs, and keeps those that its backends and levels select.
#ifndef ASSAY_PLATFORM_WORKFLOWS_REQUEST_PROGRAM_SELECTION_H_
#define ASSAY_PLATFORM_WORKFLOWS_REQUEST_PROGRAM_SELECTION_H_

#include "assay/workflows/request/request.h"

namespace assay {

// Throws if a program gives no list, or if the plan has only programs and an option for models.
void ListPrograms(Plan& plan);

}  // namespace assay

#endif  // ASSAY_PLATFORM_WORKFLOWS_REQUEST_PROGRAM_SELECTION_H_
