// Public: what the elements of a faked tensor are drawn from.
#ifndef ASSAY_FAKER_DISTRIBUTION_H_
#define ASSAY_FAKER_DISTRIBUTION_H_

namespace assay {

struct Distribution {
  enum Kind { kSmall, kUniform, kNormal, kIota, kConstant, kEdges };

  // By default floats from -1 to 1, integers up to 9 either way, and short words.
  Kind kind = kSmall;
  double first = 0;
  double second = 0;
};

// Integers include `high`.
inline Distribution Uniform(double low, double high) { return {Distribution::kUniform, low, high}; }
inline Distribution Normal(double mean = 0, double deviation = 1) {
  return {Distribution::kNormal, mean, deviation};
}
inline Distribution Iota(double start = 0, double step = 1) {
  return {Distribution::kIota, start, step};
}
inline Distribution Filled(double number) { return {Distribution::kConstant, number}; }
// The type's zeros, ones, extremes, infinities and NaN: each in turn, and then at random.
inline Distribution EdgeValues() { return {Distribution::kEdges}; }

}  // namespace assay

#endif  // ASSAY_FAKER_DISTRIBUTION_H_
