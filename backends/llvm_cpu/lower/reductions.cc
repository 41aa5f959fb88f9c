// Reductions and scans.
#include <algorithm>

#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/lower/patterns.h"

namespace assay::llvm_cpu {
namespace {

using Reducer = Expr (*)(const Lane&, const Array&);

Array DropAxesUnlessKept(const Op& op, const Array& reduced, const Dims& axes) {
  if (op.Flag("keepdims", true)) return reduced;
  Dims dims;
  for (int axis = 0; axis < reduced.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) dims.push_back(reduced.dim(axis));
  }
  return reduced.Reshaped(dims);
}

Lowering Reduction(Reducer reducer) {
  return [=](Op& op) {
    const Array& x = op.In(0);
    Dims axes = NormalizeAxes(op.AttributeOrInput("axes", 1).value_or(Dims()), x.rank());
    if (axes.empty() && !op.Flag("noop_with_empty_axes")) axes = Iota(x.rank());
    const Array reduced =
        Reduce(op, x.dtype(), x.dims(), axes, [&](const Lane& lane) { return reducer(lane, x); });
    return DropAxesUnlessKept(op, reduced, axes);
  };
}

Expr Widened(const Expr& x) { return IsFloat(x.type()) ? ToDouble(x) : x; }

Expr Total(const Lane& lane, const Array& x) { return SumOf(lane, x); }

Expr Average(const Lane& lane, const Array& x) {
  if (IsFloat(x.dtype())) return MeanOf(lane, x);
  const DType wide = IsSignedInteger(x.dtype()) ? DType::kInt64 : DType::kUint64;
  return SumOf(lane, [&](const Index& i) { return Cast(wide, x(i)); }) / NumElements(lane.extents);
}

Expr Least(const Lane& lane, const Array& x) {
  return FoldAll(lane.extents, Highest(x.compute_type()),
                 [&](const Index& k, const Expr& least) { return Min(least, x(lane.at(k))); });
}

Expr Product(const Lane& lane, const Array& x) {
  return FoldAll(
      lane.extents, Widened(Constant(x.compute_type(), 1)),
      [&](const Index& k, const Expr& so_far) { return so_far * Widened(x(lane.at(k))); });
}

Expr SumOfMagnitudes(const Lane& lane, const Array& x) {
  return SumOf(lane, [&](const Index& i) { return Abs(x(i)); });
}

Expr SumOfSquares(const Lane& lane, const Array& x) {
  return SumOf(lane, [&](const Index& i) { return Widened(x(i)) * Widened(x(i)); });
}

Expr Norm(const Lane& lane, const Array& x) {
  return Sqrt(SumOf(lane, [&](const Index& i) { return ToDouble(x(i)) * ToDouble(x(i)); }));
}

Expr LogSum(const Lane& lane, const Array& x) { return Log(ToDouble(SumOf(lane, x))); }

Expr LogSumExp(const Lane& lane, const Array& x) {
  const Expr most = ToDouble(MaxOf(lane, x));
  const Expr shift = Select(Abs(most) < Highest(most.type()), most, 0);
  return shift + Log(SumOf(lane, [&](const Index& i) { return Exp(ToDouble(x(i)) - shift); }));
}

// The first NaN wins, as in numpy.
Array ArgExtreme(Op& op, const Array& x, int axis, bool largest) {
  Expect(x.dim(axis) > 0, "axis ", axis, " is empty");
  const bool last = op.Flag("select_last_index");
  return Reduce(op, DType::kInt64, x.dims(), {axis}, [&](const Lane& lane) {
    const auto position = [&](const Expr& step) { return last ? x.dim(axis) - 1 - step : step; };
    return Fold(x.dim(axis), position(0), [&](const Expr& step, const Expr& best) {
      const Expr held = x(lane.at({best}));
      const Expr rival = x(lane.at({position(step)}));
      const Expr wins = (largest ? rival > held : rival < held) || (IsNan(rival) && !IsNan(held));
      return Select(wins, position(step), best);
    });
  });
}

Lowering ArgReduction(bool largest) {
  return [=](Op& op) {
    const int axis = NormalizeAxis(op.Int("axis", 0), op.In(0).rank());
    return DropAxesUnlessKept(op, ArgExtreme(op, op.In(0), axis, largest), {axis});
  };
}

// The input of the softmax family as [before, along, after]. Before opset 13, all the axes from
// `axis` on count as one.
Array SoftmaxInput(const Op& op) {
  const Array& x = op.In(0);
  const bool old = op.opset() < 13;
  const Array split = AroundAxis(x, NormalizeAxis(op.Int("axis", old ? 1 : -1), x.rank()));
  return old ? x.Reshaped({split.dim(0), split.dim(1) * split.dim(2), 1}) : split;
}

Lowering Softmax(bool logarithm) {
  return [=](Op& op) {
    const Array x = SoftmaxInput(op);
    const DType type = x.compute_type();
    const Array most =
        Reduce(op, type, x.dims(), {1}, [&](const Lane& lane) { return MaxOf(lane, x); });
    const auto shifted = [&](const Index& i) { return x(i) - most(i); };
    const Array powers = op.Map(type, x.dims(), [&](const Index& i) { return Exp(shifted(i)); });
    const Array total = Reduce(op, type, x.dims(), {1}, [&](const Lane& lane) {
      return logarithm ? Log(SumOf(lane, powers)) : SumOf(lane, powers);
    });
    const auto element = [&](const Index& i) {
      return logarithm ? shifted(i) - total(i) : powers(i) / total(i);
    };
    return op.Map(x.dtype(), x.dims(), element).Reshaped(op.In(0).dims());
  };
}

Outputs Hardmax(Op& op) {
  const Array x = SoftmaxInput(op);
  if (x.size() == 0) return op.In(0);
  const Array best = ArgExtreme(op, x, 1, /*largest=*/true);
  return op.Map(x.dtype(), x.dims(), [&](const Index& i) { return best(i) == i[1]; })
      .Reshaped(op.In(0).dims());
}

Lowering Cumulative(int identity, Expr (*combine)(const Expr&, const Expr&)) {
  return [=](Op& op) {
    const Array x = AroundAxis(op.In(0), NormalizeAxis(op.KnownInt(1), op.In(0).rank()));
    const Expr start = Widened(Constant(x.compute_type(), identity));
    const Array result = op.Allocate(x.dtype(), x.dims());
    const Array running = op.Allocate(start.type(), {});
    op.ForAll({x.dim(0), x.dim(2)}, [&](const Index& i) {
      op.Store(running, {}, start);
      op.For(x.dim(1), [&](const Expr& step) {
        const Index at = {i[0], op.Flag("reverse") ? x.dim(1) - 1 - step : step, i[1]};
        const Expr before = op.Let(running({}));
        op.Store(running, {}, combine(before, Widened(x(at))));
        op.Store(result, at, op.Flag("exclusive") ? before : running({}));
      });
    });
    return result.Reshaped(op.In(0).dims());
  };
}

}  // namespace

void AddReductions(LoweringTable& table) {
  table.Add("ArgMax", ArgReduction(/*largest=*/true));
  table.Add("ArgMin", ArgReduction(/*largest=*/false));
  table.Add("CumProd", Cumulative(1, operator*));
  table.Add("CumSum", Cumulative(0, operator+));
  table.Add("Hardmax", Hardmax);
  table.Add("LogSoftmax", Softmax(/*logarithm=*/true));
  table.Add("ReduceL1", Reduction(SumOfMagnitudes));
  table.Add("ReduceL2", Reduction(Norm));
  table.Add("ReduceLogSum", Reduction(LogSum));
  table.Add("ReduceLogSumExp", Reduction(LogSumExp));
  table.Add("ReduceMax", Reduction(MaxOf));
  table.Add("ReduceMean", Reduction(Average));
  table.Add("ReduceMin", Reduction(Least));
  table.Add("ReduceProd", Reduction(Product));
  table.Add("ReduceSum", Reduction(Total));
  table.Add("ReduceSumSquare", Reduction(SumOfSquares));
  table.Add("Softmax", Softmax(/*logarithm=*/false));
}

}  // namespace assay::llvm_cpu
