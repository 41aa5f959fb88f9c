#include <gmock/gmock.h>

#include <filesystem>

#include "assay/base/expect_error.h"
#include "assay/base/text.h"
#include "assay/results/folder/diff.h"
#include "assay/results/folder/merge.h"
#include "assay/results/folder/output_folder.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Result Of(const std::string& cell, Status status = Status::kPass, double run_seconds = 0) {
  return {.cell = {cell, {{"b"}}}, .status = status, .run_seconds = run_seconds};
}

class Folders : public ::testing::Test {
 protected:
  // Cells that `run` has selected already stay without a result.
  void Write(const std::string& name, RunRecord run, const std::vector<Result>& results) const {
    for (const Result& result : results) run.selected.Add(result.cell.name);
    OutputFolder folder(work_ / name, run);
    for (const Result& result : results) folder.Add(result);
    folder.Finish();
  }

  // Of a matrix with the cells c0, c1 and c2.
  static RunRecord ShardRecord(int index) {
    RunRecord run{.shard = {index, 3}, .identity = {{"seed", "1"}}};
    for (const char* cell : {"c0", "c1", "c2"}) run.matrix.Add(cell);
    return run;
  }
  void WriteShards() const {
    for (int i = 0; i < 3; ++i) Write(StrCat("s", i), ShardRecord(i), {Of(StrCat("c", i))});
  }
  RunRecord Merge(std::vector<std::string> shards, const std::string& out = "out") const {
    for (std::string& shard : shards) shard = work_ / shard;
    return MergeShards({shards, work_ / out});
  }

  Workspace work_;
};

TEST_F(Folders, MergedShardsAreOneRunAndOutliveTheShards) {
  const char* graphs[] = {"g", "lack", "refuse", "abort", "g"};
  for (int i = 0; i < 5; ++i) {
    work_.AddModel(
        StrCat("cases/c", i),
        StrCat(graphs[i], " (float[4] x) => (float[4] y) { y = ", i == 4 ? "Exp" : "Neg", "(x) }"));
  }
  const std::string run =
      "assay run cases --backends=faulty --plugins=" + ShellQuote(DataPath("tests/cli/faulty.so"));
  work_.Run(run + " --out=plain");
  for (const int count : {1, 2, 7}) {
    for (int i = 0; i < count; ++i)
      work_.Run(StrCat(run, " --shard=", i, "/", count, " --out=\"s/it's --out=", i, '"'));
    const Finished end = work_.Run("assay merge s/*; status=$?; rm -r s; exit $status");
    EXPECT_EQ(end.status.code, 1) << end.err;
    EXPECT_EQ(work_.Statuses(), work_.Statuses("plain")) << count;
  }
  const Result wrong = work_.Results().at("c4__faulty_O3");
  EXPECT_EQ(ReadFile(work_ / ("assay-out/" + wrong.folder + "/command.txt")), wrong.rerun + "\n");
  EXPECT_EQ(work_.Run(wrong.rerun).status.code, 1);
  EXPECT_THAT(work_.Statuses("assay-out/rerun"), ElementsAre(std::pair("c4__faulty_O3", "fail")));
  EXPECT_THAT(ReadFile(work_ / "assay-out/report.html"), HasSubstr(">Exp\\u003c/text>"));
  EXPECT_EQ(work_.Run("assay diff plain assay-out --slower=1e6").status.code, 0);
}

TEST_F(Folders, MergeNamesWhatIsMissingOrDoubled) {
  WriteShards();
  EXPECT_ERROR(Merge({"s0", "s2"}), kInvalidInput, "shard 1 of 3 is missing");
  EXPECT_ERROR(Merge({"s0"}), kInvalidInput, "shards 1-2 of 3 are missing");
  EXPECT_ERROR(Merge({"s0", "s1", "s2", "s1"}), kInvalidInput, "s1 is doubled by");
  EXPECT_ERROR(Merge({"s0", "cases"}), kInvalidInput, "cases");
  EXPECT_ERROR(Merge({"s0", "s1", "s2"}, "s1/"), kInvalidInput, "would overwrite the shard");
  EXPECT_EQ(work_.Run("assay merge s0 s2 --out=out").status.code, 2);
  EXPECT_FALSE(std::filesystem::exists(work_ / "out"));
  EXPECT_EQ(work_.Run("assay merge s2 s0 s1 --out=out").status.code, 0);
}

