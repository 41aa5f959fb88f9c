// The two phases of an operator, and the executor that leads from one to the other.
#include <algorithm>
#include <optional>
#include <utility>

#include "assay/backends/ascend/simulator/runtime/aclnn.h"
#include "assay/backends/ascend/simulator/runtime/calls.h"
#include "assay/backends/ascend/simulator/runtime/chips.h"
#include "assay/backends/ascend/simulator/runtime/memory.h"
#include "assay/backends/ascend/simulator/runtime/streams.h"
#include "assay/op/argument_table.h"

namespace assay::ascend::sim {
namespace {

// What an executor knows of a parameter besides its arguments.
struct Parameter {
  std::string_view name;
  bool null = false;
  bool written = false;
};

// One tensor among the arguments.
struct DeviceTensor {
  const Parameter* parameter;
  Descriptor* descriptor;
};

struct Executor : Resource {
  explicit Executor(std::vector<ParamKind> kinds) : arguments(std::move(kinds)) {}

  // In the order of their slots.
  std::vector<DeviceTensor> Tensors() const {
    std::vector<DeviceTensor> tensors;
    for (int i = 0; i < arguments.num_parameters(); ++i) {
      for (int item = 0; const auto* argument = arguments.Find(i, item); ++item) {
        if (argument->placement != Placement::kDevice) continue;
        tensors.push_back({&parameters[i], static_cast<Descriptor*>(argument->descriptor.get())});
      }
    }
    return tensors;
  }

