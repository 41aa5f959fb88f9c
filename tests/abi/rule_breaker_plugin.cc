// This plugin on the bare ABI keeps every rule but the one that BROKEN_RULE names. Its form is
// "KIND:FAULT", and the plugin has one component, of that kind.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include "assay/plugin/abi.h"

// Exported if the library is linked without the version script.
extern "C" int StrayFunction() { return 0; }

namespace {

std::string_view ChosenFault() {
  const char* fault = std::getenv("BROKEN_RULE");
  return fault ? fault : "backend:";
}

bool Has(std::string_view fault) {
  return ChosenFault().substr(ChosenFault().find(':') + 1) == fault;
}

AssayString Text(std::string_view text) { return {text.data(), text.size()}; }

bool Mentions(AssayString bytes, std::string_view word) {
  return std::string_view(bytes.data, bytes.size).find(word) != std::string_view::npos;
}

// Returns a float32[2,3] of one number. With a deleter, `data` becomes the host's.
AssayStatus Return(const AssayCall* call, float number, DLDataType type = {kDLFloat, 32, 1}) {
  static int64_t shape[] = {2, 3};
  static float shared[6];
  static DLManagedTensorVersioned kept;
  float own[6];
  DLManagedTensorVersioned lent;
  const bool reuses = Has("reuses output") && gettid() == getpid();
  float* data = reuses || Has("one buffer") ? shared : own;
  std::fill_n(data, 6, number);
  DLManagedTensorVersioned* slot = reuses ? &kept : &lent;
  *slot = {.version = {DLPACK_MAJOR_VERSION, 0}, .dl_tensor = {data, {kDLCPU, 0}, 2, type, shape}};
  if (reuses) slot->deleter = [](DLManagedTensorVersioned*) {};
  AssayValue value{sizeof(AssayValue), ASSAY_VALUE_TENSOR, &slot, 1};
  return call->return_value(call, &value);
}

// ---- A backend that takes a model of Relu, and repeats its input's first element. ----

thread_local const void* latest_program = nullptr;

struct Program {
  AssayString bytes;
  const AssayHost* host;
  const volatile float* input = nullptr;
  int runs = 0;
  bool spoilt = false;
};

AssayStatus Refuse(const AssayCall* call, const AssayCompileArgs* args) {
  if (Mentions(args->model->bytes, "UnheardOf")) {
    if (Has("crashes on unknown")) std::abort();
    if (Has("throws")) throw std::runtime_error("no such operator");
    if (Has("silent")) return ASSAY_UNSUPPORTED;
    if (Has("odd status")) return call->fail(call, -1, Text("UnheardOf"));
    if (Has("wrong status")) return call->fail(call, ASSAY_INVALID_INPUT, Text("UnheardOf"));
    if (Has("open range")) call->host->begin_range(call->host, Text("compile"));
    return call->fail(call, ASSAY_UNSUPPORTED, Text(Has("vague") ? "no" : "UnheardOf"));
  }
  return call->fail(call, ASSAY_UNSUPPORTED, Text("not Relu"));
}

AssayStatus Compile(const AssayCall* call, AssayCompileArgs* args) {
  while (Has("hangs")) pause();
  if (Has("exits")) std::exit(0);
  if (Has("fails")) return call->fail(call, ASSAY_BACKEND_FAILURE, Text("bad luck"));
  if (Has("fails quietly")) call->fail(call, ASSAY_INTERNAL, Text("bad luck"));
  if (Has("picky") || (Has("false level") && args->level == 0))
    return call->fail(call, ASSAY_UNSUPPORTED, Text("not today"));
  const AssayString bytes = args->model->bytes;
  if (!Mentions(bytes, "Relu") && !(Has("takes garbage") && Mentions(bytes, "no model")))
    return Refuse(call, args);
  latest_program = args->executable = new Program{bytes, call->host};
  return ASSAY_OK;
}

void Mishandle(DLManagedTensorVersioned*& slot, Program& program) {
  DLManagedTensorVersioned* tensor = slot;
  auto* data = static_cast<float*>(tensor->dl_tensor.data);
  if (Has("writes input")) data[5] = -1;
  if (Has("keeps input")) {
    if (program.input && tensor->deleter) static_cast<void>(*program.input);
    program.input = data;
  }
  if (Has("takes lent") && !tensor->deleter) slot = nullptr;
  if (!tensor->deleter) return;
  if (Has("leaks") || Has("deletes twice")) slot = nullptr;
  if (Has("deletes twice")) tensor->deleter(tensor);
  if (Has("deletes twice") || Has("deletes untaken")) tensor->deleter(tensor);
}

AssayStatus Run(const AssayCall* call, void* executable, AssayValues inputs) {
  Program& program = *static_cast<Program*>(executable);
  if (Has("keeps bytes") && *static_cast<const volatile char*>(program.bytes.data) == 0) return 0;
  if (Has("keeps host") && program.host->struct_size == 0) return 0;
  if (inputs.size != 1 && Has("ignores inputs")) return Return(call, 0);
  program.spoilt |= inputs.size != 1 && Has("stays broken");
  if (inputs.size != 1 || program.spoilt)
    return call->fail(call, ASSAY_INVALID_INPUT, Text("not one input"));
  const AssayValue& input = *inputs.items[0];
  if (input.kind != ASSAY_VALUE_TENSOR) return call->fail(call, ASSAY_UNSUPPORTED, Text("none"));
  const DLTensor& x = input.tensors[0]->dl_tensor;
  if (x.dtype.bits != 32 || x.ndim != 2 || x.shape[0] != 2) {
    return Has("any type") ? Return(call, 0)
                           : call->fail(call, ASSAY_UNSUPPORTED, Text("not float32[2,3]"));
  }
  float number = *static_cast<const float*>(x.data);
  Mishandle(input.tensors[0], program);
  if (Has("one program") && latest_program != executable) number = 0;
  if (Has("drifts")) number += static_cast<float>(program.runs++);
  if (Has("one thread") && gettid() != getpid()) number = 0;
  if (Has("no output")) return ASSAY_OK;
  return Return(call, number, {kDLFloat, 32, static_cast<uint16_t>(Has("bad tensor") ? 2 : 1)});
}

void Destroy(void* executable) { delete static_cast<Program*>(executable); }

AssayStatus Describe(const AssayCall* call, AssayBackendTraits* traits) {
  static std::atomic<int> calls = 0;
  traits->levels = Has("moody") ? ++calls : 0b11;
  if (Has("unknown feature")) traits->features = 1 << 20;
  if (Has("no snapshot")) traits->features = ASSAY_FEATURE_SNAPSHOTS;
  if (Has("no exposure")) traits->features = ASSAY_FEATURE_EXPOSES_VALUES;
  if (Has("no host kernel")) traits->features = ASSAY_FEATURE_HOST_OPERATORS;
  if (Has("bad arithmetic")) return call->return_text(call, Text("arithmetic"), Text("sloppy"));
  return ASSAY_OK;
}

AssayStatus ListDevices(const AssayCall* call) {
  const AssayDevice device{sizeof(AssayDevice), Text(Has("nameless device") ? "" : "cpu")};
  return call->return_device(call, &device);
}

// ---- The other kinds ----

AssayStatus Fake(const AssayCall* call, const AssayFakeArgs* args) {
  // The one input of the doctor's Relu is what Return() makes.
  const AssayString bytes = args->model->bytes;
  if (!Mentions(bytes, "Relu") || !Mentions(bytes, "\x08\x02\x0a\x02\x08\x03"))
    return call->fail(call, ASSAY_UNSUPPORTED, Text("not float32[2,3]"));
  const uint64_t seed = args->seed + (Has("own randomness") ? getpid() : 0);
  return Return(call, static_cast<float>(seed),
                {static_cast<uint8_t>(Has("wrong type") ? kDLInt : kDLFloat), 32, 1});
}

AssayStatus Enter(const AssayCall* /*call*/, const AssayHost** stand_in) {
  static const AssayHost kHost{.struct_size = Has("unsized host") ? 0 : sizeof(AssayHost)};
  *stand_in = Has("no host") ? nullptr : &kHost;
  return ASSAY_OK;
}

AssayStatus Leave(const AssayCall* call, const AssayHost* /*stand_in*/) {
  return call->return_text(call, Text(Has("path") ? "../a.txt" : "a.txt"), Text(""));
}

AssayStatus Check(const AssayCall* /*call*/, AssayCheckArgs* args) {
  if (Has("trusts outputs") && args->actual.size == 0) std::abort();
  if (!Has("no verdict")) args->verdict = ASSAY_VERDICT_PASS;
  return ASSAY_OK;
}

AssayStatus Rewrite(const AssayCall* call, const AssayPassArgs* args) {
  AssayModel garbage{sizeof(AssayModel), Text("\xff\xff")};
  return call->return_model(call, Has("garbage") ? &garbage : args->model);
}

AssayStatus Infer(const AssayCall* call, AssayModel* node) {
  if (Has("trusts node") && Mentions(node->bytes, "Same") && !Mentions(node->bytes, "x0"))
    std::abort();
  return Has("no model") ? ASSAY_OK : call->return_model(call, node);
}

}  // namespace

