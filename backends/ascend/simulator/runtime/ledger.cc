#include "assay/backends/ascend/simulator/runtime/ledger.h"

#include <algorithm>
#include <cstdio>
#include <deque>
#include <iterator>
#include <map>
#include <new>
#include <utility>

#include "assay/backends/ascend/simulator/runtime/calls.h"
#include "assay/backends/ascend/simulator/runtime/host_order.h"
#include "assay/base/error.h"

namespace assay::ascend::sim {
namespace {

struct KindInfo {
  const char* name;
  AssaySimResource resource;
};
constexpr KindInfo kKinds[] = {
    {"device memory", ASSAY_SIM_DEVICE_MEMORY},
    {"host memory", ASSAY_SIM_HOST_MEMORY},
    {"context", ASSAY_SIM_CONTEXT},
    {"stream", ASSAY_SIM_STREAM},
    {"event", ASSAY_SIM_EVENT},
    {"aclTensor", ASSAY_SIM_HANDLE},
    {"aclScalar", ASSAY_SIM_HANDLE},
    {"aclIntArray", ASSAY_SIM_HANDLE},
    {"aclFloatArray", ASSAY_SIM_HANDLE},
    {"aclBoolArray", ASSAY_SIM_HANDLE},
    {"aclTensorList", ASSAY_SIM_HANDLE},
    {"aclScalarList", ASSAY_SIM_HANDLE},
    {"executor", ASSAY_SIM_EXECUTOR},
};
constexpr const char* kMisuseNames[] = {
    "",
    "bad argument",
    "double free",
    "use after free",
    "out of bounds",
    "wrong direction",
    "small workspace",
    "reused executor",
    "no context",
    "wrong context",
    "endless wait",
    "race",
    "call in a callback",
};

const KindInfo& Info(Kind kind) { return kKinds[static_cast<int>(kind)]; }

// Linux maps nothing above 2^48 unless it is asked to. Each kind has that many addresses.
constexpr uintptr_t kRange = uintptr_t{1} << 48;
uintptr_t FirstAddress(Kind kind) { return (64 + static_cast<int>(kind)) * kRange; }

struct Finding {
  Scope* scope;
  AssaySimMisuse kind;
  std::string text;
  bool printed = false;
};

struct ResourceTable {
  std::map<const void*, std::shared_ptr<Resource>> live;
  uintptr_t issued = 0;
};

struct Ledger {
  std::mutex lock;
  Scope process;
  // A closed scope stays, since resources and reports point to it.
  std::deque<Scope> scopes;
  ResourceTable tables[std::size(kKinds)];
  std::vector<Finding> findings;
};

// Never destroyed, so that a caller's static destructors can still release things.
Ledger& TheLedger() {
  static auto* const ledger = new Ledger;
  return *ledger;
}

ResourceTable& TableOf(Kind kind) { return TheLedger().tables[static_cast<int>(kind)]; }

bool Within(const Scope* inner, const Scope* outer) {
  while (inner != outer && inner != nullptr) inner = inner->parent;
  return inner == outer;
}

std::vector<Resource*> Live(const Scope* scope, AssaySimResource kind) {
  std::vector<Resource*> live;
  for (const ResourceTable& table : TheLedger().tables) {
    for (const auto& [handle, resource] : table.live) {
      if (resource->implicit || !Within(resource->scope, scope)) continue;
      if (kind == ASSAY_SIM_ANY_RESOURCE || kind == Info(resource->kind).resource) {
        live.push_back(resource.get());
      }
    }
  }
  return live;
}

std::string LeakLine(const Resource& resource) {
  return StrCat("leak: ", Info(resource.kind).name, resource.detail.empty() ? "" : " ",
                resource.detail, "\n");
}

std::shared_ptr<Resource> Find(Kind kind, const void* handle, AssaySimMisuse if_stale) {
  if (auto resource = Lookup(kind, handle)) return resource;
  const bool meta = kind >= Kind::kTensor;
  const aclError code = meta ? ACLNN_ERR_PARAM_INVALID : ACL_ERROR_RT_INVALID_HANDLE;
  CheckArgument(handle != nullptr, meta ? ACLNN_ERR_PARAM_NULLPTR : ACL_ERROR_INVALID_PARAM, "the ",
                Info(kind).name, " is null");
  CheckArgument(WasIssued(kind, handle), code, "the pointer is no ", Info(kind).name);
  Misuse(if_stale, code, "the ", Info(kind).name, " has already been destroyed",
         kind == Kind::kExecutor ? ", as the second phase does unless it is repeatable" : "");
}

Fault CurrentFault() {
  try {
    throw;
  } catch (const Fault& fault) {
    return fault;
  } catch (const std::bad_alloc&) {
    return {ACL_ERROR_RT_MEMORY_ALLOCATION, "the simulator's host is out of memory"};
  } catch (...) {
    const Error error = CurrentError();
    const bool bad_shape = error.kind() == ErrorKind::kInvalidInput;
    return {bad_shape ? ACLNN_ERR_PARAM_INVALID : ACL_ERROR_INTERNAL_ERROR, error.what()};
  }
}

// This runs after the program's static destructors. Another thread may still be inside a call.
[[gnu::destructor]] void PrintFindingsAtExit() {
  const std::unique_lock lock(Lock(), std::try_to_lock);
  if (lock.owns_lock()) PrintFindings();
}

}  // namespace

std::mutex& Lock() { return TheLedger().lock; }

Thread& ThisThread() {
  // A call from a destructor that runs after the owner's gets a new state.
  thread_local Thread* thread = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(thread, nullptr); }
  };
  thread_local const Owner owner;
  if (thread == nullptr) thread = new Thread;
  return *thread;
}

