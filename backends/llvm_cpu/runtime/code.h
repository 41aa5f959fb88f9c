// From a module of loop IR to code that runs on tensors.
#ifndef ASSAY_BACKENDS_LLVM_CPU_RUNTIME_CODE_H_
#define ASSAY_BACKENDS_LLVM_CPU_RUNTIME_CODE_H_

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "assay/backends/llvm_cpu/codegen/jit.h"
#include "assay/backends/llvm_cpu/loop/module.h"
#include "assay/host/host.h"

namespace assay::llvm_cpu {

// The source of log lines, and the stem of dumped files.
inline constexpr char kBackendName[] = "llvm_cpu";

// What all the code of one executable shares.
struct Session {
  int level = 0;
  std::set<std::string> skip_passes;
  std::shared_ptr<Jit> jit;
  // For temporaries. No two modules run at the same time.
  Tensor workspace;

  // For computing constants and shapes.
  Session AtLevelZero() const { return {.jit = jit}; }
};

// The steps after the graph passes that run at a level and can be skipped, in order.
std::vector<std::string> LoopPassNames(int level);

class Code {
 public:
  Code() = default;
  Code(Module module, Session& session, Host& host);

  // `tensors` has a place for each buffer, in which those of the inputs are given. Fills in those
  // of the outputs and the constants.
  void Run(std::vector<Tensor>& tensors, Session& session) const;

  size_t buffer_count() const { return module_.buffers.size(); }

 private:
  // Without its kernels.
  Module module_;
  EntryPoint entry_;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_RUNTIME_CODE_H_
