#include "assay/backends/ascend/simulator/runtime/callbacks.h"

#include <pthread.h>

#include <algorithm>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "assay/backends/ascend/simulator/runtime/calls.h"
#include "assay/backends/ascend/simulator/runtime/host_order.h"
#include "assay/backends/ascend/simulator/runtime/streams.h"

namespace assay::ascend::sim {
namespace {

// A program may wait for a callback by means of its own, so a callback's thread has to run the
// stream. It first gives the program so many milliseconds to synchronise, or to fail to.
constexpr int32_t kGraceMilliseconds = 20;

struct CallbackState {
  std::vector<std::weak_ptr<Stream>> queues;
  // The contexts whose own thread is running.
  std::set<uint64_t> served_contexts;
};

CallbackState& TheCallbacks() {
  static auto* const state = new CallbackState;
  return *state;
}

thread_local const CallbackThread* serving = nullptr;
thread_local uint64_t callbacks_run = 0;

std::vector<std::shared_ptr<Stream>> QueuesOf(const CallbackThread& thread) {
  std::erase_if(TheCallbacks().queues, [](const auto& queue) { return queue.expired(); });
  std::vector<std::shared_ptr<Stream>> queues;
  for (const auto& weak : TheCallbacks().queues) {
    if (auto queue = weak.lock(); queue->callback_thread == thread) queues.push_back(queue);
  }
  return queues;
}

void Subscribe(Stream& stream, const CallbackThread& thread) {
  const auto queue = std::make_shared<Stream>();
  queue->context = stream.context;
  queue->callback_thread = thread;
  queue->moment.timeline = std::make_shared<Timeline>(
      Timeline::kCallbacks, stream.moment.timeline->name, stream.context->number);
  TheCallbacks().queues.push_back(queue);
  stream.callbacks = queue;
}

void CheckNotMixed(const Stream& stream, bool of_runtime) {
  CheckArgument(!stream.callbacks || stream.callbacks->callback_thread->of_runtime == of_runtime,
                ACL_ERROR_RT_STREAM_SUBSCRIBE,
                "one stream cannot have both aclrtLaunchHostFunc and a subscribed thread");
}

// Waits for a callback, and runs all that are due. Returns false if the deadline came first, or if
// the runtime's own thread has nothing left to do.
bool RunCallbacks(const CallbackThread& thread, const Deadline& deadline) {
  struct Serving {
    ~Serving() { serving = nullptr; }
  } const restore;
  serving = &thread;
  const uint64_t before = callbacks_run;
  std::optional<Deadline> grace_period;
  while (true) {
    const bool expired = deadline.HasPassed();
    const bool runs_streams = expired || (grace_period && grace_period->HasPassed());
    bool pending = false;
    bool advanced = false;
    for (const auto& queue : QueuesOf(thread)) {
      if (queue->tasks.empty() || !queue->stuck_in.empty()) continue;
      pending = true;
      if (runs_streams || queue->tasks.front().after.Reached()) {
        advanced |= queue->Advance() == Stream::Step::kRanTask;
      }
    }
    if (advanced) continue;
    if (callbacks_run > before) return true;
    if (expired || (thread.of_runtime && !pending)) return false;
    if (pending && !grace_period) grace_period = Deadline(kGraceMilliseconds);
    (grace_period && !runs_streams ? std::min(*grace_period, deadline) : deadline).AwaitProgress();
  }
}

// It ends when it is idle, so that nothing has to stop it when the process exits.
void StartRuntimeThread(const CallbackThread& thread) {
  if (TheCallbacks().served_contexts.contains(thread.id)) return;
  std::thread([thread] {
    const std::lock_guard lock(Lock());
    while (RunCallbacks(thread, Deadline(kNoTimeout))) {
    }
    TheCallbacks().served_contexts.erase(thread.id);
  }).detach();
  TheCallbacks().served_contexts.insert(thread.id);
}

void LaunchCallback(const std::string& name, Stream& stream, void (*function)(void*), void* data,
                    bool blocks) {
  Stream& queue = *stream.callbacks;
  // The callback is due once the stream has run this task.
  stream.Push(name, {}, [] {});
  const Mark due = stream.End();
  queue.moment.clock.Follow(due.clock);
  const auto callback = std::make_shared<PendingCallback>(function, data, queue.moment.Next());
  queue.Push(name, due, [callback, context = stream.context, scope = ChargedScope()] {
    struct Restore {
      Scope* scope;
      ~Restore() { ThisThread().scope = scope; }
    } const restore{std::exchange(ThisThread().scope, scope)};
    // CANN's own thread lasts, and so keeps a context that an earlier callback has set.
    if (serving->of_runtime) ThisThread().context = context->set_by_callbacks;
    ++callbacks_run;
    callback->Run();
    if (serving->of_runtime) context->set_by_callbacks = ThisThread().context;
  });
  if (blocks) stream.PushWait(name, queue.End());
  AnnounceProgress();
}

CallbackThread UserThread(uint64_t id) { return {id, /*of_runtime=*/false}; }

}  // namespace

bool CallbackThread::IsThisThread() const {
  return IsServing() || *this == UserThread(pthread_self());
}

bool CallbackThread::IsServing() const { return serving != nullptr && *serving == *this; }

void CheckAllowedInCallback(std::string_view call) {
  constexpr std::string_view kForbidden[] = {
      "aclFinalize",         "aclrtCreate",      "aclrtDestroy",     "aclrtFree",
      "aclrtLaunch",         "aclrtMalloc",      "aclrtMemcpyAsync", "aclrtMemsetAsync",
      "aclrtProcessReport",  "aclrtRecordEvent", "aclrtReset",       "aclrtStreamWaitEvent",
      "aclrtSubscribe",      "aclrtSynchronize", "aclrtUnSubscribe", "aclnn",
      "assaySimLaunchKernel"};
  if (!IsInCallback() || call == "aclnnInit" || call == "aclnnFinalize") return;
  if (std::ranges::any_of(kForbidden, [&](auto prefix) { return call.starts_with(prefix); })) {
    Misuse(ASSAY_SIM_CALL_IN_CALLBACK, ACL_ERROR_FAILURE,
           "a callback that allocates, releases, queues work or waits can deadlock a device");
  }
}

aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc fn, void* args) {
  CheckArgument(fn != nullptr, ACL_ERROR_RT_PARAM_INVALID, "fn is null");
  const auto queue = UseStream(stream);
  CheckNotMixed(*queue, /*of_runtime=*/true);
  const CallbackThread thread = {static_cast<uint64_t>(queue->context->number),
                                 /*of_runtime=*/true};
  StartRuntimeThread(thread);
  if (!queue->callbacks) Subscribe(*queue, thread);
  LaunchCallback("aclrtLaunchHostFunc", *queue, fn, args, /*blocks=*/true);
  return ACL_SUCCESS;
}

