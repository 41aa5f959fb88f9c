#include "assay/tools/assay/recorder.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/process/interrupt.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/cases/case_files.h"
#include "assay/engine/options/failure.h"
#include "assay/tools/assay/earlier_run.h"

namespace assay {
namespace {

// A run of no more cells than this lists them all.
constexpr int64_t kFewCells = 20;

}  // namespace

Recorder::Recorder(Setup setup, const std::vector<CaseSource>& cases, Builds& builds, RunRecord run,
                   RunSettings settings, std::vector<KnownFailure> rules)
    : setup_(std::move(setup)),
      cases_(cases),
      builds_(builds),
      settings_(std::move(settings)),
      rules_(std::move(rules)) {
  for (const KnownFailure& rule : rules_) uses_.push_back({rule.where, rule.reason});
  idle_overrides_ = settings_.overrides;
  std::erase_if(idle_overrides_, [](const Override& rule) { return rule.origin.empty(); });
  run.identity["contents"] = cases.front().digest != 0 ? Contents() : "";
  std::optional<EarlierRun> earlier;
  const OutputFolder::Sequel sequel{
      .check =
          [&](const RunRecord& record) {
            try {
              earlier.emplace(record, run, cases, builds, setup_.start == kRerunFailed);
            } catch (const Error& error) {
              throw InvalidInput("cannot go on with the run in ", setup_.out, ", since ",
                                 error.what());
            }
          },
      .keep =
          [&](const Result& result) {
            if (!earlier->Keeps(result) || !done_.insert(CellHash(result.cell.name)).second)
              return false;
            CountRules(result);
            return true;
          }};
  if (setup_.start == kRerunFailed && !IsOutputFolder(setup_.out))
    throw InvalidInput("--rerun-failed: there is no earlier run in ", setup_.out);
  folder_.emplace(setup_.out, run, setup_.start == kAfresh ? nullptr : &sequel);

  const int64_t left = run.selected.cells - std::ssize(done_);
  terminal_.emplace(Terminal::Setup{.cells = run.selected.cells,
                                    .every_cell = setup_.every_cell || left <= kFewCells,
                                    .live = setup_.live,
                                    .policy = run.policy,
                                    .catalog = run.catalog,
                                    .earlier = folder_->run().totals});
  if (earlier) {
    for (const std::string& note : earlier->Notes()) terminal_->Note(note);
  }
  if (!done_.empty())
    terminal_->Note(StrCat("kept ", Counted(std::ssize(done_), "result"), "; ",
                           Counted(left, "cell"), " to run"));
}

uint64_t Recorder::DigestOf(const CaseSource& source, const std::string& reported) {
  if (source.digest != 0) return source.digest;
  const auto [known, first] = digests_.try_emplace(CellHash(source.name));
  const std::optional<uint64_t> number = ParseNumber<uint64_t>(reported);
  if (first) known->second = number ? *number : DigestOfCase(source);
  return number.value_or(known->second);
}

std::string Recorder::Contents() {
  uint64_t sum = 0;
  for (const CaseSource& source : cases_) sum += DigestOf(source);
  return StrCat(sum);
}

void Recorder::CountRules(const Result& result) {
  std::erase_if(idle_overrides_, [&](const Override& rule) {
    return rule.where.Matches(result.cell, result.facts);
  });
  // A cell that was not run says nothing of a bug.
  if (result.status == Status::kSkipped) return;
  for (size_t i = 0; i < rules_.size(); ++i) {
    if (!rules_[i].cells.Matches(result.cell, result.facts)) continue;
    ++uses_[i].matched;
    uses_[i].fired += rules_[i].Explains(result);
  }
}

bool Recorder::RanEverything() const {
  const RunRecord& run = folder_->run();
  return run.complete && run.shard.count == 1 && run.identity.at("filter").empty();
}

std::string Recorder::DescribeIdleOverrides() const {
  std::string lines;
  for (const Override& rule : idle_overrides_)
    lines += StrCat(rule.origin, ": this rule selects no cell of this run\n");
  return RanEverything() ? lines : "";
}

bool Recorder::WouldRetry(const Result& result) {
  // A cell that fails only after others would pass on a new worker, and its failure is no accident.
  if (!FailsTheRun(result.status) || !result.after.empty()) return false;
  Result judged = result;
  Judge(rules_, judged);
  return judged.status != Status::kXfail;
}

void Recorder::RefuseChangedBuild() {
  // No process can load a new build and give a result in less time than this.
  constexpr double kSecondsBetweenLooks = 0.005;
  if (since_look_at_builds_.seconds() < kSecondsBetweenLooks) return;
  since_look_at_builds_ = {};
  if (const std::optional<std::string> path = builds_.FindChangedFile()) {
    throw Unavailable(*path,
                      " has changed during the run, so further results could come from "
                      "another build; run a copy that does not change, or start again");
  }
}

bool Recorder::Report(const CaseSource& source, Result result) {
  result.build = builds_.OfCell(result.cell.mode, result.used_code);
  RefuseChangedBuild();
  Judge(rules_, result);
  CountRules(result);
  result.contents = StrCat(DigestOf(source, result.contents));
  if (result.status == Status::kXpass) AddRerunCommand(settings_, source, result);
  try {
    folder_->Add(result);
  } catch (const Error& error) {
    throw Unavailable(error.what(), "; make room, and go on with --resume");
  }
  terminal_->Add(result);
  if (!setup_.fail_fast || !folder_->run().policy.Fails(result)) return true;
  terminal_->Note("stopping at the first failure; --resume goes on from here");
  return false;
}

void Recorder::OnLongWait(const std::string& backend) {
  if (awaited_.insert(backend).second)
    terminal_->Note(StrCat("waiting for a free device of ", backend));
}

const RunRecord& Recorder::Finish() {
  done_ = decltype(done_)();
  // Whoever interrupts a run will not wait for the other cases to be read.
  if (InterruptSignal() == 0) folder_->set_identity("contents", Contents());
  digests_ = decltype(digests_)();
  folder_->set_rules(std::move(uses_));
  try {
    folder_->Finish(ExecutablePath());
  } catch (const Error& error) {
    throw Error(error.kind(),
                StrCat(error.what(), "; the results are safe, and --resume finishes the run"));
  }
  terminal_->Finish(folder_->run(), StrCat(setup_.out, "/", kHtmlFile),
                    DescribeIdleOverrides() + DescribeIdleRules(folder_->run()));
  return folder_->run();
}

}  // namespace assay
