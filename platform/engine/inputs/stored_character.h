// Makes a tensor like a stored one, in another shape.
#ifndef ASSAY_ENGINE_INPUTS_STORED_CHARACTER_H_
#define ASSAY_ENGINE_INPUTS_STORED_CHARACTER_H_

#include <cstdint>

#include "assay/engine/inputs/input_recipe.h"

namespace assay {

// Returns whether it has runs of 0 and of one other number, which is 1 or negative, as a mask and
// token types do.
bool LooksLikeAMask(const Tensor& stored);

// Returns whether its rows hold integers that mostly count up by one.
bool LooksLikePositions(const Tensor& stored);

// Each row counts up from where a stored one starts, plus `shift`.
DrawTensor PositionsLike(const Tensor& stored, int64_t shift);

// The stored lengths were those of an axis of the size `from`, which now has the size `to`.
DrawTensor LengthsLike(const Tensor& stored, int64_t from, int64_t to);

// A mask is stretched, and other elements are drawn from the stored ones or from their range. It
// returns null if the stored tensor has too little to go by.
DrawTensor ElementsLike(const Tensor& stored);

}  // namespace assay

#endif  // ASSAY_ENGINE_INPUTS_STORED_CHARACTER_H_
