// A library with one of CANN's names. It forwards its share of the functions to the core library,
// which holds all state.
#include "assay/backends/ascend/cann/cann.h"
#include "assay/backends/ascend/simulator/control_functions.h"

// C forbids returning a void expression, and its compilers allow it.
#define FORWARD(result, name, parameters, arguments) \
  result assaySimCore_##name parameters;             \
  result name parameters { return assaySimCore_##name arguments; }

// NOLINTBEGIN(readability-identifier-naming): the names are CANN's.
#if defined(ASSAY_SIM_META)
ASSAY_CANN_META_FUNCTIONS(FORWARD)
#elif defined(ASSAY_SIM_OPERATORS)
ASSAY_CANN_OPERATOR_FUNCTIONS(FORWARD)
#else
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

ASSAY_CANN_RUNTIME_FUNCTIONS(FORWARD)
ASSAY_SIM_FUNCTIONS(FORWARD)

void aclAppLog(aclLogLevel level, const char* function, const char* file, uint32_t line,
               const char* format, ...) {
  const char* least = getenv("ASCEND_GLOBAL_LOG_LEVEL");
  if (format == NULL || (long)level < (least ? strtol(least, NULL, 10) : ACL_ERROR)) return;
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof(text), format, arguments);
  va_end(arguments);
  fprintf(stderr, "[simulator] %s:%u %s: %s\n", file ? file : "", line, function ? function : "",
          text);
}
#endif
// NOLINTEND(readability-identifier-naming)
