// Values to and from ONNX Runtime's.
#ifndef ASSAY_BACKENDS_ONNXRUNTIME_VALUES_H_
#define ASSAY_BACKENDS_ONNXRUNTIME_VALUES_H_

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include "assay/ir/value.h"

namespace assay::ort {

// May view the value's elements, so the value must outlive it. Not for none.
Ort::Value ToOrt(const Value& value);
Ort::Value MapToOrt(const TensorList& keys_and_values);

// A large tensor is not copied, and keeps the inputs of its run alive.
Value FromOrt(Ort::Value value, std::span<const Value> inputs);

}  // namespace assay::ort

#endif  // ASSAY_BACKENDS_ONNXRUNTIME_VALUES_H_
