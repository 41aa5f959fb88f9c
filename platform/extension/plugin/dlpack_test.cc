#include "assay/plugin/dlpack.h"

#include "assay/base/expect_error.h"

namespace assay {
namespace {

using ::testing::ElementsAre;

// What a plugin in C would put on its stack.
struct Lent {
  Lent(DLDataType type, Dims sizes, void* data) : dims(std::move(sizes)) {
    managed.version = {DLPACK_MAJOR_VERSION, 0};
    managed.dl_tensor = {
        data, {kDLCPU, 0}, static_cast<int32_t>(dims.size()), type, dims.data(), nullptr, 0};
  }
  Tensor Import() {
    DLManagedTensorVersioned* slot = &managed;
    return FromDlpack(slot);
  }

  Dims dims;
  DLManagedTensorVersioned managed{};
};

TEST(Dlpack, EveryTypeSurvivesAndPlainOnesAreNotCopied) {
  for (const DType dtype : AllDTypes()) {
    Tensor tensor(dtype, {2, 2});
    if (dtype == DType::kString) {
      tensor.mutable_elements<std::string>()[3] = std::string("a\0b", 3);
    } else if (!IsComplex(dtype)) {
      tensor.SetInt(3, -1);
    }
    DLManagedTensorVersioned* slot = ToDlpack(tensor);
    const Tensor back = FromDlpack(slot);
    EXPECT_EQ(back, tensor);
    EXPECT_EQ(back.data() == tensor.data(), dtype != DType::kString && Bits(dtype) >= 8)
        << ToString(dtype);
    if (slot) slot->deleter(slot);
  }
}

TEST(Dlpack, CopiesWhatIsOnlyLent) {
  int32_t data[] = {1, 2};
  const Tensor tensor = Lent({kDLInt, 32, 1}, {2}, data).Import();
  data[0] = 9;
  EXPECT_THAT(tensor.ToInts(), ElementsAre(1, 2));
}

TEST(Dlpack, HonoursStridesOffsetsAndPacking) {
  int32_t data[] = {0, 1, 2, 3, 4, 5, 6};
  int64_t strides[] = {1, 2};
  Lent transposed({kDLInt, 32, 1}, {2, 3}, data);
  transposed.managed.dl_tensor.strides = strides;
  transposed.managed.dl_tensor.byte_offset = 4;
  EXPECT_THAT(transposed.Import().ToInts(), ElementsAre(1, 3, 5, 2, 4, 6));

  uint8_t nibbles[] = {0xf1, 0x0e};
  Lent packed({kDLInt, 4, 1}, {2}, nibbles);
  EXPECT_THAT(packed.Import().ToInts(), ElementsAre(1, -1));
  packed.managed.flags = DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED;
  EXPECT_EQ(packed.Import(), Tensor::FromInts(DType::kInt4, {2}, {1, -2}));
}

TEST(Dlpack, RefusesWhatItCannotRead) {
  float data = 0;
  EXPECT_ERROR(Lent({kDLFloat, 32, 1}, {1}, nullptr).Import(), kInvalidInput, "has no data");
  EXPECT_ERROR(Lent({kDLFloat, 32, 4}, {1}, &data).Import(), kInvalidInput,
               "{2, 32, 4}, which ONNX lacks");
  EXPECT_ERROR(Lent({kDLFloat, 32, 1}, {-1}, &data).Import(), kInvalidInput, "negative size");
  Lent other({kDLFloat, 32, 1}, {1}, &data);
  other.managed.dl_tensor.device.device_type = kDLCUDA;
  EXPECT_ERROR(other.Import(), kInvalidInput, "not in host memory");
  other.managed.version.major = 2;
  EXPECT_ERROR(other.Import(), kInvalidInput, "DLPack version 2");
}

}  // namespace
}  // namespace assay
