#include <algorithm>
#include <optional>
#include <set>
#include <unordered_map>

#include "assay/backends/llvm_cpu/transform/analysis.h"
#include "assay/backends/llvm_cpu/transform/transforms.h"

namespace assay::llvm_cpu {
namespace {

// Bounds the time that LLVM spends on one kernel, and the depth of recursion over it.
constexpr int kMaxFusedNodes = 600;

int NodeCount(const Kernel& kernel) {
  int count = 0;
  ForEachExpr(kernel.body, [&](const Expr&) { ++count; });
  return count;
}

bool IsLoadOf(const Expr& expr, int buffer) {
  return expr->opcode == Opcode::kLoad && expr->integer == buffer;
}

// The offset at which the kernel reads the buffer, if it has only one.
std::optional<Expr> SoleOffset(const Kernel& kernel, int buffer) {
  std::optional<Expr> offset;
  bool sole = true;
  ForEachExpr(kernel.body, [&](const Expr& expr) {
    if (!IsLoadOf(expr, buffer)) return;
    sole &= !offset || Same(*offset, expr->args[0]);
    offset = expr->args[0];
  });
  return sole ? offset : std::nullopt;
}

// How often a map evaluates an expression, which is placed just inside the innermost loop that it
// depends on. For one inside a fold, this counts every fold of the map.
double Evaluations(const MapForm& map, const Expr& expr) {
  double count = 1;
  double iterations = 1;
  size_t axes_read = 0;
  for (size_t axis = 0; axis < map.axes.size(); ++axis) {
    iterations *= static_cast<double>(map.dims[axis]);
    if (!expr.DependsOn(map.axes[axis])) continue;
    count = iterations;
    ++axes_read;
  }
  if (axes_read == expr->free_variables.size()) return count;
  ForEachExpr(map.value, [&](const Expr& fold) {
    if (fold->opcode != Opcode::kFold) return;
    iterations *= static_cast<double>(fold->args[kExtent]->range.high);
  });
  return iterations;
}

// Returns the two kernels as one, or nothing if they are to stay apart.
using Merger = std::optional<MapForm> (*)(const MapForm& producer, const MapForm& consumer,
                                          const Expr& offset);

Expr ReplaceLoads(const Expr& root, int buffer, const Expr& value) {
  return Rewrite(root, [&](const Expr& expr) { return IsLoadOf(expr, buffer) ? value : expr; });
}

std::optional<MapForm> InlineProducer(const MapForm& producer, const MapForm& consumer,
                                      const Expr& offset) {
  if (CountNodes(producer.value, Opcode::kFold) > 0) return std::nullopt;
  const auto size = static_cast<double>(NumElements(producer.dims));
  if (!producer.value->free_variables.empty() && Evaluations(consumer, offset) > size) {
    return std::nullopt;
  }
  MapForm fused = consumer;
  fused.value =
      ReplaceLoads(consumer.value, producer.buffer,
                   Substitute(producer.value, producer.axes, Unflatten(offset, producer.dims)));
  return fused;
}

// The result keeps the producer's loops, which suit its reduction, and has to run in vectors.
std::optional<MapForm> AppendEpilogue(const MapForm& producer, const MapForm& consumer,
                                      const Expr& offset) {
  if (CountNodes(producer.value, Opcode::kFold) == 0 ||
      CountNodes(consumer.value, Opcode::kFold) > 0 || HasScalarOperations(consumer.value) ||
      NumElements(producer.dims) != NumElements(consumer.dims) ||
      (offset - Flatten(consumer.axes, consumer.dims)).AsInt() != 0) {
    return std::nullopt;
  }
  const Index position = Unflatten(Flatten(producer.axes, producer.dims), consumer.dims);
  MapForm fused = producer;
  fused.buffer = consumer.buffer;
  fused.value = ReplaceLoads(Substitute(consumer.value, consumer.axes, position), producer.buffer,
                             producer.value);
  return fused;
}

// A chain of transposes or slices fuses without end, and its name must not grow with it.
std::string FusedName(const Kernel& producer, const Kernel& consumer) {
  constexpr size_t kLongEnough = 80;
  return consumer.name.size() < kLongEnough ? producer.name + "+" + consumer.name : consumer.name;
}

// Goes from the last kernel to the first, so that the arms of a diamond are in one kernel by the
// time that its top is considered.
void Fuse(Module& module, Merger merge) {
  std::vector<Kernel>& kernels = module.kernels;
  std::unordered_map<int, std::set<size_t>> readers;
  for (size_t i = kernels.size(); i-- > 0;) {
    const std::vector<int> used = BuffersUsed(kernels[i]);
    const size_t home = [&] {
      if (!kernels[i].is_map) return i;
      const MapForm producer = MapOf(kernels[i]);
      const std::set<size_t>& consumers = readers[producer.buffer];
      if (module.buffers[producer.buffer].kind != Buffer::kTemporary || consumers.size() != 1) {
        return i;
      }
      Kernel& consumer = kernels[*consumers.begin()];
      if (!consumer.is_map || NodeCount(consumer) + NodeCount(kernels[i]) > kMaxFusedNodes)
        return i;
      const std::optional<Expr> offset = SoleOffset(consumer, producer.buffer);
      const auto fused = offset ? merge(producer, MapOf(consumer), *offset) : std::nullopt;
      if (!fused) return i;
      consumer = MapKernel(FusedName(kernels[i], consumer), *fused);
      kernels[i].body.clear();
      return *consumers.begin();
    }();
    for (const int buffer : used) readers[buffer].insert(home);
  }
  std::erase_if(kernels, [](const Kernel& kernel) { return kernel.body.empty(); });
}

}  // namespace

void FuseElementwise(Module& module) { Fuse(module, InlineProducer); }

void FuseEpilogues(Module& module) { Fuse(module, AppendEpilogue); }

}  // namespace assay::llvm_cpu
