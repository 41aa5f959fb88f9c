#include "assay/backends/reference/layout.h"

#include <algorithm>
#include <numeric>

#include "assay/backends/reference/require.h"
#include "assay/base/limits.h"

namespace assay::reference {

Ints Iota(int64_t count, int64_t first) {
  CheckElements(count);
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Dims SubDims(const Dims& dims, size_t begin, size_t end) {
  end = std::min(end, dims.size());
  return {dims.begin() + std::min(begin, end), dims.begin() + end};
}

Dims Joined(Dims front, const Dims& back) {
  for (const int64_t size : back) front.push_back(size);
  return front;
}

Dims WithDim(Dims dims, int axis, int64_t size) {
  dims[axis] = size;
  return dims;
}

Ints StridesOf(const Dims& dims) {
  Ints strides(dims.size(), 1);
  for (int64_t i = std::ssize(dims) - 1; i > 0; --i) strides[i - 1] = strides[i] * dims[i];
  return strides;
}

Ints Coordinates(int64_t offset, const Dims& dims) {
  Ints coordinates(dims.size());
  for (int64_t i = std::ssize(dims) - 1; i >= 0; --i) {
    coordinates[i] = offset % dims[i];
    offset /= dims[i];
  }
  return coordinates;
}

int64_t Offset(std::span<const int64_t> coordinates, const Dims& dims) {
  int64_t offset = 0;
  for (size_t i = 0; i < dims.size(); ++i) offset = offset * dims[i] + coordinates[i];
  return offset;
}

Ints Axes(const Ints& axes, int64_t rank) {
  Ints result;
  for (const int64_t axis : axes) {
    Require(std::ranges::count(result, Axis(axis, rank)) == 0, "the axes ", axes, " repeat one");
    result.push_back(Axis(axis, rank));
  }
  return result;
}

Ints StridedOffsets(const Dims& dims, const Ints& strides) {
  CheckElements(NumElements(dims));
  Ints offsets(NumElements(dims));
  if (offsets.empty()) return offsets;
  // From the last axis outwards, repeats the block so far, each time shifted by the stride.
  int64_t block = 1;
  for (int64_t axis = std::ssize(dims) - 1; axis >= 0; --axis) {
    for (int64_t i = block; i < block * dims[axis]; ++i) {
      offsets[i] = offsets[i - block] + strides[axis];
    }
    block *= dims[axis];
  }
  return offsets;
}

Array Take(const Array& x, Dims dims, const Ints& offsets) {
  Array y(x.dtype(), std::move(dims));
  if (IsFloat(x.dtype())) {
    const auto from = x.reals();
    std::ranges::transform(offsets, y.mutable_reals().begin(), [&](int64_t i) { return from[i]; });
  } else {
    for (int64_t i = 0; i < y.size(); ++i) y.Copy(i, x, offsets[i]);
  }
  return y;
}

Array TakeAlong(const Array& x, int axis, const Ints& positions, const Array* fill) {
  Array y(x.dtype(), WithDim(x.dims(), axis, std::ssize(positions)));
  const int64_t slice = NumElements(SubDims(x.dims(), axis + 1));
  for (int64_t to = 0, outer = 0; to < y.size(); ++outer) {
    for (const int64_t position : positions) {
      if (position >= 0) {
        y.Copy(to, x, (outer * x.dims()[axis] + position) * slice, slice);
      } else if (fill != nullptr) {
        for (int64_t i = 0; i < slice; ++i) y.Copy(to + i, *fill, 0);
      }
      to += slice;
    }
  }
  return y;
}

Array Pick(const Array& x, int axis, int64_t position) {
  return TakeAlong(x, axis, {position})
      .Reshaped(Joined(SubDims(x.dims(), 0, axis), SubDims(x.dims(), axis + 1)));
}

Array Transposed(const Array& x, const Ints& permutation) {
  if (std::ranges::is_sorted(permutation)) return x;
  if (x.is_deferred() && x.rank() == 2) return x.DeferredTranspose();
  const Ints source_strides = StridesOf(x.dims());
  Dims dims;
  Ints strides;
  for (const int64_t axis : permutation) {
    dims.push_back(x.dims()[axis]);
    strides.push_back(source_strides[axis]);
  }
  return Take(x, dims, StridedOffsets(dims, strides));
}

Array MoveAxis(const Array& x, int from, int to) {
  Ints permutation = Iota(x.rank());
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return Transposed(x, permutation);
}

Dims BroadcastDims(const Dims& a, const Dims& b) {
  Dims dims = a.size() >= b.size() ? a : b;
  const Dims& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = dims[dims.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    Require(shorter[i] == size || shorter[i] == 1, "the shapes ", a, " and ", b,
            " do not broadcast");
  }
  return dims;
}

Array BroadcastTo(const Array& x, const Dims& dims) {
  if (x.dims() == dims) return x;
  Require(BroadcastDims(x.dims(), dims) == dims, x, " does not broadcast to ", dims);
  const Dims padded = Joined(Dims(dims.size() - x.rank(), 1), x.dims());
  Ints strides = StridesOf(padded);
  for (size_t i = 0; i < dims.size(); ++i) {
    if (padded[i] == 1) strides[i] = 0;
  }
  return Take(x, dims, StridedOffsets(dims, strides));
}

Array AlignedAt(const Array& x, int axis, int rank) {
  Require(axis + x.rank() <= rank, x, " does not fit from axis ", axis, " of ", rank);
  return x.Reshaped(Joined(x.dims(), Dims(rank - axis - x.rank(), 1)));
}

Array Concatenate(const Arrays& parts, int64_t axis) {
  Require(!parts.empty(), "there is no tensor to join");
  const Array& first = parts[0];
  const int along = Axis(axis, first.rank());
  int64_t total = 0;
  for (const Array& part : parts) {
    Require(part.rank() == first.rank() && part.dtype() == first.dtype() &&
                WithDim(part.dims(), along, 0) == WithDim(first.dims(), along, 0),
            "cannot join ", first, " and ", part, " along axis ", axis);
    total = CheckedSum(total, part.dims()[along]);
  }
  Array y(first.dtype(), WithDim(first.dims(), along, total));
  const int64_t slice = NumElements(SubDims(y.dims(), along + 1));
  for (int64_t to = 0, outer = 0; to < y.size(); ++outer) {
    for (const Array& part : parts) {
      const int64_t count = part.dims()[along] * slice;
      y.Copy(to, part, outer * count, count);
      to += count;
    }
  }
  return y;
}

Array Stack(const Arrays& parts, int64_t axis) {
  Arrays raised;
  for (const Array& part : parts) {
    Dims dims = part.dims();
    dims.insert(dims.begin() + Axis(axis, part.rank() + 1), 1);
    raised.push_back(part.Reshaped(dims));
  }
  return Concatenate(raised, axis);
}

Arrays SplitAlong(const Array& x, int axis, const Ints& sizes) {
  Arrays parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    if (size < 0 || size > x.dims()[axis] - start) break;
    parts.push_back(TakeAlong(x, axis, Iota(size, start)));
    start += size;
  }
  Require(parts.size() == sizes.size() && start == x.dims()[axis], "cannot split ", x.dims()[axis],
          " elements into ", sizes);
  return parts;
}

void RequireDims(const Array& x, const Dims& dims, const char* what) {
  Require(x.dims() == dims, what, " has the shape ", x.dims(), " instead of ", dims);
}

void RequireRank(const Array& x, int rank, const char* what) {
  Require(x.rank() == rank, what, " has rank ", x.rank(), " instead of ", rank);
}

void RequireSameType(const Array& a, const Array& b) {
  Require(a.dtype() == b.dtype(), "the types ", a.dtype(), " and ", b.dtype(), " differ");
}

}  // namespace assay::reference
