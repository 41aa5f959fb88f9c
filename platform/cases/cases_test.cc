// Finding cases, and matching their data to their models.
#include <filesystem>

#include "assay/base/expect_error.h"
#include "assay/base/files.h"
#include "assay/cases/case_data.h"
#include "assay/cases/case_files.h"
#include "assay/cases/test_files.h"
#include "assay/onnx/value_io.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

using ::testing::ElementsAre;
using Files = std::vector<std::pair<std::string, std::string>>;

std::string Text(const std::string& graph) {
  return R"(<ir_version: 10, opset_import: ["": 21]> g )" + graph;
}
std::string Subtraction(const std::string& a = "a", const std::string& b = "b") {
  return Text(StrCat("(float[1] \"", a, "\", float[1] \"", b, "\") => (float[1] y) { y = Sub(\"", a,
                     "\", \"", b, "\") }"));
}
std::string Binary() { return Model::FromText(Subtraction()).bytes(); }

std::string Pb(double number, const std::string& name = "", const Dims& dims = {1}) {
  return SerializeValue(Tensor::FromDoubles(DType::kFloat32, dims, {number}), name, {});
}
std::string Npy(float number) { return NpyVector({number}); }

// "5 3 -> 2; ? 1": each set's inputs and outputs.
std::string Summary(const Case& data) {
  std::vector<std::string> sets;
  for (const DataSet& set : data.data_sets) {
    std::vector<std::string> words;
    for (const std::optional<Value>& input : set.inputs)
      words.push_back(input ? ElementToString(input->tensor(), 0) : "?");
    if (set.outputs) words.push_back("-> " + ElementToString(set.outputs->at(0).tensor(), 0));
    sets.push_back(StrJoin(words, " "));
  }
  return StrJoin(sets, "; ");
}

class CasesTest : public ::testing::Test {
 protected:
  void Make(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) WriteFile(root_ / path, Subtraction());
  }
  std::vector<std::string> Names(const std::vector<std::string>& arguments) {
    std::vector<std::string> names;
    for (const CaseSource& source : FindCases(arguments)) names.push_back(source.name);
    return names;
  }

  // Makes the folder c anew. "S/" in a name stands for its first data set.
  void Fill(const Files& files) {
    fs::remove_all(root_ / "c");
    for (auto [name, contents] : files) {
      if (name.starts_with("S/")) name.replace(0, 1, "test_data_set_0");
      WriteFile(root_ / ("c/" + name), contents);
    }
  }
  Case Load(const std::string& argument = "c") {
    const CaseSource source = FindCases({root_ / argument}).at(0);
    uint64_t digest = 0;
    Case data = LoadCase(source, &digest);
    EXPECT_EQ(digest, DigestOfCase(source));
    const CaseSource again = FindCases({source.argument()}).at(0);
    EXPECT_EQ(DigestOfCase(again), digest) << "a rerun would be of another case";
    return data;
  }
  // The summary, or the error.
  std::string With(Files files, const std::string& model = Subtraction()) {
    files.emplace_back("model.onnxtxt", model);
    Fill(files);
    try {
      return Summary(Load());
    } catch (const Error& error) {
      return error.what();
    }
  }
  static Files Whole(Files more) {
    more.insert(more.end(),
                {{"S/input_0.pb", Pb(5)}, {"S/input_1.pb", Pb(3)}, {"S/output_0.pb", Pb(2)}});
    return more;
  }

  TemporaryFolder root_;
};

TEST_F(CasesTest, FindsFoldersAndLooseModelsEachOnce) {
  Make({"a/model.onnx", "a/model.onnxtxt", "b/net.onnx", "b/test_data_set_0/x", "c/d/e.onnxtxt",
        "c/F.ONNX", "c/._F.ONNX", "c/F.ONNX~", "c/notes.txt", ".git/g.onnx",
        "__MACOSX/b/test_data_set_0/._x"});
  EXPECT_THAT(Names({root_.path(), root_ / "a/", root_ / "c/../c/F.ONNX"}),
              ElementsAre("a", "b", "F", "e"));
}

TEST_F(CasesTest, ALoopOfLinksNeitherRepeatsNorWidensTheSearch) {
  Make({"in/a.onnx", "in/d/b.onnx", "outside.onnx"});
  for (const auto& [link, target] :
       {std::pair{"in/self", "."}, {"in/d/up", "../.."}, {"in/x", "y"}, {"in/y", "x"}})
    fs::create_symlink(target, root_ / link);
  EXPECT_THAT(Names({root_ / "in"}), ElementsAre("a", "b"));
  fs::create_symlink("loop.onnx", root_ / "in/d/loop.onnx");
  EXPECT_ERROR(LoadCase(FindCases({root_ / "in/d"}).at(1)), kInvalidInput,
               "loop.onnx: Too many levels of symbolic links");
}

