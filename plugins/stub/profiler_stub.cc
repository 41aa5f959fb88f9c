#include "assay/stub/profiler_stub.h"

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {

std::vector<ProfiledRange> ProfilerStub::ranges() const {
  const std::lock_guard lock(mutex_);
  return ranges_;
}

std::vector<std::string> ProfilerStub::paths() const {
  std::vector<std::string> paths;
  for (const ProfiledRange& range : ranges()) paths.push_back(range.path);
  return paths;
}

void ProfilerStub::BeginRange(std::string_view name) {
  Stub::BeginRange(name);
  const std::lock_guard lock(mutex_);
  std::vector<Open>& open = open_[pthread_self()];
  ranges_.push_back({StrCat(open.empty() ? "" : ranges_[open.back().index].path + "/", name)});
  open.push_back({ranges_.size() - 1});
}

void ProfilerStub::EndRange() {
  {
    const std::lock_guard lock(mutex_);
    std::vector<Open>& open = open_[pthread_self()];
    if (open.empty()) throw BackendFailure("a profile range ended that never began");
    ranges_[open.back().index].seconds = open.back().stopwatch.seconds();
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
