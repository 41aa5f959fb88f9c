#include "assay/backends/llvm_cpu/codegen/emitter.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace assay::llvm_cpu {
namespace {

// Emits the body of one kernel. Each expression goes to the outermost scope that has its
// variables, which is safe because expressions are total, and keeps unoptimised loops short.
//
// The loops of a tile are not loops in the code. The counter of its vector loop is a constant
// vector, and an expression has a copy for each position of the unrolled loops that it depends on.
class KernelEmitter {
 public:
  KernelEmitter(Instructions& ir, LLVMValueRef function)
      : ir_(ir), builder_(ir.builder()), function_(function) {}

  void Emit(const Kernel& kernel) {
    const std::vector<int> written = BuffersWritten(kernel);
    ForEachExpr(kernel.body, [&](const Expr& expr) {
      bool reads = expr->opcode == Opcode::kLoad && std::ranges::count(written, expr->integer) > 0;
      for (const Expr& arg : expr->args) reads |= reads_own_stores_.contains(arg.get());
      if (reads) reads_own_stores_.insert(expr.get());
    });
    root_.block = NewBlock();
    Enter(&root_);
    LLVMTypeRef pointer = LLVMPointerTypeInContext(ir_.context(), 0);
    for (const int buffer : BuffersUsed(kernel)) {
      LLVMValueRef slot = ir_.Integer(std::ssize(buffers_));
      LLVMValueRef address =
          LLVMBuildGEP2(builder_, pointer, LLVMGetParam(function_, 0), &slot, 1, "");
      buffers_[buffer] = LLVMBuildLoad2(builder_, pointer, address, "");
    }
    EmitBlock(kernel.body);
    LLVMBuildRet(builder_, ir_.Integer(0, DType::kInt32));
  }

 private:
  // The body of the function, of a loop or of a condition. Its block stays open while inner
  // scopes are emitted, so that they can add to it what does not depend on them.
  struct Scope {
    int depth = 0;
    LLVMBasicBlockRef block = nullptr;
    // By expression and copy.
    std::map<std::pair<const ExprNode*, int>, LLVMValueRef> values;
    // By base, term and scale.
    std::map<std::tuple<LLVMValueRef, LLVMValueRef, int64_t>, LLVMValueRef> addresses;
  };

  // A set of the tile's loops, with a bit for each, from the vector loop outwards.
  using Loops = unsigned;
  static constexpr Loops kVectorLoop = 1;

  using Carried = std::vector<LLVMValueRef>;

  struct Binding {
    Scope* scope = nullptr;
    Loops varies_with = 0;
    // By copy.
    std::map<int, LLVMValueRef> values;
  };

  // The address of the first lane, and how far the others are from it: by a stride, and by a
  // vector of offsets unless that is null.
  struct Place {
    LLVMValueRef first;
    int64_t stride = 0;
    LLVMValueRef offsets = nullptr;
  };

  LLVMBasicBlockRef NewBlock() {
    return LLVMAppendBasicBlockInContext(ir_.context(), function_, "");
  }

  void Enter(Scope* scope) {
    scope_ = scope;
    LLVMPositionBuilderAtEnd(builder_, scope->block);
  }

  void Bind(const Expr& variable, LLVMValueRef value) {
    bindings_[variable.get()] = {scope_, 0, {{0, value}}};
  }

  Scope* HomeOf(const Expr& expr) {
    Scope* home = reads_own_stores_.contains(expr.get()) ? statement_scope_ : &root_;
    for (const ExprNode* variable : expr->free_variables) {
      Scope* scope = bindings_.at(variable).scope;
      if (scope->depth > home->depth) home = scope;
    }
    return home;
  }

  Loops LoopsOf(const Expr& expr) const {
    Loops loops = 0;
    for (const ExprNode* variable : expr->free_variables)
      loops |= bindings_.at(variable).varies_with;
    return loops;
  }

  unsigned LanesNeeded(const Expr& expr) const {
    return (LoopsOf(expr) & kVectorLoop) != 0 ? lanes_ : 1;
  }

  // The first copy that is at the same position as `copy` in these loops.
  int Project(int copy, Loops loops) const {
    int projected = 0;
    int stride = 1;
    for (const int extent : unrolled_) {
      loops >>= 1;
      if ((loops & 1) != 0) projected += copy / stride % extent * stride;
      stride *= extent;
    }
    return projected;
  }

  std::vector<int> CopiesOver(Loops loops) const {
    std::vector<int> copies;
    for (int copy = 0; copy < copies_; ++copy) {
      if (Project(copy, loops) == copy) copies.push_back(copy);
    }
    return copies;
  }

  // For the current copy. Leaves the builder at the end of the current scope.
  LLVMValueRef Evaluate(const Expr& expr) {
    if (expr->opcode == Opcode::kConstant) return ir_.Constant(expr);
    const int copy = Project(copy_, LoopsOf(expr));
    if (expr->opcode == Opcode::kVariable) return bindings_.at(expr.get()).values.at(copy);
    Scope* const home = HomeOf(expr);
    if (const auto found = home->values.find({expr.get(), copy}); found != home->values.end()) {
      return found->second;
    }
    Scope* const user = scope_;
    Enter(home);
    LLVMValueRef value = Compute(expr);
    home->values[{expr.get(), copy}] = value;
    Enter(user);
    return value;
  }

