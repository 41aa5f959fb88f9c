// The platform knows no plugin by name, so the kit's choices are made here.
#include "assay/gtest/environment.h"

namespace assay {
namespace {

[[maybe_unused]] const bool kHasDefaults = [] {
  // A program's own static may have come first.
  if (TestDefaults().backends.empty()) TestDefaults().backends = {"llvm_cpu"};
  if (TestDefaults().faker.empty()) TestDefaults().faker = "random";
  return true;
}();

}  // namespace
}  // namespace assay
