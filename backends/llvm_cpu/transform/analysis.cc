#include "assay/backends/llvm_cpu/transform/analysis.h"

#include <algorithm>

namespace assay::llvm_cpu {
namespace {

bool IsScalarOperation(const Expr& expr) {
  switch (expr->opcode) {
    case Opcode::kCall:
      return !IsInstruction(expr->function);
    case Opcode::kCast:
      return IsFloat(expr->args[0].type()) && !IsFloat(expr.type());
    case Opcode::kDiv:
      return !IsFloat(expr.type()) && !expr->args[1].AsInt();
    case Opcode::kRem:
      return !expr->args[1].AsInt();
    default:
      return false;
  }
}

Expr MergeWithInnerFold(const Expr& outer) {
  if (outer->opcode != Opcode::kFold || outer->args[kNext]->opcode != Opcode::kFold) return outer;
  const std::vector<Expr>& inner = outer->args[kNext]->args;
  const Expr& carried = outer->args[kAccumulator];
  if (!outer->args[kExtent].AsInt() || !inner[kExtent].AsInt() ||
      inner[kInitial].get() != carried.get() || inner[kNext].DependsOn(carried)) {
    return outer;
  }
  const Dims pair = {outer->args[kExtent]->integer, inner[kExtent]->integer};
  const Expr merged = Fold(
      NumElements(pair), outer->args[kInitial], [&](const Expr& counter, const Expr& accumulator) {
        Index values = Unflatten(counter, pair);
        values.push_back(accumulator);
        return Substitute(inner[kNext],
                          {outer->args[kCounter], inner[kCounter], inner[kAccumulator]}, values);
      });
  return CountDivisions(merged) <= CountDivisions(outer) ? merged : outer;
}

}  // namespace

std::vector<Expr> NodesOf(const Expr& root, Opcode opcode) {
  std::vector<Expr> nodes;
  ForEachExpr(root, [&](const Expr& expr) {
    if (expr->opcode == opcode) nodes.push_back(expr);
  });
  return nodes;
}

std::optional<Expr> ContractionStep(const MapForm& map) {
  const std::vector<Expr> folds = NodesOf(map.value, Opcode::kFold);
  if (folds.empty()) return std::nullopt;
  for (size_t i = 0; i < folds.size(); ++i) {
    const std::vector<Expr>& args = folds[i]->args;
    if (!args[kExtent].AsInt() || (i > 0 && args[kNext].get() != folds[i - 1].get())) {
      return std::nullopt;
    }
  }
  const Expr& step = folds[0]->args[kNext];
  if (step->opcode != Opcode::kMulAdd || step->args[2].get() != folds[0]->args[kAccumulator].get())
    return std::nullopt;
  return step;
}

bool HasScalarOperations(const Expr& root) {
  bool found = false;
  ForEachExpr(root, [&](const Expr& expr) { found |= IsScalarOperation(expr); });
  return found;
}

std::vector<bool> InvariantBuffers(const Module& module) {
  std::vector<bool> invariant;
  for (const Buffer& buffer : module.buffers) {
    invariant.push_back(buffer.kind != Buffer::kInput && buffer.kind != Buffer::kOutput);
  }
  for (const Kernel& kernel : module.kernels) {
    const auto is_invariant = [&](int id) -> bool { return invariant[id]; };
    if (kernel.errors.empty() && std::ranges::all_of(BuffersUsed(kernel), is_invariant)) continue;
    for (const int id : BuffersWritten(kernel)) invariant[id] = false;
  }
  return invariant;
}

MapForm MergeLoops(MapForm map, size_t axis) {
  const Dims pair = {map.dims[axis - 1], map.dims[axis]};
  const Expr merged = Counter(NumElements(pair));
  map.Replace({map.axes[axis - 1], map.axes[axis]}, Unflatten(merged, pair));
  map.dims[axis - 1] = NumElements(pair);
  map.axes[axis - 1] = merged;
  map.dims.erase(map.dims.begin() + axis);
  map.axes.erase(map.axes.begin() + axis);
  map.modes.erase(map.modes.begin() + axis);
  return map;
}

Expr MergeFolds(const Expr& root) { return Rewrite(root, MergeWithInnerFold); }

int CountDivisions(const Expr& root) {
  int count = 0;
  ForEachExpr(root, [&](const Expr& expr) {
    count += expr->opcode == Opcode::kDiv || expr->opcode == Opcode::kRem ? 1 : 0;
  });
  return count;
}

int Materialize(Module& module, const std::string& name, const Index& counters, const Expr& value,
                std::vector<Kernel>& kernels) {
  const Dims dims = ExtentsOf(counters);
  const int id = static_cast<int>(module.buffers.size());
  module.buffers.push_back(
      {.kind = Buffer::kTemporary, .type = value.type(), .size = NumElements(dims)});
  kernels.push_back(MapKernel(name, DenseMap(id, dims, counters, value)));
  return id;
}

Dims ExtentsOf(const Index& counters) {
  Dims extents;
  for (const Expr& counter : counters) extents.push_back(counter->range.high + 1);
  return extents;
}

}  // namespace assay::llvm_cpu
