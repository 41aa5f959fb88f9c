#include "assay/engine/memory/peak_memory.h"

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

uint64_t PeakOfTree(const std::string& process) {
  uint64_t peak = PeakOf(process);
  std::error_code ended;
  for (std::filesystem::directory_iterator thread("/proc/" + process + "/task", ended), end;
       !ended && thread != end; thread.increment(ended)) {
    std::ifstream children(thread->path() / "children");
    for (std::string child; children >> child;) peak = std::max(peak, PeakOfTree(child));
  }
  return peak;
}

}  // namespace

uint64_t PeakKilobytesOfTree(int pid) { return PeakOfTree(std::to_string(pid)); }
uint64_t PeakKilobytes() { return PeakOf("self"); }
uint64_t PeakKilobytesWithDescendants() { return PeakOfTree("self"); }

}  // namespace assay
