#include "assay/stub/api_function.h"

extern "C" int Answer();
ASSAY_STUB_STATIC(Answer, "", -1);
