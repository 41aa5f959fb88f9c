#include "assay/onnx/full_check.h"

#include <gtest/gtest.h>

#include <string>

#include "assay/base/error.h"
#include "assay/base/str_cat.h"

namespace assay {
namespace {

// The conditions stand between `first` and `last`, and the last of them gives `z`, a float[6].
bool Accepts(int conditions, const std::string& first, const std::string& last) {
  std::string text = R"(<ir_version: 9, opset_import: ["" : 19, "other" : 1]>
    g (float[6] x, bool c) => (float[2,3] y) <int64[2] right = {2, 3}, int64[2] wrong = {3, 2}> {
    v0 = Neg(x) )" + first;
  for (int i = 0; i < conditions; ++i) {
    text += StrCat(" v", i + 1, " = If(c) <then_branch = t () => (a) { a = Abs(v", i,
                   ") }, else_branch = e () => (b) { b = Neg(v", i, ") }>");
  }
  const Model model = Model::FromText(StrCat(text, " z = Neg(v", conditions, ") ", last, "}"));
  try {
    FullCheck(model);
    return true;
  } catch (const Error&) {
    return false;
  }
}

TEST(FullCheck, JudgesAGraphOfManySubgraphsAsItDoesOneOfFew) {
  const std::string branch = "y = If(c) <then_branch = t () => (a) { a = Neg(m) }, ";
  const struct {
    std::string first;
    std::string last;
    bool is_accepted;
  } examples[] = {
      {"", "y = Reshape(z, right)", true},
      {"", "y = Reshape(z, wrong)", false},
      {"", "y = Neg(z)", false},
      {"s = Constant<value_ints = [2, 3]>()", "y = Reshape(z, s)", true},
      {"s = Constant<value_ints = [3, 2]>()", "y = Reshape(z, s)", false},
      {"m = Reshape(x, right)", branch + "else_branch = e () => (b) { b = Abs(m) }>", true},
      {"m = Reshape(x, wrong)", branch + "else_branch = e () => (b) { b = Abs(m) }>", false},
      {"m = Reshape(x, right)",
       branch + "else_branch = e () => (b) <int64[1] v0 = {1}> { b = Abs(m) }>", false},
      {"n = Cast<to = 7>(x)", "w = Add(z, n) y = Reshape(z, right)", false},
      {"u = other.Op(x)", "w = Neg(u) y = Reshape(w, right)", true}};
  for (const auto& [first, last, is_accepted] : examples) {
    for (const int conditions : {1, 99, 100, 250})
      EXPECT_EQ(Accepts(conditions, first, last), is_accepted) << conditions << first << last;
  }
}

}  // namespace
}  // namespace assay
