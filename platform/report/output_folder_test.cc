#include "assay/report/output_folder.h"

#include <filesystem>

#include "assay/base/expect_error.h"

namespace assay {
namespace {

using ::testing::HasSubstr;

Result Make(const std::string& name, Status status, const std::string& message = "") {
  return {{name, {{"npu"}, 3}}, name, status, message, 0.25};
}

TEST(OutputFolder, EachResultIsOnDiskAtOnce) {
  const TemporaryFolder out;
  OutputFolder folder(out.path(), {.selected_cells = 2});
  folder.Add(Make("a", Status::kFail, "\"x\"\n\xff"));
  EXPECT_EQ(
      ReadFile(out / "results.jsonl"),
      R"({"cell":"a","case":"a","axes":{"backend":"npu","opt":3},"status":"fail","seconds":0.25,)"
      R"("compile_seconds":0.0,"run_seconds":0.0,"message":"\"x\"\n\\xff"})"
      "\n");
  EXPECT_THAT(ReadFile(out / "run.json"), HasSubstr(R"("complete": false)"));
}

TEST(OutputFolder, JunitKeepsTextAsTextAndCountsAStoppedRunAsAnError) {
  const TemporaryFolder out;
  OutputFolder folder(out.path(), {.selected_cells = 5});
  folder.Add(Make("<a&\">", Status::kFail, "]]>\x1b\nmore"));
  folder.Add(Make("b", Status::kCrash, "died"));
  folder.Add(Make("c", Status::kUnsupported, "Conv"));
  folder.Add(Make("d", Status::kPass));
  folder.Finish();
  const std::string xml = ReadFile(out / "junit.xml");
  EXPECT_THAT(
      xml,
      HasSubstr(
          R"(<testsuite name="assay" tests="5" failures="1" errors="2" skipped="1" time="1.000")"));
  EXPECT_THAT(xml, HasSubstr(R"(classname="npu.O3" name="&lt;a&amp;&quot;&gt;")"));
  EXPECT_THAT(
      xml, HasSubstr("<failure message=\"]]&gt;\\x1b\" type=\"fail\">]]&gt;\\x1b\nmore</failure>"));
  EXPECT_THAT(xml, HasSubstr(R"(<error message="died" type="crash">)"));
  EXPECT_THAT(xml, HasSubstr(R"(<skipped message="unsupported: Conv"/>)"));
  EXPECT_THAT(xml, HasSubstr("the run stopped with 1 cell left"));
}

TEST(OutputFolder, ReplacesOnlyAnEarlierRunsFiles) {
  const TemporaryFolder out;
  WriteFile(out / "mine.txt", "keep");
  OutputFolder(out.path(), {}).Add(Make("a", Status::kPass));
  WriteFile(out / "failures/a/log.txt", "");

  const OutputFolder second(out.path(), {});
  EXPECT_EQ(ReadFile(out / "results.jsonl"), "");
  EXPECT_FALSE(std::filesystem::exists(out / "failures"));
  EXPECT_EQ(ReadFile(out / "mine.txt"), "keep");
  EXPECT_ERROR(OutputFolder(out.path(), {}), kUnavailable, "another run is writing to");
}

TEST(OutputFolder, NeverTouchesSomebodyElsesFiles) {
  for (const char* name : {"failures/mine.txt", "run.json", "junit.xml", "results.jsonl"}) {
    const TemporaryFolder out;
    WriteFile(out / name, R"({"format_version": 1})");
    EXPECT_ERROR(OutputFolder(out.path(), {}), kInvalidInput, "is not an Assay output folder");
    EXPECT_EQ(ReadFile(out / name), R"({"format_version": 1})");
  }
}

}  // namespace
}  // namespace assay
