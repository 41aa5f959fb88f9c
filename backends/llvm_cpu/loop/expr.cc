#include "assay/backends/llvm_cpu/loop/expr.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "assay/backends/llvm_cpu/loop/index_algebra.h"
#include "assay/base/error.h"

namespace assay::llvm_cpu {
namespace {

Expr Make(Opcode opcode, DType type, std::vector<Expr> args) {
  return Expr(ExprNode{.opcode = opcode, .type = type, .args = std::move(args)});
}

// Gives a literal the type of the other operand.
void Unify(Expr& a, Expr& b) {
  if (a.type() == b.type()) return;
  const auto adapts = [](const Expr& literal, const Expr& other) {
    return literal->literal && (IsFloat(other.type()) || !IsFloat(literal.type()));
  };
  if (adapts(a, b)) {
    a = Cast(b.type(), a);
  } else if (adapts(b, a)) {
    b = Cast(a.type(), b);
  } else {
    throw InvalidInput("operands of types ", a.type(), " and ", b.type(), " do not go together");
  }
}

bool Accepts(Opcode opcode, DType type) {
  switch (opcode) {
    case Opcode::kAnd:
    case Opcode::kOr:
    case Opcode::kXor:
    case Opcode::kShiftLeft:
    case Opcode::kShiftRight:
      return !IsFloat(type);
    default:
      return true;
  }
}

Expr Binary(Opcode opcode, Expr a, Expr b) {
  Unify(a, b);
  if (!Accepts(opcode, a.type())) throw InvalidInput("a bitwise operation on ", a.type());
  if (a.type() == DType::kInt64) {
    if (std::optional<Expr> simpler = SimplifyIndex(opcode, a, b)) return *simpler;
  }
  if (a.type() == DType::kBool && (opcode == Opcode::kAnd || opcode == Opcode::kOr)) {
    const int64_t neutral = opcode == Opcode::kAnd ? 1 : 0;
    if (a.AsInt()) return a->integer == neutral ? b : a;
    if (b.AsInt()) return b->integer == neutral ? a : b;
  }
  const bool compares =
      opcode == Opcode::kEqual || opcode == Opcode::kLess || opcode == Opcode::kLessEqual;
  return Make(opcode, compares ? DType::kBool : a.type(), {a, b});
}

bool SameToDepth(const Expr& a, const Expr& b, int depth) {
  if (a.get() == b.get()) return true;
  if (depth == 0 || a->opcode != b->opcode || a->opcode == Opcode::kVariable ||
      a->type != b->type || a->integer != b->integer || a->function != b->function ||
      std::bit_cast<uint64_t>(a->real) != std::bit_cast<uint64_t>(b->real) ||
      a->scales != b->scales || a->args.size() != b->args.size()) {
    return false;
  }
  for (size_t i = 0; i < a->args.size(); ++i) {
    if (!SameToDepth(a->args[i], b->args[i], depth - 1)) return false;
  }
  return true;
}

}  // namespace

Expr::Expr() = default;
Expr::Expr(const Expr& other) = default;
Expr::Expr(Expr&& other) noexcept = default;
Expr& Expr::operator=(const Expr& other) = default;
Expr& Expr::operator=(Expr&& other) noexcept = default;
Expr::~Expr() = default;

Expr::Expr(int literal) : Expr(int64_t{literal}) {}

Expr::Expr(int64_t literal)
    : Expr(ExprNode{.opcode = Opcode::kConstant,
                    .type = DType::kInt64,
                    .integer = literal,
                    .literal = true}) {}

Expr::Expr(double literal)
    : Expr(ExprNode{
          .opcode = Opcode::kConstant, .type = DType::kFloat64, .real = literal, .literal = true}) {
}

Expr::Expr(ExprNode node) {
  const auto made = std::make_shared<ExprNode>(std::move(node));
  if (made->type == DType::kInt64) made->range = InferRange(*made);
  std::vector<const ExprNode*>& free = made->free_variables;
  free.clear();
  if (made->opcode == Opcode::kVariable) free.push_back(made.get());
  for (const Expr& arg : made->args) {
    for (const ExprNode* variable : arg->free_variables) {
      if (std::ranges::find(free, variable) == free.end()) free.push_back(variable);
    }
  }
  if (made->opcode == Opcode::kFold) {
    std::erase(free, made->args[kCounter].get());
    std::erase(free, made->args[kAccumulator].get());
  }
  node_ = made;
}

DType Expr::type() const { return node_->type; }

std::optional<int64_t> Expr::AsInt() const {
  if (node_->opcode != Opcode::kConstant || IsFloat(type())) return std::nullopt;
  return node_->integer;
}

bool Expr::DependsOn(const Expr& variable) const {
  return std::ranges::find(node_->free_variables, variable.get()) != node_->free_variables.end();
}

Expr Constant(DType type, double value) {
  if (!IsFloat(type)) return IntConstant(type, static_cast<int64_t>(value));
  return Expr(ExprNode{.opcode = Opcode::kConstant, .type = type, .real = value});
}

Expr IntConstant(DType type, int64_t value) {
  if (IsFloat(type)) return Constant(type, static_cast<double>(value));
  if (type == DType::kBool) value = value != 0 ? 1 : 0;
  return Expr(ExprNode{.opcode = Opcode::kConstant, .type = type, .integer = value});
}

Expr Bool(bool value) { return IntConstant(DType::kBool, value ? 1 : 0); }

Expr Variable(DType type, Interval range) {
  return Expr(ExprNode{.opcode = Opcode::kVariable, .type = type, .range = range});
}

Expr Counter(const Expr& extent) {
  return Variable(DType::kInt64, {0, std::max<int64_t>(extent->range.high, 1) - 1});
}

Expr Load(DType type, int buffer, const Expr& offset) {
  return Expr(ExprNode{.opcode = Opcode::kLoad, .type = type, .args = {offset}, .integer = buffer});
}

Expr operator+(const Expr& a, const Expr& b) { return Binary(Opcode::kAdd, a, b); }
Expr operator-(const Expr& a, const Expr& b) { return Binary(Opcode::kSub, a, b); }
Expr operator*(const Expr& a, const Expr& b) { return Binary(Opcode::kMul, a, b); }
Expr operator/(const Expr& a, const Expr& b) { return Binary(Opcode::kDiv, a, b); }
Expr operator%(const Expr& a, const Expr& b) { return Binary(Opcode::kRem, a, b); }
Expr operator&(const Expr& a, const Expr& b) { return Binary(Opcode::kAnd, a, b); }
Expr operator|(const Expr& a, const Expr& b) { return Binary(Opcode::kOr, a, b); }
Expr operator^(const Expr& a, const Expr& b) { return Binary(Opcode::kXor, a, b); }
Expr operator<<(const Expr& a, const Expr& b) { return Binary(Opcode::kShiftLeft, a, b); }
Expr operator>>(const Expr& a, const Expr& b) { return Binary(Opcode::kShiftRight, a, b); }
Expr operator==(const Expr& a, const Expr& b) { return Binary(Opcode::kEqual, a, b); }
Expr operator!=(const Expr& a, const Expr& b) { return !(a == b); }
Expr operator<(const Expr& a, const Expr& b) { return Binary(Opcode::kLess, a, b); }
Expr operator<=(const Expr& a, const Expr& b) { return Binary(Opcode::kLessEqual, a, b); }
Expr operator>(const Expr& a, const Expr& b) { return b < a; }
Expr operator>=(const Expr& a, const Expr& b) { return b <= a; }
Expr operator&&(const Expr& a, const Expr& b) { return a & b; }
Expr operator||(const Expr& a, const Expr& b) { return a | b; }
Expr operator!(const Expr& a) { return a.AsInt() ? Bool(a->integer == 0) : a ^ Bool(true); }

Expr operator-(const Expr& a) {
  return IsFloat(a.type()) ? Make(Opcode::kNeg, a.type(), {a}) : 0 - a;
}

Expr Min(const Expr& a, const Expr& b) { return Binary(Opcode::kMin, a, b); }
Expr Max(const Expr& a, const Expr& b) { return Binary(Opcode::kMax, a, b); }

Expr Select(const Expr& condition, const Expr& a, const Expr& b) {
  if (condition.type() != DType::kBool) throw InvalidInput("a condition of ", condition.type());
  Expr chosen = a;
  Expr otherwise = b;
  Unify(chosen, otherwise);
  if (condition.AsInt()) return condition->integer != 0 ? chosen : otherwise;
  return Make(Opcode::kSelect, chosen.type(), {condition, chosen, otherwise});
}

Expr MulAdd(const Expr& a, const Expr& b, const Expr& addend) {
  std::vector<Expr> args = {a, b, addend};
  Unify(args[0], args[2]);
  Unify(args[1], args[2]);
  return Make(Opcode::kMulAdd, addend.type(), std::move(args));
}

Expr Cast(DType type, const Expr& a) {
  if (a->literal && a.AsInt()) return IntConstant(type, a->integer);
  if (a->literal && IsFloat(type)) return Constant(type, a->real);
  if (a.type() == type) return a;
  return type == DType::kBool ? a != 0 : Make(Opcode::kCast, type, {a});
}

Expr BitCast(DType type, const Expr& a) {
  return a.type() == type ? a : Make(Opcode::kBitCast, type, {a});
}

Expr Call(std::string_view function, std::vector<Expr> args) {
  Unify(args.front(), args.back());
  const DType type = args[0].type();
  if (!IsFloat(type)) throw Unsupported(function, " of ", type);
  return Expr(ExprNode{
      .opcode = Opcode::kCall, .type = type, .args = std::move(args), .function = function});
}

bool IsInstruction(std::string_view function) {
  return function == "ceil" || function == "fabs" || function == "floor" || function == "rint" ||
         function == "sqrt";
}

Expr Fold(const Expr& extent, const Expr& initial,
          const std::function<Expr(const Expr&, const Expr&)>& next) {
  if (extent->range.high <= 0) return initial;
  if (extent.AsInt() == 1) return next(0, initial);
  const Expr counter = Counter(extent);
  Expr accumulator = Variable(initial.type());
  Expr step = next(counter, accumulator);
  Unify(accumulator, step);
  return Make(Opcode::kFold, initial.type(), {counter, accumulator, extent, initial, step});
}

Expr WithArgs(const Expr& expr, const std::vector<Expr>& args) {
  if (expr->opcode == Opcode::kAffine) return Affine(args, expr->scales, expr->integer);
  if (expr->opcode == Opcode::kSelect) return Select(args[0], args[1], args[2]);
  if (args.size() == 2 && expr->opcode != Opcode::kCall) {
    return Binary(expr->opcode, args[0], args[1]);
  }
  ExprNode node = *expr.get();
  node.args = args;
  return Expr(std::move(node));
}

bool Same(const Expr& a, const Expr& b) {
  // Shared subexpressions would make an unbounded comparison exponential.
  constexpr int kDepth = 10;
  return SameToDepth(a, b, kDepth);
}

}  // namespace assay::llvm_cpu
