// The expressions of the loop IR, and the operators that lowerings are written in.
//
// An expression is an immutable DAG over scalars: bool, the 8- to 64-bit integers, float32 and
// float64. Every expression is pure and total. It cannot trap, and a load is always in bounds, so
// any of them may be moved, repeated or evaluated on both sides of a Select.
#ifndef ASSAY_BACKENDS_LLVM_CPU_LOOP_EXPR_H_
#define ASSAY_BACKENDS_LLVM_CPU_LOOP_EXPR_H_

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "assay/ir/dtype.h"

namespace assay::llvm_cpu {

enum class Opcode {
  kConstant,
  kVariable,
  kAffine,  // integer + the sum of scales[i] * args[i]. Every int64 sum has this form.
  kLoad,    // Element args[0] of buffer `integer`.
  kFold,    // See FoldArg.
  kAdd,
  kSub,
  kMul,
  kDiv,  // Of integers: truncates, wraps, and gives 0 for a divisor of 0.
  kRem,  // Has the dividend's sign. Of integers: gives 0 for a divisor of 0.
  kMin,  // Both give NaN if either side is NaN.
  kMax,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,  // Both are logical, and give 0 for a distance of the type's width or more.
  kShiftRight,
  kEqual,
  kLess,
  kLessEqual,
  kNeg,
  kSelect,
  kMulAdd,  // args[0] * args[1] + args[2], with one rounding if the target can.
  kCast,    // A float becomes an integer by truncating, clamping to 64 bits and wrapping.
  kBitCast,
  kCall,  // The C math library's `function`.
};

// accumulator = initial; for (counter = 0; counter < extent; ++counter) accumulator = next;
enum FoldArg { kCounter, kAccumulator, kExtent, kInitial, kNext };

struct Interval {
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();
};

struct ExprNode;

class Expr {
 public:
  Expr();
  // NOLINTBEGIN(google-explicit-constructor): a literal takes the type of the other operand.
  Expr(int literal);
  Expr(int64_t literal);
  Expr(double literal);
  // NOLINTEND(google-explicit-constructor)
  // Takes the node as it is, without simplifying it.
  explicit Expr(ExprNode node);

  // Out of line, because lowerings are made of temporaries and would take long to compile.
  Expr(const Expr& other);
  Expr(Expr&& other) noexcept;
  Expr& operator=(const Expr& other);
  Expr& operator=(Expr&& other) noexcept;
  ~Expr();

  const ExprNode* get() const { return node_.get(); }
  const ExprNode* operator->() const { return node_.get(); }
  DType type() const;
  // The value of an integer or bool constant.
  std::optional<int64_t> AsInt() const;
  bool DependsOn(const Expr& variable) const;

 private:
  std::shared_ptr<const ExprNode> node_;
};

struct ExprNode {
  Opcode opcode;
  DType type;
  std::vector<Expr> args;
  int64_t integer = 0;
  double real = 0;
  std::vector<int64_t> scales;
  // A string literal.
  std::string_view function;
  bool literal = false;
  // The values that an int64 can take. The rest is derived from `args` by Expr's constructor.
  Interval range;
  std::vector<const ExprNode*> free_variables;
};

Expr Constant(DType type, double value);
Expr IntConstant(DType type, int64_t value);
Expr Bool(bool value);
Expr Variable(DType type, Interval range = {});
// A variable that counts from 0 up to `extent`.
Expr Counter(const Expr& extent);
Expr Load(DType type, int buffer, const Expr& offset);

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator%(const Expr& a, const Expr& b);
Expr operator&(const Expr& a, const Expr& b);
Expr operator|(const Expr& a, const Expr& b);
Expr operator^(const Expr& a, const Expr& b);
Expr operator<<(const Expr& a, const Expr& b);
Expr operator>>(const Expr& a, const Expr& b);
Expr operator==(const Expr& a, const Expr& b);
Expr operator!=(const Expr& a, const Expr& b);
Expr operator<(const Expr& a, const Expr& b);
Expr operator<=(const Expr& a, const Expr& b);
Expr operator>(const Expr& a, const Expr& b);
Expr operator>=(const Expr& a, const Expr& b);
Expr operator&&(const Expr& a, const Expr& b);
Expr operator||(const Expr& a, const Expr& b);
Expr operator!(const Expr& a);
Expr operator-(const Expr& a);

Expr Min(const Expr& a, const Expr& b);
Expr Max(const Expr& a, const Expr& b);
Expr Select(const Expr& condition, const Expr& a, const Expr& b);
Expr MulAdd(const Expr& a, const Expr& b, const Expr& addend);
Expr Cast(DType type, const Expr& a);
Expr BitCast(DType type, const Expr& a);
// By the name of the function for doubles, such as "exp".
Expr Call(std::string_view function, std::vector<Expr> args);
// Whether processors have an instruction for such a function.
bool IsInstruction(std::string_view function);
Expr Fold(const Expr& extent, const Expr& initial,
          const std::function<Expr(const Expr& counter, const Expr& accumulator)>& next);

// The same operation on other arguments, simplified anew.
Expr WithArgs(const Expr& expr, const std::vector<Expr>& args);

// Whether the two are written alike. It may say no of deep expressions that are.
bool Same(const Expr& a, const Expr& b);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_LOOP_EXPR_H_
