// Stubs a library that knows nothing of Assay: C's stdio.
#include <cstdio>
#include <stdexcept>

#include "assay/assay.h"
#include "assay/stub/scoped_api.h"

ASSAY_STUB(fopen, "text path, text mode -> new file", 0);
ASSAY_STUB(fputs, "text line, file", EOF);
ASSAY_STUB(fclose, "delete file", EOF);

namespace assay {
namespace {

// The code under test.
void Save(const std::string& path, const std::vector<std::string>& lines) {
  FILE* file = fopen(path.c_str(), "w");
  if (file == nullptr) throw std::runtime_error("cannot open " + path);
  bool written = true;
  for (const std::string& line : lines) written = written && fputs(line.c_str(), file) != EOF;
  if (fclose(file) != 0 || !written) throw std::runtime_error("cannot write " + path);
}

TEST(Save, StopsAtTheFirstError) {
  const FakeFiles folder;
  ScopedApi stdio("fopen|fputs|fclose");
  stdio.Fail("fputs", 2);

  EXPECT_THROW(Save(folder / "notes", {"one", "two", "three"}), std::runtime_error);
  EXPECT_THAT(stdio.calls(), HasCallCount(2, "fputs"));
  EXPECT_THAT(stdio.calls(), HasCallsInOrder({CallTo("fopen").WithText("mode", "w"), "fclose"}));
  EXPECT_THAT(stdio.leaks(), ::testing::IsEmpty());
}

TEST(Save, CanBeSentElsewhere) {
  ScopedApi stdio("fopen");
  stdio.Replace("fopen", [](ApiCall& call) {
    call.Get<const char*>("path") = "/dev/null";
    call.CallReal();
  });
  EXPECT_NO_THROW(Save("/no/such/folder/notes", {"one"}));
}

TEST(Save, FailsCleanlyWhereverStdioDoes) {
  const FakeFiles folder;
  EXPECT_THAT(SweepFaults([&] { Save(folder / "notes", {"one", "two"}); }), FailsCleanly());
}

}  // namespace
}  // namespace assay
