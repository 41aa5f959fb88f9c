#include <filesystem>
#include <numeric>

#include "assay/base/expect_error.h"
#include "assay/base/files.h"
#include "assay/cases/case_data.h"
#include "assay/cases/case_files.h"
#include "assay/cases/test_files.h"
#include "assay/onnx/model_file.h"
#include "assay/onnx/shared_weights.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr char kHeader[] = R"(<ir_version: 10, opset_import: ["": 21, "my": 1]> )";

// Float K of the data is K.
std::string Counting() {
  std::vector<float> numbers(5000);
  std::iota(numbers.begin(), numbers.end(), 0);
  return BytesOf(numbers);
}

std::string OneWeight(const std::string& entries, const std::string& type = "float[2000]") {
  return StrCat(kHeader, "g () => (", type, " y) <", type, " w = [", entries,
                "]> { y = Identity(w) }");
}

std::string At(const std::string& location) {
  return OneWeight("\"location\": \"" + location + "\"");
}

// With a large tensor in each place that can hold one.
const std::string kEverywhere = StrCat(kHeader, R"(
  g (bool c) => (float[2000] y, float[2] small) <
      float[2000] w = ["location": "d.bin", "offset": "4", "length": "8000"],
      float[2] small = ["location": "sub/e.bin", "offset": "8"]> {
    k = Constant<value = float[2000] k = ["location": "d.bin", "offset": "12"]>()
    f = my.F()
    b = If(c) <
      then_branch = t () => (float[2000] o) <float[2000] i = ["location": "d.bin", "offset": "16"]> {
        o = Neg(i)
      },
      else_branch = e () => (float[2000] p) { p = Neg(w) }>
    y = Sum(k, f, b)
  }
  <domain: "my", opset_import: ["": 21]>
  F () => (z) { z = Constant<value = float[2000] z = ["location": "d.bin", "offset": "20"]>() })");

class ExternalDataTest : public ::testing::Test {
 protected:
  ExternalDataTest() {
    for (const char* path : {"c/d.bin", "c/sub/e.bin", "secret.bin", "cc/d.bin"})
      WriteFile(root_ / path, Counting());
  }

  Model Load(const std::string& argument) {
    const CaseSource source = FindCases({root_ / argument}).at(0);
    uint64_t digest = 0;
    const Model model = LoadCase(source, &digest).model;
    EXPECT_EQ(digest, DigestOfCase(source));
    return model;
  }
  Model With(const std::string& text) {
    WriteFile(root_ / "c/model.onnx", Model::FromText(text).bytes());
    return Load("c");
  }
  void Link(const std::string& link, const std::string& target) {
    fs::create_directories(fs::path(root_ / link).parent_path());
    fs::create_symlink(root_ / target, root_ / link);
  }
  static double Last(const Model& model) { return model.graph().constants.at("w").GetDouble(1999); }

  TemporaryFolder root_;
};

TEST_F(ExternalDataTest, IsReadWhereverATensorCanBe) {
  const Model model = With(kEverywhere);
  const Graph& graph = model.graph();
  EXPECT_EQ(Last(model), 2000);
  EXPECT_EQ(graph.constants.at("small").GetDouble(0), 2);
  EXPECT_EQ(graph.nodes[0].Get<Tensor>("value").GetDouble(0), 3);
  EXPECT_EQ(graph.nodes[1].Get<Tensor>("value").GetDouble(0), 5);
  EXPECT_EQ(graph.nodes[graph.nodes.size() - 2]
                .Get<Subgraph>("then_branch")
                ->constants.at("i")
                .GetDouble(0),
            4);

  ASSERT_EQ(model.weights().size(), 1);
  EXPECT_EQ(model.weights().at("w").data(), graph.constants.at("w").data()) << "it was copied";
  EXPECT_THAT(model.bytes(), ::testing::Not(::testing::HasSubstr("d.bin")));
  EXPECT_THAT(model.SelfContainedBytes(), ::testing::HasSubstr("\"\1F")) << "the call is lost";
  EXPECT_EQ(Model::FromBytes(model.SelfContainedBytes()).graph(), graph);

  WriteFile(root_ / "c/model.onnx", kEverywhere);
  EXPECT_EQ(Load("c").graph(), graph);
}

