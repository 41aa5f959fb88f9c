// The stub's powers, on code that links the simulator in the ordinary way.
#include <gtest/gtest-spi.h>

#include "assay/backends/ascend/cann/cann.h"
#include "assay/backends/ascend/stub/scoped_ascend.h"
#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const FakeArgumentOptions kCounting{.placement = Placement::kDevice, .distribution = Iota()};

aclTensor* Describe(const Argument& argument) {
  const Dims dims = argument.type.dims();
  return aclCreateTensor(dims.data(), dims.size(), ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND,
                         dims.data(), dims.size(), argument.storage.get());
}

class DeviceStubTest : public ::testing::Test {
 protected:
  // Queues x = -x.
  aclnnStatus Negate() {
    aclTensor* tensor = Describe(x);
    uint64_t size = 0;
    EXPECT_EQ(aclnnNegGetWorkspaceSize(tensor, tensor, &size, &executor), 0);
    const aclnnStatus status = aclnnNeg(workspace.get(), size, executor, global.Stream());
    aclDestroyTensor(tensor);
    return status;
  }

  ScopedAscend device;
  FakeGlobalData global;
  Argument x = FakeArgument(F32({4}), kCounting);
  std::shared_ptr<void> workspace = global.AllocateAt(Placement::kDevice, 4096);
  aclOpExecutor* executor = nullptr;
};

TEST_F(DeviceStubTest, ShowsTensorsScalarsAndArraysByValue) {
  const Dims dims = {1, 2};
  const Dims strides = {4, 2};
  const int64_t stored = 4;
  float half = 0.5;
  const bool flags[] = {true, false};
  const aclTensor* tensors[] = {
      Describe(x), aclCreateTensor(dims.data(), 2, ACL_FLOAT16, strides.data(), 1, ACL_FORMAT_NC,
                                   &stored, 1, static_cast<char*>(workspace.get()) + 64)};
  device.ClearCalls();
  aclDestroyScalar(aclCreateScalar(&half, ACL_FLOAT));
  aclDestroyIntArray(aclCreateIntArray(dims.data(), 2));
  aclDestroyFloatArray(aclCreateFloatArray(&half, 1));
  aclDestroyBoolArray(aclCreateBoolArray(flags, 2));
  aclDestroyTensorList(aclCreateTensorList(tensors, 2));
  std::vector<std::string> shown;
  for (const CallRecord& call : device.calls("aclDestroy*")) shown.push_back(call.values[0].text);
  EXPECT_THAT(shown, ElementsAre("float32 0.5", "[1,2]", "[0.5]", "[true,false]",
                                 "{float32[4] ND at devPtr#1; "
                                 "float16[1,2] NC strides [4,2] offset 1 at devPtr#2+64}"));
}

TEST_F(DeviceStubTest, FakedTensorsAndStreamsAreTheDevicesOwn) {
  EXPECT_TRUE(x.value.is_none());
  EXPECT_EQ(global.Stream(), global.Stream(0));
  EXPECT_NE(global.Stream(), global.Stream(1));
  ASSERT_EQ(Negate(), 0);
  EXPECT_ERROR(StoredTensor(x), kBackendFailure, "Missing: aclrtSynchronizeStream of stream");
  EXPECT_THAT(device.TakeMisuse(), ElementsAre(HasSubstr("aclrtMemcpy: race")));
  global.Synchronize();
  EXPECT_THAT(StoredTensor(x), IsCloseTo(TensorOf(F32({4}), {0, -1, -2, -3})));
  EXPECT_EQ(global.bytes_in_use(), 4096);
  EXPECT_ERROR(FakeKernelContext({.inputs = {x}}).Input(0), kInvalidInput, "is on the device");
  EXPECT_EQ(StoredTensor(FakeArgument(F32({0}), kCounting)).size(), 0);
  EXPECT_ERROR(PlaceTensor(Tensor(DType::kString, {1}), Format::kND, Placement::kDevice),
               kInvalidInput, "string cannot be placed on a device");
}