Scope& OrProcess(Scope* scope) { return scope != nullptr ? *scope : TheLedger().process; }

Scope* ChargedScope() {
  const Thread& thread = ThisThread();
  return &OrProcess(thread.scope != nullptr ? thread.scope : thread.context_scope);
}

Fault Report(std::string_view call, Scope* scope) {
  const Fault fault = CurrentFault();
  if (fault.misuse() == ASSAY_SIM_ANY_MISUSE)
    return {fault.code(), StrCat(call, ": ", fault.what())};
  const std::string text = StrCat(call, ": ", kMisuseNames[fault.misuse()], ": ", fault.what());
  TheLedger().findings.push_back({scope, fault.misuse(), text});
  return {fault.code(), text};
}

void* Register(Kind kind, const std::shared_ptr<Resource>& resource, size_t span) {
  ResourceTable& table = TableOf(kind);
  if (kind != Kind::kHostMemory) {
    if (span > kRange - table.issued) throw std::bad_alloc();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    resource->handle = reinterpret_cast<void*>(FirstAddress(kind) + table.issued);
    table.issued += span;
  }
  resource->kind = kind;
  resource->scope = ChargedScope();
  table.live[resource->handle] = resource;
  return resource->handle;
}

bool WasIssued(Kind kind, const void* address) {
  return reinterpret_cast<uintptr_t>(address) - FirstAddress(kind) < TableOf(kind).issued;
}

std::shared_ptr<Resource> Lookup(Kind kind, const void* handle) {
  const auto found = TableOf(kind).live.find(handle);
  return found == TableOf(kind).live.end() ? nullptr : found->second;
}

std::shared_ptr<Resource> LookupBelow(Kind kind, const void* address) {
  const auto above = TableOf(kind).live.upper_bound(address);
  return above == TableOf(kind).live.begin() ? nullptr : std::prev(above)->second;
}

std::vector<std::shared_ptr<Resource>> AllOf(Kind kind) {
  std::vector<std::shared_ptr<Resource>> all;
  for (const auto& [handle, resource] : TableOf(kind).live) all.push_back(resource);
  return all;
}

std::shared_ptr<Resource> Use(Kind kind, const void* handle) {
  return Find(kind, handle,
              kind == Kind::kExecutor ? ASSAY_SIM_REUSED_EXECUTOR : ASSAY_SIM_USE_AFTER_FREE);
}

std::shared_ptr<Resource> Release(Kind kind, const void* handle) {
  auto resource = Find(kind, handle, ASSAY_SIM_DOUBLE_FREE);
  TableOf(kind).live.erase(handle);
  return resource;
}

std::string PrintFindings() {
  std::string misuse;
  for (Finding& finding : TheLedger().findings) {
    if (!std::exchange(finding.printed, true)) misuse += finding.text + "\n";
  }
  std::string leaks;
  for (Resource* resource : Live(nullptr, ASSAY_SIM_ANY_RESOURCE)) {
    if (!std::exchange(resource->leak_printed, true)) leaks += LeakLine(*resource);
  }
  if (!misuse.empty() || !leaks.empty()) {
    std::fprintf(stderr, "The Ascend simulator found:\n%s%s", misuse.c_str(), leaks.c_str());
  }
  return leaks;
}

const char* assaySimDescribe() {
  return "Assay's Ascend simulator: it imitates a chip on the CPU, and is no device";
}

Scope* assaySimOpenScope() {
  Scope*& entered = ThisThread().scope;
  return entered = &TheLedger().scopes.emplace_back(Scope{&OrProcess(entered)});
}

Scope* assaySimEnterScope(Scope* scope) { return std::exchange(ThisThread().scope, scope); }

void assaySimCloseScope(Scope* scope) {
  OrProcess(scope).tasks_to_failure = 0;
  JoinSeparateThreads(&OrProcess(scope));
  if (scope == nullptr || !Within(ThisThread().scope, scope)) return;
  ThisThread().scope = scope->parent == &TheLedger().process ? nullptr : scope->parent;
}

size_t assaySimCountMisuse(Scope* scope, AssaySimMisuse kind) {
  return std::ranges::count_if(TheLedger().findings, [&](const Finding& finding) {
    return Within(finding.scope, scope) && (kind == ASSAY_SIM_ANY_MISUSE || kind == finding.kind);
  });
}

const char* assaySimListMisuse(Scope* scope) {
  std::string& list = ThisThread().last_list = "";
  for (const Finding& finding : TheLedger().findings) {
    if (Within(finding.scope, scope)) list += finding.text + "\n";
  }
  return list.c_str();
}

void assaySimClearMisuse(Scope* scope) {
  std::erase_if(TheLedger().findings,
                [&](const Finding& finding) { return Within(finding.scope, scope); });
}

size_t assaySimCountLeaks(Scope* scope, AssaySimResource kind) { return Live(scope, kind).size(); }

const char* assaySimListLeaks(Scope* scope) {
  std::string& list = ThisThread().last_list = "";
  for (const Resource* resource : Live(scope, ASSAY_SIM_ANY_RESOURCE)) list += LeakLine(*resource);
  return list.c_str();
}

void assaySimFailAtSync(Scope* scope, uint64_t nth, aclError code) {
  OrProcess(scope).tasks_to_failure = nth;
  OrProcess(scope).failure = code;
  OrProcess(scope).failure_lasts = false;
}

void assaySimFailUntilReset(Scope* scope, uint64_t nth) {
  OrProcess(scope).tasks_to_failure = nth;
  OrProcess(scope).failure_lasts = true;
}

}  // namespace assay::ascend::sim
