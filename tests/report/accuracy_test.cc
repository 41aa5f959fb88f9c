#include <gmock/gmock.h>

#include <cmath>

#include "assay/base/str_cat.h"
#include "assay/results/accuracy/figures.h"
#include "assay/results/folder/merge.h"
#include "assay/results/folder/output_folder.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// The noise is that of an error of this size in every element.
Accuracy Output(const std::string& name, double error, double bound = 1e-4) {
  return {name, "Add", false, error, 1, std::round(-20 * std::log10(error)), bound};
}

Accuracy Layer(const std::string& name, double error, double bound = 1e-4) {
  Accuracy row = Output(name, error, bound);
  row.is_layer = true;
  return row;
}

Result Judged(const std::string& cell, std::vector<Accuracy> rows, const char* dtype = "float32") {
  return {.cell = {cell, {{"b"}}},
          .status = Status::kPass,
          .facts = {.dtypes = {dtype}},
          .accuracy = std::move(rows)};
}

class AccuracyTest : public ::testing::Test {
 protected:
  void Write(const std::string& name, const std::vector<Result>& results) const {
    RunRecord run;
    for (const Result& result : results) run.selected.Add(result.cell.name);
    run.matrix = run.selected;
    OutputFolder folder(work_ / name, run);
    for (const Result& result : results) folder.Add(result);
    folder.Finish();
  }

  std::string Diff(const Result& before, const Result& now, const std::string& flags = "") const {
    Write("old", {before});
    Write("new", {now});
    const Finished end = work_.Run("assay diff old new " + flags);
    EXPECT_EQ(end.status.code, 0) << end.err;
    return end.out.substr(0, end.out.rfind("page: "));
  }

  Workspace work_;
};

TEST(StoredAccuracy, HasFewDigitsAndNoInfinity) {
  Result result = Judged("c", {{"y", "Add", false, 1.23456e-7, 0.99999912345, 131.26, 2.5e-6},
                               {"x", "", false, 0, 1, INFINITY, -1},
                               {"t", "Exp", true, INFINITY, NAN, -INFINITY, INFINITY}});
  result.wrong_value = "t";
  const std::string line = ResultToJson(result);
  EXPECT_THAT(line,
              HasSubstr(R"("wrong_value":"t","accuracy":[{"output":"y","op":"Add",)"
                        R"("error":1.23e-07,"cosine":0.999999123,"snr":131.3,"bound":2.5e-06},)"
                        R"({"output":"x","error":0,"cosine":1},{"layer":"t","op":"Exp",)"
                        R"("error":1e+300,"cosine":-1,"snr":-9999,"bound":1e+300}])"));
  const Result read = ResultFromJson(line);
  EXPECT_EQ(read.wrong_value, "t");
  EXPECT_THAT(read.accuracy,
              ElementsAre(Accuracy{"y", "Add", false, 1.23e-7, 0.999999123, 131.3, 2.5e-6},
                          result.accuracy[1],
                          Accuracy{"t", "Exp", true, INFINITY, -1, -INFINITY, INFINITY}));
  EXPECT_THAT(ResultToJson(Judged("c", {})), Not(HasSubstr("accuracy")));
}

TEST_F(AccuracyTest, AHugeGraphKeepsTheLayersNearestTheirBoundsThroughAMerge) {
  Result result = Judged("c", {Output("y", 0)});
  // Every third layer is nearer to its bound, although its error is the smaller.
  for (int i = 0; i < 2997; ++i)
    result.accuracy.push_back(i % 3 ? Layer(StrCat(i), 1e-3, 1) : Layer(StrCat(i), 1e-5));
  result.accuracy.push_back(Layer("wrong", 0));
  result.wrong_value = "wrong";
  Write("shard", {result});
  MergeShards({{work_ / "shard"}, work_ / "merged"});
  const std::vector<Accuracy> rows = work_.Results("merged").at("c").accuracy;
  ASSERT_EQ(rows.size(), kMostStoredRows + 2);
  for (int i = 0; i < 999; ++i) EXPECT_EQ(rows[i + 1].value, StrCat(3 * i));
  EXPECT_EQ(rows[1000].value, "wrong");
  EXPECT_THAT(
      work_.Run("assay accuracy merged").out,
      HasSubstr("1.0e-03   1.000000       60.0 dB   1.0e+00  the worst of 1998 other layers"));
}

