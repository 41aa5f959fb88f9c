#include "assay/workflows/doctor/abi_caller.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <tuple>

#include "assay/base/files.h"
#include "assay/base/text.h"

namespace assay::doctor {

// Holds a copy of an argument on pages that can be made unreadable. Neither this nor a
// TrackedTensor is ever freed: a plugin may use them at any time, and the process ends with the
// check.
struct Pages {
  char* start;
  size_t size;
  std::string message;
  Pages* next;
};

namespace {

std::atomic<Pages*> all_pages = nullptr;
struct sigaction earlier_handler;

Pages* CopyToPages(const void* data, size_t size, std::string message) {
  void* start = mmap(nullptr, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) EndCheck(Verdict::kInconclusive, "out of memory");
  if (size > 0) std::memcpy(start, data, size);
  return all_pages = new Pages{static_cast<char*>(start), size, std::move(message), all_pages};
}

void Revoke(const Pages& pages) {
  mprotect(pages.start, pages.size + 1, PROT_NONE);
  madvise(pages.start, pages.size + 1, MADV_DONTNEED);
}

void OnFault(int number, siginfo_t* info, void* context) {
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  for (const Pages* pages = all_pages; pages != nullptr; pages = pages->next) {
    if (address - reinterpret_cast<uintptr_t>(pages->start) < pages->size)
      EndCheck(Verdict::kFail, pages->message);
  }
  std::ignore = std::signal(number, SIG_DFL);
  earlier_handler.sa_sigaction(number, info, context);
}

// Writes the kind as a byte, then the message, and then a zero byte.
void Record(Verdict::Kind kind, std::string_view message) {
  const char marks[] = {static_cast<char>(kind), 0};
  std::ignore = WriteAll(kVerdictsDescriptor, {marks, 1}) &&
                WriteAll(kVerdictsDescriptor, message.substr(0, message.find('\0'))) &&
                WriteAll(kVerdictsDescriptor, {marks + 1, 1});
}

// The delay lets another thread overwrite the value, if the threads share a buffer.
AssayStatus TakeLate(const AssayCall* call, AssayValue* value) {
  constexpr useconds_t kMicroseconds = 2000;
  usleep(kMicroseconds);
  return static_cast<const Call*>(call->caller)->table()->return_value(call, value);
}

void SetActivity(std::string_view activity) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::ignore = ftruncate(kActivityDescriptor, 0) == 0 && WriteAll(kActivityDescriptor, activity);
}

}  // namespace

void EndCheck(Verdict::Kind kind, std::string_view message) {
  static std::atomic<bool> has_ended = false;
  while (has_ended.exchange(true)) pause();
  Record(kind, message);
  _exit(0);
}

void RecordPass(std::string_view text) {
  Record(Verdict::kPass, text);
  SetActivity("");
}

std::vector<Verdict> ParseVerdicts(std::string_view records) {
  std::vector<Verdict> verdicts;
  for (const std::string& record : Split(records, '\0')) {
    if (record.empty() || record[0] < Verdict::kPass || record[0] > Verdict::kInconclusive) break;
    verdicts.push_back({static_cast<Verdict::Kind>(record[0]), record.substr(1)});
  }
  return verdicts;
}

void CatchUseOfReturnedMemory() {
  struct sigaction action{};
  action.sa_sigaction = OnFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &earlier_handler);
}

// Wraps a tensor that the component gets, and notices what the component does with it.
struct AbiCaller::TrackedTensor {
  void Release() {
    if (released.exchange(true))
      EndCheck(Verdict::kFail, StrCat("it called the deleter of ", what, " twice"));
    if (pages->size > 0 && std::memcmp(pages->start, original->dl_tensor.data, pages->size) != 0)
      EndCheck(Verdict::kFail, "it wrote to " + what);
    Revoke(*pages);
  }

  DLManagedTensorVersioned managed;
  const DLManagedTensorVersioned* original;
  std::string what;
  Pages* pages;
  // This is null once the call has ended.
  DLManagedTensorVersioned** slot;
  std::atomic<bool> released = false;
};

AbiCaller::AbiCaller(const AssayComponent& component, Options options, Host& host, Watch watch)
    : component_(component), options_(std::move(options)), host_(host), watch_(watch) {}

void AbiCaller::Announce(const char* function) {
  function_ = function;
  SetActivity(Activity());
}

std::string AbiCaller::Activity() const {
  return StrCat(function_, description_.empty() ? "" : ", given ", description_);
}

void AbiCaller::Fail(std::string_view problem) const {
  EndCheck(Verdict::kFail, StrCat(Activity(), ": ", problem));
}

