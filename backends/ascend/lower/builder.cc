#include "assay/backends/ascend/lower/builder.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "assay/backends/ascend/runtime/execution.h"

namespace assay::ascend {
namespace {

constexpr int64_t kHighestRank = 8;
// Loops are unrolled, and this bounds the host's memory for one that runs on and on.
constexpr size_t kMostBuffers = 250'000;

void CheckSignature(const OperatorInfo& info, const std::vector<Argument>& arguments) {
  if (!std::ranges::equal(std::span(info.parameters, info.arity), arguments, {}, {},
                          &Argument::kind))
    throw InternalError("the arguments do not suit ", info.name);
}

}  // namespace

Array::Array() = default;
Array::Array(const Array& other) = default;
Array::Array(Array&& other) noexcept = default;
Array& Array::operator=(const Array& other) = default;
Array& Array::operator=(Array&& other) noexcept = default;
Array::~Array() = default;

Array Builder::Uninitialized(DType dtype, const Dims& dims) {
  DeviceType(dtype);
  if (plan_.buffers.size() == kMostBuffers)
    throw Unsupported("a run of more than ", kMostBuffers, " tensors");
  Array array;
  static_cast<View&>(array) = {plan_.buffers.size(), dtype, dims, RowMajorStrides(dims)};
  array.builder = this;
  array.claim = std::make_shared<char>();
  plan_.buffers.push_back(
      {.bytes = static_cast<size_t>(array.size()) * ElementSize(dtype), .claim = array.claim});
  return array;
}

Array Builder::Input(size_t position) {
  Array array = Uninitialized(inputs_[position].dtype(), inputs_[position].dims());
  plan_.buffers.back().input = position;
  plan_.buffers.back().varies = true;
  return array;
}

Array Builder::Constant(const Tensor& tensor, bool is_weight) {
  Array array = Uninitialized(tensor.dtype(), tensor.dims());
  plan_.buffers.back().constant = tensor;
  plan_.buffers.back().is_weight = is_weight;
  return array;
}

void Builder::Launch(Aclnn op, std::vector<Argument> arguments) {
  const OperatorInfo& info = InfoOf(op);
  CheckSignature(info, arguments);
  std::vector<const View*> views;
  std::vector<const View*> outputs;
  for (const Argument& argument : arguments) {
    for (const View& view : argument.views) {
      views.push_back(&view);
      if (argument.is_output && view.size() > 0) outputs.push_back(&view);
    }
  }
  if (outputs.empty()) return;
  for (const View* view : views) {
    if (view->dtype == DType::kBFloat16 && !chip().has_bfloat16)
      throw Unsupported("the ", chip().name, " has no bfloat16");
  }
  if (!chip().Takes(op, views[0]->dtype)) throw Unsupported(info.name, " on ", views[0]->dtype);
  bool varies = false;
  for (const View* view : views) {
    if (view->rank() > kHighestRank) throw Unsupported(info.name, " at rank ", view->rank());
    if (view->size() == 0) throw Unsupported(info.name, " on an empty tensor");
    varies |= plan_.buffers[view->buffer].varies;
  }
  for (const View* output : outputs) plan_.buffers[output->buffer].varies = varies;
  plan_.Append({.op = op, .arguments = std::move(arguments), .node = node, .pinned = pinned});
}

void Builder::LaunchKernel(std::shared_ptr<const internal::TiledKernel> kernel,
                           std::vector<Argument> arguments) {
  // The inputs come first.
  bool varies = false;
  for (const Argument& argument : arguments) {
    for (const View& view : argument.views) {
      varies |= plan_.buffers[view.buffer].varies;
      if (argument.is_output) plan_.buffers[view.buffer].varies = varies;
    }
  }
  // A kernel's mistakes are to show at every level, whoever reads its results.
  plan_.Append({.arguments = std::move(arguments),
                .node = node,
                .kernel = std::move(kernel),
                .pinned = true});
}

void Builder::CatchUp() { execution_.CatchUp(); }

void Builder::UseData() {
  if (!settings_.may_use_data) throw NeedsData();
  assumptions_.single_use = true;
}

Tensor Builder::Read(const Array& array) {
  if (array.size() == 0) return {array.dtype, array.dims};
  const Buffer& buffer = plan_.buffers[array.buffer];
  if (!buffer.input && !buffer.constant) {
    if (buffer.varies) UseData();
    return execution_.Read(array);
  }
  const Tensor& source = buffer.input ? inputs_[*buffer.input] : *buffer.constant;
  if (buffer.input && !assumptions_.values.contains(*buffer.input))
    assumptions_.values[*buffer.input] = source.Clone();
  Tensor part(array.dtype, array.dims);
  std::memcpy(part.mutable_data(),
              static_cast<const char*>(source.data()) + array.offset * ElementSize(array.dtype),
              part.byte_size());
  return part;
}

}  // namespace assay::ascend
