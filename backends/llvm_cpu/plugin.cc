#include "assay/plugin/plugin.h"

#include "assay/backends/llvm_cpu/backend.h"

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend(
      {.name = "llvm_cpu",
       .summary = "A compiler for this machine's processor, built on LLVM",
       .options = {{"cpu", "The processor to compile for, such as x86-64-v3. Default: host"}}},
      assay::llvm_cpu::MakeBackend());
}