CallOutputs AbiCaller::Invoke(const char* function,
                              const std::function<AssayStatus(const AssayCall*)>& invoke) {
  Announce(function);
  const void* host = host_.table();
  // A stub's host lasts from enter to leave.
  if (component_.kind != ASSAY_STUB) host = ForThisCall(host, sizeof(AssayHost), "the host");
  Call call(component_, static_cast<const AssayHost*>(host), options_);
  parcel_ = &call.parcel();
  AssayCall table = *call.table();
  if (watch_ == Watch::kSharing) table.return_value = TakeLate;
  AssayStatus status = ASSAY_OK;
  try {
    const void* given = ForThisCall(&table, sizeof(AssayCall), "the call");
    status =
        InFloatModeOf(component_, [&] { return invoke(static_cast<const AssayCall*>(given)); });
  } catch (...) {
    Fail(StrCat("it let an exception out: ", CurrentError().what()));
  }
  TakeBack();
  CheckStatus(call, status);
  call.Finish(status);
  if (WatchesOwnership()) {
    for (const Value& value : call.values) returned_.emplace_back(value, value.Clone());
  }
  return {std::move(call.values), call.model, std::move(call.texts), std::move(call.devices)};
}

void AbiCaller::CheckStatus(const Call& call, AssayStatus status) {
  try {
    host_.ThrowIfFailed();
    call.ThrowIfFaulty();
    if (status == ASSAY_OK) call.Finish(status);
  } catch (const Error& error) {
    Fail(error.what());
  }
  if (status < ASSAY_OK || status > ASSAY_CRASHED)
    Fail(StrCat("it returned ", status, ", which is no AssayStatus"));
  if (status != ASSAY_OK && call.reason().value_or("").empty())
    Fail(StrCat("it returned status ", status, ", and did not say why with call->fail"));
}

AssayModel* AbiCaller::Give(const Model& model) {
  AssayModel* given = parcel_->Add(model);
  given->bytes.data =
      static_cast<const char*>(ForThisCall(given->bytes.data, given->bytes.size, "the bytes"));
  for (size_t i = 0; i < given->num_weights; ++i)
    Track(given->weights[i], StrCat("the weight '", FromAbi(given->weight_names[i]), "'"));
  return given;
}

AssayValues AbiCaller::Give(const std::vector<Value>& values, const char* noun) {
  // The component gets copies, because writing to the originals would spoil the later calls.
  const AssayValues given = parcel_->Add(Clones(values));
  for (size_t i = 0; i < given.size; ++i) {
    for (size_t k = 0; k < given.items[i]->num_tensors; ++k)
      Track(given.items[i]->tensors[k], StrCat(noun, " ", i));
  }
  return given;
}

void AbiCaller::Track(DLManagedTensorVersioned*& slot, const std::string& what) {
  if (!WatchesOwnership()) {
    // With this deleter, a fault of ownership fails its own check and no other.
    slot->deleter = [](DLManagedTensorVersioned* /*self*/) {};
    return;
  }
  const DLTensor& tensor = slot->dl_tensor;
  const size_t size =
      NumElements({tensor.shape, tensor.shape + tensor.ndim}) * ((tensor.dtype.bits + 7) / 8);
  const std::string name = StrCat(what, " of ", function_);
  Pages* pages =
      CopyToPages(tensor.data, size,
                  StrCat("it used ", name,
                         watch_ == Watch::kLending
                             ? " after that call, though a tensor without a deleter is only lent"
                             : " after it was released; to keep a tensor, set its slot to null"));
  TrackedTensor* tracked =
      tracked_.emplace_back(new TrackedTensor{*slot, slot, name, pages, &slot});
  if (size > 0) tracked->managed.dl_tensor.data = pages->start;
  tracked->managed.manager_ctx = tracked;
  tracked->managed.deleter = [](DLManagedTensorVersioned* self) {
    static_cast<TrackedTensor*>(self->manager_ctx)->Release();
  };
  if (watch_ == Watch::kLending) tracked->managed.deleter = nullptr;
  slot = &tracked->managed;
}

const void* AbiCaller::ForThisCall(const void* data, size_t size, const char* what) {
  if (!WatchesOwnership()) return data;
  const std::string message =
      StrCat("it used ", what, " that ", function_, " was given, after that had returned");
  return pages_.emplace_back(CopyToPages(data, size, message))->start;
}

void AbiCaller::TakeBack() {
  for (const Pages* pages : std::exchange(pages_, {})) Revoke(*pages);
  for (TrackedTensor* tracked : tracked_) {
    if (tracked->slot == nullptr) continue;
    const bool taken = std::exchange(*std::exchange(tracked->slot, nullptr), nullptr) == nullptr;
    if (taken && watch_ == Watch::kLending)
      Fail(StrCat("it took ", tracked->what, ", though a tensor without a deleter is only lent"));
    if (!taken && tracked->released)
      Fail(
          StrCat("it called the deleter of ", tracked->what, ", but did not set its slot to null"));
    if (!taken) tracked->Release();
  }
}

void AbiCaller::CheckAllReleased() {
  Announce("the deleter of a tensor that it returned");
  for (const auto& [value, copy] : std::exchange(returned_, {})) {
    if (value == copy) continue;
    EndCheck(Verdict::kFail,
             "a tensor that it returned changed later, though one with a deleter is the host's");
  }
  for (const TrackedTensor* tracked : std::exchange(tracked_, {})) {
    if (!tracked->released)
      EndCheck(Verdict::kFail, StrCat("it took ", tracked->what, ", and never called its deleter"));
  }
}

}  // namespace assay::doctor
