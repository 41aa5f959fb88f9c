// Keeps an output that a backend never writes from holding the answer of the oracle, or of the
// test's previous cell. A test is the user's program and may have an allocator of its own, so this
// uses glibc's settings, and does not replace malloc() as `assay run` does.
#ifndef ASSAY_GTEST_HEAP_PERTURBATION_H_
#define ASSAY_GTEST_HEAP_PERTURBATION_H_

namespace assay {

// While one exists, the blocks that malloc() returns to this thread are filled with a fixed byte.
class ScopedHeapPerturbation {
 public:
  ScopedHeapPerturbation();
  ScopedHeapPerturbation(const ScopedHeapPerturbation&) = delete;
  ScopedHeapPerturbation& operator=(const ScopedHeapPerturbation&) = delete;
  ~ScopedHeapPerturbation();
};

}  // namespace assay

#endif  // ASSAY_GTEST_HEAP_PERTURBATION_H_
