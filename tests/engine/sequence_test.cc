// Many runs of one compiled model, and what triage may do to a model.
#include <algorithm>
#include <filesystem>
#include <set>

#include "assay/cases/case_data.h"
#include "assay/tests/triage/fixture.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class DynamicFixture : public TriageFixture {
 protected:
  void SetUp() override {
    here_.AddModel("sine", "g (float[b,n] x) => (float[b,n] y) { a = Abs(x) y = Sin(a) }");
    here_.AddModel("decoder", R"(
      g (int64[b,new] ids, int64[b,all] mask, int64[b,new] positions, float[b,old] past)
          => (float[b,1] y, float[b,all] present) <int64[1] one = {1}> {
        sum = Add(ids, positions) angles = Cast<to = 1>(sum) fresh = Cos(angles)
        present = Concat<axis = 1>(past, fresh)
        weights = Cast<to = 1>(mask) seen = Mul(present, weights) y = ReduceSum(seen, one) })");
  }

  Finished Dynamic(const std::string& words, const std::string& options = "") const {
    std::filesystem::remove(here_ / "runs.txt");
    return here_.Run(StrCat("assay ", words, " --jobs=1 --opt=1 --backends=dynamic", options,
                            " --plugins=", ShellQuote(DataPath("tests/engine/sequence.so"))));
  }
  // The backend notes a C for each compiling, and an r for each run, or a T if it has the table.
  std::string Calls() const { return ReadFile(here_ / "runs.txt"); }
  Result OnlyResult() const { return here_.Results().begin()->second; }
  Case Load(const std::string& folder) const {
    const std::string path = here_ / ("assay-out/" + folder + "/model.onnx");
    return LoadCase({.name = "case", .model_path = path, .owns_folder = true});
  }
  std::vector<Dims> SavedShapes() const {
    std::vector<Dims> shapes;
    for (const DataSet& set : Load(OnlyResult().folder).data_sets)
      shapes.push_back(set.inputs[0]->tensor().dims());
    return shapes;
  }
};

using Sizes = DynamicFixture;

TEST_F(Sizes, AllRunOnOneCompiledModel) {
  const Finished run = Dynamic("run sine.onnxtxt --sizes=b=2,3:n=2..4");
  EXPECT_EQ(run.status.code, 0) << run.out << run.err;
  EXPECT_EQ(Calls(), "Crrrrrrr");
}

TEST_F(Sizes, FindAStalePlanThatAnAxisMisses) {
  EXPECT_EQ(Dynamic("run sine.onnxtxt --axes=dim.n=2..9", ":fault=stale_plan").status.code, 0);
  const std::string words = "run sine.onnxtxt --sizes=n=2..9 --axes=dim.b=2";
  ASSERT_EQ(Dynamic(words, ":fault=stale_plan").status.code, 1);
  const Result result = OnlyResult();
  EXPECT_THAT(result.message, HasSubstr(" has b=2, n="));
  const std::vector<Dims> shapes = SavedShapes();
  ASSERT_EQ(shapes.size(), 9);
  EXPECT_EQ(std::set(shapes.begin(), shapes.end()).size(), 8);
  EXPECT_EQ(shapes.back(), shapes.front());
  EXPECT_EQ(here_.Run(result.rerun).status.code, 1);
  EXPECT_EQ(CauseOf(here_.Results("assay-out/rerun").begin()->second), CauseOf(result));

  Dynamic(words + " --seed=1", ":fault=stale_plan");
  EXPECT_NE(SavedShapes(), shapes);
}

TEST_F(Sizes, AreTriagedToTheShortestSequence) {
  ASSERT_EQ(Dynamic("triage sine.onnxtxt --sizes=n=2..9", ":fault=stale_plan:at=Sin").status.code,
            0);
  EXPECT_EQ(TriageIn()["data_sets"], 2);
  EXPECT_THAT(TriageIn()["operators"], ElementsAre("Sin"));
  EXPECT_EQ(Rerun().status.code, 1);
  EXPECT_EQ(here_.Statuses("assay-out/rerun").begin()->second, "fail");
}