TEST_F(CasesTest, DropsNoModelBesideACasesOwn) {
  Make({"c/model.onnx", "c/other.onnx", "c/test_data_set_0/x"});
  EXPECT_THAT(Names({root_.path()}), ElementsAre("c", "other"));
}

TEST_F(CasesTest, PassesOverTheFailuresOfAnEarlierRun) {
  Make({"a.onnx", "out/results.jsonl", "out/failures/x/model.onnx"});
  WriteFile(root_ / "out/run.json", R"({"format": "assay-run"})");
  EXPECT_THAT(Names({root_.path()}), ElementsAre("a"));
  EXPECT_THAT(Names({root_ / "out"}), ElementsAre("x"));
}

TEST_F(CasesTest, NamesTakeAsManyParentsAsMakeThemUnique) {
  Make({"p/x/m.onnx", "q/x/m.onnx", "q/y/m.onnx", "z/a-b.onnx", "z/a_b.onnx", "z/a_b_2.onnx"});
  EXPECT_THAT(Names({root_.path()}), ElementsAre("p/x/m", "q/x/m", "y/m", "a-b", "a_b_3", "a_b_2"));
  const std::vector<CaseSource> cases = FindCases({root_.path()});
  EXPECT_EQ(cases[0].argument(), "")
      << "on its own it would have another name, and so another seed";
  EXPECT_EQ(cases[3].argument(), root_ / "z/a-b.onnx");
}

TEST_F(CasesTest, AnArgumentThatNamesNothingIsAnError) {
  WriteFile(root_ / "notes.txt", "# notes");
  EXPECT_ERROR(Names({root_ / "absent"}), kInvalidInput, "absent: No such file or directory");
  EXPECT_ERROR(Names({root_.path()}), kInvalidInput, "there is no .onnx or .onnxtxt file");
  EXPECT_ERROR(Names({root_ / "notes.txt"}), kInvalidInput, "notes.txt: a case is a folder");
  EXPECT_ERROR(Names({"onnx:nodes"}), kInvalidInput, "did you mean 'onnx:node'?");
}

TEST_F(CasesTest, AModelUnderAnyNameHasTheDataBesideIt) {
  for (const char* name : {"Model.ONNX", "résumé 模型.v2.onnx", "net", "net.pb", "a.b.bin"}) {
    for (const std::string& model : {Binary(), Subtraction()}) {
      Fill(Whole({{name, model}, {"README", "# notes"}, {"labels.bin", "\x08\x01\x10\x01"}}));
      EXPECT_THAT(Names({root_.path()}), ElementsAre("c"));
      EXPECT_EQ(Summary(Load()), "5 3 -> 2") << name;
      EXPECT_EQ(Summary(Load(StrCat("c/", name))), "5 3 -> 2") << name;
    }
  }
  EXPECT_THAT(Names({root_ / "c/a.b.bin"}), ElementsAre("a.b"));
}

TEST_F(CasesTest, DataNeedsOneModelToBelongTo) {
  Fill(Whole({}));
  EXPECT_ERROR(Load(), kInvalidInput, "c: it has data sets, but no model");
  Fill(Whole({{"Model.onnx", Binary()}, {"model.onnx", Binary()}}));
  EXPECT_ERROR(Load(), kInvalidInput, "c: its data could be for Model.onnx or model.onnx");
  Fill(Whole({{"a.onnx", Binary()}, {"b.onnx", Binary()}}));
  EXPECT_ERROR(Load(), kInvalidInput, "could be for a.onnx or b.onnx");
  EXPECT_EQ(Summary(Load("c/b.onnx")), "5 3 -> 2");
  Fill(Whole({{"model.onnx", Binary()}, {"b.onnx", Binary()}}));
  EXPECT_EQ(Summary(Load("c/b.onnx")), "? ?");
}

