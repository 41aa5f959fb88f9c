#include "assay/backends/ascend/simulator/runtime/streams.h"

#include <utility>

#include "assay/backends/ascend/simulator/runtime/calls.h"
#include "assay/backends/ascend/simulator/runtime/devices.h"
#include "assay/backends/ascend/simulator/runtime/host_order.h"
#include "assay/backends/ascend/simulator/runtime/races.h"

namespace assay::ascend::sim {
namespace {

// A task throws this in place of never returning.
struct NeverEnds {};

std::shared_ptr<Stream> ReleaseStream(aclrtStream handle) {
  if (Lookup(Kind::kStream, handle)) UseStream(handle);
  return As<Stream>(Release(Kind::kStream, handle));
}

// What the next task is to do in place of its work. Null unless a scope has asked for a failure.
std::function<void()> InjectedFailure(int32_t device) {
  std::function<void()> run;
  for (Scope* charged = ChargedScope(); charged != nullptr; charged = charged->parent) {
    if (charged->tasks_to_failure == 0) continue;
    if (--charged->tasks_to_failure > 0) continue;
    if (charged->failure_lasts) {
      run = [device] {
        StartLastingFault(device);
        throw NeverEnds();
      };
    } else {
      run = [code = charged->failure] { throw Fault(code, "failed as assaySimFailAtSync asked"); };
    }
  }
  return run;
}

[[noreturn]] void FailWait(int32_t timeout, aclError timed_out, const std::string& cause) {
  if (timeout == kNoTimeout) {
    Misuse(ASSAY_SIM_ENDLESS_WAIT, timed_out, "a device would hang here, since ", cause);
  }
  throw Fault(timed_out, StrCat("timed out, since ", cause));
}

}  // namespace

bool Mark::Reached() const { return stream->done >= position; }

void Stream::Push(std::string name, const Mark& after, std::function<void()> run) {
  if (context->stopped) {
    throw Fault(ACL_ERROR_RT_INTERNAL_ERROR, "the context has stopped, since a task failed");
  }
  tasks.push_back({std::move(name), ChargedScope(), after, std::move(run)});
  ++queued;
  moment.clock.Follow(HostClock());
  moment.clock.Follow(after.clock);
}

void Stream::Enqueue(std::string name, const std::vector<Access>& accesses,
                     std::function<void()> run) {
  if (auto failing = InjectedFailure(context->device)) run = std::move(failing);
  Push(std::move(name), {}, std::move(run));
  try {
    RecordAccesses(tasks.back().name, moment.Next(), accesses);
  } catch (const Fault&) {
    tasks.back().race = Report(tasks.back().name, ChargedScope());
  }
}

void Stream::PushWait(std::string name, const Mark& mark) {
  if (!mark.stream || mark.stream.get() == this) return moment.clock.Follow(HostClock());
  // The caller may never synchronise the other stream.
  Push(std::move(name), mark, [other = mark.stream] { other->RaiseFailure(); });
}

Stream::Step Stream::Advance() {
  if (!stuck_in.empty()) return Step::kStuck;
  if (running) return callback_thread ? Step::kNeedsCallback : Step::kBusy;
  if (const Mark& after = tasks.front().after; after.stream && !after.Reached()) {
    const std::shared_ptr<Stream> awaited = after.stream;
    const Step step = awaited->Advance();
    if (step == Step::kStuck) stuck_in = awaited->stuck_in;
    return step;
  }
  if (callback_thread && (IsInCallback() || !callback_thread->IsServing())) {
    return callback_thread->IsThisThread() ? Step::kNeedsOwnCallback : Step::kNeedsCallback;
  }
  const Task task = std::move(tasks.front());
  tasks.pop_front();
  running = true;
  if (task.race) KeepFailure(*task.race);
  try {
    if (!context->stopped) task.run();
  } catch (const NeverEnds&) {
    stuck_in = task.name;
  } catch (...) {
    KeepFailure(Report("queued " + task.name, task.scope));
    context->stopped |= stop_on_failure;
  }
  running = false;
  if (stuck_in.empty()) ++done;
  AnnounceProgress();
  return Step::kRanTask;
}

void Stream::Close() {
  try {
    Wait(End());
  } catch (const Fault&) {
    Abandon();
    throw;
  }
  DropCallbacks();
}

void Stream::Abandon() {
  while (running) Deadline(kNoTimeout).AwaitProgress();
  tasks.clear();
  stuck_in.clear();
  done = queued;
  // Work that never runs races with nothing.
  HostFollows(moment.clock);
  DropCallbacks();
  AnnounceProgress();
}

void Stream::DropCallbacks() {
  if (const std::shared_ptr<Stream> dropped = std::exchange(callbacks, nullptr)) {
    // Dropping a callback does not wait for the work before it.
    dropped->moment.clock = {};
    dropped->Abandon();
    dropped->callback_thread.reset();
  }
}

void Stream::KeepFailure(const Fault& fault) {
  // The first failure is the cause, and later ones are often its effects.
  if (failure != ACL_SUCCESS) return;
  failure = fault.code();
  failure_text = fault.what();
}

void Wait(const Mark& mark, int32_t timeout, aclError timed_out) {
  std::optional<Deadline> deadline;
  while (!mark.Reached()) {
    switch (mark.stream->Advance()) {
      case Stream::Step::kRanTask:
        deadline.reset();
        break;
      case Stream::Step::kBusy:
        Deadline(kNoTimeout).AwaitProgress();
        break;
      case Stream::Step::kNeedsCallback:
        if (!deadline) deadline = Deadline(timeout);
        if (deadline->HasPassed()) FailWait(timeout, timed_out, "a callback has not returned");
        deadline->AwaitProgress();
        break;
      case Stream::Step::kNeedsOwnCallback:
        FailWait(timeout, timed_out, "only this thread can run the callback that it waits for");
      case Stream::Step::kStuck:
        // Work that never runs races with nothing.
        HostFollows(mark.clock);
        FailWait(timeout, timed_out,
                 StrCat("queued ", mark.stream->stuck_in,
                        " never ends, as assaySimFailUntilReset asked"));
    }
  }
  HostFollows(mark.clock);
}

bool Poll(const Mark& mark) {
  if (!mark.Reached()) {
    mark.stream->Advance();
    return false;
  }
  Wait(mark);
  mark.stream->RaiseFailure();
  return true;
}

void CheckTimeout(int32_t timeout) {
  CheckArgument(timeout >= kNoTimeout, ACL_ERROR_RT_PARAM_INVALID, "the timeout is below -1");
}

void Stream::RaiseFailure() {
  if (failure != ACL_SUCCESS) throw Fault(std::exchange(failure, ACL_SUCCESS), failure_text);
  if (context->stopped) throw Fault(ACL_ERROR_RT_INTERNAL_ERROR, "the context has stopped");
}

std::vector<std::shared_ptr<Stream>> StreamsOf(int32_t device) {
  std::vector<std::shared_ptr<Stream>> streams;
  for (const auto& stream : AllOf(Kind::kStream)) {
    if (As<Stream>(stream)->context->device == device) streams.push_back(As<Stream>(stream));
  }
  return streams;
}

std::shared_ptr<Context> CurrentContext() {
  auto context = As<Context>(Lookup(Kind::kContext, ThisThread().context));
  if (!context) {
    Misuse(ASSAY_SIM_NO_CONTEXT, ACL_ERROR_RT_CONTEXT_NULL,
           "this thread needs aclrtSetDevice, aclrtCreateContext or aclrtSetCurrentContext");
  }
  return context;
}

std::shared_ptr<Stream> NewStream(const std::shared_ptr<Context>& context) {
  constexpr size_t kMaxStreams = 1984;
  if (StreamsOf(context->device).size() >= kMaxStreams) {
    throw Fault(ACL_ERROR_RT_NO_STREAM_RESOURCE, "no stream is left");
  }
  auto stream = std::make_shared<Stream>();
  stream->context = context;
  const int64_t number = context->streams_made++;
  stream->moment.timeline = std::make_shared<Timeline>(
      Timeline::kStream, number == 0 ? "the default stream" : StrCat("stream ", number),
      context->number);
  Register(Kind::kStream, stream);
  return stream;
}

std::shared_ptr<Stream> UseStream(aclrtStream handle) {
  const auto context = CurrentContext();
  auto stream =
      As<Stream>(Use(Kind::kStream, handle != nullptr ? handle : context->default_stream));
  if (stream->context != context) {
    Misuse(ASSAY_SIM_WRONG_CONTEXT, ACL_ERROR_RT_STREAM_CONTEXT,
           "the stream does not belong to this thread's current context");
  }
  return stream;
}

aclError aclrtCreateStream(aclrtStream* stream) {
  aclrtStream& answer = Answer(stream);
  answer = NewStream(CurrentContext())->handle;
  return ACL_SUCCESS;
}

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t /*priority*/,
                                     uint32_t /*flag*/) {
  return aclrtCreateStream(stream);
}

