// Walking over shapes, and rearranging arrays of any type. Axes here count from 0 and are valid.
#ifndef ASSAY_BACKENDS_REFERENCE_LAYOUT_H_
#define ASSAY_BACKENDS_REFERENCE_LAYOUT_H_

#include <cstdint>
#include <span>
#include <vector>

#include "assay/backends/reference/array.h"

namespace assay::reference {

using Ints = std::vector<int64_t>;

// 0, 1, ..., count - 1, each plus `first`.
Ints Iota(int64_t count, int64_t first = 0);

// The sizes from axis `begin` up to `end`, or to the last.
Dims SubDims(const Dims& dims, size_t begin, size_t end = SIZE_MAX);
Dims Joined(Dims front, const Dims& back);
Dims WithDim(Dims dims, int axis, int64_t size);
Ints StridesOf(const Dims& dims);

// Between row-major offsets and coordinates.
Ints Coordinates(int64_t offset, const Dims& dims);
int64_t Offset(std::span<const int64_t> coordinates, const Dims& dims);

// Users' axes, counted from 0. Throws if one is out of range or repeated.
Ints Axes(const Ints& axes, int64_t rank);

// For each element of `dims` in order, the sum of its coordinates times the strides.
Ints StridedOffsets(const Dims& dims, const Ints& strides);

// The elements at these valid offsets.
Array Take(const Array& x, Dims dims, const Ints& offsets);
// The slices at these valid positions on an axis. Position -1 is a slice of `fill`, or of zeros.
Array TakeAlong(const Array& x, int axis, const Ints& positions, const Array* fill = nullptr);
// One slice, without the axis.
Array Pick(const Array& x, int axis, int64_t position);

Array Transposed(const Array& x, const Ints& permutation);
// Moves one axis to another place, and keeps the order of the others.
Array MoveAxis(const Array& x, int from, int to);

// NumPy's rules. Each throws if the shapes do not fit.
Dims BroadcastDims(const Dims& a, const Dims& b);
Array BroadcastTo(const Array& x, const Dims& dims);
// Adds axes of size 1, so that when `x` is broadcast to `rank` axes, its first falls on `axis`.
Array AlignedAt(const Array& x, int axis, int rank);

// Users' axes. Stack joins along a new one. Both throw if there is nothing to join.
Array Concatenate(const Arrays& parts, int64_t axis);
Array Stack(const Arrays& parts, int64_t axis);
// Throws unless the sizes add up to the axis.
Arrays SplitAlong(const Array& x, int axis, const Ints& sizes);

// Throws, naming the array as `what`, unless it has this shape or rank.
void RequireDims(const Array& x, const Dims& dims, const char* what);
void RequireRank(const Array& x, int rank, const char* what);
void RequireSameType(const Array& a, const Array& b);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_LAYOUT_H_
