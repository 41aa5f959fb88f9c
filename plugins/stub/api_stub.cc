#include "assay/stub/api_stub.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/stub/declarations.h"
#include "assay/stub/resources.h"

namespace assay {
namespace {

using internal::ApiFunction;
using internal::CType;
using internal::KeyOf;
using internal::Parameter;
using internal::Resource;
using internal::ResourceKey;

// No C function has this name, so Intercept() can carry the question through any kind of host.
constexpr std::string_view kInnermostStub = "<innermost ApiStub>";

std::atomic<Host& (*)()> find_host;
std::atomic<std::shared_ptr<ApiStub> (*)()> borrow_stub;
thread_local bool is_serving = false;
thread_local int calls_under_way = 0;
thread_local const ApiCall* latest_performed = nullptr;

ApiStub* InnermostStub(Host& host) {
  return static_cast<ApiStub*>(host.Intercept(kInnermostStub, nullptr));
}

struct Fault {
  std::string description;
  internal::FunctionSet functions;
  int64_t calls_to_go;
  std::function<void(ApiCall&)> deed;
};

// Where the value of a parameter or result lies. Null if an `out` has none.
struct Place {
  const CType* type;
  const void* address;
};

bool IsSetByCall(const Parameter& parameter) {
  return parameter.role == Parameter::kOut || parameter.role == Parameter::kNew;
}

Place Pointee(const Parameter& parameter, const void* address) {
  return {parameter.type->pointee, *static_cast<const void* const*>(address)};
}

std::string Quoted(const char* text) {
  constexpr size_t kLongest = 200;
  const size_t length = strnlen(text, kLongest);
  return StrCat('"', Printable({text, length}), length == kLongest ? "...\"" : "\"");
}

// An allocator is given the size of its block, perhaps as several factors. One that is given no
// number may return any size.
double MostBytes(const std::vector<Parameter>& parameters, void* const* arguments,
                 const CType& made) {
  std::optional<double> product;
  for (size_t i = 1; i < parameters.size(); ++i) {
    const CType& type = *parameters[i].type;
    if (type.kind != CType::kSigned && type.kind != CType::kUnsigned) continue;
    const long double number = LoadNumber(type, arguments[i - 1]).value_or(1);
    product = product.value_or(1) * std::max(1.0, static_cast<double>(number));
  }
  return product.value_or(HUGE_VAL) * static_cast<double>(made.pointee ? made.pointee->size : 1);
}

}  // namespace

struct ApiStub::State {
  ApiStub* const outer;
  const internal::FunctionSet functions;

  std::mutex mutex;
  CallTrace calls;
  int64_t calls_seen = 0;
  std::map<const ApiFunction*, std::shared_ptr<std::function<void(ApiCall&)>>> replacements;
  std::vector<Fault> faults;
  internal::ResourceLedger resources;
  std::vector<std::string> misuse;

  // Those of a pattern that this stub has taken over.
  internal::FunctionSet Select(const std::string& pattern) const {
    internal::FunctionSet selected = internal::SelectFunctions(pattern);
    std::erase_if(selected, [&](const ApiFunction* other) { return !functions.contains(other); });
    if (selected.empty()) throw InvalidInput("this stub has not taken over ", pattern);
    return selected;
  }

  void AddFault(const std::string& pattern, internal::FunctionSet selected, int64_t nth,
                std::function<void(ApiCall&)> deed) {
    if (nth < 1) throw InvalidInput("calls count from 1, so there is no call ", nth);
    const std::lock_guard lock(mutex);
    faults.push_back(
        {StrCat("call ", nth, " to ", pattern), std::move(selected), nth, std::move(deed)});
  }

  // Counts a call, and returns what a fault has in store for it.
  std::function<void(ApiCall&)> DueFault(const ApiFunction* function) {
    std::function<void(ApiCall&)> deed;
    for (Fault& fault : faults) {
      if (fault.functions.contains(function) && --fault.calls_to_go == 0) deed = fault.deed;
    }
    return deed;
  }

