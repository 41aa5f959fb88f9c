#include "assay/ir/value.h"

#include <cmath>
#include <limits>

#include "assay/base/expect_error.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using enum DType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr DType kNarrowFloats[] = {kFloat16,    kBFloat16,       kFloat8E4M3FN, kFloat8E4M3FNUZ,
                                   kFloat8E5M2, kFloat8E5M2FNUZ, kFloat4E2M1};

TEST(FloatFormat, HasTheLimitsOfTheSpecification) {
  EXPECT_EQ(LargestFinite(kFloat16), 65504);
  EXPECT_EQ(LargestFinite(kFloat8E4M3FN), 448);
  EXPECT_EQ(LargestFinite(kFloat8E4M3FNUZ), 240);
  EXPECT_EQ(LargestFinite(kFloat8E5M2), 57344);
  EXPECT_EQ(LargestFinite(kFloat8E5M2FNUZ), 57344);
  EXPECT_EQ(LargestFinite(kFloat4E2M1), 6);
  EXPECT_EQ(LargestFinite(kFloat8E8M0), 0x1p127);
  EXPECT_EQ(DecodeFloat(kFloat16, 1), 0x1p-24);
  EXPECT_EQ(DecodeFloat(kFloat8E4M3FNUZ, 1), 0x1p-10);
  EXPECT_EQ(DecodeFloat(kBFloat16, 0xbfc0), -1.5);
}

TEST(FloatFormat, EveryNumberSurvivesAndEveryTieGoesToEven) {
  for (const DType dtype : kNarrowFloats) {
    for (uint64_t bits = 0; bits < uint64_t{1} << Bits(dtype); ++bits) {
      const double number = DecodeFloat(dtype, bits);
      if (std::isnan(number)) continue;
      ASSERT_EQ(EncodeFloat(dtype, number), bits) << ToString(dtype);
      if (std::signbit(number) || number >= LargestFinite(dtype)) continue;
      const double tie = (number + DecodeFloat(dtype, bits + 1)) / 2;
      ASSERT_EQ(EncodeFloat(dtype, tie), bits + bits % 2) << ToString(dtype);
      ASSERT_EQ(EncodeFloat(dtype, std::nextafter(tie, 0)), bits) << ToString(dtype);
      ASSERT_EQ(EncodeFloat(dtype, std::nextafter(tie, kInfinity)), bits + 1) << ToString(dtype);
    }
  }
}

TEST(FloatFormat, OverflowDependsOnWhatTheTypeHas) {
  EXPECT_EQ(RoundTo(kFloat16, -65520), -kInfinity);
  EXPECT_EQ(RoundTo(kFloat16, 1e300), kInfinity);
  EXPECT_TRUE(std::isnan(RoundTo(kFloat8E4M3FN, 500)));
  EXPECT_TRUE(std::isnan(RoundTo(kFloat8E5M2FNUZ, kInfinity)));
  EXPECT_EQ(RoundTo(kFloat4E2M1, -100), -6);
  EXPECT_TRUE(std::isnan(RoundTo(kBFloat16, std::nan(""))));
}

TEST(Tensor, IntegersWrapAndKeepAllTheirBits) {
  EXPECT_THAT(Tensor::FromInts(kInt4, {3}, {7, 8, -9}).ToInts(), ElementsAre(7, -8, 7));
  EXPECT_THAT(Tensor::FromInts(kInt64, {1}, {INT64_MAX - 1}).ToInts(), ElementsAre(INT64_MAX - 1));
  EXPECT_EQ(ElementToString(Tensor::FromInts(kUint64, {}, {-1}), 0), "18446744073709551615");
  EXPECT_THAT(Tensor::FromDoubles(kInt64, {3}, {-1.9, 1e300, std::nan("")}).ToInts(),
              ElementsAre(-1, INT64_MAX, 0));
}

TEST(Tensor, PacksTheFirstElementLowest) {
  const Tensor nibbles = Tensor::FromInts(kInt4, {3}, {1, -2, 3});
  EXPECT_EQ(PackBits(nibbles), "\xe1\x03");
  EXPECT_EQ(UnpackBits(kInt4, {3}, "\xe1\x03"), nibbles);
  EXPECT_THAT(UnpackBits(kUint2, {4}, "\xe4").ToInts(), ElementsAre(0, 1, 2, 3));
}

TEST(Tensor, CopiesShareAndClonesDoNot) {
  Tensor tensor(kFloat32, {2});
  const Tensor shared = tensor.Reshaped({1, 2});
  const Tensor clone = tensor.Clone();
  tensor.SetDouble(1, 5);
  EXPECT_EQ(ToString(shared), "float32[1,2] {0, 5}");
  EXPECT_EQ(ToString(clone), "float32[2] {0, 0}");
}

TEST(Tensor, RefusesWhatWouldBeAWildAccess) {
  const Tensor tensor(kFloat32, {2});
  EXPECT_ERROR(tensor.GetDouble(2), kInvalidInput, "float32[2] has no element 2");
  EXPECT_ERROR(tensor.elements<double>(), kInvalidInput, "does not have 8 bytes");
  EXPECT_ERROR(tensor.Reshaped({3}), kInvalidInput, "cannot reshape [2] to [3]");
  EXPECT_ERROR(Tensor(kInt8, {-1}), kInvalidInput, "negative size");
  EXPECT_ERROR(Tensor(kInt8, {int64_t{1} << 32, int64_t{1} << 32}), kInvalidInput,
               "too many elements");
  EXPECT_ERROR(Tensor(kString, {1 << 20, 1 << 20}), kInvalidInput, "more than 68719476736");
  EXPECT_ERROR(Tensor::FromInts(kInt8, {2}, {1}), kInvalidInput, "holds 2 elements, not 1");
}

TEST(Type, MergesWhatIsKnown) {
  const Type a{kFloat32, Shape{"batch", Dim(), 3, "n"}};
  EXPECT_EQ(ToString(MergeTypes(a, {kFloat32, Shape{Dim(), "m", Dim(), 0}}).value()),
            "float32[batch,m,3,0]");
  EXPECT_EQ(MergeTypes(a, Type()), a);
  EXPECT_FALSE(MergeTypes(a, {kFloat32, Shape{1, 1, 4, 1}}));
  EXPECT_FALSE(MergeTypes(a, {kFloat32, Shape{1}}));
  EXPECT_FALSE(MergeTypes(a, {kInt32}));
}

TEST(Value, ConformsOnlyToTypesThatAllowIt) {
  const Tensor two(kInt8, {2});
  const Value ragged = TensorList{two, Tensor(kInt8, {3})};
  EXPECT_EQ(ToString(TypeOf(ragged)), "seq(int8[?])");
  EXPECT_TRUE(Conforms(ragged, {kInt8, Shape{"n"}, true}));
  EXPECT_FALSE(Conforms(ragged, {kInt8, Shape{2}, true}));
  EXPECT_FALSE(Conforms(two, {.dtype = kInt8, .sequence = true}));
  EXPECT_TRUE(Conforms(Value(), {.dtype = kInt8, .optional = true}));
  EXPECT_FALSE(Conforms(Value(), {kInt8}));
}

}  // namespace
}  // namespace assay
