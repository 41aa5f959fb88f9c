// The part of array.h that describes and moves elements.
#include <algorithm>
#include <numeric>

#include "assay/backends/ascend/lower/array.h"

namespace assay::ascend {
namespace {

Dims WithoutOnes(Dims dims) {
  std::erase(dims, 1);
  return dims;
}

}  // namespace

Dims Sublist(const Dims& dims, int64_t begin, int64_t end) {
  end = std::clamp<int64_t>(end, 0, std::ssize(dims));
  return {dims.begin() + std::clamp<int64_t>(begin, 0, end), dims.begin() + end};
}

Dims Joined(Dims first, const Dims& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Dims With(Dims dims, int64_t axis, int64_t size) {
  dims[NormalizeAxis(axis, std::ssize(dims))] = size;
  return dims;
}

Dims Sequential(int64_t begin, int64_t end) {
  Dims numbers(std::max<int64_t>(end - begin, 0));
  std::iota(numbers.begin(), numbers.end(), begin);
  return numbers;
}

Dims NormalizeAxes(Dims axes, int64_t rank) {
  for (int64_t& axis : axes) axis = NormalizeAxis(axis, rank);
  for (const int64_t axis : axes)
    Require(std::ranges::count(axes, axis) == 1, "axis ", axis, " is named twice");
  return axes;
}

Dims BroadcastDims(const Dims& a, const Dims& b) {
  if (a.size() < b.size()) return BroadcastDims(b, a);
  Dims dims = a;
  for (size_t i = 0; i < b.size(); ++i) {
    int64_t& size = dims[a.size() - b.size() + i];
    Require(size == b[i] || size == 1 || b[i] == 1, a, " and ", b, " do not broadcast");
    if (size == 1) size = b[i];
  }
  return dims;
}

Array Reshape(const Array& x, const Dims& dims) {
  Require(NumElements(dims) == x.size(), "cannot reshape ", x.dims, " to ", dims);
  const bool same_axes = WithoutOnes(dims) == WithoutOnes(x.dims);
  Array y = same_axes ? x : Contiguous(x);
  y.dims = dims;
  y.strides = RowMajorStrides(dims);
  for (size_t i = 0, from = 0; same_axes && i < dims.size(); ++i) {
    if (dims[i] == 1) continue;
    while (x.dims[from] == 1) ++from;
    y.strides[i] = x.strides[from++];
  }
  return y;
}

Array Unsqueeze(const Array& x, int64_t axis) {
  Dims dims = x.dims;
  dims.insert(dims.begin() + NormalizeAxis(axis, x.rank() + 1), 1);
  return Reshape(x, dims);
}

Array Permute(const Array& x, const Dims& order) {
  Require(std::ssize(order) == x.rank(), order, " does not permute ", x.rank(), " axes");
  Array y = x;
  size_t next = 0;
  for (const int64_t axis : NormalizeAxes(order, x.rank())) {
    y.dims[next] = x.dims[axis];
    y.strides[next++] = x.strides[axis];
  }
  return y;
}

Array MoveAxis(const Array& x, int64_t from, int64_t to) {
  Dims order = Sequential(0, x.rank());
  order.erase(order.begin() + NormalizeAxis(from, x.rank()));
  order.insert(order.begin() + NormalizeAxis(to, x.rank()), from);
  return Permute(x, order);
}

Array BroadcastTo(const Array& x, const Dims& dims) {
  Require(BroadcastDims(x.dims, dims) == dims, "cannot broadcast ", x.dims, " to ", dims);
  NumElements(dims);
  Array y = x;
  y.dims = dims;
  y.strides = Joined(Dims(dims.size() - x.rank(), 0), x.strides);
  for (int64_t i = -x.rank(); i < 0; ++i) {
    if (x.dim(i) != y.dim(i)) y.strides[y.rank() + i] = 0;
  }
  return y;
}

Array Narrow(const Array& x, int64_t axis, int64_t start, int64_t count, int64_t step) {
  axis = NormalizeAxis(axis, x.rank());
  const int64_t size = x.dims[axis];
  Require(count == 0 ||
              (count > 0 && start >= 0 && start < size && count - 1 <= (size - 1 - start) / step),
          "axis ", axis, " of ", x.dims, " has no ", count, " elements from ", start);
  Array y = x;
  y.dims[axis] = count;
  if (count > 0) y.offset += start * x.strides[axis];
  if (count > 1) y.strides[axis] *= step;
  return y;
}

Array Select(const Array& x, int64_t axis, int64_t index) {
  Dims dims = x.dims;
  dims.erase(dims.begin() + NormalizeAxis(axis, x.rank()));
  return Reshape(Narrow(x, axis, index, 1), dims);
}

Array Along(const Array& vector, int64_t axis, int64_t rank) {
  return Reshape(vector, With(Dims(rank, 1), axis, vector.size()));
}

Array Contiguous(const Array& x) {
  if (x.is_contiguous()) return x;
  Array y = x.builder->Uninitialized(x.dtype, x.dims);
  const Dims dims = WithoutOnes(x.dims);
  x.builder->Launch(Aclnn::kInplaceCopy, {Out(Reshape(y, dims)), Reshape(x, dims)});
  return y;
}

Array ChannelsFirst(const Array& x) {
  constexpr aclFormat kFormats[] = {ACL_FORMAT_NC, ACL_FORMAT_NCL, ACL_FORMAT_NCHW,
                                    ACL_FORMAT_NCDHW};
  Array y = Contiguous(x);
  if (x.rank() >= 2 && x.rank() <= 5) y.format = kFormats[x.rank() - 2];
  return y;
}

Array Concat(const Arrays& parts, int64_t axis) {
  Require(!parts.empty(), "there is nothing to join");
  const Array& first = parts[0];
  axis = NormalizeAxis(axis, first.rank());
  int64_t length = 0;
  Arrays filled;
  for (const Array& part : parts) {
    Require(part.dtype == first.dtype && With(part.dims, axis, 0) == With(first.dims, axis, 0),
            "cannot join ", first.dtype, first.dims, " and ", part.dtype, part.dims);
    length += part.dims[axis];
    if (part.size() > 0) filled.push_back(CastFor(Aclnn::kCat, part));
  }
  const Dims dims = With(first.dims, axis, length);
  if (filled.empty()) return first.builder->Uninitialized(first.dtype, dims);
  if (filled.size() == 1) return Cast(filled[0], first.dtype);
  const Array y = first.builder->Uninitialized(filled[0].dtype, dims);
  y.builder->Launch(Aclnn::kCat, {std::vector<View>(filled.begin(), filled.end()), axis, Out(y)});
  return Cast(y, first.dtype);
}

Array Stack(const Arrays& parts, int64_t axis) {
  Arrays slices;
  for (const Array& part : parts) slices.push_back(Unsqueeze(part, axis));
  return Concat(slices, axis);
}

Array Flip(const Array& x, int64_t axis) {
  return x.dim(axis) < 2 ? x : Apply(Aclnn::kFlip, x, {Dims{axis}}, x.dims);
}

Array Pad(const Array& x, const Dims& before, const Dims& after, const Tensor& value) {
  Array kept = x;
  Dims dims = x.dims;
  // CANN takes a pair for each axis, from the last backwards.
  Dims pairs;
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    dims[axis] += before[axis] + after[axis];
    Require(dims[axis] >= 0, "the pads remove more than there is of ", x.dims);
    const int64_t start = std::max<int64_t>(-before[axis], 0);
    const int64_t end = x.dims[axis] + std::min<int64_t>(after[axis], 0);
    kept = Narrow(kept, axis, start, std::max<int64_t>(end - start, 0));
    pairs.push_back(std::max<int64_t>(before[axis], 0));
    pairs.push_back(std::max<int64_t>(after[axis], 0));
  }
  if (kept.dims == dims) return kept;
  if (kept.size() == 0) return Full(*x.builder, value, dims);
  return Apply(Aclnn::kConstantPadNd, kept, {pairs, value}, dims);
}

Array Take(const Array& x, int64_t axis, const Array& indices) {
  axis = NormalizeAxis(axis, x.rank());
  const Array list = Reshape(indices, {indices.size()});
  return Reshape(Apply(Aclnn::kGatherV2, x, {axis, list}, With(x.dims, axis, list.size())),
                 Joined(Joined(Sublist(x.dims, 0, axis), indices.dims), Sublist(x.dims, axis + 1)));
}

Array Take(const Array& x, int64_t axis, const Dims& indices) {
  return Take(x, axis,
              x.builder->Constant(Tensor::FromInts(DType::kInt64, {std::ssize(indices)}, indices)));
}

}  // namespace assay::ascend
