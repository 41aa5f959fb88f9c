// How far a correct implementation of an operator may be from the exact result.
#ifndef ASSAY_OPERATOR_ERROR_BOUND_H_
#define ASSAY_OPERATOR_ERROR_BOUND_H_

#include <cstddef>
#include <cstdint>

#include "assay/operator/node_values.h"

namespace assay::operators {

// The bound for one node on given inputs.
struct ErrorBound {
  enum Kind {
    kExact,        // The node moves, selects or compares.
    kRounded,      // The node is one IEEE operation, which rounds once and correctly.
    kApproximate,  // The node acts as if its inputs and its results were each a little off.
  };

  Kind kind = kApproximate;

  // This many terms go into one result. An upper estimate will do, because the error grows about
  // as its square root.
  double terms = 1;
  // This share of the terms' errors may add up in step, as it does when the terms are all alike.
  double in_step = 1.0 / 32;

  // The next four count units of roundoff of the type that the operator works in.
  // This error is relative to each result.
  double relative = 0;
  // This error is absolute. The usual formulas cancel near a result of zero, but give zero exactly.
  double absolute = 0;
  // This error is relative to the largest result.
  double of_largest = 0;
  // This error is absolute, and also applies to a result of zero.
  double even_at_zero = 0;

  // If this exceeds 1, the result is that root of a sum of such powers, which may underflow.
  double root = 1;
  // ONNX defines the operator with a step or a constant in float32, whatever its own type is.
  bool has_float32_step = false;
  // A variance, computed as ONNX defines it, keeps no digit and may come out negative.
  bool loses_variance = false;
  bool never_negative = false;
  // The result is exact unless its type is narrower than the input's.
  bool converts = false;
  // The inputs from this one on decide shapes, and are taken as they are.
  size_t data_inputs = SIZE_MAX;
};

using BoundFunction = ErrorBound (*)(const NodeValues& values);

// Vector math libraries promise 1 to 4 units in the last place, each of which is up to two units of
// roundoff.
inline constexpr double kLibraryError = 8;

// Many records name one of the following bounds.

// The operator moves, selects or makes up elements, or changes only their signs or fractions.
ErrorBound Moves(const NodeValues& values);
// The operator gives each element another type.
ErrorBound Converts(const NodeValues& values);
// The results are truth values, bits or strings, and the inputs are taken as they are.
ErrorBound Exact(const NodeValues& values);
ErrorBound OneRounding(const NodeValues& values);
// The operator is one call of a math library for each element.
ErrorBound LibraryFunction(const NodeValues& values);
// A run that rounds computes the operator's function body in the place of its kernel. Each node of
// the body then has its own bound, and the operator adds nothing.
ErrorBound ByFunctionBody(const NodeValues& values);

// Other bounds start from one of these two.

// Each result takes this many terms, and only additions, products, quotients and square roots.
ErrorBound ArithmeticOn(double terms);
// Each result takes this many terms, and library functions.
ErrorBound FunctionOf(double terms);

}  // namespace assay::operators

#endif  // ASSAY_OPERATOR_ERROR_BOUND_H_