TEST_F(Sizes, GiveAShapeThatComesAgainAnotherMask) {
  here_.AddModel(
      "masked",
      "g (float[n] x, float[4] mask) => (float[4] z, float[n] y) { z = Neg(mask) y = Sin(x) }");
  Dynamic("run masked.onnxtxt --inputs='mask:value=1 1 0 0' --out=first", ":fault=drift");
  Dynamic("run first/failures/* --sizes=n=2,3", ":fault=drift");
  const std::vector<DataSet> sets = Load(OnlyResult().folder).data_sets;
  EXPECT_THAT(sets.front().inputs[1]->tensor().ToInts(), ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(sets.back().inputs[1]->tensor().ToInts(), ElementsAre(1, 1, 1, 1));
}

using Steps = DynamicFixture;

TEST_F(Steps, GoOnFromThePromptAndFindAStaleCache) {
  const std::string words =
      "run decoder.onnxtxt --steps=3 --axes=dim.old=0:dim.new=4:dim.all=4 "
      "--inputs='positions:value=0 1 2 3,mask:value=0 1 1 1'";
  const Finished right = Dynamic(words + " --checkers=values,repeatable,inputs-unchanged");
  EXPECT_EQ(right.status.code, 0) << right.out << right.err;

  ASSERT_EQ(Dynamic(words, ":fault=stale_cache").status.code, 1);
  const Result result = OnlyResult();
  EXPECT_THAT(result.message,
              AllOf(HasSubstr("test_data_set_2: "), HasSubstr("all=6, b=3, new=1, old=5")));
  const std::vector<DataSet> sets = Load(result.folder).data_sets;
  ASSERT_EQ(sets.size(), 4);
  EXPECT_EQ(sets[2].inputs[1]->tensor().ToInts(),
            (Dims{0, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1}));
  EXPECT_THAT(sets[2].inputs[2]->tensor().ToInts(), ElementsAre(5, 5, 5));
  // The saved case has the wrong cache that the backend gave itself, and yet suits a right one.
  EXPECT_EQ(sets[3].inputs[3]->tensor().GetDouble(2 * 6 + 4), 0);
  EXPECT_EQ(sets[3].fed.size(), 1);
  EXPECT_EQ(here_.Run(result.rerun).status.code, 1);
  const std::string saved = "run --out=again assay-out/" + result.folder;
  EXPECT_EQ(Dynamic(saved, ":fault=stale_cache").status.code, 1);
  EXPECT_EQ(CauseOf(here_.Results("again").begin()->second), CauseOf(result));
  EXPECT_EQ(Dynamic(saved).status.code, 0);
}

// After eight steps the backend's state is 9% from the oracle's, but no step is more than 1% off.
TEST_F(Steps, AreJudgedOnTheBackendsOwnOutputs) {
  here_.AddModel("state", "g (float[4] h) => (float[4] next) { next = Neg(h) }");
  const std::string words = "run state.onnxtxt --steps=8 --feeds=h=next --rtol=";
  const Finished run = Dynamic(words + "0.015", ":fault=drift");
  EXPECT_EQ(run.status.code, 0) << run.out << run.err;
  EXPECT_THAT(Calls(), ::testing::EndsWith("Crrrrrrrrr"));
  EXPECT_EQ(Dynamic(words + "0.005", ":fault=drift").status.code, 1);
}

// The cache has room for six tokens, and the mask says how many it holds.
constexpr char kFixedCache[] = R"(
  g (int64[1,new] ids, int64[1,all] mask, float[6] past) => (float y, float[6] present)
      <int64 zero = {0}, int64 one = {1}, int64[1] flat = {-1}> {
    total = Size(mask) count = Size(ids) used = Sub(total, count) places = Range(used, total, one)
    row = Reshape(ids, flat) angles = Cast<to = 1>(row) fresh = Cos(angles)
    present = ScatterElements(past, places, fresh)
    held = Range(zero, total, one) seen = Gather(present, held) y = ReduceSum<keepdims = 0>(seen) })";

TEST_F(Steps, GoOnInACacheOfAFixedSize) {
  here_.AddModel("fixed", kFixedCache);
  Dynamic("run fixed.onnxtxt --steps=2 --axes=dim.new=3:dim.all=3 --inputs=mask:value=1",
          ":fault=drift");
  const std::vector<DataSet> sets = Load(OnlyResult().folder).data_sets;
  ASSERT_EQ(sets.size(), 3);
  EXPECT_EQ(sets[2].inputs[0]->tensor().dims(), (Dims{1, 1}));
  EXPECT_EQ(sets[2].inputs[1]->tensor().dims(), (Dims{1, 5}));
}

