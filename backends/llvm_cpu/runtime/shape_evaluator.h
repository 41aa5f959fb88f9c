// Computes, with level 0, the buffers of a growing module that follow from constants alone.
#ifndef ASSAY_BACKENDS_LLVM_CPU_RUNTIME_SHAPE_EVALUATOR_H_
#define ASSAY_BACKENDS_LLVM_CPU_RUNTIME_SHAPE_EVALUATOR_H_

#include <optional>
#include <unordered_map>
#include <vector>

#include "assay/backends/llvm_cpu/runtime/code.h"

namespace assay::llvm_cpu {

class ShapeEvaluator {
 public:
  ShapeEvaluator(const Module& module, const Session& session)
      : module_(module), session_(session.AtLevelZero()) {}

  // Nothing if the buffer depends on an input.
  std::optional<Tensor> Evaluate(int id);

 private:
  // By buffer of the module: its number in a slice of it.
  using Numbers = std::unordered_map<int, int>;

  void ScanNewKernels();
  // These kernels, and those that they wait for, with the buffers that they write as outputs.
  Module SliceFor(std::vector<size_t> kernels, Numbers& numbers) const;

  const Module& module_;
  Session session_;
  size_t scanned_ = 0;
  // By buffer: whether it depends on an input, the kernel that writes it, and its contents.
  std::vector<bool> varies_;
  std::unordered_map<int, size_t> writers_;
  std::unordered_map<int, Tensor> known_;
  // The kernels that go with the next that is wanted.
  std::vector<size_t> waiting_;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_RUNTIME_SHAPE_EVALUATOR_H_
