// Vector loops, and tiles of them. Where a tile does not divide its axis, the last one moves back
// and computes some elements again, so no kernel has code for a remainder.
#include <algorithm>
#include <bit>
#include <utility>

#include "assay/backends/llvm_cpu/loop/index_algebra.h"
#include "assay/backends/llvm_cpu/transform/analysis.h"
#include "assay/backends/llvm_cpu/transform/transforms.h"

namespace assay::llvm_cpu {
namespace {

// A first-level cache has a set for each line of a page, and this many lines in a set to spare.
constexpr int64_t kPageBytes = 4096;
constexpr int64_t kSpareWays = 6;
constexpr int64_t kFirstLevelBytes = 16 << 10;
// The part of the second-level cache that a contraction's shared operand may fill.
constexpr int64_t kSecondLevelBytes = 384 << 10;
// With as many independent sums, no addition waits for the one before it.
constexpr int64_t kSumsInFlight = 8;

int64_t StepsOver(int64_t extent, int64_t step) { return (extent + step - 1) / step; }

// Where a step begins, if none is to reach beyond the extent.
Expr StepStart(const Expr& number, int64_t step, int64_t extent) {
  return Min(number * step, extent - step);
}

int64_t LanesFor(int64_t extent, DType type, const Target& target) {
  const int64_t most = target.vector_bytes / std::max(ElementSize(type), 4);
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::min(most, extent))));
}

// Returns the counter of a new innermost loop.
Expr AddLoop(MapForm& map, int64_t extent, LoopMode mode = LoopMode::kSerial) {
  map.dims.push_back(extent);
  map.modes.push_back(mode);
  return map.axes.emplace_back(Counters({extent})[0]);
}

void CopyLoop(const MapForm& from, size_t axis, MapForm& to) {
  to.dims.push_back(from.dims[axis]);
  to.axes.push_back(from.axes[axis]);
  to.modes.push_back(from.modes[axis]);
}

MapForm WithoutLoops(const MapForm& map) {
  return {.buffer = map.buffer, .value = map.value, .offset = map.offset};
}

bool IsTiled(const MapForm& map) { return std::ranges::count(map.modes, LoopMode::kVector) > 0; }

struct TileShape {
  int64_t rows = 1;
  int64_t vectors = 1;
};

// How many rows of an operand can be read side by side without evicting each other.
int64_t MostRows(const Expr& operand, const Expr& row) {
  int64_t most = 14;
  for (const Expr& load : NodesOf(operand, Opcode::kLoad)) {
    // Without a stride, each row takes a register for its address.
    const std::optional<int64_t> stride = StrideOf(load->args[0], row);
    const int64_t bytes = stride.value_or(kPageBytes) % kPageBytes * ElementSize(load.type());
    if (stride == 0 || bytes % (kPageBytes / 2) != 0) continue;
    most = std::min(most, bytes % kPageBytes == 0 ? kSpareWays : 2 * kSpareWays);
  }
  return most;
}

// The tile that covers `whole` in the fewest cycles, by a rough count of them.
TileShape BestTile(TileShape whole, int64_t most_rows, int64_t most_sums, const Target& target) {
  // One for the element that is broadcast, and one for a product that is not fused.
  const int64_t registers = target.vector_registers - (target.has_fma ? 1 : 2);
  TileShape best;
  double least = 0;
  for (int64_t rows = 1; rows <= std::min(whole.rows, most_rows); ++rows) {
    for (int64_t vectors = 1; vectors <= std::min(whole.vectors, kSumsInFlight); ++vectors) {
      if (rows * vectors > most_sums || (rows > 1 && (rows + 1) * vectors > registers)) break;
      // In twentieths of a cycle. An element comes from the first-level cache, and a vector from
      // the second.
      const int64_t step =
          10 * std::max(rows * vectors, kSumsInFlight) + 3 * rows + 12 * vectors + 10;
      const double cost =
          static_cast<double>(step) *
          static_cast<double>(StepsOver(whole.rows, rows) * StepsOver(whole.vectors, vectors));
      if (least != 0 && cost >= least) continue;
      least = cost;
      best = {rows, vectors};
    }
  }
  return best;
}

