#include "assay/plugin/plugin.h"

#include "assay/pass/standard_passes.h"

ASSAY_PLUGIN(plugin) {
  for (const assay::Pass& pass : assay::StandardPasses()) {
    plugin.AddPass({pass.name, pass.summary}, [pass](const assay::Options&) { return pass; });
  }
}