  Signature signature;
  const Chip* chip = &ChargedChip();
  std::vector<Parameter> parameters;
  ArgumentTable arguments;
  // They must be alive when the second phase is called.
  std::vector<std::shared_ptr<Descriptor>> descriptors;
  uint64_t workspace_size = 0;
  bool in_place = false;
  bool repeatable = false;
};

// Only an operator's definition knows which of its pointers may be null.
ParamKind KindOf(const Passed& passed) {
  if (passed.kind == Kind::kTensorList) return ParamKind::kDynamic;
  return passed.dtype == DType::kUndefined ? ParamKind::kOptional : ParamKind::kRequired;
}

// As in CANN, scalars and arrays are host inputs, and the first phase depends on an array's values.
assay::Argument ToTableArgument(Kind kind, const void* handle, Executor& executor) {
  const auto descriptor = executor.descriptors.emplace_back(As<Descriptor>(Use(kind, handle)));
  assay::Argument argument = Type();
  if (kind == Kind::kTensor) {
    argument = Type::Of(FromAcl(descriptor->view.type), descriptor->view.dims);
    argument.placement = Placement::kDevice;
  } else if (descriptor->elements.dtype() != DType::kUndefined) {
    argument = descriptor->elements;
  }
  argument.value_dependent = kind == Kind::kIntArray;
  argument.descriptor = descriptor;
  return argument;
}

void AddArgument(std::string_view name, const Passed& passed, Executor& executor) {
  const int index = static_cast<int>(executor.parameters.size());
  const bool is_number = passed.dtype != DType::kUndefined;
  executor.parameters.push_back({name, /*null=*/!is_number && passed.handle == nullptr});
  if (executor.parameters.back().null) return;
  if (is_number) {
    Tensor number(passed.dtype, {});
    Encode(passed.dtype, passed.number, static_cast<std::byte*>(number.mutable_data()));
    executor.arguments.Add(index, number);
  } else if (passed.kind == Kind::kTensorList) {
    const auto list = As<Descriptor>(Use(passed.kind, passed.handle));
    executor.descriptors.push_back(list);
    std::vector<std::optional<assay::Argument>> members;
    for (const void* member : list->members) {
      members.emplace_back(ToTableArgument(Kind::kTensor, member, executor));
    }
    executor.arguments.AddList(index, members);
  } else {
    executor.arguments.Add(index, ToTableArgument(passed.kind, passed.handle, executor));
  }
}

// The table, as an operator's definition reads it.
std::vector<Argument> ArgumentsForOp(const Executor& executor) {
  std::vector<Argument> arguments;
  for (int i = 0; i < executor.arguments.num_parameters(); ++i) {
    Argument& argument = arguments.emplace_back();
    argument.name = executor.parameters[i].name;
    argument.null = executor.parameters[i].null;
    for (int item = 0; const auto* given = executor.arguments.Find(i, item); ++item) {
      if (given->placement == Placement::kDevice) {
        argument.tensors.push_back(static_cast<const Descriptor*>(given->descriptor.get())->view);
      } else if (given->value_dependent) {
        argument.ints = given->value.tensor().ToInts();
      } else if (given->value.is_tensor()) {
        const Tensor& scalar = given->value.tensor();
        argument.dtype = scalar.dtype();
        argument.number = Decode(scalar.dtype(), static_cast<const std::byte*>(scalar.data()));
      }
    }
  }
  return arguments;
}

size_t Width(const View& view) { return aclDataTypeSize(view.type); }

// As on the device, plain elementwise work needs none, and other work needs room for copies.
uint64_t WorkspaceSize(const Executor& executor) {
  constexpr uint64_t kUnit = 512;
  uint64_t size = 0;
  for (const auto& [parameter, tensor] : executor.Tensors()) {
    const View& view = tensor->view;
    if (!view.IsDense() || (parameter->written && !executor.in_place)) {
      size +=
          (std::min(NumElements(view.dims), view.extent) * Width(view) + kUnit - 1) / kUnit * kUnit;
    }
  }
  return size;
}

StridedBytes BytesOf(const View& view) {
  const size_t width = Width(view);
  StridedBytes bytes = {.start = view.offset * width, .run = width};
  for (size_t i = 0; i < view.dims.size(); ++i) {
    bytes.axes.push_back({static_cast<uint64_t>(view.dims[i]), view.strides[i] * width});
  }
  return bytes;
}

Region LocateWorkspace(const Executor& executor, void* address, uint64_t size, int32_t device) {
  Region region = size > 0 ? LocateOnDevice("workspace", address, 0, device) : Region();
  const uint64_t room = size > 0 ? region.Room() : 0;
  if (size < executor.workspace_size || room < size) {
    Misuse(ASSAY_SIM_SMALL_WORKSPACE, ACLNN_ERR_PARAM_INVALID, "the first phase asked for ",
           executor.workspace_size, " bytes; workspaceSize is ", size, ", and the memory has ",
           room);
  }
  region.size = executor.workspace_size;
  return region;
}

// The simulator reads every input before it writes, and a device does not.
void CheckOverlaps(const Executor& executor, std::vector<Region> regions, const Region& workspace) {
  const std::vector<DeviceTensor> tensors = executor.Tensors();
  for (size_t i = 0; i < regions.size(); ++i) {
    const View& view = tensors[i].descriptor->view;
    const size_t skipped = std::min(regions[i].size, view.offset * Width(view));
    regions[i].address += skipped;
    // Strided views may interleave.
    regions[i].size = view.IsDense() ? regions[i].size - skipped : 0;
  }
  for (size_t i = 0; i < regions.size(); ++i) {
    const Region& a = regions[i];
    CheckArgument(!a.Overlaps(workspace), ACLNN_ERR_PARAM_INVALID, a.name,
                  " overlaps the workspace");
    if (!tensors[i].parameter->written) continue;
    for (size_t j = 0; j < regions.size(); ++j) {
      const Region& b = regions[j];
      const bool same = a.address == b.address && a.size == b.size;
      CheckArgument(i == j || !a.Overlaps(b) || (executor.in_place && same),
                    ACLNN_ERR_PARAM_INVALID, a.name, " is written, and overlaps ", b.name);
    }
  }
}

void Run(const Executor& executor, const std::vector<Region>& regions, const Region& workspace) {
  std::vector<Argument> arguments = ArgumentsForOp(executor);
  bool writes = false;
  auto region = regions.begin();
  for (size_t i = 0; i < arguments.size(); ++i) {
    for (View& view : arguments[i].tensors) {
      writes |= executor.parameters[i].written && region->size > 0;
      view.bytes = (region++)->Bytes();
    }
  }
  if (workspace.size > 0) Poison(workspace.Bytes(), workspace.size);
  if (!writes) return;
  // The regions keep their bytes alive, so other threads may go on meanwhile.
  const Unlocked unlocked;
  Op op(*executor.chip, arguments, /*planning=*/false);
  executor.signature.definition(op);
  op.Finish();
}

std::shared_ptr<Executor> UseExecutor(aclOpExecutor* handle) {
  CheckArgument(handle != nullptr, ACLNN_ERR_INNER_NULLPTR, "the executor is null");
  return As<Executor>(Use(Kind::kExecutor, handle));
}

// `index` counts tensors, inputs first, of those that the flags let in.
aclnnStatus Rebind(aclOpExecutor* handle, size_t index, aclTensor* tensor, void* address,
                   bool inputs, bool outputs) {
  const auto executor = UseExecutor(handle);
  CheckArgument(executor->repeatable, ACLNN_ERR_PARAM_INVALID, "the executor is not repeatable");
  CheckArgument(address != nullptr, ACLNN_ERR_INNER_NULLPTR, "the address is null");
  const auto given = As<Descriptor>(Use(Kind::kTensor, tensor));
  std::vector<const Descriptor*> counted;
  for (const bool written : {false, true}) {
    for (const auto& [parameter, candidate] : executor->Tensors()) {
      if (parameter->written == written && (written ? outputs : inputs)) {
        counted.push_back(candidate);
      }
    }
  }
  CheckArgument(index < counted.size() && counted[index] == given.get(), ACLNN_ERR_PARAM_INVALID,
                "the tensor is not the executor's number ", index);
  given->address = address;
  return ACLNN_SUCCESS;
}

}  // namespace

aclnnStatus Plan(const Signature& signature, std::initializer_list<Passed> passed,
                 uint64_t* workspace_size, aclOpExecutor** executor) {
  CheckArgument(workspace_size != nullptr && executor != nullptr, ACLNN_ERR_PARAM_NULLPTR,
                "workspaceSize or executor is null");
  CurrentContext();
  std::vector<ParamKind> kinds;
  for (const Passed& argument : passed) kinds.push_back(KindOf(argument));
  const auto planned = std::make_shared<Executor>(std::move(kinds));
  planned->signature = signature;
  planned->detail = StrCat("of ", signature.name);
  std::string_view names = signature.parameters;
  for (const Passed& argument : passed) {
    names.remove_prefix(names.find_first_not_of("(, "));
    const std::string_view name = names.substr(0, names.find_first_of(",)"));
    names.remove_prefix(name.size());
    AddArgument(name, argument, *planned);
  }
  std::vector<Argument> arguments = ArgumentsForOp(*planned);
  Op op(*planned->chip, arguments, /*planning=*/true);
  signature.definition(op);
  for (size_t i = 0; i < arguments.size(); ++i)
    planned->parameters[i].written = arguments[i].written;
  planned->in_place = op.in_place();
  *workspace_size = planned->workspace_size = WorkspaceSize(*planned);
  *executor = static_cast<aclOpExecutor*>(Register(Kind::kExecutor, planned));
  return ACLNN_SUCCESS;
}

aclnnStatus Launch(std::string_view name, void* workspace, uint64_t workspace_size,
                   aclOpExecutor* executor, aclrtStream stream) {
  const auto planned = As<Executor>(Use(Kind::kExecutor, executor));
  if (!planned->repeatable) Release(Kind::kExecutor, executor);
  CheckArgument(name == planned->signature.name, ACLNN_ERR_PARAM_INVALID, "the executor is that ",
                planned->detail);
  const auto queue = UseStream(stream);
  const int32_t device = queue->context->device;
  for (const auto& descriptor : planned->descriptors) Use(descriptor->kind, descriptor->handle);
  const Region scratch = LocateWorkspace(*planned, workspace, workspace_size, device);
  std::vector<Region> regions;
  std::vector<Access> accesses = {Writes(scratch)};
  for (const auto& [parameter, tensor] : planned->Tensors()) {
    const size_t size = tensor->view.extent * Width(tensor->view);
    regions.push_back(size > 0 ? LocateOnDevice(parameter->name, tensor->address, size, device)
                               : Region());
    accesses.push_back({regions.back(), parameter->written, BytesOf(tensor->view)});
  }
  CheckOverlaps(*planned, regions, scratch);
  queue->Enqueue(std::string(name), accesses,
                 [planned, regions, scratch] { Run(*planned, regions, scratch); });
  return ACLNN_SUCCESS;
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
  UseExecutor(executor)->repeatable = true;
  return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  CheckArgument(executor != nullptr, ACLNN_ERR_INNER_NULLPTR, "the executor is null");
  Release(Kind::kExecutor, executor);
  return ACLNN_SUCCESS;
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor,
                                  void* addr) {
  return Rebind(executor, index, tensor, addr, /*inputs=*/true, /*outputs=*/false);
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor,
                                   void* addr) {
  return Rebind(executor, index, tensor, addr, /*inputs=*/false, /*outputs=*/true);
}

aclnnStatus aclSetTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* addr) {
  return Rebind(executor, index, tensor, addr, /*inputs=*/true, /*outputs=*/true);
}

}  // namespace assay::ascend::sim
