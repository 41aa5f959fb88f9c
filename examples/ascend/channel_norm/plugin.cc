#include "assay/plugin/plugin.h"

#include "channel_norm.h"

ASSAY_PLUGIN(plugin) {
  plugin.AddOperator({.name = "com.example::ChannelNorm",
                      .summary = "Divides each pixel by the root mean square of its channels"},
                     assay::MakeOperator(example::ChannelNorm()));
}
