#include "assay/results/folder/output_folder.h"

#include <filesystem>

#include "assay/base/expect_error.h"
#include "assay/base/text.h"
#include "assay/results/folder/merge.h"

namespace assay {
namespace {

using ::testing::HasSubstr;

Result Make(const std::string& name, Status status, const std::string& message = "") {
  return {{name, {{"npu"}, 3}}, name, status, message, 0.25};
}

TEST(OutputFolder, EachResultIsOnDiskAtOnce) {
  const TemporaryFolder out;
  OutputFolder folder(out.path(), {.selected = {2}});
  folder.Add(Make("a", Status::kFail, "\"x\"\n\xff"));
  EXPECT_EQ(
      ReadFile(out / "results.jsonl"),
      R"({"cell":"a","case":"a","axes":{"backend":"npu","opt":3},"status":"fail","seconds":0.25,)"
      R"("compile_seconds":0,"run_seconds":0,"message":"\"x\"\n\\xff"})"
      "\n");
  EXPECT_THAT(ReadFile(out / "run.json"), HasSubstr(R"("complete": false)"));
}

TEST(OutputFolder, JunitKeepsTextAsTextAndCountsAStoppedRunAsAnError) {
  const TemporaryFolder out;
  OutputFolder folder(out.path(), {.selected = {5}});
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

TEST(OutputFolder, ReadsBackWhatItWrote) {
  Result full = Make("a", Status::kXfail, "wrong\nrerun: assay run a");
  full.cell.mode.axes = {{"seed", "7"}, {"dim.n", "2"}};
  full.rerun = "assay run a";
  full.facts = {{"Add", "my::Op"}, {"float16"}, 21};
  full.device = "npu:1";
  full.simulated = true;
  full.attempts = 3;
  full.observed = Status::kCrash;
  full.reason = "known";
  RunRecord run{
      .command = {"assay", "run"},
      .seed = UINT64_MAX,
      .shard = {1, 3},
      .identity = {{"seed", "1"}},
      .matrix = {9, UINT64_MAX},
      .catalog = {{{ComponentKind::kBackend, {"npu"}, "npu.so"}, {{"npu:1", 2, true, "found"}}}},
      .rules = {{"k.toml:3", "known", 2, 1}}};
  run.selected.Add("a");
  const TemporaryFolder out;
  OutputFolder folder(out.path(), run);
  folder.Add(full);
  folder.Finish();

  EXPECT_TRUE(ReadRun(out.path()).complete);
  EXPECT_EQ(RunToJson(ReadRun(out.path())), ReadFile(out / "run.json"));
  const std::string line = ReadFile(out / "results.jsonl");
  WriteFile(out / "results.jsonl", line + line.substr(0, line.size() - 1));
  std::vector<Result> read;
  ReadResults(out.path(), [&](const Result& result) { read.push_back(result); });
  ASSERT_EQ(read.size(), 1) << "the last line is torn";
  EXPECT_EQ(ResultToJson(read[0]) + "\n", line);
  EXPECT_EQ(read[0].cell.mode.axes, full.cell.mode.axes);
  EXPECT_EQ(CauseOf(read[0]), "wrong");
  EXPECT_THAT(ReadFile(out / "junit.xml"), HasSubstr(R"(<skipped message="xfail: known"/>)"));

  WriteFile(out / "results.jsonl", line + "{\n" + line);
  EXPECT_ERROR(ReadResults(out.path(), [](const Result&) {}), kInvalidInput,
               "results.jsonl:2: not a result");
  EXPECT_ERROR(ReadRun(out / "absent"), kInvalidInput, "absent: No such file");
  EXPECT_EQ(DifferenceBetween({{"seed", "2"}}, run.identity), "seed is '2', not '1'");
}

TEST(OutputFolder, TheRightNumberOfOtherCellsIsNotComplete) {
  const TemporaryFolder out;
  RunRecord run;
  for (const char* cell : {"a", "b"}) run.selected.Add(cell);
  OutputFolder folder(out.path(), run);
  for (const char* cell : {"a", "a"}) folder.Add(Make(cell, Status::kPass));
  folder.Finish();
  EXPECT_FALSE(ReadRun(out.path()).complete);
}

TEST(Results, AnyBytesMakeALineThatReadsBackAndUnknownFieldsAreIgnored) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const std::string line = ResultToJson(Make(bytes, Status::kFail, bytes));
  EXPECT_EQ(ResultFromJson(line).message, Printable(bytes));
  const std::string newer =
      line.substr(0, line.size() - 1) + R"(,"new":{"status":"pass","x":[1,null]}})";
  EXPECT_EQ(ResultToJson(ResultFromJson(newer)), line);
  EXPECT_ERROR(ResultFromJson(R"({"cell": 1})"), kInvalidInput, "it lacks a valid 'cell'");
  EXPECT_ERROR(ResultFromJson(line + line), kInvalidInput, "bad JSON");
}

