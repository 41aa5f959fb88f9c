#include "assay/backends/ascend/lower/formats.h"

#include "assay/device/format.h"

namespace assay::ascend {
namespace {

// A format pads some axes, splits them into blocks, and permutes the result.
struct Blocking {
  // All leading axes of FRACTAL_NZ count as one here, which keeps the rank within CANN's limit.
  Dims unpadded;
  Dims padded;
  Dims split;
  Dims order;
};

Blocking BlockingOf(DType dtype, const Dims& logical, Format format) {
  const Dims stored = StoredDims(dtype, logical, format);
  if (format == Format::kNHWC) return {logical, logical, logical, {0, 2, 3, 1}};
  if (format == Format::kNC1HWC0) {
    return {logical,
            With(logical, 1, stored[1] * stored[4]),
            {stored[0], stored[1], stored[4], stored[2], stored[3]},
            {0, 1, 3, 4, 2}};
  }
  const int64_t batch_rank = std::ssize(logical) - 2;
  const int64_t batch = NumElements(Sublist(logical, 0, batch_rank));
  // These are N1, M1, M0 and N0.
  const Dims blocks = Sublist(stored, batch_rank);
  return {Joined({batch}, Sublist(logical, batch_rank)),
          {batch, blocks[1] * blocks[2], blocks[0] * blocks[3]},
          {batch, blocks[1], blocks[2], blocks[0], blocks[3]},
          {0, 3, 1, 2, 4}};
}

}  // namespace

Array ToStored(const Array& logical, Format format) {
  if (IsRowMajor(format)) return logical;
  const Blocking blocking = BlockingOf(logical.dtype, logical.dims, format);
  Dims amounts = blocking.padded;
  for (size_t axis = 0; axis < amounts.size(); ++axis) amounts[axis] -= blocking.unpadded[axis];
  const Array padded = Pad(Reshape(logical, blocking.unpadded), Dims(amounts.size(), 0), amounts,
                           Scalar(0, logical.dtype));
  return Reshape(Contiguous(Permute(Reshape(padded, blocking.split), blocking.order)),
                 StoredDims(logical.dtype, logical.dims, format));
}

Array FromStored(const Array& stored, const Dims& logical, Format format) {
  if (IsRowMajor(format)) return stored;
  const Blocking blocking = BlockingOf(stored.dtype, logical, format);
  Dims permuted;
  Dims inverse(blocking.order.size());
  for (const int64_t axis : blocking.order) {
    inverse[axis] = std::ssize(permuted);
    permuted.push_back(blocking.split[axis]);
  }
  Array x = Reshape(Permute(Reshape(stored, permuted), inverse), blocking.padded);
  for (int64_t axis = 0; axis < x.rank(); ++axis) x = Narrow(x, axis, 0, blocking.unpadded[axis]);
  return Reshape(x, logical);
}

}  // namespace assay::ascend
