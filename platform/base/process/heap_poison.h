// Keeps an output that a backend never writes from holding an earlier cell's answer.
#ifndef ASSAY_BASE_PROCESS_HEAP_POISON_H_
#define ASSAY_BASE_PROCESS_HEAP_POISON_H_

namespace assay {

// From now on, nothing that malloc() or its relatives return in this process holds what it held
// before it was freed. glibc's own M_PERTURB misses the blocks that each thread caches, and makes
// all of a huge block resident, which would count toward a backend's memory.
void PoisonNewMemory();

}  // namespace assay

#endif  // ASSAY_BASE_PROCESS_HEAP_POISON_H_
