#include "assay/device/format.h"

#include <numeric>

#include "assay/base/expect_error.h"
#include "assay/base/random.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// 1, 2, 3, ...
Tensor Counting(const Dims& dims) {
  std::vector<int64_t> elements(NumElements(dims));
  std::iota(elements.begin(), elements.end(), 1);
  return Tensor::FromInts(DType::kInt32, dims, elements);
}

TEST(Format, PlainOnesKeepTheOrder) {
  const Tensor logical = Counting({1, 2, 2, 3});
  EXPECT_EQ(ToFormat(logical, Format::kND), logical);
  EXPECT_EQ(ToFormat(logical, Format::kNCHW), logical);
}

TEST(Format, NhwcPutsTheChannelsLast) {
  EXPECT_EQ(ToFormat(Counting({1, 2, 2, 3}), Format::kNHWC),
            Tensor::FromInts(DType::kInt32, {1, 2, 3, 2}, {1, 7, 2, 8, 3, 9, 4, 10, 5, 11, 6, 12}));
}

// (((n * C1 + c / C0) * H + h) * W + w) * C0 + c % C0
TEST(Format, Nc1hwc0BlocksTheChannels) {
  const Tensor stored = ToFormat(Counting({2, 18, 2, 3}), Format::kNC1HWC0);
  EXPECT_THAT(stored.dims(), ElementsAre(2, 2, 2, 3, 16));
  EXPECT_EQ(stored.GetInt(1), 7);      // [0, 1, 0, 0]
  EXPECT_EQ(stored.GetInt(16), 2);     // [0, 0, 0, 1]
  EXPECT_EQ(stored.GetInt(48), 4);     // [0, 0, 1, 0]
  EXPECT_EQ(stored.GetInt(96), 97);    // [0, 16, 0, 0]
  EXPECT_EQ(stored.GetInt(98), 0);     // There is no channel 18.
  EXPECT_EQ(stored.GetInt(192), 109);  // [1, 0, 0, 0]
  EXPECT_EQ(stored.GetInt(369), 216);  // [1, 17, 1, 2]
  EXPECT_THAT(StoredDims(DType::kInt8, {1, 33, 2, 2}, Format::kNC1HWC0),
              ElementsAre(1, 2, 2, 2, 32));
}

// ((batch * N1 + n / N0) * M1 * 16 + m) * N0 + n % N0
TEST(Format, FractalNzBlocksColumnsAndThenRows) {
  const Tensor stored = ToFormat(Counting({2, 17, 35}), Format::kFractalNZ);
  EXPECT_THAT(stored.dims(), ElementsAre(2, 3, 2, 16, 16));
  EXPECT_EQ(stored.GetInt(1), 2);        // [0, 0, 1]
  EXPECT_EQ(stored.GetInt(16), 36);      // [0, 1, 0]
  EXPECT_EQ(stored.GetInt(256), 561);    // [0, 16, 0]
  EXPECT_EQ(stored.GetInt(272), 0);      // There is no row 17.
  EXPECT_EQ(stored.GetInt(512), 17);     // [0, 0, 16]
  EXPECT_EQ(stored.GetInt(1536), 596);   // [1, 0, 0]
  EXPECT_EQ(stored.GetInt(2818), 1190);  // [1, 16, 34]
  EXPECT_THAT(StoredDims(DType::kUint8, {17, 35}, Format::kFractalNZ), ElementsAre(2, 2, 16, 32));
  EXPECT_EQ(StoredOffsets(DType::kUint8, {17, 35}, Format::kFractalNZ).back(), 1538);
}

TEST(Format, RoundTripsEveryBitAndPadsWithZeros) {
  Rng rng(1);
  for (int round = 0; round < 300; ++round) {
    const auto format = static_cast<Format>(round % 5);
    const DType dtype = std::vector{DType::kInt8, DType::kFloat16, DType::kFloat32,
                                    DType::kComplex128}[rng.Int(0, 3)];
    Dims dims = {rng.Int(1, 2), rng.Int(0, 35), rng.Int(1, 18), rng.Int(1, 3)};
    if (format == Format::kFractalNZ) {
      dims = {rng.Int(1, 2), rng.Int(1, 2), rng.Int(0, 35), rng.Int(0, 35)};
      dims.erase(dims.begin(), dims.begin() + rng.Int(0, 2));
    }
    Tensor logical(dtype, dims);
    for (size_t i = 0; i < logical.byte_size(); ++i)
      static_cast<uint8_t*>(logical.mutable_data())[i] = static_cast<uint8_t>(rng.Int(0, 255));
    const Tensor stored = ToFormat(logical, format);
    ASSERT_EQ(FromFormat(stored, dims, format), logical) << ToString(format);
    ASSERT_THAT(DirtyPadding(stored, dims, format), IsEmpty());
  }
}

TEST(Format, FindsDirtyPadding) {
  const Dims dims = {1, 2, 1, 1};
  Tensor stored = ToFormat(Tensor::FromDoubles(DType::kFloat32, dims, {1, 2}), Format::kNC1HWC0);
  stored.SetDouble(2, -0.0);
  stored.SetDouble(5, 1e-40);
  EXPECT_THAT(DirtyPadding(stored, dims, Format::kNC1HWC0), ElementsAre(5));
}

TEST(Format, RefusesWhatItCannotHold) {
  EXPECT_ERROR(ToFormat(Counting({2, 3}), Format::kNCHW), kInvalidInput,
               "NCHW needs a rank of 4, not [2,3]");
  EXPECT_ERROR(ToFormat(Counting({2}), Format::kFractalNZ), kInvalidInput, "rank of 2 or more");
  EXPECT_ERROR(ToFormat(Tensor(DType::kString, {1, 1}), Format::kFractalNZ), kInvalidInput,
               "FRACTAL_NZ cannot hold string");
  EXPECT_ERROR(FromFormat(Counting({1, 2, 3, 4}), {1, 2, 3, 4}, Format::kNHWC), kInvalidInput,
               "NHWC stores int32[1,2,3,4] as [1,3,4,2], not as [1,2,3,4]");
}

}  // namespace
}  // namespace assay
