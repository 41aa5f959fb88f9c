#include "assay/operator/error_bound.h"

#include <algorithm>

namespace assay::operators {

ErrorBound Moves(const NodeValues&) { return {.kind = ErrorBound::kExact}; }
ErrorBound Converts(const NodeValues&) { return {.kind = ErrorBound::kExact, .converts = true}; }
ErrorBound Exact(const NodeValues&) { return {.kind = ErrorBound::kExact}; }
ErrorBound OneRounding(const NodeValues&) { return {.kind = ErrorBound::kRounded}; }
ErrorBound LibraryFunction(const NodeValues&) { return FunctionOf(1); }
ErrorBound ByFunctionBody(const NodeValues&) { return {.kind = ErrorBound::kExact}; }

ErrorBound ArithmeticOn(double terms) { return {.terms = std::max(terms, 1.0), .relative = 1}; }

ErrorBound FunctionOf(double terms) {
  return {.terms = std::max(terms, 1.0), .relative = kLibraryError};
}

}  // namespace assay::operators
