// Tensors to and from DLPack, under the rules of AssayValue.
#ifndef ASSAY_PLUGIN_DLPACK_H_
#define ASSAY_PLUGIN_DLPACK_H_

#include "assay/ir/tensor.h"
#include "assay/plugin/abi.h"

namespace assay {

// Shares the elements. The caller owes a call of its deleter.
DLManagedTensorVersioned* ToDlpack(const Tensor& tensor);

// Takes the tensor, and nulls the slot, if it can be used as it is. Otherwise copies it.
Tensor FromDlpack(DLManagedTensorVersioned*& slot);

// Returns a tensor with the very same memory, which it does not own. Throws unless that is
// row-major.
Tensor ViewOfDlpack(const DLTensor& source);

}  // namespace assay

#endif  // ASSAY_PLUGIN_DLPACK_H_
