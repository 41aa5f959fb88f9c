// A context and a stream of the test's own. The test fails if it leaks, or leaves a misuse report.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_TESTS_FIXTURE_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_TESTS_FIXTURE_H_

#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "assay/backends/ascend/simulator/control.h"

#define ASSERT_OK(call) ASSERT_EQ(call, ACL_SUCCESS) << ::assay::ascend::RecentError()
#define EXPECT_OK(call) EXPECT_EQ(call, ACL_SUCCESS) << ::assay::ascend::RecentError()

namespace assay::ascend {

inline std::string RecentError() {
  const char* text = aclGetRecentErrMsg();
  return text != nullptr ? text : "";
}

class Simulator : public testing::Test {
 protected:
  void SetUp() override {
    scope_ = assaySimOpenScope();
    aclInit(nullptr);
    ASSERT_OK(aclrtCreateContext(&context_, 0));
    ASSERT_OK(aclrtCreateStream(&stream_));
  }

  void TearDown() override {
    EXPECT_OK(aclrtSetCurrentContext(context_));
    EXPECT_OK(aclrtDestroyStream(stream_));
    for (void* block : blocks_) EXPECT_OK(aclrtFree(block));
    EXPECT_OK(aclrtDestroyContext(context_));
    EXPECT_STREQ(assaySimListLeaks(scope_), "");
    EXPECT_STREQ(assaySimListMisuse(scope_), "");
    assaySimCloseScope(scope_);
    RecentError();
  }

  // Freed when the test ends. Null for no bytes.
  void* Allocate(size_t bytes, const void* contents = nullptr) {
    if (bytes == 0) return nullptr;
    void*& block = blocks_.emplace_back();
    EXPECT_OK(aclrtMalloc(&block, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    if (contents != nullptr) {
      EXPECT_OK(aclrtMemcpy(block, bytes, contents, bytes, ACL_MEMCPY_HOST_TO_DEVICE));
    }
    return block;
  }

  // Returns the reports, and clears them.
  std::string TakeMisuse() {
    std::string reports = assaySimListMisuse(scope_);
    assaySimClearMisuse(scope_);
    return reports;
  }

  AssaySimScope* scope_ = nullptr;
  aclrtContext context_ = nullptr;
  aclrtStream stream_ = nullptr;
  std::vector<void*> blocks_;
};

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_TESTS_FIXTURE_H_
