#include "assay/backends/llvm_cpu/loop/builder.h"

#include <utility>

#include "assay/backends/llvm_cpu/loop/encoding.h"

namespace assay::llvm_cpu {
namespace {

Array AddBuffer(Module& module, Buffer::Kind kind, DType dtype, const Dims& dims) {
  module.buffers.push_back({.kind = kind, .type = StorageType(dtype), .size = NumElements(dims)});
  return {dtype, dims, static_cast<int>(module.buffers.size()) - 1};
}

}  // namespace

Array::Array(DType dtype, Dims dims, int buffer)
    : dtype_(dtype), dims_(std::move(dims)), buffer_(buffer) {}

DType Array::compute_type() const { return ComputeType(dtype_); }

int64_t Array::dim(int64_t axis) const {
  if (axis < -rank() || axis >= rank()) throw InvalidInput("shape ", dims_, " has no axis ", axis);
  return dims_[axis < 0 ? axis + rank() : axis];
}

Expr Array::Offset(const Index& index) const {
  if (index.size() != dims_.size()) {
    throw InvalidInput("shape ", dims_, " should have rank ", index.size());
  }
  Index clamped;
  for (int axis = 0; axis < rank(); ++axis) {
    clamped.push_back(Clamp(ToIndex(index[axis]), 0, dims_[axis] - 1));
  }
  return Flatten(clamped, dims_);
}

Expr Array::operator()(const Index& index) const {
  const Expr offset = Offset(index);
  if (size() == 0) return Constant(compute_type(), 0);
  return Decode(dtype_, Load(StorageType(dtype_), buffer_, offset));
}

Expr Array::Flat(const Expr& offset) const { return Reshaped({size()})({offset}); }

Expr Array::Broadcast(const Index& index) const {
  if (index.size() < dims_.size()) {
    throw InvalidInput("shape ", dims_, " does not broadcast to rank ", index.size());
  }
  // Clamping takes an axis of size 1 to its only element.
  return (*this)(Index(index.end() - rank(), index.end()));
}

Array Array::Reshaped(Dims dims) const {
  if (NumElements(dims) != size()) throw InvalidInput("cannot reshape ", dims_, " to ", dims);
  return {dtype_, std::move(dims), buffer_};
}

Array Array::Stored() const { return {StorageType(dtype_), dims_, buffer_}; }

Array Array::As(DType dtype) const {
  if (StorageType(dtype) != dtype_) throw InternalError(dtype_, " does not store ", dtype);
  return {dtype, dims_, buffer_};
}

Array AddInput(Module& module, DType dtype, const Dims& dims) {
  return AddBuffer(module, Buffer::kInput, dtype, dims);
}

Array AddConstant(Module& module, const Tensor& tensor) {
  Array array = AddBuffer(module, Buffer::kConstant, tensor.dtype(), tensor.dims());
  module.buffers.back().constant = tensor;
  return array;
}

Builder::Builder(Module& module, std::string name)
    : module_(module),
      name_(std::move(name)),
      first_writable_buffer_(static_cast<int>(module.buffers.size())) {}

Array Builder::Map(DType dtype, const Dims& dims, const ElementFn& element) {
  if (!nesting_.empty()) throw InternalError("a map inside a statement");
  Array array = Allocate(dtype, dims);
  if (array.size() > 0) {
    const Index axes = Counters(dims);
    const MapForm map = DenseMap(array.buffer(), dims, axes, Encode(dtype, element(axes)));
    module_.kernels.push_back(MapKernel(name_, map));
  }
  kernel_is_open_ = false;
  errors_.clear();
  first_writable_buffer_ = static_cast<int>(module_.buffers.size());
  return array;
}

Array Builder::Allocate(DType dtype, const Dims& dims) {
  return AddBuffer(module_, Buffer::kTemporary, dtype, dims);
}

Array Builder::Allocate(DType dtype, const Dims& dims, const ElementFn& initial) {
  Array array = Allocate(dtype, dims);
  ForAll(dims, [&](const Index& i) { Store(array, i, initial(i)); });
  return array;
}

void Builder::Store(const Array& array, const Index& index, const Expr& value) {
  if (array.buffer() < first_writable_buffer_) {
    throw InternalError("a store to the buffer of another kernel");
  }
  if (array.size() == 0) return;
  Append({.kind = Statement::kStore,
          .value = Encode(array.dtype(), value),
          .offset = array.Offset(index),
          .target = array.buffer()});
}

void Builder::For(const Expr& extent, const std::function<void(const Expr&)>& body) {
  if (extent->range.high <= 0) return;
  if (extent.AsInt() == 1) return body(0);
  const Expr counter = Counter(extent);
  AppendNested({.kind = Statement::kFor, .variable = counter, .value = extent},
               [&] { body(counter); });
}

void Builder::ForAll(const Dims& dims, const std::function<void(const Index&)>& body) {
  if (NumElements(dims) == 0) return;
  Index index(dims.size());
  const std::function<void(size_t)> from = [&](size_t axis) {
    if (axis == dims.size()) return body(index);
    For(dims[axis], [&](const Expr& counter) {
      index[axis] = counter;
      from(axis + 1);
    });
  };
  from(0);
}

void Builder::If(const Expr& condition, const std::function<void()>& body) {
  if (!condition.AsInt()) return AppendNested({.kind = Statement::kIf, .value = condition}, body);
  if (condition->integer != 0) body();
}

Expr Builder::Let(const Expr& value) {
  Expr variable = Variable(value.type(), value->range);
  Append({.kind = Statement::kLet, .variable = variable, .value = value});
  return variable;
}

void Builder::Require(const Expr& condition, const Error& error) {
  If(!condition, [&] {
    errors_.push_back(error);
    Append({.kind = Statement::kFail, .target = static_cast<int>(errors_.size()) - 1});
  });
}

void Builder::Append(Statement statement) {
  if (!nesting_.empty()) return nesting_.back().push_back(std::move(statement));
  if (!std::exchange(kernel_is_open_, true)) module_.kernels.push_back({.name = name_});
  module_.kernels.back().body.push_back(std::move(statement));
  module_.kernels.back().errors = errors_;
}

void Builder::AppendNested(Statement statement, const std::function<void()>& body) {
  nesting_.emplace_back();
  body();
  statement.body = std::move(nesting_.back());
  nesting_.pop_back();
  if (!statement.body.empty()) Append(std::move(statement));
}

}  // namespace assay::llvm_cpu
