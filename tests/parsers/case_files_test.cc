// Raw tensors, .safetensors, and models in protobuf's text forms.
#include <gtest/gtest.h>

#include "assay/cases/model_forms.h"
#include "assay/cases/raw_tensor.h"
#include "assay/cases/safetensors.h"
#include "assay/cases/test_files.h"
#include "assay/onnx/protobuf_text.h"
#include "assay/tests/parsers/mutator.h"

namespace assay {
namespace {

TEST(Safetensors, SurvivesMutants) {
  const std::string seed = SafetensorsFile({{"a", "F32", "[2,1]", BytesOf<float>({1, 2})},
                                            {"b", "BOOL", "[]", "\2"},
                                            {"c", "F4", "[4]", "\x21\x43"},
                                            {"d", "I64", "[0,3]", ""}});
  const Corpus corpus{.seeds = {seed},
                      .words = {"[", "]", "{", "\"a\"", "-1", "1e3", "null", "F6_E2M3", "0,",
                                "4294967296,", "9223372036854775807", "18446744073709551615"}};
  const auto parse = [](const std::string& bytes) {
    size_t size = 0;
    std::vector<std::string> names;
    for (const auto& [name, tensor] : ParseSafetensors(bytes)) {
      EXPECT_EQ(tensor.Clone(), tensor);
      size += PackedSize(tensor.dtype(), tensor.size());
      names.push_back(name);
    }
    EXPECT_LT(size, bytes.size());
    EXPECT_EQ(SafetensorsNames(bytes), names);
  };
  FuzzParser(corpus, parse);
  // Most damage changes the header's size, which would hide all other faults.
  const size_t end = seed.find("}  ") + 1;
  FuzzParser({.seeds = {seed.substr(8, end - 8)}, .words = corpus.words},
             [&](const std::string& header) {
               parse(SafetensorsFileWithHeader(header, seed.substr(end + 2)));
             });
}

TEST(RawTensors, KeepEveryBit) {
  for (const DType dtype : {DType::kInt4, DType::kUint2, DType::kBFloat16}) {
    const Type type = Type::Of(dtype, {2, 4});
    FuzzParser({.seeds = {std::string(PackedSize(dtype, 8), '\x9c')}, .cost = 3},
               [&](const std::string& bytes) {
                 const Tensor tensor = ParseRawTensor(bytes, type);
                 EXPECT_EQ(Type::Of(tensor), type);
                 if (bytes.size() != PackedSize(dtype, 8)) return;
                 EXPECT_EQ(Bits(dtype) < 8 ? PackBits(tensor)
                                           : std::string(static_cast<const char*>(tensor.data()),
                                                         tensor.byte_size()),
                           bytes);
               });
  }
}

void ExpectToReadBack(const Model& model) {
  const Graph& graph = model.graph();
  EXPECT_NO_THROW(EXPECT_EQ(Model::FromBytes(model.bytes()).graph().constants, graph.constants));
}

TEST(TextProtoModels, SurviveMutants) {
  FuzzParser({.seeds = {R"(ir_version: 10  # A comment.
graph {
  node { input: "x" input: 'w' output: "y" op_type: "Add" attribute { name: "a" f: -inf type: FLOAT } }
  initializer { dims: [1] data_type: 1 name: "w" raw_data: "\000\000\200?" }
  input { name: "x" type { tensor_type { elem_type: 1 shape < dim { dim_param: "n" } > } } }
  output { name: "y" }
}
opset_import { version: 21 })"},
              .words = {"{", "}", "<", "'", "\\", "[", "#", "attribute { g { node {", "dims: -1"},
              .cost = 2},
             [](const std::string& text) {
               FormOf("model", text);
               AdviceForContents(text);
               ExpectToReadBack(ModelFromTextProto(text));
             });
}

TEST(JsonModels, SurviveMutants) {
  FuzzParser({.seeds = {R"({"ir_version": "10", "graph": {
  "node": [{"input": ["x", "w"], "output": ["y"], "opType": "Add",
            "attribute": [{"name": "a", "f": "NaN", "type": "FLOAT"}]}],
  "initializer": [{"dims": ["1"], "data_type": 1, "name": "w", "raw_data": "AACAPw=="}],
  "input": [{"name": "x", "type": {"tensor_type": {"elem_type": 1}}}], "output": [{"name": "y"}]},
 "opset_import": [{"version": 21}]})"},
              .words = {"{", "}", "[", "]", "\"", "\\u", "null", "1e999", "-", "="},
              .cost = 2},
             [](const std::string& text) { ExpectToReadBack(ModelFromJson(text)); });
}

}  // namespace
}  // namespace assay
