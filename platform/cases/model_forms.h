// Tells the forms of an ONNX model from each other, and from files that only resemble one.
#ifndef ASSAY_CASES_MODEL_FORMS_H_
#define ASSAY_CASES_MODEL_FORMS_H_

#include <string>
#include <string_view>

namespace assay {

enum class ModelForm { kBinary, kOnnxText, kTextProto, kJson };

// The bytes decide. The name only counts where they do not tell.
ModelForm FormOf(std::string_view name, std::string_view bytes);

// These extensions always mean a model: .onnx, .onnxtxt, .onnxtext and .onnxjson.
bool HasModelExtension(std::string_view name);
// Other programs use these extensions too: .txtpb, .textproto, .prototxt and .pbtxt.
bool HasTextProtoExtension(std::string_view name);

// Returns whether a search takes the file for a model. The contents decide if the extension cannot.
bool IsAModel(const std::string& path);
// Returns whether the file is a model in any form, whatever its name.
bool StartsLikeAModel(const std::string& path);

// If the bytes are an archive, or a model in another format, this says which, and what to do.
// Otherwise it is empty.
std::string AdviceForContents(std::string_view bytes);
// Does the same from the extension of a file.
std::string AdviceForExtension(std::string_view name);

}  // namespace assay

#endif  // ASSAY_CASES_MODEL_FORMS_H_
