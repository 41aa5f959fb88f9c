// Loads the libraries as a loader of CANN would, without linking them.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <string>

#include "assay/backends/ascend/cann/cann.h"
#include "assay/backends/ascend/simulator/control_functions.h"

namespace assay::ascend {
namespace {

void* Find(const std::string& library, const char* symbol) {
  const std::string path = "backends/ascend/simulator/install/lib64/" + library;
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  EXPECT_NE(handle, nullptr) << dlerror();
  return handle != nullptr ? dlsym(handle, symbol) : nullptr;
}

#define NAME(result, name, parameters, arguments) #name,
#define CALL(library, name) reinterpret_cast<decltype(&(name))>(Find(library, #name))

TEST(Install, EachLibraryHasItsOwnFunctions) {
  for (const char* name :
       {ASSAY_CANN_RUNTIME_FUNCTIONS(NAME) ASSAY_SIM_FUNCTIONS(NAME) "aclAppLog"}) {
    EXPECT_NE(Find("libacl_rt.so", name), nullptr) << name;
    EXPECT_NE(Find("libascendcl.so", name), nullptr) << name;
    EXPECT_EQ(Find("libopapi.so", name), nullptr) << name;
  }
  for (const char* name : {ASSAY_CANN_META_FUNCTIONS(NAME)}) {
    EXPECT_NE(Find("libnnopbase.so", name), nullptr) << name;
    EXPECT_EQ(Find("libacl_rt.so", name), nullptr) << name;
  }
  for (const char* name : {ASSAY_CANN_OPERATOR_FUNCTIONS(NAME)}) {
    EXPECT_NE(Find("libopapi.so", name), nullptr) << name;
    EXPECT_EQ(Find("libnnopbase.so", name), nullptr) << name;
  }
}

TEST(Install, TheLibrariesShareOneState) {
  EXPECT_EQ(CALL("libacl_rt.so", aclInit)(nullptr), ACL_SUCCESS);
  EXPECT_EQ(CALL("libascendcl.so", aclInit)(nullptr), ACL_ERROR_REPEAT_INITIALIZE);
  aclIntArray* array = CALL("libnnopbase.so", aclCreateIntArray)(nullptr, 0);
  EXPECT_EQ(CALL("libacl_rt.so", assaySimCountLeaks)(nullptr, ASSAY_SIM_HANDLE), 1);
  EXPECT_EQ(CALL("libnnopbase.so", aclDestroyIntArray)(array), ACLNN_SUCCESS);
  EXPECT_EQ(CALL("libascendcl.so", aclFinalize)(), ACL_SUCCESS);
}

}  // namespace
}  // namespace assay::ascend
