#include "assay/stub/profiler_stub.h"

#include <pthread.h>

#include <map>
#include <mutex>

#include "assay/base/error.h"
#include "assay/base/stopwatch.h"
#include "assay/base/text.h"

namespace assay {

struct ProfilerStub::State {
  struct Open {
    size_t index;
    Stopwatch stopwatch;
  };

  std::mutex mutex;
  std::vector<ProfiledRange> ranges;
  std::map<pthread_t, std::vector<Open>> open;
};

ProfilerStub::ProfilerStub(Host& parent) : Stub(parent), state_(std::make_unique<State>()) {}
ProfilerStub::~ProfilerStub() = default;

std::vector<ProfiledRange> ProfilerStub::ranges() const {
  const std::lock_guard lock(state_->mutex);
  return state_->ranges;
}

std::vector<std::string> ProfilerStub::paths() const {
  std::vector<std::string> paths;
  for (const ProfiledRange& range : ranges()) paths.push_back(range.path);
  return paths;
}

void ProfilerStub::BeginRange(std::string_view name) {
  Stub::BeginRange(name);
  const std::lock_guard lock(state_->mutex);
  std::vector<State::Open>& open = state_->open[pthread_self()];
  state_->ranges.push_back(
      {StrCat(open.empty() ? "" : state_->ranges[open.back().index].path + "/", name)});
  open.push_back({state_->ranges.size() - 1});
}

void ProfilerStub::EndRange() {
  {
    const std::lock_guard lock(state_->mutex);
    std::vector<State::Open>& open = state_->open[pthread_self()];
    if (open.empty()) throw BackendFailure("a profile range ended that never began");
    state_->ranges[open.back().index].seconds = open.back().stopwatch.seconds();
    open.pop_back();
  }
  Stub::EndRange();
}

Attachments ProfilerStub::Finish() {
  std::string text;
  for (const ProfiledRange& range : ranges()) {
    text += StrCat(range.seconds < 0 ? "open" : Fixed(range.seconds * 1e3, 3) + " ms", "\t",
                   range.path, "\n");
  }
  return {{"profile.txt", text}};
}

}  // namespace assay