TEST(Results, AnotherProgramsJsonIsReadAndAnyOtherTextIsRefused) {
  const auto with = [](const std::string& more) {
    return StrCat(
        R"( { "cell" : "c", "case": "", "axes": {"opt": 3.0, "backend": "b"}, "status": "pass",)",
        R"( "seconds": 1e-3, "compile_seconds": -0, "run_seconds": 2, )", more, "}\r");
  };
  const std::string line =
      with(R"("x": [[], {}, true], "message": "\u0041\u00e9\u20AC\ud83d\ude00\/\r")");
  EXPECT_EQ(ResultFromJson(line).message, "Aé€😀/\r");
  EXPECT_EQ(ResultFromJson(line).seconds, 1e-3);
  EXPECT_EQ(ResultFromJson(line).cell.mode.level, 3);
  for (size_t size = 0; size + 1 < line.size(); ++size)
    EXPECT_ERROR(ResultFromJson(line.substr(0, size)), kInvalidInput, "bad JSON");
  for (const char* value :
       {R"("\q")", R"("\u12")", R"("\ud83d")", R"("\ude00")", "\"\t\"", "[1,]", "[,1]", "[1 2]",
        "[1}", "{1:2}", R"({"a"})", "-inf", "1e999", "nul", "1,", "", "01", "1.", "-.5"})
    EXPECT_ERROR(ResultFromJson(with(StrCat(R"("message": "", "x": )", value))), kInvalidInput,
                 "bad JSON");
  EXPECT_ERROR(ResultFromJson(std::string(1'000'000, '[')), kInvalidInput, "more than 100 deep");
}

TEST(Timings, AFolderAndItsFileSayTheSame) {
  const TemporaryFolder out;
  OutputFolder folder(out.path(), {});
  for (const double seconds : {1.0, 2.0})
    folder.Add({.case_name = "a\"\xff", .status = Status::kPass, .seconds = seconds});
  const Timings timings = ReadTimings({out.path()});
  EXPECT_EQ(timings, (Timings{{"a\"\\xff", 1.5}}));
  EXPECT_EQ(TimingsFromJson(TimingsToJson(timings)), timings);
  EXPECT_ERROR(ReadTimings({out / "run.json"}), kInvalidInput, "run.json: not a timing file");
  EXPECT_ERROR(TimingsFromJson(R"({"format": "assay-timings", "format_version": 2})"),
               kInvalidInput, "it has format 2");
  EXPECT_ERROR(TimingsFromJson(R"({"format": "assay-timings", "format_version": 1,
                                   "seconds_per_cell": {"a": "1"}})"),
               kInvalidInput, "the time of 'a' must be a number");
}

TEST(OutputFolder, ReplacesOnlyAnEarlierRunsFiles) {
  const TemporaryFolder out;
  WriteFile(out / "mine.txt", "keep");
  OutputFolder(out.path(), {}).Add(Make("a", Status::kPass));
  FolderWriter(out.path()).Write("failures/x/a__npu_O3/command.txt", "");

  const OutputFolder second(out.path(), {});
  EXPECT_EQ(ReadFile(out / "results.jsonl"), "");
  EXPECT_FALSE(std::filesystem::exists(out / "failures"));
  EXPECT_EQ(ReadFile(out / "mine.txt"), "keep");
  EXPECT_ERROR(OutputFolder(out.path(), {}), kUnavailable, "another run is writing to");
}

TEST(OutputFolder, NeverTouchesSomebodyElsesFiles) {
  for (const char* name :
       {"failures/mine.txt", "run.json", "junit.xml", "results.jsonl", "report.html"}) {
    const TemporaryFolder out;
    WriteFile(out / name, R"({"format_version": 1})");
    EXPECT_ERROR(OutputFolder(out.path(), {}), kInvalidInput, "is not an Assay output folder");
    EXPECT_EQ(ReadFile(out / name), R"({"format_version": 1})");
  }
}

TEST(MergeShards, OnlyShardsThatRanACellTellWhetherThePassesWereIdle) {
  for (const Status second : {Status::kSkipped, Status::kPass}) {
    const TemporaryFolder root;
    const std::vector<Result> results = {Make("a", Status::kPass), Make("b", second)};
    MergeRequest request;
    request.out = root / "merged";
    // The third shard has no cell.
    for (int index = 0; index < 3; ++index) {
      RunRecord run{.shard = {index, 3}, .passes_idle = index == 0};
      for (const Result& result : results) run.matrix.Add(result.cell.name);
      if (index < 2) run.selected.Add(results[index].cell.name);
      request.shards.push_back(StrCat(root.path(), "/", index));
      OutputFolder shard(request.shards.back(), run);
      if (index < 2) shard.Add(results[index]);
      shard.Finish();
    }
    EXPECT_EQ(MergeShards(request).passes_idle, second == Status::kSkipped);
  }
}

}  // namespace
}  // namespace assay
