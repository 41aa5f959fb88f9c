#include "assay/plugin/plugin.h"

#include <utility>

#include "assay/backends/ascend/stub/device_stub.h"

namespace assay::ascend {
namespace {

// A C function has no argument that could carry the cell's stub, so its thread has to.
thread_local Host* innermost = nullptr;

Host& HostOfThisThread() {
  static Host& nobody = *new Host;
  return innermost ? *innermost : nobody;
}

class CellStub : public DeviceStub {
 public:
  explicit CellStub(Host& parent) : DeviceStub(parent), outer_(std::exchange(innermost, this)) {
    FindHostsThrough(HostOfThisThread);
  }
  ~CellStub() override { innermost = outer_; }

 private:
  Host* outer_;
};

std::unique_ptr<Stub> MakeStub(Host& parent, const Options& options) {
  auto stub = std::make_unique<CellStub>(parent);
  const int64_t nth = options.GetInt("nth", 1);
  std::optional<int64_t> code;
  if (options.Has("code")) code = options.GetInt("code", 0);
  if (code && (*code < 1 || *code > INT32_MAX)) throw InvalidInput(*code, " is no error code");
  if (options.Has("fail")) stub->Fail(options.GetString("fail", ""), nth, code);
  if (options.Has("fail_at_sync")) {
    stub->FailAtSync(options.GetString("fail_at_sync", ""), nth,
                     static_cast<aclError>(code.value_or(ACL_ERROR_RT_AICORE_EXCEPTION)));
  }
  const bool lasting = options.Has("fail_until_reset");
  if (lasting) stub->FailUntilReset(options.GetString("fail_until_reset", ""), nth);
  if (!options.Has("fail") && !options.Has("fail_at_sync") &&
      (code || (options.Has("nth") && !lasting)))
    throw InvalidInput("nth and code go with fail or fail_at_sync, and nth with fail_until_reset");
  const int64_t memory = options.GetInt("memory", INT64_MAX);
  if (memory < 0) throw InvalidInput("memory cannot be ", memory, " bytes");
  stub->CapMemory(memory);
  return stub;
}

}  // namespace
}  // namespace assay::ascend

ASSAY_PLUGIN(plugin) {
  plugin.AddStub(
      {.name = "ascend",
       .summary = "Saves a failed cell's calls to CANN as calls.txt, and injects faults",
       .options = {{"fail", "a function to fail, or globs between '|'"},
                   {"fail_at_sync", "an operator whose failure a synchronisation reports"},
                   {"fail_until_reset", "an operator that never ends, and spoils its device"},
                   {"nth", "which of a cell's calls to it fails (default 1)"},
                   {"code", "the status that it fails with"},
                   {"memory", "the bytes of device memory that a cell may hold"}}},
      assay::ascend::MakeStub);
}
