// From loop IR to machine code in this process, through ORC.
#ifndef ASSAY_BACKENDS_LLVM_CPU_CODEGEN_JIT_H_
#define ASSAY_BACKENDS_LLVM_CPU_CODEGEN_JIT_H_

#include <cstdint>
#include <memory>
#include <string>

#include "assay/backends/llvm_cpu/loop/module.h"
#include "assay/host/host.h"

namespace assay::llvm_cpu {

struct CodegenOptions {
  // Of instruction selection and register allocation, and of LLVM's pipeline if that runs.
  int level = 0;
  bool optimize = false;
  bool vectorize = false;
  // If not empty, the LLVM IR and the assembly go to this path with .ll and .s appended.
  std::string dump_stem;
};

// Takes the addresses of the module's buffers, and returns 0 or an error's number plus 1. The
// code is unloaded with the last copy.
using EntryPoint = std::function<int32_t(void* const* buffers)>;

// For one thread at a time. What it compiled may outlive it.
class Jit {
 public:
  // `cpu` is "host" or one of LLVM's processor names. Throws unless this machine can run its code.
  explicit Jit(const std::string& cpu);

  EntryPoint Compile(const Module& module, const CodegenOptions& options, Host& host);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_CODEGEN_JIT_H_