const AssayPlugin* AssayGetPlugin() {
  if (Has("crashes on loading")) std::abort();
  static const AssayBackend kBackend{Has("short table") ? 32 : sizeof(AssayBackend),
                                     Compile,
                                     Has("no run") ? nullptr : Run,
                                     Destroy,
                                     nullptr,
                                     Describe,
                                     ListDevices};
  static const AssayFaker kFaker{sizeof(AssayFaker), Fake};
  static const AssayStub kStub{sizeof(AssayStub), Enter, Leave};
  static const AssayChecker kChecker{sizeof(AssayChecker), Check};
  static const AssayPass kPass{sizeof(AssayPass), Rewrite};
  static const AssayOperator kOperator{sizeof(AssayOperator), Infer};
  static const AssayOptionInfo kOptions[] = {{"a"}, {Has("option twice") ? "a" : "b"}};
  static const AssayComponent kComponent = [] {
    constexpr const char* kKinds[] = {"backend", "faker", "stub", "checker", "pass", "operator"};
    const void* const tables[] = {&kBackend, &kFaker, &kStub, &kChecker, &kPass, &kOperator};
    int kind = 0;
    while (!ChosenFault().starts_with(kKinds[kind])) ++kind;
    const char* name = kind + 1 == ASSAY_OPERATOR ? "my::Same" : "rule_breaker";
    return AssayComponent{.struct_size = sizeof(AssayComponent),
                          .kind = kind + 1,
                          .name = Has("taken name") ? "reference" : name,
                          .options = kOptions,
                          .num_options = 2,
                          .table = tables[kind]};
  }();
  static const AssayComponent* const kComponents[] = {&kComponent};
  static const AssayPlugin kPlugins[] = {{sizeof(AssayPlugin), ASSAY_ABI_VERSION, kComponents, 1},
                                         {sizeof(AssayPlugin), ASSAY_ABI_VERSION, kComponents, 1}};
  static int calls = 0;
  return &kPlugins[Has("new table") ? calls++ % 2 : 0];
}
