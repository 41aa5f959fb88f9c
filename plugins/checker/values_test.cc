#include "assay/checker/values.h"

#include <cmath>
#include <limits>

#include "assay/base/expect_error.h"
#include "assay/ir/writer.h"

namespace assay {
namespace {

using ::testing::HasSubstr;
using enum DType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Tensor Floats(const std::vector<double>& numbers, DType dtype = kFloat32) {
  return Tensor::FromDoubles(dtype, {std::ssize(numbers)}, numbers);
}

// The reference backend has no operator Opaque, so a fixed tolerance judges it.
Evidence About(const Value& expected, const Value& actual, const std::string& op = "Opaque") {
  GraphWriter g;
  g.Output(g.Op(op, {g.Input("x", {})}));
  return {g.graph(), {expected}, {actual}, {{expected}}};
}

// "pass", or why not.
std::string Judge(const Evidence& evidence, const Options& options = {}) {
  const Verdict verdict = CheckValues(evidence, options);
  if (verdict.kind == Verdict::kPass) return "pass";
  return (verdict.kind == Verdict::kFail ? "fail: " : "inconclusive: ") + verdict.message;
}

std::string Judge(const Value& expected, const Value& actual) {
  return Judge(About(expected, actual));
}

TEST(Values, ShowsTheWorstElementsFirst) {
  EXPECT_EQ(
      Judge(Floats({1, 2, 3, 4}).Reshaped({2, 2}), Floats({1, 2.5, 3, -4}).Reshaped({2, 2})),
      R"(fail: output 'Opaque': 2 of 4 elements are wrong, the worst at [1,1]: expected 4, actual -4
  index  expected  actual  off by  allowed
  [1,1]  4         -4      8       0.004
  [0,1]  2         2.5     0.5     0.002
float32[2,2], compared with rtol 0.001 and atol 1e-07 (judged by the stored outputs))");
}

TEST(Values, UsesTheCasesToleranceOrElseOnnxs) {
  EXPECT_EQ(Judge(Floats({1000, 0}), Floats({1000.9, 9e-8})), "pass");
  EXPECT_THAT(Judge(Floats({1000}), Floats({1001.1})), HasSubstr("fail"));
  EXPECT_THAT(Judge(Floats({0}), Floats({2e-7})), HasSubstr("fail"));
  Evidence evidence = About(Floats({1}), Floats({1.05}));
  evidence.tolerance = {0.1, 0};
  EXPECT_EQ(Judge(evidence), "pass");
  EXPECT_THAT(Judge(evidence, {{{"rtol", "0.01"}}}), HasSubstr("rtol 0.01 and atol 0"));
  EXPECT_ERROR(Judge(evidence, {{{"atol", "nan"}}}), kInvalidInput,
               "atol must be a number, 0 or more");
}

TEST(Values, SpecialValuesAgreeOnlyWithThemselves) {
  const std::vector<double> specials = {std::nan(""), kInfinity, -kInfinity, 3e38, 0};
  for (size_t i = 0; i < specials.size(); ++i) {
    for (size_t j = 0; j < specials.size(); ++j) {
      EXPECT_EQ(Judge(Floats({specials[i], 1}), Floats({specials[j], 1.0001})) == "pass", i == j)
          << i << " " << j;
    }
  }
  EXPECT_EQ(Judge(Floats({0.0, std::nan("")}), Floats({-0.0, -std::nan("")})), "pass");
}

TEST(Values, IntegersAndStringsAreExact) {
  EXPECT_THAT(Judge(Tensor::FromInts(kInt64, {1}, {INT64_MAX}),
                    Tensor::FromInts(kInt64, {1}, {INT64_MAX - 1})),
              HasSubstr("expected 9223372036854775807, actual 9223372036854775806"));
  EXPECT_THAT(Judge(Tensor::FromStrings({2}, {"a", "b"}), Tensor::FromStrings({2}, {"a", "B"})),
              HasSubstr(R"(at [1]: expected "b", actual "B")"));
}

TEST(Values, ComplexNumbersCompareByParts) {
  Tensor actual(kComplex64, {2});
  static_cast<float*>(actual.mutable_data())[3] = 1;
  EXPECT_THAT(Judge(Tensor(kComplex64, {2}), actual), HasSubstr("at [1,1]: expected 0, actual 1"));
}

TEST(Values, StructureMustBeTheSame) {
  const Tensor one = Floats({1});
  EXPECT_THAT(Judge(one, one.Reshaped({})),
              HasSubstr("wrong shape: expected float32[1], actual float32[]"));
  EXPECT_THAT(Judge(one, Floats({1}, kFloat64)), HasSubstr("wrong element type"));
  EXPECT_THAT(Judge(one, Value()), HasSubstr("expected float32[1], actual none"));
  EXPECT_THAT(Judge(TensorList{one, one}, TensorList{one}),
              HasSubstr("expected a sequence of 2, actual a sequence of 1"));
  EXPECT_THAT(Judge(TensorList{one, one}, TensorList{one, Floats({2})}),
              HasSubstr("item 1: 1 of 1 elements is wrong"));
  EXPECT_EQ(Judge(Value(), Value()), "pass");
  Evidence evidence = About(one, one);
  evidence.actual.clear();
  EXPECT_EQ(Judge(evidence), "fail: expected 1 output, actual 0");
}

TEST(Values, WhatCannotBeJudgedNeverPasses) {
  EXPECT_EQ(Judge(About(Floats({1}), Floats({1}), "Bernoulli")),
            "inconclusive: output 'Bernoulli' depends on the random draws of Bernoulli");
  Evidence evidence = About(Floats({1}), Floats({1}));
  evidence.expected.reset();
  EXPECT_EQ(Judge(evidence), "inconclusive: there are no outputs to compare with");
  Graph typed = evidence.model.graph();
  typed.types["Opaque"] = {kInt8};
  evidence.model = typed;
  EXPECT_THAT(Judge(evidence),
              HasSubstr("fail: output 'Opaque': declared as int8[*], actual float32[1]"));
}

TEST(Values, SaysWhenOnlyOnnxLeavesTheAnswerOpen) {
  Evidence evidence = About(Floats({1, 2}), Floats({1, 3}), "Bernoulli");
  EXPECT_EQ(CheckValues(evidence, {}).openness, Verdict::kRandom);

  evidence = About(Floats({1, 2}), Floats({1, 3}));
  evidence.from_oracle = true;
  const auto openness = [&](const std::vector<Value>& rounded) {
    evidence.run_rounded = [=](int, const std::string&) { return rounded; };
    const Verdict verdict = CheckValues(evidence, {});
    EXPECT_EQ(verdict.kind, Verdict::kInconclusive);
    return verdict.openness;
  };
  // A second set of outputs is a guess at an unspecified result. One alone only widens the bound.
  EXPECT_EQ(openness({Floats({1, 2}), Floats({1, 7})}), Verdict::kUnspecified);
  EXPECT_EQ(openness({Floats({1, 7})}), Verdict::kNotOpen);
  evidence.expected.reset();
  EXPECT_EQ(openness({}), Verdict::kNotOpen);
}

TEST(Values, SaysWhomTheOracleAgreesWithWhenAToleranceFailsTheCell) {
  const auto judge = [](double stored, double exact, double actual) {
    Evidence evidence = About(Floats({5, -5, stored}), Floats({5, -5, actual}));
    evidence.second_opinion = {{Floats({5, -5, exact})}};
    return Judge(evidence, {{{"atol", "1e-7"}}});
  };
  EXPECT_THAT(judge(2e-7, 0, 4e-7), HasSubstr("agrees with neither"));
  EXPECT_THAT(judge(2e-7, 0, 0), HasSubstr("suspect the stored outputs"));
  EXPECT_THAT(judge(0, 0, 2e-7), HasSubstr("agrees with the stored outputs"));
}

TEST(Values, StoredOutputsAndTheBackendMayBothBeOffByRounding) {
  const auto judge = [](double stored, double actual, const Options& options = {}) {
    // The exact sum is about 0.5, and the order of the terms can move it by a few ten-thousandths.
    Evidence evidence = About(Floats({stored}), Floats({actual}), "ReduceSum");
    evidence.inputs = {Floats({3000.1, 0.5001, -3000.1})};
    return Judge(evidence, options);
  };
  EXPECT_EQ(judge(0.5004, 0.4998), "pass");
  EXPECT_THAT(judge(0.5004, 0.4998, {{{"rtol", "1e-3"}}}), HasSubstr("fail"));
  EXPECT_THAT(judge(0.5003, 0.51), HasSubstr("the oracle agrees with the stored outputs"));
  EXPECT_THAT(judge(0.6, 0.5), HasSubstr("suspect the stored outputs"));
  EXPECT_THAT(judge(0.6, 0.7), HasSubstr("agrees with neither"));
  EXPECT_EQ(judge(0.6, 0.6), "pass");
}

TEST(Values, StoredOutputsHideNoErrorWithinOnnxsDefaultTolerance) {
  Evidence evidence = About(Floats({2, 3}), Floats({2, 3.001}), "Sqrt");
  evidence.inputs = {Floats({4, 9})};
  EXPECT_THAT(Judge(evidence), HasSubstr("fail"));
  evidence.tolerance = Tolerance();
  EXPECT_EQ(Judge(evidence), "pass");
}

TEST(Values, GivesFiguresWithAPass) {
  Evidence evidence = About(Floats({3, 4}), Floats({3, 4.002}));
  const Verdict verdict = CheckValues(evidence, {});
  ASSERT_EQ(verdict.kind, Verdict::kPass);
  const Accuracy& figures = verdict.accuracy.at(0);
  EXPECT_NEAR(figures.worst_error, 5e-4, 1e-7);
  EXPECT_NEAR(figures.signal_to_noise, 67.96, 0.01);
  EXPECT_NEAR(figures.cosine, 1 - 2.88e-8, 1e-10);
  EXPECT_NEAR(figures.bound, 1e-3, 1e-7);
}

TEST(Values, TheOracleAllowsForCancellationButOneHugeElementExcusesNothing) {
  const auto by_oracle = [](const std::vector<double>& expected,
                            const std::vector<double>& actual) {
    Evidence evidence = About(Floats(expected), Floats(actual));
    evidence.from_oracle = true;
    return Judge(evidence);
  };
  EXPECT_EQ(by_oracle({3, -2, 1e-6}, {3, -2, 2e-6}), "pass");
  EXPECT_THAT(by_oracle({3, -2, 1e-6}, {3, -2, 1e-4}), HasSubstr("judged by the oracle"));
  EXPECT_THAT(by_oracle({1e30, 1}, {1e30, 1.01}), HasSubstr("fail"));
}

}  // namespace
}  // namespace assay
