/* A backend in plain C that gives back its first input. */
#include "assay/plugin/abi.h"

#ifndef CLAIMED_ABI_VERSION
#define CLAIMED_ABI_VERSION ASSAY_ABI_VERSION
#endif

static AssayStatus Compile(const AssayCall* call, AssayCompileArgs* args) {
  (void)call;
  (void)args;
  return ASSAY_OK;
}

static AssayStatus Run(const AssayCall* call, void* executable, AssayValues inputs) {
  (void)executable;
  if (inputs.size != 1) {
    static const char kWhy[] = "more than one input";
    return call->fail(call, ASSAY_UNSUPPORTED, (AssayString){kWhy, sizeof(kWhy) - 1});
  }
  return call->return_value(call, inputs.items[0]);
}

static void Destroy(void* executable) { (void)executable; }

const AssayPlugin* AssayGetPlugin(void) {
  static const AssayBackend kBackend = {sizeof(AssayBackend), Compile, Run, Destroy};
  static const AssayComponent kEcho = {sizeof(AssayComponent), ASSAY_BACKEND, "echo",
                                       .table = &kBackend};
  static const AssayComponent* const kComponents[] = {&kEcho};
  static const AssayPlugin kPlugin = {sizeof(AssayPlugin), CLAIMED_ABI_VERSION, kComponents, 1};
  return &kPlugin;
}