TEST_F(ExternalDataTest, ConstantsThatWouldNotFitInTheModelBecomeWeights) {
  const Model stored = Model::FromText(kEverywhere);
  const auto path_of = [&](const std::string& location) { return root_ / ("c/" + location); };
  const Model model = ReadExternalData(stored, path_of, 10'000);
  const Graph& graph = model.graph();
  EXPECT_EQ(model.weights().size(), 3);
  EXPECT_EQ(graph.constants.at(graph.nodes[0].inputs.at(0)).GetDouble(0), 3);
  const Graph& branch = *graph.nodes[graph.nodes.size() - 2].Get<Subgraph>("then_branch");
  EXPECT_TRUE(branch.constants.empty());
  EXPECT_THAT(branch.nodes.at(0).outputs, ::testing::ElementsAre("i"));
  EXPECT_EQ(graph.constants.at(branch.nodes[0].inputs.at(0)).GetDouble(0), 4);
  EXPECT_ERROR(ReadExternalData(stored, path_of, 5000), kUnsupported, "in functions");
}

TEST_F(ExternalDataTest, TheWeightsInsideALargeModelAreSharedToo) {
  Graph graph{.outputs = {"w", "nibbles", "small"}, .opsets = {{"", 21}}};
  Tensor& w = graph.constants["w"] = Tensor(DType::kFloat32, {5 << 20});
  w.SetDouble(1999, 7);
  (graph.constants["nibbles"] = Tensor(DType::kInt4, {1 << 18})).SetInt(3, -2);
  graph.constants["small"] = Tensor(DType::kFloat32, {2000});
  WriteFile(root_ / "c/model.onnx", Model(graph).SelfContainedBytes());
  const Model model = Load("c");
  EXPECT_LT(model.bytes().size(), 10'000);
  EXPECT_EQ(model.weights().size(), 2);
  EXPECT_NE(Region::Holding(model.graph().constants.at("w")), nullptr);
  EXPECT_TRUE(model.graph().constants == graph.constants);
}

TEST_F(ExternalDataTest, IsWrittenSoThatItReadsBack) {
  for (const char* type : {"float[2000]", "int4[2001]", "bool[2000]"}) {
    const Model model = With(OneWeight(R"("location": "d.bin", "offset": "7")", type));
    WriteWithExternalData(model, root_ / "copy/model.onnx");
    EXPECT_LT(fs::file_size(root_ / "copy/model.onnx"), 300);
    EXPECT_EQ(Load("copy").graph(), model.graph()) << type;
    EXPECT_EQ(Model::FromBytes(model.SelfContainedBytes()).graph(), model.graph()) << type;
  }
}

TEST_F(ExternalDataTest, CannotReachOutsideTheModelsFolder) {
  Link("c/away.bin", "secret.bin");
  Link("c/next", "cc");
  Link("c/near.bin", "c/sub/e.bin");
  for (const std::string& location :
       {root_ / "c/d.bin", {"../secret.bin"}, {"sub/../../secret.bin"}})
    EXPECT_ERROR(With(At(location)), kInvalidInput, "is not within the model's folder");
  for (const char* location : {"away.bin", "AWAY.bin", "next/d.bin"})
    EXPECT_ERROR(With(At(location)), kInvalidInput, "leads out of the model's folder");
  for (const char* location : {"near.bin", "./d.bin", "sub/E.BIN"})
    EXPECT_EQ(Last(With(At(location))), 1999) << location;

  // That the model is a link too opens only the folder that it leads to.
  With(At("d.bin"));
  Link("linked/model.onnx", "c/model.onnx");
  Link("linked/d.bin", "secret.bin");
  EXPECT_ERROR(Load("linked"), kInvalidInput, "leads out of the model's folder");
}

TEST_F(ExternalDataTest, MayBeLinkedFileByFile) {
  With(At("sub/e.bin"));
  Link("runfiles/model.onnx", "c/model.onnx");
  Link("runfiles/sub/e.bin", "c/sub/e.bin");
  WriteFile(root_ / "blobs/12ab", ReadFile(root_ / "c/model.onnx"));
  WriteFile(root_ / "blobs/34cd", Counting());
  Link("snapshot/net.onnx", "blobs/12ab");
  Link("snapshot/sub/e.bin", "blobs/34cd");
  Link("alone/net.onnx", "c/model.onnx");
  Link("folder", "c");
  for (const char* argument : {"runfiles", "snapshot/net.onnx", "alone", "folder"})
    EXPECT_EQ(Last(Load(argument)), 1999) << argument;
}

TEST_F(ExternalDataTest, IsPartOfTheDigestWhereverTheModelMentionsIt) {
  // The runner reads a model in pieces of 64 KiB.
  const size_t mention = At("d.bin").find("\"location");
  for (size_t start = 65536 - 10; start <= 65536; ++start) {
    WriteFile(root_ / "c/model.onnxtxt", std::string(start - mention, ' ') + At("d.bin"));
    const CaseSource source = FindCases({root_ / "c"}).at(0);
    const uint64_t before = DigestOfCase(source);
    WriteFile(root_ / "c/d.bin", Counting() + StrCat(start));
    EXPECT_NE(DigestOfCase(source), before) << start;
  }
}

TEST_F(ExternalDataTest, IsNoDataSetWhateverItsName) {
  WriteFile(root_ / "c/output_layer.npy", Counting());
  EXPECT_EQ(Last(With(At("output_layer.npy"))), 1999);
}

TEST_F(ExternalDataTest, AFalseClaimNamesTheTensorAndTheCause) {
  WriteFile(root_ / "c/lfs.bin", kLfsPointer);
  Link("c/loop", "c/loop");
  const std::pair<std::string, const char*> rows[] = {
      {At("absent.bin"), "absent.bin: No such file"},
      {At("loop"), "loop: Too many levels"},
      {At("sub"), "sub: not a regular file"},
      {At(""), "model.onnx: the external data of tensor 'w': it has no location"},
      {At("lfs.bin"), "lfs.bin: this is a Git LFS pointer"},
      {OneWeight(R"("location": "d.bin", "offset": "-1")"), "the offset '-1' is not a number"},
      {OneWeight(R"("location": "d.bin", "offset": "18446744073709551615")"), "has only 20000"},
      {OneWeight(R"("location": "d.bin", "length": "9")"),
       "is 9, but float32[2000] has 8000 bytes"},
      {OneWeight(R"("location": "d.bin")", "float[100000,100000]"), "it takes 40000000000 bytes"},
      {OneWeight(R"("location": "d.bin")", "string[1]"), "strings cannot be external"}};
  for (const auto& row : rows) EXPECT_ERROR(With(row.first), kInvalidInput, row.second);

  std::vector<std::string> weights;
  for (int i = 0; i < 100; ++i)
    weights.push_back(
        StrCat("float[5000] w", i, R"( = ["location": ".)", std::string(i + 1, '/'), "d.bin\"]"));
  EXPECT_ERROR(With(StrCat(kHeader, "g () => (float[5000] w0) <", StrJoin(weights, ", "), "> {}")),
               kInvalidInput, "more than 16 times the size of their files");
}

}  // namespace
}  // namespace assay
