// Fills inputs whose last axis runs along a sequence of tokens.
#ifndef ASSAY_FAKER_TOKEN_ROWS_H_
#define ASSAY_FAKER_TOKEN_ROWS_H_

#include <cstdint>
#include <optional>

#include "assay/base/random.h"
#include "assay/ir/tensor.h"

namespace assay {

// Puts `padding` at the end of some rows. At least half of one row is padding, so that a dropped
// mask shows, and every row keeps a token. The rows of one item of a batch have one length.
void PadRows(Tensor& tensor, double padding, Rng& rng);

// Makes each row count up from `first`. With a limit, a row starts lower if that keeps it below.
Tensor CountingRows(DType dtype, const Dims& dims, int64_t first, std::optional<int64_t> below);

}  // namespace assay

#endif  // ASSAY_FAKER_TOKEN_ROWS_H_
