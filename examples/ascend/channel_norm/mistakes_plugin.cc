// ChannelNorm three times more, each with one of the commonest mistakes in its tiling.
#include "assay/plugin/plugin.h"
#include "channel_norm.h"

namespace {

using example::ChannelNormTiling;

// The number of blocks is rounded down.
void DropTheTail(assay::Tiling& tiling) {
  const auto data = tiling.Data<ChannelNormTiling>();
  tiling.block_count = static_cast<int>(data.pixels / data.block_length);
}

// A block's length is rounded up to whole groups of 8, and its stride is not. Both blocks write the
// right values, so no comparison of results would notice.
void OverlapTheBlocks(assay::Tiling& tiling) {
  auto data = tiling.Data<ChannelNormTiling>();
  data.block_length = (data.block_length + 7) / 8 * 8;
  tiling.SetData(data);
  tiling.workspace_sizes = {tiling.block_count * data.block_length * sizeof(double)};
}

// The workspace is sized for floats, and holds doubles.
void HalveTheWorkspace(assay::Tiling& tiling) { tiling.workspace_sizes[0] /= 2; }

assay::Operator ChannelNormWith(void (*mistake)(assay::Tiling&)) {
  assay::OpDef def = example::ChannelNorm();
  def.tiling = [tile = def.tiling, mistake](assay::TilingContext& c) {
    tile(c);
    mistake(c.tiling());
  };
  return assay::MakeOperator(def);
}

}  // namespace

ASSAY_PLUGIN(plugin) {
  plugin.AddOperator({.name = "com.example::DroppedTail"}, ChannelNormWith(DropTheTail));
  plugin.AddOperator({.name = "com.example::OverlappingBlocks"}, ChannelNormWith(OverlapTheBlocks));
  plugin.AddOperator({.name = "com.example::SmallWorkspace"}, ChannelNormWith(HalveTheWorkspace));
}
