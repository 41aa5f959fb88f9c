#include "assay/plugin/plugin.h"

#include "assay/faker/random_inputs.h"

ASSAY_PLUGIN(plugin) { plugin.AddFaker(assay::RandomInputsInfo(), assay::FakeRandomInputs); }