TEST_F(Folders, MergeNamesWhatIsUnfinishedDamagedOrOfAnotherRun) {
  WriteShards();
  const auto merge = [&] { Merge({"s0", "s1", "s2"}); };
  RunRecord run = ShardRecord(0);
  run.identity["seed"] = "2";
  Write("s0", run, {Of("c0")});
  EXPECT_ERROR(merge(), kInvalidInput, "s0 does not match " + work_ / "s1: seed is '2', not '1'");

  run = ShardRecord(0);
  run.selected.Add("c0");
  Write("s0", run, {});
  EXPECT_ERROR(merge(), kInvalidInput, "s0 is unfinished, with 0 of 1 cell");

  Write("s0", ShardRecord(0), {Of("c1")});
  EXPECT_ERROR(merge(), kInvalidInput, "the shards overlap or leave cells out");

  WriteShards();
  work_.Run("sed -i p s0/results.jsonl; sed -i s/c1/c2/ s1/results.jsonl");
  EXPECT_ERROR(merge(), kInvalidInput, "s0 is damaged: it has 2 results for 1 cell");
  EXPECT_ERROR(merge(), kInvalidInput, "s1 is damaged: its results are not those of its cells");
}

TEST_F(Folders, MergeAddsUpRulesKeepsEverySimulatorAndCopiesOnlyFailures) {
  WriteFile(work_ / "private/secret", "");
  for (int i = 0; i < 3; ++i) {
    RunRecord run = ShardRecord(i);
    run.rules = {{"rules.toml:1", "a bug", 2, i}};
    run.catalog = {{.listing = {ComponentKind::kBackend, {"b"}}, .devices = {{"npu", 1, i == 2}}}};
    Result result = Of(StrCat("c", i), Status::kFail);
    result.folder = "failures/../../private";
    Write(StrCat("s", i), run, {result});
    WriteFile(work_ / StrCat("s", i, "/failures/other/log.txt"), "");
  }
  const RunRecord merged = Merge({"s0", "s1", "s2"}, "deep/out");
  EXPECT_EQ(merged.rules.at(0).matched, 6);
  EXPECT_EQ(merged.rules.at(0).fired, 3);
  ASSERT_EQ(merged.catalog.at(0).devices.size(), 2U);
  EXPECT_TRUE(merged.catalog[0].devices[1].simulated);
  EXPECT_EQ(work_.Run("find deep -name secret").out, "");
  EXPECT_THAT(work_.Results("deep/out").at("c0").message, HasSubstr("not saved"));
}

TEST_F(Folders, DiffSortsEachChangeOfStatus) {
  using enum Status;
  const std::tuple<Status, Status, Change> changes[] = {
      {kPass, kFail, Change::kNewlyFailing},   {kUnsupported, kCrash, Change::kNewlyFailing},
      {kXfail, kError, Change::kNewlyFailing}, {kXpass, kFail, Change::kNewlyFailing},
      {kPass, kFlaky, Change::kNewlyFailing},  {kPass, kUnsupported, Change::kNewlyUnsupported},
      {kTimeout, kPass, Change::kFixed},       {kXfail, kXpass, Change::kFixed},
      {kError, kUnsupported, Change::kOther},  {kFail, kCrash, Change::kWorse},
      {kFail, kError, Change::kWorse},         {kError, kTimeout, Change::kWorse},
      {kCrash, kFail, Change::kOther},         {kFail, kXfail, Change::kOther},
      {kUnsupported, kPass, Change::kOther}};
  for (const auto& [before, now, change] : changes) {
    Write("old", {}, {Of("c", before), Of("same", kFail)});
    Write("new", {}, {Of("same", kFail), Of("c", now)});
    const RunDiff diff = DiffRuns(work_ / "old", work_ / "new", {});
    EXPECT_THAT(diff.Of(change), ElementsAre(testing::Field(&ChangedCell::line,
                                                            StrCat("c  ", before, " -> ", now))));
    EXPECT_EQ(diff.regressions(), change <= Change::kSlower ? 1 : 0) << StrCat(before, now);
  }
}

TEST_F(Folders, DiffTellsMuchSlowerFromNoise) {
  const auto took = [](const char* cell, double seconds) {
    return Of(cell, Status::kPass, seconds);
  };
  Write("old", {}, {took("tiny", 0.001), took("long", 10), took("slow", 0.2), took("gone", 1)});
  Write("new", {}, {took("tiny", 0.02), took("long", 20), took("slow", 2), took("added", 1)});
  const Finished end = work_.Run("assay diff old new");
  EXPECT_EQ(end.status.code, 1);
  EXPECT_THAT(end.out, AllOf(HasSubstr("much slower: 1\n  slow  run 0.200 s -> 2.000 s\n"),
                             HasSubstr("appeared: 1\n  added"), HasSubstr("vanished: 1\n  gone")));
  EXPECT_THAT(work_.Run("assay diff old new --slower=1.5 --noise=0.01 --limit=1").out,
              HasSubstr("much slower: 3\n  long  run 10.000 s -> 20.000 s\n  and 2 more\n"));
  EXPECT_EQ(work_.Run("assay diff old new --slower=20").status.code, 0);
}

