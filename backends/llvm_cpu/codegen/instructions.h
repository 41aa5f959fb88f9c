// The loop IR's operations as LLVM instructions, on scalars and vectors alike.
#ifndef ASSAY_BACKENDS_LLVM_CPU_CODEGEN_INSTRUCTIONS_H_
#define ASSAY_BACKENDS_LLVM_CPU_CODEGEN_INSTRUCTIONS_H_

#include <cstdint>
#include <llvm-c/Core.h>
#include <string>
#include <vector>

#include "assay/backends/llvm_cpu/loop/expr.h"
#include "assay/backends/llvm_cpu/loop/target.h"

namespace assay::llvm_cpu {

// 1 for a scalar.
unsigned LanesOf(LLVMValueRef value);

// Sets an attribute that has no argument, or whose argument is 0.
void AddAttribute(LLVMValueRef function, LLVMAttributeIndex index, std::string_view name);

class Instructions {
 public:
  Instructions(LLVMModuleRef module, const Target& target);
  Instructions(const Instructions&) = delete;
  Instructions& operator=(const Instructions&) = delete;
  ~Instructions();

  LLVMModuleRef module() const { return module_; }
  LLVMContextRef context() const { return context_; }
  LLVMBuilderRef builder() const { return builder_; }

  LLVMTypeRef TypeOf(DType type, unsigned lanes = 1) const;
  LLVMValueRef Constant(const Expr& constant) const;
  LLVMValueRef Integer(int64_t value, DType type = DType::kInt64) const;
  // The vector 0, step, 2 * step, ...
  LLVMValueRef Ramp(unsigned lanes, int64_t step, DType type = DType::kInt64) const;

  // Leaves a vector as it is.
  LLVMValueRef Splat(LLVMValueRef value, unsigned lanes);

  // Any opcode from kAdd on. If an operand is a vector, so is the result.
  LLVMValueRef Apply(const Expr& expr, std::vector<LLVMValueRef> operands);

  // `offset` elements after `base`. If it is a vector, so is the result.
  LLVMValueRef Address(DType type, LLVMValueRef base, LLVMValueRef offset);
  // From a vector of addresses.
  LLVMValueRef Gather(DType type, LLVMValueRef addresses);
  // Each lane is `stride` elements after the one before it.
  LLVMValueRef Load(DType type, LLVMValueRef address, int64_t stride, unsigned lanes);
  // A vector goes to consecutive elements.
  void Store(DType type, LLVMValueRef address, LLVMValueRef value);

 private:
  LLVMValueRef Intrinsic(const std::string& name, std::vector<LLVMTypeRef> overloads,
                         std::vector<LLVMValueRef> operands);
  LLVMValueRef MathCall(const Expr& call, const std::vector<LLVMValueRef>& operands);
  LLVMValueRef Convert(DType from, DType to, LLVMValueRef value);
  LLVMValueRef DivideIntegers(const Expr& expr, LLVMValueRef a, LLVMValueRef b);
  LLVMValueRef FromMemory(DType type, LLVMValueRef value);

  LLVMModuleRef module_;
  Target target_;
  LLVMContextRef context_;
  LLVMBuilderRef builder_;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_CODEGEN_INSTRUCTIONS_H_