  LLVMValueRef EvaluateCopy(const Expr& expr, int copy, unsigned lanes) {
    const int current = std::exchange(copy_, copy);
    LLVMValueRef value = ir_.Splat(Evaluate(expr), lanes);
    copy_ = current;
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

  // An index as terms and their scales, from the outermost in. The constant is not among them.
  std::vector<std::pair<Expr, int64_t>> TermsOf(const Expr& index) {
    if (index->opcode == Opcode::kConstant) return {};
    if (index->opcode != Opcode::kAffine) return {{index, 1}};
    std::vector<std::pair<int, size_t>> order;
    for (size_t i = 0; i < index->args.size(); ++i)
      order.emplace_back(HomeOf(index->args[i])->depth, i);
    std::ranges::sort(order);
    std::vector<std::pair<Expr, int64_t>> terms;
    for (const auto& [depth, i] : order) terms.emplace_back(index->args[i], index->scales[i]);
    return terms;
  }

  // sum + term * scale, where a sum of null is none.
  LLVMValueRef AddTerm(LLVMValueRef sum, LLVMValueRef term, int64_t scale) {
    if (scale != 1)
      term = LLVMBuildMul(builder_, term, ir_.Splat(ir_.Integer(scale), LanesOf(term)), "");
    if (sum == nullptr) return term;
    const unsigned lanes = std::max(LanesOf(sum), LanesOf(term));
    return LLVMBuildAdd(builder_, ir_.Splat(sum, lanes), ir_.Splat(term, lanes), "");
  }

  // Adds each term in its own scope.
  LLVMValueRef ComputeAffine(const Expr& expr) {
    LLVMValueRef sum = expr->integer == 0 ? nullptr : ir_.Integer(expr->integer);
    for (const auto& [term, scale] : TermsOf(expr)) {
      Enter(HomeOf(term));
      sum = AddTerm(sum, Evaluate(term), scale);
    }
    return sum;
  }

  // Likewise advances a pointer term by term. Constants come last, so that the copies of a tile
  // share one register and differ in their displacements.
  Place Locate(DType type, int64_t buffer, const Expr& offset) {
    Scope* const user = scope_;
    Place place{.first = buffers_.at(buffer)};
    const bool has_constant = offset->opcode == Opcode::kAffine || offset.AsInt();
    LLVMValueRef displacement = ir_.Integer(has_constant ? offset->integer : 0);
    for (const auto& [term, scale] : TermsOf(offset)) {
      Enter(HomeOf(term));
      LLVMValueRef value = Evaluate(term);
      if (term.get() == lane_) {
        place.stride = scale;
      } else if (LanesOf(value) > 1) {
        place.offsets = AddTerm(place.offsets, value, scale);
      } else if (LLVMIsAConstantInt(value) != nullptr) {
        displacement = AddTerm(displacement, value, scale);
      } else {
        LLVMValueRef& next = scope_->addresses[{place.first, value, scale}];
        if (next == nullptr) next = ir_.Address(type, place.first, AddTerm(nullptr, value, scale));
        place.first = next;
      }
    }
    Enter(user);
    place.first = ir_.Address(type, place.first, displacement);
    return place;
  }

  LLVMValueRef ComputeLoad(const Expr& load) {
    const DType type = load.type();
    const Place place = Locate(type, load->integer, load->args[0]);
    if (place.offsets == nullptr) {
      return ir_.Load(type, place.first, place.stride, LanesNeeded(load));
    }
    LLVMValueRef offsets = AddTerm(place.offsets, ir_.Ramp(lanes_, place.stride), 1);
    return ir_.Gather(type, ir_.Address(type, place.first, offsets));
  }

  // Computes all its copies in one loop.
  LLVMValueRef ComputeFold(const Expr& fold) {
    const std::vector<Expr>& args = fold->args;
    const Loops loops = LoopsOf(fold);
    const std::vector<int> copies = CopiesOver(loops);
    const auto evaluate_all = [&](const Expr& expr) {
      Carried values;
      for (const int copy : copies) values.push_back(EvaluateCopy(expr, copy, LanesNeeded(fold)));
      return values;
    };
    const Carried initial = evaluate_all(args[kInitial]);
    const Carried results =
        EmitLoop(ir_.Integer(0), Evaluate(args[kExtent]), args[kExtent]->range.low <= 0, initial,
                 [&](LLVMValueRef counter, const Carried& accumulators) {
                   Bind(args[kCounter], counter);
                   Binding& binding = bindings_[args[kAccumulator].get()] = {scope_, loops};
                   for (size_t i = 0; i < copies.size(); ++i)
                     binding.values[copies[i]] = accumulators[i];
                   return evaluate_all(args[kNext]);
                 });
    for (size_t i = 0; i < copies.size(); ++i) scope_->values[{fold.get(), copies[i]}] = results[i];
    return scope_->values.at({fold.get(), Project(copy_, loops)});
  }

  LLVMValueRef NewPhi(LLVMValueRef like) { return LLVMBuildPhi(builder_, LLVMTypeOf(like), ""); }

  static void Connect(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef from) {
    LLVMAddIncoming(phi, &value, &from, 1);
  }

  // A counted loop that carries values from `initial` on, and returns their last.
  Carried EmitLoop(LLVMValueRef begin, LLVMValueRef end, bool may_skip, const Carried& initial,
                   const std::function<Carried(LLVMValueRef, const Carried&)>& body) {
    Scope* const outer = scope_;
    LLVMBasicBlockRef header = NewBlock();
    Scope inner{.depth = outer->depth + 1, .block = header};
    Enter(&inner);
    LLVMValueRef counter = NewPhi(begin);
    Carried carried;
    for (LLVMValueRef value : initial) carried.push_back(NewPhi(value));
    Carried next = body(counter, carried);

    LLVMBasicBlockRef exit = NewBlock();
    LLVMValueRef following = LLVMBuildNSWAdd(builder_, counter, ir_.Integer(1), "");
    LLVMBuildCondBr(builder_, LLVMBuildICmp(builder_, LLVMIntSLT, following, end, ""), header,
                    exit);
    Enter(outer);
    if (may_skip) {
      LLVMBuildCondBr(builder_, LLVMBuildICmp(builder_, LLVMIntSLT, begin, end, ""), header, exit);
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
    merge(counter, begin, following);
    for (size_t i = 0; i < initial.size(); ++i) {
      merge(carried[i], initial[i], next[i]);
      if (may_skip) next[i] = merge(NewPhi(initial[i]), initial[i], next[i]);
    }
    return next;
  }

  void EmitFor(const Statement& loop) {
    if (loop.mode == LoopMode::kUnrolled || loop.mode == LoopMode::kVector) return EmitTile(loop);
    const bool is_shared = loop.mode == LoopMode::kParallel;
    EmitLoop(is_shared ? LLVMGetParam(function_, 1) : ir_.Integer(0),
             is_shared ? LLVMGetParam(function_, 2) : Evaluate(loop.value),
             loop.value->range.low <= 0, {}, [&](LLVMValueRef counter, const Carried&) {
               Bind(loop.variable, counter);
               EmitBlock(loop.body);
               return Carried();
             });
  }

  // A kernel has at most one tile, and ends with it.
  void EmitTile(const Statement& outermost) {
    std::vector<const Statement*> nest = {&outermost};
    while (nest.back()->mode != LoopMode::kVector) nest.push_back(nest.back()->body.data());
    lanes_ = nest.back()->value->integer;
    lane_ = nest.back()->variable.get();
    bindings_[lane_] = {&root_, kVectorLoop, {{0, ir_.Ramp(lanes_, 1)}}};
    for (auto loop = nest.rbegin() + 1; loop != nest.rend(); ++loop) {
      const int extent = unrolled_.emplace_back((*loop)->value->integer);
      Binding& binding =
          bindings_[(*loop)->variable.get()] = {&root_, kVectorLoop << unrolled_.size()};
      for (int i = 0; i < extent; ++i) binding.values[i * copies_] = ir_.Integer(i);
      copies_ *= extent;
    }
    for (copy_ = 0; copy_ < copies_; ++copy_) EmitStore(nest.back()->body[0]);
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
    const DType type = store.value.type();
    LLVMValueRef value = ir_.Splat(Evaluate(store.value), lanes_);
    ir_.Store(type, Locate(type, store.target, store.offset).first, value);
  }

  void EmitBlock(const Block& block) {
    for (const Statement& statement : block) {
      statement_scope_ = scope_;
      std::erase_if(scope_->values, [&](const auto& entry) {
        return reads_own_stores_.contains(entry.first.first);
      });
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
  Scope root_;
  Scope* scope_ = &root_;
  Scope* statement_scope_ = &root_;
  // The tile: its vector loop's counter and extent, and the other extents from the inside out.
  const ExprNode* lane_ = nullptr;
  unsigned lanes_ = 1;
  std::vector<int> unrolled_;
  // The positions of the unrolled loops are numbered in row-major order.
  int copies_ = 1;
  int copy_ = 0;
};

}  // namespace

void EmitKernel(const Kernel& kernel, const std::string& symbol, Instructions& ir) {
  std::array parameters = {LLVMPointerTypeInContext(ir.context(), 0), ir.TypeOf(DType::kInt64),
                           ir.TypeOf(DType::kInt64)};
  LLVMValueRef function = LLVMAddFunction(
      ir.module(), symbol.c_str(),
      LLVMFunctionType(ir.TypeOf(DType::kInt32), parameters.data(), parameters.size(), 0));
  AddAttribute(function, LLVMAttributeFunctionIndex, "nounwind");
  KernelEmitter(ir, function).Emit(kernel);
}

}  // namespace assay::llvm_cpu
