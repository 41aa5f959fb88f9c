// Raw data and .safetensors, and which files beside a model count as its data.
#include <filesystem>

#include "assay/base/expect_error.h"
#include "assay/base/files.h"
#include "assay/cases/case_data.h"
#include "assay/cases/case_files.h"
#include "assay/cases/raw_tensor.h"
#include "assay/cases/safetensors.h"
#include "assay/cases/test_files.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Files = std::vector<std::pair<std::string, std::string>>;

std::string ModelOf(const std::string& graph) {
  return R"(<ir_version: 10, opset_import: ["": 21]> g )" + graph;
}
std::string Negation(const std::string& shape = "2", const std::string& y = "y") {
  return ModelOf(
      StrCat("(float[", shape, "] x) => (float[", shape, "] ", y, ") { ", y, " = Neg(x) }"));
}
std::string WithWeightsIn(const std::string& location) {
  return ModelOf(R"((float[2] x) => (float[2] y) <float[2] w = ["location": ")" + location +
                 R"("]> { y = Add(x, w) })");
}

std::string Raw(float first) { return BytesOf<float>({first, 0}); }
// As in a format that is not read, with a header.
std::string Packed(const std::string& data) { return std::string(150, '\x80') + data; }
SafetensorsEntry Entry(const std::string& name, float first) {
  return {name, "F32", "[2]", Raw(first)};
}

class DataFormsTest : public ::testing::Test {
 protected:
  // Makes the folder c anew. "S/" in a name stands for its first data set.
  void Fill(const Files& files) {
    std::filesystem::remove_all(root_ / "c");
    for (auto [name, contents] : files) {
      if (name.starts_with("S/")) name.replace(0, 1, "test_data_set_0");
      WriteFile(root_ / ("c/" + name), contents);
    }
  }
  CaseSource Source(const std::string& argument) { return FindCases({root_ / argument}).at(0); }

  // The first element of the input and of the output, as "1 -> 2" or "?", or else the error.
  std::string Load(const std::string& argument = "c") {
    try {
      uint64_t digest = 0;
      const DataSet set = LoadCase(Source(argument), &digest).data_sets.at(0);
      EXPECT_EQ(digest, DigestOfCase(Source(argument)));
      return (set.inputs[0] ? ElementToString(set.inputs[0]->tensor(), 0) : "?") +
             (set.outputs ? " -> " + ElementToString(set.outputs->at(0).tensor(), 0) : "");
    } catch (const Error& error) {
      return error.what();
    }
  }
  std::string With(Files files, const std::string& model = Negation(),
                   const std::string& name = "model.onnx") {
    files.emplace_back(name, model);
    Fill(files);
    return Load("c/" + name);
  }

  TemporaryFolder root_;
};

TEST_F(DataFormsTest, EachLayoutIsReadAndCountsInTheDigest) {
  // The last file of each holds the output, in its last bytes.
  const Files forms[] = {
      {{"x.bin", Raw(1)}, {"y.bin", Raw(2)}},
      {{"X.RAW", Raw(1)}, {"output.raw", Raw(2)}},
      {{"x.npy", NpyVector({1, 0})}, {"y.txt", "2 0"}, {"y.bin", Raw(2)}},
      {{"x.npy", NpyVector({1, 0})}, {"x.bin", Raw(1)}, {"expected.bin", Raw(2)}},
      {{"S/input_0.bin", Raw(1)}, {"S/output_0.bin", Raw(2)}},
      {{"input/input_x.bin", Raw(1)},
       {"input/input_tiling.bin", Raw(7)},
       {"output/output_y.bin", Raw(9)},
       {"output/golden.bin", Raw(2)}},
      {{"S/input/x_gm.bin", Raw(1)}, {"S/output/y_golden.bin", Raw(2)}},
      {{"input.bin", Raw(1)}, {"net_bs1_output_0.bin", Raw(2)}},
      {{"x.safetensors", SafetensorsFile({Entry("tensor", 1)})},
       {"y.safetensors", SafetensorsFile({Entry("y", 2)})}},
      {{"data.safetensors", SafetensorsFile({Entry("x", 1), Entry("y", 2)})}},
      {{"S/inputs.safetensors", SafetensorsFile({Entry("x", 1)})},
       {"S/output_0.safetensors", SafetensorsFile({Entry("data", 2)})}},
      {{"test_data_set_0.safetensors", SafetensorsFile({Entry("x", 1), Entry("output_0", 2)})}}};
  for (const char* name : {"model.onnx", "net.onnx"}) {
    for (Files files : forms) {
      SCOPED_TRACE(files.back().first + " beside " + name);
      EXPECT_EQ(With(files, Negation(), name), "1 -> 2");
      EXPECT_EQ(Load(), "1 -> 2");
      const uint64_t digest = DigestOfCase(Source("c"));
      files.back().second.back() = 1;
      With(files, Negation(), name);
      EXPECT_NE(DigestOfCase(Source("c")), digest);
    }
  }
}