// A panel is what one column of tiles reads of the shared operand.
int64_t PanelsInCache(const MapForm& map, int64_t panels, int64_t bytes_per_term) {
  int64_t fitting = kSecondLevelBytes / bytes_per_term;
  for (const Expr& fold : NodesOf(map.value, Opcode::kFold)) {
    fitting /= fold->args[kExtent]->integer;
  }
  int64_t count = std::clamp<int64_t>(fitting, 1, panels);
  while (panels % count != 0) --count;
  return count;
}

// The lanes go along the last axis. The rows of a tile share the vectors of one operand, and take
// an element each from the other.
MapForm TileContraction(const MapForm& map, const Expr& step, const Target& target) {
  const size_t last = map.axes.size() - 1;
  const Expr& column = map.axes[last];
  const int shared_side = step->args[1].DependsOn(column) ? 1 : 0;
  const Expr& shared = step->args[shared_side];
  const Expr& other = step->args[1 - shared_side];
  if (!shared.DependsOn(column)) return map;
  size_t row_axis = last;
  for (size_t axis = 0; axis < last; ++axis) {
    if (!shared.DependsOn(map.axes[axis])) row_axis = axis;
  }
  const bool has_rows = row_axis != last;
  const int64_t lanes = LanesFor(map.dims[last], step.type(), target);
  const TileShape whole = {has_rows ? map.dims[row_axis] : 1, StepsOver(map.dims[last], lanes)};
  // Then a larger tile would only take longer to compile.
  const bool stays_small = other.DependsOn(column) || HasScalarOperations(map.value);
  const TileShape tile = BestTile(whole, has_rows ? MostRows(other, map.axes[row_axis]) : 1,
                                  stays_small ? kSumsInFlight : target.vector_registers, target);
  const int64_t panels = StepsOver(whole.vectors, tile.vectors);
  const int64_t cached =
      PanelsInCache(map, panels, tile.vectors * lanes * ElementSize(step.type()));

  MapForm tiled = WithoutLoops(map);
  for (size_t axis = 0; axis < last; ++axis) {
    if (shared.DependsOn(map.axes[axis])) CopyLoop(map, axis, tiled);
  }
  const Expr block = AddLoop(tiled, panels / cached);
  for (size_t axis = 0; axis < last; ++axis) {
    if (!shared.DependsOn(map.axes[axis]) && axis != row_axis) CopyLoop(map, axis, tiled);
  }
  const Expr band = AddLoop(tiled, StepsOver(whole.rows, tile.rows));
  const Expr panel = block * cached + AddLoop(tiled, cached);
  const Expr row =
      StepStart(band, tile.rows, whole.rows) + AddLoop(tiled, tile.rows, LoopMode::kUnrolled);
  const Expr vector = panel * tile.vectors + AddLoop(tiled, tile.vectors, LoopMode::kUnrolled);
  const Expr lane = AddLoop(tiled, lanes, LoopMode::kVector);
  tiled.Replace({column, map.axes[row_axis]},
                {StepStart(vector, lanes, map.dims[last]) + lane, row});
  return tiled;
}

// The counters that an operand of a tiled contraction depends on, from the slowest to the fastest.
Index ReadingOrder(const MapForm& map, const Expr& operand) {
  Index order = map.axes;
  const auto serial = std::ranges::count(map.modes, LoopMode::kSerial);
  for (const Expr& fold : NodesOf(map.value, Opcode::kFold)) {
    order.insert(order.begin() + serial, fold->args[kCounter]);
  }
  std::erase_if(order, [&](const Expr& counter) { return !operand.DependsOn(counter); });
  return order;
}

bool PaysToPack(const Module& module, const std::vector<bool>& invariant, const MapForm& map,
                const Expr& operand) {
  bool is_invariant = true;
  double source_size = 0;
  for (const Expr& load : NodesOf(operand, Opcode::kLoad)) {
    is_invariant &= invariant[load->integer];
    source_size = std::max(source_size, static_cast<double>(module.buffers[load->integer].size));
  }
  double size = 1;
  for (const int64_t extent : ExtentsOf(ReadingOrder(map, operand))) {
    size *= static_cast<double>(extent);
  }
  // The windows of a convolution overlap, and a copy of each would not fit the cache.
  if (size > 4 * source_size) return false;
  int64_t readings = 1;
  for (size_t axis = 0; axis < map.axes.size(); ++axis) {
    if (map.modes[axis] == LoopMode::kSerial && !operand.DependsOn(map.axes[axis])) {
      readings *= map.dims[axis];
    }
  }
  const bool is_small = size * ElementSize(operand.type()) <= kFirstLevelBytes;
  const std::optional<int64_t> stride =
      operand->opcode == Opcode::kLoad ? StrideOf(operand->args[0], map.axes.back()) : std::nullopt;
  if (stride == 0) return false;
  if (stride == 1) return !is_small && (is_invariant || readings >= 4);
  return is_invariant || readings >= 2;
}

