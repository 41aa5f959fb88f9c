// The platform knows no plugin by name, so the kit's choices are made here.
#include "assay/gtest/environment.h"

namespace assay {
namespace {

[[maybe_unused]] const bool kHasDefaults = [] {
  // A program's own static may have come first.
  if (Defaults().backends.empty()) Defaults().backends = {"llvm_cpu"};
  if (Defaults().faker.empty()) Defaults().faker = "random";
  return true;
}();

}  // namespace
}  // namespace assay
