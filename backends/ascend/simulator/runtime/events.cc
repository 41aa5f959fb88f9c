// Events, which carry a place in one stream to another stream or to the host.
#include <chrono>

#include "assay/backends/ascend/simulator/runtime/calls.h"
#include "assay/backends/ascend/simulator/runtime/streams.h"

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
  queue->Push("aclrtRecordEvent", {}, [time] { *time = Clock::now(); });
  recorded->mark = queue->End();
  recorded->time = time;
  return ACL_SUCCESS;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  const auto queue = UseStream(stream);
  const Mark mark = AwaitedMark(event);
  queue->PushWait("aclrtStreamWaitEvent", mark);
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
