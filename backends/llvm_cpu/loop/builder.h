// Writes loop IR in terms of tensors. Every access made here is clamped into its array, unless it
// is provably inside, so no lowering can produce a wild one.
#ifndef ASSAY_BACKENDS_LLVM_CPU_LOOP_BUILDER_H_
#define ASSAY_BACKENDS_LLVM_CPU_LOOP_BUILDER_H_

#include <functional>
#include <string>
#include <vector>

#include "assay/backends/llvm_cpu/loop/functions.h"
#include "assay/backends/llvm_cpu/loop/module.h"

namespace assay::llvm_cpu {

// A buffer seen as a row-major tensor.
class Array {
 public:
  Array() = default;
  Array(DType dtype, Dims dims, int buffer);

  DType dtype() const { return dtype_; }
  // The type of the elements that are read from it.
  DType compute_type() const;
  const Dims& dims() const { return dims_; }
  // A negative axis counts from the end. Throws if there is no such axis.
  int64_t dim(int64_t axis) const;
  int rank() const { return static_cast<int>(dims_.size()); }
  int64_t size() const { return NumElements(dims_); }
  int buffer() const { return buffer_; }

  // An element, as compute_type(). An empty array reads as zeros.
  Expr operator()(const Index& index) const;
  Expr Flat(const Expr& offset) const;
  // At a position of a shape that this one broadcasts to.
  Expr Broadcast(const Index& index) const;
  Expr Offset(const Index& index) const;

  // Views of the same buffer.
  Array Reshaped(Dims dims) const;
  // The elements as they are stored, for moving them without converting.
  Array Stored() const;
  // The inverse of Stored().
  Array As(DType dtype) const;

 private:
  DType dtype_ = DType::kUndefined;
  Dims dims_;
  int buffer_ = -1;
};

Array AddInput(Module& module, DType dtype, const Dims& dims);
Array AddConstant(Module& module, const Tensor& tensor);

class Builder {
 public:
  // `name` goes to the kernels.
  Builder(Module& module, std::string name);

  // A kernel that defines each element by itself. The values are converted to `dtype`.
  Array Map(DType dtype, const Dims& dims, const ElementFn& element);

  // The rest is for what a map cannot say. Statements with no Map() between them form one kernel,
  // which may store only to the arrays that it made itself.

  // Its contents are undefined until they are stored.
  Array Allocate(DType dtype, const Dims& dims);
  Array Allocate(DType dtype, const Dims& dims, const ElementFn& initial);
  void Store(const Array& array, const Index& index, const Expr& value);
  void For(const Expr& extent, const std::function<void(const Expr&)>& body);
  void ForAll(const Dims& dims, const std::function<void(const Index&)>& body);
  void If(const Expr& condition, const std::function<void()>& body);
  // The value as it is now, whatever is stored later.
  Expr Let(const Expr& value);
  // Makes the run throw `error` unless the condition holds.
  void Require(const Expr& condition, const Error& error);

 protected:
  Module& module() const { return module_; }

 private:
  void Append(Statement statement);
  void AppendNested(Statement statement, const std::function<void()>& body);

  Module& module_;
  std::string name_;
  // The bodies of the statements that are being built, outermost first.
  std::vector<Block> nesting_;
  bool kernel_is_open_ = false;
  // Of the kernel that is being built.
  std::vector<Error> errors_;
  int first_writable_buffer_;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_LOOP_BUILDER_H_