TEST_F(DataFormsTest, OtherFilesThatLookLikeDataAreNamed) {
  const Files strays = {{"golden.txt", "2 0"},
                        {"outputs.json", "[[2, 0]]"},
                        {"output.txt", "2.0e+00 0.0e+00\n"},
                        {"y.csv", "2,0"},
                        {"outputs.json", R"({"run": [{"y": {"v": "k05VTVBZAQB2AHsnZGVzY3In"}}]})"},
                        {"output_0.pbtxt", "dims: 2\nname: \"y\"\nraw_data: \"\\352\\216\"\n"},
                        {"golden.hex", "bf1f8eea\nc014cd4e\n"},
                        {"output_0.mem", "@00\nBF1F8EEA\nC014CD4E\n"},
                        {"input_0.hex", "bf 1f 8e ea\nc0 1a cd 4e\n"},
                        {"y", Raw(2)},
                        {"y.pt", Packed(Raw(2))},
                        {"y_0.bin", Raw(2)},
                        {"y.bin.gz", "\x1f\x8b"},
                        {"x.txt", "1 0"},
                        {"input_0.json", "[1, 0]"},
                        {"expected.yaml", "y: [2, 0]"},
                        {"ground_truth.h5", Packed(Raw(2))},
                        {"case.golden", "cat 0.9"},
                        {"golden.txt", "1 2 3"},
                        {"golden.log", "7"},
                        {"outputs.json", R"({"name": "y", "type": "float32", "data": [1, 2, 3]})"},
                        {"expected_log_probs.bin", "abc"},
                        {"output_shape_2.bin", Raw(2)},
                        {"attn_weights.bin", Raw(2)},
                        {"mel_spec.bin", Raw(2)},
                        {"model_pred.txt", "nan -inf"},
                        {"results.csv", "a,b\n2,0\n"},
                        {"z.f32", Raw(2)},
                        {"z.data", Raw(2)},
                        {"sample.json", R"({"x": [1, 0], "y": [[-2, 0]]})"},
                        {"sample.bin", Raw(2)},
                        {"scores.txt", "-2.5e-01\n0\n"},
                        {"output/golden.txt", "2 0"}};
  for (const char* name : {"model.onnx", "net.onnx"}) {
    for (const std::string folder : {"", "S/"}) {
      With({{folder + ".keep", ""}}, Negation(), name);
      const uint64_t clean = DigestOfCase(Source("c"));
      for (const auto& [file, contents] : strays) {
        EXPECT_THAT(With({{folder + file, contents}}, Negation(), name),
                    HasSubstr("/" + file + ": this would not be read; "));
        EXPECT_NE(DigestOfCase(Source("c")), clean) << file;
      }
    }
  }
  for (const char* file : {"z.bin", "z.h5"}) {
    EXPECT_THAT(With({{"x.npy", NpyVector({1, 0})}, {file, Raw(2)}}, Negation("n")),
                HasSubstr(StrCat(file, ": this would not be read")));
  }
  const Files whole = {{"S/x.bin", Raw(1)}, {"S/y.bin", Raw(2)}};
  for (const char* file : {"golden.txt", "x.bin", "S/golden.txt"}) {
    Files files = whole;
    files.emplace_back(file, Raw(3));
    EXPECT_THAT(With(files), HasSubstr("this would not be read")) << file;
  }
}

