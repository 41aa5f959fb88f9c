#include "assay/plugin/plugin.h"

#include "assay/backends/reference/backend.h"

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend({.name = "reference",
                     .summary = "The oracle: an interpreter that computes in double precision"},
                    assay::reference::MakeBackend());
}
