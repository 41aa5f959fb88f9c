#include "assay/faker/random_inputs.h"

#include <set>

#include "assay/base/expect_error.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::Le;
using ::testing::Ne;

FakeRequest Request(const std::string& text, uint64_t seed = 1) {
  const Model model = Model::FromText(R"(<ir_version: 10, opset_import: ["": 21]>)" + text);
  return {model, std::vector<std::optional<Value>>(model.graph().inputs.size()), seed};
}

std::vector<Value> Fake(const std::string& text, uint64_t seed = 1) {
  return FakeRandomInputs(Request(text, seed), {});
}

TEST(RandomInputs, DependOnTheSeedAndTheNameAlone) {
  const std::vector<Value> values = Fake("g (float[8] a, float[8] b) => () {}");
  EXPECT_NE(values[0], values[1]);
  EXPECT_EQ(Fake("g (float[8] b) => () {}")[0], values[1]);
  EXPECT_NE(Fake("g (float[8] b) => () {}", 2)[0], values[1]);
}

TEST(RandomInputs, EveryTypeGetsVariedValues) {
  for (const DType dtype : AllDTypes()) {
    const Graph graph{.inputs = {"x"}, .types = {{"x", Type::Of(dtype, {64})}}};
    const Tensor tensor = FakeRandomInputs({graph, {std::nullopt}}, {}).at(0).tensor();
    EXPECT_EQ(Type::Of(tensor), graph.TypeOf("x"));
    std::set<std::string> seen;
    for (int i = 0; i < 64; ++i) seen.insert(ElementToString(tensor, i));
    EXPECT_GT(seen.size(), 1) << ToString(dtype);
    EXPECT_FALSE(seen.contains("nan")) << ToString(dtype);
  }
}

TEST(RandomInputs, EvenTwoNumbersHaveBothSigns) {
  for (uint64_t seed = 0; seed < 32; ++seed) {
    const Tensor pair = Fake("g (float[2] x) => () {}", seed)[0].tensor();
    EXPECT_LT(pair.GetDouble(0) * pair.GetDouble(1), 0);
  }
}

TEST(RandomInputs, ASymbolTakesItsSizeFromAGivenInput) {
  FakeRequest request = Request("g (float[n] given, float[n, m, ?] x, seq(int8[2]) s) => () {}");
  request.inputs[0] = Tensor(DType::kFloat32, {7});
  const std::vector<Value> values =
      FakeRandomInputs(request, {{{"size", "4"}, {"low", "5"}, {"high", "6"}}});
  EXPECT_THAT(values.at(0).tensor().dims(), ElementsAre(7, 4, 4));
  EXPECT_THAT(values[0].tensor().ToDoubles(), Each(AllOf(Ge(5), Le(6))));
  EXPECT_EQ(ToString(TypeOf(values.at(1))), "seq(int8[2])");
}

TEST(RandomInputs, SuitTheOperatorsThatReadThem) {
  const std::vector<Value> values = Fake(R"(
    g (int32[99] index, int32[99] divisor, float[99] logged, float[2, 4] table) => () {
      wide = Cast<to = 7>(index)  rows = Transpose(table)  a = Gather(rows, wide)
      b = Div(divisor, divisor)  c = Log(logged) })");
  const std::vector<int64_t> indices = values[0].tensor().ToInts();
  EXPECT_THAT(std::set(indices.begin(), indices.end()), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(values[1].tensor().ToInts(), Each(Ne(0)));
  EXPECT_THAT(values[2].tensor().ToDoubles(), Each(Ge(0.09)));
}

TEST(RandomInputs, SuitTheOperatorsInSubgraphs) {
  const std::vector<Value> values = Fake(R"(
    g (int64[99] index, int64[99] divisor, int64[3] table, bool c) => () {
      y = If(c) <then_branch = t () => (int64[99] a) { a = Gather(table, index) },
                 else_branch = e () => (int64[99] b) { b = Mod(divisor, divisor) }> })");
  const std::vector<int64_t> indices = values[0].tensor().ToInts();
  EXPECT_THAT(std::set(indices.begin(), indices.end()), ElementsAre(0, 1, 2));
  EXPECT_THAT(values[1].tensor().ToInts(), Each(Ne(0)));
}

TEST(RandomInputs, IndicesFitWhatTheHostInfersOfACustomOperator) {
  struct Knowing : Host {
    std::shared_ptr<const Operator> FindOperator(std::string_view name) override {
      const auto infer = [](const Graph&, Host&) {
        return std::vector{Type::Of(DType::kFloat32, {3})};
      };
      return name == "my::Three" ? std::make_shared<const Operator>(Operator{.infer = infer})
                                 : nullptr;
    }
  } host;
  FakeRequest request{Model::FromText(R"(<ir_version: 10, opset_import: ["": 21, "my": 1]>
    g (int64[99] index) => () { table = my.Three()  a = Gather(table, index) })"),
                      {std::nullopt}};
  request.host = &host;
  const std::vector<int64_t> indices = FakeRandomInputs(request, {}).at(0).tensor().ToInts();
  EXPECT_THAT(std::set(indices.begin(), indices.end()), ElementsAre(0, 1, 2));
}

TEST(RandomInputs, SequenceLengthsFitTheTimeAxis) {
  const std::vector<Value> values = Fake(R"(
    g (int32[99] lens, int64[99] reversed, float[3, 99, 1] x, float[99, 2] rows, float[1, 1, 1] w) => () {
      a = RNN<hidden_size = 1>(x, w, w, , lens)
      b = ReverseSequence<batch_axis = 0, time_axis = 1>(rows, reversed) })");
  const std::vector<int64_t> lens = values[0].tensor().ToInts();
  const std::vector<int64_t> reversed = values[1].tensor().ToInts();
  EXPECT_THAT(std::set(lens.begin(), lens.end()), ElementsAre(1, 2, 3));
  EXPECT_THAT(std::set(reversed.begin(), reversed.end()), ElementsAre(1, 2));
}

TEST(RandomInputs, AnOptionImpliesItsDistribution) {
  const auto first = [](const char* option) {
    return FakeRandomInputs(Request("g (float[1] x) => () {}"), {{{option, "50"}}})[0]
        .tensor()
        .GetDouble(0);
  };
  EXPECT_NEAR(first("mean"), 50, 6);
  EXPECT_EQ(first("value"), 50);
}

TEST(RandomInputs, SayWhatCannotBeFaked) {
  EXPECT_ERROR(Fake("g (float[] x) => () {}"), kUnsupported, "input 'x' is declared as float32[*]");
  EXPECT_ERROR(FakeRandomInputs(Request("g (float x) => () {}"), {{{"low", "2"}}}), kInvalidInput,
               "low, 2, is above high, 1");
  EXPECT_ERROR(FakeRandomInputs(Request("g () => () {}"), {{{"distribution", "norm"}}}),
               kInvalidInput, "did you mean 'normal'?");
}

}  // namespace
}  // namespace assay
