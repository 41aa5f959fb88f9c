// Fourier transforms, as plain sums in doubles. The last axis holds the parts of a number.
#include <numbers>

#include "assay/backends/llvm_cpu/lower/lowerings.h"

namespace assay::llvm_cpu {
namespace {

// Row k is the cosine and the sine of k / n of a turn.
Array RootsOfUnity(Op& op, int64_t n) {
  return op.Map(DType::kFloat64, {n, 2}, [&](const Index& i) {
    const Expr angle = ToDouble(i[0]) * (2 * std::numbers::pi) / n;
    return Select(i[1] == 0, Call("cos", {angle}), Call("sin", {angle}));
  });
}

// A part of an element of the signal, which is real if it has only one.
Expr PartOf(const Array& x, const Index& position, int part) {
  Expect(x.dim(-1) == 1 || x.dim(-1) == 2, "shape ", x.dims(),
         " is not of real or complex numbers");
  return part < x.dim(-1) ? ToDouble(x(With(position, -1, part))) : 0.0;
}

// One part of one frequency. The signal gives a part of an element, for `length` of them.
Expr Transform(const Array& roots, int64_t length, bool inverse, const Expr& frequency,
               const Expr& part,
               const std::function<Expr(const Expr& position, int part)>& signal) {
  return Sum(DType::kFloat64, {length}, [&](const Index& k) {
    const Expr turn = k[0] * frequency % roots.dim(0);
    const Expr cosine = roots({turn, 0});
    const Expr sine = inverse ? roots({turn, 1}) : -roots({turn, 1});
    const Expr real = signal(k[0], 0);
    const Expr imaginary = signal(k[0], 1);
    return Select(part == 0, real * cosine - imaginary * sine, real * sine + imaginary * cosine);
  });
}

Outputs Dft(Op& op) {
  const Array& x = op.In(0);
  const int axis = NormalizeAxis(op.opset() < 20 ? op.Int("axis", 1)
                                 : op.Has(2)     ? op.KnownInt(2)
                                                 : -2,
                                 x.rank());
  const bool inverse = op.Flag("inverse");
  const bool onesided = op.Flag("onesided");
  // From half of a spectrum to a real signal.
  const bool mirrored = inverse && onesided;
  const int64_t n = op.Has(1) ? op.KnownInt(1) : mirrored ? 2 * (x.dim(axis) - 1) : x.dim(axis);
  Expect(n > 0 && axis < x.rank() - 1, "cannot transform ", n, " elements along axis ", axis);
  const Array roots = RootsOfUnity(op, n);
  const Dims dims =
      With(With(x.dims(), axis, onesided && !inverse ? n / 2 + 1 : n), -1, mirrored ? 1 : 2);
  return op.Map(x.dtype(), dims, [&](const Index& i) {
    const auto signal = [&](const Expr& k, int part) {
      const Expr value = PartOf(x, With(i, axis, k), part);
      return mirrored ? Select(k == 0 || 2 * k == n, value, 2 * value) : value;
    };
    const int64_t length = std::min(x.dim(axis), mirrored ? n / 2 + 1 : n);
    const Expr sum = Transform(roots, length, inverse, i[axis], i.back(), signal);
    return inverse ? sum / n : sum;
  });
}

Outputs Stft(Op& op) {
  const Array& x = op.In(0);
  const int64_t hop = op.KnownInt(1);
  const int64_t n = op.Has(3) ? op.KnownInt(3) : op.Has(2) ? op.In(2).size() : x.dim(1);
  Expect(hop > 0 && n > 0 && n <= x.dim(1), "frames of ", n, " every ", hop, " do not fit ",
         x.dims());
  if (op.Has(2)) ExpectDims(op.In(2), {n});
  const Array roots = RootsOfUnity(op, n);
  const Dims dims = {x.dim(0), (x.dim(1) - n) / hop + 1, op.Flag("onesided", true) ? n / 2 + 1 : n,
                     2};
  return op.Map(x.dtype(), dims, [&](const Index& i) {
    return Transform(roots, n, /*inverse=*/false, i[2], i[3], [&](const Expr& k, int part) {
      const Expr value = PartOf(x, {i[0], i[1] * hop + k, 0}, part);
      return op.Has(2) ? value * ToDouble(op.In(2)({k})) : value;
    });
  });
}

// Triangles whose corners are evenly spaced in mels, and rounded down to bins of the spectrum.
Outputs MelWeightMatrix(Op& op) {
  const Dims sizes = {op.KnownInt(0), op.KnownInt(1)};
  const int64_t filters = Bounded(sizes)[0];
  const auto scalar = [&](size_t input) { return ToDouble(op.In(input).Flat(0)); };
  const auto mels = [](const Expr& hertz) { return 2595 * Call("log10", {1 + hertz / 700}); };
  const Array corners = op.Map(DType::kFloat64, {filters + 2}, [&](const Index& i) {
    const Expr step = (mels(scalar(4)) - mels(scalar(3))) / (filters + 2);
    const Expr hertz =
        700 * (Call("pow", {10, (ToDouble(i[0]) * step + mels(scalar(3))) / 2595}) - 1);
    return Floor((sizes[1] + 1) * hertz / scalar(2));
  });
  const DType dtype = op.TypeAttribute("output_datatype", DType::kFloat32);
  return op.Map(dtype, {sizes[1] / 2 + 1, filters}, [&](const Index& i) {
    const Expr bin = ToDouble(i[0]);
    const Expr peak = corners({i[1] + 1});
    const Expr foot = corners({Select(bin < peak, i[1], i[1] + 2)});
    return Select(bin == peak, 1, Select(foot == peak, 0, Max((bin - foot) / (peak - foot), 0)));
  });
}

}  // namespace

void AddSignal(LoweringTable& table) {
  table.Add("DFT", Dft);
  table.Add("MelWeightMatrix", MelWeightMatrix);
  table.Add("STFT", Stft);
}

}  // namespace assay::llvm_cpu
