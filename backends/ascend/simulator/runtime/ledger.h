// The simulator's books: what is live, what went wrong, and who is charged for it. Every entry
// point holds Lock(), and everything in this folder relies on that.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_LEDGER_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_LEDGER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "assay/backends/ascend/simulator/control.h"
#include "assay/backends/ascend/simulator/fault.h"
#include "assay/backends/ascend/simulator/operators/chip.h"

struct AssaySimScope {
  AssaySimScope* parent = nullptr;
  const assay::ascend::sim::Chip* chip = nullptr;
  // The task that counts this down to 0 fails with `failure`.
  uint64_t tasks_to_failure = 0;
  aclError failure = ACL_SUCCESS;
  // That task never ends instead.
  bool failure_lasts = false;
};

namespace assay::ascend::sim {

using Scope = AssaySimScope;

std::mutex& Lock();

// Lets other threads into the simulator during long work.
class Unlocked {
 public:
  Unlocked() { Lock().unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { Lock().lock(); }
};

struct Thread {
  Scope* scope = nullptr;
  aclrtContext context = nullptr;
  Scope* context_scope = nullptr;
  std::string errors;
  // Keep alive what aclGetRecentErrMsg and the controls last returned.
  std::string last_errors;
  std::string last_list;
};
Thread& ThisThread();

// Never null: the outermost scope is the process.
Scope* ChargedScope();
// A null scope stands for the process.
Scope& OrProcess(Scope* scope);

// Call it while handling an exception. Files a report if that is a misuse.
Fault Report(std::string_view call, Scope* scope);

enum class Kind {
  kDeviceMemory,
  kHostMemory,
  kContext,
  kStream,
  kEvent,
  kTensor,
  kScalar,
  kIntArray,
  kFloatArray,
  kBoolArray,
  kTensorList,
  kScalarList,
  kExecutor,
};

struct Resource {
  virtual ~Resource() = default;

  Kind kind = Kind::kDeviceMemory;
  void* handle = nullptr;
  Scope* scope = nullptr;
  // For the list of leaks, such as "of 64 bytes".
  std::string detail;
  // The runtime's own, and so no leak.
  bool implicit = false;
  bool leak_printed = false;
};

// Handles and device addresses lie where no process has memory, so that reading through one faults.
// None is given out twice, so that a stale one is always told from a live one. Each resource gets
// `span` addresses. Host memory brings its own handle.
void* Register(Kind kind, const std::shared_ptr<Resource>& resource, size_t span = 64);
bool WasIssued(Kind kind, const void* address);

// Null if the handle is not a live one of this kind.
std::shared_ptr<Resource> Lookup(Kind kind, const void* handle);
// The live resource of this kind with the greatest handle up to `address`, if any.
std::shared_ptr<Resource> LookupBelow(Kind kind, const void* address);
std::vector<std::shared_ptr<Resource>> AllOf(Kind kind);

// Each throws the misuse that a bad handle is.
std::shared_ptr<Resource> Use(Kind kind, const void* handle);
std::shared_ptr<Resource> Release(Kind kind, const void* handle);

template <typename T>
std::shared_ptr<T> As(const std::shared_ptr<Resource>& resource) {
  return std::static_pointer_cast<T>(resource);
}

// What a call writes its answer to.
template <typename T>
T& Answer(T* pointer) {
  CheckArgument(pointer != nullptr, ACL_ERROR_INVALID_PARAM, "the pointer for the result is null");
  return *pointer;
}

// Prints the misuse and the leaks that it has not printed before. Returns those leaks.
std::string PrintFindings();

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_LEDGER_H_
