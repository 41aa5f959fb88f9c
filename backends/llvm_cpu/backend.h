// The llvm_cpu backend. See docs/backends/llvm_cpu.md.
#ifndef ASSAY_BACKENDS_LLVM_CPU_BACKEND_H_
#define ASSAY_BACKENDS_LLVM_CPU_BACKEND_H_

#include <memory>

#include "assay/plugin/backend.h"

namespace assay::llvm_cpu {

std::shared_ptr<Backend> MakeBackend();

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_BACKEND_H_
