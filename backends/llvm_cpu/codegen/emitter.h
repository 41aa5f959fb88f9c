// From loop IR to LLVM IR.
#ifndef ASSAY_BACKENDS_LLVM_CPU_CODEGEN_EMITTER_H_
#define ASSAY_BACKENDS_LLVM_CPU_CODEGEN_EMITTER_H_

#include <llvm-c/Types.h>
#include <string>

#include "assay/backends/llvm_cpu/loop/module.h"

namespace assay::llvm_cpu {

// Adds a function for each distinct kernel, and one named `entry` that calls them in order. That
// one takes an array of the buffers' addresses, and returns 0 or an error's number plus 1.
void EmitModule(const Module& module, const std::string& entry, LLVMModuleRef target);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_CODEGEN_EMITTER_H_