TEST_F(DataFormsTest, WhatMayBeTheOutputsOfStoredInputsIsNamedAndCountsInTheDigest) {
  const Files strays = {{"logits.pt", Packed(Raw(2))},
                        {"z.bin", Raw(2) + Raw(3)},
                        {"z.f32", Raw(2)},
                        {"scores.csv", ",0,1\n0,2.5,3.5\n"},
                        {"ref/0.npy", NpyVector({2, 0})},
                        {"gt/0.bin", Raw(2)},
                        {"results/0.pt", Packed(Raw(2))},
                        {"a/b/c/y.npy", NpyVector({2, 0})},
                        {"output/run_1/y.raw", Raw(2)},
                        {"test_data_set1/notes.md", ""}};
  for (const char* name : {"model.onnx", "net.onnx"}) {
    for (const char* shape : {"2", "n", "n, 2"}) {
      for (const std::string folder : {"", "S/"}) {
        ASSERT_EQ(With({{folder + "x.bin", Raw(1)}}, Negation(shape), name), "1");
        const uint64_t clean = DigestOfCase(Source("c"));
        for (const auto& [file, contents] : strays) {
          // Any file at all could be a vector of an open length.
          if (file == "z.f32" && shape == std::string("n")) continue;
          SCOPED_TRACE(StrCat(folder, file, " for ", shape, " beside ", name));
          EXPECT_THAT(
              With({{folder + "x.bin", Raw(1)}, {folder + file, contents}}, Negation(shape), name),
              HasSubstr(file.substr(0, file.find('/')) +
                        (file.starts_with("output/") ? "" : ": this would not be read; ")));
          EXPECT_NE(DigestOfCase(Source("c")), clean);
        }
      }
    }
  }
  // With the outputs stored, a size says nothing.
  EXPECT_EQ(With({{"x.bin", Raw(1)}, {"y.bin", Raw(2)}, {"z.bin", Raw(3)}, {"out/0.bin", Raw(4)}}),
            "1 -> 2");
}

TEST_F(DataFormsTest, NumbersAmongWordsAreDataAndALongerListIsNot) {
  // In the pattern, '#' stands for the line's number.
  const auto lines = [](int count, const std::string& pattern) {
    std::string text;
    for (int i = 0; i < count; ++i) {
      for (const char c : pattern) text += c == '#' ? StrCat(i) : std::string(1, c);
    }
    return text;
  };
  const auto beside_an_input = [&](const std::pair<std::string, std::string>& file) {
    return With({file, {"x.bin", lines(5, Raw(1))}}, Negation("1, 10"));
  };
  const Files data = {{"expected.json", "[" + lines(10, R"({"label": "cat", "score": 5.#},)")},
                      {"expected.json", "[" + lines(3, R"({"label": "cat", "score": 5.#},)")},
                      {"outputs.jsonl", lines(10, "{\"token\": \"a\", \"logit\": 5.#}\n")},
                      {"results.json", "[" + lines(10, R"({"class": #, "score": 5.#},)")},
                      {"output.txt", lines(10, "class # has score 5.#\n")},
                      {"expect.txt", lines(10, "y[#] = 5.#\n")},
                      {"expect.txt", lines(10, "y[#] = 5#\n")},
                      {"predictions.csv", "label,score\n" + lines(10, "c#,5.#\n")},
                      {"baseline.csv", "index,value\n" + lines(10, "#,5.#\n")},
                      {"golden.txt", "predicted class 7"},
                      {"y.txt", lines(10, "40bb385#")},
                      {"y.txt", lines(10, "#:5.5\n")},
                      {"gold.hex", lines(10, "40bb385#\n")}};
  for (const auto& file : data)
    EXPECT_THAT(beside_an_input(file), HasSubstr(file.first + ": this would not be read"));
  const Files others = {{"expected_failures.txt", "test_a\ntest_conv2d\n"},
                        {"inputs.txt", lines(3, "00000#.jpg\n")},
                        {"timings.txt", lines(100, "#.5\n")},
                        {"perf.csv", "ms\n" + lines(50, "#.5\n")},
                        {"seeds.txt", lines(20, "7#\n")},
                        {"trace.json", "[" + lines(10, R"({"name": "Neg", "dur": 5.#},)")}};
  for (const auto& file : others) EXPECT_EQ(beside_an_input(file), "1");
}

TEST_F(DataFormsTest, LongTextCountsByAnEstimateOfItsNumbers) {
  std::string numbers;
  for (int i = 0; i < 50000; ++i) numbers += "0.125\n";
  EXPECT_THAT(With({{"scores.txt", numbers}}, Negation("50000")), HasSubstr("scores.txt: this"));
  EXPECT_EQ(With({{"results.csv", "a,b,c\n" + numbers}}, Negation("500000")), "?");
}

