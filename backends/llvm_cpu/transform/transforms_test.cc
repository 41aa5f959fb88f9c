// No level may change a bit of any result.
#include <algorithm>

#include "assay/backends/llvm_cpu/testing.h"
#include "assay/base/random.h"
#include "assay/ir/writer.h"

namespace assay::llvm_cpu {
namespace {

// A chain of random operators on a matrix.
class Chain {
 public:
  Chain(uint64_t seed, DType dtype)
      : rng_(seed), dtype_(dtype), rows_(rng_.Int(1, 6)), columns_(rng_.Int(1, 21)) {
    value_ = Input({rows_, columns_});
    for (int i = 0; i < 8; ++i) Grow();
    builder_.Output(value_);
  }

  const Graph& graph() const { return builder_.graph(); }
  const Values& inputs() const { return inputs_; }

 private:
  std::string Input(const Dims& dims) {
    Tensor tensor(dtype_, dims);
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, rng_.Uniform(-2, 2));
    inputs_.emplace_back(tensor);
    return builder_.Input(StrCat("x", inputs_.size()), Type::Of(tensor));
  }

  std::string List(const Dims& numbers) {
    return builder_.Constant(Ints({std::ssize(numbers)}, numbers));
  }

  void Then(const std::string& op, std::vector<std::string> others = {},
            const Attributes& attributes = {}) {
    others.insert(others.begin(), value_);
    value_ = builder_.Op(op, others, attributes);
  }

  void Grow() {
    const int64_t width = rng_.Int(1, 21);
    switch (rng_.Int(0, 8)) {
      case 0:
        std::swap(rows_, columns_);
        return Then("Transpose");
      case 1:
        std::swap(rows_, columns_);
        return Then("Reshape", {List({rows_, columns_})});
      case 2:
        return Then("Add", {Input({rows_, 1})});
      case 3:
        return Then("Mul", {builder_.Op("Relu", {value_})});
      case 4:
        return Then("MatMul", {Input({std::exchange(columns_, width), width})});
      case 5:
        columns_ = (columns_ + 1) / 2;
        return Then("Slice", {List({-1}), List({-1000}), List({1}), List({-2})});
      case 6:
        columns_ += 3;
        return Then("Pad", {List({0, 1, 0, 2})}, {{"mode", "wrap"}});
      case 7:
        return Then("Sub", {builder_.Op("ReduceMax", {value_, List({width % 2})})});
      default:
        Then("Unsqueeze", {List({0})});
        Then("MaxPool", {},
             {{"kernel_shape", Dims{2}}, {"strides", Dims{2}}, {"pads", Dims{1, 0}}});
        columns_ = (columns_ + 1) / 2;
        return Then("Squeeze", {List({0})});
    }
  }

  Rng rng_;
  DType dtype_;
  int64_t rows_;
  int64_t columns_;
  GraphWriter builder_;
  Values inputs_;
  std::string value_;
};

TEST(Transforms, PreserveEveryBit) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    const Chain chain(seed, seed % 5 == 0 ? DType::kFloat64 : DType::kFloat32);
    RunAtAllLevels(chain.graph(), chain.inputs());
  }
}

TEST(Transforms, FusionKeepsTheRoundingOfNarrowTypes) {
  const Graph graph = Parse(
      "(float16[1] x, float16[1] big) => (float16[1] y) { s = Add(x, big)  y = Sub(s, big) }");
  const auto half = [](double number) {
    return Tensor::FromDoubles(DType::kFloat16, {1}, {number});
  };
  EXPECT_EQ(RunAtAllLevels(graph, {half(1), half(2048)}), Values{half(0)});
}

}  // namespace
}  // namespace assay::llvm_cpu
