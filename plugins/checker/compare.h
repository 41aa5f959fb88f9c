// Compares two values, and explains how they differ.
#ifndef ASSAY_CHECKER_COMPARE_H_
#define ASSAY_CHECKER_COMPARE_H_

#include <functional>
#include <optional>
#include <string>

#include "assay/ir/value.h"
#include "assay/plugin/components.h"

namespace assay {

// The tolerance for one expected tensor of floats.
using ToleranceRule = std::function<Tolerance(const Tensor& expected)>;

// Nothing if they agree. Kind, length, element type and shape must be the same, and integers,
// bools and strings equal. NaN agrees only with NaN, and an infinity only with itself.
std::optional<std::string> FindMismatch(const Value& expected, const Value& actual,
                                        const ToleranceRule& rule);

// "[1,0,2]", from a row-major index.
std::string Coordinates(int64_t index, const Dims& dims);

// For an expected tensor that was computed in double and rounded once, while a backend rounds at
// every step: ONNX's defaults, or what the type's precision needs if that is more.
Tolerance OracleTolerance(const Tensor& expected);

// ONNX's defaults, with one unit in the last place of a typical element as the absolute part.
Tolerance LastPlaceTolerance(const Tensor& expected);

}  // namespace assay

#endif  // ASSAY_CHECKER_COMPARE_H_
