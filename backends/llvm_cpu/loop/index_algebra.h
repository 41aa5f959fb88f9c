// The algebra of int64 expressions. It keeps indices in a canonical affine form and knows their
// ranges, which is what removes needless clamps, and the divisions that fusion introduces.
// Users' int64 data passes through it too, so each rule holds under wrap-around.
#ifndef ASSAY_BACKENDS_LLVM_CPU_LOOP_INDEX_ALGEBRA_H_
#define ASSAY_BACKENDS_LLVM_CPU_LOOP_INDEX_ALGEBRA_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "assay/backends/llvm_cpu/loop/expr.h"

namespace assay::llvm_cpu {

// offset + the sum of scales[i] * terms[i].
Expr Affine(const std::vector<Expr>& terms, const std::vector<int64_t>& scales, int64_t offset);

// A simpler form of a binary operation on int64 operands, if there is one.
std::optional<Expr> SimplifyIndex(Opcode opcode, const Expr& a, const Expr& b);

// Of an int64 node, from the ranges of its arguments.
Interval InferRange(const ExprNode& node);

// How much `index` grows with each step of `variable`, if that is always the same.
std::optional<int64_t> StrideOf(const Expr& index, const Expr& variable);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_LOOP_INDEX_ALGEBRA_H_
