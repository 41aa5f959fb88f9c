// The two phases of an operator, and the executor that leads from one to the other.
#include <algorithm>
#include <utility>

#include "assay/backends/ascend/simulator/runtime/aclnn.h"
#include "assay/backends/ascend/simulator/runtime/calls.h"
#include "assay/backends/ascend/simulator/runtime/memory.h"
#include "assay/backends/ascend/simulator/runtime/streams.h"

namespace assay::ascend::sim {
namespace {

constexpr uintptr_t kDataAlignment = 32;

// One tensor among the arguments.
struct Slot {
  std::shared_ptr<Descriptor> tensor;
  size_t argument;
  size_t member;
};

struct Executor : Resource {
  const View& view(const Slot& slot) const { return arguments[slot.argument].tensors[slot.member]; }
  bool written(const Slot& slot) const { return arguments[slot.argument].written; }

  Signature signature;
  std::vector<Argument> arguments;
  std::vector<Slot> slots;
  // They must be alive when the second phase is called.
  std::vector<std::shared_ptr<Descriptor>> descriptors;
  uint64_t workspace_size = 0;
  bool in_place = false;
  bool repeatable = false;
};

void AddArgument(std::string_view name, const Passed& passed, Executor& executor) {
  const size_t index = executor.arguments.size();
  Argument argument = {.dtype = passed.dtype, .number = passed.number};
  argument.null = passed.dtype == DType::kUndefined && passed.handle == nullptr;
  if (passed.handle != nullptr) {
    const auto descriptor = As<Descriptor>(Use(passed.kind, passed.handle));
    executor.descriptors.push_back(descriptor);
    argument = descriptor->value;
    if (passed.kind == Kind::kTensor) executor.slots.push_back({descriptor, index, 0});
    for (const void* handle : descriptor->members) {
      const auto member = As<Descriptor>(Use(Kind::kTensor, handle));
      executor.descriptors.push_back(member);
      executor.slots.push_back({member, index, argument.tensors.size()});
      argument.tensors.push_back(member->value.tensors[0]);
    }
  }
  argument.name = name;
  executor.arguments.push_back(std::move(argument));
}

size_t Width(const View& view) { return aclDataTypeSize(view.type); }

// As on the device, plain elementwise work needs none, and other work needs room for copies.
uint64_t WorkspaceSize(const Executor& executor) {
  constexpr uint64_t kUnit = 512;
  uint64_t size = 0;
  for (const Slot& slot : executor.slots) {
    const View& view = executor.view(slot);
    if (!view.IsDense() || (executor.written(slot) && !executor.in_place)) {
      size +=
          (std::min(NumElements(view.dims), view.extent) * Width(view) + kUnit - 1) / kUnit * kUnit;
    }
  }
  return size;
}

Region LocateOnDevice(std::string_view name, const void* address, size_t size, int32_t device) {
  CheckArgument(address != nullptr, ACLNN_ERR_PARAM_NULLPTR, "the address of ", name, " is null");
  Region region = Locate(name, address, size);
  if (!region.on_device()) {
    Misuse(ASSAY_SIM_WRONG_DIRECTION, ACLNN_ERR_PARAM_INVALID, name, " is in host memory");
  }
  if (region.block->device != device) {
    Misuse(ASSAY_SIM_WRONG_CONTEXT, ACLNN_ERR_PARAM_INVALID, name, " is on device ",
           region.block->device, ", and the stream on device ", device);
  }
  CheckArgument(region.address % kDataAlignment == 0, ACLNN_ERR_PARAM_INVALID, "the address of ",
                name, " is not aligned to 32 bytes");
  return region;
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
  for (size_t i = 0; i < regions.size(); ++i) {
    const View& view = executor.view(executor.slots[i]);
    const size_t skipped = std::min(regions[i].size, view.offset * Width(view));
    regions[i].address += skipped;
    // Strided views may interleave.
    regions[i].size = view.IsDense() ? regions[i].size - skipped : 0;
  }
  for (size_t i = 0; i < regions.size(); ++i) {
    const Region& a = regions[i];
    CheckArgument(!a.Overlaps(workspace), ACLNN_ERR_PARAM_INVALID, a.name,
                  " overlaps the workspace");
    if (!executor.written(executor.slots[i])) continue;
    for (size_t j = 0; j < regions.size(); ++j) {
      const Region& b = regions[j];
      const bool same = a.address == b.address && a.size == b.size;
      CheckArgument(i == j || !a.Overlaps(b) || (executor.in_place && same),
                    ACLNN_ERR_PARAM_INVALID, a.name, " is written, and overlaps ", b.name);
    }
  }
}

class Unlocked {
 public:
  Unlocked() { Lock().unlock(); }
  ~Unlocked() { Lock().lock(); }
};

void Run(const Executor& executor, const std::vector<Region>& regions, const Region& workspace) {
  std::vector<Argument> arguments = executor.arguments;
  bool writes = false;
  for (size_t i = 0; i < regions.size(); ++i) {
    const Slot& slot = executor.slots[i];
    arguments[slot.argument].tensors[slot.member].bytes = regions[i].Bytes();
    writes |= executor.written(slot) && regions[i].size > 0;
  }
  if (workspace.size > 0) Poison(workspace.Bytes(), workspace.size);
  if (!writes) return;
  // The regions keep their bytes alive, so other threads may go on meanwhile.
  const Unlocked unlocked;
  Op op(arguments, /*planning=*/false);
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
  std::vector<std::shared_ptr<Descriptor>> counted;
  for (const bool written : {false, true}) {
    for (const Slot& slot : executor->slots) {
      if (executor->written(slot) == written && (written ? outputs : inputs)) {
        counted.push_back(slot.tensor);
      }
    }
  }
  CheckArgument(index < counted.size() && counted[index] == given, ACLNN_ERR_PARAM_INVALID,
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
  const auto planned = std::make_shared<Executor>();
  planned->signature = signature;
  planned->detail = StrCat("of ", signature.name);
  std::string_view names = signature.parameters;
  for (const Passed& argument : passed) {
    names.remove_prefix(names.find_first_not_of("(, "));
    const std::string_view name = names.substr(0, names.find_first_of(",)"));
    names.remove_prefix(name.size());
    AddArgument(name, argument, *planned);
  }
  Op op(planned->arguments, /*planning=*/true);
  signature.definition(op);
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
  for (const Slot& slot : planned->slots) {
    const View& view = planned->view(slot);
    const std::string_view parameter = planned->arguments[slot.argument].name;
    const size_t size = view.extent * Width(view);
    regions.push_back(size > 0 ? LocateOnDevice(parameter, slot.tensor->address, size, device)
                               : Region());
  }
  CheckOverlaps(*planned, regions, scratch);
  queue->Enqueue(std::string(name),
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