aclError aclrtLaunchCallback(aclrtCallback fn, void* data, aclrtCallbackBlockType type,
                             aclrtStream stream) {
  CheckArgument(type == ACL_CALLBACK_BLOCK || type == ACL_CALLBACK_NO_BLOCK,
                ACL_ERROR_INVALID_PARAM, "blockType is not 0 or 1");
  CheckArgument(fn != nullptr, ACL_ERROR_RT_PARAM_INVALID, "fn is null");
  const auto queue = UseStream(stream);
  CheckNotMixed(*queue, /*of_runtime=*/false);
  CheckArgument(queue->callbacks != nullptr, ACL_ERROR_RT_STREAM_NO_CB_REG,
                "no thread has subscribed to the stream with aclrtSubscribeReport");
  LaunchCallback("aclrtLaunchCallback", *queue, fn, data, type == ACL_CALLBACK_BLOCK);
  return ACL_SUCCESS;
}

aclError aclrtSubscribeReport(uint64_t thread, aclrtStream stream) {
  const auto subscribed = UseStream(stream);
  CheckNotMixed(*subscribed, /*of_runtime=*/false);
  CheckArgument(!subscribed->callbacks, ACL_ERROR_RT_STREAM_SUBSCRIBE,
                "a thread has already subscribed to the stream");
  for (const auto& other : QueuesOf(UserThread(thread))) {
    CheckArgument(other->context->device == subscribed->context->device,
                  ACL_ERROR_RT_THREAD_SUBSCRIBE, "the thread has subscribed on another device");
  }
  Subscribe(*subscribed, UserThread(thread));
  return ACL_SUCCESS;
}

aclError aclrtUnSubscribeReport(uint64_t thread, aclrtStream stream) {
  // Unlike the other calls, CANN lets this one name a stream of any context.
  const auto subscribed =
      stream != nullptr ? As<Stream>(Use(Kind::kStream, stream)) : UseStream(nullptr);
  CheckArgument(subscribed->callbacks != nullptr, ACL_ERROR_RT_STREAM_SUBSCRIBE,
                "no thread has subscribed to the stream");
  CheckArgument(subscribed->callbacks->callback_thread == UserThread(thread),
                ACL_ERROR_RT_THREAD_SUBSCRIBE, "another thread has subscribed to the stream");
  subscribed->DropCallbacks();
  return ACL_SUCCESS;
}

// A thread calls this in a loop, often before it is subscribed. So neither failure is a misuse, and
// neither leaves a message.
aclError aclrtProcessReport(int32_t timeout) {
  CheckArgument(timeout == kNoTimeout || timeout > 0, ACL_ERROR_INVALID_PARAM,
                "the timeout is neither -1 nor above 0");
  const CallbackThread thread = UserThread(pthread_self());
  if (QueuesOf(thread).empty()) return ACL_ERROR_RT_THREAD_SUBSCRIBE;
  if (RunCallbacks(thread, Deadline(timeout))) return ACL_SUCCESS;
  return ACL_ERROR_RT_REPORT_TIMEOUT;
}

}  // namespace assay::ascend::sim
