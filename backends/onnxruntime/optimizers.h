// The graph optimizers of ONNX Runtime 1.24 that a session can switch off.
#ifndef ASSAY_BACKENDS_ONNXRUNTIME_OPTIMIZERS_H_
#define ASSAY_BACKENDS_ONNXRUNTIME_OPTIMIZERS_H_

#include <string>
#include <vector>

namespace assay::ort {

// Those of this level and of the lower ones. The library cannot list them, and ignores a name that
// it does not know.
std::vector<std::string> OptimizersUpTo(int level);

}  // namespace assay::ort

#endif  // ASSAY_BACKENDS_ONNXRUNTIME_OPTIMIZERS_H_
