#include "assay/backends/llvm_cpu/codegen/emitter.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "assay/backends/llvm_cpu/codegen/instructions.h"
#include "assay/backends/llvm_cpu/loop/index_algebra.h"

namespace assay::llvm_cpu {
namespace {

// Emits the body of one kernel. Each expression goes to the outermost scope that has its
// variables, which is safe because expressions are total, and keeps unoptimised loops short.
class KernelEmitter {
 public:
  KernelEmitter(Instructions& ir, LLVMValueRef function, const std::vector<int>& parameters)
      : ir_(ir), builder_(ir.builder()), function_(function) {
    for (size_t i = 0; i < parameters.size(); ++i) {
      buffers_[parameters[i]] = LLVMGetParam(function, i);
    }
  }

  void Emit(const Kernel& kernel) {
    const std::vector<int> written = BuffersWritten(kernel);
    ForEachExpr(kernel.body, [&](const Expr& expr) {
      bool reads = expr->opcode == Opcode::kLoad && std::ranges::count(written, expr->integer) > 0;
      for (const Expr& arg : expr->args) reads |= reads_own_stores_.contains(arg.get());
      if (reads) reads_own_stores_.insert(expr.get());
    });
    root_.block = NewBlock();
    Enter(&root_);
    EmitBlock(kernel.body);
    LLVMBuildRet(builder_, ir_.Integer(0, DType::kInt32));
  }

 private:
  // The body of the function, of a loop or of a condition. Its block stays open while inner
  // scopes are emitted, so that they can add to it what does not depend on them.
  struct Scope {
    int depth = 0;
    LLVMBasicBlockRef block = nullptr;
    std::unordered_map<const ExprNode*, LLVMValueRef> values;
  };

  struct Binding {
    LLVMValueRef value;
    Scope* scope;
  };

  // The loop that runs in vectors, while it is being emitted.
  struct VectorLoop {
    Expr variable;
    // A scalar variable for the first lane.
    Expr first;
    unsigned lanes = 1;
  };

  LLVMBasicBlockRef NewBlock() {
    return LLVMAppendBasicBlockInContext(ir_.context(), function_, "");
  }

  void Enter(Scope* scope) {
    scope_ = scope;
    LLVMPositionBuilderAtEnd(builder_, scope->block);
  }

  void Bind(const Expr& variable, LLVMValueRef value) {
    bindings_[variable.get()] = {value, scope_};
  }

  Scope* HomeOf(const Expr& expr) {
    Scope* home = reads_own_stores_.contains(expr.get()) ? statement_scope_ : &root_;
    for (const ExprNode* variable : expr->free_variables) {
      Scope* scope = bindings_.at(variable).scope;
      if (scope->depth > home->depth) home = scope;
    }
    return home;
  }

  unsigned LanesNeeded(const Expr& expr) const {
    unsigned lanes = 1;
    for (const ExprNode* variable : expr->free_variables) {
      lanes = std::max(lanes, LanesOf(bindings_.at(variable).value));
    }
    return lanes;
  }

  // Leaves the builder at the end of the current scope.
  LLVMValueRef Evaluate(const Expr& expr) {
    if (expr->opcode == Opcode::kConstant) return ir_.Constant(expr);
    if (expr->opcode == Opcode::kVariable) return bindings_.at(expr.get()).value;
    Scope* const home = HomeOf(expr);
    if (const auto found = home->values.find(expr.get()); found != home->values.end()) {
      return found->second;
    }
    Scope* const user = scope_;
    Enter(home);
    LLVMValueRef value = Compute(expr);
    home->values[expr.get()] = value;
    Enter(user);
    return value;
  }

  LLVMValueRef Compute(const Expr& expr) {
    if (expr->opcode == Opcode::kAffine) return ComputeAffine(expr);
    if (expr->opcode == Opcode::kLoad) return ComputeLoad(expr);
    if (expr->opcode == Opcode::kFold) return ComputeFold(expr);
    std::vector<LLVMValueRef> operands;
    for (const Expr& arg : expr->args) operands.push_back(Evaluate(arg));
    return ir_.Apply(expr, std::move(operands));
  }

  // Adds the terms from the outermost in, each in its own scope.
  LLVMValueRef ComputeAffine(const Expr& expr) {
    std::vector<std::pair<int, size_t>> order;
    for (size_t i = 0; i < expr->args.size(); ++i)
      order.emplace_back(HomeOf(expr->args[i])->depth, i);
    std::ranges::sort(order);
    LLVMValueRef sum = expr->integer == 0 ? nullptr : ir_.Integer(expr->integer);
    for (const auto& [depth, i] : order) {
      Enter(HomeOf(expr->args[i]));
      LLVMValueRef term = Evaluate(expr->args[i]);
      if (expr->scales[i] != 1) {
        term = LLVMBuildMul(builder_, term, ir_.Splat(ir_.Integer(expr->scales[i]), LanesOf(term)),
                            "");
      }
      if (sum != nullptr) {
        const unsigned lanes = std::max(LanesOf(sum), LanesOf(term));
        term = LLVMBuildAdd(builder_, ir_.Splat(sum, lanes), ir_.Splat(term, lanes), "");
      }
      sum = term;
    }
    return sum;
  }

