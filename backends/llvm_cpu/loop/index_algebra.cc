#include "assay/backends/llvm_cpu/loop/index_algebra.h"

#include <algorithm>
#include <utility>

namespace assay::llvm_cpu {
namespace {

int64_t WrappingAdd(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

int64_t WrappingMul(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

// A sum under construction. Its terms are distinct, and none is a constant or a sum.
struct Linear {
  std::vector<Expr> terms;
  std::vector<int64_t> scales;
  int64_t offset = 0;

  void Add(const Expr& term, int64_t scale) {
    if (term->opcode == Opcode::kConstant || term->opcode == Opcode::kAffine) {
      offset = WrappingAdd(offset, WrappingMul(term->integer, scale));
      for (size_t i = 0; i < term->args.size(); ++i) {
        Add(term->args[i], WrappingMul(term->scales[i], scale));
      }
      return;
    }
    size_t i = 0;
    while (i < terms.size() && !Same(terms[i], term)) ++i;
    if (i == terms.size()) {
      terms.push_back(term);
      scales.push_back(0);
    }
    scales[i] = WrappingAdd(scales[i], scale);
    if (scales[i] == 0) Erase(i);
  }

  void Erase(size_t i) {
    terms.erase(terms.begin() + i);
    scales.erase(scales.begin() + i);
  }

  // Turns one (x / c) * c + x % c into x.
  bool Recombine() {
    for (size_t r = 0; r < terms.size(); ++r) {
      const Expr remainder = terms[r];
      if (remainder->opcode != Opcode::kRem) continue;
      const int64_t divisor = remainder->args[1].AsInt().value_or(0);
      for (size_t q = 0; q < terms.size() && divisor > 0; ++q) {
        const Expr& quotient = terms[q];
        if (quotient->opcode != Opcode::kDiv || quotient->args[1].AsInt() != divisor ||
            scales[q] != WrappingMul(scales[r], divisor) ||
            !Same(quotient->args[0], remainder->args[0])) {
          continue;
        }
        const int64_t scale = scales[r];
        Erase(std::max(q, r));
        Erase(std::min(q, r));
        Add(remainder->args[0], scale);
        return true;
      }
    }
    return false;
  }

  Expr Finish() {
    while (Recombine()) {
    }
    if (terms.empty()) return IntConstant(DType::kInt64, offset);
    if (terms.size() == 1 && scales[0] == 1 && offset == 0) return terms[0];
    return Expr(ExprNode{.opcode = Opcode::kAffine,
                         .type = DType::kInt64,
                         .args = terms,
                         .integer = offset,
                         .scales = scales});
  }
};

// Splits a dividend that is never negative into whole multiples of the divisor and a rest.
std::optional<Expr> SimplifyDivision(Opcode opcode, const Expr& dividend, int64_t divisor) {
  const bool quotient = opcode == Opcode::kDiv;
  if (divisor > 0 && dividend.AsInt()) {
    return IntConstant(DType::kInt64,
                       quotient ? dividend->integer / divisor : dividend->integer % divisor);
  }
  if (divisor == 1) return quotient ? dividend : IntConstant(DType::kInt64, 0);
  if (divisor <= 0 || dividend->range.low < 0) return std::nullopt;
  Linear all;
  all.Add(dividend, 1);
  Linear whole;
  Linear rest{.offset = all.offset};
  for (size_t i = 0; i < all.terms.size(); ++i) {
    if (all.scales[i] % divisor == 0) {
      whole.Add(all.terms[i], all.scales[i] / divisor);
    } else {
      rest.Add(all.terms[i], all.scales[i]);
    }
  }
  const int64_t low = rest.Finish()->range.low;
  if (low < 0) return std::nullopt;
  whole.offset = low / divisor;
  rest.offset = WrappingAdd(rest.offset, -(whole.offset * divisor));
  Expr part = rest.Finish();
  if (part->range.high >= divisor) {
    part = Expr(ExprNode{.opcode = opcode, .type = DType::kInt64, .args = {part, divisor}});
    return quotient ? whole.Finish() + part : part;
  }
  return quotient ? whole.Finish() : part;
}

std::optional<Interval> Product(Interval a, Interval b) {
  Interval product{.low = Interval().high, .high = Interval().low};
  for (const int64_t x : {a.low, a.high}) {
    for (const int64_t y : {b.low, b.high}) {
      int64_t corner = 0;
      if (__builtin_mul_overflow(x, y, &corner)) return std::nullopt;
      product = {std::min(product.low, corner), std::max(product.high, corner)};
    }
  }
  return product;
}

Interval AffineRange(const ExprNode& node) {
  Interval sum{node.integer, node.integer};
  for (size_t i = 0; i < node.args.size(); ++i) {
    const auto term = Product(node.args[i]->range, {node.scales[i], node.scales[i]});
    if (!term || __builtin_add_overflow(sum.low, term->low, &sum.low) ||
        __builtin_add_overflow(sum.high, term->high, &sum.high)) {
      return {};
    }
  }
  return sum;
}

}  // namespace

Expr Affine(const std::vector<Expr>& terms, const std::vector<int64_t>& scales, int64_t offset) {
  Linear sum{.offset = offset};
  for (size_t i = 0; i < terms.size(); ++i) sum.Add(terms[i], scales[i]);
  return sum.Finish();
}

std::optional<Expr> SimplifyIndex(Opcode opcode, const Expr& a, const Expr& b) {
  const Interval x = a->range;
  const Interval y = b->range;
  switch (opcode) {
    case Opcode::kAdd:
      return Affine({a, b}, {1, 1}, 0);
    case Opcode::kSub:
      return Affine({a, b}, {1, -1}, 0);
    case Opcode::kMul:
      if (a.AsInt()) return Affine({b}, {a->integer}, 0);
      if (b.AsInt()) return Affine({a}, {b->integer}, 0);
      break;
    case Opcode::kDiv:
    case Opcode::kRem:
      if (b.AsInt()) return SimplifyDivision(opcode, a, b->integer);
      break;
    case Opcode::kMin:
    case Opcode::kMax:
      if (x.high <= y.low) return opcode == Opcode::kMin ? a : b;
      if (y.high <= x.low) return opcode == Opcode::kMin ? b : a;
      break;
    case Opcode::kLess:
      if (x.high < y.low || x.low >= y.high) return Bool(x.high < y.low);
      break;
    case Opcode::kLessEqual:
      if (x.high <= y.low || x.low > y.high) return Bool(x.high <= y.low);
      break;
    case Opcode::kEqual:
      if (x.high < y.low || y.high < x.low) return Bool(false);
      if (Same(a, b)) return Bool(true);
      break;
    default:
      break;
  }
  return std::nullopt;
}

Interval InferRange(const ExprNode& node) {
  if (node.opcode == Opcode::kVariable) return node.range;
  if (node.opcode == Opcode::kConstant || node.opcode == Opcode::kAffine) return AffineRange(node);
  if (node.args.size() < 2) return {};
  const Interval a = node.args[node.args.size() - 2]->range;
  const Interval b = node.args.back()->range;
  switch (node.opcode) {
    case Opcode::kMul:
      return Product(a, b).value_or(Interval());
    case Opcode::kDiv:
      return a.low >= 0 && b.low > 0 ? Interval{a.low / b.high, a.high / b.low} : Interval();
    case Opcode::kRem:
      return b.low > 0 ? Interval{a.low >= 0 ? 0 : 1 - b.high, b.high - 1} : Interval();
    case Opcode::kMin:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Opcode::kMax:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Opcode::kSelect:
    case Opcode::kFold:
      return {std::min(a.low, b.low), std::max(a.high, b.high)};
    default:
      return {};
  }
}

std::optional<int64_t> StrideOf(const Expr& index, const Expr& variable) {
  Linear sum;
  sum.Add(index, 1);
  int64_t stride = 0;
  for (size_t i = 0; i < sum.terms.size(); ++i) {
    if (sum.terms[i].get() == variable.get()) {
      stride = sum.scales[i];
    } else if (sum.terms[i].DependsOn(variable)) {
      return std::nullopt;
    }
  }
  return stride;
}

}  // namespace assay::llvm_cpu
