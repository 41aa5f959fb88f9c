// From a module of loop IR to code that runs on tensors.
#ifndef ASSAY_BACKENDS_LLVM_CPU_RUNTIME_CODE_H_
#define ASSAY_BACKENDS_LLVM_CPU_RUNTIME_CODE_H_

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "assay/backends/llvm_cpu/codegen/jit.h"
#include "assay/backends/llvm_cpu/loop/module.h"
#include "assay/backends/llvm_cpu/runtime/memory.h"
#include "assay/host/host.h"

namespace assay::llvm_cpu {

// The source of log lines, and the stem of dumped files.
inline constexpr char kBackendName[] = "llvm_cpu";

class Workers;

// What all the code of one executable shares.
struct Session {
  int level = 0;
  int threads = 1;
  std::set<std::string> skip_passes;
  std::shared_ptr<Jit> jit;
  // For temporaries. No two modules run at the same time.
  std::shared_ptr<void> workspace;
  int64_t workspace_bytes = 0;
  Recycler outputs;
  // Made when a kernel first needs them.
  std::shared_ptr<Workers> workers;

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
  struct Launch {
    MachineCode code;
    std::vector<int> buffers;
    // The extent of its parallel loop, or 0.
    int64_t tasks;
    std::vector<Error> errors;
  };

  // Null for an input or an output.
  void* AddressOf(const Buffer& buffer, const Session& session) const;
  static void Call(const Launch& launch, const std::vector<void*>& addresses, Session& session);

  // Without its kernels.
  Module module_;
  std::vector<Launch> launches_;
  std::shared_ptr<void> precomputed_;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_RUNTIME_CODE_H_
