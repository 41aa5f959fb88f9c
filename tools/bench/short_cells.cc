// 10,000 short C++ cells. Each compiles and runs one node on `llvm_cpu`, and has the oracle judge
// it.
#include "assay/assay.h"

namespace assay {
namespace {

std::vector<std::string> Sizes() {
  std::vector<std::string> sizes;
  for (int size = 1; size <= 1250; ++size) sizes.push_back(std::to_string(size + 15));
  return sizes;
}

const bool kSize = DefineAxis({.name = "size", .defaults = Sizes()});
const bool kOp = DefineAxis(
    {.name = "op", .defaults = {"Abs", "Elu", "Erf", "Exp", "Neg", "Relu", "Sigmoid", "Tanh"}});

ASSAY_TEST(Short, Unary, Axes({"backend", "level", "op", "size"}), Only("level", "O0")) {
  const Graph graph = FakeNode(CurrentMode("op"), {F32({std::stoi(CurrentMode("size"))})});
  EXPECT_THAT(BuildAndRun(graph), MatchesReference());
}

}  // namespace
}  // namespace assay
