#include "assay/engine/programs/test_batch.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "assay/base/process/backtrace.h"
#include "assay/base/stopwatch.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/engine/memory/peak_memory.h"
#include "assay/engine/programs/program_process.h"

namespace assay {
namespace {

// A program gets at least this long to start, to set up a suite, and to exit.
constexpr double kLeastSecondsBetweenTests = 30;
constexpr double kSecondsOfALongWait = 2;

std::string FilterFlagFor(const TestBatch& batch) {
  std::string flag = "--gtest_filter=";
  for (const TestCell* cell : batch) {
    // A filter has no way to quote its own characters.
    for (const char c : cell->test->name) flag += c == '-' || c == ':' || c == '*' ? '?' : c;
    flag += ':';
  }
  flag.pop_back();
  return flag;
}

bool IsDisabled(const std::string& name) {
  return name.starts_with("DISABLED_") || name.find(".DISABLED_") != std::string::npos ||
         name.find("/DISABLED_") != std::string::npos;
}

// It says how a process ended.
struct ProcessEnd {
  // This is the status of a test that it cuts short.
  Status status;
  std::string what;
  // It is absent unless the process exited by itself.
  std::optional<int> code;
};

class BatchRun {
 public:
  BatchRun(const CaseSource& source, const RunSettings& settings, const TestBatch& batch,
           JobClient& client, const std::function<void(EndedTest)>& on_end)
      : settings_(settings),
        batch_(batch),
        client_(client),
        on_end_(on_end),
        process_(source, settings, FilterFlagFor(batch)) {
    for (const TestCell* cell : batch) {
      left_[cell->test->name] = cell;
      enabled_left_ += IsDisabled(cell->test->name) ? 0 : 1;
    }
  }

  void Run() {
    const std::optional<ProcessEnd> end = Follow();
    EndSettled();
    // The signal that interrupts a run may reach the program too.
    if (!end || !client_.ShouldContinue()) return;
    if (last_) {
      EndLast(std::move(*last_), *end);
      EndTheRest();
    } else if (reader_.has_printer()) {
      EndByOutput(*end);
    } else {
      EndByReport(*end);
    }
    if (batch_.size() == 1) CutShort(batch_[0]->test->name, *end, "before the test ended");
  }

 private:
  double TimeoutNow() const {
    const auto running = left_.find(reader_.running());
    const Cell& cell = (running == left_.end() ? batch_[0] : running->second)->cell;
    const double timeout = ValuesFor(settings_, cell, {}).timeout.value_or(kDefaultTimeoutSeconds);
    return timeout == 0 || running != left_.end() ? timeout
                                                  : std::max(timeout, kLeastSecondsBetweenTests);
  }

  // Returns the backend for a device of which the running test is waiting, if it is.
  std::string AwaitedBackend() {
    const auto notes = reader_.notes.find(reader_.running());
    if (notes == reader_.notes.end()) return "";
    const std::vector<std::string>& waiting = notes->second["waiting"];
    return waiting.empty() ? "" : waiting[0];
  }

  // Reports the tests that end meanwhile. Returns nothing if the client wants no more.
  std::optional<ProcessEnd> Follow() {
    const uint64_t limit = settings_.spec.memory_limit;
    Stopwatch since_event;
    for (int64_t events = 0; client_.ShouldContinue();) {
      if (const std::optional<ExitStatus> status = process_.Poll()) {
        return ProcessEnd{Status::kCrash, ToString(*status),
                          status->signal == 0 ? std::optional(status->code) : std::nullopt};
      }
      EndSettled();
      if (std::exchange(events, reader_.events()) != reader_.events()) since_event = {};
      seconds_ = since_event.seconds();
      std::optional<ProcessEnd> end;
      if (const std::string backend = AwaitedBackend(); !backend.empty()) {
        if (seconds_ > kSecondsOfALongWait) client_.OnLongWait(backend);
      } else if (const double timeout = TimeoutNow(); timeout > 0 && seconds_ > timeout) {
        end = {Status::kTimeout, StrCat("was stopped after ", timeout, " s")};
      } else if (limit > 0 && PeakKilobytesOfTree(process_.pid()) > limit * 1024) {
        end = {Status::kCrash, StrCat("used more than ", limit, " MB of memory")};
      }
      if (!end) continue;
      process_.Stop();
      return end;
    }
    return std::nullopt;
  }

  // The last test waits for the exit, also if the program goes on to run its tests again.
  void EndSettled() {
    for (TestOutcome& outcome : reader_.TakeSettled()) {
      if (enabled_left_ > 1) {
        End(std::move(outcome));
      } else if (!last_ && left_.contains(outcome.name)) {
        last_ = std::move(outcome);
      }
    }
  }

  void End(TestOutcome outcome, bool fails_at_exit = false,
           std::optional<TestOutcome> own_outcome = {}) {
    const auto found = left_.find(outcome.name);
    if (found == left_.end()) return;
    enabled_left_ -= IsDisabled(outcome.name) ? 0 : 1;
    any_failed_ |= FailsTheRun(outcome.status);
    EndedTest ended{
        found->second,          std::move(outcome), {}, batch_.size() - left_.size(), fails_at_exit,
        std::move(own_outcome), process_.folder};
    if (auto notes = reader_.notes.extract(ended.outcome.name))
      ended.notes = std::move(notes.mapped());
    left_.erase(found);
    on_end_(std::move(ended));
  }

