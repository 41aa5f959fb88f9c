// A block kernel in plain C, which has no `run`. In NHWC, each of its three blocks gives all
// channels of one pixel 7 times the first channel's value. So it is right only for images of three
// pixels.
#include <string.h>

#include "assay/plugin/abi.h"

static AssayStatus DescribePorts(const AssayCall* call, const AssayPortsArgs* args) {
  if (args->num_inputs != 1 || args->num_outputs != 1)
    return call->fail(call, ASSAY_INVALID_INPUT, (AssayString){"wrong ports", 11});
  args->inputs[0].format = ASSAY_FORMAT_NHWC;
  args->outputs[0].format = ASSAY_FORMAT_NHWC;
  return ASSAY_OK;
}

static AssayStatus Tile(const AssayCall* call, AssayTileArgs* args) {
  const float factor = 7;
  args->block_count = 3;
  args->workspace_sizes[args->num_workspaces++] = 3 * sizeof(float);
  return call->return_text(call, (AssayString){"data", 4},
                           (AssayString){(const char*)&factor, sizeof factor});
}

static AssayStatus RunBlock(const AssayCall* call, const AssayBlockArgs* args) {
  (void)call;
  const int64_t channels = args->inputs[0]->shape[3];
  const float* x = (const float*)args->inputs[0]->data + args->index * channels;
  float* y = (float*)args->outputs[0]->data + args->index * channels;
  float* factor = (float*)args->workspaces[0]->data + args->index;
  memcpy(factor, args->tiling_data.data, sizeof *factor);
  for (int64_t i = 0; i < channels; ++i) y[i] = *factor * x[0];
  return ASSAY_OK;
}

const AssayPlugin* AssayGetPlugin(void) {
  static const AssayOperator kOperator = {sizeof kOperator, .describe_ports = DescribePorts,
                                          .tile = Tile, .run_block = RunBlock};
  // It stands in for one of ONNX's operators, whose inference holds.
  static const AssayComponent kComponent = {sizeof kComponent, ASSAY_OPERATOR, "Softsign",
                                            .table = &kOperator};
  static const AssayComponent* const kComponents[] = {&kComponent};
  static const AssayPlugin kPlugin = {sizeof kPlugin, ASSAY_ABI_VERSION, kComponents, 1, NULL};
  return &kPlugin;
}
