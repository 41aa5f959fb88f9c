#include "assay/backends/ascend/simulator/runtime/streams.h"

#include <chrono>
#include <condition_variable>
#include <utility>

#include "assay/backends/ascend/simulator/runtime/calls.h"
#include "assay/backends/ascend/simulator/runtime/devices.h"

namespace assay::ascend::sim {
namespace {

using Clock = std::chrono::steady_clock;

struct Event : Resource {
  bool timed = false;
  bool complete_until_recorded = false;
  // Where it was last recorded, and when the stream came there.
  Mark mark;
  std::shared_ptr<Clock::time_point> time;
};

// A task throws this in place of never returning.
struct NeverEnds {
  std::string task;
};

std::condition_variable_any& TaskDone() {
  static auto* const task_done = new std::condition_variable_any;
  return *task_done;
}

void Push(Stream& stream, std::string name, std::function<void()> run) {
  if (stream.context->stopped) {
    throw Fault(ACL_ERROR_RT_INTERNAL_ERROR, "the context has stopped, since a task failed");
  }
  stream.tasks.push_back({std::move(name), ChargedScope(), std::move(run)});
  ++stream.queued;
}

// Each poll lets one task run, so that a loop of polls ends and the first never finds work done.
bool Poll(const Mark& mark) {
  if (!mark.Reached()) {
    mark.stream->RunUntil(mark.stream->done + 1);
    return false;
  }
  Wait(mark);
  mark.stream->RaiseFailure();
  return true;
}

void CheckTimeout(int32_t timeout) {
  CheckArgument(timeout >= kNoTimeout, ACL_ERROR_RT_PARAM_INVALID, "the timeout is below -1");
}

std::shared_ptr<Stream> ReleaseStream(aclrtStream handle) {
  if (Lookup(Kind::kStream, handle)) UseStream(handle);
  return As<Stream>(Release(Kind::kStream, handle));
}

aclError NewEvent(aclrtEvent* handle, uint32_t flags, bool complete_until_recorded) {
  CurrentContext();
  aclrtEvent& answer = Answer(handle);
  const auto event = std::make_shared<Event>();
  event->timed = (flags & ACL_EVENT_TIME_LINE) != 0;
  event->complete_until_recorded = complete_until_recorded;
  answer = Register(Kind::kEvent, event);
  return ACL_SUCCESS;
}

std::shared_ptr<Event> UseEvent(aclrtEvent handle) {
  CurrentContext();
  return As<Event>(Use(Kind::kEvent, handle));
}

// A mark without a stream if there is nothing to wait for.
Mark AwaitedMark(aclrtEvent handle) {
  const auto event = UseEvent(handle);
  CheckArgument(event->mark.stream || event->complete_until_recorded, ACL_ERROR_RT_PARAM_INVALID,
                "the event has not been recorded, so the wait would not end");
  return event->mark;
}

}  // namespace

bool Mark::Reached() const { return stream->done >= position; }

void Stream::Enqueue(std::string name, const std::vector<Access>& /*accesses*/,
                     std::function<void()> run) {
  for (Scope* charged = ChargedScope(); charged != nullptr; charged = charged->parent) {
    if (charged->tasks_to_failure == 0) continue;
    if (--charged->tasks_to_failure > 0) continue;
    if (charged->failure_lasts) {
      run = [name, device = context->device] {
        StartLastingFault(device);
        throw NeverEnds{name};
      };
    } else {
      run = [code = charged->failure] { throw Fault(code, "failed as assaySimFailAtSync asked"); };
    }
  }
  Push(*this, std::move(name), std::move(run));
}

bool Stream::RunUntil(uint64_t count) {
  while (done < count && stuck_in.empty()) {
    if (running) {
      TaskDone().wait(Lock());
      continue;
    }
    const Task task = std::move(tasks.front());
    tasks.pop_front();
    running = true;
    try {
      if (!context->stopped) task.run();
    } catch (const NeverEnds& endless) {
      stuck_in = endless.task;
    } catch (...) {
      const Fault fault = Report("queued " + task.name, task.scope);
      // The first failure is the cause, and later ones are often its effects.
      if (failure == ACL_SUCCESS) {
        failure = fault.code();
        failure_text = fault.what();
      }
      context->stopped |= stop_on_failure;
    }
    running = false;
    if (stuck_in.empty()) ++done;
    TaskDone().notify_all();
  }
  return done >= count;
}

void Stream::Abandon() {
  while (running) TaskDone().wait(Lock());
  tasks.clear();
  stuck_in.clear();
  done = queued;
}

void Wait(const Mark& mark, int32_t timeout, aclError timed_out) {
  if (mark.stream->RunUntil(mark.position)) return;
  const std::string cause =
      StrCat("queued ", mark.stream->stuck_in, " never ends, as assaySimFailUntilReset asked");
  if (timeout == kNoTimeout) {
    Misuse(ASSAY_SIM_ENDLESS_WAIT, timed_out, "a device would hang here, since ", cause);
  }
  throw Fault(timed_out, StrCat("timed out, since ", cause));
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
  Wait(released->End());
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

aclError aclrtCreateEvent(aclrtEvent* event) { return NewEvent(event, ACL_EVENT_TIME_LINE, false); }

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag) {
  return NewEvent(event, flag, false);
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag) {
  return NewEvent(event, flag, true);
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  CurrentContext();
  Release(Kind::kEvent, event);
  return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  const auto recorded = UseEvent(event);
  const auto queue = UseStream(stream);
  const auto time = std::make_shared<Clock::time_point>();
  Push(*queue, "aclrtRecordEvent", [time] { *time = Clock::now(); });
  recorded->mark = queue->End();
  recorded->time = time;
  return ACL_SUCCESS;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  const auto queue = UseStream(stream);
  const Mark mark = AwaitedMark(event);
  if (!mark.stream || mark.stream == queue) return ACL_SUCCESS;
  Push(*queue, "aclrtStreamWaitEvent", [mark] {
    if (!mark.stream->RunUntil(mark.position)) throw NeverEnds{mark.stream->stuck_in};
    // The caller may never synchronise the other stream.
    mark.stream->RaiseFailure();
  });
  return ACL_SUCCESS;
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return aclrtSynchronizeEventWithTimeout(event, kNoTimeout);
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout) {
  CheckTimeout(timeout);
  if (const Mark mark = AwaitedMark(event); mark.stream) {
    Wait(mark, timeout, ACL_ERROR_RT_EVENT_SYNC_TIMEOUT);
    mark.stream->RaiseFailure();
  }
  return ACL_SUCCESS;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  aclrtEventRecordedStatus& answer = Answer(status);
  const auto polled = UseEvent(event);
  const Mark mark = polled->mark;
  const bool complete = mark.stream ? Poll(mark) : polled->complete_until_recorded;
  answer = complete ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  return ACL_SUCCESS;
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
  const std::shared_ptr<Event> events[] = {UseEvent(start), UseEvent(end)};
  for (const auto& event : events) {
    CheckArgument(event->timed && event->mark.stream && event->mark.Reached() &&
                      event->mark.stream == events[0]->mark.stream,
                  ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                  "both events must keep time, be recorded on one stream, and have been reached");
  }
  const Clock::duration elapsed = *events[1]->time - *events[0]->time;
  Answer(ms) = std::chrono::duration<float, std::milli>(elapsed).count();
  return ACL_SUCCESS;
}

}  // namespace assay::ascend::sim
