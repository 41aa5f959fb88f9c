// Normalisations. Their statistics are taken in doubles.
#include <algorithm>

#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/lower/patterns.h"

namespace assay::llvm_cpu {
namespace {

struct Moments {
  Array mean;
  Array variance;
};

Moments MomentsOf(Op& op, const Array& x, const Dims& axes) {
  const Array mean = Reduce(op, DType::kFloat64, x.dims(), axes,
                            [&](const Lane& lane) { return MeanOf(lane, x); });
  return {mean, Reduce(op, DType::kFloat64, x.dims(), axes, [&](const Lane& lane) {
            return MeanOf(lane, [&](const Index& i) {
              const Expr deviation = ToDouble(x(i)) - mean(i);
              return deviation * deviation;
            });
          })};
}

Array InverseDeviation(Op& op, const Moments& moments) {
  return op.Map(DType::kFloat64, moments.variance.dims(), [&](const Index& i) {
    return 1 / Sqrt(moments.variance(i) + op.Float("epsilon", 1e-5F));
  });
}

// The input as [batch, channel, the rest].
Array ByChannel(const Op& op) {
  const Array& x = op.In(0);
  if (x.rank() == 1) return x.Reshaped({x.size(), 1, 1});
  const Array split = AroundAxis(x, 1);
  return op.Flag("spatial", true) ? split : x.Reshaped({x.dim(0), split.dim(1) * split.dim(2), 1});
}

Array ChannelInput(const Op& op, size_t input) {
  return op.In(input).Reshaped({1, ByChannel(op).dim(1), 1});
}

// Inputs 1 and 2 are the scale and the bias.
Array Standardize(Op& op, const Moments& moments) {
  const Array x = ByChannel(op);
  const DType type = x.compute_type();
  const Array factor = op.Map(type, moments.variance.dims(), [&](const Index& i) {
    return ToDouble(ChannelInput(op, 1)(i)) /
           Sqrt(ToDouble(moments.variance(i)) + op.Float("epsilon", 1e-5F));
  });
  const auto element = [&](const Index& i) {
    return (x(i) - Cast(type, moments.mean(i))) * factor(i) + Cast(type, ChannelInput(op, 2)(i));
  };
  return op.Map(x.dtype(), x.dims(), element).Reshaped(op.In(0).dims());
}

Outputs BatchNormalization(Op& op) {
  const bool trains_by_default = op.opset() < 7 && !op.Flag("is_test");
  if (trains_by_default || (op.opset() < 14 && op.node().outputs.size() > 1)) {
    throw Unsupported("training mode before opset 14");
  }
  if (!op.Flag("training_mode")) return Standardize(op, {ChannelInput(op, 3), ChannelInput(op, 4)});
  const Moments moments = MomentsOf(op, ByChannel(op), {0, 2});
  const double momentum = op.Float("momentum", 0.9F);
  const auto running = [&](size_t input, const Array& current) {
    const Array old = ChannelInput(op, input);
    const auto blend = [&](const Index& i) {
      return ToDouble(old(i)) * momentum + current(i) * (1 - momentum);
    };
    return op.Map(old.dtype(), old.dims(), blend).Reshaped(op.In(input).dims());
  };
  return {Standardize(op, moments), running(3, moments.mean), running(4, moments.variance)};
}

Outputs InstanceNormalization(Op& op) { return Standardize(op, MomentsOf(op, ByChannel(op), {2})); }

// ONNX's functions for this and the next lose the variance to cancellation.
Outputs GroupNormalization(Op& op) {
  const Array x = AroundAxis(op.In(0), NormalizeAxis(1, op.In(0).rank()));
  const int64_t groups = op.Int("num_groups");
  Expect(groups > 0 && x.dim(1) % groups == 0, "cannot make ", groups, " groups of ", x.dim(1));
  const Array grouped = x.Reshaped({x.dim(0), groups, x.dim(1) / groups, x.dim(2)});
  const Moments moments = MomentsOf(op, grouped, {2, 3});
  const Array inverse = InverseDeviation(op, moments);
  // Before opset 21, the scale and the bias are for each group.
  const Dims parameters = {1, groups, op.opset() < 21 ? 1 : grouped.dim(2), 1};
  const Array scale = op.In(1).Reshaped(parameters);
  const Array bias = op.In(2).Reshaped(parameters);
  const auto element = [&](const Index& i) {
    return Cast(x.compute_type(), (ToDouble(grouped(i)) - moments.mean(i)) * inverse(i)) *
               scale.Broadcast(i) +
           bias.Broadcast(i);
  };
  return op.Map(x.dtype(), grouped.dims(), element).Reshaped(op.In(0).dims());
}

Outputs MeanVarianceNormalization(Op& op) {
  constexpr double kEpsilon = 1e-9;
  const Array& x = op.In(0);
  const Dims axes = op.Ints("axes", {0, 2, 3});
  const Moments moments = MomentsOf(op, x, axes.empty() ? Iota(x.rank()) : axes);
  return op.Map(x.dtype(), x.dims(), [&](const Index& i) {
    return (ToDouble(x(i)) - moments.mean(i)) / (Sqrt(moments.variance(i)) + kEpsilon);
  });
}

// ONNX's function for it cannot broadcast the scale, and loses the variance to cancellation.
Outputs LayerNormalization(Op& op) {
  const Array& x = op.In(0);
  const DType type = x.compute_type();
  const Moments moments =
      MomentsOf(op, x, Part(Iota(x.rank()), NormalizeAxis(op.Int("axis", -1), x.rank())));
  const Array inverse = InverseDeviation(op, moments);
  ExpectBroadcastsTo(op.In(1), x.dims());
  if (op.Has(2)) ExpectBroadcastsTo(op.In(2), x.dims());
  const Array y = op.Map(x.dtype(), x.dims(), [&](const Index& i) {
    const Expr scaled =
        Cast(type, (ToDouble(x(i)) - moments.mean(i)) * inverse(i)) * op.In(1).Broadcast(i);
    return op.Has(2) ? scaled + op.In(2).Broadcast(i) : scaled;
  });
  const DType stash = op.TypeAttribute("stash_type", DType::kFloat32);
  return {y, op.Map(stash, inverse.dims(), moments.mean), op.Map(stash, inverse.dims(), inverse)};
}

// ONNX's function for it squares in float32, which overflows long before the result does.
Outputs RmsNormalization(Op& op) {
  const Array& x = op.In(0);
  const Array& scale = op.In(1);
  ExpectBroadcastsTo(scale, x.dims());
  const Dims axes = Part(Iota(x.rank()), NormalizeAxis(op.Int("axis", -1), x.rank()));
  const Array inverse = Reduce(op, DType::kFloat64, x.dims(), axes, [&](const Lane& lane) {
    const Expr mean = MeanOf(lane, [&](const Index& i) { return ToDouble(x(i)) * ToDouble(x(i)); });
    return 1 / Sqrt(mean + op.Float("epsilon", 1e-5F));
  });
  return op.Map(scale.dtype(), x.dims(), [&](const Index& i) {
    return Cast(scale.compute_type(), ToDouble(x(i)) * inverse(i)) * scale.Broadcast(i);
  });
}

Outputs LpNormalization(Op& op) {
  const Array& x = op.In(0);
  const int64_t p = op.Int("p", 2);
  Expect(p == 1 || p == 2, "p is ", p, ", not 1 or 2");
  const Array norm =
      Reduce(op, DType::kFloat64, x.dims(), {op.Int("axis", -1)}, [&](const Lane& lane) {
        if (p == 1) return SumOf(lane, [&](const Index& i) { return Abs(x(i)); });
        return Sqrt(SumOf(lane, [&](const Index& i) { return ToDouble(x(i)) * ToDouble(x(i)); }));
      });
  return op.Map(x.dtype(), x.dims(),
                [&](const Index& i) { return Select(norm(i) == 0, 0, ToDouble(x(i)) / norm(i)); });
}

Outputs Lrn(Op& op) {
  const Array x = ByChannel(op);
  const int64_t size = op.Int("size");
  Expect(size > 0, "size is ", size);
  // No window needs to reach further than from one end of the channels to the other.
  const int64_t before = std::min((size - 1) / 2, x.dim(1));
  const int64_t reach = before + std::min(size / 2, x.dim(1));
  const Array padded = Embed(op, x, With(x.dims(), 1, x.dim(1) + reach), {0, before, 0}, 0);
  const auto element = [&](const Index& i) {
    const Expr squares = Sum(x.compute_type(), {reach + 1}, [&](const Index& k) {
      const Expr neighbour = padded(With(i, 1, i[1] + k[0]));
      return neighbour * neighbour;
    });
    const Expr base =
        op.Float("bias", 1) + squares * (op.Float("alpha", 1e-4F) / static_cast<double>(size));
    return x(i) / Call("pow", {base, op.Float("beta", 0.75F)});
  };
  return op.Map(x.dtype(), x.dims(), element).Reshaped(op.In(0).dims());
}

}  // namespace

void AddNormalization(LoweringTable& table) {
  table.Add("BatchNormalization", BatchNormalization);
  table.Add("GroupNormalization", GroupNormalization);
  table.Add("InstanceNormalization", InstanceNormalization);
  table.Add("LayerNormalization", LayerNormalization);
  table.Add("LpNormalization", LpNormalization);
  table.Add("LRN", Lrn);
  table.Add("MeanVarianceNormalization", MeanVarianceNormalization);
  table.Add("RMSNormalization", RmsNormalization);
}

}  // namespace assay::llvm_cpu
