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

  // The form says which formula takes the ranges of the inputs to the range of each result.
  enum Form {
    kNoFormula,      // Runs that round in different ways have to show the range.
    kElementWise,    // Each result is a function of one element of each input.
    kMonotone,       // No result falls when an element of the data rises.
    kSum,            // Each result is a sum, or a mean, of elements.
    kProduct,        // Each result is a sum of products, perhaps with a bias.
    kSoftmax,        // This includes its logarithm.
    kNormalization,  // Each row is scaled by its own variance.
    kStoredNormalization,
    kQuantization,
    kExtremeIndex,
    kTopK,
    kFunctionBody,
  };

  Kind kind = kApproximate;
  Form form = kNoFormula;
  // A row is what goes into one sum. Without axes, it is `terms` elements that follow each other.
  Dims axes;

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

  // Fast convolutions mix the terms of nearby results. This error, in the same units, is relative
  // to the largest sum of absolute terms among those.
  double of_neighbours = 0;

  // If this is not 0, the terms are the absolute values of the elements to this power.
  double power = 0;
  // If this exceeds 1, the result is that root of a sum of such powers, which may underflow.
  double root = 1;
  // ONNX defines the operator with a step or a constant in float32, whatever its own type is.
  bool has_float32_step = false;
  // A variance, computed as ONNX defines it, keeps no digit and may come out negative.
  bool loses_variance = false;
  bool never_negative = false;
  // ONNX leaves a choice among a few results to the backend.
  bool has_choices = false;
  // The usual formulas scale or shift the input first, which rounds it.
  bool rounds_inputs = true;
  // The function has a smooth maximum or minimum away from zero.
  bool turns = false;
  // The function jumps up and down, so its values at the ends of a range do not bound it.
  bool oscillates = false;
  // The sum is divided by the number of its terms, or the row's mean is subtracted.
  bool takes_mean = false;
  // Partial sums may be kept in the type of the result, even if that has 16 bits.
  bool has_narrow_sums = false;
  bool has_matrix_product = false;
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
// As Moves, but the values of the elements decide the places or the number of the results.
ErrorBound MovesByValue(const NodeValues& values);
// The operator gives each element another type.
ErrorBound Converts(const NodeValues& values);
// The results are truth values, bits or strings, and the inputs are taken as they are.
ErrorBound Exact(const NodeValues& values);
// As Exact, for a function that oscillates, as one of bits does.
ErrorBound ExactAndOscillating(const NodeValues& values);
ErrorBound OneRounding(const NodeValues& values);
// The operator is one call of a math library for each element.
ErrorBound LibraryFunction(const NodeValues& values);
// A run that rounds computes the operator's function body in the place of its kernel. Each node of
// the body then has its own bound, and the operator adds nothing.
ErrorBound ByFunctionBody(const NodeValues& values);

// These two are products of quantised matrices or convolutions, with and without a scale for the
// result.
ErrorBound RequantizedProduct(const NodeValues& values);
ErrorBound IntegerProduct(const NodeValues& values);

// Other bounds start from one of these.

// Each result takes this many terms, and only additions, products, quotients and square roots.
ErrorBound ArithmeticOn(double terms);
// Each result takes this many terms, and library functions.
ErrorBound FunctionOf(double terms);
// Each result is the sum of this many products.
ErrorBound SumOfProducts(double terms);

ErrorBound WithForm(ErrorBound::Form form, ErrorBound bound, Dims axes = {});
// Returns the axes of the first input from this one to the last. A negative one counts backwards.
Dims AxesFrom(const NodeValues& values, int64_t axis);

}  // namespace assay::operators

#endif  // ASSAY_OPERATOR_ERROR_BOUND_H_
