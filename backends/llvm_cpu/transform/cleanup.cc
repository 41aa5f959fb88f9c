#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/backends/llvm_cpu/transform/analysis.h"
#include "assay/backends/llvm_cpu/transform/transforms.h"

namespace assay::llvm_cpu {

void RemoveDeadKernels(Module& module) {
  std::vector<bool> read(module.buffers.size());
  std::vector<Kernel> live;
  for (auto kernel = module.kernels.rbegin(); kernel != module.kernels.rend(); ++kernel) {
    const auto needed = [&](int id) {
      return read[id] || module.buffers[id].kind == Buffer::kOutput;
    };
    if (kernel->errors.empty() && std::ranges::none_of(BuffersWritten(*kernel), needed)) continue;
    for (const int buffer : BuffersUsed(*kernel)) read[buffer] = true;
    live.push_back(std::move(*kernel));
  }
  std::ranges::reverse(live);
  module.kernels = std::move(live);
}

void InlineScalars(Module& module) {
  const auto rule = [&](const Expr& expr) {
    if (expr->opcode != Opcode::kLoad) return expr;
    const Buffer& buffer = module.buffers[expr->integer];
    if (buffer.kind != Buffer::kConstant || buffer.size != 1) return expr;
    // The tensor's own dtype may be a narrow float, of which the buffer has the bits.
    const Tensor stored(buffer.type, {},
                        {std::shared_ptr<void>(), const_cast<void*>(buffer.constant.data())});
    if (!IsFloat(buffer.type)) return IntConstant(buffer.type, stored.GetInt(0));
    // A NaN's payload would not survive as a double.
    return std::isnan(stored.GetDouble(0)) ? expr : Constant(buffer.type, stored.GetDouble(0));
  };
  for (Kernel& kernel : module.kernels) Rewrite(kernel.body, rule);
}

void PrecomputeConstants(Module& module) {
  const std::vector<bool> invariant = InvariantBuffers(module);
  for (size_t id = 0; id < invariant.size(); ++id) {
    Buffer& buffer = module.buffers[id];
    if (invariant[id] && buffer.kind == Buffer::kTemporary) buffer.kind = Buffer::kPrecomputed;
  }
}

}  // namespace assay::llvm_cpu
