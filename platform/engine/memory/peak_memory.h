// Measures resident memory, for --memory-limit. A limit on address space would instead stop code
// that reserves far more than it touches.
#ifndef ASSAY_ENGINE_MEMORY_PEAK_MEMORY_H_
#define ASSAY_ENGINE_MEMORY_PEAK_MEMORY_H_

#include <cstdint>
#include <vector>

namespace assay {

// Returns the most that this process has had resident.
uint64_t PeakKilobytes();

// Returns the largest peak among this process and its living descendants. A sum would count the
// pages that they share more than once.
uint64_t PeakKilobytesWithDescendants();
// Does the same for another process.
uint64_t PeakKilobytesOfTree(int pid);

// Returns the process's living children, theirs, and so on.
std::vector<int> DescendantsOf(int pid);

}  // namespace assay

#endif  // ASSAY_ENGINE_MEMORY_PEAK_MEMORY_H_
