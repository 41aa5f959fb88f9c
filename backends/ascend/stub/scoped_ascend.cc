#include "assay/backends/ascend/stub/scoped_ascend.h"

#include <dlfcn.h>

#include <algorithm>
#include <mutex>

#include "assay/backends/ascend/cann/cann.h"
#include "assay/backends/ascend/simulator/queue_kernel.h"
#include "assay/gtest/test_device.h"

namespace assay::internal {
namespace {

void Check(const char* function, aclError status) {
  if (status == ACL_SUCCESS) return;
  const char* cause = aclGetRecentErrMsg();
  throw BackendFailure(function, " failed with ", status, cause ? ": " : "", cause ? cause : "");
}

void* RuntimeLibrary() {
  void* library = dlopen("libacl_rt.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) library = dlopen("libascendcl.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) throw Unavailable("the ascend backend has opened no runtime library");
  return library;
}

// The functions of cann.h are the stubs' in this program. This gives them the runtime library that
// the backend has opened, so that a test need not link one.
void LendRuntimeTo(ApiStub& stub) {
  void* library = RuntimeLibrary();
#define NAME(result, name, parameters, arguments) #name,
  for (const char* function : {ASSAY_CANN_RUNTIME_FUNCTIONS(NAME)})
    stub.Intercept(function, dlsym(library, function));
#undef NAME
}

}  // namespace

class AscendRuntimeStub::Context {
 public:
  explicit Context(ApiStub& stub) : device_(LeaseTestDevice("ascend")) {
    LendRuntimeTo(stub);
    Check("aclrtCreateContext", aclrtCreateContext(&handle_, *device_));
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { aclrtDestroyContext(handle_); }

  void Enter() const { Check("aclrtSetCurrentContext", aclrtSetCurrentContext(handle_)); }

  // A deleter cannot throw, so it tries once more.
  static std::shared_ptr<void> Own(const std::shared_ptr<Context>& context, void* resource,
                                   aclError (*release)(void*)) {
    return {resource, [context, release](void* owned) {
              if (aclrtSetCurrentContext(context->handle_) != ACL_SUCCESS)
                aclrtSetCurrentContext(context->handle_);
              release(owned);
            }};
  }

 private:
  std::shared_ptr<const int> device_;
  aclrtContext handle_ = nullptr;
};

struct AscendRuntimeStub::Shared {
  std::mutex mutex;
  // It goes with the last thing that lives in it, and so never counts as a leak.
  std::weak_ptr<Context> context;
};

AscendRuntimeStub::AscendRuntimeStub(Host& parent)
    : DeviceStub(parent), shared_(std::make_unique<Shared>()) {}

AscendRuntimeStub::~AscendRuntimeStub() = default;

std::shared_ptr<AscendRuntimeStub::Context> AscendRuntimeStub::EnterContext() {
  const std::lock_guard lock(shared_->mutex);
  std::shared_ptr<Context> context = shared_->context.lock();
  if (context) {
    context->Enter();
  } else {
    shared_->context = context = std::make_shared<Context>(*this);
  }
  return context;
}

std::shared_ptr<void> AscendRuntimeStub::AllocateOnDevice(size_t size) {
  const std::shared_ptr<Context> context = EnterContext();
  void* memory = nullptr;
  // CANN refuses a size of 0.
  const aclError status =
      aclrtMalloc(&memory, std::max<size_t>(size, 1), ACL_MEM_MALLOC_HUGE_FIRST);
  if (status == ACL_ERROR_RT_MEMORY_ALLOCATION) {
    aclGetRecentErrMsg();  // Or it would be taken for the cause of the next failure.
    return nullptr;
  }
  Check("aclrtMalloc", status);
  return Context::Own(context, memory, aclrtFree);
}

void AscendRuntimeStub::CopyToDevice(void* to, const void* from, size_t size) {
  const std::shared_ptr<Context> context = EnterContext();
  Check("aclrtMemcpy", aclrtMemcpy(to, size, from, size, ACL_MEMCPY_HOST_TO_DEVICE));
}

void AscendRuntimeStub::CopyToHost(void* to, const void* from, size_t size) {
  const std::shared_ptr<Context> context = EnterContext();
  Check("aclrtMemcpy", aclrtMemcpy(to, size, from, size, ACL_MEMCPY_DEVICE_TO_HOST));
}

std::shared_ptr<void> AscendRuntimeStub::CreateStream() {
  const std::shared_ptr<Context> context = EnterContext();
  aclrtStream stream = nullptr;
  Check("aclrtCreateStream", aclrtCreateStream(&stream));
  return Context::Own(context, stream, aclrtDestroyStream);
}

void AscendRuntimeStub::Synchronize(void* stream) {
  const std::shared_ptr<Context> context = EnterContext();
  Check("aclrtSynchronizeStream", aclrtSynchronizeStream(stream));
}

void AscendRuntimeStub::LaunchKernel(const std::shared_ptr<const KernelLaunch>& launch,
                                     void* stream) {
  const std::shared_ptr<Context> context = EnterContext();
  const char* name = ascend::kLaunchKernelFunction;
  void* real = dlsym(RuntimeLibrary(), name);
  if (real == nullptr) return DeviceRuntime::LaunchKernel(launch, stream);
  Check(name, ascend::QueueKernel(Intercept(name, real), launch, stream));
}

void* AscendRuntimeStub::Intercept(std::string_view function, void* real) {
  if (function == kQuery) return static_cast<DeviceRuntime*>(this);
  return DeviceStub::Intercept(function, real);
}

}  // namespace assay::internal
