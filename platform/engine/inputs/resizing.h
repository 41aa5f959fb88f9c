// What becomes of a data set's stored inputs when an axis or a user changes their sizes.
#ifndef ASSAY_ENGINE_INPUTS_RESIZING_H_
#define ASSAY_ENGINE_INPUTS_RESIZING_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/engine/inputs/input_recipe.h"
#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

struct WantedSizes {
  std::map<std::string, int64_t> symbols;
  // These are whole shapes, by input.
  std::map<std::string, Dims> shapes;
};

// Returns the type with the sizes that are wanted for that value.
Type WithSizes(Type type, const std::string& value, const WantedSizes& wanted);

// Removes the stored inputs that no longer fit, and returns by input how to make ones like them.
// Those without a recipe are left to the faker. Other sizes stay as they are stored, except that a
// mask's length stays the sum of the past and the new tokens.
std::map<std::string, InputRecipe> ResizeStoredInputs(const Graph& graph, WantedSizes wanted,
                                                      std::vector<std::optional<Value>>& inputs);

}  // namespace assay

#endif  // ASSAY_ENGINE_INPUTS_RESIZING_H_
