// Memory, streams, events, contexts and executors, used rightly and wrongly.
#include <cmath>
#include <cstdint>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "assay/backends/ascend/simulator/tests/fixture.h"

namespace assay::ascend {
namespace {

using Floats = std::vector<float>;
constexpr auto kPolicy = ACL_MEM_MALLOC_HUGE_FIRST;
constexpr auto kToDevice = ACL_MEMCPY_HOST_TO_DEVICE;
constexpr auto kToHost = ACL_MEMCPY_DEVICE_TO_HOST;
// Every tensor here is two floats.
constexpr size_t kBytes = 8;

#define EXPECT_MISUSE(call, code, kind) \
  EXPECT_EQ(call, code);                \
  EXPECT_TRUE(Reported(ASSAY_SIM_##kind))

aclTensor* Describe(void* memory, int64_t offset = 0) {
  const int64_t dims[] = {2};
  return aclCreateTensor(dims, 1, ACL_FLOAT, nullptr, offset, ACL_FORMAT_ND, nullptr, 0, memory);
}

Floats Read(const void* memory) {
  Floats values(2);
  EXPECT_OK(aclrtMemcpy(values.data(), kBytes, memory, kBytes, kToHost));
  return values;
}

bool IsPoison(const void* memory) { return std::isnan(Read(memory)[0] + Read(memory)[1]); }

// A first phase whose descriptors last as long as it does.
struct Planned {
  // Flip needs a workspace, and Neg none.
  Planned(void* from, void* to, bool flip = false) : in(Describe(from)), out(Describe(to)) {
    EXPECT_OK(flip ? aclnnFlipGetWorkspaceSize(in, axes, out, &bytes, &executor)
                   : aclnnNegGetWorkspaceSize(in, out, &bytes, &executor));
  }
  ~Planned() {
    aclDestroyTensor(in);
    aclDestroyTensor(out);
    aclDestroyIntArray(axes);
  }

  int64_t axis = 0;
  aclIntArray* axes = aclCreateIntArray(&axis, 1);
  aclTensor* in;
  aclTensor* out;
  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
};

aclnnStatus Negate(void* from, void* to, aclrtStream stream) {
  return aclnnNeg(nullptr, 0, Planned(from, to).executor, stream);
}

class Runtime : public Simulator {
 protected:
  void SetUp() override {
    Simulator::SetUp();
    x_ = Allocate(kBytes, Floats{1, 2}.data());
    y_ = Allocate(kBytes);
    z_ = Allocate(kBytes);
  }

  // There is one report, of this kind, and the calling thread has a message. Clears both.
  testing::AssertionResult Reported(AssaySimMisuse kind) {
    const std::string reports = assaySimListMisuse(scope_);
    const std::string message = RecentError();
    const bool one = assaySimCountMisuse(scope_, kind) == 1 &&
                     assaySimCountMisuse(scope_, ASSAY_SIM_ANY_MISUSE) == 1;
    assaySimClearMisuse(scope_);
    return testing::AssertionResult(one && (message + "\n").ends_with(reports))
           << "reports: " << reports << "message: " << message;
  }

  // A download that has not waited for the work that writes there, and so races with it.
  bool IsStillPoison(const void* memory) {
    EXPECT_MISUSE(aclrtMemcpy(host_, kBytes, memory, kBytes, kToHost), ACL_ERROR_FAILURE, RACE);
    return std::isnan(host_[0] + host_[1]);
  }

  void* x_ = nullptr;
  void* y_ = nullptr;
  void* z_ = nullptr;
  float host_[4] = {};
};

TEST_F(Runtime, FreshMemoryIsPoisonedAndAligned) {
  EXPECT_TRUE(IsPoison(y_));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(y_) % 64, 0);
  void* pinned = nullptr;
  ASSERT_OK(aclrtMallocHost(&pinned, kBytes));
  EXPECT_TRUE(std::isnan(*static_cast<double*>(pinned)));
  EXPECT_OK(aclrtFreeHost(pinned));
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(host_[0] = *static_cast<volatile float*>(x_), "");
  EXPECT_DEATH(host_[0] = *static_cast<volatile float*>(pinned), "");
}

TEST_F(Runtime, WorkWaitsForASynchronisation) {
  ASSERT_OK(Negate(x_, y_, stream_));
  ASSERT_OK(Negate(x_, z_, nullptr));
  EXPECT_TRUE(IsStillPoison(y_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(Read(y_), Floats({-1, -2}));
  EXPECT_TRUE(IsStillPoison(z_));
  ASSERT_OK(aclrtSynchronizeDevice());
  EXPECT_EQ(Read(z_), Floats({-1, -2}));
}

TEST_F(Runtime, AnAsyncCopyBorrowsOnlyPinnedMemory) {
  void* pinned = nullptr;
  ASSERT_OK(aclrtMallocHost(&pinned, kBytes));
  ASSERT_OK(aclrtMemsetAsync(y_, kBytes, 0, 4, stream_));
  ASSERT_OK(aclrtMemcpyAsync(pinned, kBytes, x_, kBytes, kToHost, stream_));
  EXPECT_TRUE(std::isnan(static_cast<float*>(pinned)[1]));
  ASSERT_OK(aclrtMemcpyAsync(host_, kBytes, y_, kBytes, kToHost, stream_));
  EXPECT_EQ(host_[0], 0);
  EXPECT_TRUE(std::isnan(host_[1]));
  EXPECT_EQ(static_cast<float*>(pinned)[1], 2);

  ASSERT_OK(aclrtMemcpyAsync(y_, kBytes, pinned, kBytes, kToDevice, stream_));
  EXPECT_MISUSE(aclrtFreeHost(pinned), ACL_ERROR_FAILURE, RACE);
  EXPECT_MISUSE(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_AICORE_EXCEPTION, USE_AFTER_FREE);
  EXPECT_MISUSE(aclrtFreeHost(pinned), ACL_ERROR_RT_MEMORY_FREE, DOUBLE_FREE);
}

TEST_F(Runtime, OnlyAnEventOrdersTwoStreams) {
  ASSERT_OK(Negate(x_, y_, nullptr));
  ASSERT_OK(Negate(y_, z_, stream_));
  EXPECT_MISUSE(aclrtSynchronizeStream(stream_), ACL_ERROR_FAILURE, RACE);
  EXPECT_TRUE(IsPoison(z_));

  aclrtEvent event = nullptr;
  ASSERT_OK(aclrtCreateEventWithFlag(&event, ACL_EVENT_SYNC));
  EXPECT_MISUSE(aclrtStreamWaitEvent(stream_, event), ACL_ERROR_RT_PARAM_INVALID, BAD_ARGUMENT);
  EXPECT_MISUSE(aclrtRecordEvent(stream_, event), ACL_ERROR_RT_INVALID_HANDLE, BAD_ARGUMENT);
  ASSERT_OK(aclrtRecordEvent(event, nullptr));
  ASSERT_OK(aclrtMemsetAsync(x_, kBytes, 0, kBytes, nullptr));
  ASSERT_OK(aclrtStreamWaitEvent(stream_, event));
  ASSERT_OK(aclrtDestroyEvent(event));
  ASSERT_OK(Negate(y_, z_, stream_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(Read(z_), Floats({1, 2}));
  // The wait covers nothing that was queued after the record.
  EXPECT_MISUSE(aclrtMemcpy(host_, kBytes, x_, kBytes, kToHost), ACL_ERROR_FAILURE, RACE);
  EXPECT_EQ(host_[0], 1);
  ASSERT_OK(aclrtSynchronizeStream(nullptr));
}

TEST_F(Runtime, PollsEndAndEventsKeepTime) {
  aclrtEvent start = nullptr;
  aclrtEvent end = nullptr;
  ASSERT_OK(aclrtCreateEvent(&start));
  ASSERT_OK(aclrtCreateEventExWithFlag(&end, ACL_EVENT_TIME_LINE));
  aclrtEventRecordedStatus recorded = {};
  ASSERT_OK(aclrtQueryEventStatus(end, &recorded));
  EXPECT_EQ(recorded, 1);
  ASSERT_OK(aclrtRecordEvent(start, stream_));
  ASSERT_OK(Negate(x_, y_, stream_));
  ASSERT_OK(aclrtRecordEvent(end, stream_));
  ASSERT_OK(aclrtQueryEventStatus(end, &recorded));
  EXPECT_EQ(recorded, 0);
  float ms = -1;
  EXPECT_MISUSE(aclrtEventElapsedTime(&ms, start, end), ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                BAD_ARGUMENT);
  ASSERT_OK(aclrtSynchronizeEvent(end));
  ASSERT_OK(aclrtEventElapsedTime(&ms, start, end));
  EXPECT_GE(ms, 0);

  ASSERT_OK(Negate(y_, z_, stream_));
  aclrtStreamStatus status = {};
  for (const int expected : {1, 0}) {
    ASSERT_OK(aclrtStreamQuery(stream_, &status));
    EXPECT_EQ(status, expected);
  }
  EXPECT_EQ(Read(z_), Floats({1, 2}));
  for (aclrtEvent event : {start, end}) EXPECT_OK(aclrtDestroyEvent(event));
}

TEST_F(Runtime, ListsLeaksOfEveryKind) {
  AssaySimScope* inner = assaySimOpenScope();
  aclrtContext context = nullptr;
  aclrtStream stream = nullptr;
  aclrtEvent event = nullptr;
  void* device = nullptr;
  void* pinned = nullptr;
  ASSERT_OK(aclrtCreateContext(&context, 0));
  ASSERT_OK(aclrtCreateStream(&stream));
  ASSERT_OK(aclrtCreateEvent(&event));
  ASSERT_OK(aclrtMalloc(&device, 100, kPolicy));
  ASSERT_OK(aclrtMallocHost(&pinned, 10));
  const Planned planned(x_, y_);
  EXPECT_STREQ(assaySimListLeaks(inner),
               "leak: device memory of 100 bytes\nleak: host memory of 10 bytes\nleak: context\n"
               "leak: stream\nleak: event\nleak: aclTensor of shape [2]\n"
               "leak: aclTensor of shape [2]\nleak: aclIntArray [0]\nleak: executor of aclnnNeg\n");
  EXPECT_EQ(assaySimCountLeaks(inner, ASSAY_SIM_HANDLE), 3);
  EXPECT_EQ(assaySimCountLeaks(inner, ASSAY_SIM_DEVICE_MEMORY), 1);
  EXPECT_EQ(assaySimCountLeaks(scope_, ASSAY_SIM_DEVICE_MEMORY), 4);
  EXPECT_OK(aclDestroyAclOpExecutor(planned.executor));
  EXPECT_OK(aclrtFreeHost(pinned));
  EXPECT_OK(aclrtFree(device));
  EXPECT_OK(aclrtDestroyEvent(event));
  EXPECT_OK(aclrtDestroyStream(stream));
  EXPECT_OK(aclrtDestroyContext(context));
  assaySimCloseScope(inner);
}

TEST_F(Runtime, ReportsDoubleFrees) {
  void* block = nullptr;
  ASSERT_OK(aclrtMalloc(&block, kBytes, kPolicy));
  ASSERT_OK(aclrtFree(block));
  Allocate(kBytes);
  EXPECT_MISUSE(aclrtFree(block), ACL_ERROR_RT_MEMORY_FREE, DOUBLE_FREE);

  aclrtStream stream = nullptr;
  ASSERT_OK(aclrtCreateStream(&stream));
  ASSERT_OK(aclrtDestroyStream(stream));
  EXPECT_MISUSE(aclrtDestroyStream(stream), ACL_ERROR_RT_INVALID_HANDLE, DOUBLE_FREE);

  const aclTensor* members[] = {Describe(x_), Describe(y_)};
  ASSERT_OK(aclDestroyTensorList(aclCreateTensorList(members, 2)));
  EXPECT_MISUSE(aclDestroyTensor(members[1]), ACLNN_ERR_PARAM_INVALID, DOUBLE_FREE);
  members[0] = members[1] = Describe(x_);
  EXPECT_MISUSE(aclDestroyTensorList(aclCreateTensorList(members, 2)), ACLNN_ERR_PARAM_INVALID,
                DOUBLE_FREE);
  const aclScalar* scalar = aclCreateScalar(host_, ACL_FLOAT);
  ASSERT_OK(aclDestroyScalarList(aclCreateScalarList(&scalar, 1)));
  EXPECT_MISUSE(aclDestroyScalar(scalar), ACLNN_ERR_PARAM_INVALID, DOUBLE_FREE);
}

TEST_F(Runtime, ReportsUseAfterFree) {
  void* block = nullptr;
  ASSERT_OK(aclrtMalloc(&block, kBytes, kPolicy));
  ASSERT_OK(Negate(x_, block, stream_));
  EXPECT_MISUSE(aclrtFree(block), ACL_ERROR_FAILURE, RACE);
  EXPECT_MISUSE(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_AICORE_EXCEPTION, USE_AFTER_FREE);
  EXPECT_MISUSE(Negate(block, y_, stream_), ACLNN_ERR_RUNTIME_ERROR, USE_AFTER_FREE);
  EXPECT_MISUSE(aclrtMemcpy(host_, kBytes, block, kBytes, kToHost), ACL_ERROR_RT_PARAM_INVALID,
                USE_AFTER_FREE);

  aclOpExecutor* without_descriptors = Planned(x_, y_).executor;
  EXPECT_MISUSE(aclnnNeg(nullptr, 0, without_descriptors, stream_), ACLNN_ERR_PARAM_INVALID,
                USE_AFTER_FREE);

  const Planned flip(x_, y_, /*flip=*/true);
  ASSERT_OK(aclrtMalloc(&block, flip.bytes, kPolicy));
  ASSERT_OK(aclnnFlip(block, flip.bytes, flip.executor, stream_));
  EXPECT_MISUSE(aclrtFree(block), ACL_ERROR_FAILURE, RACE);
  EXPECT_MISUSE(aclrtSynchronizeDevice(), ACL_ERROR_RT_AICORE_EXCEPTION, USE_AFTER_FREE);
}

TEST_F(Runtime, ReportsWhatIsOutOfBounds) {
  constexpr aclError kCode = ACL_ERROR_RT_PARAM_INVALID;
  EXPECT_MISUSE(aclrtMemcpy(host_, 4, x_, kBytes, kToHost), kCode, OUT_OF_BOUNDS);
  EXPECT_MISUSE(aclrtMemcpy(host_, 16, x_, 9, kToHost), kCode, OUT_OF_BOUNDS);
  EXPECT_MISUSE(aclrtMemcpy(static_cast<char*>(x_) + 64, 16, host_, 1, kToDevice), kCode,
                OUT_OF_BOUNDS);
  EXPECT_MISUSE(aclrtMemcpyAsync(x_, 16, host_, 16, kToDevice, stream_), kCode, OUT_OF_BOUNDS);
  EXPECT_MISUSE(aclrtMemset(x_, 16, 0, 16), kCode, OUT_OF_BOUNDS);
  EXPECT_MISUSE(aclrtMemset(x_, 4, 0, kBytes), kCode, OUT_OF_BOUNDS);
  EXPECT_MISUSE(Negate(x_, Allocate(4), stream_), ACLNN_ERR_RUNTIME_ERROR, OUT_OF_BOUNDS);
  const int64_t dims[] = {2};
  EXPECT_MISUSE(aclCreateTensor(dims, 1, ACL_FLOAT, nullptr, 1, ACL_FORMAT_ND, dims, 1, x_),
                nullptr, OUT_OF_BOUNDS);
}

TEST_F(Runtime, ReportsTheWrongDirection) {
  constexpr aclError kCode = ACL_ERROR_RT_PARAM_INVALID;
  EXPECT_MISUSE(aclrtMemcpy(host_, kBytes, x_, kBytes, kToDevice), kCode, WRONG_DIRECTION);
  EXPECT_MISUSE(aclrtMemcpy(x_, kBytes, host_, kBytes, kToHost), kCode, WRONG_DIRECTION);
  EXPECT_MISUSE(aclrtMemcpyAsync(y_, kBytes, x_, kBytes, kToDevice, stream_), kCode,
                WRONG_DIRECTION);
  EXPECT_MISUSE(aclrtMemset(host_, kBytes, 0, kBytes), kCode, WRONG_DIRECTION);
  EXPECT_MISUSE(aclrtFree(host_), kCode, WRONG_DIRECTION);
  EXPECT_MISUSE(aclrtFreeHost(x_), kCode, WRONG_DIRECTION);
  EXPECT_MISUSE(Negate(host_, y_, stream_), ACLNN_ERR_PARAM_INVALID, WRONG_DIRECTION);
  EXPECT_MISUSE(aclCreateScalar(x_, ACL_FLOAT), nullptr, WRONG_DIRECTION);
  ASSERT_OK(aclrtMemcpy(y_, kBytes, x_, kBytes, ACL_MEMCPY_DEFAULT));
  EXPECT_EQ(Read(y_), Floats({1, 2}));
}

TEST_F(Runtime, ReportsASmallWorkspace) {
  const auto flip = [&](void* workspace, uint64_t bytes) {
    return aclnnFlip(workspace, bytes, Planned(x_, y_, /*flip=*/true).executor, stream_);
  };
  const Planned planned(x_, y_, /*flip=*/true);
  const uint64_t bytes = planned.bytes;
  void* workspace = Allocate(bytes, std::string(bytes, 0).data());
  EXPECT_MISUSE(flip(nullptr, 0), ACLNN_ERR_PARAM_INVALID, SMALL_WORKSPACE);
  EXPECT_MISUSE(flip(workspace, bytes - 1), ACLNN_ERR_PARAM_INVALID, SMALL_WORKSPACE);
  EXPECT_MISUSE(flip(Allocate(bytes - 1), bytes), ACLNN_ERR_PARAM_INVALID, SMALL_WORKSPACE);
  EXPECT_MISUSE(flip(nullptr, bytes), ACLNN_ERR_PARAM_NULLPTR, BAD_ARGUMENT);
  ASSERT_OK(aclnnFlip(workspace, bytes, planned.executor, stream_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(Read(y_), Floats({2, 1}));
  EXPECT_TRUE(IsPoison(workspace));
}

TEST_F(Runtime, ReportsOverlapsExceptInPlace) {
  const Planned in_place(x_, x_, /*flip=*/true);
  void* workspace = Allocate(in_place.bytes);
  EXPECT_MISUSE(aclnnFlip(workspace, in_place.bytes, in_place.executor, stream_),
                ACLNN_ERR_PARAM_INVALID, BAD_ARGUMENT);
  const Planned in_workspace(workspace, y_, /*flip=*/true);
  EXPECT_MISUSE(aclnnFlip(workspace, in_workspace.bytes, in_workspace.executor, stream_),
                ACLNN_ERR_PARAM_INVALID, BAD_ARGUMENT);
  ASSERT_OK(Negate(x_, x_, stream_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(Read(x_), Floats({-1, -2}));
}

TEST_F(Runtime, AnExecutorServesOnce) {
  const Planned planned(x_, y_);
  ASSERT_OK(aclnnNeg(nullptr, 0, planned.executor, stream_));
  EXPECT_MISUSE(aclnnNeg(nullptr, 0, planned.executor, stream_), ACLNN_ERR_PARAM_INVALID,
                REUSED_EXECUTOR);
  EXPECT_MISUSE(aclDestroyAclOpExecutor(planned.executor), ACLNN_ERR_PARAM_INVALID, DOUBLE_FREE);
  const Planned failed(x_, y_);
  EXPECT_MISUSE(aclnnAbs(nullptr, 0, failed.executor, stream_), ACLNN_ERR_PARAM_INVALID,
                BAD_ARGUMENT);
  EXPECT_MISUSE(aclnnNeg(nullptr, 0, failed.executor, stream_), ACLNN_ERR_PARAM_INVALID,
                REUSED_EXECUTOR);
  EXPECT_MISUSE(aclnnNeg(nullptr, 0, nullptr, stream_), ACLNN_ERR_PARAM_NULLPTR, BAD_ARGUMENT);
}

TEST_F(Runtime, ARepeatableExecutorCanBeRebound) {
  const Planned planned(x_, y_);
  EXPECT_MISUSE(aclSetInputTensorAddr(planned.executor, 0, planned.in, y_), ACLNN_ERR_PARAM_INVALID,
                BAD_ARGUMENT);
  EXPECT_MISUSE(aclSetAclOpExecutorRepeatable(nullptr), ACLNN_ERR_INNER_NULLPTR, BAD_ARGUMENT);
  ASSERT_OK(aclSetAclOpExecutorRepeatable(planned.executor));
  ASSERT_OK(aclnnNeg(nullptr, 0, planned.executor, stream_));
  ASSERT_OK(aclSetInputTensorAddr(planned.executor, 0, planned.in, y_));
  ASSERT_OK(aclSetOutputTensorAddr(planned.executor, 0, planned.out, x_));
  ASSERT_OK(aclSetTensorAddr(planned.executor, 1, planned.out, z_));
  EXPECT_MISUSE(aclSetTensorAddr(planned.executor, 0, planned.out, z_), ACLNN_ERR_PARAM_INVALID,
                BAD_ARGUMENT);
  ASSERT_OK(aclnnNeg(nullptr, 0, planned.executor, stream_));
  ASSERT_OK(aclDestroyAclOpExecutor(planned.executor));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(Read(y_), Floats({-1, -2}));
  EXPECT_EQ(Read(z_), Floats({1, 2}));
}

TEST_F(Runtime, ANewThreadHasNoContext) {
  const Planned planned(x_, y_);
  std::thread([&] {
    assaySimEnterScope(scope_);
    void* block = nullptr;
    EXPECT_MISUSE(aclrtMalloc(&block, kBytes, kPolicy), ACL_ERROR_RT_CONTEXT_NULL, NO_CONTEXT);
    EXPECT_MISUSE(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_CONTEXT_NULL, NO_CONTEXT);
    EXPECT_MISUSE(aclnnNeg(nullptr, 0, planned.executor, stream_), ACLNN_ERR_RUNTIME_ERROR,
                  NO_CONTEXT);
    // The context brings its scope with it.
    assaySimEnterScope(nullptr);
    ASSERT_OK(aclrtSetCurrentContext(context_));
    EXPECT_MISUSE(aclrtFree(nullptr), ACL_ERROR_INVALID_PARAM, BAD_ARGUMENT);
  }).join();
}

TEST_F(Runtime, StreamsAndMemoryStayWhereTheyBelong) {
  ASSERT_OK(aclrtSetDevice(1));
  ASSERT_OK(aclrtSetDevice(1));
  int32_t device = -1;
  ASSERT_OK(aclrtGetDevice(&device));
  EXPECT_EQ(device, 1);
  EXPECT_MISUSE(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_STREAM_CONTEXT, WRONG_CONTEXT);
  EXPECT_MISUSE(aclrtDestroyStream(stream_), ACL_ERROR_RT_STREAM_CONTEXT, WRONG_CONTEXT);
  EXPECT_MISUSE(Negate(x_, y_, nullptr), ACLNN_ERR_PARAM_INVALID, WRONG_CONTEXT);
  aclrtContext context = nullptr;
  ASSERT_OK(aclrtGetCurrentContext(&context));
  EXPECT_MISUSE(aclrtDestroyContext(context), ACL_ERROR_RT_PARAM_INVALID, BAD_ARGUMENT);

  // A reset frees the default context's streams, once nobody uses the device.
  aclrtStream stream = nullptr;
  int made = 0;
  while (aclrtCreateStream(&stream) == ACL_SUCCESS) ++made;
  EXPECT_EQ(made, 1983);
  ASSERT_OK(aclrtResetDevice(1));
  ASSERT_OK(aclrtMemsetAsync(y_, kBytes, 0, kBytes, stream));
  ASSERT_OK(aclrtResetDevice(1));
  EXPECT_MISUSE(aclrtSynchronizeDevice(), ACL_ERROR_RT_CONTEXT_NULL, NO_CONTEXT);
  ASSERT_OK(aclrtSetDevice(1));
  ASSERT_OK(aclrtSetDevice(1));
  ASSERT_OK(aclrtMemsetAsync(z_, kBytes, 0, kBytes, nullptr));
  ASSERT_OK(aclrtResetDeviceForce(1));
  EXPECT_MISUSE(aclrtResetDevice(1), ACL_ERROR_RT_CONTEXT_NULL, NO_CONTEXT);
  ASSERT_OK(aclrtSetCurrentContext(context_));
  EXPECT_EQ(Read(y_), Floats({0, 0}));
  EXPECT_TRUE(IsPoison(z_));
}

TEST_F(Runtime, ChecksArgumentsInTheDocumentedOrder) {
  void* block = nullptr;
  constexpr aclError kCode = ACL_ERROR_INVALID_PARAM;
  EXPECT_MISUSE(aclrtMalloc(&block, 0, kPolicy), kCode, BAD_ARGUMENT);
  EXPECT_MISUSE(aclrtMallocHost(&block, 0), kCode, BAD_ARGUMENT);
  EXPECT_MISUSE(aclrtSetDevice(64), ACL_ERROR_RT_INVALID_DEVICEID, BAD_ARGUMENT);
  EXPECT_OK(aclrtMemcpy(nullptr, 0, nullptr, 0, kToHost));
  EXPECT_MISUSE(aclrtMemcpy(nullptr, 0, x_, 4, kToHost), kCode, BAD_ARGUMENT);
  EXPECT_MISUSE(aclrtMemcpy(y_, 0, x_, 4, ACL_MEMCPY_INNER_DEVICE_TO_DEVICE), kCode, BAD_ARGUMENT);
  EXPECT_MISUSE(aclrtMemcpyAsync(host_, 4, host_ + 1, 4, ACL_MEMCPY_HOST_TO_HOST, stream_),
                ACL_ERROR_RT_FEATURE_NOT_SUPPORT, BAD_ARGUMENT);
  EXPECT_MISUSE(Negate(static_cast<char*>(Allocate(64)) + 16, y_, stream_), ACLNN_ERR_PARAM_INVALID,
                BAD_ARGUMENT);
  EXPECT_MISUSE(Describe(x_, -1), nullptr, BAD_ARGUMENT);
  const int64_t dims[] = {2};
  const int64_t back[] = {-1};
  EXPECT_MISUSE(aclCreateTensor(dims, 1, ACL_FLOAT, back, 1, ACL_FORMAT_ND, dims, 1, x_), nullptr,
                BAD_ARGUMENT);
  EXPECT_MISUSE(aclCreateTensor(nullptr, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, dims, 1, x_),
                nullptr, BAD_ARGUMENT);
  EXPECT_EQ(aclGetRecentErrMsg(), nullptr);
  EXPECT_EQ(aclInit(nullptr), ACL_ERROR_REPEAT_INITIALIZE);
}

TEST_F(Runtime, ATensorTellsItsShape) {
  const int64_t dims[] = {2, 3};
  const int64_t storage = 6;
  aclTensor* tensor =
      aclCreateTensor(dims, 2, ACL_BF16, nullptr, 0, ACL_FORMAT_ND, &storage, 1, x_);
  std::vector<int64_t> told;
  for (const auto get : {aclGetViewShape, aclGetViewStrides, aclGetStorageShape}) {
    int64_t* values = nullptr;
    uint64_t count = 0;
    ASSERT_OK(get(tensor, &values, &count));
    told.insert(told.end(), values, values + count);
    delete[] values;
  }
  EXPECT_EQ(told, std::vector<int64_t>({2, 3, 3, 1, 6}));
  EXPECT_EQ(aclDataTypeSize(ACL_BF16), 2);
  EXPECT_OK(aclDestroyTensor(tensor));
}

TEST_F(Runtime, MemoryRunsOut) {
  size_t room = 0;
  size_t total = 0;
  ASSERT_OK(aclrtGetMemInfo(ACL_HBM_MEM, &room, &total));
  EXPECT_EQ(total - room, 3 * kBytes);
  Allocate(room - 100);
  void* block = nullptr;
  EXPECT_EQ(aclrtMalloc(&block, 101, kPolicy), ACL_ERROR_RT_MEMORY_ALLOCATION);
  ASSERT_OK(aclrtMalloc(&block, 100, kPolicy));
  ASSERT_OK(aclrtFree(block));
  ASSERT_OK(aclrtGetMemInfo(ACL_HBM_MEM, &room, &total));
  EXPECT_EQ(room, 100);
}

TEST_F(Runtime, AFailedTaskShowsOnceAtTheSynchronisation) {
  assaySimFailAtSync(scope_, 2, ACL_ERROR_RT_AICORE_TIMEOUT);
  void* last = Allocate(kBytes);
  for (void* to : {y_, z_, last}) ASSERT_OK(Negate(x_, to, stream_));
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_AICORE_TIMEOUT);
  EXPECT_NE(RecentError().find("queued aclnnNeg"), std::string::npos);
  EXPECT_EQ(Read(y_), Floats({-1, -2}));
  EXPECT_TRUE(IsPoison(z_));
  EXPECT_EQ(Read(last), Floats({-1, -2}));
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

TEST_F(Runtime, ALastingFaultOutlivesItsStreamAndContext) {
  constexpr int32_t kDevice = 2;
  aclrtContext context = nullptr;
  aclrtStream stuck = nullptr;
  aclrtStream behind = nullptr;
  aclrtEvent before = nullptr;
  aclrtEvent after = nullptr;
  void* block = nullptr;
  ASSERT_OK(aclrtCreateContext(&context, kDevice));
  for (aclrtStream* stream : {&stuck, &behind}) ASSERT_OK(aclrtCreateStream(stream));
  for (aclrtEvent* event : {&before, &after}) ASSERT_OK(aclrtCreateEvent(event));
  ASSERT_OK(aclrtMalloc(&block, kBytes, kPolicy));
  assaySimFailUntilReset(scope_, 2);
  ASSERT_OK(aclrtMemsetAsync(block, kBytes, 0, kBytes, stuck));
  ASSERT_OK(aclrtRecordEvent(before, stuck));
  ASSERT_OK(Negate(block, block, stuck));
  ASSERT_OK(aclrtRecordEvent(after, stuck));
  ASSERT_OK(aclrtStreamWaitEvent(behind, after));

  constexpr aclError kTimedOut = ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(behind, 1000), kTimedOut);
  EXPECT_NE(RecentError().find("queued aclnnNeg never ends"), std::string::npos);
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(stuck, 1000), kTimedOut);
  EXPECT_EQ(aclrtSynchronizeDeviceWithTimeout(1000), kTimedOut);
  EXPECT_EQ(aclrtSynchronizeEventWithTimeout(after, 1000), ACL_ERROR_RT_EVENT_SYNC_TIMEOUT);
  EXPECT_OK(aclrtSynchronizeEvent(before));
  EXPECT_OK(aclrtSynchronizeStream(nullptr));
  aclrtStreamStatus status = {};
  EXPECT_OK(aclrtStreamQuery(stuck, &status));
  EXPECT_EQ(status, ACL_STREAM_STATUS_NOT_READY);
  EXPECT_MISUSE(aclrtSynchronizeStream(stuck), kTimedOut, ENDLESS_WAIT);
  EXPECT_MISUSE(aclrtSynchronizeDevice(), kTimedOut, ENDLESS_WAIT);
  EXPECT_MISUSE(aclrtSynchronizeEvent(after), ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, ENDLESS_WAIT);
  EXPECT_MISUSE(aclrtDestroyStream(behind), kTimedOut, ENDLESS_WAIT);
  EXPECT_OK(aclrtDestroyStreamForce(stuck));
  for (aclrtEvent event : {before, after}) EXPECT_OK(aclrtDestroyEvent(event));
  EXPECT_OK(aclrtFree(block));
  EXPECT_OK(aclrtDestroyContext(context));

  const auto allocate = [&] {
    EXPECT_OK(aclrtSetDevice(kDevice));
    const aclError result = aclrtMalloc(&block, kBytes, kPolicy);
    if (result == ACL_SUCCESS) aclrtFree(block);
    return result;
  };
  EXPECT_EQ(allocate(), ACL_ERROR_RT_DRV_INTERNAL_ERROR);
  EXPECT_OK(aclrtResetDevice(kDevice));
  EXPECT_EQ(allocate(), ACL_ERROR_RT_DRV_INTERNAL_ERROR);
  ASSERT_OK(aclrtSetCurrentContext(context_));
  Allocate(kBytes);
  EXPECT_OK(aclrtResetDeviceForce(kDevice));
  EXPECT_OK(allocate());
  EXPECT_OK(aclrtResetDevice(kDevice));
}

TEST_F(Runtime, AResetThatWouldHangStillRunsTheOtherStreams) {
  constexpr int32_t kDevice = 5;
  aclrtStream other = nullptr;
  ASSERT_OK(aclrtSetDevice(kDevice));
  ASSERT_OK(aclrtCreateStream(&other));
  assaySimFailUntilReset(scope_, 1);
  ASSERT_OK(aclrtMemsetAsync(y_, kBytes, 0, kBytes, nullptr));
  ASSERT_OK(aclrtMemsetAsync(z_, kBytes, 0, kBytes, other));
  EXPECT_MISUSE(aclrtResetDevice(kDevice), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, ENDLESS_WAIT);
  ASSERT_OK(aclrtSetDevice(kDevice));
  EXPECT_EQ(Read(z_), Floats({0, 0}));
  EXPECT_OK(aclrtResetDeviceForce(kDevice));
}

TEST_F(Runtime, TheFirstContextOpensADeviceAndTheLastClosesIt) {
  constexpr int32_t kDevice = 3;
  const auto counts = [](int32_t device) {
    return std::pair(assaySimCountDeviceOpens(device), assaySimCountDeviceCloses(device));
  };
  const auto [opens, closes] = counts(kDevice);
  const auto [all_opens, all_closes] = counts(-1);
  aclrtContext context = nullptr;
  ASSERT_OK(aclrtCreateContext(&context, kDevice));
  ASSERT_OK(aclrtSetDevice(kDevice));
  ASSERT_OK(aclrtDestroyContext(context));
  EXPECT_EQ(counts(kDevice), std::pair(opens + 1, closes));
  ASSERT_OK(aclrtResetDevice(kDevice));
  EXPECT_EQ(counts(kDevice), std::pair(opens + 1, closes + 1));
  for (const int32_t device : {kDevice, kDevice + 1}) {
    ASSERT_OK(aclrtCreateContext(&context, device));
    ASSERT_OK(aclrtDestroyContext(context));
  }
  EXPECT_EQ(counts(kDevice), std::pair(opens + 2, closes + 2));
  EXPECT_EQ(counts(-1), std::pair(all_opens + 3, all_closes + 3));
}

TEST_F(Runtime, StopModeStopsTheContext) {
  ASSERT_OK(aclrtSetStreamFailureMode(stream_, ACL_STOP_ON_FAILURE));
  EXPECT_MISUSE(aclrtSetStreamFailureMode(stream_, 0), ACL_ERROR_RT_PARAM_INVALID, BAD_ARGUMENT);
  assaySimFailAtSync(scope_, 1, ACL_ERROR_RT_AICPU_EXCEPTION);
  for (void* to : {y_, z_}) ASSERT_OK(Negate(x_, to, stream_));
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_AICPU_EXCEPTION);
  EXPECT_TRUE(IsPoison(z_));
  EXPECT_EQ(Negate(x_, z_, nullptr), ACLNN_ERR_RUNTIME_ERROR);
}

TEST_F(Runtime, ThreadsShareAStreamAndSeeOnlyTheirOwnBooks) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([this, i, block = Allocate(kBytes, Floats{1, 2}.data())] {
      AssaySimScope* own = assaySimOpenScope();
      ASSERT_OK(aclrtSetCurrentContext(context_));
      for (int step = 1; step <= 200; ++step) {
        ASSERT_OK(Negate(block, block, stream_));
        ASSERT_OK(aclrtSynchronizeStream(stream_));
        ASSERT_EQ(Read(block)[1], step % 2 == 0 ? 2 : -2);
        ASSERT_EQ(assaySimCountLeaks(own, ASSAY_SIM_ANY_RESOURCE), 0);
      }
      for (int n = 0; n < i; ++n) aclrtFree(nullptr);
      EXPECT_EQ(assaySimCountMisuse(own, ASSAY_SIM_ANY_MISUSE), i);
      assaySimClearMisuse(own);
    });
  }
}

}  // namespace
}  // namespace assay::ascend
