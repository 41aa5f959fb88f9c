#include "assay/operator/error_bound.h"

#include <algorithm>
#include <utility>

namespace assay::operators {

ErrorBound Moves(const NodeValues&) {
  return {.kind = ErrorBound::kExact, .form = ErrorBound::kMonotone};
}
ErrorBound MovesByValue(const NodeValues&) { return {.kind = ErrorBound::kExact}; }
ErrorBound Converts(const NodeValues&) {
  return {.kind = ErrorBound::kExact, .form = ErrorBound::kElementWise, .converts = true};
}
ErrorBound ExactAndOscillating(const NodeValues&) {
  return {.kind = ErrorBound::kExact, .oscillates = true};
}
ErrorBound Exact(const NodeValues&) { return {.kind = ErrorBound::kExact}; }
ErrorBound OneRounding(const NodeValues&) {
  return {.kind = ErrorBound::kRounded, .form = ErrorBound::kElementWise};
}
ErrorBound LibraryFunction(const NodeValues&) { return FunctionOf(1); }
ErrorBound ByFunctionBody(const NodeValues&) {
  return {.kind = ErrorBound::kExact, .form = ErrorBound::kFunctionBody};
}

ErrorBound RequantizedProduct(const NodeValues&) {
  return {.form = ErrorBound::kQuantization, .relative = kLibraryError, .has_matrix_product = true};
}

ErrorBound IntegerProduct(const NodeValues&) {
  return {.kind = ErrorBound::kExact, .has_matrix_product = true};
}

ErrorBound ArithmeticOn(double terms) { return {.terms = std::max(terms, 1.0), .relative = 1}; }

ErrorBound FunctionOf(double terms) {
  return {.terms = std::max(terms, 1.0), .relative = kLibraryError};
}

ErrorBound SumOfProducts(double terms) {
  ErrorBound bound = WithForm(ErrorBound::kProduct, ArithmeticOn(terms));
  bound.has_matrix_product = true;
  return bound;
}

ErrorBound WithForm(ErrorBound::Form form, ErrorBound bound, Dims axes) {
  bound.form = form;
  bound.axes = std::move(axes);
  return bound;
}

Dims AxesFrom(const NodeValues& values, int64_t axis) {
  const int rank = values[0].rank();
  Dims axes;
  for (axis = std::max<int64_t>(axis < 0 ? axis + rank : axis, 0); axis < rank; ++axis)
    axes.push_back(axis);
  return axes;
}

}  // namespace assay::operators
