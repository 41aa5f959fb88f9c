// What concerns a whole process. Each test starts one of its own.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "assay/backends/ascend/simulator/tests/fixture.h"

namespace assay::ascend {
namespace {

class Process : public testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

void LeakAndExit(bool finalize) {
  void* block = nullptr;
  const bool needs_init = aclrtSetDevice(0) == ACL_ERROR_UNINITIALIZE;
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtMalloc(&block, 24, ACL_MEM_MALLOC_HUGE_FIRST);
  if (!finalize) std::exit(needs_init ? 0 : 1);
  const aclError first = aclFinalize();
  std::_Exit(first == ACL_ERROR_FAILURE && aclFinalize() == ACL_ERROR_REPEAT_FINALIZE ? 0 : 1);
}

TEST_F(Process, PrintsFindingsAtTheEnd) {
  for (const bool finalize : {false, true}) {
    EXPECT_EXIT(LeakAndExit(finalize), testing::ExitedWithCode(0),
                "aclrtSetDevice: no context: aclInit.*\nleak: device memory of 24 bytes");
  }
}

void PrintDeviceCounts() {
  const auto print = [] {
    uint32_t count = 0;
    const bool started = aclInit(nullptr) == ACL_SUCCESS;
    if (started) aclrtGetDeviceCount(&count);
    std::fprintf(stderr, "%s;", started ? std::to_string(count).c_str() : RecentError().c_str());
    if (started) aclFinalize();
  };
  unsetenv("ASCEND_RT_VISIBLE_DEVICES");
  unsetenv("ASSAY_SIMULATOR_DEVICES");
  print();
  for (const char* count : {"4x", "0", "4"}) {
    setenv("ASSAY_SIMULATOR_DEVICES", count, 1);
    print();
  }
  for (const char* list : {"0,2,3", "1,4,2", "2,1", "0,1 ,2", "0, 1", ""}) {
    setenv("ASCEND_RT_VISIBLE_DEVICES", list, 1);
    print();
  }
  std::exit(0);
}

TEST_F(Process, CountsDevicesByTheEnvironment) {
  EXPECT_EXIT(PrintDeviceCounts(), testing::ExitedWithCode(0),
              "^8;.*ASSAY_SIMULATOR_DEVICES is '4x'.*;0;4;3;1;1;2;1;0;$");
}

void LogAndExit() {
  setenv("ASCEND_GLOBAL_LOG_LEVEL", "2", 1);
  aclAppLog(ACL_INFO, "f", "a.c", 1, "hidden");
  aclAppLog(ACL_WARNING, "f", "a.c", 2, "shown %d", 7);
  std::exit(0);
}

TEST_F(Process, LogsByLevel) {
  EXPECT_EXIT(LogAndExit(), testing::ExitedWithCode(0), "^.simulator. a.c:2 f: shown 7\n$");
}

}  // namespace
}  // namespace assay::ascend
