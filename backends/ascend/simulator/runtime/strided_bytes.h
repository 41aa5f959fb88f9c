// The bytes that a strided view covers.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_STRIDED_BYTES_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_STRIDED_BYTES_H_

#include <cstdint>
#include <vector>

namespace assay::ascend::sim {

// A run of bytes from `start`, repeated along each axis.
struct StridedBytes {
  struct Axis {
    uint64_t count = 0;
    uint64_t stride = 0;
  };

  // One past the last byte. It is `start` if there are none.
  uint64_t End() const;

  uint64_t start = 0;
  uint64_t run = 0;
  std::vector<Axis> axes;
};

// Whether they share a byte. It is exact: views that interleave do not overlap.
bool Overlap(const StridedBytes& a, const StridedBytes& b);

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_STRIDED_BYTES_H_
