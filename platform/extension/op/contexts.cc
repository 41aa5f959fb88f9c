#include "assay/op/contexts.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/op/kernel_memory.h"

namespace assay {

OpContext::OpContext(Node node, ArgumentTable inputs, std::vector<Type> outputs, Host& host)
    : node_(std::move(node)),
      inputs_(std::move(inputs)),
      outputs_(std::move(outputs)),
      host_(&host) {}

const Argument& OpContext::InputArgument(int parameter, int item) const {
  const Argument* argument = inputs_.Find(parameter, item);
  if (argument == nullptr)
    throw InvalidInput(node_.op, " has no input ", parameter,
                       item == 0 ? "" : StrCat(", item ", item));
  return *argument;
}

const Tensor& OpContext::Input(int parameter, int item) const {
  const Argument& argument = InputArgument(parameter, item);
  if (argument.placement == Placement::kDevice)
    throw InvalidInput("input ", parameter, " of ", node_.op, " is on the device");
  if (argument.value.is_none())
    throw InvalidInput("the elements of input ", parameter, " of ", node_.op, " are not known yet");
  return argument.value.tensor();
}

void OpContext::Log(LogLevel level, std::string_view message) const {
  host_->Log(level, "kernel", internal::KernelLogText(node_, message));
}

void OpContext::CheckOutput(int index) const {
  if (index < 0 || index >= std::ssize(outputs_))
    throw InvalidInput(node_.op, " has no output ", index);
}

void InferContext::SetOutput(int index, const Type& type) {
  CheckOutput(index);
  outputs_[index] = type;
}

void Tiling::CheckDataSize(size_t size) const {
  if (size != data.size())
    throw InvalidInput("the tiling data has ", data.size(), " bytes, not ", size);
}

KernelContext::KernelContext(OpContext call, Tiling tiling)
    : OpContext(std::move(call)),
      tiling_(std::move(tiling)),
      made_outputs_(outputs_.size()),
      values_(outputs_.size()) {
  for (const size_t size : tiling_.workspace_sizes) {
    // The host counts and limits the size that was asked for, but its block has no room for guards.
    reservations_.push_back(internal::AllocateWorkspace(node_, size, *host_));
    workspaces_.push_back(std::make_shared<const internal::GuardedTensor>(
        DType::kUint8, Dims{static_cast<int64_t>(size)}));
    std::ranges::fill(Workspace(static_cast<int>(workspaces_.size()) - 1), std::byte{0xff});
  }
}

std::span<std::byte> KernelContext::Workspace(int index) const {
  if (index < 0 || index >= std::ssize(workspaces_))
    throw InvalidInput("the tiling of ", node_.op, " asked for no workspace ", index);
  return Tensor(workspaces_[index]->tensor()).mutable_elements<std::byte>();
}

Tensor KernelContext::Output(int index) {
  CheckOutput(index);
  if (values_[index].is_none()) {
    const Type& type = outputs_[index];
    if (!type.is_static())
      throw InvalidInput("output ", index, " of ", node_.op, " is inferred only as ", type,
                         ", so use SetOutput()");
    made_outputs_[index] = std::make_shared<const internal::GuardedTensor>(type.dtype, type.dims());
    values_[index] = made_outputs_[index]->tensor();
  }
  return values_[index].tensor();
}

void KernelContext::SetOutput(int index, Value value) {
  CheckOutput(index);
  values_[index] = std::move(value);
}

void KernelContext::CheckWrites() const {
  for (const auto& [kind, blocks] :
       {std::pair("workspace", &workspaces_), {"output", &made_outputs_}}) {
    for (size_t i = 0; i < blocks->size(); ++i) {
      const auto stray = (*blocks)[i] ? (*blocks)[i]->FindStrayWrite() : std::nullopt;
      if (stray)
        throw BackendFailure("the kernel of ", node_.op, " wrote up to ", *stray, " of ", kind, " ",
                             i);
    }
  }
  // A kernel that copies its input may copy that very value.
  const auto holds_poison = [](const ArgumentTable::Slot& slot) {
    return slot.argument && slot.argument->value.is_tensor() &&
           internal::HoldsPoison(slot.argument->value.tensor());
  };
  for (size_t i = 0; i < values_.size(); ++i) {
    const Guarded& made = made_outputs_[i];
    if (!made || !values_[i].is_tensor() || values_[i].tensor().data() != made->tensor().data())
      continue;
    const std::vector<int64_t> unwritten = made->FindUnwritten();
    if (unwritten.empty() || std::ranges::any_of(inputs_.slots(), holds_poison)) continue;
    throw BackendFailure("the kernel of ", node_.op, " never wrote ", unwritten.size(), " of the ",
                         Counted(made->tensor().size(), "element"), " of output ", i,
                         ", from index ", unwritten.front(), " to ", unwritten.back());
  }
}

const std::vector<Value>& KernelContext::Outputs() const {
  CheckWrites();
  for (size_t i = 0; i < values_.size(); ++i) {
    if (!node_.has_output(i)) continue;
    if (values_[i].is_none() && !outputs_[i].optional)
      throw BackendFailure("the kernel of ", node_.op, " gave no output ", i);
    if (!Conforms(values_[i], outputs_[i])) {
      throw BackendFailure("the kernel of ", node_.op, " gave ", TypeOf(values_[i]), " as output ",
                           i, ", which is inferred as ", outputs_[i]);
    }
  }
  return values_;
}

std::string internal::KernelLogText(const Node& node, std::string_view message) {
  const std::string& name = node.name.empty() && node.has_output(0) ? node.outputs[0] : node.name;
  return StrCat("[", node.op, "][", name, "] ", message);
}

std::shared_ptr<void> internal::AllocateWorkspace(const Node& node, size_t size, Host& host) {
  std::shared_ptr<void> memory = host.Allocate(size);
  if (!memory) throw Unavailable("no memory for a workspace of ", size, " bytes for ", node.op);
  return memory;
}

ArgumentTable internal::LayOut(std::vector<ParamKind> descriptors, const Node& node,
                               std::span<const std::optional<Argument>> arguments) {
  if (descriptors.empty()) descriptors.assign(arguments.size(), ParamKind::kOptional);
  ArgumentTable table(descriptors);
  const int64_t lists = table.num_parameters() - table.num_non_dynamic();
  const int64_t surplus = std::max<int64_t>(std::ssize(arguments) - table.num_non_dynamic(), 0);
  const auto sizes =
      node.Get<std::vector<int64_t>>("list_sizes", lists == 0 ? Dims() : Dims{surplus});
  if (std::ssize(sizes) != lists)
    throw InvalidInput("the attribute list_sizes must have ", Counted(lists, "size"));

  auto size = sizes.begin();
  for (int i = 0; i < table.num_parameters(); ++i) {
    const bool list = descriptors[i] == ParamKind::kDynamic;
    const int64_t count = list ? *size++ : std::min<int64_t>(1, std::ssize(arguments));
    if (count < 0 || count > std::ssize(arguments))
      throw InvalidInput("list_sizes, ", sizes, ", does not fit the inputs");
    if (list) {
      table.AddList(i, arguments.first(count));
    } else if (count == 1) {
      table.Add(i, arguments[0]);
    }
    arguments = arguments.subspan(count);
  }
  if (!arguments.empty())
    throw InvalidInput("it has ", Counted(std::ssize(arguments), "input"), " too many");
  table.Finish();
  return table;
}

}  // namespace assay
