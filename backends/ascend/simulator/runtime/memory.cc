#include "assay/backends/ascend/simulator/runtime/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <new>

#include "assay/backends/ascend/simulator/operators/array.h"
#include "assay/backends/ascend/simulator/runtime/calls.h"
#include "assay/backends/ascend/simulator/runtime/devices.h"
#include "assay/backends/ascend/simulator/runtime/host_order.h"
#include "assay/backends/ascend/simulator/runtime/races.h"
#include "assay/backends/ascend/simulator/runtime/streams.h"

namespace assay::ascend::sim {
namespace {

constexpr size_t kDeviceBytes = size_t{32} << 30;
constexpr size_t kAlignment = 64;
constexpr size_t kGap = size_t{64} << 10;

// Freed host blocks keep their addresses for a while, unreadable, so that a stale pointer is known.
constexpr size_t kQuarantineBlocks = 256;
std::deque<std::shared_ptr<Block>>& Quarantine() {
  static auto* const blocks = new std::deque<std::shared_ptr<Block>>;
  return *blocks;
}

size_t& UsedBytes(int32_t device) {
  static auto* const used = new std::deque<size_t>;
  if (device >= std::ssize(*used)) used->resize(device + 1);
  return (*used)[device];
}

uintptr_t Address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

bool Holds(const std::shared_ptr<Block>& block, const void* address) {
  return block && Address(address) - Address(block->handle) < block->span;
}

// The live block whose span holds the address, if there is one.
std::shared_ptr<Block> BlockAt(const void* address) {
  const Kind kind =
      WasIssued(Kind::kDeviceMemory, address) ? Kind::kDeviceMemory : Kind::kHostMemory;
  auto block = As<Block>(LookupBelow(kind, address));
  return Holds(block, address) ? block : nullptr;
}

bool WasFreed(const void* address) {
  if (WasIssued(Kind::kDeviceMemory, address)) return !BlockAt(address);
  return std::ranges::any_of(Quarantine(),
                             [&](const auto& block) { return Holds(block, address); });
}

size_t FreeBytes(int32_t device) { return kDeviceBytes - UsedBytes(device); }

std::shared_ptr<Block> NewBlock(size_t size, size_t most) {
  CheckArgument(size > 0, ACL_ERROR_INVALID_PARAM, "the size is 0");
  if (size > most) {
    throw Fault(ACL_ERROR_RT_MEMORY_ALLOCATION,
                StrCat("out of memory: ", size, " bytes were asked for, and ", most, " are free"));
  }
  auto block = std::make_shared<Block>();
  block->size = size;
  block->span = (size + kAlignment - 1) / kAlignment * kAlignment + kGap;
  block->detail = StrCat("of ", size, " bytes");
  return block;
}

std::shared_ptr<Block> FreeBlock(Kind kind, void* address) {
  CurrentContext();
  CheckArgument(address != nullptr, ACL_ERROR_INVALID_PARAM, "the address is null");
  if (WasFreed(address)) {
    Misuse(ASSAY_SIM_DOUBLE_FREE, ACL_ERROR_RT_MEMORY_FREE, "the memory has already been freed");
  }
  auto block = BlockAt(address);
  if (!block || block->kind != kind) {
    Misuse(ASSAY_SIM_WRONG_DIRECTION, ACL_ERROR_RT_PARAM_INVALID, "the memory is not from ",
           kind == Kind::kDeviceMemory ? "aclrtMalloc" : "aclrtMallocHost");
  }
  CheckArgument(block->handle == address, ACL_ERROR_RT_PARAM_INVALID,
                "the address is not the start of its block");
  Release(kind, address);
  block->freed = true;
  return block;
}

// The memory may be given out again at once, so a free counts as a write to all of it.
void RecordFree(std::string_view call, std::string_view name, const std::shared_ptr<Block>& block) {
  RecordAccesses(call, NextHostMoment(),
                 {Writes({name, Address(block->handle), block->size, block})});
}

const char* Side(bool on_device) { return on_device ? "device" : "host"; }

struct Copy {
  Copy(void* destination, size_t room, const void* source, size_t count, aclrtMemcpyKind kind) {
    CheckArgument(destination != nullptr && source != nullptr, ACL_ERROR_INVALID_PARAM,
                  "a pointer is null");
    CheckArgument(kind >= ACL_MEMCPY_HOST_TO_HOST && kind <= ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE,
                  ACL_ERROR_INVALID_PARAM, "the kind ", static_cast<int>(kind), " is not 0 to 5");
    if (count > room) {
      Misuse(ASSAY_SIM_OUT_OF_BOUNDS, ACL_ERROR_RT_PARAM_INVALID, "count is ", count,
             ", and destMax is ", room);
    }
    to = Locate("dst", destination, count);
    from = Locate("src", source, count);
    const bool from_device =
        kind == ACL_MEMCPY_DEVICE_TO_HOST || kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    const bool to_device = kind != ACL_MEMCPY_HOST_TO_HOST && kind != ACL_MEMCPY_DEVICE_TO_HOST;
    if (kind != ACL_MEMCPY_DEFAULT &&
        (from_device != from.on_device() || to_device != to.on_device())) {
      Misuse(ASSAY_SIM_WRONG_DIRECTION, ACL_ERROR_RT_PARAM_INVALID, "the kind says ",
             Side(from_device), " to ", Side(to_device), ", and the pointers say ",
             Side(from.on_device()), " to ", Side(to.on_device()));
    }
    CheckArgument(!to.Overlaps(from) || destination == source, ACL_ERROR_RT_PARAM_INVALID,
                  "dst and src overlap");
  }

