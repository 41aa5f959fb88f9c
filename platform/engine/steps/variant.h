// What the axes of element type and dimension size, and the options `inputs` and `sizes`, make of a
// case.
#ifndef ASSAY_ENGINE_STEPS_VARIANT_H_
#define ASSAY_ENGINE_STEPS_VARIANT_H_

#include <map>
#include <string>
#include <vector>

#include "assay/cases/case_data.h"
#include "assay/engine/inputs/resizing.h"
#include "assay/engine/options/input_setting.h"
#include "assay/engine/options/sequence_setting.h"
#include "assay/host/host.h"
#include "assay/matrix/cell.h"

namespace assay {

// This says how to make the inputs that one data set lacks.
struct MissingInputs {
  WantedSizes sizes;
  // The key is an input. Those without a recipe are left to the faker.
  std::map<std::string, InputRecipe> recipes;
};

struct Variant {
  // Stored data that no longer fits is dropped. The recipes, the faker and the oracle replace it.
  Case data;
  // This has only the symbolic dimensions that the case's inputs have, each at its largest size.
  WantedSizes sizes;
  // The key is the name of a data set. It is empty if no axis or option changes the inputs.
  std::map<std::string, MissingInputs> missing;
  // If the case has no such variant, this says why.
  std::string skip_reason;
  // No input has the symbols of these axes.
  std::vector<std::string> absent_dims;
};

// Throws if the settings or the sweep do not suit the case. The seed shuffles the sweep.
Variant MakeVariant(Case data, const Mode& mode, const InputSettings& settings, Host& host,
                    const SizeSweep& sweep = {}, uint64_t seed = 0);

// Replaces symbols with sizes, for a faker. A backend gets the symbols, as it would from its user.
Model WithSizes(const Model& model, const WantedSizes& sizes);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_VARIANT_H_
