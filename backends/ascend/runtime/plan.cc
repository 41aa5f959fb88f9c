#include "assay/backends/ascend/runtime/plan.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/op/block_kernel.h"

namespace assay::ascend {
namespace {

std::string Spell(const View& view) {
  return StrCat("%", view.buffer, view.offset == 0 ? "" : StrCat("+", view.offset), " ", view.dtype,
                view.dims, view.is_contiguous() ? "" : StrCat(" by ", view.strides));
}

std::string Spell(const Argument& argument) {
  if (argument.kind == Parameter::kScalar) return ElementToString(argument.scalar, 0);
  if (argument.kind == Parameter::kIntArray) return StrCat(argument.ints);
  if (argument.kind == Parameter::kInteger) return StrCat(argument.ints[0]);
  if (argument.kind == Parameter::kReal) return StrCat(argument.real);
  std::vector<std::string> views;
  for (const View& view : argument.views) views.push_back(Spell(view));
  if (argument.kind == Parameter::kTensorList) return StrCat(views);
  return views.empty() ? "null" : views[0];
}

std::string NameOf(const Call& call) {
  if (!call.kernel) return InfoOf(call.op).name;
  return StrCat(call.kernel->node.qualified_op(), "<<<", call.kernel->tiling.block_count, ">>>");
}

}  // namespace

int64_t NormalizeAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    throw InvalidInput("there is no axis ", axis, " at rank ", rank);
  return axis < 0 ? axis + rank : axis;
}

Dims RowMajorStrides(const Dims& dims) {
  Dims strides(dims.size(), 1);
  if (NumElements(dims) == 0) return strides;
  for (size_t i = dims.size(); i-- > 1;) strides[i - 1] = strides[i] * dims[i];
  return strides;
}

int64_t View::dim(int64_t axis) const { return dims[NormalizeAxis(axis, rank())]; }

bool View::is_contiguous() const {
  const Dims dense = RowMajorStrides(dims);
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] > 1 && strides[i] != dense[i]) return size() == 0;
  }
  return true;
}

Argument::Argument(const View& view) : kind(Parameter::kTensor), views{view} {}
Argument::Argument(std::nullptr_t) : kind(Parameter::kTensor) {}
Argument::Argument(std::vector<View> list) : kind(Parameter::kTensorList), views(std::move(list)) {}
Argument::Argument(Tensor value) : kind(Parameter::kScalar), scalar(std::move(value)) {}
Argument::Argument(Dims list) : kind(Parameter::kIntArray), ints(std::move(list)) {}
Argument::Argument(int64_t number) : kind(Parameter::kInteger), ints{number} {}
Argument::Argument(int number) : Argument(int64_t{number}) {}
Argument::Argument(DType dtype) : Argument(int64_t{DeviceType(dtype)}) {}
Argument::Argument(double number) : kind(Parameter::kReal), real(number) {}
Argument::Argument(const Argument& other) = default;
Argument::Argument(Argument&& other) noexcept = default;
Argument& Argument::operator=(const Argument& other) = default;
Argument& Argument::operator=(Argument&& other) noexcept = default;
Argument::~Argument() = default;

Argument Out(const View& view) {
  Argument argument(view);
  argument.is_output = true;
  return argument;
}

void Plan::Append(Call call) {
  for (const Argument& argument : call.arguments) {
    for (const View& view : argument.views) buffers[view.buffer].last_call = calls.size();
  }
  calls.push_back(std::move(call));
}

void Plan::Prune() {
  std::vector<bool> needed;
  for (const Buffer& buffer : buffers) needed.push_back(!buffer.claim.expired());
  const auto writes_needed = [&](const Argument& argument) {
    return argument.is_output && needed[argument.views[0].buffer];
  };
  std::vector<Call> kept;
  for (; !calls.empty(); calls.pop_back()) {
    if (!calls.back().pinned && std::ranges::none_of(calls.back().arguments, writes_needed))
      continue;
    for (const Argument& argument : kept.emplace_back(std::move(calls.back())).arguments) {
      for (const View& view : argument.views) needed[view.buffer] = true;
    }
  }
  for (; !kept.empty(); kept.pop_back()) Append(std::move(kept.back()));
}

std::string ToString(const Plan& plan) {
  std::string text;
  for (const Call& call : plan.calls) {
    std::vector<std::string> arguments;
    for (const Argument& argument : call.arguments) arguments.push_back(Spell(argument));
    text += StrCat(NameOf(call), "(", StrJoin(arguments, ", "), ")  # ", call.node, "\n");
  }
  return text;
}

}  // namespace assay::ascend
