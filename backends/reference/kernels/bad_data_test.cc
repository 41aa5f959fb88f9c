// Bad data ends in an error that names the node and the cause.
#include <gtest/gtest.h>

#include "assay/backends/reference/testing.h"

namespace assay::reference {
namespace {

TEST(BadData, IndexOutOfRange) {
  constexpr std::string_view kIndex = "float[2] x = {1, 2}, int64[1] i = {2}, float[1] u = {0}";
  ExpectOutcomes({
      {21, kIndex, "y = Gather(x, i)", "invalid: Gather -> 'y': index 2 is outside [-2, 1]"},
      {21, "float[1,1] a = {1}, float[2,1] c = {1, 2}", "y = Gemm<beta=0.0>(a, a, c)",
       "invalid: Gemm -> 'y': float32[2,1] does not broadcast to [1,1]"},
      {21, kIndex, "y = GatherND(x, i)", "invalid: GatherND -> 'y': index 2 is outside [-2, 1]"},
      {21, kIndex, "y = ScatterElements(x, i, u)",
       "invalid: ScatterElements -> 'y': index 2 is outside [-2, 1]"},
      {21, kIndex, "y = ReduceSum(x, i)", "invalid: ReduceSum -> 'y': axis 2 is outside [-1, 0]"},
      {21, kIndex, "y, j = TopK(u, i)", "invalid: TopK -> 'y': k is 2 but the axis has 1 elements"},
      {21, kIndex, "s = SequenceConstruct(x) y = SequenceAt(s, i)",
       "invalid: SequenceAt -> 'y': position 2 is outside [-1, 0]"},
      {21, "float[1,1,1] x = {1}, int64[1,1,1] i = {2}", "y = MaxUnpool<kernel_shape=[2]>(x, i)",
       "invalid: MaxUnpool -> 'y': index 2 is outside [1,1,2]"},
  });
}

TEST(BadData, IntegerDivisionByZero) {
  constexpr std::string_view kZero = "int32 m = {-1}, int32 zero = {0}";
  ExpectOutcomes({
      {21, kZero, "y = Div(m, zero)", "invalid: Div -> 'y': integer division by zero"},
      {21, kZero, "y = Mod(m, zero)", "invalid: Mod -> 'y': integer division by zero"},
      {21, kZero, "y = Pow(zero, m)", "invalid: Pow -> 'y': integer division by zero"},
      {21, kZero, "y = Range(m, m, zero)", "invalid: Range -> 'y': delta is zero"},
  });
}

TEST(BadData, ShapesAndTypesThatDoNotFit) {
  constexpr std::string_view kOdd =
      "float[2] a = {1, 2}, float[3] b = {1, 2, 3}, int64[2] s = {2, -1},"
      " int64[2] huge = {9223372036854775807, 1}";
  ExpectOutcomes({
      {21, kOdd, "y = Add(a, b)", "invalid: Add -> 'y': the shapes [2] and [3] do not broadcast"},
      {21, kOdd, "y = Add(a, s)", "invalid: Add -> 'y': the types float32 and int64 differ"},
      {21, kOdd, "y = Sqrt(s)", "invalid: Sqrt -> 'y': expected floating point, not int64[2]"},
      {21, kOdd, "y = MatMul(a, b)",
       "invalid: MatMul -> 'y': cannot multiply float32[1,2] by float32[3,1]"},
      {21, kOdd, "y = Reshape(b, s)", "invalid: Reshape -> 'y': cannot reshape [3] to [2,-1]"},
      {21, kOdd, "y, z = Split(b, s)",
       "invalid: Split -> 'y': cannot split 3 elements into [2,-1]"},
      {21, kOdd, "y = ConstantOfShape(s)",
       "invalid: ConstantOfShape -> 'y': the shape [2,-1] has a negative size"},
      {21, kOdd, "y = Pad(a, huge)",
       "invalid: Pad -> 'y': the size 2 + 9223372036854775807 is too large"},
      {21, R"(string x = {"ten"})", "y = Cast<to=1>(x)",
       "invalid: Cast -> 'y': 'ten' is not a number"},
  });
}

TEST(BadData, Attributes) {
  constexpr std::string_view kImage = "float[1,1,2] x = {1, 2}";
  ExpectOutcomes({
      {21, kImage, "y = Conv<strides=[0]>(x, x)",
       "invalid: Conv -> 'y': strides is out of range: [0]"},
      {21, kImage, "y = Conv<group=2>(x, x)",
       "invalid: Conv -> 'y': W [1,1,2] does not fit X [1,1,2] in 2 groups"},
      {21, kImage, "y = MaxPool<kernel_shape=[5]>(x)",
       "invalid: MaxPool -> 'y': the kernel [5] does not fit the image [2]"},
      {21, kImage, "y = Transpose<perm=[0, 1, 1]>(x)",
       "invalid: Transpose -> 'y': the axes [0,1,1] repeat one"},
      {21, kImage, R"(y = Gelu<approximate="fast">(x))",
       "invalid: Gelu -> 'y': approximate is 'fast' instead of one of none, tanh"},
  });
}

TEST(BadData, InsideASubgraphNamesBothNodes) {
  ExpectOutcomes({
      {21, "int64 n = {1}", R"(y = Loop<body = b (i, c) => (c, q) { q = Div(n, i) }>(n, ""))",
       "invalid: Loop -> 'y': Div -> 'q': integer division by zero"},
      {21, "", "e = Optional() y = OptionalGetElement(e)",
       "invalid: OptionalGetElement -> 'y': the optional is empty"},
  });
}

TEST(WhatIsLacking, IsUnsupported) {
  ExpectOutcomes({
      {21, "", "y = test.Magic()", "unsupported: operator test::Magic at opset 1"},
      {21, "uint8[1] x = {0}", "y = ImageDecoder(x)",
       "unsupported: ImageDecoder -> 'y': operator ImageDecoder at opset 21"},
  });
}

}  // namespace
}  // namespace assay::reference