  // The offset in the first lane, given its stride in the vector loop's variable.
  Expr FirstLane(const Expr& offset, int64_t stride) {
    return kept_alive_.emplace_back(offset + (vector_.first - vector_.variable) * stride);
  }

  LLVMValueRef ComputeLoad(const Expr& load) {
    LLVMValueRef buffer = buffers_.at(load->integer);
    const Expr& offset = load->args[0];
    const auto stride = LanesNeeded(offset) > 1 ? StrideOf(offset, vector_.variable) : std::nullopt;
    if (stride) {
      const Expr first = FirstLane(offset, *stride);
      if (LanesNeeded(first) == 1) {
        return ir_.LoadStrided(load.type(), buffer, Evaluate(first), *stride, vector_.lanes);
      }
    }
    return ir_.Load(load.type(), buffer, Evaluate(offset));
  }

  LLVMValueRef ComputeFold(const Expr& fold) {
    const std::vector<Expr>& args = fold->args;
    const unsigned lanes = LanesNeeded(fold);
    LLVMValueRef initial = ir_.Splat(Evaluate(args[kInitial]), lanes);
    return EmitLoop(args[kExtent], initial, [&](LLVMValueRef counter, LLVMValueRef accumulator) {
      Bind(args[kCounter], counter);
      Bind(args[kAccumulator], accumulator);
      return ir_.Splat(Evaluate(args[kNext]), lanes);
    });
  }

  LLVMValueRef NewPhi(LLVMValueRef like) { return LLVMBuildPhi(builder_, LLVMTypeOf(like), ""); }

  static void Connect(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef from) {
    LLVMAddIncoming(phi, &value, &from, 1);
  }

  // A counted loop that carries a value from `initial` on, unless that is null.
  LLVMValueRef EmitLoop(const Expr& extent, LLVMValueRef initial,
                        const std::function<LLVMValueRef(LLVMValueRef, LLVMValueRef)>& body) {
    LLVMValueRef end = Evaluate(extent);
    LLVMValueRef zero = ir_.Integer(0);
    Scope* const outer = scope_;
    LLVMBasicBlockRef header = NewBlock();
    Scope inner{.depth = outer->depth + 1, .block = header};
    Enter(&inner);
    LLVMValueRef counter = NewPhi(zero);
    LLVMValueRef carried = initial != nullptr ? NewPhi(initial) : nullptr;
    LLVMValueRef next = body(counter, carried);

    LLVMBasicBlockRef exit = NewBlock();
    LLVMValueRef following = LLVMBuildNSWAdd(builder_, counter, ir_.Integer(1), "");
    LLVMBuildCondBr(builder_, LLVMBuildICmp(builder_, LLVMIntSLT, following, end, ""), header,
                    exit);
    Enter(outer);
    const bool may_skip = extent->range.low <= 0;
    if (may_skip) {
      LLVMBuildCondBr(builder_, LLVMBuildICmp(builder_, LLVMIntSLT, zero, end, ""), header, exit);
    } else {
      LLVMBuildBr(builder_, header);
    }
    LLVMBasicBlockRef before = std::exchange(outer->block, exit);
    Enter(outer);
    const auto merge = [&](LLVMValueRef phi, LLVMValueRef at_first, LLVMValueRef afterwards) {
      Connect(phi, at_first, before);
      Connect(phi, afterwards, inner.block);
      return phi;
    };
    merge(counter, zero, following);
    if (initial == nullptr) return nullptr;
    merge(carried, initial, next);
    return may_skip ? merge(NewPhi(initial), initial, next) : next;
  }

  void EmitFor(const Statement& loop) {
    const int lanes = loop.lanes;
    const Expr steps = lanes == 1 ? loop.value : (loop.value + (lanes - 1)) / lanes;
    EmitLoop(steps, nullptr, [&](LLVMValueRef step, LLVMValueRef) {
      if (lanes == 1) {
        Bind(loop.variable, step);
      } else {
        BindLanes(loop, step);
      }
      EmitBlock(loop.body);
      return nullptr;
    });
    if (lanes > 1) vector_ = {};
  }

  // The last step moves back to stay inside the loop's range.
  void BindLanes(const Statement& loop, LLVMValueRef step) {
    const Expr counter = kept_alive_.emplace_back(Variable(DType::kInt64));
    Bind(counter, step);
    const Expr start = kept_alive_.emplace_back(Min(counter * loop.lanes, loop.value - loop.lanes));
    LLVMValueRef first = Evaluate(start);
    vector_ = {loop.variable, kept_alive_.emplace_back(Variable(DType::kInt64)),
               static_cast<unsigned>(loop.lanes)};
    Bind(vector_.first, first);
    Bind(loop.variable,
         LLVMBuildAdd(builder_, ir_.Splat(first, loop.lanes), ir_.Ramp(loop.lanes, 1), ""));
  }

