#include "assay/backends/ascend/simulator/runtime/races.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>

namespace assay::ascend::sim {
namespace {

struct RecordedCall {
  std::string name;
  Moment moment;
};

struct RecordedAccess {
  std::shared_ptr<const RecordedCall> call;
  std::string parameter;
  bool writes = false;
  // They count from the start of the block.
  StridedBytes bytes;
  // These repeat the call's step and the end of the bytes, so that a long track is quick to search.
  uint64_t step = 0;
  uint64_t end = 0;
};

// The accesses of one timeline to one block, in the order of their steps.
using Track = std::vector<RecordedAccess>;

const std::shared_ptr<Timeline>& TimelineOf(const RecordedAccess& access) {
  return access.call->moment.timeline;
}

bool Precedes(const Moment& a, const Moment& b) { return a.step <= b.clock.StepsOf(a.timeline); }

void ForgetSettled(std::vector<Track>& tracks) {
  for (Track& track : tracks) {
    track.erase(track.begin(), std::ranges::partition_point(track, [](const auto& access) {
                  return access.step <= TimelineOf(access)->settled;
                }));
  }
  std::erase_if(tracks, [](const Track& track) { return track.empty(); });
}

// Null if there is none.
const RecordedAccess* LastRacing(const Track& track, const RecordedAccess& access) {
  const Moment& now = access.call->moment;
  const uint64_t preceding = now.clock.StepsOf(TimelineOf(track.front()));
  for (const RecordedAccess& other : track | std::views::reverse) {
    if (other.step <= preceding) break;
    if (other.end <= access.bytes.start || access.end <= other.bytes.start) continue;
    // A callback's accesses are recorded after those of the tasks that were queued behind it.
    if ((access.writes || other.writes) && Overlap(access.bytes, other.bytes) &&
        !Precedes(now, other.call->moment)) {
      return &other;
    }
  }
  return nullptr;
}

struct Race {
  RecordedAccess later;
  RecordedAccess earlier;
  const Block* block;
};

void KeepLastOfEachTimeline(Race race, std::vector<Race>& races) {
  const auto rival = std::ranges::find(races, TimelineOf(race.earlier),
                                       [](const Race& kept) { return TimelineOf(kept.earlier); });
  if (rival == races.end()) {
    races.push_back(std::move(race));
  } else if (race.earlier.step > rival->earlier.step) {
    *rival = std::move(race);
  }
}

// The context is named only where it tells two streams apart.
std::string NameBeside(const Timeline& timeline, const Timeline& other) {
  const bool ambiguous = timeline.owner != Timeline::kHost && other.owner != Timeline::kHost &&
                         timeline.context_number != other.context_number;
  return ambiguous ? StrCat(timeline.name, " of context ", timeline.context_number) : timeline.name;
}

std::string DescribeAccess(const RecordedAccess& access, const Timeline& other) {
  const auto& [name, moment] = *access.call;
  std::string place = NameBeside(*moment.timeline, other);
  if (moment.timeline->owner != Timeline::kHost) {
    const bool task = moment.timeline->owner == Timeline::kStream;
    place = StrCat(task ? "task " : "callback ", moment.step, " of ", place);
  }
  return StrCat(name, " (", place, ") ", access.writes ? "writes " : "reads ", access.parameter);
}

std::string MissingWait(const Moment& later, const Moment& earlier) {
  const std::string waiting = NameBeside(*later.timeline, *earlier.timeline);
  const std::string awaited = NameBeside(*earlier.timeline, *later.timeline);
  if (later.timeline->owner == Timeline::kCallbacks ||
      earlier.timeline->owner == Timeline::kCallbacks) {
    return "an event or a synchronisation between the two, and the callback must block its stream "
           "if it is to come first";
  }
  if (earlier.timeline->owner == Timeline::kHost) {
    return StrCat("a wait for ", awaited, " by the thread that makes this call, which it declares ",
                  "with assaySimHappensBefore and assaySimHappensAfter");
  }
  if (later.timeline->owner == Timeline::kHost) {
    return StrCat("aclrtSynchronizeStream of ", awaited, " before this call");
  }
  return StrCat("aclrtStreamWaitEvent on ", waiting, ", for an event recorded on ", awaited,
                " after its task ", earlier.step);
}

std::string DescribeRace(const Race& race) {
  return StrCat(DescribeAccess(race.later, *TimelineOf(race.earlier)), ", and ",
                DescribeAccess(race.earlier, *TimelineOf(race.later)),
                ", at the same bytes of a block ", race.block->detail,
                ". Missing: ", MissingWait(race.later.call->moment, race.earlier.call->moment));
}

}  // namespace

struct History {
  std::vector<Track> tracks;
};

void RecordAccesses(std::string_view call, const Moment& moment,
                    const std::vector<Access>& accesses) {
  const auto recorded = std::make_shared<const RecordedCall>(std::string(call), moment);
  std::vector<Race> races;
  for (const auto& [region, writes, bytes] : accesses) {
    if (!region.block || region.size == 0) continue;
    RecordedAccess access = {recorded, std::string(region.name), writes, bytes, moment.step};
    access.bytes.start += region.address - reinterpret_cast<uintptr_t>(region.block->handle);
    access.end = access.bytes.End();
    if (!region.block->history) region.block->history = std::make_shared<History>();
    std::vector<Track>& tracks = region.block->history->tracks;
    ForgetSettled(tracks);
    Track* own = nullptr;
    for (Track& track : tracks) {
      if (TimelineOf(track.front()) == moment.timeline) {
        own = &track;
      } else if (const RecordedAccess* earlier = LastRacing(track, access)) {
        KeepLastOfEachTimeline({access, *earlier, region.block.get()}, races);
      }
    }
    (own != nullptr ? *own : tracks.emplace_back()).push_back(std::move(access));
  }
  if (races.empty()) return;
  std::string text;
  for (const Race& race : races) text += StrCat(text.empty() ? "" : ". Also, ", DescribeRace(race));
  // A device has no status for this, since it would not notice.
  Misuse(ASSAY_SIM_RACE, ACL_ERROR_FAILURE, text);
}

}  // namespace assay::ascend::sim
