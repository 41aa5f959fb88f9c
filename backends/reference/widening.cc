#include "assay/backends/reference/widening.h"

#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace assay::reference {
namespace {

// Returns how many it has converted, which may leave a few.
[[gnu::target("avx,f16c")]] int64_t WidenHalves(const uint16_t* from, int64_t count, double* to) {
  int64_t done = 0;
  for (; done + 4 <= count; done += 4) {
    const __m128i four = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from + done));
    _mm256_storeu_pd(to + done, _mm256_cvtps_pd(_mm_cvtph_ps(four)));
  }
  return done;
}

}  // namespace

void WidenFloats(const Tensor& tensor, int64_t from, int64_t count, double* to) {
  int64_t done = 0;
  if (tensor.dtype() == DType::kFloat32) {
    std::copy_n(tensor.elements<float>().data() + from, count, to);
    return;
  }
  if (tensor.dtype() == DType::kBFloat16) {
    const uint16_t* bits = tensor.elements<uint16_t>().data() + from;
    for (; done < count; ++done) to[done] = std::bit_cast<float>(uint32_t{bits[done]} << 16);
  } else if (tensor.dtype() == DType::kFloat16 && __builtin_cpu_supports("f16c")) {
    done = WidenHalves(tensor.elements<uint16_t>().data() + from, count, to);
  }
  for (; done < count; ++done) to[done] = tensor.GetDouble(from + done);
}

void TakeAbsolutes(std::span<double> numbers) {
  for (double& number : numbers) number = std::fabs(number);
}

void TakeSquares(std::span<double> numbers) {
  for (double& number : numbers) number *= number;
}

}  // namespace assay::reference
