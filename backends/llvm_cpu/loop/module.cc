#include "assay/backends/llvm_cpu/loop/module.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace assay::llvm_cpu {
namespace {

void Visit(const Expr& expr, const std::function<void(const Expr&)>& visit,
           std::unordered_set<const ExprNode*>& seen) {
  if (expr.get() == nullptr || !seen.insert(expr.get()).second) return;
  for (const Expr& arg : expr->args) Visit(arg, visit, seen);
  visit(expr);
}

Expr Rebuild(const Expr& expr, const RewriteRule& rule,
             std::unordered_map<const ExprNode*, Expr>& done) {
  if (expr.get() == nullptr) return expr;
  if (const auto found = done.find(expr.get()); found != done.end()) return found->second;
  std::vector<Expr> args;
  bool changed = false;
  for (const Expr& arg : expr->args) {
    args.push_back(Rebuild(arg, rule, done));
    changed |= args.back().get() != arg.get();
  }
  return done[expr.get()] = rule(changed ? WithArgs(expr, args) : expr);
}

void AddOnce(std::vector<int>& buffers, int buffer) {
  if (std::ranges::find(buffers, buffer) == buffers.end()) buffers.push_back(buffer);
}

}  // namespace

void MapForm::Replace(const Index& variables, const Index& values) {
  value = Substitute(value, variables, values);
  offset = Substitute(offset, variables, values);
}

MapForm DenseMap(int buffer, const Dims& dims, const Index& axes, const Expr& value) {
  return {
      buffer, dims, axes, std::vector(dims.size(), LoopMode::kSerial), value, Flatten(axes, dims)};
}

Kernel MapKernel(std::string name, const MapForm& map) {
  Statement nest{
      .kind = Statement::kStore, .value = map.value, .offset = map.offset, .target = map.buffer};
  for (size_t axis = map.dims.size(); axis-- > 0;) {
    if (map.dims[axis] == 1) continue;
    Statement loop{.kind = Statement::kFor,
                   .variable = map.axes[axis],
                   .value = map.dims[axis],
                   .mode = map.modes[axis]};
    loop.body.push_back(std::move(nest));
    nest = std::move(loop);
  }
  Kernel kernel{.name = std::move(name), .is_map = true};
  kernel.body.push_back(std::move(nest));
  return kernel;
}

MapForm MapOf(const Kernel& kernel) {
  MapForm map{};
  const Statement* statement = kernel.body.data();
  for (; statement->kind == Statement::kFor; statement = statement->body.data()) {
    map.dims.push_back(statement->value->integer);
    map.axes.push_back(statement->variable);
    map.modes.push_back(statement->mode);
  }
  map.buffer = statement->target;
  map.value = statement->value;
  map.offset = statement->offset;
  return map;
}

void ForEachExpr(const Expr& root, const std::function<void(const Expr&)>& visit) {
  std::unordered_set<const ExprNode*> seen;
  Visit(root, visit, seen);
}

void ForEachExpr(const Block& block, const std::function<void(const Expr&)>& visit) {
  std::unordered_set<const ExprNode*> seen;
  ForEachStatement(block, [&](const Statement& statement) {
    Visit(statement.offset, visit, seen);
    Visit(statement.value, visit, seen);
  });
}

void ForEachStatement(const Block& block, const std::function<void(const Statement&)>& visit) {
  for (const Statement& statement : block) {
    visit(statement);
    ForEachStatement(statement.body, visit);
  }
}

int CountNodes(const Expr& root, Opcode opcode) {
  int count = 0;
  ForEachExpr(root, [&](const Expr& expr) { count += expr->opcode == opcode ? 1 : 0; });
  return count;
}

double Iterations(const Block& block) {
  const auto count = [](const Expr& extent) {
    return static_cast<double>(extent.AsInt().value_or(1));
  };
  double total = 0;
  for (const Statement& statement : block) {
    if (statement.kind != Statement::kStore) {
      total += (statement.kind == Statement::kFor ? count(statement.value) : 1) *
               Iterations(statement.body);
      continue;
    }
    std::unordered_map<const ExprNode*, double> deepest;
    ForEachExpr(statement.value, [&](const Expr& expr) {
      double most = 1;
      for (const Expr& arg : expr->args) most = std::max(most, deepest[arg.get()]);
      deepest[expr.get()] =
          expr->opcode == Opcode::kFold ? most * count(expr->args[kExtent]) : most;
    });
    total += deepest[statement.value.get()];
  }
  return total;
}

Expr Rewrite(const Expr& root, const RewriteRule& rule) {
  std::unordered_map<const ExprNode*, Expr> done;
  return Rebuild(root, rule, done);
}

void Rewrite(Block& block, const RewriteRule& rule) {
  for (Statement& statement : block) {
    statement.offset = Rewrite(statement.offset, rule);
    statement.value = Rewrite(statement.value, rule);
    Rewrite(statement.body, rule);
  }
}

Expr Substitute(const Expr& root, const Index& variables, const Index& values) {
  return Rewrite(root, [&](const Expr& expr) {
    for (size_t i = 0; i < variables.size() && expr->opcode == Opcode::kVariable; ++i) {
      if (variables[i].get() == expr.get()) return values[i];
    }
    return expr;
  });
}

std::vector<int> BuffersWritten(const Kernel& kernel) {
  std::vector<int> buffers;
  ForEachStatement(kernel.body, [&](const Statement& statement) {
    if (statement.kind == Statement::kStore) AddOnce(buffers, statement.target);
  });
  return buffers;
}

std::vector<int> BuffersUsed(const Kernel& kernel) {
  std::vector<int> buffers = BuffersWritten(kernel);
  ForEachExpr(kernel.body, [&](const Expr& expr) {
    if (expr->opcode == Opcode::kLoad) AddOnce(buffers, static_cast<int>(expr->integer));
  });
  return buffers;
}

}  // namespace assay::llvm_cpu
