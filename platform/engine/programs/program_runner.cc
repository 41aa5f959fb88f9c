#include "assay/engine/programs/program_runner.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "assay/base/minimize.h"
#include "assay/base/stopwatch.h"
#include "assay/engine/programs/test_result.h"
#include "assay/matrix/test_cells.h"

namespace assay {
namespace {

// Linux takes no argument of more than 128 KB, and the filter is one.
constexpr size_t kLongestFilter = 120'000;
constexpr double kSecondsToFindEarlierTests = 30;

// Returns the job's cells in the order of the program.
std::vector<TestCell> TestCellsOf(const CaseJob& job) {
  std::unordered_map<std::string_view, const Cell*> wanted;
  for (const Cell& cell : job.cells) wanted[cell.name] = &cell;
  std::vector<TestCell> cells;
  for (const ProgramTest& test : job.source.program->tests) {
    const auto found = wanted.find(CellNameOfTest(job.source, test));
    if (found != wanted.end()) cells.push_back({&test, *found->second});
  }
  return cells;
}

TestBatch Picked(const TestBatch& batch, const IndexList& indices) {
  TestBatch picked;
  for (const size_t index : indices) picked.push_back(batch[index]);
  return picked;
}

}  // namespace

void ProgramRunner::Run(CaseJob job, JobClient& client) {
  const std::vector<TestCell> cells = TestCellsOf(job);
  std::deque<TestBatch> batches;
  size_t bytes = kLongestFilter;
  for (const TestCell& cell : cells) {
    if (std::string reason = ValuesFor(settings_, cell.cell, {}).skip_reason; !reason.empty()) {
      client.Deliver({ResultOfTest(
          job.source, settings_, {&cell, {cell.test->name, Status::kSkipped, std::move(reason)}})});
      continue;
    }
    bytes += cell.test->name.size() + 1;
    if (bytes > kLongestFilter) {
      batches.emplace_back();
      bytes = cell.test->name.size();
    }
    batches.back().push_back(&cell);
  }
  while (!batches.empty() && client.ShouldContinue()) {
    const size_t size = batches.front().size();
    TestBatch rest = RunOnce(job.source, batches.front(), client);
    batches.pop_front();
    // If no test could be charged with the end of the process, each half runs in its own.
    if (rest.size() == size && size > 1) {
      batches.emplace_front(rest.begin() + std::ssize(rest) / 2, rest.end());
      rest.resize(size / 2);
    }
    if (!rest.empty()) batches.push_front(std::move(rest));
  }
}

TestBatch ProgramRunner::RunOnce(const CaseSource& source, const TestBatch& batch,
                                 JobClient& client) {
  TestBatch ended_cells;
  TestBatch sound_cells;
  // These wait for the end of the process, since tests that share a job must not run at once.
  std::vector<EndedTest> to_confirm;
  RunTestBatch(source, settings_, batch, client, [&](EndedTest ended) {
    ended_cells.push_back(ended.cell);
    const Status status = ended.outcome.status;
    if (!FailsTheRun(ended.own_outcome ? ended.own_outcome->status : status))
      sound_cells.push_back(ended.cell);
    if (ended.own_outcome ||
        (ended.place > 0 && (status == Status::kCrash || ended.fails_at_exit ||
                             (status == Status::kFail && failures_to_confirm_-- > 0)))) {
      to_confirm.push_back(std::move(ended));
      return;
    }
    Echo(ended.outcome);
    client.Deliver({ResultOfTest(source, settings_, std::move(ended))});
  });
  for (EndedTest& ended : to_confirm) {
    // A main() may report a failed test by any status, which then goes away with that test.
    if (ended.own_outcome && !ExitsBadly(source, sound_cells, client)) {
      ended.outcome = std::move(*ended.own_outcome);
      client.Deliver({ResultOfTest(source, settings_, std::move(ended))});
      continue;
    }
    const TestBatch before(ended_cells.begin(),
                           ended_cells.begin() + static_cast<ptrdiff_t>(ended.place));
    client.Deliver({Confirm(source, std::move(ended), before, client)});
  }
  const std::unordered_set<const TestCell*> done(ended_cells.begin(), ended_cells.end());
  TestBatch rest = batch;
  std::erase_if(rest, [&](const TestCell* cell) { return done.contains(cell); });
  return rest;
}

bool ProgramRunner::ExitsBadly(const CaseSource& source, const TestBatch& batch,
                               JobClient& client) const {
  if (batch.empty()) return false;
  size_t sound = 0;
  RunTestBatch(source, settings_, batch, client,
               [&](const EndedTest& ended) { sound += FailsTheRun(ended.outcome.status) ? 0 : 1; });
  return sound < batch.size();
}

Result ProgramRunner::Confirm(const CaseSource& source, EndedTest ended, const TestBatch& before,
                              JobClient& client) const {
  // Returns the test's failure after just these tests, if it has one.
  const auto fail_after = [&](TestBatch batch) {
    std::optional<EndedTest> failure;
    batch.push_back(ended.cell);
    RunTestBatch(source, settings_, batch, client, [&](EndedTest again) {
      if (again.own_outcome && !ended.fails_at_exit) again.outcome = *again.own_outcome;
      if (again.cell == ended.cell &&
          (ended.fails_at_exit ? again.fails_at_exit : FailsTheRun(again.outcome.status)))
        failure = std::move(again);
    });
    return failure;
  };
  if (std::optional<EndedTest> alone = fail_after({}))
    return ResultOfTest(source, settings_, std::move(*alone));
  if (!fail_after(before)) {
    return ResultOfTest(source, settings_, std::move(ended), {},
                        client.ShouldContinue() ? "\nit did not fail again, whether alone or after "
                                                  "the tests that ran before it"
                                                : "");
  }
  const Stopwatch stopwatch;
  const IndexList needed = Minimize(Indices(before.size()), [&](const IndexList& kept) {
    return stopwatch.seconds() < kSecondsToFindEarlierTests && client.ShouldContinue() &&
           fail_after(Picked(before, kept));
  });
  return ResultOfTest(source, settings_, std::move(ended), Picked(before, needed));
}

// Bazel's log of a test is expected to have what the test printed. A failure's message has that.
void ProgramRunner::Echo(const TestOutcome& outcome) const {
  if (outcome.status == Status::kPass && !settings_.rerun.bazel_target.empty())
    std::ignore = WriteAll(STDOUT_FILENO, outcome.output);
}

}  // namespace assay
