// Public: prototypes of CANN's functions, for a program that links them. C11.
#ifndef ASSAY_BACKENDS_ASCEND_CANN_CANN_H_
#define ASSAY_BACKENDS_ASCEND_CANN_CANN_H_

#include "assay/backends/ascend/cann/functions.h"
#include "assay/backends/ascend/cann/types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ASSAY_CANN_DECLARE(result, name, parameters, arguments) result name parameters;
ASSAY_CANN_FUNCTIONS(
    ASSAY_CANN_DECLARE)  // NOLINT(readability-identifier-naming): the names are CANN's.
#undef ASSAY_CANN_DECLARE

void aclAppLog(aclLogLevel level, const char* function, const char* file, uint32_t line,
               const char* format, ...);

#define ACL_APP_LOG(level, ...) aclAppLog(level, __func__, __FILE__, __LINE__, __VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif  // ASSAY_BACKENDS_ASCEND_CANN_CANN_H_