TEST_F(Steps, ThatIgnoreTheirCacheProveNothing) {
  here_.AddModel("idle",
                 "g (float[4] x, float[4] past) => (float[4] present) { present = Sin(x) }");
  Dynamic("run idle.onnxtxt --steps=2");
  EXPECT_EQ(OnlyResult().status, Status::kInconclusive);
}

TEST_F(Steps, ShowTheirLayersAfterAnEarlierRunToo) {
  Dynamic("run decoder.onnxtxt --steps=2", ":fault=stale_cache");
  EXPECT_EQ(OnlyResult().wrong_value, "present");
}

TEST_F(Steps, EndAtACacheOfTheWrongShape) {
  Dynamic("run decoder.onnxtxt --steps=3", ":fault=flat_cache");
  EXPECT_EQ(OnlyResult().status, Status::kFail);
  EXPECT_THAT(OnlyResult().message, HasSubstr("test_data_set_0: output 'present'"));
}

TEST_F(Steps, AreTriagedToTheShortestSequence) {
  const Finished triage =
      Dynamic("triage decoder.onnxtxt --steps=8 --sizes=old=0", ":fault=stale_cache:at=Concat");
  ASSERT_EQ(triage.status.code, 0) << triage.out << triage.err;
  EXPECT_EQ(TriageIn()["data_sets"], 2);
  EXPECT_THAT(TriageIn()["operators"], ElementsAre("Concat"));
  EXPECT_EQ(Rerun().status.code, 1);
  EXPECT_EQ(here_.Statuses("assay-out/rerun").begin()->second, "fail");
}

TEST_F(Steps, MistakesAreNamed) {
  for (const auto& [words, message] : {std::pair("--sizes=n", "'n' is not such as batch=1,8"),
                                       {"--sizes=n=4..2", "'4..2' is not a size"},
                                       {"--sizes=n=1..99:b=1..99", "more than 4096 combinations"},
                                       {"--sizes=m=1,2", "unknown dimension 'm'"},
                                       {"--feeds=x*=y", "both names must have one '*'"},
                                       {"--steps=1", "no output feeds an input"},
                                       {"--steps=1 --feeds=x=z", "unknown output 'z'"},
                                       {"--steps=5000 --feeds=x=y", "more than 4096 data sets"}}) {
    const Finished run = Dynamic(StrCat("run sine.onnxtxt ", words));
    EXPECT_NE(run.status.code, 0) << words;
    EXPECT_THAT(run.out + run.err, HasSubstr(message));
  }
  here_.Run("mkdir -p case/test_data_set_{0,1} && cp sine.onnxtxt case/model.onnxtxt");
  for (const auto& [json, message] :
       {std::pair(R"({"feeds": {"test_data_set_0": {"x": "y"}}})", "nothing can feed it"),
        {R"({"feeds": {"test_data_set_1": {"y": "x"}}})", "unknown input 'y'"},
        {R"({"feeds": ["x"]})", "write it as"},
        {R"({"Feeds": {}})", "unknown key 'Feeds'"}}) {
    WriteFile(here_ / "case/data.json", json);
    EXPECT_THAT(Dynamic("run case").out, HasSubstr(message));
  }
}

using Repeats = DynamicFixture;

TEST_F(Repeats, FollowTheJudgedRunAndTheWarmUp) {
  Dynamic("run sine.onnxtxt");
  EXPECT_EQ(Calls(), "Cr");
  EXPECT_EQ(OnlyResult().timing.repeats, 0);
  EXPECT_EQ(Dynamic("run sine.onnxtxt --repeats=5 --warmups=1").status.code, 0);
  EXPECT_EQ(Calls(), "Crrrrrrr");
  const Timing timing = OnlyResult().timing;
  EXPECT_EQ(timing.repeats, 5);
  EXPECT_GT(timing.fastest_seconds, 0);
  EXPECT_TRUE(std::ranges::is_sorted(
      std::vector{timing.fastest_seconds, timing.median_seconds, timing.slowest_seconds}));
}

