#include "assay/backends/llvm_cpu/runtime/shape_evaluator.h"

#include <algorithm>
#include <set>
#include <utility>

namespace assay::llvm_cpu {
namespace {

bool LooksLikeShape(const Buffer& buffer) {
  constexpr int64_t kLargestShape = 16;
  return buffer.type == DType::kInt64 && buffer.size <= kLargestShape;
}

void RenumberStores(Block& block, const std::unordered_map<int, int>& numbers) {
  for (Statement& statement : block) {
    if (statement.kind == Statement::kStore) statement.target = numbers.at(statement.target);
    RenumberStores(statement.body, numbers);
  }
}

}  // namespace

std::optional<Tensor> ShapeEvaluator::Evaluate(int id) {
  const Buffer& buffer = module_.buffers[id];
  if (buffer.kind == Buffer::kConstant) return buffer.constant;
  if (buffer.size == 0) return Tensor(buffer.type, {0});
  ScanNewKernels();
  if (varies_[id]) return std::nullopt;
  if (known_.contains(id)) return known_.at(id);

  waiting_.push_back(writers_.at(id));
  Numbers numbers;
  const Module slice = SliceFor(std::exchange(waiting_, {}), numbers);
  std::vector<Tensor> tensors(slice.buffers.size());
  Host silent;
  Code(slice, session_, silent).Run(tensors, session_);
  for (const auto& [original, number] : numbers) known_[original] = tensors[number];
  return known_.at(id);
}

void ShapeEvaluator::ScanNewKernels() {
  for (size_t id = varies_.size(); id < module_.buffers.size(); ++id) {
    varies_.push_back(module_.buffers[id].kind == Buffer::kInput);
  }
  for (; scanned_ < module_.kernels.size(); ++scanned_) {
    const Kernel& kernel = module_.kernels[scanned_];
    const bool varies =
        std::ranges::any_of(BuffersUsed(kernel), [&](int id) { return varies_[id]; });
    // No shape may come from a bad index. And each slice takes time to link, so it also computes
    // whatever else may be wanted.
    bool is_due = !kernel.errors.empty();
    for (const int id : BuffersWritten(kernel)) {
      varies_[id] = varies;
      writers_[id] = scanned_;
      is_due |= LooksLikeShape(module_.buffers[id]);
    }
    if (is_due && !varies) waiting_.push_back(scanned_);
  }
}

Module ShapeEvaluator::SliceFor(std::vector<size_t> kernels, Numbers& numbers) const {
  Module slice;
  std::set<size_t> taken;
  while (!kernels.empty()) {
    const size_t kernel = kernels.back();
    kernels.pop_back();
    if (!taken.insert(kernel).second) continue;
    for (const int id : BuffersUsed(module_.kernels[kernel])) {
      if (!numbers.emplace(id, slice.buffers.size()).second) continue;
      Buffer& buffer = slice.buffers.emplace_back(module_.buffers[id]);
      if (known_.contains(id)) {
        buffer.kind = Buffer::kConstant;
        buffer.constant = known_.at(id);
      } else if (buffer.kind == Buffer::kTemporary) {
        buffer.kind = Buffer::kOutput;
        kernels.push_back(writers_.at(id));
      }
    }
  }
  for (const size_t kernel : taken) {
    Block& body = slice.kernels.emplace_back(module_.kernels[kernel]).body;
    RenumberStores(body, numbers);
    Rewrite(body, [&](const Expr& expr) {
      if (expr->opcode != Opcode::kLoad) return expr;
      return Load(expr.type(), numbers.at(static_cast<int>(expr->integer)), expr->args[0]);
    });
  }
  return slice;
}

}  // namespace assay::llvm_cpu
