// Public: seeded randomness that is the same with every standard library.
#ifndef ASSAY_BASE_RANDOM_H_
#define ASSAY_BASE_RANDOM_H_

#include <cstdint>
#include <string_view>

namespace assay {

// A seed for one named part of the work. It depends on nothing else, so not on the order of work.
uint64_t DeriveSeed(uint64_t seed, std::string_view name);

// SplitMix64.
class Rng {
 public:
  explicit Rng(uint64_t seed) : state_(seed) {}

  uint64_t Next();
  // From low to high, both included.
  int64_t Int(int64_t low, int64_t high);
  // From low up to high.
  double Uniform(double low, double high);

 private:
  uint64_t state_;
};

}  // namespace assay

#endif  // ASSAY_BASE_RANDOM_H_
