#include "assay/faker/token_rows.h"

#include <algorithm>

namespace assay {

void PadRows(Tensor& tensor, double padding, Rng& rng) {
  if (tensor.rank() == 0 || tensor.size() == 0) return;
  const int64_t length = tensor.dims().back();
  const int64_t items = tensor.rank() > 1 ? tensor.dims()[0] : 1;
  const int64_t fewest = std::max<int64_t>(1, length / 4);
  Dims kept(items);
  for (int64_t& count : kept) count = rng.Int(fewest, length);
  // A real batch is as long as its longest item.
  const int64_t longest = rng.Int(0, items - 1);
  kept[longest] = length;
  kept[(longest + 1) % items] = rng.Int(fewest, std::max(fewest, length / 2));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (i % length >= kept[i / (tensor.size() / items)]) tensor.SetDouble(i, padding);
  }
}

Tensor CountingRows(DType dtype, const Dims& dims, int64_t first, std::optional<int64_t> below) {
  Tensor tensor(dtype, dims);
  const int64_t length = dims.empty() ? 1 : dims.back();
  if (below) first = std::max<int64_t>(0, std::min(first, *below - length));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t position = first + i % length;
    tensor.SetInt(i, below && *below > 0 ? position % *below : position);
  }
  return tensor;
}

}  // namespace assay
