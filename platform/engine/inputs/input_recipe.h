// How the engine makes an input itself, because a user or the stored data says what it is like.
#ifndef ASSAY_ENGINE_INPUTS_INPUT_RECIPE_H_
#define ASSAY_ENGINE_INPUTS_INPUT_RECIPE_H_

#include <functional>
#include <optional>

#include "assay/base/random.h"
#include "assay/ir/tensor.h"

namespace assay {

using DrawTensor = std::function<Tensor(const Dims& dims, Rng& rng)>;

struct InputRecipe {
  // Without them, the input gets the shape that the faker gives it.
  std::optional<Dims> dims;
  DrawTensor draw;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_INPUTS_INPUT_RECIPE_H_
