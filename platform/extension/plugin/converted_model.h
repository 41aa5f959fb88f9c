// For a backend that hands a whole model to a compiler which cannot call back.
#ifndef ASSAY_PLUGIN_CONVERTED_MODEL_H_
#define ASSAY_PLUGIN_CONVERTED_MODEL_H_

#include "assay/host/host.h"
#include "assay/onnx/model.h"

namespace assay {

// The model itself, with its original bytes, unless the host converts some of its nodes. Throws
// Unsupported if a node needs a kernel of the host's.
Model WithHostConverters(const Model& model, Host& host);

}  // namespace assay

#endif  // ASSAY_PLUGIN_CONVERTED_MODEL_H_
