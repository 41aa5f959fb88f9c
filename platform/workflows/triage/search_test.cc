#include <gmock/gmock.h>

#include <algorithm>

#include "assay/workflows/triage/blame.h"
#include "assay/workflows/triage/reduce.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

bool Has(const PassSet& set, const char* pass) { return std::ranges::count(set, pass) > 0; }

TEST(Blame, FindsEachMinimalSetWithTheSmallestAndLatestFirst) {
  const auto fixes = [](const PassSet& without) {
    return Has(without, "a") || Has(without, "c") || (Has(without, "b") && Has(without, "e"));
  };
  for (const int threads : {1, 4}) {
    EXPECT_THAT(FindFixingPasses({"a", "b", "c", "d", "e"}, false, fixes, threads),
                ElementsAre(PassSet{"c"}, PassSet{"a"}, PassSet{"b", "e"}));
  }
}

TEST(Blame, TriesEachPassAloneOnlyIfALowerLevelPasses) {
  const auto fixes = [](const PassSet& without) { return without == PassSet{"b"}; };
  EXPECT_THAT(FindFixingPasses({"a", "b", "c"}, false, fixes), IsEmpty());
  EXPECT_THAT(FindFixingPasses({"a", "b", "c"}, true, fixes), ElementsAre(PassSet{"b"}));
}

// Every node copies its input. The bug needs an "Exp" somewhere before a "Neg", and a data set of
// three elements or more that follows one that starts with 7.
struct PatternChecker : BugChecker {
  std::optional<ValueSets> Evaluate(const Graph& graph, const ValueSets& inputs) override {
    ValueSets outputs;
    for (const std::vector<Value>& set : inputs) outputs.emplace_back(graph.outputs.size(), set[0]);
    return outputs;
  }

  Accept Check(const Graph& graph, const ValueSets& inputs) override {
    const auto exp = std::ranges::find(graph.nodes, "Exp", &Node::op);
    const auto seven = std::ranges::find(
        inputs, 7, [](const std::vector<Value>& set) { return set[0].tensor().GetInt(0); });
    const auto is_long = [](const std::vector<Value>& set) { return set[0].tensor().size() >= 3; };
    if (graph.inputs.size() > 1 || seven == inputs.end() ||
        std::none_of(seven + 1, inputs.end(), is_long) ||
        std::ranges::count(exp, graph.nodes.end(), "Neg", &Node::op) == 0)
      return nullptr;
    return [this, nodes = graph.nodes.size()] { accepted_nodes = nodes; };
  }

  size_t accepted_nodes = 0;
};

TEST(Reducer, FindsTheSameMinimalCaseOnAnyNumberOfThreads) {
  Graph graph{.inputs = {"v0"}, .outputs = {"v40"}};
  graph.types["v0"] = graph.types["v40"] = {DType::kFloat32, Shape{"n"}};
  for (int i = 0; i < 40; ++i) {
    graph.nodes.push_back({.op = i == 11   ? "Exp"
                                 : i == 14 ? "Neg"
                                           : "Abs",
                           .inputs = {"v" + std::to_string(i)},
                           .outputs = {"v" + std::to_string(i + 1)},
                           .attributes = {{"needless", int64_t{1}}}});
  }
  const auto filled = [](int64_t size, double number) {
    return Tensor::FromDoubles(DType::kFloat32, {size}, std::vector<double>(size, number));
  };
  for (const int threads : {1, 4}) {
    PatternChecker checker;
    Reducer reducer(
        CandidateOf(graph, {{filled(2, 1)}, {filled(9, 7)}, {filled(1, 1)}, {filled(20, 2.25)}}),
        checker, threads);
    reducer.DropDataSets();
    ASSERT_TRUE(FindValues(reducer.best(), checker));
    reducer.Cut();
    EXPECT_EQ(reducer.best().graph.nodes.back().outputs[0], "v15");
    reducer.Rewire();
    reducer.Simplify();
    ASSERT_EQ(reducer.best().graph.nodes.size(), 2);
    EXPECT_EQ(checker.accepted_nodes, 2);
    EXPECT_THAT(reducer.best().graph.nodes[0].attributes, IsEmpty());
    EXPECT_EQ(reducer.best().inputs(), (ValueSets{{filled(1, 7)}, {filled(3, 2)}}));
  }
}

TEST(Reducer, PrefersTheShortestSequenceToAMinimalOne) {
  // The bug needs the data sets 0, 1 and 2, or else 1 and 6.
  struct SequenceChecker : PatternChecker {
    Accept Check(const Graph&, const ValueSets& inputs) override {
      int present = 0;
      for (const std::vector<Value>& set : inputs) present |= 1 << set[0].tensor().GetInt(0);
      if ((present & 0b111) != 0b111 && (present & 0b1000010) != 0b1000010) return nullptr;
      return [] {};
    }
  } checker;
  ValueSets sets;
  for (int64_t i = 0; i < 8; ++i) sets.push_back({Tensor::FromInts(DType::kInt64, {}, {i})});
  Reducer reducer(CandidateOf({.inputs = {"x"}}, sets), checker);
  reducer.DropDataSets();
  EXPECT_EQ(reducer.best().inputs(), (ValueSets{sets[1], sets[6]}));
}

TEST(Reducer, StartsAtANodeThatIsKnownToGoWrong) {
  struct CountingChecker : PatternChecker {
    Accept Check(const Graph& graph, const ValueSets& inputs) override {
      sizes.push_back(graph.nodes.size());
      return PatternChecker::Check(graph, inputs);
    }
    std::vector<size_t> sizes;
  } checker;
  Graph graph{.inputs = {"v0"}, .outputs = {"v400"}};
  for (int i = 0; i < 400; ++i) {
    graph.nodes.push_back({.op = i == 300   ? "Exp"
                                 : i == 302 ? "Neg"
                                            : "Abs",
                           .inputs = {"v" + std::to_string(i)},
                           .outputs = {"v" + std::to_string(i + 1)}});
  }
  const Tensor sevens = Tensor::FromDoubles(DType::kFloat32, {3}, {7, 7, 7});
  Reducer reducer(CandidateOf(graph, {{sevens}, {sevens}}), checker);
  ASSERT_TRUE(FindValues(reducer.best(), checker));
  EXPECT_FALSE(reducer.CutAt(301));
  EXPECT_EQ(reducer.best().graph.nodes.size(), 400);

  checker.sizes.clear();
  ASSERT_TRUE(reducer.CutAt(*NodeGiving(graph, "v303")));
  EXPECT_EQ(reducer.best().graph.nodes.size(), 3);
  EXPECT_EQ(reducer.best().graph.outputs, std::vector<std::string>{"v303"});
  EXPECT_EQ(checker.sizes.front(), 1);
  EXPECT_LT(checker.sizes.size(), 20);
}

}  // namespace
}  // namespace assay
