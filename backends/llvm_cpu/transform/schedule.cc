#include <algorithm>
#include <bit>

#include "assay/backends/llvm_cpu/loop/index_algebra.h"
#include "assay/backends/llvm_cpu/transform/transforms.h"

namespace assay::llvm_cpu {
namespace {

// Several hardware vectors, whose independent sums hide the latency of adding.
constexpr int kVectorBytes = 256;

int Divisions(const Expr& expr) {
  return CountNodes(expr, Opcode::kDiv) + CountNodes(expr, Opcode::kRem);
}

// Merges `axis` with the one before it.
MapForm Collapse(MapForm map, size_t axis) {
  const Dims pair = {map.dims[axis - 1], map.dims[axis]};
  const Expr merged = Counter(NumElements(pair));
  map.value = Substitute(map.value, {map.axes[axis - 1], map.axes[axis]}, Unflatten(merged, pair));
  map.dims[axis - 1] = NumElements(pair);
  map.axes[axis - 1] = merged;
  map.dims.erase(map.dims.begin() + axis);
  map.axes.erase(map.axes.begin() + axis);
  return map;
}

// Whether the map reduces along `axis` in loops that neighbouring elements can share.
bool HasUniformFolds(const MapForm& map, const Expr& axis) {
  bool any = false;
  bool uniform = true;
  ForEachExpr(map.value, [&](const Expr& expr) {
    if (expr->opcode != Opcode::kFold) return;
    any |= expr.DependsOn(axis);
    uniform &= expr->args[kExtent].AsInt().has_value();
  });
  return any && uniform;
}

}  // namespace

void CollapseLoops(Module& module) {
  for (Kernel& kernel : module.kernels) {
    if (!kernel.is_map) continue;
    MapForm map = MapOf(kernel);
    for (size_t axis = map.dims.size(); axis-- > 1;) {
      const MapForm collapsed = Collapse(map, axis);
      if (Divisions(collapsed.value) <= Divisions(map.value)) map = collapsed;
    }
    kernel = MapKernel(kernel.name, map);
  }
}

void VectorizeReductions(Module& module) {
  for (Kernel& kernel : module.kernels) {
    if (!kernel.is_map) continue;
    const MapForm map = MapOf(kernel);
    if (map.axes.empty() || !HasUniformFolds(map, map.axes.back())) continue;
    // Gathers and library calls cost code for each lane, and gain nothing from more of them.
    bool per_lane = CountNodes(map.value, Opcode::kCall) > 0;
    ForEachExpr(map.value, [&](const Expr& expr) {
      if (expr->opcode != Opcode::kLoad) return;
      const int64_t stride = StrideOf(expr->args[0], map.axes.back()).value_or(-1);
      per_lane |= stride < 0 || stride > 2;
    });
    const int64_t most = per_lane ? 8 : kVectorBytes / std::max(ElementSize(map.value.type()), 4);
    Statement* loop = kernel.body.data();
    while (loop->body[0].kind == Statement::kFor) loop = loop->body.data();
    loop->lanes =
        static_cast<int>(std::bit_floor(static_cast<uint64_t>(std::min(most, map.dims.back()))));
  }
}

}  // namespace assay::llvm_cpu
