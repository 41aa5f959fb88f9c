// Compares two values, and explains how they differ.
#ifndef ASSAY_CHECKER_COMPARE_H_
#define ASSAY_CHECKER_COMPARE_H_

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/ir/value.h"
#include "assay/plugin/components.h"

namespace assay {

struct Miss {
  int64_t index;
  double error;
  double allowed;

  double severity() const { return allowed > 0 ? error / allowed : error; }
};

// Counts misses, and keeps the worst; the first among equals.
struct Misses {
  int64_t count = 0;
  std::vector<Miss> worst;

  void Add(const Miss& miss);
};

// How many there are, and the worst. It ends in "compared ", for the caller to say how.
std::string DescribeMisses(const Misses& misses, const Tensor& expected, const Tensor& actual);

// Holds every 64-bit integer.
long double NumberAt(const Tensor& tensor, int64_t index);

inline bool SameNumber(long double a, long double b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

// Returns the tensors in a value, with complex numbers as their parts.
std::vector<Tensor> TensorsOf(const Value& value);

// Returns whether two values have the same kind, length, element types and shapes.
bool SameForm(const Value& a, const Value& b);

// The median size of the elements that are finite and not zero. Unlike a mean, it does not let a
// few huge elements excuse the others.
double TypicalSize(const Tensor& tensor);
// Three quarters of those elements are no larger than this.
double UpperQuartileSize(const Tensor& tensor);

// Returns an inconclusive verdict if too many of a tensor's elements, or any NaN, pass only because
// their bounds say nothing.
std::optional<Verdict> DoubtAboutWideBounds(int64_t unjudged, int64_t nans, int64_t size);

// The tolerance for one expected tensor of floats.
using ToleranceRule = std::function<Tolerance(const Tensor& expected)>;

// Nothing if they agree. Kind, length, element type and shape must be the same, and integers,
// bools and strings equal. NaN agrees only with NaN, and an infinity only with itself.
std::optional<std::string> FindMismatch(const Value& expected, const Value& actual,
                                        const ToleranceRule& rule);

// "[1,0,2]", from a row-major index.
std::string Coordinates(int64_t index, const Dims& dims);

// For an oracle that cannot say how far a backend may stray: ONNX's defaults, or what the type's
// precision needs if that is more.
Tolerance OracleTolerance(const Tensor& expected);

}  // namespace assay

#endif  // ASSAY_CHECKER_COMPARE_H_
