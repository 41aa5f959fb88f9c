// Pools, and the operators that undo them.
#include <algorithm>

#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/lower/patterns.h"
#include "assay/backends/llvm_cpu/lower/window.h"

namespace assay::llvm_cpu {
namespace {

// What one output of a pool sees.
struct Patch {
  const Window& window;
  // The output's position.
  const Index& at;

  Index Source(const Index& tap) const { return window.Source(Part(at, 2), tap); }
  Index InInput(const Index& tap) const { return JoinIndex(Part(at, 0, 2), Source(tap)); }
  Expr Covers(const Index& tap) const { return Inside(Source(tap), window.input); }
};

// A global pool has no kernel_shape.
Array Pool(Op& op, DType dtype, const std::function<Expr(const Patch&)>& reduce) {
  const Dims spatial = Part(op.In(0).dims(), 2);
  const Window window = Window::Over(op, spatial, op.Ints("kernel_shape", spatial));
  return op.Map(dtype, Join({op.In(0).dim(0), op.In(0).dim(1)}, window.output),
                [&](const Index& i) { return reduce({window, i}); });
}

Outputs MaxPool(Op& op) {
  const Array& x = op.In(0);
  const Expr lowest = Lowest(x.compute_type());
  const Array values = Pool(op, x.dtype(), [&](const Patch& patch) {
    return FoldAll(patch.window.kernel, lowest, [&](const Index& tap, const Expr& most) {
      return Max(most, Select(patch.Covers(tap), x(patch.InInput(tap)), lowest));
    });
  });
  if (!op.node().has_output(1)) return values;
  const Array indices = Pool(op, DType::kInt64, [&](const Patch& patch) {
    return FoldAll(patch.window.kernel, -1, [&](const Index& tap, const Expr& found) {
      Index position = patch.InInput(tap);
      const Expr is_best = x(position) == values(patch.at) || IsNan(x(position));
      Dims dims = x.dims();
      if (op.Flag("storage_order")) {
        std::reverse(position.begin() + 2, position.end());
        std::reverse(dims.begin() + 2, dims.end());
      }
      return Select(found < 0 && patch.Covers(tap) && is_best, Flatten(position, dims), found);
    });
  });
  return {values, indices};
}

Expr SumOver(const Patch& patch, const ElementFn& term) {
  return Sum(DType::kFloat64, patch.window.kernel, [&](const Index& tap) {
    return Select(patch.Covers(tap), term(patch.InInput(tap)), 0);
  });
}

Outputs AveragePool(Op& op) {
  return Pool(op, op.In(0).dtype(), [&](const Patch& patch) {
    const Window& window = patch.window;
    // With ceil_mode a window may reach beyond the pads, and that part never counts.
    const Expr count = Sum(DType::kInt64, window.kernel, [&](const Index& tap) {
      if (!op.Flag("count_include_pad")) return patch.Covers(tap);
      Index padded = patch.Source(tap);
      for (size_t axis = 0; axis < padded.size(); ++axis)
        padded[axis] = padded[axis] + window.pads_begin[axis];
      return Inside(padded, window.Padded());
    });
    return SumOver(patch, op.In(0)) / ToDouble(count);
  });
}

Outputs LpPool(Op& op) {
  const Array& x = op.In(0);
  const auto p = static_cast<double>(op.Int("p", 2));
  return Pool(op, x.dtype(), [&](const Patch& patch) {
    const Expr sum =
        SumOver(patch, [&](const Index& i) { return Call("pow", {Abs(ToDouble(x(i))), p}); });
    return Call("pow", {sum, 1 / Expr(p)});
  });
}

Outputs MaxUnpool(Op& op) {
  const Array& x = op.In(0);
  const Array& indices = op.In(1);
  ExpectDims(indices, x.dims());
  const Window window = Window::Transposed(op, Part(x.dims(), 2), op.Ints("kernel_shape", {}));
  // The indices count in this shape, even if output_shape then enlarges it.
  const Dims dims = Join({x.dim(0), x.dim(1)}, window.input);
  const Dims wanted = op.Has(2) ? op.KnownInts(2) : dims;
  Expect(wanted.size() == dims.size(), "output_shape has the wrong rank");
  op.Check(
      x.dims(), [&](const Index& i) { return Inside({indices(i)}, {NumElements(dims)}); },
      "an index is out of range");
  const Array flat = op.Allocate(x.dtype(), {NumElements(dims)}, [](const Index&) { return 0; });
  op.ForAll(x.dims(), [&](const Index& i) { op.Store(flat, {indices(i)}, x(i)); });
  return Embed(op, flat.Reshaped(dims), wanted, Dims(dims.size(), 0), 0);
}

Outputs Col2Im(Op& op) {
  const Array& x = op.In(0);
  const Window window = Window::Over(op, op.KnownInts(1), op.KnownInts(2));
  const Dims planes = {x.dim(0), x.dim(1) / NumElements(window.kernel)};
  const Array columns = x.Reshaped(Join(Join(planes, window.kernel), window.output));
  // In one bit, two true elements would add up to false.
  const DType sum_type = x.dtype() == DType::kBool ? DType::kInt64 : x.compute_type();
  return op.Map(x.dtype(), Join(planes, window.input), [&](const Index& i) {
    return Sum(sum_type, window.kernel, [&](const Index& tap) {
      const Window::Covering from = window.Inverse(Part(i, 2), tap);
      const Expr term = columns(JoinIndex(JoinIndex(Part(i, 0, 2), tap), from.window));
      return Select(from.exists, Cast(sum_type, term), 0);
    });
  });
}

}  // namespace

void AddPooling(LoweringTable& table) {
  table.Add("AveragePool", AveragePool);
  table.Add("Col2Im", Col2Im);
  table.Add("GlobalAveragePool", AveragePool);
  table.Add("GlobalLpPool", LpPool, 2);
  table.Add("GlobalMaxPool", MaxPool);
  table.Add("LpPool", LpPool, 2);
  table.Add("MaxPool", MaxPool);
  table.Add("MaxUnpool", MaxUnpool);
}

}  // namespace assay::llvm_cpu
