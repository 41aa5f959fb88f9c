// A stub that counts a backend's profile ranges. The counts are saved with a failure.
#include "assay/plugin/plugin.h"

#include <map>
#include <mutex>

namespace {

// What it does not override goes on to the host beneath it.
class RangeCounter : public assay::Stub {
 public:
  using Stub::Stub;

  void BeginRange(std::string_view name) override {
    Stub::BeginRange(name);
    // A backend may call from any thread.
    const std::lock_guard lock(mutex_);
    ++counts_[std::string(name)];
  }

  assay::Attachments Finish() override {
    std::string text;
    for (const auto& [name, count] : counts_) text += assay::StrCat(name, " ", count, "\n");
    return {{"ranges.txt", text}};
  }

 private:
  std::mutex mutex_;
  std::map<std::string, int> counts_;
};

}  // namespace

ASSAY_PLUGIN(plugin) {
  plugin.AddStub({.name = "my_name", .summary = "Counts profile ranges, in ranges.txt"},
                 [](assay::Host& parent, const assay::Options& /*options*/) {
                   return std::make_unique<RangeCounter>(parent);
                 });
}
