#include <gtest/gtest.h>

#include <filesystem>
#include <future>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/str_cat.h"
#include "assay/engine/memory/memory_budget.h"
#include "assay/engine/memory/memory_estimate.h"

namespace assay {
namespace {

using Reservation = MemoryBudget::Reservation;

bool GetsAtOnce(Reservation& job, uint64_t bytes) {
  return job.RaiseTo(bytes, [] { return false; });
}

// Returns once the job is waiting in a thread of its own.
std::future<bool> StartWaiting(Reservation& job, uint64_t bytes) {
  const auto waits = std::make_shared<std::atomic<bool>>(false);
  std::future<bool> raised = std::async(std::launch::async, [&job, bytes, waits] {
    return job.RaiseTo(bytes, [&] { return *waits = true; });
  });
  while (!*waits) std::this_thread::yield();
  return raised;
}

TEST(MemoryBudget, ASmallJobDoesNotPassALargeOneThatWaits) {
  MemoryBudget budget(100);
  std::optional<Reservation> first(budget);
  Reservation large(budget), small(budget);
  ASSERT_TRUE(GetsAtOnce(*first, 50));
  std::future<bool> raised = StartWaiting(large, 80);
  EXPECT_FALSE(GetsAtOnce(small, 10));
  EXPECT_TRUE(GetsAtOnce(*first, 60)) << "a holder must be able to finish";
  first.reset();
  EXPECT_TRUE(raised.get());
  EXPECT_FALSE(GetsAtOnce(small, 21));
  EXPECT_TRUE(GetsAtOnce(small, 20));
}

TEST(MemoryBudget, WhenAllHoldersWaitTheOldestGoesOnAlone) {
  MemoryBudget budget(100);
  std::optional<Reservation> older(budget);
  Reservation newer(budget);
  ASSERT_TRUE(GetsAtOnce(*older, 40) && GetsAtOnce(newer, 40));
  EXPECT_FALSE(GetsAtOnce(*older, 70));
  std::future<bool> raised = StartWaiting(newer, UINT64_MAX);
  EXPECT_TRUE(GetsAtOnce(*older, 70));
  EXPECT_EQ(raised.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
  older.reset();
  EXPECT_TRUE(raised.get());
}

TEST(AvailableMemory, IsTheLeastThatAnyLimitLeaves) {
  const TemporaryFolder root;
  WriteFile(root / "proc/meminfo", "MemFree: 1 kB\nMemAvailable: 9 kB\n");
  WriteFile(root / "proc/self/cgroup", "4:memory:/hidden\n0::/job/step\n");
  WriteFile(root / "sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(AvailableMemory(root.path()), 9216);
  WriteFile(root / "sys/fs/cgroup/job/memory.max", "5000\n");
  WriteFile(root / "sys/fs/cgroup/job/memory.current", "4000\n");
  WriteFile(root / "sys/fs/cgroup/job/memory.stat",
            "file 900\ninactive_file 300\nactive_file 20\n");
  EXPECT_EQ(AvailableMemory(root.path()), 1320);
  WriteFile(root / "sys/fs/cgroup/memory/memory.limit_in_bytes", "700\n");
  WriteFile(root / "sys/fs/cgroup/memory/memory.usage_in_bytes", "600\n");
  WriteFile(root / "sys/fs/cgroup/memory/memory.stat", "active_file 1\ntotal_active_file 50\n");
  EXPECT_EQ(AvailableMemory(root.path()), 150);
}

constexpr char kHeader[] = R"(<ir_version: 10, opset_import: ["": 21]> )";

TEST(MemoryToRun, SeesLargeInnerTensorsOfASmallModel) {
  // Each body makes an inner tensor `t` of n * n elements.
  for (const char* body :
       {"r = Transpose(x) t = MatMul(x, r)",
        "s = Shape(x) n = Gather(s, zero) q = Concat<axis = 0>(n, n) t = ConstantOfShape(q)",
        "r = Transpose(x) u = Add(x, r) t = Unknown(u)",
        "t = If(yes) <then_branch = a () => (float[] o) { r = Transpose(x) o = Mul(x, r) },"
        "             else_branch = b () => (float[] p) { p = Neg(x) }>"}) {
    const Model model = Model::FromText(
        StrCat(kHeader, "g (float[n, 1] x) => (float[1, 1] y) <int64[1] zero = {0},",
               "bool yes = {1}> {", body, " y = ReduceSum(t) }"));
    const auto estimate = [&](int64_t n) {
      Host host;
      return MemoryToRun({model, {{"set", {Tensor(DType::kFloat32, {n, 1})}}}}, host);
    };
    EXPECT_LT(estimate(10), 32'000'000) << body;
    EXPECT_GT(estimate(10'000), 800'000'000) << body;
    EXPECT_LT(estimate(10'000), 10'000'000'000) << body;
  }
}

TEST(MemoryToRead, CoversExternalDataAndDataSetsBeforeTheyAreRead) {
  const TemporaryFolder root;
  WriteFile(root / "model.onnx", Model::FromText(StrCat(kHeader, R"(g () => (float[9] w) <
                float[9] w = ["location": "sub/weights"]> {})"))
                                     .bytes());
  for (const char* file : {"sub/weights", "test_data_set_1/output_0.pb"})
    WriteFile(root / file, std::string(1'000'000, '\0'));
  uint64_t bytes = 0;
  const auto add = [&](const std::string& path) { bytes += MemoryToRead(path, false); };
  EXPECT_THROW(LoadCase(FindCases({root.path()}).at(0), nullptr, add), Error);
  EXPECT_GT(bytes, 6'000'000);
}

}  // namespace
}  // namespace assay