  std::string Describe(const ProcessEnd& end, std::string_view when) const {
    LastWords words = FindLastWords(reader_.output());
    const auto is_googletest = [](const std::string& frame) {
      return frame.find("testing::") != std::string::npos;
    };
    words.frames.erase(std::ranges::find_if(words.frames, is_googletest), words.frames.end());
    return StrCat("the program ", end.what, " ", when, LinesOf(words));
  }

  void CutShort(const std::string& name, const ProcessEnd& end, std::string_view when) {
    End({name, end.status, Describe(end, when), reader_.output(), seconds_});
  }

  // AddressSanitizer exits with 1 after its report, as GoogleTest does after a failure.
  bool MayReportFailure(const ProcessEnd& end) const {
    return end.code && any_failed_ &&
           FindLastWords(reader_.output()).line.find("Sanitizer: ") == std::string::npos;
  }

  bool IsClean(const ProcessEnd& end) const {
    return end.code == 0 || (end.code == 1 && MayReportFailure(end));
  }

  // An end that is not clean is a fault of its own, such as a leak. The last test has it even if
  // it failed, since a rule that expects its failure must not hide the other fault.
  void EndLast(TestOutcome outcome, const ProcessEnd& end) {
    any_failed_ |= FailsTheRun(outcome.status);
    if (IsClean(end) || outcome.status == Status::kError) return End(std::move(outcome));
    std::optional<TestOutcome> own;
    if (MayReportFailure(end)) own = outcome;
    outcome.status = end.code ? Status::kError : end.status;
    outcome.problem = Describe(end, "after the test had ended");
    outcome.output += reader_.output();
    End(std::move(outcome), /*fails_at_exit=*/true, std::move(own));
  }

  void EndByOutput(const ProcessEnd& end) {
    if (const std::string running = reader_.running(); !running.empty()) {
      // A test may have sent the output elsewhere.
      if (end.code) EndByReport(end);
      return CutShort(running, end, "while the test ran");
    }
    std::optional<TestOutcome> held = reader_.TakeHeld();
    if (reader_.is_setting_up()) {
      if (held) End(std::move(*held));
      const auto next = std::ranges::find_if(batch_, [&](const TestCell* cell) {
        return left_.contains(cell->test->name) && !IsDisabled(cell->test->name);
      });
      if (next != batch_.end()) CutShort((*next)->test->name, end, "in the set-up before the test");
      return;
    }
    if (held) EndLast(std::move(*held), end);
    if (!left_.empty() && process_.ReadReport()) EndTheRest();
  }

  void EndByReport(const ProcessEnd& end) {
    std::optional<std::vector<ReportedTest>> report = process_.ReadReport();
    if (!report) return;
    std::erase_if(*report, [&](const ReportedTest& test) {
      return !left_.contains(test.outcome.name) ||
             (IsDisabled(test.outcome.name) && test.outcome.status == Status::kSkipped);
    });
    any_failed_ |= std::ranges::any_of(
        *report, [](const ReportedTest& test) { return test.outcome.status == Status::kFail; });
    // Smaller batches then show which tests a bad exit belongs to.
    if (!IsClean(end) && batch_.size() > 1) return;
    for (ReportedTest& test : *report) EndLast(std::move(test.outcome), end);
    EndTheRest();
  }

  // The program went through all its tests, and left these out.
  void EndTheRest() {
    // The set-up of the whole program may have called GTEST_SKIP().
    const bool skips_all =
        left_.size() == batch_.size() && reader_.output().find(": Skipped\n") != std::string::npos;
    for (const TestCell* cell : batch_) {
      const std::string& name = cell->test->name;
      if (IsDisabled(name)) {
        End({name, Status::kSkipped, "it is disabled"});
      } else if (skips_all) {
        End({name, Status::kSkipped, "the program's set-up skipped all its tests"});
      } else {
        End({name, Status::kError, "the program did not run the test", reader_.output()});
      }
    }
  }

  const RunSettings& settings_;
  const TestBatch& batch_;
  JobClient& client_;
  const std::function<void(EndedTest)>& on_end_;
  ProgramProcess process_;
  TestOutputReader& reader_ = process_.reader;
  std::unordered_map<std::string_view, const TestCell*> left_;
  int64_t enabled_left_ = 0;
  std::optional<TestOutcome> last_;
  // Only a failure that is reported explains an exit status of 1.
  bool any_failed_ = false;
  // So long ago the latest test started or ended.
  double seconds_ = 0;
};

}  // namespace

void RunTestBatch(const CaseSource& source, const RunSettings& settings, const TestBatch& batch,
                  JobClient& client, const std::function<void(EndedTest)>& on_end) {
  BatchRun(source, settings, batch, client, on_end).Run();
}

}  // namespace assay
