#include <gtest/gtest.h>

#include "assay/backends/reference/interpreter.h"
#include "assay/checker/simulated_backend.h"

namespace assay {
namespace {

// The cache has room for four tokens. It holds one, and gets one more.
Graph AttentionWithCache() {
  return {.inputs = {"q", "k", "v", "past_k", "past_v"},
          .outputs = {"y", "present_k", "present_v"},
          .nodes = {{.op = "GroupQueryAttention",
                     .inputs = {"q", "k", "v", "past_k", "past_v", "last", "total"},
                     .outputs = {"y", "present_k", "present_v"},
                     .attributes = {{"num_heads", int64_t{1}}, {"kv_num_heads", int64_t{1}}},
                     .domain = "com.microsoft",
                     .opset = 1}},
          .constants = {{"last", Tensor::FromInts(DType::kInt32, {1}, {1})},
                        {"total", Tensor::FromInts(DType::kInt32, {}, {2})}}};
}

// Judges a right answer, except that these elements of its cache of values are those of the past.
Verdict::Kind JudgeKeepingPast(const Graph& graph, int64_t from, int64_t to) {
  const Tensor token = UniformTensor(DType::kFloat32, {1, 1, 8}, 1, 2);
  const Tensor past = UniformTensor(DType::kFloat32, {1, 1, 4, 8});
  const std::vector<Value> inputs = {token, token, token, past, past};
  std::vector<Value> answer = reference::Evaluate(graph, inputs);
  Tensor present = answer[2].tensor();
  for (int64_t i = from; i < to; ++i) present.SetDouble(i, past.GetDouble(i));
  return JudgeAnswer(graph, inputs, answer).kind;
}

TEST(SharedCache, MayKeepWhatItHeldBeyondItsTokens) {
  EXPECT_EQ(JudgeKeepingPast(AttentionWithCache(), 16, 32), Verdict::kPass);
  EXPECT_EQ(JudgeKeepingPast(AttentionWithCache(), 8, 32), Verdict::kFail);
}

TEST(SharedCache, MayKeepItBesideARandomOutput) {
  Graph graph = AttentionWithCache();
  graph.nodes.push_back(
      {.op = "RandomUniformLike", .inputs = {"q"}, .outputs = {"noise"}, .opset = 21});
  graph.outputs.emplace_back("noise");
  EXPECT_EQ(JudgeKeepingPast(graph, 16, 32), Verdict::kInconclusive);
  EXPECT_EQ(JudgeKeepingPast(graph, 8, 32), Verdict::kFail);
}

}  // namespace
}  // namespace assay
