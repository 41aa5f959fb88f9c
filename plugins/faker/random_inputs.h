// Seeded random inputs for a model.
#ifndef ASSAY_FAKER_RANDOM_INPUTS_H_
#define ASSAY_FAKER_RANDOM_INPUTS_H_

#include <vector>

#include "assay/plugin/components.h"

namespace assay {

// A Faker. Each input's numbers depend only on the seed, its name, its type and what the graph does
// with it. Later attempts draw from other ranges, except where the options state one.
// An open dimension takes its size from an input that is given, or else from ChooseInputSizes().
std::vector<Value> FakeRandomInputs(const FakeRequest& request, const Options& options);

ComponentInfo RandomInputsInfo();

}  // namespace assay

#endif  // ASSAY_FAKER_RANDOM_INPUTS_H_
