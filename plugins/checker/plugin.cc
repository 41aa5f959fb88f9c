#include "assay/plugin/plugin.h"

#include "assay/checker/values.h"

ASSAY_PLUGIN(plugin) { plugin.AddChecker(assay::ValuesInfo(), assay::CheckValues); }