TEST_F(AccuracyTest, TheCommandListsCellsAndTheLayersOfOne) {
  Result deep =
      Judged("deep", {Output("y", 1e-3, -1), Layer("a\x1b\n", 0), Layer("b", 1e-2, 1e-5)});
  deep.status = Status::kFail;
  deep.wrong_value = "b";
  Write("out", {Judged("flat", {Output("y", 1e-7), Output("z", 1e-6, 0)}), deep, Judged("no", {})});
  EXPECT_EQ(work_.Run("assay accuracy out").out,
            R"(worst error     cosine  signal/noise     bound  of       status        cell
    1.0e-03   1.000000       60.0 dB         -  outputs  fail          deep
    1.0e-02   1.000000       40.0 dB   1.0e-04  layers   fail          deep
    1.0e-06   1.000000      120.0 dB   1.0e-04  outputs  pass          flat

there are no figures for 1 more cell
)");
  EXPECT_THAT(work_.Run("assay accuracy out 'd*'").out, HasSubstr(R"(
worst error     cosine  signal/noise     bound  value
          0   1.000000         exact   1.0e-04  Add -> 'a\x1b '
    1.0e-02   1.000000       40.0 dB   1.0e-05  Add -> 'b'  <- the first wrong value
    1.0e-03   1.000000       60.0 dB         -  output 'y'
)"));
  EXPECT_THAT(
      ReadFile(work_ / "out/report.html"),
      HasSubstr(R"("figures":{"0":[["outputs","1.0e-06","1.000000","120.0 dB","1.0e-04"]])"));

  const std::pair<const char*, const char*> refusals[] = {{"", "name an output folder"},
                                                          {"out a b", "at most one filter"},
                                                          {"nowhere", "nowhere"},
                                                          {"out other", "no cell in out matches"},
                                                          {"out no", "no figures for 1 cell"}};
  for (const auto& [arguments, message] : refusals) {
    const Finished end = work_.Run(StrCat("assay accuracy ", arguments));
    EXPECT_EQ(end.status.code, 2) << arguments;
    EXPECT_THAT(end.err, HasSubstr(message));
  }
}

TEST_F(AccuracyTest, DiffNamesTheFirstLayerThatDrifts) {
  const Result good =
      Judged("c", {Output("y", 1e-6), Layer("a", 1e-7), Layer("b", 1e-7), Layer("c", 1e-7)});
  const Result bad =
      Judged("c", {Output("y", 1e-5), Layer("a", 2e-7), Layer("b", 1e-5), Layer("c", 1e-4)});
  EXPECT_EQ(Diff(good, bad),
            "less accurate: 1\n"
            "  c  output 'y': error 1.0e-06 -> 1.0e-05, signal/noise 120.0 dB -> 100.0 dB; "
            "first at Add -> 'b': error 1.0e-07 -> 1.0e-05, signal/noise 140.0 dB -> 100.0 dB\n\n"
            "0 regressions; the runs have 1 cell in common\n");
  EXPECT_THAT(Diff(bad, good), AllOf(HasSubstr("more accurate: 1"), HasSubstr("Add -> 'b'")));
  EXPECT_THAT(Diff(good, bad, "--drift=200"), HasSubstr("  c  first at Add -> 'c'"));
  EXPECT_THAT(work_.Run("assay diff old new --drift=1").err, HasSubstr("--drift must be"));
}

TEST_F(AccuracyTest, DiffPassesOverTheLastBits) {
  const auto drifts = [&](const Accuracy& before, const Accuracy& now, const char* dtype) {
    return Diff(Judged("c", {before}, dtype), Judged("c", {now}, dtype)).starts_with("less");
  };
  EXPECT_FALSE(drifts(Output("y", 0), Output("y", 2.4e-7), "float32"));
  EXPECT_TRUE(drifts(Output("y", 0), Output("y", 2.4e-7), "float64"));
  EXPECT_FALSE(drifts(Output("y", 0), Output("y", 2e-3), "float16"));
  EXPECT_TRUE(drifts(Output("y", 0), Output("y", 2e-3), "float32"));
  // These are a float16 layer inside a float32 model, and a quantiser's tie.
  EXPECT_FALSE(drifts(Layer("t", 0, 1e-3), Layer("t", 9e-4, 1e-3), "float32"));
  EXPECT_FALSE(drifts(Layer("t", 0, 0), Layer("t", 0.05, 0), "float32"));
  Accuracy unlucky = Output("y", 1e-6);
  unlucky.worst_error = 1e-5;
  EXPECT_FALSE(drifts(Output("y", 1e-6), unlucky, "float32"));
  EXPECT_FALSE(drifts(Output("other", 0), Output("y", 1), "float32"));

  Result flipped = Judged("c", {Output("y", 0.05), Layer("t", 1e-7)});
  const Result before = Judged("c", {Output("y", 1e-7), Layer("t", 1e-7)});
  EXPECT_THAT(Diff(before, flipped), HasSubstr("less accurate"));
  flipped.facts.operators = {"QuantizeLinear"};
  EXPECT_THAT(Diff(before, flipped), Not(HasSubstr("less accurate")));
}

}  // namespace
}  // namespace assay