  void EmitIf(const Statement& statement) {
    LLVMValueRef condition = Evaluate(statement.value);
    Scope* const outer = scope_;
    LLVMBasicBlockRef taken = NewBlock();
    Scope inner{.depth = outer->depth + 1, .block = taken};
    Enter(&inner);
    EmitBlock(statement.body);
    LLVMBasicBlockRef after = NewBlock();
    LLVMBuildBr(builder_, after);
    Enter(outer);
    LLVMBuildCondBr(builder_, condition, taken, after);
    outer->block = after;
    Enter(outer);
  }

  void EmitStore(const Statement& store) {
    LLVMValueRef value = ir_.Splat(Evaluate(store.value), vector_.lanes);
    const Expr offset = vector_.lanes == 1 ? store.offset : FirstLane(store.offset, 1);
    ir_.Store(store.value.type(), buffers_.at(store.target), Evaluate(offset), value);
  }

  void EmitBlock(const Block& block) {
    for (const Statement& statement : block) {
      statement_scope_ = scope_;
      std::erase_if(scope_->values,
                    [&](const auto& entry) { return reads_own_stores_.contains(entry.first); });
      switch (statement.kind) {
        case Statement::kFor:
          EmitFor(statement);
          break;
        case Statement::kIf:
          EmitIf(statement);
          break;
        case Statement::kLet:
          Bind(statement.variable, Evaluate(statement.value));
          break;
        case Statement::kStore:
          EmitStore(statement);
          break;
        case Statement::kFail:
          LLVMBuildRet(builder_, ir_.Integer(statement.target + 1, DType::kInt32));
          scope_->block = NewBlock();
          Enter(scope_);
          break;
      }
    }
  }

  Instructions& ir_;
  LLVMBuilderRef builder_;
  LLVMValueRef function_;
  std::unordered_map<int64_t, LLVMValueRef> buffers_;
  std::unordered_map<const ExprNode*, Binding> bindings_;
  // These change from one statement to the next, so they stay with theirs.
  std::unordered_set<const ExprNode*> reads_own_stores_;
  // Expressions made here, whose addresses are keys.
  std::vector<Expr> kept_alive_;
  Scope root_;
  Scope* scope_ = &root_;
  Scope* statement_scope_ = &root_;
  VectorLoop vector_;
};

LLVMValueRef AddFunction(Instructions& ir, LLVMModuleRef target, const std::string& name,
                         size_t pointers) {
  std::vector<LLVMTypeRef> parameters(pointers, LLVMPointerTypeInContext(ir.context(), 0));
  LLVMValueRef function =
      LLVMAddFunction(target, name.c_str(),
                      LLVMFunctionType(ir.TypeOf(DType::kInt32), parameters.data(), pointers, 0));
  AddAttribute(function, LLVMAttributeFunctionIndex, "nounwind");
  AddAttribute(function, LLVMAttributeFunctionIndex, "noinline");
  // Buffers that a kernel writes overlap no other that it uses.
  for (size_t i = 1; i <= pointers; ++i) AddAttribute(function, i, "noalias");
  return function;
}

}  // namespace

void EmitModule(const Module& module, const std::string& entry, LLVMModuleRef target) {
  Instructions ir(target);
  LLVMBuilderRef builder = ir.builder();
  LLVMTypeRef pointer = LLVMPointerTypeInContext(ir.context(), 0);
  LLVMValueRef main = AddFunction(ir, target, entry, 1);
  LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(ir.context(), main, "");
  std::unordered_map<std::string, LLVMValueRef> functions;
  for (const Kernel& kernel : module.kernels) {
    const std::vector<int> buffers = BuffersUsed(kernel);
    std::string key = CanonicalText(kernel);
    for (const int buffer : buffers) key += ToString(module.buffers[buffer].type);
    LLVMValueRef& function = functions[key];
    if (function == nullptr) {
      function = AddFunction(ir, target, "kernel." + kernel.name, buffers.size());
      LLVMSetLinkage(function, LLVMInternalLinkage);
      KernelEmitter(ir, function, buffers).Emit(kernel);
    }

    LLVMPositionBuilderAtEnd(builder, block);
    std::vector<LLVMValueRef> arguments;
    for (const int buffer : buffers) {
      LLVMValueRef slot = ir.Integer(buffer);
      LLVMValueRef address =
          LLVMBuildInBoundsGEP2(builder, pointer, LLVMGetParam(main, 0), &slot, 1, "");
      arguments.push_back(LLVMBuildLoad2(builder, pointer, address, ""));
    }
    LLVMValueRef status = LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function,
                                         arguments.data(), arguments.size(), "");
    if (!CanFail(kernel)) continue;
    LLVMBasicBlockRef failed = LLVMAppendBasicBlockInContext(ir.context(), main, "");
    block = LLVMAppendBasicBlockInContext(ir.context(), main, "");
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, status, ""), block, failed);
    LLVMPositionBuilderAtEnd(builder, failed);
    LLVMBuildRet(builder, status);
  }
  LLVMPositionBuilderAtEnd(builder, block);
  LLVMBuildRet(builder, ir.Integer(0, DType::kInt32));
}

}  // namespace assay::llvm_cpu
