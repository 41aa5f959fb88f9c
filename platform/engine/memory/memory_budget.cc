#include "assay/engine/memory/memory_budget.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>

namespace assay {
namespace {

// Returns the number after the word `key`, or the file's first word if the key is empty.
std::optional<uint64_t> NumberInFile(const std::string& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  uint64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct CgroupFiles {
  // This marks the hierarchy's line in /proc/self/cgroup, where the group's path follows it.
  std::string mark;
  std::string mount, limit, usage, prefix_in_stat;
};

uint64_t LeftInCgroup(const std::string& folder, const CgroupFiles& files) {
  const std::optional<uint64_t> limit = NumberInFile(folder + files.limit);
  if (!limit) return UINT64_MAX;
  uint64_t used = NumberInFile(folder + files.usage).value_or(0);
  for (const char* cache : {"active_file", "inactive_file"}) {
    const auto bytes = NumberInFile(folder + "/memory.stat", files.prefix_in_stat + cache);
    used -= std::min(used, bytes.value_or(0));
  }
  return *limit - std::min(*limit, used);
}

}  // namespace

uint64_t AvailableMemory(const std::string& root) {
  const CgroupFiles versions[] = {{"0::", "/sys/fs/cgroup", "/memory.max", "/memory.current", ""},
                                  {":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes",
                                   "/memory.usage_in_bytes", "total_"}};
  const auto kilobytes = NumberInFile(root + "/proc/meminfo", "MemAvailable:");
  uint64_t least = kilobytes ? *kilobytes * 1024 : UINT64_MAX;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (const CgroupFiles& files : versions) {
      const size_t mark = line.find(files.mark + "/");
      if (mark == line.npos) continue;
      // A container may have only the top of this path, and its own limit is then there.
      const std::string path = line.substr(mark + files.mark.size()) + "/";
      for (size_t end = 0; end != path.npos; end = path.find('/', end + 1))
        least = std::min(least, LeftInCgroup(root + files.mount + path.substr(0, end), files));
    }
  }
  return least;
}

struct MemoryBudget::State {
  // The oldest waiting job goes first. Every holder is older than every job that holds nothing.
  bool MayGoOn(uint64_t ticket, uint64_t more) const {
    if (waiting.begin()->first != ticket) return false;
    uint64_t held_by_waiting = 0;
    for (const auto& [other, bytes] : waiting) held_by_waiting += bytes;
    return held + more <= total || held == held_by_waiting;
  }

  uint64_t total;
  uint64_t held = 0;
  uint64_t last_ticket = 0;
  // This maps the ticket of each waiting job to what it holds.
  std::map<uint64_t, uint64_t> waiting;
  std::mutex mutex;
  std::condition_variable changed;
};

MemoryBudget::MemoryBudget(uint64_t bytes) : state_(std::make_unique<State>()) {
  // The upper bound keeps sums from overflowing.
  state_->total = std::clamp<uint64_t>(bytes, 1, uint64_t{1} << 50);
}

MemoryBudget::~MemoryBudget() = default;

MemoryBudget::Reservation::~Reservation() {
  if (held_ == 0) return;
  const std::lock_guard lock(budget_.state_->mutex);
  budget_.state_->held -= held_;
  budget_.state_->changed.notify_all();
}

bool MemoryBudget::Reservation::RaiseTo(uint64_t bytes,
                                        const std::function<bool()>& should_continue) {
  State& state = *budget_.state_;
  bytes = std::min(bytes, state.total);
  if (bytes <= held_) return true;
  std::unique_lock lock(state.mutex);
  if (ticket_ == 0) ticket_ = ++state.last_ticket;
  state.waiting[ticket_] = held_;
  state.changed.notify_all();
  // The job leaves the queue even if `should_continue` throws.
  const auto leave = [&](State*) {
    if (!lock) lock.lock();
    state.waiting.erase(ticket_);
    state.changed.notify_all();
  };
  const std::unique_ptr<State, decltype(leave)> in_queue(&state, leave);
  while (!state.changed.wait_for(lock, std::chrono::milliseconds(50),
                                 [&] { return state.MayGoOn(ticket_, bytes - held_); })) {
    lock.unlock();
    if (!should_continue()) return false;
    lock.lock();
  }
  state.held += bytes - held_;
  held_ = bytes;
  return true;
}

}  // namespace assay
