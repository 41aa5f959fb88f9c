// Values as the .pb files of ONNX's test data hold them.
#ifndef ASSAY_ONNX_VALUE_IO_H_
#define ASSAY_ONNX_VALUE_IO_H_

#include <string>
#include <string_view>

#include "assay/ir/type.h"
#include "assay/ir/value.h"

namespace assay {

// The bytes do not say whether they are a tensor, a sequence or an optional, so `type` does.
Value ParseValue(std::string_view bytes, const Type& type);
std::string SerializeValue(const Value& value, const std::string& name, const Type& type);

// Returns the name in a serialized tensor, sequence or optional. It is empty if there is none.
std::string NameOfSerializedValue(std::string_view bytes);

}  // namespace assay

#endif  // ASSAY_ONNX_VALUE_IO_H_