TEST_F(CasesTest, DataIsMatchedByPositionOrByName) {
  const Files output = {{"y.npy", Npy(2)}};
  const std::string stack = NpyFile("<f4", "(2, 1)", BytesOf<float>({5, 3}));
  const Files forms[] = {
      Whole({}),
      {{"Test_Data_Set_0/Input_0.PB", Pb(5)},
       {"Test_Data_Set_0/INPUT1.npy", Npy(3)},
       {"Test_Data_Set_0/output.NPY", Npy(2)}},
      {{"S/input_0.pb", Pb(3, "b")}, {"S/input_1.pb", Pb(5, "a")}, {"S/output_0.pb", Pb(2, "old")}},
      {{"S/b.pb", Pb(3)}, {"S/input_a.npy", Npy(5)}, {"S/Y.npy", Npy(2)}},
      {{"S/inputs.npz", ZipFile({{"b.npy", Npy(3)}, {"a.npy", Npy(5)}})},
       {"S/outputs.npz", ZipFile(output, {true})}},
      {{"S/inputs.npz", ZipFile({{"arr_1.npy", Npy(3)}, {"arr_0.npy", Npy(5)}})},
       {"S/output_0.npz", ZipFile({{"arr_0.npy", Npy(2)}})}},
      {{"S/input_1.npz", ZipFile({{"arr_0.npy", Npy(3)}})},
       {"S/data.npz", ZipFile({{"input_0.npy", Npy(5)}, output[0]})}},
      {{"test_data_0.npz",
        ZipFile({{"inputs.npy", stack},
                 {"outputs.npy", NpyFile("<f4", "(1, 1)", BytesOf<float>({2}))}})}},
      {{"input_0.pb", Pb(5)}, {"b.npy", Npy(3)}, output[0]}};
  for (const Files& files : forms) EXPECT_EQ(With(files), "5 3 -> 2") << files[0].first;
  EXPECT_EQ(With({{"S/x_y_0.npy", Npy(3)}}, Subtraction("a", "x/y:0")), "? 3");
}

TEST_F(CasesTest, ANumberMayBePartOfAName) {
  const std::string keras = Subtraction("input_1", "input_2");
  EXPECT_EQ(With({{"S/input_1.npy", Npy(5)}, {"S/input_2.npy", Npy(3)}}, keras), "5 3");
  EXPECT_EQ(With({{"S/input_0.npy", Npy(5)}, {"S/input_1.npy", Npy(3)}}, keras), "5 3");
  EXPECT_EQ(With({{"S/inputs.npz", ZipFile({{"input_1.npy", Npy(5)}})}}, keras), "5 ?");
  EXPECT_EQ(With({{"S/inputs.npz", ZipFile({{"arr_1.npy", Npy(3)}})}}, keras), "? 3");
  EXPECT_EQ(With({{"S/input_1.pb", Pb(3)}}, keras), "? 3");
  EXPECT_EQ(With({{"S/input_input_1.npy", Npy(5)}}, keras), "5 ?");
  EXPECT_THAT(With({{"S/input_1.npy", Npy(5)}}, keras),
              ::testing::HasSubstr("it could be 'input_1' by name, or 'input_2' by position"));
}

TEST_F(CasesTest, AnInitializerIsTheDefaultOfItsInput) {
  const std::string model =
      Text("(float[1] w, float[1] x) => (float[1] y) <float[1] w = {7}> { y = Sub(w, x) }");
  EXPECT_EQ(With({{"S/input_0.pb", Pb(3)}}, model), "3");
  EXPECT_EQ(With({{"S/input_0.pb", Pb(7)}, {"S/input_1.pb", Pb(3)}}, model), "3");
  EXPECT_EQ(Load().model.bytes(), Model::FromText(model).bytes());
  EXPECT_EQ(With({{"S/input_0.pb", Pb(8)}, {"S/input_1.pb", Pb(3)}}, model), "8 3");
  EXPECT_EQ(With({{"S/w.npy", Npy(8)}, {"test_data_set_1/input_0.pb", Pb(3)}}, model), "8 ?; 7 3");
  EXPECT_TRUE(Load().model.graph().constants.empty());
}

TEST_F(CasesTest, StrayFilesChangeNothing) {
  const Files strays = {
      {".DS_Store", "x"},          {"._model.onnxtxt", "x"},  {"model.onnxtxt~", "x"},
      {"README.md", "x"},          {"S/.DS_Store", "x"},      {"S/._input_0.pb", "x"},
      {"S/README", "x"},           {"S/Thumbs.db", "x"},      {"S/input_0.pb~", "x"},
      {"S/#input_0.pb#", "x"},     {"S/input_0.pb.bak", "x"}, {"S/input_0.pb:Zone.Identifier", "x"},
      {"test_data_set_0.zip", "x"}};
  With(Whole({}));
  const uint64_t clean = DigestOfCase(FindCases({root_ / "c"}).at(0));
  EXPECT_EQ(With(Whole(strays)), "5 3 -> 2");
  EXPECT_EQ(DigestOfCase(FindCases({root_ / "c"}).at(0)), clean);
  Files inputs_only = strays;
  inputs_only.emplace_back("S/input_0.pb", Pb(5));
  EXPECT_EQ(With(inputs_only), "5 ?");

  EXPECT_EQ(With({{"command.txt", ""}, {"message.txt", ""}, {"trace.pb", "x"}}), "? ?");
  Fill({{"net.onnx", Binary()}, {"calibration.npy", Npy(1)}, {"data.json", "[]"}});
  EXPECT_EQ(Summary(Load()), "? ?");
}

