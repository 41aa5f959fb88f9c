// A function of a static library, which only the linker can send through a stub.
#include "assay/assay.h"
#include "assay/stub/scoped_api.h"

extern "C" int Answer();

namespace {

TEST(StaticLibrary, IsStubbed) {
  assay::ScopedApi api("Answer");
  api.Fail("Answer", 2);
  EXPECT_EQ(Answer(), 42);
  EXPECT_EQ(Answer(), -1);
}

}  // namespace
