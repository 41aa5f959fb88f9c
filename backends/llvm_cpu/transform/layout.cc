// A buffer is flat, so its layout is nothing but the offsets of its store and its loads.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "assay/backends/llvm_cpu/transform/analysis.h"
#include "assay/backends/llvm_cpu/transform/transforms.h"

namespace assay::llvm_cpu {
namespace {

// With fewer, a convolution fills its vectors better with neighbouring pixels.
constexpr int64_t kFewestChannels = 8;

// By buffer: {batches, channels, pixels} of those that are stored as [batches, pixels, channels].
using Layouts = std::unordered_map<int64_t, Dims>;

// The axes of a map from `begin` up to `end`.
struct AxisRange {
  size_t begin;
  size_t end;
};

// The axes that an expression depends on, if they are neighbours and the last is not among them.
std::optional<AxisRange> OuterAxesOf(const MapForm& map, const Expr& expr) {
  const auto is_read = [&](const Expr& axis) { return expr.DependsOn(axis); };
  const auto begin = std::ranges::find_if(map.axes, is_read);
  const auto end = std::find_if_not(begin, map.axes.end(), is_read);
  if (end == map.axes.end() || std::any_of(end, map.axes.end(), is_read)) return std::nullopt;
  return AxisRange{static_cast<size_t>(begin - map.axes.begin()),
                   static_cast<size_t>(end - map.axes.begin())};
}

Dims LayoutOf(const MapForm& map, AxisRange channels) {
  Dims layout(3, 1);
  for (size_t axis = 0; axis < map.dims.size(); ++axis) {
    layout[axis < channels.begin ? 0 : axis < channels.end ? 1 : 2] *= map.dims[axis];
  }
  return layout;
}

// The axes that had best be innermost, unless they already are.
std::optional<AxisRange> ChannelAxes(const MapForm& map, const Layouts& layouts) {
  std::vector<Expr> loads = NodesOf(map.value, Opcode::kLoad);
  std::erase_if(loads, [&](const Expr& load) { return !layouts.contains(load->integer); });
  if (const std::optional<Expr> step = ContractionStep(map)) {
    // The weights tell the filters from the pixels.
    const std::optional<AxisRange> filters = OuterAxesOf(map, (*step)->args[1]);
    const bool is_depthwise = filters && (*step)->args[0].DependsOn(map.axes[filters->end - 1]);
    if (!is_depthwise) {
      const bool pays =
          filters && (!loads.empty() || map.dims[filters->end - 1] >= kFewestChannels);
      return pays ? filters : std::nullopt;
    }
  }
  for (const Expr& load : loads) {
    const Expr channel = Unflatten(load->args[0], layouts.at(load->integer))[1];
    if (const std::optional<AxisRange> channels = OuterAxesOf(map, channel)) return channels;
  }
  return std::nullopt;
}

Expr MovedOffset(const Expr& offset, const Dims& layout) {
  const Index at = Unflatten(offset, layout);
  return Flatten({at[0], at[2], at[1]}, {layout[0], layout[2], layout[1]});
}

}  // namespace

void PutChannelsLast(Module& module) {
  Layouts layouts;
  const RewriteRule move_load = [&](const Expr& expr) {
    if (expr->opcode != Opcode::kLoad || !layouts.contains(expr->integer)) return expr;
    return WithArgs(expr, {MovedOffset(expr->args[0], layouts.at(expr->integer))});
  };
  std::vector<Kernel>& kernels = module.kernels;
  for (Kernel& kernel : std::exchange(kernels, {})) {
    const auto channels = kernel.is_map ? ChannelAxes(MapOf(kernel), layouts) : std::nullopt;
    if (!layouts.empty()) Rewrite(kernel.body, move_load);
    const MapForm map = channels ? MapOf(kernel) : MapForm();
    const bool is_output = channels && module.buffers[map.buffer].kind == Buffer::kOutput;
    // Only a reduction is worth a copy back to the layout of the outputs.
    if (!channels || (is_output && CountNodes(map.value, Opcode::kFold) == 0)) {
      kernels.push_back(std::move(kernel));
      continue;
    }
    const Dims layout = LayoutOf(map, *channels);
    Index axes = map.axes;
    std::rotate(axes.begin() + channels->begin, axes.begin() + channels->end, axes.end());
    if (!is_output) {
      kernels.push_back(
          MapKernel(kernel.name, DenseMap(map.buffer, ExtentsOf(axes), axes, map.value)));
      layouts[map.buffer] = layout;
      continue;
    }
    const int moved = Materialize(module, kernel.name, axes, map.value, kernels);
    const Index at = Counters(layout);
    const Expr element = Load(map.value.type(), moved, MovedOffset(Flatten(at, layout), layout));
    kernels.push_back(MapKernel("channels-first", DenseMap(map.buffer, layout, at, element)));
  }
}

}  // namespace assay::llvm_cpu
