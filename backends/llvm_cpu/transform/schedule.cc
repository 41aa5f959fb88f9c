// Merges and cuts loops.
#include <algorithm>
#include <set>
#include <utility>

#include "assay/backends/llvm_cpu/loop/index_algebra.h"
#include "assay/backends/llvm_cpu/transform/analysis.h"
#include "assay/backends/llvm_cpu/transform/transforms.h"

namespace assay::llvm_cpu {
namespace {

// The same on every target, so that the order of a sum is.
constexpr int64_t kPartialResults = 16;

// Whether the fold combines terms in an order that hardly matters, and starts from a value that
// may be combined any number of times.
bool IsRegroupable(const Expr& fold) {
  const Expr& next = fold->args[kNext];
  const Expr& initial = fold->args[kInitial];
  const bool is_sum = next->opcode == Opcode::kAdd && fold.type() != DType::kFloat32 &&
                      initial->real == 0 && initial->integer == 0;
  return (is_sum || next->opcode == Opcode::kMin || next->opcode == Opcode::kMax) &&
         initial->opcode == Opcode::kConstant &&
         next->args[0].get() == fold->args[kAccumulator].get() &&
         !next->args[1].DependsOn(fold->args[kAccumulator]);
}

bool ReadsConsecutiveElements(const Expr& fold) {
  const Expr& counter = fold->args[kCounter];
  std::vector<Expr> loads = NodesOf(fold->args[kNext], Opcode::kLoad);
  std::erase_if(loads, [&](const Expr& load) { return !load.DependsOn(counter); });
  return !loads.empty() && std::ranges::all_of(loads, [&](const Expr& load) {
    return StrideOf(load->args[0], counter) == 1;
  });
}

// Appends a kernel for the partial results, and returns what combines them with the last terms.
Expr SplitFold(Module& module, const std::string& name, const MapForm& map, const Expr& fold) {
  if (fold->opcode != Opcode::kFold) return fold;
  const int64_t extent = fold->args[kExtent].AsInt().value_or(0);
  Index axes = map.axes;
  std::erase_if(axes, [&](const Expr& axis) { return !fold.DependsOn(axis); });
  if (extent < 4 * kPartialResults || axes.size() != fold->free_variables.size() ||
      !IsRegroupable(fold) || !ReadsConsecutiveElements(fold) || HasScalarOperations(fold)) {
    return fold;
  }
  const Expr& next = fold->args[kNext];
  const auto add_term = [&](const Expr& so_far, const Expr& number) {
    return WithArgs(next, {so_far, Substitute(next->args[1], {fold->args[kCounter]}, {number})});
  };
  const Expr& initial = fold->args[kInitial];
  const int64_t rounds = extent / kPartialResults;
  axes.push_back(Counter(kPartialResults));
  const Expr partial = Fold(rounds, initial, [&](const Expr& round, const Expr& so_far) {
    return add_term(so_far, round * kPartialResults + axes.back());
  });
  const int partials = Materialize(module, name, axes, partial, module.kernels);
  const Dims dims = ExtentsOf(axes);
  const Expr most = Fold(kPartialResults, initial, [&](const Expr& which, const Expr& so_far) {
    axes.back() = which;
    return WithArgs(next, {so_far, Load(fold.type(), partials, Flatten(axes, dims))});
  });
  return Fold(extent % kPartialResults, most, [&](const Expr& rest, const Expr& so_far) {
    return add_term(so_far, rounds * kPartialResults + rest);
  });
}

// The positions along an axis at which a comparison of it with a constant changes.
std::set<int64_t> Seams(const Expr& value, const Expr& axis) {
  const int64_t extent = axis->range.high + 1;
  std::set<int64_t> seams;
  ForEachExpr(value, [&](const Expr& expr) {
    const bool or_equal = expr->opcode == Opcode::kLessEqual;
    if ((!or_equal && expr->opcode != Opcode::kLess) || expr->args[0].type() != DType::kInt64)
      return;
    const Expr difference = expr->args[0] - expr->args[1] - (or_equal ? 1 : 0);
    const int64_t stride = StrideOf(difference, axis).value_or(0);
    const std::optional<int64_t> at_zero = (difference - axis * stride).AsInt();
    if (!at_zero || *at_zero <= -extent || *at_zero >= extent) return;
    const int64_t seam = stride == 1 ? -*at_zero : stride == -1 ? *at_zero + 1 : 0;
    if (seam > 0 && seam < extent) seams.insert(seam);
  });
  return seams;
}

// Cuts the innermost axis that has seams.
std::vector<MapForm> Pieces(const MapForm& map) {
  // A smaller map runs in less time than another kernel takes to compile.
  constexpr int64_t kFewestElements = 1024;
  if (NumElements(map.dims) < kFewestElements || CountNodes(map.value, Opcode::kFold) > 0) {
    return {map};
  }
  for (size_t axis = map.axes.size(); axis-- > 0;) {
    std::set<int64_t> ends = Seams(map.value, map.axes[axis]);
    if (ends.empty()) continue;
    ends.insert(map.dims[axis]);
    std::vector<MapForm> pieces;
    int64_t begin = 0;
    for (const int64_t end : ends) {
      MapForm& piece = pieces.emplace_back(map);
      piece.dims[axis] = end - begin;
      piece.axes[axis] = Counters({end - begin})[0];
      piece.Replace({map.axes[axis]}, {piece.axes[axis] + std::exchange(begin, end)});
    }
    return pieces;
  }
  return {map};
}

}  // namespace

void CollapseLoops(Module& module) {
  for (Kernel& kernel : module.kernels) {
    if (!kernel.is_map) continue;
    MapForm map = MapOf(kernel);
    map.value = MergeFolds(map.value);
    for (size_t axis = map.dims.size(); axis-- > 1;) {
      const MapForm merged = MergeLoops(map, axis);
      if (CountDivisions(merged.value) <= CountDivisions(map.value)) map = merged;
    }
    kernel = MapKernel(kernel.name, map);
  }
}

void SplitReductions(Module& module) {
  for (Kernel& kernel : std::exchange(module.kernels, {})) {
    if (kernel.is_map) {
      MapForm map = MapOf(kernel);
      map.value = Rewrite(
          map.value, [&](const Expr& expr) { return SplitFold(module, kernel.name, map, expr); });
      kernel = MapKernel(kernel.name, map);
    }
    module.kernels.push_back(std::move(kernel));
  }
}

void PartitionLoops(Module& module) {
  for (Kernel& kernel : std::exchange(module.kernels, {})) {
    if (!kernel.is_map) {
      module.kernels.push_back(std::move(kernel));
      continue;
    }
    for (const MapForm& piece : Pieces(MapOf(kernel))) {
      module.kernels.push_back(MapKernel(kernel.name, piece));
    }
  }
}

void Parallelize(Module& module, int threads) {
  // Less work is done before another thread has woken.
  constexpr double kFewestIterations = 1 << 16;
  // Several for each thread, so that they finish together.
  const int64_t tasks = 8 * int64_t{threads};
  for (Kernel& kernel : module.kernels) {
    if (threads < 2 || !kernel.is_map || Iterations(kernel.body) < kFewestIterations) continue;
    MapForm map = MapOf(kernel);
    if (map.axes.empty() || map.modes[0] != LoopMode::kSerial) continue;
    while (map.dims[0] < tasks && map.axes.size() > 1 && map.modes[1] == LoopMode::kSerial) {
      map = MergeLoops(map, 1);
    }
    map.modes[0] = LoopMode::kParallel;
    kernel = MapKernel(kernel.name, map);
  }
}

}  // namespace assay::llvm_cpu
