// One model in ONNX Runtime.
#ifndef ASSAY_BACKENDS_ONNXRUNTIME_SESSION_H_
#define ASSAY_BACKENDS_ONNXRUNTIME_SESSION_H_

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <memory>

#include "assay/plugin/backend.h"

namespace assay::ort {

// The one phase that has a snapshot: after all of its optimizers.
inline constexpr char kOptimizedPhase[] = "optimized";

std::unique_ptr<Executable> CreateSession(std::shared_ptr<Ort::Env> environment, const Model& model,
                                          const CompileOptions& options, Host& host);

}  // namespace assay::ort

#endif  // ASSAY_BACKENDS_ONNXRUNTIME_SESSION_H_
