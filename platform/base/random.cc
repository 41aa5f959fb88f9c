#include "assay/base/random.h"

#include "assay/base/error.h"

namespace assay {

uint64_t DeriveSeed(uint64_t seed, std::string_view name) {
  uint64_t state = Rng(seed).Next();
  for (const unsigned char byte : name) state = Rng(state ^ byte).Next();
  return state;
}

uint64_t Rng::Next() {
  uint64_t bits = state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

int64_t Rng::Int(int64_t low, int64_t high) {
  if (low > high) throw InvalidInput("there is no integer from ", low, " to ", high);
  const __uint128_t count = __uint128_t{static_cast<uint64_t>(high) - low} + 1;
  return static_cast<int64_t>(low + static_cast<uint64_t>(count * Next() >> 64));
}

double Rng::Uniform(double low, double high) {
  return low + (high - low) * (static_cast<double>(Next() >> 11) * 0x1p-53);
}

}  // namespace assay
