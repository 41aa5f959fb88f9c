#include "assay/matrix/matrix.h"

#include <algorithm>

#include "assay/base/expect_error.h"
#include "assay/base/random.h"
#include "assay/matrix/filter.h"

namespace assay {
namespace {

using ::testing::ElementsAre;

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
