#include "assay/plugin/plugin.h"

#include "assay/backends/ascend/backend.h"

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend(
      {.name = "ascend",
       .summary = "Huawei's Ascend processors through CANN, or a simulator where there is no CANN",
       .options = {{"require_hardware", "true refuses to run on the simulator. Default: false"},
                   {"allow_hf32",
                    "true lets products and convolutions of float32 run in HF32. Default: false"}}},
      assay::ascend::MakeBackend());
}
