// From loop IR to machine code in this process, through ORC.
#ifndef ASSAY_BACKENDS_LLVM_CPU_CODEGEN_JIT_H_
#define ASSAY_BACKENDS_LLVM_CPU_CODEGEN_JIT_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "assay/backends/llvm_cpu/loop/module.h"
#include "assay/backends/llvm_cpu/loop/target.h"
#include "assay/host/host.h"

namespace assay::llvm_cpu {

struct CodegenOptions {
  // Whether to take LLVM's fast instruction selector and register allocator.
  bool fast = true;
  bool optimize = false;
  // If not empty, the LLVM IR and the assembly go to this path with .ll and .s appended.
  std::string dump_stem;
};

struct MachineCode {
  // Takes the addresses of the kernel's BuffersUsed(), and the part of its parallel loop to run, if
  // it has one. Returns 0 or an error's number plus 1.
  int32_t (*function)(void* const* buffers, int64_t begin, int64_t end) = nullptr;
  // The code is unloaded with the last copy.
  std::shared_ptr<void> owner;
};

// LLVM's target machines and linker for one processor.
class Toolchain;

// Toolchains take longer to make than a small graph to compile, so idle ones wait here. They hold
// no code. Any thread may use a pool, and what it lends may outlive it.
class ToolchainPool {
 public:
  ToolchainPool();

  // `cpu` is "host" or one of LLVM's processor names. Throws unless this machine can run its code.
  std::shared_ptr<Toolchain> Borrow(const std::string& cpu);

 private:
  struct Idle;
  std::shared_ptr<Idle> idle_;
};

// For one thread at a time. What it compiled may outlive it.
class Jit {
 public:
  explicit Jit(std::shared_ptr<Toolchain> toolchain);

  const Target& target() const;

  // The code of each kernel. Kernels that do the same share theirs, from call to call too.
  std::vector<MachineCode> Compile(const Module& module, const CodegenOptions& options, Host& host);

 private:
  // Compiles kernels as one object file, and enters each in `compiled_` under its key.
  void Add(const std::map<std::string, const Kernel*>& kernels, const CodegenOptions& options,
           Host& host);

  std::shared_ptr<Toolchain> toolchain_;
  // By the options and the kernel's text.
  std::map<std::string, MachineCode> compiled_;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_CODEGEN_JIT_H_
