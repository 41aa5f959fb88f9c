// What scheduling and code generation need to know of the processor.
#ifndef ASSAY_BACKENDS_LLVM_CPU_LOOP_TARGET_H_
#define ASSAY_BACKENDS_LLVM_CPU_LOOP_TARGET_H_

namespace assay::llvm_cpu {

struct Target {
  int vector_bytes = 16;
  int vector_registers = 16;
  // Whether MulAdd rounds once.
  bool has_fma = false;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_LOOP_TARGET_H_
