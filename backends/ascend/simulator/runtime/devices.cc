#include "assay/backends/ascend/simulator/runtime/devices.h"

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <utility>

#include "assay/backends/ascend/simulator/operators/array.h"
#include "assay/backends/ascend/simulator/runtime/calls.h"
#include "assay/backends/ascend/simulator/runtime/streams.h"

namespace assay::ascend::sim {
namespace {

constexpr int kDefaultDevices = 8;
constexpr int kMaxDevices = 64;

struct Device {
  aclrtContext default_context = nullptr;
  int64_t users = 0;
  int64_t contexts = 0;
  size_t opens = 0;
  size_t closes = 0;
  bool lasting_fault = false;
};

struct Machine {
  bool initialized = false;
  int device_count = 0;
  int64_t contexts_made = 0;
  Device devices[kMaxDevices];
};
constinit Machine machine;

int InstalledDevices() {
  const char* text = std::getenv("ASSAY_SIMULATOR_DEVICES");
  if (text == nullptr) return kDefaultDevices;
  const char* end = text + std::strlen(text);
  int count = -1;
  const bool whole = std::from_chars(text, end, count).ptr == end;
  if (!whole || count < 0 || count > kMaxDevices) {
    throw Fault(ACL_ERROR_INVALID_PARAM, StrCat("ASSAY_SIMULATOR_DEVICES is '", text,
                                                "', not a number from 0 to ", kMaxDevices));
  }
  return count;
}

// The list counts up to its first bad character, or its first id that is absent or out of order.
int VisibleDevices(int installed) {
  const char* text = std::getenv("ASCEND_RT_VISIBLE_DEVICES");
  if (text == nullptr) return installed;
  const char* end = text + std::strlen(text);
  for (int count = 0, previous = -1;; ++count) {
    int id = -1;
    const char* after = std::from_chars(text, end, id).ptr;
    if (id <= previous || id >= installed) return count;
    if (*after != ',') return count + 1;
    previous = id;
    text = after + 1;
  }
}

void RequireInit() {
  if (!machine.initialized) {
    Misuse(ASSAY_SIM_NO_CONTEXT, ACL_ERROR_UNINITIALIZE, "aclInit has not been called");
  }
}

Device& DeviceAt(int32_t id) {
  RequireInit();
  CheckArgument(id >= 0 && id < machine.device_count, ACL_ERROR_RT_INVALID_DEVICEID,
                "there is no device ", id, " among ", machine.device_count);
  return machine.devices[id];
}

aclrtContext NewContext(int32_t device, bool implicit) {
  const auto context = std::make_shared<Context>();
  context->device = device;
  context->implicit = implicit;
  context->number = ++machine.contexts_made;
  const auto stream = NewStream(context);
  stream->implicit = true;
  context->default_stream = stream->handle;
  if (machine.devices[device].contexts++ == 0) ++machine.devices[device].opens;
  return Register(Kind::kContext, context);
}

// Waits for the context's work. Streams that the caller made and that are not freed here remain as
// leaks.
void EndContext(aclrtContext handle, bool free_streams) {
  const auto context = As<Context>(Release(Kind::kContext, handle));
  Device& device = machine.devices[context->device];
  if (--device.contexts == 0) ++device.closes;
  if (ThisThread().context == handle) {
    ThisThread().context = nullptr;
    ThisThread().context_scope = nullptr;
  }
  std::vector<std::shared_ptr<Stream>> streams;
  for (const auto& stream : StreamsOf(context->device)) {
    if (stream->context != context) continue;
    if (free_streams || stream->implicit) Release(Kind::kStream, stream->handle);
    streams.push_back(stream);
  }
  // A stream that never ends must not keep the others open.
  std::exception_ptr endless;
  for (const auto& stream : streams) {
    try {
      stream->Close();
    } catch (const Fault&) {
      endless = std::current_exception();
    }
  }
  if (endless) std::rethrow_exception(endless);
  for (const auto& stream : streams) {
    if (stream->failure != ACL_SUCCESS) stream->RaiseFailure();
  }
}

Device& DeviceInUse(int32_t id) {
  Device& device = DeviceAt(id);
  if (device.users == 0) {
    Misuse(ASSAY_SIM_NO_CONTEXT, ACL_ERROR_RT_CONTEXT_NULL, "device ", id, " has not been set");
  }
  return device;
}

size_t CountOnDevices(int32_t id, size_t Device::* counter) {
  size_t count = 0;
  for (int32_t i = 0; i < kMaxDevices; ++i) {
    if (id == -1 || id == i) count += machine.devices[i].*counter;
  }
  return count;
}

}  // namespace

void StartLastingFault(int32_t device) { machine.devices[device].lasting_fault = true; }
bool HasLastingFault(int32_t device) { return machine.devices[device].lasting_fault; }

size_t assaySimCountDeviceOpens(int32_t device) { return CountOnDevices(device, &Device::opens); }
size_t assaySimCountDeviceCloses(int32_t device) { return CountOnDevices(device, &Device::closes); }

aclError aclInit(const char* /*config_path*/) {
  // Callers may ignore this one, so it leaves no message.
  if (machine.initialized) return ACL_ERROR_REPEAT_INITIALIZE;
  machine.device_count = VisibleDevices(InstalledDevices());
  machine.initialized = true;
  return ACL_SUCCESS;
}

aclError aclFinalize() {
  if (!std::exchange(machine.initialized, false)) {
    throw Fault(ACL_ERROR_REPEAT_FINALIZE, "AscendCL is not initialised");
  }
  const std::string leaks = PrintFindings();
  for (Device& device : machine.devices) {
    if (std::exchange(device.users, 0) > 0) EndContext(device.default_context, true);
  }
  if (!leaks.empty()) throw Fault(ACL_ERROR_FAILURE, "not everything was released:\n" + leaks);
  return ACL_SUCCESS;
}

aclnnStatus aclnnInit(const char* /*config_path*/) { return ACLNN_SUCCESS; }
aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }

aclError aclrtGetDeviceCount(uint32_t* count) {
  RequireInit();
  Answer(count) = machine.device_count;
  return ACL_SUCCESS;
}

aclError aclrtGetDevice(int32_t* id) {
  const int32_t device = CurrentContext()->device;
  Answer(id) = device;
  return ACL_SUCCESS;
}

aclError aclrtSetDevice(int32_t id) {
  Device& device = DeviceAt(id);
  if (device.users == 0) device.default_context = NewContext(id, /*implicit=*/true);
  ++device.users;
  return aclrtSetCurrentContext(device.default_context);
}

aclError aclrtResetDevice(int32_t id) {
  Device& device = DeviceInUse(id);
  if (--device.users == 0) EndContext(device.default_context, /*free_streams=*/true);
  return ACL_SUCCESS;
}

aclError aclrtResetDeviceForce(int32_t id) {
  Device& device = DeviceInUse(id);
  for (const auto& stream : StreamsOf(id)) {
    if (stream->context->implicit || !stream->stuck_in.empty()) stream->Abandon();
  }
  device.lasting_fault = false;
  device.users = 1;
  return aclrtResetDevice(id);
}

aclError aclrtCreateContext(aclrtContext* context, int32_t id) {
  DeviceAt(id);
  aclrtContext& answer = Answer(context);
  // The new context owes nothing to the scope of the one that it replaces.
  ThisThread().context_scope = nullptr;
  answer = NewContext(id, /*implicit=*/false);
  return aclrtSetCurrentContext(answer);
}

aclError aclrtDestroyContext(aclrtContext context) {
  const auto live = Lookup(Kind::kContext, context);
  CheckArgument(!live || !live->implicit, ACL_ERROR_RT_PARAM_INVALID,
                "a default context ends with aclrtResetDevice");
  EndContext(context, /*free_streams=*/false);
  return ACL_SUCCESS;
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  RequireInit();
  const auto current = Use(Kind::kContext, context);
  ThisThread().context = context;
  ThisThread().context_scope = current->implicit ? nullptr : current->scope;
  return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  aclrtContext& answer = Answer(context);
  // This is how a caller asks whether it has a context, and so no misuse.
  if (!Lookup(Kind::kContext, ThisThread().context)) {
    throw Fault(ACL_ERROR_RT_CONTEXT_NULL, "this thread has no context");
  }
  answer = ThisThread().context;
  return ACL_SUCCESS;
}

// No release of AscendCL has this version.
aclError aclrtGetVersion(int32_t* major, int32_t* minor, int32_t* patch) {
  for (int32_t* part : {major, minor, patch}) Answer(part) = 0;
  return ACL_SUCCESS;
}

aclError aclrtGetRunMode(aclrtRunMode* mode) {
  Answer(mode) = ACL_HOST;
  return ACL_SUCCESS;
}

const char* aclGetRecentErrMsg() {
  Thread& thread = ThisThread();
  if (thread.errors.empty()) return nullptr;
  thread.last_errors = std::exchange(thread.errors, "");
  return thread.last_errors.c_str();
}

size_t aclDataTypeSize(aclDataType type) {
  if (FromAcl(type) != DType::kUndefined) return ElementSize(FromAcl(type));
  if (type == ACL_COMPLEX32) return 4;
  if (type == ACL_COMPLEX64) return 8;
  if (type == ACL_COMPLEX128) return 16;
  return type == ACL_HIFLOAT8 || type == ACL_FLOAT8_E5M2 || type == ACL_FLOAT8_E4M3FN ? 1 : 0;
}

}  // namespace assay::ascend::sim