aclError aclrtDestroyStream(aclrtStream stream) {
  const auto released = ReleaseStream(stream);
  released->Close();
  if (released->failure != ACL_SUCCESS) released->RaiseFailure();
  return ACL_SUCCESS;
}

aclError aclrtDestroyStreamForce(aclrtStream stream) {
  ReleaseStream(stream)->Abandon();
  return ACL_SUCCESS;
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return aclrtSynchronizeStreamWithTimeout(stream, kNoTimeout);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
  CheckTimeout(timeout);
  const auto awaited = UseStream(stream);
  Wait(awaited->End(), timeout);
  awaited->RaiseFailure();
  return ACL_SUCCESS;
}

aclError aclrtSynchronizeDevice() { return aclrtSynchronizeDeviceWithTimeout(kNoTimeout); }

aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout) {
  CheckTimeout(timeout);
  const auto context = CurrentContext();
  std::vector<Mark> ends;
  for (const auto& stream : StreamsOf(context->device)) ends.push_back(stream->End());
  std::vector<std::shared_ptr<Stream>> own;
  for (const Mark& end : ends) {
    Wait(end, timeout);
    if (end.stream->context == context) own.push_back(end.stream);
  }
  // Another context's failures wait for its own synchronisation.
  for (const auto& stream : own) {
    if (stream->failure != ACL_SUCCESS) stream->RaiseFailure();
  }
  UseStream(nullptr)->RaiseFailure();
  return ACL_SUCCESS;
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
  aclrtStreamStatus& answer = Answer(status);
  const auto polled = UseStream(stream);
  answer = Poll(polled->End()) ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
  return ACL_SUCCESS;
}

aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode) {
  const auto changed = UseStream(stream);
  CheckArgument(mode <= ACL_STOP_ON_FAILURE, ACL_ERROR_RT_PARAM_INVALID, "the mode is not 0 or 1");
  CheckArgument(!changed->failure_mode_set, ACL_ERROR_RT_PARAM_INVALID, "the mode is already set");
  changed->failure_mode_set = true;
  changed->stop_on_failure = mode == ACL_STOP_ON_FAILURE;
  return ACL_SUCCESS;
}

}  // namespace assay::ascend::sim
