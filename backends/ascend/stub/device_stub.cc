#include "assay/backends/ascend/stub/device_stub.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "assay/backends/ascend/simulator/control_functions.h"
#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/stub/declarations.h"

namespace assay::ascend {
namespace {

bool IsLaunch(std::string_view function) {
  return function.starts_with("aclnn") && !function.ends_with("GetWorkspaceSize") &&
         function != "aclnnInit" && function != "aclnnFinalize";
}

void CheckQueuesWork(const std::string& functions) {
  for (const internal::ApiFunction* function : internal::SelectFunctions(functions)) {
    if (!IsLaunch(function->name) && !function->name.ends_with("Async"))
      throw InvalidInput(function->name, " queues no work, so it cannot fail later");
  }
}

// A stub's view of the simulator's reports of misuse.
class MisuseWatch {
 public:
  // Null if the library that holds `function` is not the simulator.
  static std::unique_ptr<MisuseWatch> Open(void* function) {
    Dl_info info{};
    void* library =
        dladdr(function, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (library == nullptr) return nullptr;
    auto watch =
        dlsym(library, "assaySimDescribe") ? std::make_unique<MisuseWatch>(library) : nullptr;
    dlclose(library);
    return watch;
  }

  explicit MisuseWatch(void* library) {
#define LOAD(result, name, parameters, arguments) \
  name = reinterpret_cast<decltype(name)>(dlsym(library, #name));
    ASSAY_SIM_FUNCTIONS(LOAD)
#undef LOAD
    AssaySimScope* entered = assaySimEnterScope(nullptr);
    own_ = assaySimOpenScope();
    assaySimEnterScope(entered);
  }
  MisuseWatch(const MisuseWatch&) = delete;
  MisuseWatch& operator=(const MisuseWatch&) = delete;
  ~MisuseWatch() { assaySimCloseScope(own_); }

  // The reports that `action` gives rise to. A caller with a scope of its own keeps it.
  std::vector<std::string> During(const std::function<void()>& action) const {
    struct Restore {
      const MisuseWatch& watch;
      AssaySimScope* entered;
      ~Restore() { watch.assaySimEnterScope(entered); }
    } const restore{*this, assaySimEnterScope(nullptr)};
    AssaySimScope* scope = restore.entered ? restore.entered : own_;
    assaySimEnterScope(scope);
    const size_t before = assaySimCountMisuse(scope, ASSAY_SIM_ANY_MISUSE);
    action();
    const size_t after = assaySimCountMisuse(scope, ASSAY_SIM_ANY_MISUSE);
    if (after <= before) return {};
    std::vector<std::string> lines = Split(assaySimListMisuse(scope), '\n');
    std::erase(lines, "");
    lines.erase(lines.begin(), lines.end() - std::min<int64_t>(after - before, std::ssize(lines)));
    return lines;
  }

  // Arms the scope that During() will use on this thread.
  void FailUntilReset(uint64_t nth) const {
    AssaySimScope* entered = assaySimEnterScope(nullptr);
    assaySimEnterScope(entered);
    assaySimFailUntilReset(entered ? entered : own_, nth);
  }

 private:
  // NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a member's.
#define MEMBER(result, name, parameters, arguments) decltype(&::name) name = nullptr;
  // NOLINTNEXTLINE(readability-identifier-naming): each is named after its function.
  ASSAY_SIM_FUNCTIONS(MEMBER)
#undef MEMBER
  AssaySimScope* own_ = nullptr;
};

template <typename T>
std::vector<T> Items(const ApiCall& call, const char* items, const char* count) {
  const T* first = call.Get<const T*>(items);
  return std::vector<T>(first, first + (first ? call.Get<uint64_t>(count) : 0));
}

DType DTypeOf(aclDataType type) {
  using enum DType;
  // By CANN's numbers.
  constexpr DType kFirstTypes[] = {kFloat32,   kFloat16, kInt8,   kInt32,  kUint8,
                                   kUndefined, kInt16,   kUint16, kUint32, kInt64,
                                   kUint64,    kFloat64, kBool};
  if (type == ACL_BF16) return kBFloat16;
  return type >= ACL_FLOAT && type <= ACL_BOOL ? kFirstTypes[type] : kUndefined;
}

std::string TypeName(aclDataType type) {
  const DType dtype = DTypeOf(type);
  return dtype == DType::kUndefined ? StrCat("type ", static_cast<int>(type), " ")
                                    : ToString(dtype);
}

std::string FormatName(aclFormat format) {
  constexpr std::pair<aclFormat, const char*> kNames[] = {
      {ACL_FORMAT_ND, "ND"},       {ACL_FORMAT_NC, "NC"},
      {ACL_FORMAT_NCL, "NCL"},     {ACL_FORMAT_NCHW, "NCHW"},
      {ACL_FORMAT_NHWC, "NHWC"},   {ACL_FORMAT_NC1HWC0, "NC1HWC0"},
      {ACL_FORMAT_NCDHW, "NCDHW"}, {ACL_FORMAT_FRACTAL_NZ, "FRACTAL_NZ"}};
  for (const auto& [known, name] : kNames) {
    if (known == format) return name;
  }
  return StrCat("format ", static_cast<int>(format));
}

std::string DescribeScalar(const ApiCall& call) {
  const auto type = call.Get<aclDataType>("dataType");
  const DType dtype = DTypeOf(type);
  if (dtype == DType::kUndefined) return TypeName(type) + "scalar";
  Tensor value(dtype, {});
  std::memcpy(value.mutable_data(), call.Get<void*>("value"), value.byte_size());
  return StrCat(dtype, " ", ElementToString(value, 0));
}

bool IsContiguous(const Dims& dims, const Dims& strides) {
  uint64_t step = 1;
  for (size_t axis = strides.size(); axis-- > 0; step *= dims[axis]) {
    if (dims[axis] > 1 && static_cast<uint64_t>(strides[axis]) != step) return false;
  }
  return true;
}

}  // namespace

struct DeviceStub::State {
  std::once_flag watch_opened;
  std::unique_ptr<MisuseWatch> watch;

  std::mutex mutex;
  size_t cap = SIZE_MAX;
  size_t in_use = 0;
  size_t peak = 0;
  std::map<const char*, size_t> blocks;
  std::set<void*> repeatable;
  std::map<void*, aclError> errors_by_stream;
};

DeviceStub::DeviceStub(Host& parent)
    : ApiStub(parent, "acl*|assaySimLaunchKernelAsync"), state_(std::make_unique<State>()) {}

DeviceStub::~DeviceStub() = default;

void DeviceStub::CapMemory(size_t bytes) {
  const std::lock_guard lock(state_->mutex);
  state_->cap = bytes;
}

size_t DeviceStub::bytes_in_use() const {
  const std::lock_guard lock(state_->mutex);
  return state_->in_use;
}

size_t DeviceStub::peak_bytes() const {
  const std::lock_guard lock(state_->mutex);
  return state_->peak;
}

void DeviceStub::FailAtSync(const std::string& functions, int64_t nth, aclError code) {
  CheckQueuesWork(functions);
  OnNthCall(functions, nth, [this, code](ApiCall& call) {
    if (IsLaunch(call.function())) Drop(call);
    const std::lock_guard lock(state_->mutex);
    state_->errors_by_stream[call.Get<void*>("stream")] = code;
  });
}

void DeviceStub::FailUntilReset(const std::string& functions, int64_t nth) {
  CheckQueuesWork(functions);
  OnNthCall(functions, nth, [this](ApiCall& call) {
    OpenWatch(call);
    if (!state_->watch) throw Unsupported("only the simulator can fail until it is reset");
    state_->watch->FailUntilReset(1);
    Perform(call);
    // A call that was refused has queued nothing, and must not leave the fault to another.
    state_->watch->FailUntilReset(0);
  });
}

// A second phase destroys its executor even if it fails.
void DeviceStub::Drop(const ApiCall& launch) {
  void* executor = launch.Get<void*>("executor");
  {
    const std::lock_guard lock(state_->mutex);
    if (executor == nullptr || state_->repeatable.contains(executor)) return;
  }
  void* const arguments[] = {static_cast<void*>(&executor)};
  aclnnStatus ignored = 0;
  PerformAside("aclDestroyAclOpExecutor", arguments, &ignored);
}

void DeviceStub::Refuse(ApiCall& call, int64_t code) {
  const std::string& function = call.function();
  if (IsLaunch(function)) Drop(call);
  // A synchronisation that reports an error has still waited for the work.
  if (function.starts_with("aclrtSynchronize") || function.starts_with("aclrtResetDevice"))
    Perform(call);
  ApiStub::Refuse(call, code);
}

bool DeviceStub::AdmitLaunch(const ApiCall& call) {
  void* executor = call.Get<void*>("executor");
  const std::lock_guard lock(state_->mutex);
  return state_->repeatable.contains(executor) || Release(call, executor);
}

bool DeviceStub::Admit(ApiCall& call) {
  const std::string& function = call.function();
  if (IsLaunch(function) && !AdmitLaunch(call)) {
    call.Return(ACLNN_ERR_PARAM_INVALID);
    return false;
  }
  const std::lock_guard lock(state_->mutex);
  if (function == "aclrtMalloc") {
    const size_t size = call.Get<size_t>("size");
    if (size > state_->cap - std::min(state_->cap, state_->in_use)) {
      call.Return(ACL_ERROR_RT_MEMORY_ALLOCATION);
      return false;
    }
    // Counted at once, or two threads could pass the cap together.
    state_->in_use += size;
  } else if (function == "aclrtFree") {
    if (const auto block = state_->blocks.extract(call.Get<const char*>("devPtr")))
      state_->in_use -= block.mapped();
  } else if (function == "aclDestroyAclOpExecutor") {
    state_->repeatable.erase(call.Get<void*>("executor"));
  }
  return true;
}

void DeviceStub::OpenWatch(const ApiCall& call) {
  std::call_once(state_->watch_opened,
                 [&] { state_->watch = MisuseWatch::Open(RealFunction(call.function())); });
}

void DeviceStub::PerformWatched(ApiCall& call) {
  OpenWatch(call);
  if (!state_->watch) return ApiStub::Perform(call);
  for (const std::string& report : state_->watch->During([&] { ApiStub::Perform(call); }))
    ReportMisuse(StrCat("in ", call.function(), ", the simulator reports ", report));
}

void DeviceStub::TakeNote(ApiCall& call) {
  const std::string& function = call.function();
  const std::lock_guard lock(state_->mutex);
  if (function == "aclrtMalloc") {
    const size_t size = call.Get<size_t>("size");
    if (call.Succeeded()) state_->blocks[*call.Get<const char**>("devPtr")] = size;
    if (!call.Succeeded()) state_->in_use -= size;
    state_->peak = std::max(state_->peak, state_->in_use);
  } else if (function == "aclSetAclOpExecutorRepeatable" && call.Succeeded()) {
    state_->repeatable.insert(call.Get<void*>("executor"));
  } else if (function.starts_with("aclCreate") && function.ends_with("List") && call.Succeeded()) {
    // A list owns its members.
    for (const void* member : Items<const void*>(call, "value", "size")) Release(call, member);
  } else if (function.starts_with("aclrtSynchronizeStream")) {
    if (const auto error = state_->errors_by_stream.extract(call.Get<void*>("stream")))
      call.Return(error.mapped());
  } else if (function.starts_with("aclrtSynchronizeDevice") && !state_->errors_by_stream.empty()) {
    call.Return(state_->errors_by_stream.begin()->second);
    state_->errors_by_stream.clear();
  } else if (function.starts_with("aclrtDestroyStream")) {
    state_->errors_by_stream.erase(call.Get<void*>("stream"));
  }
}

void DeviceStub::Perform(ApiCall& call) {
  if (!Admit(call)) return;
  PerformWatched(call);
  TakeNote(call);
}

std::string DeviceStub::DescribeTensor(const ApiCall& call) const {
  const Dims dims = Items<int64_t>(call, "viewDims", "viewDimsNum");
  const Dims strides = Items<int64_t>(call, "stride", "viewDimsNum");
  const int64_t offset = call.Get<int64_t>("offset");
  std::string text = StrCat(TypeName(call.Get<aclDataType>("dataType")), dims, " ",
                            FormatName(call.Get<aclFormat>("format")));
  if (!IsContiguous(dims, strides)) text += StrCat(" strides ", strides);
  if (offset != 0) text += StrCat(" offset ", offset);

  const char* data = call.Get<const char*>("tensorData");
  const std::lock_guard lock(state_->mutex);
  if (auto block = state_->blocks.upper_bound(data); block != state_->blocks.begin()) {
    --block;
    const size_t into =
        reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(block->first);
    if (into > 0 && into < block->second)
      return StrCat(text, " at ", LabelOf(block->first), "+", into);
  }
  return StrCat(text, " at ", LabelOf(data));
}

std::string DeviceStub::Label(const ApiCall& call, const std::string& name) {
  const std::string& function = call.function();
  if (function == "aclCreateTensor") return DescribeTensor(call);
  if (function == "aclCreateScalar") return DescribeScalar(call);
  if (function == "aclCreateIntArray") return StrCat(Items<int64_t>(call, "value", "size"));
  if (function == "aclCreateFloatArray") return StrCat(Items<float>(call, "value", "size"));
  std::vector<std::string> items;
  if (function == "aclCreateBoolArray") {
    for (const uint8_t flag : Items<uint8_t>(call, "value", "size"))
      items.emplace_back(flag ? "true" : "false");
    return StrCat(items);
  }
  if (!function.starts_with("aclCreate")) return name;
  for (const void* member : Items<const void*>(call, "value", "size"))
    items.push_back(LabelOf(member));
  return StrCat("{", StrJoin(items, "; "), "}");
}

}  // namespace assay::ascend