  // Returns whether there is no fault to keep.
  bool Allows(std::string fault) {
    if (fault.empty()) return true;
    misuse.push_back(std::move(fault));
    return false;
  }
};

void internal::Dispatch(ApiFunction* function, const char* name, void* real,
                        const Signature& signature, void* const* arguments, void* result) {
  const auto host = find_host.load();
  ApiStub* stub = function && host && !is_serving ? InnermostStub(host()) : nullptr;
  const auto borrow = borrow_stub.load();
  const std::shared_ptr<ApiStub> borrowed =
      !stub && function && borrow && !is_serving ? borrow() : nullptr;
  if (borrowed) stub = borrowed.get();
  struct UnderWay {
    UnderWay() { ++calls_under_way; }
    ~UnderWay() { --calls_under_way; }
  } const under_way;
  if (stub == nullptr) {
    signature.invoke(function ? RealOf(*function) : RealOrNext(real, name), arguments, result);
    return;
  }
  struct Serving {
    Serving() { is_serving = true; }
    ~Serving() { is_serving = false; }
  } const serving;
  stub->Serve(*function, arguments, result);
}

bool internal::IsInStubbedLibrary() { return calls_under_way > 0; }
void internal::FindOtherStubsThrough(std::shared_ptr<ApiStub> (*borrow)()) { borrow_stub = borrow; }

void ApiCall::CallReal() {
  stub_->Perform(*this);
  latest_performed = this;
}

ApiStub::ApiStub(Host& parent, const std::string& functions)
    : Stub(parent), state_(new State{InnermostStub(parent), internal::SelectFunctions(functions)}) {
  for (const ApiFunction* function : state_->functions) {
    if (!function->mistake.empty())
      throw InvalidInput("the stub of ", function->name, ": ", function->mistake);
  }
}

ApiStub::~ApiStub() = default;

void ApiStub::FindHostsThrough(Host& (*host_of_this_thread)()) { find_host = host_of_this_thread; }

void* ApiStub::Intercept(std::string_view function, void* real) {
  if (function == kInnermostStub) return this;
  real = Stub::Intercept(function, real);
  const ApiFunction* declared = internal::FindFunction(function);
  if (real == nullptr || !state_->functions.contains(declared) || real == declared->entry)
    return real;
  void* known = nullptr;
  if (!declared->real.compare_exchange_strong(known, real) && known != real)
    throw InvalidInput("two libraries have ", function, ", and a program can stub only one");
  return declared->entry;
}

void* ApiStub::RealFunction(const std::string& function) {
  return RealOf(**internal::SelectFunctions(function).begin());
}

// The arguments before a call, and afterwards what it has set.
void ApiStub::Record(const ApiCall& call, bool returned, CallRecord& record) const {
  const std::vector<Parameter>& parameters = call.function_->parameters;
  const bool has_result = parameters[0].type->kind != CType::kVoid;
  record.values.resize(parameters.size() - (has_result ? 0 : 1));
  for (size_t i = has_result ? 0 : 1; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    if (returned != (i == 0 || IsSetByCall(parameter))) continue;
    RecordedValue& value = i == 0 ? record.values.back() : record.values[i - 1];
    value.name = i == 0 ? "result" : parameter.name;
    Place place{parameter.type, call.Address(i)};
    if (i > 0 && returned) place = Pointee(parameter, place.address);
    if (i > 0 && returned && (place.address == nullptr || !call.Succeeded())) {
      value.text = "unset";
      continue;
    }
    value.number = LoadNumber(*place.type, place.address);
    value.text = ValueText(*place.type, place.address);
    if (!value.number || place.type->kind == CType::kFloat) continue;
    if (parameter.role == Parameter::kText && *value.number != 0) {
      value.text = Quoted(*static_cast<const char* const*>(place.address));
    } else if (const Resource* resource =
                   state_->resources.FindLive(KeyOf(*place.type, place.address, parameter.name))) {
      value.text = resource->label;
    }
  }
}

void ApiStub::Serve(const ApiFunction& declared, void* const* arguments, void* result) {
  const ApiFunction* function = &declared;
  ApiCall call(this, declared, arguments, result);
  if (!state_->functions.contains(function)) {
    ApiStub::Perform(call);
    return;
  }
  CallRecord record{.function = function->name};
  std::unique_lock lock(state_->mutex);
  Record(call, false, record);
  const std::function<void(ApiCall&)> fault = state_->DueFault(function);
  const auto replacement = state_->replacements[function];
  lock.unlock();

  try {
    if (fault) {
      fault(call);
    } else if (replacement) {
      PerformReplacement(call, *replacement);
    } else {
      Perform(call);
    }
  } catch (...) {
    // The caller is C, or takes this for C.
    ReportMisuse(StrCat("the stub of ", function->name, " threw: ", CurrentError().what()));
    if (function->failure) call.Return(*function->failure);
  }

  const int error_number = errno;
  lock.lock();
  Record(call, true, record);
  record.number = ++state_->calls_seen;
  record.injected = fault != nullptr;
  state_->calls.push_back(std::move(record));
  errno = error_number;
}

bool ApiStub::AllowsArguments(ApiCall& call, bool releases) {
  const ApiFunction& function = *call.function_;
  if (!state_->functions.contains(&function)) return true;
  const std::lock_guard lock(state_->mutex);
  for (size_t i = 1; i < function.parameters.size(); ++i) {
    const Parameter& parameter = function.parameters[i];
    const bool is_released = parameter.role == Parameter::kDelete;
    if (is_released ? !releases
                    : parameter.role != Parameter::kPlain || !parameter.type->is_number())
      continue;
    const ResourceKey key = KeyOf(*parameter.type, call.Address(i), parameter.name);
    if (state_->Allows(is_released ? state_->resources.Release(key, function.name, &parameter)
                                   : state_->resources.CheckUse(key, function.name, parameter)))
      continue;
    // The library might well crash.
    if (function.failure) call.Return(*function.failure);
    return false;
  }
  return true;
}

void ApiStub::Perform(ApiCall& call) {
  const ApiFunction& function = *call.function_;
  // Before the call, since another thread may get the same address as soon as it is free.
  if (!AllowsArguments(call, /*releases=*/true)) return;
  if (state_->outer) {
    state_->outer->Serve(function, call.arguments_, call.result_);
  } else {
    function.signature->invoke(RealOf(function), call.arguments_, call.result_);
  }
  TrackResults(call);
}

// A replacement that does not call the library stands for it, so its resources count too.
void ApiStub::PerformReplacement(ApiCall& call, const std::function<void(ApiCall&)>& replacement) {
  if (!AllowsArguments(call, /*releases=*/false)) return;
  latest_performed = nullptr;
  replacement(call);
  if (latest_performed == &call || !call.Succeeded()) return;
  if (AllowsArguments(call, /*releases=*/true)) TrackResults(call);
}

void ApiStub::TrackResults(const ApiCall& call) {
  const ApiFunction& function = *call.function_;
  const std::vector<Parameter>& parameters = function.parameters;
  const bool is_watched = state_->functions.contains(&function);
  const int error_number = errno;
  std::unique_lock lock(state_->mutex);
  for (size_t i = 1; i < parameters.size(); ++i) {
    if (parameters[i].role == Parameter::kDelete)
      state_->resources.HoldAddress(
          KeyOf(*parameters[i].type, call.Address(i), parameters[i].name));
  }
  lock.unlock();
  errno = error_number;

  for (size_t i = 0; i < parameters.size() && call.Succeeded(); ++i) {
    const Parameter& parameter = parameters[i];
    if (parameter.role != Parameter::kNew) continue;
    const Place place =
        i == 0 ? Place{parameter.type, call.Address(i)} : Pointee(parameter, call.Address(i));
    if (place.address == nullptr) continue;
    const ResourceKey key = KeyOf(*place.type, place.address, parameter.name);
    if (key == KeyOf(nullptr)) continue;
    lock.lock();
    if (!is_watched) state_->resources.Forget(key);
    Resource* made =
        is_watched ? state_->resources.Add(key, function.name, parameter.name, *place.type,
                                           MostBytes(parameters, call.arguments_, *place.type))
                   : nullptr;
    const std::string name = made ? made->label : "";
    lock.unlock();
    if (made == nullptr) continue;
    std::string label = Label(call, name);
    const std::lock_guard labelling(state_->mutex);
    made->label = std::move(label);
  }
}

void ApiStub::PerformAside(const std::string& function, void* const* arguments, void* result) {
  ApiCall call(this, **state_->Select(function).begin(), arguments, result);
  Perform(call);
}

void ApiStub::Refuse(ApiCall& call, int64_t code) {
  if (call.function_->releases()) Perform(call);
  call.Return(code);
  errno = EIO;
}

void ApiStub::Fail(const std::string& functions, int64_t nth, std::optional<int64_t> code) {
  internal::FunctionSet selected = state_->Select(functions);
  std::erase_if(selected, [&](const ApiFunction* function) {
    return code ? !function->parameters[0].type->is_number() : !function->failure;
  });
  if (selected.empty())
    throw InvalidInput(functions, code ? " returns no number" : " has no declared failure");
  state_->AddFault(functions, std::move(selected), nth, [this, code](ApiCall& call) {
    Refuse(call, code.value_or(call.function_->failure.value_or(0)));
  });
}

void ApiStub::OnNthCall(const std::string& functions, int64_t nth,
                        std::function<void(ApiCall&)> deed) {
  state_->AddFault(functions, state_->Select(functions), nth, std::move(deed));
}

void ApiStub::Replace(const std::string& functions,
                      const std::function<void(ApiCall&)>& replacement) {
  const internal::FunctionSet selected = state_->Select(functions);
  // Shared, so that a replacement keeps its state from call to call.
  const auto shared =
      replacement ? std::make_shared<std::function<void(ApiCall&)>>(replacement) : nullptr;
  const std::lock_guard lock(state_->mutex);
  for (const ApiFunction* function : selected) state_->replacements[function] = shared;
}

CallTrace ApiStub::calls(const std::string& functions) const {
  const internal::FunctionSet selected = state_->Select(functions);
  CallTrace calls;
  for (const ApiFunction* function : selected) calls.watched.push_back(function->name);
  const std::lock_guard lock(state_->mutex);
  for (const CallRecord& call : state_->calls) {
    if (selected.contains(internal::FindFunction(call.function))) calls.push_back(call);
  }
  return calls;
}

void ApiStub::ClearCalls() {
  const std::lock_guard lock(state_->mutex);
  state_->calls.clear();
}

std::string ApiStub::LabelOf(const void* resource) const {
  const std::lock_guard lock(state_->mutex);
  const Resource* live = state_->resources.FindLive(KeyOf(resource));
  return live ? live->label : ValueText(internal::kCType<void*>, static_cast<void*>(&resource));
}

bool ApiStub::Release(const ApiCall& call, const void* resource) {
  const std::lock_guard lock(state_->mutex);
  return state_->Allows(state_->resources.Release(KeyOf(resource), call.function(), nullptr));
}

std::vector<std::string> ApiStub::leaks() const {
  const auto makes_one = [](const ApiFunction* function) {
    return std::ranges::count(function->parameters, Parameter::kNew, &Parameter::role) > 0;
  };
  if (std::ranges::none_of(state_->functions, makes_one))
    throw InvalidInput("this stub has taken over no function that makes a resource");
  return FindLeaks();
}

std::vector<std::string> ApiStub::FindLeaks() const {
  const std::lock_guard lock(state_->mutex);
  return state_->resources.DescribeLeaks();
}

void ApiStub::ReportMisuse(const std::string& text) {
  const std::lock_guard lock(state_->mutex);
  state_->misuse.push_back(text);
}

std::vector<std::string> ApiStub::TakeMisuse() {
  const std::lock_guard lock(state_->mutex);
  return std::exchange(state_->misuse, {});
}

std::vector<std::string> ApiStub::CancelFaults() {
  std::vector<std::string> lines;
  const std::lock_guard lock(state_->mutex);
  for (const Fault& fault : std::exchange(state_->faults, {})) {
    if (fault.calls_to_go > 0)
      lines.push_back(StrCat(fault.description, " was to fail, but never came"));
  }
  return lines;
}

Attachments ApiStub::Finish() {
  constexpr size_t kMostLines = 20'000;
  std::string text = ToString(calls(), kMostLines);
  for (const std::string& line : TakeMisuse()) text += StrCat("misuse: ", line, "\n");
  return {{"calls.txt", text}};
}

}  // namespace assay
