#include "assay/workflows/request/recorder.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/process/interrupt.h"
#include "assay/base/random.h"
#include "assay/base/text.h"
#include "assay/cases/case_files.h"
#include "assay/workflows/request/earlier_run.h"

namespace assay {

Identity RunIdentity(const RunSettings& settings) {
  Identity identity;
  for (const CellOption& option : CellOptions()) {
    if (*option.identity_key != '\0') identity[option.identity_key] = option.get(settings.spec);
  }
  std::vector<Override> overrides = settings.overrides;
  overrides.push_back({{}, {.rtol = settings.spec.rtol, .atol = settings.spec.atol}});
  uint64_t digest = 0;
  for (const auto& [where, own, origin] : overrides) {
    if (own.skip_reason.empty() && !own.rtol && !own.atol) continue;
    digest = DeriveSeed(digest, StrCat(where, own.rtol.value_or(-1), " ", own.atol.value_or(-1)));
  }
  identity["exclusions and tolerances"] = digest == 0 ? "" : StrCat(digest);
  return identity;
}

void Recorder::CompleteRecord(RunRecord& run) {
  run.command = setup_.plan.request.words;
  run.directory = std::filesystem::current_path();
  run.seed = setup_.settings.spec.seed;
  Identity& identity = run.identity;
  identity.merge(RunIdentity(setup_.settings));
  identity.insert(builds_.identity().begin(), builds_.identity().end());
  for (const char* key : {"backends", "oracle", "passes"})
    identity[key] = builds_.WithoutFolders(identity[key]);
  identity["expect"] = rules_.empty() ? "" : StrCat(assay::DigestOf(rules_));
  std::vector<std::string> versions;
  for (const CatalogEntry& entry : run.catalog) {
    const ComponentInfo& info = entry.listing.info;
    if (!info.version.empty()) versions.push_back(info.name + " " + info.version);
  }
  identity["versions"] = StrJoin(versions, ", ");
  identity["simulated"] = StrJoin(SimulatedBackends(run.catalog), ",");
  // Cases without a digest get theirs from the workers, and Finish() then fills this in.
  identity["contents"] =
      std::ranges::count(setup_.cases, 0, &CaseSource::digest) == 0 ? Contents() : "";
}

Recorder::Recorder(Setup setup)
    : setup_(std::move(setup)),
      fail_fast_(setup_.plan.IsSet("fail_fast")),
      rules_(std::move(setup_.rules)),
      builds_(setup_.run.catalog, setup_.settings, setup_.cases),
      pass_counts_(setup_.settings.spec.passes),
      idle_overrides_(setup_.settings.overrides) {
  for (const KnownFailure& rule : rules_) uses_.push_back({rule.where, rule.reason});
  std::erase_if(idle_overrides_, [](const Override& rule) { return rule.origin.empty(); });
  const Plan& plan = setup_.plan;
  RunRecord& run = setup_.run;
  CompleteRecord(run);

  const bool rerun_failed = plan.IsSet("rerun_failed");
  std::optional<EarlierRun> earlier;
  const auto check = [&](const RunRecord& record) {
    try {
      earlier.emplace(record, run, setup_.cases, builds_, rerun_failed);
    } catch (const Error& error) {
      throw InvalidInput("cannot go on with the run in ", setup_.out, ", since ", error.what());
    }
  };
  const auto keep = [&](const Result& result) {
    if (!earlier->Keeps(result) || !done_.insert(CellHash(result.cell.name)).second) return false;
    CountRules(result);
    if (setup_.on_kept) setup_.on_kept(result);
    return true;
  };
  if (rerun_failed && !IsOutputFolder(setup_.out))
    throw InvalidInput("--rerun-failed: there is no earlier run in ", setup_.out);
  const OutputFolder::Sequel sequel{check, keep};
  folder_.emplace(setup_.out, run, rerun_failed || plan.IsSet("resume") ? &sequel : nullptr,
                  setup_.other_parts);

  // A run of no more cells than this lists them all.
  constexpr int64_t kFewCells = 20;
  const int64_t left = run.selected.cells - std::ssize(done_);
  terminal_.emplace(Terminal::Setup{.cells = run.selected.cells,
                                    .every_cell = plan.IsSet("verbose") || left <= kFewCells,
                                    .live = !plan.IsSet("in_process"),
                                    .policy = run.policy,
                                    .catalog = run.catalog,
                                    .earlier = folder_->run().totals,
                                    .counts_only = setup_.counts_only});
  if (earlier) {
    for (const std::string& note : earlier->Notes()) Note(note);
  }
  if (!done_.empty()) {
    Note(StrCat("kept ", Counted(std::ssize(done_), "result"),
                run.is_open_ended() ? "" : StrCat("; ", Counted(left, "cell"), " to run")));
  }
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
  for (const CaseSource& source : setup_.cases) sum += DigestOf(source);
  return StrCat(sum);
}

void Recorder::CountRules(const Result& result) {
  pass_counts_.Add(result);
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

std::string Recorder::DescribeIdleOverrides() const {
  const RunRecord& run = folder_->run();
  if (!run.complete || run.shard.count > 1 || !setup_.settings.filters.empty()) return "";
  std::string lines;
  for (const Override& rule : idle_overrides_)
    lines += StrCat(rule.origin, ": this rule selects no cell of this run\n");
  return lines;
}

Status Recorder::StatusUnderRules(Result result) const {
  Judge(rules_, result);
  return result.status;
}

bool Recorder::IsNewFailure(const Result& result) const {
  return FailsTheRun(result.status) && FailsTheRun(StatusUnderRules(result));
}

bool Recorder::WouldRetry(const Result& result) {
  // A cell that fails only after others would pass on a new worker, and its failure is no accident.
  return result.after.empty() && IsNewFailure(result);
}

void Recorder::RefuseChangedBuild() {
  // No process can load a new build and give a result in less time than this.
  constexpr double kSecondsBetweenLooks = 0.005;
  if (since_look_at_builds_.seconds() < kSecondsBetweenLooks) return;
  if (const std::optional<std::string> path = builds_.FindChangedFile()) {
    throw Unavailable(*path,
                      " has changed during the run, so further results could come from "
                      "another build; run a copy that does not change, or start again");
  }
  since_look_at_builds_ = {};
}

bool Recorder::Report(const CaseSource& source, Result result) {
  Judge(rules_, result);
  if (result.status == Status::kXpass && result.rerun.empty()) {
    // Any other rerun is to show the failure as it is, but an xpass takes the rules to repeat.
    std::vector<std::string> files = SplitList(setup_.plan.Text("expect"));
    for (std::string& file : files) file = AbsoluteArgument(file);
    setup_.add_rerun(source, result, "--expect=" + JoinList(files));
  }
  {
    const std::lock_guard lock(mutex_);
    result.build = source.program ? builds_.OfProgram(source)
                                  : builds_.OfCell(result.cell.mode, result.used_code);
    RefuseChangedBuild();
    CountRules(result);
    result.contents = StrCat(DigestOf(source, result.contents));
  }
  try {
    folder_->Add(result);
  } catch (const Error& error) {
    throw Unavailable(error.what(), "; make room, and go on with --resume");
  }
  terminal_->Add(result);
  if (!fail_fast_ || !setup_.run.policy.Fails(result)) return true;
  Note("stopping at the first failure; --resume goes on from here");
  const std::lock_guard lock(mutex_);
  folder_->set_stopped_at_failure();
  return false;
}

void Recorder::OnLongWait(const std::string& backend) {
  const std::lock_guard lock(mutex_);
  if (awaited_.insert(backend).second) Note(StrCat("waiting for a free device of ", backend));
}

const RunRecord& Recorder::Finish(const std::string& remarks) {
  done_ = decltype(done_)();
  // Whoever interrupts a run will not wait for the other cases to be read.
  if (InterruptSignal() == 0) folder_->set_identity("contents", Contents());
  if (InterruptSignal() == 0 && setup_.run.is_open_ended()) folder_->SelectWhatWasAdded();
  digests_ = decltype(digests_)();
  folder_->set_rules(std::move(uses_));
  folder_->set_passes_idle(pass_counts_.TestedNothing());
  if (setup_.plan.IsSet("triage") &&
      std::ranges::any_of(folder_->run().totals.all.by_status,
                          [](const auto& count) { return FailsTheRun(count.first); }))
    folder_->set_triage_unfinished();
  try {
    folder_->Finish(setup_.settings.executable, [&](const std::string& name) {
      const auto source = std::ranges::find(setup_.cases, name, &CaseSource::name);
      return source == setup_.cases.end() ? "" : source->model_path;
    });
  } catch (const Error& error) {
    throw Error(error.kind(),
                StrCat(error.what(), "; the results are safe, and --resume finishes the run"));
  }
  terminal_->Finish(folder_->run(), StrCat(setup_.out, "/", kHtmlFile),
                    pass_counts_.ToText() + remarks + DescribeIdleOverrides() +
                        DescribeIdleRules(folder_->run()));
  return folder_->run();
}

void Recorder::FinishTriage() { folder_->FinishTriage(InterruptSignal() != 0); }

}  // namespace assay