using Reduction = DynamicFixture;

TEST_F(Reduction, LeavesALoopTheShapesThatItsBodyDeclares) {
  here_.AddModel("loop", R"(
    g (float[3,1] a, float[3,1] b) => (float[3,1] y) <bool c = {1}, int64 n = {2}> {
      y = Loop(n, c, a) <body = body (int64 i, bool k, float[3,1] s) => (bool k2, float[3,1] s2) {
        k2 = Identity(k) s2 = Add(s, b) }> })");
  ASSERT_EQ(Dynamic("triage loop.onnxtxt", ":fault=scale:at=Loop").status.code, 0);
  const Case reduced = Load("reduced");
  const Value ones = Tensor::FromDoubles(DType::kFloat32, {3, 1}, {1, 1, 1});
  EXPECT_THAT(reduced.data_sets[0].inputs, ElementsAre(ones));
}

TEST_F(Reduction, KeepsWhatOnnxRuntimeNeeds) {
  here_.AddModel("rnn",
                 "g (float[2,1,3] x, float[1,2,3] w, float[1,2,2] r) => (float[2,1,1,2] y) { y = "
                 "RNN<hidden_size = 2>(x, w, r) }");
  ASSERT_EQ(Dynamic("triage rnn.onnxtxt", ":fault=error:at=RNN").status.code, 0);
  EXPECT_EQ(here_.Run("assay run assay-out/reduced --backends=onnxruntime").status.code, 0);
}

TEST_F(Reduction, LeavesAnUnknownOperatorWhatItReads) {
  here_.AddModel("packed", R"(g (float[2,4] x) => (float[2,4] y) <uint8[2,2] w = {1, 2, 3, 4}> {
    a = Abs(x) p = my.Packed<K = 4>(a, w) y = Neg(p) })");
  const Finished triage =
      Dynamic("triage packed.onnxtxt --inputs=x:value=-3", ":fault=error:at=Packed");
  ASSERT_EQ(triage.status.code, 0) << triage.out << triage.err;
  const Case reduced = Load("reduced");
  const Graph& graph = reduced.model.graph();
  ASSERT_EQ(graph.nodes.size(), 1);
  EXPECT_EQ(graph.nodes[0].Get<int64_t>("K", 0), 4);
  EXPECT_EQ(graph.constants.at("w"), Tensor::FromInts(DType::kUint8, {2, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(reduced.data_sets[0].inputs[0]->tensor().ToDoubles(), std::vector(8, 3.0));
}

TEST_F(Reduction, OfALargeModelRunsItOnceMore) {
  std::string body = "e = Gather(table, ids) t0 = Add(e, x) ";
  for (int i = 1; i <= 40; ++i)
    body += StrCat("t", i, " = ", i == 38 ? "Atan" : "Sin", "(t", i - 1, ") ");
  WriteFile(here_ / "case/model.onnxtxt",
            ModelText("g (int64[2] ids, float[2,64] x) => (float[2,64] t40) "
                      R"(<float[131072,64] table = ["location": "table.bin"]> { )" +
                      body + "}"));
  WriteFile(here_ / "case/table.bin", std::string(32 << 20, '?'));
  ASSERT_EQ(Dynamic("run case --out=ran", ":fault=scale:at=Atan").status.code, 1);
  const auto runs_for_a_verdict = std::ranges::count(Calls(), 'T');
  ASSERT_GT(runs_for_a_verdict, 0);

  ASSERT_EQ(Dynamic("triage case", ":fault=scale:at=Atan").status.code, 0);
  EXPECT_EQ(std::ranges::count(Calls(), 'T'), runs_for_a_verdict + 1);
  EXPECT_EQ(TriageIn()["first_wrong_node"], "Atan -> 't38', node 40 of 42");
  EXPECT_THAT(TriageIn()["operators"], ElementsAre("Atan"));
  EXPECT_EQ(TriageIn()["nodes_before"], 42);
  EXPECT_EQ(TriageIn()["fails_at"], std::vector{1});
  EXPECT_THAT(TriageIn()["notes"].dump(), HasSubstr("The model is large"));
  EXPECT_EQ(Rerun().status.code, 1);
}

}  // namespace
}  // namespace assay