  std::vector<Access> Accesses() const { return {Reads(from), Writes(to)}; }
  void operator()() const { std::memmove(to.Bytes(), from.Bytes(), to.size); }

  Region to;
  Region from;
};

struct Fill {
  Fill(void* address, size_t room, int32_t value, size_t count) : value(value) {
    CheckArgument(address != nullptr, ACL_ERROR_INVALID_PARAM, "the address is null");
    if (count > room) {
      Misuse(ASSAY_SIM_OUT_OF_BOUNDS, ACL_ERROR_RT_PARAM_INVALID, "count is ", count,
             ", and maxCount is ", room);
    }
    region = Locate("devPtr", address, count);
    if (!region.block) {
      Misuse(ASSAY_SIM_WRONG_DIRECTION, ACL_ERROR_RT_PARAM_INVALID,
             "host memory must come from aclrtMallocHost");
    }
  }

  void operator()() const { std::memset(region.Bytes(), value, region.size); }

  Region region;
  int32_t value;
};

}  // namespace

Block::~Block() {
  if (kind == Kind::kHostMemory) {
    munmap(bytes, span);
  } else {
    delete[] bytes;
  }
}

size_t Region::Room() const {
  return block->size - std::min(block->size, address - Address(block->handle));
}

bool Region::Overlaps(const Region& other) const {
  return size > 0 && other.size > 0 &&
         (address - other.address < other.size || other.address - address < size);
}

std::byte* Region::Bytes() const {
  if (!block) return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  if (block->freed) {
    Misuse(ASSAY_SIM_USE_AFTER_FREE, ACL_ERROR_RT_AICORE_EXCEPTION, "the memory of ", name,
           " was freed before the stream had run");
  }
  // Device memory costs the host nothing until it is touched.
  if (block->bytes == nullptr) {
    block->bytes = new std::byte[block->size];
    Poison(block->bytes, block->size);
  }
  return block->bytes + (address - Address(block->handle));
}

Region Locate(std::string_view name, const void* address, size_t size) {
  if (WasFreed(address)) {
    Misuse(ASSAY_SIM_USE_AFTER_FREE, ACL_ERROR_RT_PARAM_INVALID, "the memory of ", name,
           " has been freed");
  }
  Region region = {name, Address(address), size, BlockAt(address)};
  if (region.block && size > region.Room()) {
    Misuse(ASSAY_SIM_OUT_OF_BOUNDS, ACL_ERROR_RT_PARAM_INVALID, name, " needs ", size,
           " bytes, and has ", region.Room(), " to the end of a block ", region.block->detail);
  }
  return region;
}

Region LocateOnDevice(std::string_view name, const void* address, size_t size, int32_t device) {
  constexpr uintptr_t kDataAlignment = 32;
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

void Poison(std::byte* bytes, size_t size) {
  std::memcpy(bytes, &kPoison, std::min(size, sizeof(kPoison)));
  for (size_t done = sizeof(kPoison); done < size; done *= 2) {
    std::memcpy(bytes + done, bytes, std::min(done, size - done));
  }
}

aclError aclrtMalloc(void** address, size_t size, aclrtMemMallocPolicy /*policy*/) {
  const int32_t device = CurrentContext()->device;
  void*& answer = Answer(address);
  if (HasLastingFault(device)) {
    throw Fault(ACL_ERROR_RT_DRV_INTERNAL_ERROR,
                StrCat("a task on device ", device, " never ended, and it needs a reset"));
  }
  const auto block = NewBlock(size, FreeBytes(device));
  block->device = device;
  answer = Register(Kind::kDeviceMemory, block, block->span);
  UsedBytes(device) += size;
  return ACL_SUCCESS;
}

aclError aclrtFree(void* address) {
  const auto block = FreeBlock(Kind::kDeviceMemory, address);
  UsedBytes(block->device) -= block->size;
  RecordFree("aclrtFree", "devPtr", block);
  return ACL_SUCCESS;
}

aclError aclrtMallocHost(void** address, size_t size) {
  CurrentContext();
  void*& answer = Answer(address);
  const auto block = NewBlock(size, kDeviceBytes);
  block->handle =
      mmap(nullptr, block->span, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block->handle == MAP_FAILED) throw std::bad_alloc();
  answer = Register(Kind::kHostMemory, block);
  block->bytes = static_cast<std::byte*>(answer);
  Poison(block->bytes, size);
  return ACL_SUCCESS;
}

aclError aclrtFreeHost(void* address) {
  const auto block = FreeBlock(Kind::kHostMemory, address);
  madvise(address, block->span, MADV_DONTNEED);
  mprotect(address, block->span, PROT_NONE);
  Quarantine().push_back(block);
  if (Quarantine().size() > kQuarantineBlocks) Quarantine().pop_front();
  RecordFree("aclrtFreeHost", "hostPtr", block);
  return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* dst, size_t room, const void* src, size_t count, aclrtMemcpyKind kind) {
  if (count == 0) return ACL_SUCCESS;
  CurrentContext();
  const Copy copy(dst, room, src, count, kind);
  copy();
  RecordAccesses("aclrtMemcpy", NextHostMoment(), copy.Accesses());
  return ACL_SUCCESS;
}

aclError aclrtMemcpyAsync(void* dst, size_t room, const void* src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  if (count == 0) return ACL_SUCCESS;
  const auto queue = UseStream(stream);
  const Copy copy(dst, room, src, count, kind);
  CheckArgument(copy.to.on_device() || copy.from.on_device(), ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                "a stream cannot copy from host to host");
  queue->Enqueue("aclrtMemcpyAsync", copy.Accesses(), copy);
  // Ordinary host memory is not borrowed beyond the call.
  if (!copy.to.block || !copy.from.block) Wait(queue->End());
  return ACL_SUCCESS;
}

aclError aclrtMemset(void* address, size_t room, int32_t value, size_t count) {
  if (count == 0) return ACL_SUCCESS;
  CurrentContext();
  const Fill fill(address, room, value, count);
  fill();
  RecordAccesses("aclrtMemset", NextHostMoment(), {Writes(fill.region)});
  return ACL_SUCCESS;
}

aclError aclrtMemsetAsync(void* address, size_t room, int32_t value, size_t count,
                          aclrtStream stream) {
  const auto queue = UseStream(stream);
  CheckArgument(count > 0, ACL_ERROR_RT_PARAM_INVALID, "count is 0");
  const Fill fill(address, room, value, count);
  queue->Enqueue("aclrtMemsetAsync", {Writes(fill.region)}, fill);
  return ACL_SUCCESS;
}

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t* free_bytes, size_t* total_bytes) {
  const int32_t device = CurrentContext()->device;
  CheckArgument(attr == ACL_DDR_MEM || attr == ACL_HBM_MEM, ACL_ERROR_INVALID_PARAM,
                "attr is neither DDR nor HBM");
  Answer(free_bytes) = FreeBytes(device);
  Answer(total_bytes) = kDeviceBytes;
  return ACL_SUCCESS;
}

}  // namespace assay::ascend::sim