TEST_F(CasesTest, AMisnamedOutputIsNeverPassedOver) {
  for (const char* name :
       {"S/ouput_0.pb", "S/expect.npy", "S/output_0.dat", "S/output_0", "S/output_0.pb.txt",
        "S/output_0 (1).pb", "S/y.txt", "S/res.raw", "S/outputs/0.pb", "output_0.pb", "z.npy",
        "golden.txt", "test_data_set1/output_0.pb", "data/output_0.pb", "outputs/0.pb"}) {
    EXPECT_THAT(With({{"S/input_0.pb", Pb(5)}, {"S/input_1.pb", Pb(3)}, {name, Pb(2)}}),
                ::testing::HasSubstr(": this would not be read; "))
        << name;
  }
  Fill({{"net.onnx", Binary()}, {"set0/input_0.pb", Pb(5)}, {"set0/output_0.pb", Pb(2)}});
  EXPECT_ERROR(Load("c/net.onnx"), kInvalidInput, "set0: this would not be read");
}

TEST_F(CasesTest, OutputsElsewhereInTheFolderAreNeverPassedOver) {
  const std::string archive = ZipFile({{"a.npy", Npy(5)}, {"b.npy", Npy(3)}, {"y.npy", Npy(2)}});
  const Files forms[] = {{{"inputs/a.npy", Npy(5)}, {"outputs/0.npy", Npy(2)}},
                         {{"a.npy", Npy(5)}, {"golden/0.npy", Npy(2)}},
                         {{"data/a.npy", Npy(5)}, {"data/y.npy", Npy(2)}},
                         {{"data/all.npz", archive}},
                         {{"tests/set0/input_0.pb", Pb(5)}, {"tests/set0/output_0.pb", Pb(2)}},
                         Whole({{"output_0.pb", Pb(2)}}),
                         Whole({{"all.npz", archive}}),
                         Whole({{"sample_1/output_0.pb", Pb(2)}}),
                         {{"net.npz", ZipFile({{"arr_0.npy", Npy(5)}})}},
                         {{"net_y.txt", "2"}}};
  for (Files files : forms) {
    SCOPED_TRACE(files[0].first);
    files.emplace_back("net.onnx", Binary());
    Fill(files);
    for (const char* argument : {"c", "c/net.onnx"})
      EXPECT_ERROR(Load(argument), kInvalidInput, ": this would not be read; ");
  }
  Fill({{"net.onnx", Binary()},
        {"results/y.npy", Npy(2)},
        {"net.npz", ZipFile({{"w.npy", Npy(1)}})},
        {"other/model.onnx", Binary()},
        {"other/a/input_0.pb", Pb(1)}});
  EXPECT_EQ(Summary(Load("c/net.onnx")), "? ?");
  EXPECT_EQ(With(Whole({{"input_image.npy", Npy(1)}})), "5 3 -> 2");
  EXPECT_EQ(With({{"S/x.npy", Npy(5)}, {"S/actual_0.pb", Pb(2)}},
                 Text("(float[1] x) => (float[1] actual_0) { actual_0 = Neg(x) }")),
            "5 -> 2");
}

TEST_F(CasesTest, ALooseModelHasTheArchiveOfItsName) {
  Fill({{"net.onnx", Binary()}, {"other.onnx", Binary()}});
  const uint64_t without = DigestOfCase(FindCases({root_ / "c"}).at(0));
  WriteFile(root_ / "c/net.npz",
            ZipFile({{"a.npy", Npy(5)}, {"b.npy", Npy(3)}, {"y.npy", Npy(2)}}));
  EXPECT_EQ(Summary(Load()), "5 3 -> 2");
  EXPECT_EQ(Summary(Load("c/other.onnx")), "? ?");
  EXPECT_NE(DigestOfCase(FindCases({root_ / "c"}).at(0)), without);
}

