/* A component of each kind, built against the header of ABI 1. Neither file may change: they stand
 * for the plugins that users have already built. Each component logs what it was given. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "assay/plugin/abi.h"

static AssayString Text(const char* text) { return (AssayString){text, strlen(text)}; }

static void Say(const AssayCall* call, const char* format, ...) {
  char line[200];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  call->host->log(call->host, ASSAY_LOG_WARNING, Text("v1"), Text(line));
}

static float First(const AssayValue* value) {
  return *(const float*)value->tensors[0]->dl_tensor.data;
}

/* As a tensor of one float. */
static AssayStatus Return(const AssayCall* call, float number) {
  int64_t size = 1;
  DLManagedTensorVersioned tensor = {
      .version = {1, 0}, .dl_tensor = {&number, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &size}};
  DLManagedTensorVersioned* slot = &tensor;
  AssayValue value = {sizeof value, ASSAY_VALUE_TENSOR, &slot, 1};
  return call->return_value(call, &value);
}

/* The backend multiplies by its level. */
static AssayStatus Compile(const AssayCall* call, AssayCompileArgs* args) {
  Say(call, "compile with %.*s=%.*s", (int)call->options[0].key.size, call->options[0].key.data,
      (int)call->options[0].value.size, call->options[0].value.data);
  int* level = malloc(sizeof(int));
  if (!level) return call->fail(call, ASSAY_UNAVAILABLE, Text("out of memory"));
  *level = args->level;
  args->executable = level;
  return ASSAY_OK;
}

static AssayStatus Run(const AssayCall* call, void* executable, AssayValues inputs) {
  call->host->begin_range(call->host, Text("run"));
  call->host->end_range(call->host);
  return Return(call, First(inputs.items[0]) * (float)*(int*)executable);
}

static AssayStatus Describe(const AssayCall* call, AssayBackendTraits* traits) {
  (void)call;
  traits->levels = 1 << 2 | 1 << 5;
  return ASSAY_OK;
}

static AssayStatus ListDevices(const AssayCall* call) {
  const AssayDevice device = {sizeof device, Text("old0"), 0, 1};
  return call->return_device(call, &device);
}

static AssayStatus Fake(const AssayCall* call, const AssayFakeArgs* args) {
  return Return(call, args->inputs.size == 1 && !args->inputs.items[0] ? 7 : -1);
}

/* The stub counts ranges, and leaves all else to the host beneath it. */
static void CountRange(const AssayHost* host, AssayString name) {
  (void)name;
  ++*(int*)host->self;
}

static void EndRange(const AssayHost* host) { (void)host; }

typedef struct Counter {
  AssayHost host;
  int ranges;
} Counter;

static AssayStatus Enter(const AssayCall* call, const AssayHost** stand_in) {
  Counter* counter = malloc(sizeof(Counter));
  if (!counter) return call->fail(call, ASSAY_UNAVAILABLE, Text("out of memory"));
  *counter = (Counter){
      {sizeof(AssayHost), &counter->ranges, .begin_range = CountRange, .end_range = EndRange}};
  *stand_in = &counter->host;
  return ASSAY_OK;
}

static AssayStatus Leave(const AssayCall* call, const AssayHost* stand_in) {
  char text[20];
  snprintf(text, sizeof text, "%d", *(int*)stand_in->self);
  free((void*)stand_in);
  return call->return_text(call, Text("ranges.txt"), Text(text));
}

static AssayStatus Check(const AssayCall* call, AssayCheckArgs* args) {
  const float actual = First(args->actual.items[0]);
  const float expected = First(args->expected.items[0]);
  char text[100];
  snprintf(text, sizeof text, "%g for %g from source %d, rtol %g", actual, expected,
           args->expected_source, args->rtol);
  args->verdict = actual == expected ? ASSAY_VERDICT_PASS : ASSAY_VERDICT_FAIL;
  return call->return_text(call, Text("message"), Text(text));
}

static AssayStatus Rewrite(const AssayCall* call, const AssayPassArgs* args) {
  if (call->num_options == 0) return call->return_model(call, args->model);
  return call->fail(call, ASSAY_UNSUPPORTED, call->options[0].value);
}

static AssayStatus Twice(const AssayCall* call, AssayModel* node, AssayValues inputs) {
  (void)node;
  return Return(call, 2 * First(inputs.items[0]));
}

const AssayPlugin* AssayGetPlugin(void) {
  static const AssayBackend kBackend = {sizeof kBackend, Compile,    Run, free, NULL,
                                        Describe,        ListDevices};
  static const AssayFaker kFaker = {sizeof kFaker, Fake};
  static const AssayStub kStub = {sizeof kStub, Enter, Leave};
  static const AssayChecker kChecker = {sizeof kChecker, Check};
  static const AssayPass kPass = {sizeof kPass, Rewrite};
  static const AssayOperator kOperator = {sizeof kOperator, .run = Twice};
  static const AssayOptionInfo kOption = {"word", "any text"};
  static const AssayComponent kAll[] = {
      {sizeof(AssayComponent), ASSAY_BACKEND, "old", NULL, "1.0", &kOption, 1, &kBackend},
      {sizeof(AssayComponent), ASSAY_FAKER, "old", .table = &kFaker},
      {sizeof(AssayComponent), ASSAY_STUB, "old", .table = &kStub},
      {sizeof(AssayComponent), ASSAY_CHECKER, "old", .table = &kChecker},
      {sizeof(AssayComponent), ASSAY_PASS, "old", NULL, NULL, &kOption, 1, &kPass},
      {sizeof(AssayComponent), ASSAY_OPERATOR, "my::Twice", .table = &kOperator}};
  static const AssayComponent* const kComponents[] = {&kAll[0], &kAll[1], &kAll[2],
                                                      &kAll[3], &kAll[4], &kAll[5]};
  static const AssayPlugin kPlugin = {sizeof kPlugin, ASSAY_ABI_VERSION, kComponents, 6};
  return &kPlugin;
}