TEST_F(DataFormsTest, TheSizeOfRawDataGivesOneOpenDimension) {
  const std::string six = Raw(1) + Raw(2) + Raw(3);
  ASSERT_EQ(With({{"x.bin", six}, {"golden.bin", six}}, Negation("n, 2")), "1 -> 1");
  const DataSet set = LoadCase(Source("c")).data_sets.at(0);
  EXPECT_THAT(set.inputs[0]->tensor().dims(), ElementsAre(3, 2));
  EXPECT_THAT(set.outputs->at(0).tensor().dims(), ElementsAre(3, 2));
  EXPECT_EQ(With({{"x.npy", NpyFile("<f4", "(2, 3)", six)}, {"y.bin", six}}, Negation("n, m")),
            "1 -> 1");

  EXPECT_THAT(With({{"x.bin", six}, {"golden.bin", six + six}}, Negation("n, 2")),
              HasSubstr("golden.bin: it has 48 bytes, but the model's float32[3,2] takes 24"));
  for (const std::string& bytes : {six, std::string()}) {
    EXPECT_THAT(With({{"x.bin", bytes}}, Negation("n, 4")),
                HasSubstr("float32[n,4] takes a positive multiple of 16"));
  }
  EXPECT_ERROR(ParseRawTensor("ab", {DType::kInt4, Shape{"n"}}), kInvalidInput, "does not fix");
}

TEST_F(DataFormsTest, WhatComesWithAModelIsNotData) {
  const Files companions = {
      {"README.md", "x"},
      {"LICENSE", "MIT"},
      {"requirements.txt", "a==1.2\nb==3.4\n"},
      {"config.json", R"({"type": "net", "x": [1, 2], "output": [3]})"},
      {"input_shapes.json", R"({"x": [2]})"},
      {"tokenizer.json", R"({"vocab": {"labels": 7}})"},
      {"vocab.txt", "a\nb\n"},
      {"labels.txt", "n01440764 tench, Tinca tinca\nn01443537 goldfish, Carassius auratus\n"},
      {"output.txt", "2 cells: 2 passed in 0.1 s\nThe report is in assay-out/report.html\n"},
      {"out.txt", ""},
      {"output.log", "12:00:01 step 1 of 2 is done"},
      {"input.jpg", "x"},
      {"gen_golden.py", "x"},
      {"pytorch_model.bin", Raw(1) + Raw(2) + Raw(3)},
      {"model.pt", Packed(Raw(1))},
      {"fusion_result.json", R"({"Pass": {"effect_times": "0", "match_times": "1"}})"},
      {"eval_results.json", R"({"eval_loss": 0.3, "epoch": 3.0})"},
      {"eval_results.txt", "acc = 0.9\nloss = 0.1\n"},
      {"results.csv", "epoch,box_loss,recall\n1,0.9,0.5\n2,0.8,0.6\n"},
      {"data.yaml", "nc: 80\nnames: [a]\n"},
      {"input_list.txt", "x.raw\n"},
      {"output.json", R"({"status": "ok", "code": 200})"},
      {"gen_input", "\177ELF" + Raw(1).substr(4)},
      {"training_args.bin", "abc"},
      {"model.safetensors", SafetensorsFile({Entry("layer.0.output.dense.bias", 1)})},
      {"adapter.safetensors", kLfsPointer},
      {"results.jsonl", "{}"},
      {"output/.assay-lock", ""},
      {"output/failures/f/output_0.bin", Raw(1)},
      {"logs/output.txt", "It has worked."}};
  for (const char* name : {"model.onnx", "net.onnx"}) {
    With({}, Negation("2", "labels"), name);
    const uint64_t clean = DigestOfCase(Source("c"));
    EXPECT_EQ(With(companions, Negation("2", "labels"), name), "?");
    EXPECT_EQ(DigestOfCase(Source("c")), clean);
    Files with_input = companions;
    with_input.emplace_back("x.bin", Raw(1));
    EXPECT_EQ(With(with_input, Negation("2", "labels"), name), "1");
  }
  EXPECT_THAT(With({{"labels.txt", "3 7\n"}}, Negation("2", "labels")),
              HasSubstr("labels.txt: this would not be read"));
}

