#include "assay/engine/memory/peak_memory.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace assay {
namespace {

// A process may end at any moment, and then counts as nothing. getrusage() would count the peak of
// the parent that spawned this process too.
uint64_t PeakOf(const std::string& process) {
  std::ifstream status("/proc/" + process + "/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  uint64_t kilobytes = 0;
  status >> kilobytes;
  return kilobytes;
}

}  // namespace

std::vector<int> DescendantsOf(int pid) {
  std::vector<int> found;
  std::error_code ended;
  for (std::filesystem::directory_iterator thread("/proc/" + std::to_string(pid) + "/task", ended),
       end;
       !ended && thread != end; thread.increment(ended)) {
    std::ifstream children(thread->path() / "children");
    for (int child = 0; children >> child;) {
      found.push_back(child);
      for (const int later : DescendantsOf(child)) found.push_back(later);
    }
  }
  return found;
}

uint64_t PeakKilobytesOfTree(int pid) {
  uint64_t peak = PeakOf(std::to_string(pid));
  for (const int other : DescendantsOf(pid)) peak = std::max(peak, PeakOf(std::to_string(other)));
  return peak;
}

uint64_t PeakKilobytes() { return PeakOf("self"); }
uint64_t PeakKilobytesWithDescendants() { return PeakKilobytesOfTree(getpid()); }

}  // namespace assay
