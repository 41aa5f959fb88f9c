// What the axes of element type and dimension size, and the option `inputs`, make of a case.
#ifndef ASSAY_ENGINE_STEPS_VARIANT_H_
#define ASSAY_ENGINE_STEPS_VARIANT_H_

#include <map>
#include <string>
#include <vector>

#include "assay/cases/case_data.h"
#include "assay/engine/inputs/resizing.h"
#include "assay/engine/options/input_setting.h"
#include "assay/host/host.h"
#include "assay/matrix/cell.h"

namespace assay {

struct Variant {
  // Stored data that no longer fits is dropped. The recipes, the faker and the oracle replace it.
  Case data;
  // This has only the symbolic dimensions that the case's inputs have.
  WantedSizes sizes;
  // By the name of a data set, and then of an input that it lacks.
  std::map<std::string, std::map<std::string, InputRecipe>> recipes;
  // If the case has no such variant, this says why.
  std::string skip_reason;
  // No input has the symbols of these axes.
  std::vector<std::string> absent_dims;
};

// Throws if the settings do not suit the case.
Variant MakeVariant(Case data, const Mode& mode, const InputSettings& settings, Host& host);

// Replaces symbols with sizes, for a faker. A backend gets the symbols, as it would from its user.
Model WithSizes(const Model& model, const WantedSizes& sizes);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_VARIANT_H_