TEST_F(DataFormsTest, AnAgreeingSizeDoesNotMakeDataOfSomethingElse) {
  const std::string four = Raw(1) + Raw(2);
  const Files others = {{"results.csv", "epoch,loss\n0,0.9\n1,0.8\n2,0.7\n3,0.6\n"},
                        {"output.log", "2024-01-01 12:00:01 0.5 7\n2024-01-01 12:00:02 0.4 8\n"},
                        {"inputs.txt", "data/0.raw\ndata/1.raw\n"},
                        {"labels.txt", "0\n1\n2\n3\n"},
                        {"scaler.json", R"({"mean": [0.5, 1, 2, 3]})"},
                        {"calibration_data/0.npy", NpyVector({1, 2, 3, 4})},
                        {"checkpoint.pth", Packed(four)}};
  for (const char* shape : {"4", "n, 4"}) {
    for (const auto& file : others) {
      EXPECT_EQ(With({file}, Negation(shape)), "?");
      EXPECT_EQ(With({file, {"x.bin", four}}, Negation(shape)), "1");
    }
  }
  // These could be outputs only if there were inputs for them.
  for (const char* name : {"mean.txt", "thresholds.json"}) {
    EXPECT_EQ(With({{name, "[0.5, 0.25]"}}), "?");
    EXPECT_THAT(With({{name, "[0.5, 0.25]"}, {"x.bin", Raw(1)}}), HasSubstr(name));
  }
  for (const char* name : {"checkpoint_logits.pt", "ckpt_output.pt"})
    EXPECT_THAT(With({{name, Packed(Raw(2))}, {"x.bin", Raw(1)}}), HasSubstr(name));
}

TEST_F(DataFormsTest, ExternalWeightsAreNotData) {
  for (const char* file : {"output.bin", "w.bin", "y", "output/y.raw"}) {
    EXPECT_EQ(With({{file, Raw(1)}}, WithWeightsIn(file)), "?") << file;
    for (const char* name : {"model.onnx", "net.onnx"}) {
      EXPECT_EQ(With({{file, Raw(1)}, {"other.onnx", WithWeightsIn(file)}}, Negation(), name), "?")
          << file << " of the model beside " << name;
    }
  }
}

TEST_F(DataFormsTest, AmongSeveralModelsEachHasTheFilesOfItsName) {
  Files files = {{"net.onnx", Negation()},     {"net_v2.onnx", Negation()},
                 {"third.onnx", Negation()},   {"net_x.bin", Raw(1)},
                 {"net_output_0.bin", Raw(2)}, {"net_v2.x.npy", NpyVector({3, 0})},
                 {"net_v2_golden.raw", Raw(4)}};
  Fill(files);
  EXPECT_EQ(Load("c/net.onnx"), "1 -> 2");
  EXPECT_EQ(Load("c/net_v2.onnx"), "3 -> 4");
  EXPECT_EQ(Load("c/third.onnx"), "?");

  WriteFile(root_ / "c/third/y.bin", Raw(6));
  EXPECT_THAT(Load("c/third.onnx"), HasSubstr("third: this would not be read; move the model"));
  std::filesystem::rename(root_ / "c/third/y.bin", root_ / "c/y.bin");
  EXPECT_THAT(Load("c/third.onnx"),
              AllOf(HasSubstr("y.bin: this would not be read"), HasSubstr("with third_")));
  WriteFile(root_ / "c/x.bin", Raw(5));
  WriteFile(root_ / "c/model.onnx", Negation());
  EXPECT_EQ(Load("c/model.onnx"), "5 -> 6");
  EXPECT_EQ(Load("c/third.onnx"), "?");
  WriteFile(root_ / "c/third_golden.txt", "1 2");
  EXPECT_THAT(Load("c/third.onnx"), HasSubstr("third_golden.txt: this would not be read"));
}

TEST_F(DataFormsTest, AToleranceCountsBesideAModelOfAnyName) {
  With({{"data.json", R"({"rtol": 0.25})"}}, Negation(), "net.onnx");
  EXPECT_EQ(LoadCase(Source("c")).tolerance.value().rtol, 0.25);
}

