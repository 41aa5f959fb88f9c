// The limits on what Assay reads and makes. docs/limits.md states them.
#ifndef ASSAY_BASE_LIMITS_H_
#define ASSAY_BASE_LIMITS_H_

#include <cstdint>
#include <string_view>

#include "assay/base/error.h"

namespace assay {

inline constexpr int kMostAxes = 64;
inline constexpr int64_t kMostTensorElements = int64_t{1} << 36;
// Of brackets in JSON and in ONNX's text syntax.
inline constexpr int kDeepestBrackets = 100;
// Of tables and lists.
inline constexpr int kDeepestToml = 16;

// The InvalidInput for any limit. `excess` is such as "more than 64 axes in a shape".
Error BeyondLimit(std::string_view excess);

void CheckRank(size_t rank);
// Before memory is taken for so many.
void CheckElements(int64_t count);

enum class Syntax { kJson, kOnnxText, kToml };

// Throws, naming the line, if the text is nested too deeply. The libraries that parse these, or
// copy or free what they have parsed, would overflow the stack. It finds no other fault.
void CheckNesting(std::string_view text, Syntax syntax);

}  // namespace assay

#endif  // ASSAY_BASE_LIMITS_H_
