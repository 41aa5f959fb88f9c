// The backend for Huawei's Ascend processors.
#ifndef ASSAY_BACKENDS_ASCEND_BACKEND_H_
#define ASSAY_BACKENDS_ASCEND_BACKEND_H_

#include <memory>

#include "assay/plugin/backend.h"

namespace assay::ascend {

// It looks for CANN at first use.
std::shared_ptr<Backend> MakeBackend();

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_BACKEND_H_
