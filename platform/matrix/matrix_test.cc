#include "assay/matrix/matrix.h"

#include <algorithm>
#include <filesystem>

#include "assay/base/expect_error.h"
#include "assay/base/files.h"
#include "assay/base/random.h"
#include "assay/matrix/case_data.h"
#include "assay/matrix/filter.h"
#include "assay/onnx/value_io.h"

namespace assay {
namespace {

using ::testing::ElementsAre;

constexpr char kModel[] =
    R"(<ir_version: 10, opset_import: ["": 21]> g (float[1] a, float[1] b) => (float[1] y) { y = Add(a, b) })";

class CasesTest : public ::testing::Test {
 protected:
  void Make(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) WriteFile(root_ / path, kModel);
  }
  void Store(const std::string& path, double number, Dims dims = {1}) {
    WriteFile(
        root_ / path,
        SerializeValue(Tensor::FromDoubles(DType::kFloat32, std::move(dims), {number}), "", {}));
  }
  std::vector<std::string> Names(const std::vector<std::string>& arguments) {
    std::vector<std::string> names;
    for (const CaseSource& source : FindCases(arguments)) names.push_back(source.name);
    return names;
  }
  CaseData Load() { return LoadCase(FindCases({root_ / "c"}).at(0)); }

  TemporaryFolder root_;
};

TEST_F(CasesTest, FindsFoldersAndLooseModelsEachOnce) {
  Make({"a/model.onnx", "a/model.onnxtxt", "b/net.onnx", "b/test_data_set_0/x", "c/d/e.onnxtxt",
        "c/f.onnx", "c/notes.txt", ".git/g.onnx"});
  std::filesystem::create_directory_symlink(root_.path(), root_ / "c/loop");
  EXPECT_THAT(Names({root_.path(), root_ / "a/", root_ / "c/../c/f.onnx"}),
              ElementsAre("a", "b", "f", "e"));
}

TEST_F(CasesTest, DropsNoModelBesideACasesOwn) {
  Make({"c/model.onnx", "c/other.onnx", "c/test_data_set_0/x"});
  EXPECT_THAT(Names({root_.path()}), ElementsAre("c", "other"));
}

TEST_F(CasesTest, MisnamedDataIsAnError) {
  Make({"c/model.onnxtxt", "c/test_data_set_0/notes.txt"});
  EXPECT_NO_THROW(Load());
  Store("c/test_data_set_0/output.pb", 1);
  EXPECT_ERROR(Load(), kInvalidInput, "output.pb: this would not be read");
  Store("c/test_data_set0/output_0.pb", 1);
  EXPECT_ERROR(Load(), kInvalidInput, "test_data_set0: this would not be read");
}

TEST_F(CasesTest, PassesOverTheFailuresOfAnEarlierRun) {
  Make({"a.onnx", "out/run.json", "out/results.jsonl", "out/failures/x/model.onnx"});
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
  Make({"notes.txt"});
  EXPECT_ERROR(Names({root_ / "absent"}), kInvalidInput, "absent: No such file or directory");
  EXPECT_ERROR(Names({root_.path()}), kInvalidInput, "there is no .onnx or .onnxtxt file");
  EXPECT_ERROR(Names({root_ / "notes.txt"}), kInvalidInput, "notes.txt: a case is a folder");
  EXPECT_ERROR(Names({"onnx:nodes"}), kInvalidInput, "did you mean 'onnx:node'?");
}

TEST_F(CasesTest, LoadsDataSetsInNumericOrderAndSavesThemAgain) {
  Make({"c/model.onnxtxt"});
  Store("c/test_data_set_10/input_1.pb", 5);
  for (const char* file : {"input_0", "input_1", "output_0"})
    Store(StrCat("c/test_data_set_9/", file, ".pb"), 1);
  WriteFile(root_ / "c/config.txt", "per_sample_tolerance: 0.5\r\n");
  SaveCase(Load(), root_ / "copy");

  const CaseData data = LoadCase(FindCases({root_ / "copy"}).at(0));
  ASSERT_EQ(data.data_sets.size(), 2);
  EXPECT_TRUE(data.data_sets[0].outputs);
  EXPECT_FALSE(data.data_sets[1].inputs[0]);
  EXPECT_EQ(data.data_sets[1].inputs[1]->tensor().GetDouble(0), 5);
  EXPECT_EQ(data.tolerance->atol, 0.5);
  EXPECT_EQ(data.tolerance->rtol, 1e-3);
}

TEST_F(CasesTest, BadDataNamesTheFileAndTheCause) {
  Make({"c/model.onnxtxt"});
  WriteFile(root_ / "c/data.json", R"({"rtol": -1})");
  EXPECT_ERROR(Load(), kInvalidInput, "data.json: rtol must be a number, 0 or more");
  Store("c/test_data_set_0/output_0.pb", 1);
  EXPECT_ERROR(Load(), kInvalidInput, "test_data_set_0: it stores outputs, but lacks input_0.pb");
  Store("c/test_data_set_0/input_2.pb", 1);
  EXPECT_ERROR(Load(), kInvalidInput, "input_2.pb: the model has only 2 inputs");
  Store("c/test_data_set_0/input_0.pb", 1, {1, 1});
  EXPECT_ERROR(Load(), kInvalidInput,
               "input_0.pb: it holds float32[1,1], but input 'a' is float32[1]");
  WriteFile(root_ / "c/model.onnxtxt", "version https://git-lfs");
  EXPECT_ERROR(Load(), kInvalidInput, "model.onnxtxt: this is a Git LFS pointer");
}

TEST(Cell, NamesHoldNothingThatAFilterReads) {
  EXPECT_EQ(CellName("a-b:c*d?e\nf", {{"my-npu"}, 2}), "a_b_c_d_e_f__my_npu_O2");
}

TEST(Cell, ComponentsTakeOptions) {
  const std::vector<ComponentSpec> specs = ParseComponents("a,b:k=v=w:n=");
  ASSERT_EQ(specs.size(), 2);
  EXPECT_EQ(specs[1].options.GetString("k", ""), "v=w");
  EXPECT_EQ(ToString(specs[1]), "b:k=v=w:n=");
  EXPECT_ERROR(ParseComponents("a,,b"), kInvalidInput, "has an empty name");
  EXPECT_ERROR(ParseComponents("a:k"), kInvalidInput, "option 'k' of a is not key=value");
}

TEST(Filter, HasGoogleTestsSyntax) {
  const auto kept = [](std::string_view text) {
    std::string names;
    for (const char* name : {"ab", "abab", "b"})
      names += FilterAccepts(text, name) ? StrCat(name, " ") : "";
    return names;
  };
  EXPECT_EQ(kept(""), "ab abab b ");
  EXPECT_EQ(kept("ab"), "ab ");
  EXPECT_EQ(kept("?:*bab"), "abab b ");
  EXPECT_EQ(kept("-a*"), "b ");
  EXPECT_EQ(kept("*b*-ab:b"), "abab ");
  EXPECT_EQ(kept("*a*a*a*a*a*a*a*a*c"), "");
}

std::vector<CaseSource> Cases(int64_t count) {
  std::vector<CaseSource> cases;
  for (int64_t i = 0; i < count; ++i) cases.push_back({StrCat("c", i)});
  return cases;
}

Modes ModesOf(std::string_view axes) {
  return {{{{"b"}, {0, 3}, {"cpu"}}, {{"r"}, {0}}}, ParseAxes(axes)};
}

std::vector<std::string> CellsOf(const Matrix& matrix) {
  std::vector<std::string> names;
  for (const Slice& slice : matrix.slices())
    matrix.ForEachCell(slice, [&](const Cell& cell) { names.push_back(cell.name); });
  return names;
}

TEST(Modes, CombineInTheOrderOfTheNameAndGiveAnOptionOnlyToBackendsThatHaveIt) {
  const Modes modes = ModesOf("option.cpu=a/1,b:dim.n=07:seed=8..9:dtype=float16:dim.gone");
  EXPECT_THAT(
      CellsOf(Matrix(Cases(1), modes, {"*_9_*"}, {})),
      ElementsAre("c0__b_O0_float16_9_7_a_1", "c0__b_O3_float16_9_7_a_1", "c0__b_O0_float16_9_7_b",
                  "c0__b_O3_float16_9_7_b", "c0__r_O0_float16_9_7"));
  EXPECT_EQ(modes.size(), 10);
  EXPECT_TRUE(SameVariant(modes[0], modes[4]));
  EXPECT_FALSE(SameVariant(modes[4], modes[5]));
}

TEST(Modes, RefuseWhatCannotRun) {
  for (const auto& [axes, text] : {std::pair{"sed=1", "did you mean 'seed'?"},
                                   {"dims.n=1", "did you mean 'dim.n'?"},
                                   {"dtype=flaot16", "did you mean 'float16'?"},
                                   {"seed=-1", "not a whole number"},
                                   {"seed=3..1", "is empty"},
                                   {"option.cpus=a", "did you mean 'cpu'?"},
                                   {"seed=0..18446744073709551615", "more than 100000000 cells"},
                                   {"seed=1..99999:dim.n=1..99999", "more than 100000000 cells"},
                                   {"seed=1..3,2", "_2 is selected twice"},
                                   {"option.cpu=a-b,a_b", "_a_b is selected twice"}}) {
    EXPECT_ERROR(Matrix(Cases(1), ModesOf(axes), {}, {}), kInvalidInput, text);
  }
}

TEST(Matrix, ShardsAreDisjointAndCoverTheSelection) {
  Rng rng(1);
  for (int round = 0; round < 60; ++round) {
    const std::vector<CaseSource> cases = Cases(rng.Int(0, round % 2 ? 30 : 2));
    const Modes modes = ModesOf(StrCat("seed=0..", rng.Int(0, round % 2 ? 2 : 60)));
    const std::string filter = round % 3 ? StrCat("-*", rng.Int(0, 9), ":c1*O3*") : "";
    Timings timings;
    for (int64_t i = rng.Int(-10, 30); i >= 0; --i)
      timings[StrCat("c", i)] = rng.Uniform(0, rng.Int(0, 5) ? 0.01 : 100);

    const Matrix whole(cases, modes, {filter}, {});
    std::vector<std::string> parts;
    CellDigest digest;
    const int count = static_cast<int>(rng.Int(1, 40));
    for (int index = 0; index < count; ++index) {
      const Matrix shard(cases, modes, {filter}, {index, count}, timings);
      CellDigest own;
      for (const std::string& name : CellsOf(shard)) own.Add(parts.emplace_back(name));
      EXPECT_EQ(own, shard.selected());
      EXPECT_EQ(shard.in_all_shards(), whole.selected());
      digest += own;
    }
    std::vector<std::string> expected = CellsOf(whole);
    std::ranges::sort(expected);
    std::ranges::sort(parts);
    EXPECT_EQ(parts, expected);
    EXPECT_EQ(digest, whole.selected());
  }
  EXPECT_EQ(Matrix(Cases(3), ModesOf(""), {}, {INT32_MAX - 1, INT32_MAX}).selected().cells, 0);
  for (const char* bad : {"2/2", "-1/2", "1", "a/b"})
    EXPECT_ERROR(ParseShard(bad), kInvalidInput, "is not I/N");
}

TEST(Matrix, TimingsBalanceShardsEvenIfOneCaseIsMostOfTheWork) {
  Timings timings;
  for (int i = 0; i < 16; ++i) timings[StrCat("c", i)] = i == 3 ? 10 : 0.01 * i;
  double slowest = 0;
  double total = 0;
  for (int index = 0; index < 8; ++index) {
    double seconds = 0;
    for (const std::string& name :
         CellsOf(Matrix(Cases(16), ModesOf("seed=1..80"), {}, {index, 8}, timings)))
      seconds += timings.at(name.substr(0, name.find('_')));
    slowest = std::max(slowest, seconds);
    total += seconds;
  }
  EXPECT_LT(slowest, 1.07 * total / 8);
}

}  // namespace
}  // namespace assay