// A map of reductions takes several vectors at once, since each step waits for the one before it.
int64_t VectorsAtOnce(const MapForm& map, int64_t vectors) {
  if (CountNodes(map.value, Opcode::kFold) == 0) return 1;
  for (const Expr& load : NodesOf(map.value, Opcode::kLoad)) {
    const int64_t stride = StrideOf(load->args[0], map.axes.back()).value_or(-1);
    if (stride < 0 || stride > 2) return 1;
  }
  return StepsOver(vectors, StepsOver(vectors, kSumsInFlight / 2));
}

bool IsVectorizable(const MapForm& map) {
  constexpr int64_t kFewestLanes = 4;
  const auto has_fixed_extent = [](const Expr& fold) {
    return fold->args[kExtent].AsInt().has_value();
  };
  return !map.axes.empty() && !IsTiled(map) && map.dims.back() >= kFewestLanes &&
         StrideOf(map.offset, map.axes.back()) == 1 && !HasScalarOperations(map.value) &&
         std::ranges::all_of(NodesOf(map.value, Opcode::kFold), has_fixed_extent);
}

}  // namespace

void TileContractions(Module& module, const Target& target) {
  for (Kernel& kernel : module.kernels) {
    if (!kernel.is_map) continue;
    const MapForm map = MapOf(kernel);
    const std::optional<Expr> step = ContractionStep(map);
    if (!step || map.axes.empty()) continue;
    kernel = MapKernel(kernel.name, TileContraction(map, *step, target));
  }
}

void PackOperands(Module& module) {
  const std::vector<bool> invariant = InvariantBuffers(module);
  for (Kernel& kernel : std::exchange(module.kernels, {})) {
    MapForm map = kernel.is_map ? MapOf(kernel) : MapForm();
    const std::optional<Expr> step = IsTiled(map) ? ContractionStep(map) : std::nullopt;
    if (!step) {
      module.kernels.push_back(std::move(kernel));
      continue;
    }
    std::vector<Expr> operands = (*step)->args;
    for (Expr& operand : std::span(operands).first(2)) {
      if (!PaysToPack(module, invariant, map, operand)) continue;
      const Index order = ReadingOrder(map, operand);
      const int packed = Materialize(module, "pack", order, operand, module.kernels);
      operand = Load(operand.type(), packed, Flatten(order, ExtentsOf(order)));
    }
    map.value = MergeFolds(Rewrite(map.value, [&](const Expr& expr) {
      return expr.get() == step->get() ? WithArgs(expr, operands) : expr;
    }));
    module.kernels.push_back(MapKernel(kernel.name, map));
  }
}

void Vectorize(Module& module, const Target& target) {
  for (Kernel& kernel : module.kernels) {
    if (!kernel.is_map) continue;
    const MapForm map = MapOf(kernel);
    if (!IsVectorizable(map)) continue;
    const int64_t extent = map.dims.back();
    const int64_t lanes = LanesFor(extent, map.value.type(), target);
    const int64_t vectors = StepsOver(extent, lanes);
    const int64_t at_once = VectorsAtOnce(map, vectors);
    MapForm tiled = WithoutLoops(map);
    for (size_t axis = 0; axis + 1 < map.axes.size(); ++axis) CopyLoop(map, axis, tiled);
    const Expr first = AddLoop(tiled, StepsOver(vectors, at_once)) * at_once;
    const Expr vector = first + AddLoop(tiled, at_once, LoopMode::kUnrolled);
    const Expr lane = AddLoop(tiled, lanes, LoopMode::kVector);
    tiled.Replace({map.axes.back()}, {StepStart(vector, lanes, extent) + lane});
    kernel = MapKernel(kernel.name, tiled);
  }
}

}  // namespace assay::llvm_cpu
