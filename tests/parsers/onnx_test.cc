// ONNX's library parses these, and our code makes sense of what that gives.
#include <gtest/gtest.h>

#include "assay/ir/edges.h"
#include "assay/onnx/model.h"
#include "assay/onnx/schema.h"
#include "assay/onnx/value_io.h"
#include "assay/tests/parsers/mutator.h"

namespace assay {
namespace {

constexpr char kModelText[] = R"(<ir_version: 10, opset_import: ["": 21, "my": 1]>
g (float[n, 2] x, bool c, seq(int8[]) s) => (float[n, 2] y) <float[2] w = {1.5, -2.0}> {
  t = my.Twice<alpha = 0.5>(x)  # A comment.
  k = Constant<value = string[2] {"a\"", "("}>()
  y = If(c) <then_branch = a () => (u) { u = Add(t, w) },
             else_branch = b () => (v) { v = Transpose<perm = [0, 1]>(t) }>
}
<domain: "my", opset_import: ["": 21]>
Twice <alpha> (in) => (out) { half = Elu<alpha: float = @alpha>(in)  out = Add(half, half) })";

void ExpectExportToLoseNothing(const Model& model) {
  const Graph& graph = model.graph();
  Verify(graph);
  // Exporting names a graph that has no name, so the second time changes nothing.
  EXPECT_NO_THROW({
    const Graph once = Model::FromBytes(Model(graph).SelfContainedBytes()).graph();
    EXPECT_EQ(once.constants, graph.constants);
    EXPECT_EQ(CountUses(once), CountUses(graph));
    EXPECT_EQ(Model::FromBytes(Model(once).SelfContainedBytes()).graph(), once);
  });
}

TEST(Values, ReadBack) {
  const Tensor numbers = Tensor::FromInts(DType::kInt64, {2, 1}, {1, -2});
  // The last three hold their numbers in typed fields.
  std::vector<std::string> tensors = {"\x08\x02\x10\x03\x2a\x02\x01\x02",
                                      "\x08\x03\x10\x16\x2a\x02\x01\x02",
                                      "\x08\x01\x10\x0c\x5a\x01\x07"};
  for (const DType dtype : AllDTypes())
    tensors.push_back(SerializeValue(Tensor(dtype, {3, 1}), "x", {dtype}));
  const Type sequence{.dtype = DType::kInt64, .sequence = true};
  const Type optional{.dtype = DType::kInt64, .optional = true};
  const std::pair<Type, std::vector<std::string>> kinds[] = {
      {Type(), tensors},
      {sequence, {SerializeValue(TensorList{numbers, numbers}, "x", sequence)}},
      {optional, {SerializeValue(numbers, "x", optional)}}};
  for (const auto& kind : kinds) {
    const Type& type = kind.first;
    FuzzParser(
        {.seeds = kind.second, .words = {"\x08\xff\xff\xff\xff\x0f", "\x10\x08", "\x70\x01"}},
        [&](const std::string& bytes) {
          const Value value = ParseValue(bytes, type);
          EXPECT_NO_THROW(EXPECT_EQ(ParseValue(SerializeValue(value, "x", type), type), value));
        });
  }
}

TEST(Models, ReadBack) {
  FuzzParser({.seeds = {Model::FromText(kModelText).bytes()}, .cost = 2},
             [](const std::string& bytes) { ExpectExportToLoseNothing(Model::FromBytes(bytes)); });
}

TEST(ModelText, ReadsBack) {
  FuzzParser({.seeds = {kModelText},
              .words = {"seq(", ")", "{", "}", "<", ">", "\"", "#", "\\", "my.Twice", "@alpha",
                        "y = If(c) <then_branch = a () => (y) { "},
              .cost = 2},
             [](const std::string& text) { ExpectExportToLoseNothing(Model::FromText(text)); });
}

}  // namespace
}  // namespace assay
