// The interpreter as a backend.
#ifndef ASSAY_BACKENDS_REFERENCE_BACKEND_H_
#define ASSAY_BACKENDS_REFERENCE_BACKEND_H_

#include <memory>

#include "assay/plugin/backend.h"

namespace assay::reference {

std::shared_ptr<Backend> MakeBackend();

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_BACKEND_H_
