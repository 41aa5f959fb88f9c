#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>

#include "assay/base/files.h"
#include "assay/base/json.h"
#include "assay/onnx/model.h"
#include "assay/onnx/value_io.h"
#include "assay/results/cause/cause.h"
#include "assay/results/html/inspect.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(ReportText, CannotEndAScriptAndIsCutBetweenCharacters) {
  EXPECT_EQ(JsonForScript(JsonArray().Add("</script>\"\\\n\x01\xff").text),
            R"(["\u003c/script>\"\\\n\\x01\\xff"])");
  EXPECT_EQ(Shortened("aéé", 4), "aé…");
}

TEST(GeneralCause, LeavesOutWhatVariesFromCaseToCase) {
  const std::pair<const char*, const char*> causes[] = {
      {"test_data_set_1: output 'y': 3 of 9 elements are wrong, the worst at [0]\nmore",
       "wrong values"},
      {"output 'y': wrong shape: expected float32[2], actual float32[1,2]",
       "wrong shape: expected float32[…], actual float32[…]"},
      {"/src/cpu/pad.cc:12 can't pad 'x' by 0x1f or 2.5", "pad.cc:N can't pad '…' by N or N"},
      {"", ""}};
  for (const auto& [message, cause] : causes) EXPECT_EQ(GeneralCause(message), cause);
}

class Inspecting : public ::testing::Test {
 protected:
  std::string Compare(const Tensor& expected, const Tensor& actual,
                      const char* verdict = "output 'y': wrong") const {
    const Type type = Type::Of(expected);
    const Graph graph{.inputs = {"x"},
                      .outputs = {"y"},
                      .nodes = {{.op = "Identity", .inputs = {"x"}, .outputs = {"y"}, .opset = 21}},
                      .types = {{"x", type}, {"y", type}},
                      .opsets = {{"", 21}}};
    WriteFile(folder_ / "model.onnx", Model(graph).SelfContainedBytes());
    WriteFile(folder_ / "test_data_set_0/oracle_0.pb", SerializeValue(expected, "y", type));
    WriteFile(folder_ / "test_data_set_0/actual_0.pb", SerializeValue(actual, "y", type));
    WriteFile(folder_ / "message.txt", verdict);
    return Inspect(folder_.path());
  }

  TemporaryFolder folder_;
};

TEST_F(Inspecting, CountsTheErrors) {
  EXPECT_THAT(Compare(Tensor::FromDoubles(DType::kFloat32, {2, 3}, {1, NAN, 1000, 2, 5, 1}),
                      Tensor::FromDoubles(DType::kFloat32, {2, 3}, {1, NAN, 1002, 2.5, NAN, 1})),
              AllOf(HasSubstr(R"("absolute":{"equal":3,"decades":[[-1,1],[0,1]],"infinite":1})"),
                    HasSubstr(R"("relative":{"equal":3,"decades":[[-3,1],[-1,1]],"infinite":1})")));
}

TEST_F(Inspecting, SeesWhatDoublesWouldRoundAway) {
  EXPECT_THAT(Compare(Tensor::FromInts(DType::kInt64, {2}, {INT64_MAX, INT64_MIN}),
                      Tensor::FromInts(DType::kInt64, {2}, {INT64_MAX - 1, INT64_MAX})),
              HasSubstr(R"("decades":[[0,1],[19,1]])"));
}

TEST_F(Inspecting, ShowsNoOutputThatTheVerdictDoesNotName) {
  EXPECT_THAT(Compare(Tensor::FromDoubles(DType::kFloat32, {}, {1}),
                      Tensor::FromDoubles(DType::kFloat32, {}, {1.0000001}), "output 'z': wrong"),
              HasSubstr(R"("outputs":[])"));
}

TEST_F(Inspecting, ListsTheNodesOfALargeModelWithoutItsWeights) {
  Graph graph{.inputs = {"v0"},
              .outputs = {"v40"},
              .constants = {{"w", Tensor(DType::kFloat32, {5000})}},
              .types = {{"v0", Type::Of(Tensor(DType::kFloat32, {1}))}},
              .opsets = {{"", 21}}};
  for (int i = 0; i < 40; ++i) {
    graph.nodes.push_back({.op = "Add",
                           .inputs = {StrCat("v", i), "w"},
                           .outputs = {StrCat("v", i + 1)},
                           .opset = 21});
  }
  WriteFile(folder_ / "model.onnx", Model(graph).SelfContainedBytes());
  EXPECT_THAT(
      Inspect(folder_ / "model.onnx"),
      AllOf(HasSubstr(R"([38,"w float32[5000]"],[]]],"count":40)"), HasSubstr(R"("problems":[])")));
}

TEST_F(Inspecting, ShowsWhatItCanOfABrokenFolder) {
  Compare(Tensor(DType::kFloat32, {2}), Tensor(DType::kFloat32, {2}));
  WriteFile(folder_ / "log.txt", std::string(50000, 'x') + "the end");
  WriteFile(folder_ / "elsewhere", "private");
  std::filesystem::create_symlink(folder_ / "elsewhere", folder_ / "link.txt");
  WriteFile(folder_ / "test_data_set_0/actual_0.pb", "\xff\xff");
  EXPECT_THAT(Inspect(folder_.path()),
              AllOf(HasSubstr("Not shown"), HasSubstr(">Identity"), HasSubstr("of 50007 bytes)"),
                    HasSubstr("the end"), Not(HasSubstr("private"))));
  WriteFile(folder_ / "model.onnx", "\xff\xff");
  EXPECT_THAT(Inspect(folder_.path()), AllOf(HasSubstr("the end"), Not(HasSubstr("picture"))));
  EXPECT_THAT(Inspect(folder_ / "nowhere"), HasSubstr("Not shown"));
}

}  // namespace
}  // namespace assay