TEST_F(CasesTest, LoadsDataSetsInNumericOrderAndSavesThemAgain) {
  EXPECT_EQ(With(Whole({{"test_data_set_10/input_1.pb", Pb(10)},
                        {"test_data_set_9/input_1.pb", Pb(9)},
                        {"test_data_0.npz", ZipFile({{"a.npy", Npy(11)}})},
                        {"Config.TXT", "\xef\xbb\xbfper_sample_tolerance: 0.5\r\n"}})),
            "5 3 -> 2; ? 9; ? 10; 11 ?");
  SaveCase(Load(), root_ / "copy", WriteFile);
  const Case data = Load("copy");
  EXPECT_EQ(Summary(data), "5 3 -> 2; ? 9; ? 10; 11 ?");
  EXPECT_EQ(data.tolerance->atol, 0.5);
  EXPECT_EQ(data.tolerance->rtol, 1e-3);
}

TEST_F(CasesTest, TextMayHaveAByteOrderMarkAndCrlf) {
  EXPECT_EQ(With({{"data.json", "\xef\xbb\xbf{\r\n\"rtol\": 0.25}\r\n"}},
                 "\xef\xbb\xbf# A comment.\r\n" + Subtraction() + "\r\n"),
            "? ?");
  EXPECT_EQ(Load().tolerance->rtol, 0.25);
}

TEST_F(CasesTest, BadDataNamesTheFileAndTheCause) {
  const std::string utf16("\xff\xfe<\0i\0", 6);
  const std::pair<Files, const char*> rows[] = {
      {{{"data.json", R"({"rtol": -1})"}}, "data.json: rtol must be a number, 0 or more"},
      {{{"data.json", R"({"rtoll": 0})"}}, "data.json: unknown key 'rtoll'"},
      {Whole({{"S/data.json", "{}"}}), "data.json: this would not be read"},
      {{{"S/a.pb", Pb(1, "b")}}, "it could be 'a' by its name, or 'b' by the name inside it"},
      {{{"config.txt", utf16}}, "config.txt: this is UTF-16"},
      {{{"data.json", "{}"}, {"Data.json", "{}"}}, "Data.json and data.json differ only in letter"},
      {{{"S/output_0.pb", Pb(1)}}, "test_data_set_0: it stores outputs, but lacks input_0, 'a'"},
      {{{"S/input_0.pb", ""}}, "input_0.pb: the file is empty"},
      {{{"S/input_2.pb", Pb(1)}}, "input_2.pb: the model has only 2 inputs"},
      {{{"S/input_0.pb", Pb(1, "", {1, 1})}},
       "input_0.pb: it holds float32[1,1], but input 'a' is float32[1]"},
      {{{"S/y.npy", NpyFile("<f8", "(1,)", "12345678")}},
       "y.npy: it holds float64[1], not float32"},
      {Whole({{"S/Input_0.PB", Pb(5)}}), "input_0.pb both stand for input 'a'"},
      {Whole({{"S/y.npy", Npy(2)}}), "y.npy both stand for output 'y'"},
      {Whole({{"test_data_set_00/x", ""}}), "are both data set 0"},
      {{{"S/inputs.npz", ZipFile({{"c.npy", Npy(1)}})}}, "inputs.npz: array 'c': this would not"},
      {{{"S/data.npz", ZipFile({{"arr_0.npy", Npy(1)}})}}, "array 'arr_0': this would not"},
      {{{"S/outputs.npz", ZipFile({})}}, "outputs.npz: it holds no array"},
      {{{"S/input_0.pb", kLfsPointer}}, "input_0.pb: this is a Git LFS pointer"},
      {{{"S/inputs.npz", kLfsPointer}}, "inputs.npz: this is a Git LFS pointer"}};
  for (const auto& [files, message] : rows) EXPECT_THAT(With(files), ::testing::HasSubstr(message));
  EXPECT_THAT(With({}, kLfsPointer), ::testing::HasSubstr("model.onnxtxt: this is a Git LFS"));
  EXPECT_THAT(With({}, utf16), ::testing::HasSubstr("model.onnxtxt: this is UTF-16"));
}

TEST_F(CasesTest, ReadsTheFirstIrVersion) {
  std::string bytes =
      Model::FromText("<ir_version: 1> g (float[1] x) => (float[1] y) { y = Elu<alpha = 2.0>(x) }")
          .bytes();
  // The attribute's type, which that version lacks, becomes a field that nobody knows.
  bytes.replace(bytes.find("\xa0\x01\x01"), 2, "\xf8\x07");
  Fill({{"model.onnx", bytes}});
  const Node node = Load().model.graph().nodes.at(0);
  EXPECT_EQ(node.Get<float>("alpha"), 2);
  EXPECT_EQ(node.opset, 1);
}

}  // namespace
}  // namespace assay
