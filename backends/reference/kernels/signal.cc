// Fourier transforms, by their defining sums, and what goes with them.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"

namespace assay::reference {
namespace {

// The angle of so many turns, in more than double precision.
long double Angle(int64_t numerator, int64_t denominator) {
  return 2 * std::numbers::pi_v<long double> * numerator / denominator;
}

// From [..., n, 1 or 2] to [..., bins, 2]. The signal is cut, or padded with zeros, to `length`.
Array Fourier(const Array& x, int64_t length, int64_t bins, bool inverse) {
  const int64_t parts = x.dim(-1);
  Require(parts == 1 || parts == 2, "the last axis of ", x, " is neither real nor complex");
  Array y(x.dtype(), Joined(SubDims(x.dims(), 0, x.rank() - 2), {bins, 2}));
  std::vector<double> cosines(length);
  std::vector<double> sines(length);
  for (int64_t i = 0; i < length; ++i) {
    cosines[i] = static_cast<double>(std::cos(Angle(i, length)));
    sines[i] = static_cast<double>(std::sin(Angle(inverse ? i : -i, length)));
  }
  const int64_t given = x.dim(-2);
  const double divisor = inverse ? static_cast<double>(length) : 1;
  for (int64_t i = 0; i < y.size() / 2; ++i) {
    const auto signal = x.reals().subspan(i / bins * given * parts);
    double real = 0;
    double imaginary = 0;
    for (int64_t n = 0, turn = 0; n < std::min(given, length); ++n) {
      const double a = signal[n * parts];
      const double b = parts == 2 ? signal[n * parts + 1] : 0;
      real += a * cosines[turn] - b * sines[turn];
      imaginary += a * sines[turn] + b * cosines[turn];
      turn = (turn + i % bins) % length;
    }
    y.mutable_reals()[2 * i] = real / divisor;
    y.mutable_reals()[2 * i + 1] = imaginary / divisor;
  }
  return y;
}

// The real signal of a one-sided spectrum. Each bin that has a mirror image counts twice.
Array InverseOfHalf(const Array& x, int64_t length) {
  const int axis = x.rank() - 2;
  const int64_t bins = std::min(x.dim(axis), length / 2 + 1);
  Array counts(x.dtype(), {bins, 1});
  for (int64_t k = 0; k < bins; ++k) counts.SetNumber(k, k == 0 || 2 * k == length ? 1 : 2);
  const Array y = Fourier(Multiply(TakeAlong(x, axis, Iota(bins)), counts), length, length, true);
  return TakeAlong(y, axis + 1, {0});
}

Results Dft(const Call& call) {
  const int rank = call[0].rank();
  const int axis = Axis(call.Has(2) ? call[2].OnlyInt() : call.Int("axis", -2), rank);
  Require(axis < rank - 1, "the axis is that of the real and imaginary parts");
  const Array x = MoveAxis(call[0], axis, rank - 2);
  const bool inverse = call.Flag("inverse");
  const bool onesided = call.Flag("onesided");
  const int64_t natural = onesided && inverse ? 2 * (x.dim(-2) - 1) : x.dim(-2);
  const int64_t length = call.Has(1) ? call[1].OnlyInt() : natural;
  Require(length > 0, "the length is ", length);
  const Array y = onesided && inverse
                      ? InverseOfHalf(x, length)
                      : Fourier(x, length, onesided ? length / 2 + 1 : length, inverse);
  return MoveAxis(y, rank - 2, axis);
}

Results Stft(const Call& call) {
  const Array& signal = call[0];
  RequireRank(signal, 3, "the signal");
  const int64_t step = call[1].OnlyInt();
  const int64_t natural = call.Has(2) ? call[2].size() : signal.dim(1);
  const int64_t length = call.Has(3) ? call[3].OnlyInt() : natural;
  Require(step > 0 && length > 0 && length <= signal.dim(1), "frames of ", length, " every ", step,
          " do not fit ", signal);
  const int64_t count = (signal.dim(1) - length) / step + 1;
  Array frames = TakeAlong(signal, 1, StridedOffsets({count, length}, {step, 1}))
                     .Reshaped({signal.dim(0), count, length, signal.dim(2)});
  if (call.Has(2)) frames = Multiply(frames, call[2].Reshaped({length, 1}));
  return Fourier(frames, length, call.Flag("onesided") ? length / 2 + 1 : length, false);
}

// a0 - a1 cos(x) + a2 cos(2x). The function bodies have these constants only in float32.
Array CosineWindow(const Call& call, long double a0, long double a1, long double a2) {
  const int64_t size = call[0].OnlyInt();
  Array y(call.ElementType("output_datatype"), {size});
  for (int64_t n = 0; n < size; ++n) {
    const long double x = Angle(n, call.Flag("periodic") ? size : size - 1);
    y.SetNumber(n, static_cast<double>(a0 - a1 * std::cos(x) + a2 * std::cos(2 * x)));
  }
  return y;
}

Results HannWindow(const Call& call) { return CosineWindow(call, 0.5, 0.5, 0); }
Results HammingWindow(const Call& call) { return CosineWindow(call, 25.0L / 46, 21.0L / 46, 0); }
Results BlackmanWindow(const Call& call) { return CosineWindow(call, 0.42L, 0.5, 0.08L); }

// The text leaves the corners of the triangles open. In ONNX's example they are whole bins, from
// steps of equal size in mel.
Results MelWeightMatrix(const Call& call) {
  const int64_t bands = call[0].OnlyInt();
  const int64_t length = call[1].OnlyInt();
  Require(call[2].OnlyNumber() > 0, "sample_rate is not positive");
  const auto mel = [&](size_t input) {
    return 2595 * std::log10(1 + call[input].OnlyNumber() / 700);
  };
  const auto corner = [&](int64_t i) {
    const long double point = mel(3) + i * (mel(4) - mel(3)) / (bands + 2);
    const long double hertz = 700 * (std::pow(10.0L, point / 2595) - 1);
    return std::floor((length + 1.0L) * hertz / call[2].OnlyNumber());
  };
  Array y(call.ElementType("output_datatype"), {length / 2 + 1, bands});
  for (int64_t band = 0; band < bands && y.size() > 0; ++band) {
    const long double low = corner(band);
    const long double peak = corner(band + 1);
    const long double high = corner(band + 2);
    for (int64_t bin = 0; bin < y.dim(0); ++bin) {
      const long double slope =
          bin < peak ? (bin - low) / (peak - low) : (high - bin) / (high - peak);
      y.SetNumber(bin * bands + band, bin == peak ? 1 : std::max(slope, 0.0L));
    }
  }
  return y;
}

constexpr Kernel kSignalKernels[] = {
    {"BlackmanWindow", BlackmanWindow},   {"DFT", Dft},
    {"HammingWindow", HammingWindow},     {"HannWindow", HannWindow},
    {"MelWeightMatrix", MelWeightMatrix}, {"STFT", Stft},
};

}  // namespace

std::span<const Kernel> SignalKernels() { return kSignalKernels; }

}  // namespace assay::reference
