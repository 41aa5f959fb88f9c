#include "assay/cases/model_forms.h"

#include <algorithm>
#include <vector>

#include "assay/cases/case_layout.h"
#include "assay/cases/user_files.h"

namespace assay {
namespace {

using namespace std::string_view_literals;  // NOLINT(google-build-using-namespace)

// A model's comments and its doc_string come before its graph.
constexpr size_t kLongestPreamble = 65536;

constexpr char kUnpack[] = "; unpack it, and give the model or the folder that it holds";
constexpr char kGiveOriginal[] = "; give the .onnx file that it was converted from";
constexpr char kExport[] = "; export it to ONNX";

struct OtherFormat {
  const char* name;
  const char* remedy;
  std::vector<std::string_view> extensions;
  // If it is not empty, every such file has these bytes at this offset.
  std::string_view mark;
  size_t offset = 0;
};

const std::vector<OtherFormat>& OtherFormats() {
  static const std::vector<OtherFormat> kFormats = {
      {"a model in ONNX Runtime's own .ort format", kGiveOriginal, {".ort"}, "ORTM", 4},
      {"a zip archive", kUnpack, {".zip"}, "PK\3\4"},
      {"a gzip archive", kUnpack, {".gz", ".tgz"}, "\x1f\x8b"},
      {"a bzip2 archive", kUnpack, {".bz2", ".tbz2"}, "BZh"},
      {"an xz archive", kUnpack, {".xz", ".txz"}, "\xfd\x37zXZ"},
      {"a zstd archive", kUnpack, {".zst"}, "\x28\xb5\x2f\xfd"},
      {"a 7z archive", kUnpack, {".7z"}, "7z\xbc\xaf"},
      {"a RAR archive", kUnpack, {".rar"}, "Rar!"},
      {"a tar archive", kUnpack, {".tar"}, "ustar\0"sv, 257},
      {"a tar archive", kUnpack, {}, "ustar  \0"sv, 257},
      {"a compiled Ascend model", kGiveOriginal, {".om"}},
      {"a TensorRT engine", kGiveOriginal, {".engine", ".trt"}},
      {"a TensorFlow Lite model", kExport, {".tflite"}, "TFL3", 4},
      {"a PyTorch file", kExport, {".pt", ".pt2", ".pth"}},
      {"a Keras model", kExport, {".keras"}},
      {"a GGUF model", kExport, {".gguf"}, "GGUF"}};
  return kFormats;
}

std::string AdviceFor(const OtherFormat& format) {
  return StrCat("it is ", format.name, ", which Assay does not read", format.remedy);
}

// A ModelProto starts with its IR version, and goes on with a field that is a string or a message,
// or with the model's version. A TensorProto that starts alike goes on with a size or its type.
bool StartsLikeProtobuf(std::string_view bytes) {
  return bytes.size() > 2 && bytes[0] == '\x08' && (bytes[1] & 0x80) == 0 &&
         ((bytes[2] & 7) == 2 || bytes[2] == '\x28');
}

bool StartsLikeOnnxText(std::string_view bytes) {
  constexpr size_t kLongestComment = 4096;
  bytes = bytes.substr(0, kLongestComment);
  const size_t header = bytes.find('<');
  return header != bytes.npos && bytes.find("opset_import", header) != bytes.npos;
}

// Without their quotes and colons, JSON and protobuf's text format name fields alike.
bool StartsLikeProtobufText(std::string_view bytes) {
  const std::string text = WithoutQuotesAndSpace(bytes);
  const auto has = [&](const char* word) { return text.find(word) != text.npos; };
  return has("graph{") && (has("ir_version") || has("irVersion") || has("op_type") ||
                           has("opType") || has("graph{initializer") || has("graph{input"));
}

std::string_view SkipSpaceAndComments(std::string_view text) {
  while (true) {
    // The last three are the bytes of a byte order mark.
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\xef\xbb\xbf"), text.size()));
    if (!text.starts_with('#')) return text;
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
}

// A field is such as "ir_version: 10" or "graph {". ONNX's own text starts with "<" or "name (".
bool StartsWithAField(std::string_view text) {
  const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
  if (end < 2 || end == text.npos) return false;
  text = SkipSpaceAndComments(text.substr(end));
  return text.starts_with(':') || text.starts_with('{');
}

}  // namespace

ModelForm FormOf(std::string_view name, std::string_view bytes) {
  if (StartsLikeProtobuf(bytes)) return ModelForm::kBinary;
  const std::string_view text = SkipSpaceAndComments(bytes);
  if (text.starts_with('{')) return ModelForm::kJson;
  if (StartsWithAField(text)) return ModelForm::kTextProto;
  const std::string extension = ExtensionOf(name);
  if (IsAmong(extension, {".onnxtxt", ".onnxtext"}) || StartsLikeOnnxText(bytes))
    return ModelForm::kOnnxText;
  if (IsAmong(extension, {".json", ".onnxjson"})) return ModelForm::kJson;
  return HasTextProtoExtension(name) ? ModelForm::kTextProto : ModelForm::kBinary;
}

bool HasModelExtension(std::string_view name) {
  return IsAmong(ExtensionOf(name), {".onnx", ".onnxtxt", ".onnxtext", ".onnxjson"});
}

bool HasTextProtoExtension(std::string_view name) {
  return IsAmong(ExtensionOf(name), {".txtpb", ".textproto", ".prototxt", ".pbtxt"});
}

bool IsAModel(const std::string& path) {
  return HasModelExtension(path) ||
         ((HasTextProtoExtension(path) || ExtensionOf(path) == ".json") &&
          StartsLikeProtobufText(StartOfFile(path, kLongestPreamble)));
}

bool StartsLikeAModel(const std::string& path) {
  const std::string bytes = StartOfFile(path, kLongestPreamble);
  // An LFS pointer counts, so that reading the case reports it.
  if (IsLfsPointer(bytes) || StartsLikeProtobuf(bytes)) return true;
  return AdviceForContents(bytes).empty() &&
         (StartsLikeOnnxText(bytes) || StartsLikeProtobufText(bytes));
}

std::string AdviceForContents(std::string_view bytes) {
  if (StartsLikeProtobuf(bytes)) return "";
  for (const OtherFormat& format : OtherFormats()) {
    if (!format.mark.empty() &&
        bytes.substr(std::min(format.offset, bytes.size())).starts_with(format.mark))
      return AdviceFor(format);
  }
  return "";
}

std::string AdviceForExtension(std::string_view name) {
  const std::string extension = ExtensionOf(name);
  for (const OtherFormat& format : OtherFormats()) {
    if (std::ranges::count(format.extensions, extension) > 0) return AdviceFor(format);
  }
  return "";
}

}  // namespace assay
