#include "assay/backends/ascend/simulator/runtime/host_order.h"

#include <map>
#include <utility>

#include "assay/backends/ascend/simulator/runtime/calls.h"

namespace assay::ascend::sim {
namespace {

struct SeparateThreads {
  // By the thread's number.
  std::map<uint64_t, Moment> threads;
  std::map<const void*, VectorClock> keys;
};

struct HostOrder {
  Moment shared = {std::make_shared<Timeline>(Timeline::kHost, "the host")};
  std::map<const Scope*, SeparateThreads> separate;
  int64_t pending_callbacks = 0;
  uint64_t threads_seen = 0;
};

HostOrder& TheHostOrder() {
  static auto* const order = new HostOrder;
  return *order;
}

thread_local Moment* running_callback = nullptr;

// The system gives a thread's id out again, and this number is never used twice.
uint64_t ThreadNumber() {
  thread_local const uint64_t number = ++TheHostOrder().threads_seen;
  return number;
}

// Null if this thread shares the host's timeline.
SeparateThreads* Separation() {
  auto& separate = TheHostOrder().separate;
  for (const Scope* scope = ChargedScope(); scope != nullptr; scope = scope->parent) {
    if (const auto found = separate.find(scope); found != separate.end()) return &found->second;
  }
  return nullptr;
}

Moment& HostMoment() {
  if (running_callback != nullptr) return *running_callback;
  HostOrder& order = TheHostOrder();
  if (order.pending_callbacks == 0) order.shared.clock.Settle();
  SeparateThreads* separation = Separation();
  if (separation == nullptr) return order.shared;
  Moment& own = separation->threads[ThreadNumber()];
  if (!own.timeline) {
    own.timeline = std::make_shared<Timeline>(Timeline::kHost,
                                              StrCat("host thread ", separation->threads.size()));
  }
  own.clock.Follow(order.shared.clock);
  return own;
}

}  // namespace

const VectorClock& HostClock() { return HostMoment().clock; }

const Moment& NextHostMoment() { return IsInCallback() ? HostMoment() : HostMoment().Next(); }

void HostFollows(const VectorClock& clock) {
  HostMoment().clock.Follow(clock);
  // A callback may tell the other threads how far its stream has come.
  if (IsInCallback() && Separation() == nullptr) TheHostOrder().shared.clock.Follow(clock);
}

void JoinSeparateThreads(const Scope* scope) {
  const auto ended = TheHostOrder().separate.extract(scope);
  if (!ended) return;
  for (const auto& [number, moment] : ended.mapped().threads) HostFollows(moment.clock);
}

PendingCallback::PendingCallback(void (*function)(void*), void* data, Moment moment)
    : function_(function), data_(data), moment_(std::move(moment)) {
  ++TheHostOrder().pending_callbacks;
}

PendingCallback::~PendingCallback() { --TheHostOrder().pending_callbacks; }

void PendingCallback::Run() {
  struct Running {
    ~Running() { running_callback = nullptr; }
  } const running;
  running_callback = &moment_;
  HostFollows(VectorClock(moment_.clock));
  const Unlocked unlocked;
  function_(data_);
}

bool IsInCallback() { return running_callback != nullptr; }

void assaySimSeparateThreads(Scope* scope) { TheHostOrder().separate[&OrProcess(scope)]; }

void assaySimHappensBefore(const void* key) {
  if (SeparateThreads* separation = Separation()) separation->keys[key].Follow(HostClock());
}

void assaySimHappensAfter(const void* key) {
  if (SeparateThreads* separation = Separation()) HostFollows(separation->keys[key]);
}

}  // namespace assay::ascend::sim