TEST_F(DeviceStubTest, CapsMemory) {
  device.CapMemory(device.bytes_in_use() + 100);
  std::shared_ptr<void> block = global.AllocateAt(Placement::kDevice, 100);
  EXPECT_NE(block, nullptr);
  EXPECT_EQ(global.AllocateAt(Placement::kDevice, 1), nullptr);
  EXPECT_THAT(device.calls(),
              HasCall(CallTo("aclrtMalloc").With("size", 1).With("result", 207001)));
  EXPECT_ERROR(FakeArgument(F32({2}), kCounting), kUnavailable, "no room for float32[2] in ND");
  block.reset();
  EXPECT_NE(global.AllocateAt(Placement::kDevice, 60), nullptr);
  EXPECT_EQ(device.bytes_in_use(), 16 + 4096);
  EXPECT_EQ(device.peak_bytes(), 16 + 4096 + 100);
}

TEST_F(DeviceStubTest, AnErrorShowsOnlyWhenItsOwnStreamIsSynchronised) {
  device.FailAtSync("aclnnNeg", 2, ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
  EXPECT_EQ(Negate(), 0);
  EXPECT_EQ(Negate(), 0);
  EXPECT_EQ(aclrtSynchronizeStream(global.Stream(1)), 0);
  EXPECT_EQ(aclrtSynchronizeStream(global.Stream()), 507035);
  EXPECT_EQ(StoredTensor(x).GetDouble(1), -1);
  EXPECT_EQ(aclrtSynchronizeDevice(), 0);

  device.FailAtSync("aclrtMemsetAsync");
  EXPECT_EQ(aclrtMemsetAsync(x.storage.get(), 16, 0, 16, global.Stream()), 0);
  EXPECT_EQ(aclrtSynchronizeDevice(), 507015);
  EXPECT_ERROR(device.FailAtSync("aclrtMalloc"), kInvalidInput, "aclrtMalloc queues no work");
}

TEST_F(DeviceStubTest, RecordsTheLaunchOfACallback) {
  bool called = false;
  const auto set = [](void* flag) { *static_cast<bool*>(flag) = true; };
  EXPECT_EQ(aclrtLaunchHostFunc(global.Stream(), set, &called), 0);
  global.Synchronize();
  EXPECT_TRUE(called);
  EXPECT_THAT(device.calls(),
              HasCall(CallTo("aclrtLaunchHostFunc").WithText("stream", "stream#1")));
}

TEST_F(DeviceStubTest, AFailedLaunchConsumesItsExecutor) {
  global.Stream();
  const std::vector<std::string> held = device.leaks();
  device.Fail("aclnnNeg", 1, ACLNN_ERR_INNER);
  EXPECT_EQ(Negate(), 561000);
  EXPECT_EQ(device.leaks(), held);
  EXPECT_NE(aclnnNeg(workspace.get(), 4096, executor, global.Stream()), 0);
  EXPECT_THAT(device.TakeMisuse(),
              ElementsAre("aclnnNeg was given executor#1, which is already released"));
}

TEST_F(DeviceStubTest, ARepeatableExecutorLivesUntilItIsDestroyed) {
  aclTensor* tensor = Describe(x);
  uint64_t size = 0;
  ASSERT_EQ(aclnnNegGetWorkspaceSize(tensor, tensor, &size, &executor), 0);
  ASSERT_EQ(aclSetAclOpExecutorRepeatable(executor), 0);
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(aclnnNeg(workspace.get(), size, executor, global.Stream()), 0);
  global.Synchronize();
  const auto has_it = ::testing::Contains("executor#1, from aclnnNegGetWorkspaceSize");
  EXPECT_THAT(device.leaks(), has_it);
  aclDestroyAclOpExecutor(executor);
  aclDestroyTensor(tensor);
  EXPECT_THAT(device.leaks(), ::testing::Not(has_it));
}

TEST_F(DeviceStubTest, NamesTheCallInWhichAMisuseShows) {
  const aclTensor* member = Describe(x);
  aclTensorList* list = aclCreateTensorList(&member, 1);
  aclDestroyTensor(member);
  aclDestroyTensorList(list);
  EXPECT_THAT(device.TakeMisuse(), ElementsAre(HasSubstr("aclDestroyTensor was given float32[4]")));

  ASSERT_EQ(Negate(), 0);
  x.storage.reset();
  EXPECT_THAT(device.TakeMisuse(),
              ElementsAre(HasSubstr("in aclrtFree, the simulator reports aclrtFree: race")));
  EXPECT_NE(aclrtSynchronizeStream(global.Stream()), 0);
  EXPECT_THAT(
      device.TakeMisuse(),
      ElementsAre(HasSubstr(
          "in aclrtSynchronizeStream, the simulator reports queued aclnnNeg: use after free")));
}

TEST(ScopedAscend, AMisuseThatIsNotTakenFailsTheTest) {
  EXPECT_NONFATAL_FAILURE(
      {
        const ScopedAscend device;
        const Argument x = FakeArgument(F32({4}), kCounting);
        const float five[5] = {};
        aclrtMemcpy(x.storage.get(), 20, five, 20, ACL_MEMCPY_HOST_TO_DEVICE);
      },
      "the simulator reports aclrtMemcpy: out of bounds");
}

TEST(ScopedAscend, ARaceFailsATestThatChecksNoStatus) {
  EXPECT_NONFATAL_FAILURE(
      {
        const ScopedAscend device;
        FakeGlobalData global;
        const Argument x = FakeArgument(F32({4}), kCounting);
        for (const int stream : {0, 1})
          aclrtMemsetAsync(x.storage.get(), 16, 0, 16, global.Stream(stream));
        aclrtSynchronizeDevice();
        aclGetRecentErrMsg();
      },
      "the simulator reports aclrtMemsetAsync: race");
}

TEST(ScopedAscend, AFaultCanLastUntilTheDeviceIsReset) {
  ScopedAscend device;
  device.FailUntilReset("aclrtMemsetAsync", 2);
  // No backend of this program uses the last device.
  constexpr int32_t kDevice = 7;
  void* block = nullptr;
  void* refused = nullptr;
  aclInit(nullptr);
  ASSERT_EQ(aclrtSetDevice(kDevice), 0);
  ASSERT_EQ(aclrtMalloc(&block, 4, ACL_MEM_MALLOC_HUGE_FIRST), 0);
  for (const aclError expected : {0, 507046}) {
    EXPECT_EQ(aclrtMemsetAsync(block, 4, 0, 4, nullptr), 0);
    EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(nullptr, 1000), expected);
  }
  EXPECT_EQ(aclrtMalloc(&refused, 4, ACL_MEM_MALLOC_HUGE_FIRST), 507899);
  EXPECT_THAT(device.TakeMisuse(), IsEmpty());
  EXPECT_NE(aclrtSynchronizeStream(nullptr), 0);
  EXPECT_THAT(device.TakeMisuse(), ElementsAre(HasSubstr("a device would hang here")));
  EXPECT_EQ(aclrtFree(block), 0);
  EXPECT_EQ(aclrtResetDeviceForce(kDevice), 0);
  aclGetRecentErrMsg();
}

TEST(ScopedAscend, ListsWhatIsStillHeld) {
  const ScopedAscend device;
  {
    FakeGlobalData global;
    const Argument x = FakeArgument(F32({4}), kCounting);
    global.Stream();
    EXPECT_THAT(device.leaks(),
                ElementsAre("context#1, from aclrtCreateContext", "devPtr#1, from aclrtMalloc",
                            "stream#1, from aclrtCreateStream"));
  }
  EXPECT_THAT(device.leaks(), IsEmpty());
}

TEST(ScopedAscend, TheFakersSurviveTheSweep) {
  EXPECT_THAT(SweepFaults<ScopedAscend>([] {
                FakeGlobalData global;
                global.Stream();
                StoredTensor(FakeArgument(F32({4}), kCounting));
                global.Synchronize();
              }),
              FailsCleanly());
}

}  // namespace
}  // namespace assay