TEST_F(DataFormsTest, BadDataNamesTheFileAndTheCause) {
  EXPECT_THAT(With({{"x.bin", Raw(1)}}, Negation("n, m")),
              HasSubstr("x.bin: raw data has no shape of its own, and the model's float32[n,m]"));
  const std::pair<Files, const char*> rows[] = {
      {{{"x.bin", "1234"}}, "x.bin: it has 4 bytes, but the model's float32[2] takes 8"},
      {{{"y.bin", Raw(2)}}, "y.bin: it stores outputs, but lacks input_0, 'x'"},
      {{{"x.bin", kLfsPointer}}, "x.bin: this is a Git LFS pointer"},
      {{{"x.npy", NpyVector({1, 0})}, {"x.bin", Raw(3)}}, "x.bin both stand for input 'x'"},
      {{{"y.safetensors", "123456789"}}, "y.safetensors: not a .safetensors file"},
      {{{"y.safetensors", SafetensorsFile({{"y", "I32", "[2]", Raw(1)}})}},
       "tensor 'y': it holds int32[2], not float32"},
      {{{"io.safetensors", SafetensorsFile({Entry("x", 1), Entry("z", 2)})}},
       "io.safetensors: tensor 'z': this would not be read"}};
  for (const auto& [files, message] : rows) EXPECT_THAT(With(files), HasSubstr(message));
}

TEST(RawTensors, NarrowTypesMayBePackedOrNot) {
  const Type type = Type::Of(DType::kInt4, {3});
  EXPECT_THAT(ParseRawTensor("\xf1\x07", type).ToInts(), ElementsAre(1, -1, 7));
  EXPECT_THAT(ParseRawTensor("\x01\x0f\x07", type).ToInts(), ElementsAre(1, -1, 7));
  EXPECT_EQ(ParseRawTensor("\x02", Type::Of(DType::kBool, {})),
            Tensor::FromInts(DType::kBool, {}, {1}));
  EXPECT_ERROR(ParseRawTensor("ab", Type::Of(DType::kString, {2})), kInvalidInput, "does not fix");
}

TEST(Safetensors, ReadsEachTypeThatOnnxHas) {
  struct Row {
    const char* name;
    DType dtype;
    std::string one;
  };
  const Row rows[] = {{"BOOL", DType::kBool, "\1"},
                      {"U8", DType::kUint8, "\1"},
                      {"I8", DType::kInt8, "\1"},
                      {"U16", DType::kUint16, BytesOf<uint16_t>({1})},
                      {"I16", DType::kInt16, BytesOf<int16_t>({1})},
                      {"U32", DType::kUint32, BytesOf<uint32_t>({1})},
                      {"I32", DType::kInt32, BytesOf<int32_t>({1})},
                      {"U64", DType::kUint64, BytesOf<uint64_t>({1})},
                      {"I64", DType::kInt64, BytesOf<int64_t>({1})},
                      {"F8_E4M3", DType::kFloat8E4M3FN, "8"},
                      {"F8_E4M3FNUZ", DType::kFloat8E4M3FNUZ, "@"},
                      {"F8_E5M2", DType::kFloat8E5M2, "<"},
                      {"F8_E5M2FNUZ", DType::kFloat8E5M2FNUZ, "@"},
                      {"F8_E8M0", DType::kFloat8E8M0, "\x7f"},
                      {"F16", DType::kFloat16, BytesOf<uint16_t>({0x3c00})},
                      {"BF16", DType::kBFloat16, BytesOf<uint16_t>({0x3f80})},
                      {"F32", DType::kFloat32, BytesOf<float>({1})},
                      {"F64", DType::kFloat64, BytesOf<double>({1})}};
  const auto parse = [](const SafetensorsEntry& entry) {
    return ParseSafetensors(SafetensorsFile({entry})).at(0).second;
  };
  for (const auto& [name, dtype, one] : rows)
    EXPECT_EQ(parse({"t", name, "[]", one}), Tensor::FromDoubles(dtype, {}, {1})) << name;
  EXPECT_EQ(parse({"t", "F4", "[2]", "\xf2"}),
            Tensor::FromDoubles(DType::kFloat4E2M1, {2}, {1, -6}));
  EXPECT_THAT(parse({"t", "C64", "[1]", Raw(3)}).Parts().ToDoubles(), ElementsAre(3, 0));

  EXPECT_ERROR(parse({"t", "F6_E2M3", "[4]", "abc"}), kInvalidInput, "not one of ONNX's");
  EXPECT_ERROR(parse({"t", "F32", "[3]", Raw(1)}), kInvalidInput, "does not fit its 8 bytes");
  EXPECT_ERROR(ParseSafetensors(SafetensorsFile({Entry("t", 1), Entry("t", 2)})), kInvalidInput,
               "two tensors named 't'");
}

}  // namespace
}  // namespace assay
