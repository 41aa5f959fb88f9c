// A plugin that changes the floating-point mode. FLOAT_MODE says when and how: "load:flush".
//
// Its backend halves a float32[1], whatever the model. A build that defines BACKEND_NAME has only
// the backend, under that name.
#include <fpu_control.h>
#include <xmmintrin.h>

#include <cfenv>
#include <cstdlib>
#include <string>
#include <thread>

#include "assay/plugin/abi.h"

namespace {

#ifdef BACKEND_NAME
constexpr char kBackendName[] = BACKEND_NAME;
constexpr size_t kNumComponents = 1;
#else
constexpr char kBackendName[] = "halve";
constexpr size_t kNumComponents = 3;
#endif

void ChangeMode(const std::string& occasion) {
  const char* setting = std::getenv("FLOAT_MODE");
  const auto is = [&](const char* change) { return setting && setting == occasion + ":" + change; };
  if (is("flush")) _mm_setcsr(_mm_getcsr() | 0x8040);
  if (is("upward")) std::fesetround(FE_UPWARD);
  if (is("traps")) feenableexcept(FE_DIVBYZERO | FE_INVALID);
  if (is("single")) {
    const fpu_control_t word = (_FPU_DEFAULT & ~_FPU_EXTENDED) | _FPU_SINGLE;
    _FPU_SETCW(word);
  }
}

[[gnu::constructor]] void Load() { ChangeMode("load"); }

AssayString Text(std::string_view text) { return {text.data(), text.size()}; }

AssayStatus Describe(const AssayCall* /*call*/, AssayBackendTraits* /*traits*/) {
  ChangeMode("describe");
  return ASSAY_OK;
}

AssayStatus Compile(const AssayCall* /*call*/, AssayCompileArgs* /*args*/) {
  ChangeMode("compile");
  return ASSAY_OK;
}

// Calls the host from this thread, and from one that inherits its mode.
void CallBack(const AssayHost* host) {
  const auto log = [&] { host->log(host, ASSAY_LOG_INFO, Text("float_mode"), Text("a record")); };
  log();
  std::thread(log).join();
}

AssayStatus Run(const AssayCall* call, void* /*executable*/, AssayValues inputs) {
  ChangeMode("run");
  if (inputs.size != 1 || inputs.items[0]->kind != ASSAY_VALUE_TENSOR)
    return call->fail(call, ASSAY_UNSUPPORTED, Text("other inputs than one tensor"));
  DLTensor tensor = inputs.items[0]->tensors[0]->dl_tensor;
  if (tensor.dtype.code != kDLFloat || tensor.dtype.bits != 32 || tensor.ndim != 1 ||
      tensor.shape[0] != 1)
    return call->fail(call, ASSAY_UNSUPPORTED, Text("another type than float32[1]"));
  CallBack(call->host);

  struct Result {
    DLManagedTensorVersioned managed;
    float half;
    int64_t size = 1;
  };
  auto* result = new Result{.half = *static_cast<const float*>(tensor.data) * 0.5F};
  tensor.data = &result->half;
  tensor.shape = &result->size;
  tensor.strides = nullptr;
  result->managed = {.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                     .manager_ctx = result,
                     .deleter =
                         [](DLManagedTensorVersioned* self) {
                           ChangeMode("deleter");
                           delete static_cast<Result*>(self->manager_ctx);
                         },
                     .dl_tensor = tensor};
  DLManagedTensorVersioned* slot = &result->managed;
  AssayValue value{sizeof(value), ASSAY_VALUE_TENSOR, &slot, 1};
  const AssayStatus status = call->return_value(call, &value);
  if (slot != nullptr) slot->deleter(slot);
  return status;
}

void Destroy(void* /*executable*/) { ChangeMode("destroy"); }

AssayStatus Enter(const AssayCall* call, const AssayHost** stand_in) {
  ChangeMode("enter");
  const auto log = [](const AssayHost* self, int32_t level, AssayString source, AssayString text) {
    ChangeMode("log");
    const auto* parent = static_cast<const AssayHost*>(self->self);
    parent->log(parent, level, source, text);
  };
  *stand_in = new AssayHost{sizeof(AssayHost), const_cast<AssayHost*>(call->host), log};
  return ASSAY_OK;
}

AssayStatus Leave(const AssayCall* /*call*/, const AssayHost* stand_in) {
  ChangeMode("leave");
  delete stand_in;
  return ASSAY_OK;
}

// Has the host compute the model, as constant folding would.
AssayStatus Rewrite(const AssayCall* call, const AssayPassArgs* args) {
  ChangeMode("rewrite");
  if (args->evaluator == nullptr) return ASSAY_OK;
  AssayCall own = *call;
  own.self = args->evaluator->self;
  own.fail = [](const AssayCall*, AssayStatus status, AssayString) { return status; };
  own.return_value = [](const AssayCall*, AssayValue*) -> AssayStatus { return ASSAY_OK; };
  static_cast<const AssayOperator*>(args->evaluator->table)->run(&own, args->model, {});
  return ASSAY_OK;
}

}  // namespace

const AssayPlugin* AssayGetPlugin() {
  ChangeMode("entry");
  static const AssayBackend kBackend{sizeof(kBackend), Compile, Run, Destroy, nullptr, Describe};
  static const AssayStub kStub{sizeof(kStub), Enter, Leave};
  static const AssayPass kPass{sizeof(kPass), Rewrite};
  static const AssayComponent kComponents[] = {
      {.struct_size = sizeof(AssayComponent),
       .kind = ASSAY_BACKEND,
       .name = kBackendName,
       .table = &kBackend},
      {.struct_size = sizeof(AssayComponent), .kind = ASSAY_STUB, .name = "relay", .table = &kStub},
      {.struct_size = sizeof(AssayComponent),
       .kind = ASSAY_PASS,
       .name = "evaluate",
       .table = &kPass}};
  static const AssayComponent* const kAll[] = {&kComponents[0], &kComponents[1], &kComponents[2]};
  static const AssayPlugin kPlugin{sizeof(kPlugin), ASSAY_ABI_VERSION, kAll, kNumComponents};
  return &kPlugin;
}
