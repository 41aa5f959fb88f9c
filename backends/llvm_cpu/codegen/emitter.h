// From loop IR to LLVM IR.
#ifndef ASSAY_BACKENDS_LLVM_CPU_CODEGEN_EMITTER_H_
#define ASSAY_BACKENDS_LLVM_CPU_CODEGEN_EMITTER_H_

#include <string>

#include "assay/backends/llvm_cpu/codegen/instructions.h"
#include "assay/backends/llvm_cpu/loop/module.h"

namespace assay::llvm_cpu {

// Adds a function with the signature of MachineCode::function.
void EmitKernel(const Kernel& kernel, const std::string& symbol, Instructions& ir);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_CODEGEN_EMITTER_H_
