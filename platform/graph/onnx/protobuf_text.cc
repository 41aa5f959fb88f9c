#include "assay/onnx/protobuf_text.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

#include "assay/base/error.h"
#include "assay/base/limits.h"
#include "assay/base/text.h"

namespace assay {
namespace {

// Protobuf may quote a whole tensor.
std::string Shortened(std::string_view message) {
  constexpr size_t kLongest = 400;
  return OneLine(message.substr(0, kLongest)) + (message.size() > kLongest ? " ..." : "");
}

struct FirstError : google::protobuf::io::ErrorCollector {
  void RecordError(int line, int column, std::string_view message) override {
    if (!text.empty()) return;
    text = message.starts_with("Message is too deep")
               ? BeyondLimit(
                     StrCat("line ", line + 1, " is nested more than ", kDeepestBrackets, " deep"))
                     .what()
               : StrCat("not an ONNX model in protobuf's text format: line ", line + 1, ", column ",
                        column + 1, ": ", Shortened(message));
  }

  std::string text;
};

}  // namespace

Model ModelFromTextProto(std::string_view text) {
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(kDeepestBrackets);
  onnx::ModelProto proto;
  if (!parser.ParseFromString(text, &proto)) throw InvalidInput(error.text);
  return Model::FromBytes(proto.SerializeAsString());
}

Model ModelFromJson(std::string_view text) {
  CheckNesting(text, Syntax::kJson);
  onnx::ModelProto proto;
  const absl::Status status = google::protobuf::json::JsonStringToMessage(text, &proto);
  if (!status.ok()) throw InvalidInput("not an ONNX model in JSON: ", Shortened(status.message()));
  return Model::FromBytes(proto.SerializeAsString());
}

}  // namespace assay