TEST_F(Folders, DiffNoticesASmallModelThatIsTwentyTimesSlower) {
  const auto slower = [&](const Result& before, const Result& now) {
    Write("old", {}, {before});
    Write("new", {}, {now});
    const RunDiff diff = DiffRuns(work_ / "old", work_ / "new", {});
    return diff.Of(Change::kSlower).empty() ? "" : diff.Of(Change::kSlower)[0].line;
  };
  const auto once = [](double seconds) { return Of("c", Status::kPass, seconds); };
  EXPECT_EQ(slower(once(0.002), once(0.04)), "c  run 0.002 s -> 0.040 s");
  EXPECT_EQ(slower(once(0.02), once(0.09)), "");
  EXPECT_EQ(slower(once(0.02), once(0.11)), "c  run 0.020 s -> 0.110 s");

  const auto timed = [&](double first, double fastest, double median, double slowest) {
    Result result = once(first);
    result.timing = {20, fastest, median, slowest};
    return result;
  };
  const Result before = timed(1e-4, 9e-6, 10e-6, 0.03);
  EXPECT_EQ(slower(before, timed(3e-4, 180e-6, 200e-6, 900e-6)),
            "c  median run 0.010 ms -> 0.200 ms");
  // A busy machine slowed most of these runs, but not all.
  EXPECT_EQ(slower(before, timed(1, 12e-6, 0.004, 0.5)), "");
  EXPECT_EQ(slower(timed(0, 1e-6, 1e-6, 1e-6), timed(0, 5e-6, 5e-6, 5e-6)), "");
  // Only the single times of these two can be compared.
  EXPECT_EQ(slower(before, once(0.002)), "");
  EXPECT_EQ(slower(before, once(0.05)), "c  run 0.000 s -> 0.050 s");
}

TEST_F(Folders, DiffIsNotGreenWhenItCannotTell) {
  Write("old", {}, {Of("a"), Of("b")});
  Write("other", {}, {Of("c")});
  RunRecord stopped;
  stopped.selected.Add("b");
  Write("stopped", stopped, {Of("a")});
  const std::pair<const char*, const char*> refusals[] = {
      {"old stopped", "stopped is unfinished"},
      {"old other", "no cell in common"},
      {"old", "two output folders"},
      {"old nowhere", "nowhere"},
      {"old old --slower=1", "--slower must be"}};
  for (const auto& [arguments, message] : refusals) {
    const Finished end = work_.Run(StrCat("assay diff ", arguments));
    EXPECT_EQ(end.status.code, 2) << arguments;
    EXPECT_THAT(end.err, HasSubstr(message));
  }
}

// A reader of saved failures that dies at "b" stands in for a folder that crashes the real one.
TEST_F(Folders, AFailureThatKillsItsReaderCostsOnlyItsOwnDetails) {
  WriteFile(work_ / "reader",
            "#!/bin/bash\nshift\nfor f; do [[ $f != */b ]] || kill -KILL $$; "
            "echo \"{\\\"read\\\":\\\"${f##*/}\\\"}\"; done\n");
  work_.Run("chmod +x reader");
  OutputFolder folder(work_ / "out", {});
  for (const std::string cell : {"a", "b", "c"}) {
    Result result = Of(cell, Status::kCrash);
    result.folder = "failures/" + cell;
    folder.Add(result);
  }
  folder.Finish(work_ / "reader");
  EXPECT_THAT(
      ReadFile(work_ / "out/report.html"),
      AllOf(HasSubstr(R"("detail-0">{"read":"a"})"), HasSubstr(R"("detail-2">{"read":"c"})"),
            HasSubstr(R"("detail-1">{"problems":["The process that read its folder died)")));
}

TEST_F(Folders, TheReportBoundsItsDetailsAndGivesARareCauseItsTurn) {
  OutputFolder folder(work_ / "out", {});
  for (int i = 0; i < 3000; ++i) {
    Result result = Of(StrCat("c", i), Status::kError);
    result.message = i == 2999 ? "rare" : StrCat("common ", i, "\n", std::string(7000, 'x'));
    result.folder = "failures/" + result.cell.name;
    folder.Add(result);
  }
  folder.Finish(DataPath("tools/assay/assay"));
  const std::string page = ReadFile(work_ / "out/report.html");
  EXPECT_LT(page.size(), 9'000'000U);
  for (const char* text :
       {"of 300 of 3000 saved failures", "it has just the cause", "\"detail-2999\""})
    EXPECT_NE(page.find(text), std::string::npos) << text;
}

}  // namespace
}  // namespace assay
