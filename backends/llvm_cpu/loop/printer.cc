#include <algorithm>
#include <array>
#include <unordered_map>

#include "assay/backends/llvm_cpu/loop/module.h"

namespace assay::llvm_cpu {
namespace {

std::string_view Spelling(const Expr& expr) {
  constexpr std::array kFromAdd = {"+", "-",  "*",  "/",  "%", "min", "max", "&",      "|",
                                   "^", "<<", ">>", "==", "<", "<=",  "neg", "select", "muladd"};
  if (expr->opcode == Opcode::kCall) return expr->function;
  return kFromAdd.at(static_cast<int>(expr->opcode) - static_cast<int>(Opcode::kAdd));
}

class Printer {
 public:
  // Numbers buffers by their place in `numbering`, if it is not empty.
  explicit Printer(std::vector<int> numbering = {}) : numbering_(std::move(numbering)) {}

  // A node with several users is named where it first appears, as (t0 := ...).
  std::string Root(const Expr& root) {
    uses_.clear();
    shared_.clear();
    ForEachExpr(root, [&](const Expr& expr) {
      for (const Expr& arg : expr->args) ++uses_[arg.get()];
    });
    return Text(root);
  }

  std::string Lines(const Block& block, const std::string& indent) {
    std::string text;
    for (const Statement& statement : block) {
      text += indent + Line(statement) + "\n";
      text += Lines(statement.body, indent + "  ");
    }
    return text;
  }

 private:
  std::string Line(const Statement& statement) {
    if (statement.kind == Statement::kFail) return StrCat("fail ", statement.target);
    const std::string value = Root(statement.value);
    if (statement.kind == Statement::kIf) return "if " + value;
    if (statement.kind == Statement::kStore) {
      return StrCat(BufferName(statement.target), "[", Root(statement.offset), "] = ", value);
    }
    const std::string variable = Text(statement.variable);
    if (statement.kind == Statement::kLet) return StrCat("let ", variable, " = ", value);
    constexpr std::array kModes = {"", " in parallel", " unrolled", " in a vector"};
    return StrCat("for ", variable, " < ", value, kModes.at(static_cast<int>(statement.mode)));
  }

  std::string BufferName(int64_t buffer) const {
    if (numbering_.empty()) return StrCat("b", buffer);
    return StrCat("p", std::ranges::find(numbering_, buffer) - numbering_.begin());
  }

  std::string Text(const Expr& expr) {
    if (expr->opcode == Opcode::kConstant) {
      const std::string number = expr.AsInt() ? StrCat(expr->integer) : StrCat(expr->real);
      return expr.type() == DType::kInt64 ? number : StrCat(number, ":", expr.type());
    }
    if (expr->opcode == Opcode::kVariable) {
      return StrCat("v", variables_.emplace(expr.get(), variables_.size()).first->second);
    }
    if (uses_[expr.get()] < 2) return Operation(expr);
    const auto [entry, is_new] = shared_.emplace(expr.get(), shared_.size());
    const std::string name = StrCat("t", entry->second);
    return is_new ? StrCat("(", name, " := ", Operation(expr), ")") : name;
  }

  std::string Operation(const Expr& expr) {
    std::vector<std::string> args;
    for (const Expr& arg : expr->args) args.push_back(Text(arg));
    switch (expr->opcode) {
      case Opcode::kAffine:
        for (size_t i = 0; i < args.size(); ++i) {
          if (expr->scales[i] != 1) args[i] += StrCat("*", expr->scales[i]);
        }
        if (expr->integer != 0) args.push_back(StrCat(expr->integer));
        return StrCat("(", StrJoin(args, " + "), ")");
      case Opcode::kLoad:
        return StrCat(BufferName(expr->integer), "[", args[0], "]");
      case Opcode::kFold:
        return StrCat("fold(", args[kCounter], " < ", args[kExtent], ", ", args[kAccumulator],
                      " = ", args[kInitial], " then ", args[kNext], ")");
      case Opcode::kCast:
        return StrCat(expr.type(), "(", args[0], ")");
      case Opcode::kBitCast:
        return StrCat("as_", expr.type(), "(", args[0], ")");
      default:
        break;
    }
    const std::string_view name = Spelling(expr);
    if (name[0] >= 'a' && name[0] <= 'z') return StrCat(name, "(", StrJoin(args, ", "), ")");
    return StrCat("(", args[0], " ", name, " ", args[1], ")");
  }

  std::vector<int> numbering_;
  std::unordered_map<const ExprNode*, size_t> variables_;
  std::unordered_map<const ExprNode*, size_t> shared_;
  std::unordered_map<const ExprNode*, int> uses_;
};

}  // namespace

std::string CanonicalText(const Kernel& kernel) {
  return Printer(BuffersUsed(kernel)).Lines(kernel.body, "");
}

std::string ToString(const Expr& expr) { return Printer().Root(expr); }

std::string ToString(const Module& module) {
  constexpr std::array kKinds = {"input", "constant", "temporary", "output", "precomputed"};
  std::vector<bool> used(module.buffers.size());
  std::string kernels;
  for (const Kernel& kernel : module.kernels) {
    for (const int buffer : BuffersUsed(kernel)) used[buffer] = true;
    kernels += StrCat("\nkernel ", kernel.name, "\n", Printer().Lines(kernel.body, "  "));
    for (size_t i = 0; i < kernel.errors.size(); ++i) {
      kernels += StrCat("  error ", i, ": ", kernel.errors[i].what(), "\n");
    }
  }
  std::string text = StrCat("workspace ", module.workspace_bytes, " bytes\n");
  for (size_t i = 0; i < module.buffers.size(); ++i) {
    const Buffer& buffer = module.buffers[i];
    if (!used[i]) continue;
    text += StrCat(kKinds.at(buffer.kind), " b", i, ": ", buffer.type, "[", buffer.size, "]",
                   buffer.kind == Buffer::kTemporary ? StrCat(" at ", buffer.offset) : "", "\n");
  }
  return text + kernels;
}

}  // namespace assay::llvm_cpu
