#include "assay/workflows/fuzz/fuzzer.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>
#include <set>
#include <utility>

#include "assay/base/minimize.h"
#include "assay/base/process/interrupt.h"
#include "assay/base/random.h"
#include "assay/base/stopwatch.h"
#include "assay/cases/case_files.h"
#include "assay/engine/steps/reproducer.h"
#include "assay/results/folder/campaign_files.h"
#include "assay/workflows/fuzz/campaign.h"
#include "assay/workflows/fuzz/known.h"
#include "assay/workflows/fuzz/refusals.h"
#include "assay/workflows/fuzz/ulps.h"
#include "assay/workflows/request/recorder.h"
#include "assay/workflows/request/selection.h"
#include "assay/workflows/triage/causes.h"
#include "assay/workflows/triage/stored_finding.h"
#include "assay/workflows/triage/triage_state.h"

namespace assay {
namespace {

// Returns the parts of the output folder that fuzzing replaces, beside those of any run.
std::vector<FolderPart> FuzzingParts(const std::string& out, const Plan& plan) {
  namespace fs = std::filesystem;
  if (!plan.IsSet("keep")) return {FolderPart::kFindings};
  std::error_code ignored;
  const fs::path graphs = fs::weakly_canonical(fs::path(out) / kGraphsFolder, ignored);
  const auto is_inside = [&](const CaseSource& base) {
    return fs::weakly_canonical(base.model_path, ignored)
        .string()
        .starts_with(graphs.string() + "/");
  };
  if (fs::exists(graphs, ignored) &&
      (!IsOutputFolder(out) || std::ranges::any_of(plan.cases, is_inside)))
    throw InvalidInput("--keep would write into ", out, "/", kGraphsFolder,
                       "; choose another --out");
  return {FolderPart::kFindings, FolderPart::kGraphs};
}

// Under other flags, the same number is another graph, whose new bug such a rule would hide.
std::vector<KnownFailure> RulesForAnyGraph(const Plan& plan) {
  std::vector<KnownFailure> rules = plan.ReadRules();
  for (const KnownFailure& rule : rules) {
    for (const std::string& pattern : rule.cells.cells) {
      if (pattern.starts_with(kGraphPrefix) &&
          pattern.find_first_of("0123456789") == kGraphPrefix.size()) {
        throw InvalidInput(rule.where,
                           ": a graph's number does not name a bug; select by operator "
                           "and message, or list the campaign's findings with `assay expect`");
      }
    }
  }
  return rules;
}

// One graph in so many avoids nothing. A pattern may be wider than its bug or its refusal.
constexpr int64_t kGraphsForEachUnsteered = 64;
// Each refusal costs some dozens of trials, so after these graphs only one in so many teaches.
constexpr int64_t kGraphsThatAllTeach = 1024;
constexpr int64_t kLaterGraphsForEachLesson = 8;

std::vector<NodePattern> RefusedEarlier(const Plan& plan, const std::string& out) {
  std::vector<NodePattern> patterns = plan.Parse("learn_from", "", [](const std::string& folder) {
    if (!folder.empty() && !IsOutputFolder(folder))
      throw InvalidInput(folder, " is no output folder");
    return folder.empty() ? std::vector<NodePattern>() : ReadRefused(folder);
  });
  if (plan.IsSet("resume")) {
    for (NodePattern& pattern : ReadRefused(out)) patterns.push_back(std::move(pattern));
  }
  return patterns;
}

class Fuzzer {
 public:
  explicit Fuzzer(Campaign campaign)
      : campaign_(std::move(campaign)),
        plan_(campaign_.plan),
        out_(ChooseOutputFolder(plan_)),
        session_(plan_.settings, SessionOptionsOf(campaign_)),
        selection_(SelectModes(plan_, session_)),
        refusals_(RefusedEarlier(plan_, out_)),
        measures_ulps_(plan_.cases.empty() &&
                       plan_.settings.inventor.options.GetString("nodes", "") == "1") {
    std::set<std::string> names;
    for (int64_t i = 0; i < selection_.modes.size(); ++i) {
      const Mode& mode = modes_.emplace_back(selection_.modes[i]);
      if (!names.insert(CellName("", mode)).second)
        throw InvalidInput("--backends names ", mode.backend.name, " twice");
    }
  }

  RunRecord Run() {
    TryFirstGraphs();
    known_ =
        CheckKnownFindings(ReadKnownFindings(SplitList(plan_.Text("expect"))), modes_, session_);
    OccurrencesByCause earlier_findings;
    const auto on_kept = [&](const Result& result) {
      CountFindings(result, earlier_findings);
      resumed_ = true;
    };
    recorder_.emplace(Recorder::Setup{
        .plan = plan_,
        .settings = session_.settings(),
        .cases = contents_,
        .out = out_,
        .rules = RulesForAnyGraph(plan_),
        .run = Record(),
        .other_parts = FuzzingParts(out_, plan_),
        .counts_only = true,
        .on_kept = on_kept,
        .add_rerun = [this](const CaseSource&, Result& result, const std::string& flag) {
          campaign_.AddRerunCommand(result, {flag});
        }});
    causes_.emplace(
        Causes::Setup{recorder_->folder(), kFindingsFolder, session_, selection_.catalog,
                      triage_seconds_, 1, known_.standing,
                      [this](const Result& result) { return recorder_->IsNewFailure(result); },
                      /*seeks_earlier_wrong_shapes=*/true},
        std::move(earlier_findings));
    if (resumed_) coverage_.AddFolder(out_);
    if (!known_.standing.empty()) Save(kKnownFindingsFile, FileOfFindings(known_.standing));
    // A run that was killed wrote no table, and a table of only the later graphs would mislead.
    if (resumed_) {
      ulps_.AddFolder(out_);
      recorder_->folder().KeepIfChanged({SavedItem::kReplaceable, {kUlpsFile}});
      std::filesystem::remove(StrCat(out_, "/", kUlpsFile));
    }
    if (resumed_ && ulps_.empty() && std::exchange(measures_ulps_, false))
      recorder_->Note(StrCat("the earlier run left no ", kUlpsFile, ", so this one writes none"));

    const Stopwatch stopwatch;
    const Shard shard = campaign_.shard;
    const int64_t limit = campaign_.graphs > 0 ? campaign_.graphs : INT64_MAX / 2;
    try {
      FindFirst((limit - shard.index + shard.count - 1) / shard.count, session_.jobs(),
                [&](size_t turn) {
                  const auto own_turn = static_cast<int64_t>(turn);
                  if (campaign_.seconds > 0 && stopwatch.seconds() >= campaign_.seconds) {
                    refusals_.Teach(own_turn, {});
                    return true;
                  }
                  RunGraph(own_turn, campaign_.NumberAt(own_turn * shard.count + shard.index));
                  return false;
                });
    } catch (const Session::Cancelled&) {
      interrupted_ = true;
    }
    session_.Dismiss();
    return recorder_->Finish(Conclude(stopwatch.seconds()));
  }

 private:
  static SessionOptions SessionOptionsOf(const Campaign& campaign) {
    SessionOptions options = campaign.plan.session_options();
    if (!campaign.numbers.empty()) options.jobs = 1;
    if (campaign.graphs == 0 || campaign.graphs >= options.jobs) options.early_jobs = options.jobs;
    return options;
  }

  // A wrong option or base is refused before anything is written.
  void TryFirstGraphs() {
    int64_t count = std::max<int64_t>(1, std::ssize(plan_.cases));
    if (campaign_.graphs > 0) count = std::min(count, campaign_.graphs);
    ParallelFor(count, session_.jobs(), [&](size_t index) {
      CaseJob job = campaign_.JobOf(campaign_.NumberAt(static_cast<int64_t>(index)), {modes_[0]});
      job.options.runs_backend = false;
      session_.Run(std::move(job));
    });
    for (const CaseSource& base : plan_.cases)
      contents_[0].digest = DeriveSeed(contents_[0].digest, StrCat(DigestOfCase(base)));
  }

  RunRecord Record() const {
    RunRecord run{.shard = campaign_.shard,
                  .jobs = session_.jobs(),
                  .identity = {{"backends", selection_.summary},
                               {"fuzzed by", ToString(plan_.settings.inventor)},
                               {"graphs", campaign_.numbers.empty()
                                              ? StrCat(campaign_.graphs, " from ", campaign_.first)
                                              : StrJoin(campaign_.numbers, ",")}},
                  .fixed_findings = known_.fixed_ids,
                  // Nobody relies on a verdict for one invented graph.
                  .policy = {.allow_inconclusive = true},
                  .catalog = selection_.catalog};
    if (!campaign_.steers) run.identity["steering"] = "off";
    std::vector<std::string> known_ids;
    for (const KnownFinding& finding : known_.standing) known_ids.push_back(IdOf(finding.cause));
    if (!known_ids.empty())
      run.identity["known findings"] = StrCat(CellHash(StrJoin(known_ids, " ")));
    if (plan_.request.options.Has("axes")) run.identity["axes"] = plan_.Text("axes");
    if (campaign_.seconds > 0) {
      run.identity["seconds"] = "limited";
      return run;
    }
    if (campaign_.graphs * std::ssize(modes_) > kMostCells)
      throw InvalidInput("--cases: that is more than ", kMostCells, " cells; use --seconds");
    for (int64_t index = 0; index < campaign_.graphs; ++index) {
      for (const Mode& mode : modes_) {
        const std::string name = CellName(StrCat(kGraphPrefix, campaign_.NumberAt(index)), mode);
        run.matrix.Add(name);
        if (index % run.shard.count == run.shard.index) run.selected.Add(name);
      }
    }
    return run;
  }

  void Save(const char* name, const std::string& text) {
    recorder_->folder().KeepIfChanged({SavedItem::kReplaceable, {name}});
    FolderWriter(out_).Write(name, text);
  }

  std::vector<NodePattern> AvoidedBy(int64_t turn, int64_t number) {
    std::vector<NodePattern> avoided = refusals_.AvoidedAt(turn);
    if (!campaign_.steers || number % kGraphsForEachUnsteered == kGraphsForEachUnsteered - 1)
      return {};
    avoided.insert(avoided.end(), known_.needs.begin(), known_.needs.end());
    return avoided;
  }

  // A graph may have several things that the tool lacks.
  std::vector<Refusals::Refusal> ExplainRefusal(const DetailedResult& cell) {
    std::vector<Refusals::Refusal> refusals;
    for (std::optional<DetailedResult> left = cell;
         left && recorder_->StatusUnderRules(left->result) == Status::kUnsupported;) {
      const Triage triage = RunTriage({.failure = *left,
                                       .budget_seconds = triage_seconds_,
                                       .wants_more = [](const Triage&) { return false; },
                                       .blames = false},
                                      session_);
      const Case& reduced = *triage.reduced.data;
      if (triage.needs)
        refusals.push_back(RefusalOf(
            *triage.needs, FeaturesOfNodes(reduced.model.graph(), InputSetsOf(reduced)[0])));
      left = triage.rest;
    }
    return refusals;
  }

  // Counts what the graph covers. What one of several tools refuses still tests the others, so
  // only a single tool teaches.
  Refusals::Lesson Study(const std::vector<DetailedResult>& cells, int64_t turn, bool was_steered) {
    if (cells.empty() || !cells[0].data || cells[0].case_at_fault) return {};
    const Case& data = *cells[0].data;
    std::vector<NodeFeatures> features = FeaturesOfNodes(data.model.graph(), InputSetsOf(data)[0]);
    bool was_judged = false;
    bool was_refused = true;
    bool has_run = false;
    for (const DetailedResult& cell : cells) {
      const Status status = recorder_->StatusUnderRules(cell.result);
      was_judged |= IsVerdict(status);
      was_refused &= status == Status::kUnsupported;
      has_run |= cell.result.status == Status::kPass || cell.result.status == Status::kFail;
    }
    {
      const std::lock_guard lock(tables_mutex_);
      coverage_.Add(features, was_judged);
    }
    const auto differs = [&](const Mode& mode) {
      return ToString(mode.backend) != ToString(modes_[0].backend) || mode.axes != modes_[0].axes;
    };
    if (!campaign_.steers || std::ranges::any_of(modes_, differs)) return {};
    if (has_run) return {.supported = std::move(features)};
    const bool teaches = turn < kGraphsThatAllTeach || turn % kLaterGraphsForEachLesson == 0;
    if (!was_refused || !was_steered || !teaches) return {};
    return {.refusals = ExplainRefusal(cells[0])};
  }

  void RunGraph(int64_t turn, int64_t number) {
    std::vector<DetailedResult> cells;
    std::vector<std::string> rerun_flags;
    // A known case that now fails in another way takes a graph's place, and is triaged as one is.
    const CasePtr changed =
        turn < std::ssize(known_.changed) ? CaseOfFinding(known_.changed[turn]) : nullptr;
    try {
      CaseJob job = campaign_.JobOf(number, modes_, AvoidedBy(turn, number));
      rerun_flags = campaign_.FlagsOf(job);
      std::erase_if(job.cells, [&](const Cell& cell) { return !recorder_->Wants(cell); });
      job.options.returns = JobOptions::kAllData;
      if (changed) {
        job.invention.reset();
        job.in_memory = changed;
      }
      if (!job.cells.empty()) cells = session_.Run(std::move(job));
      for (DetailedResult& cell : cells) cell.data = changed ? changed : cell.data;
      refusals_.Teach(turn, Study(cells, turn,
                                  number % kGraphsForEachUnsteered != kGraphsForEachUnsteered - 1));
    } catch (...) {
      refusals_.Teach(turn, {});
      throw;
    }
    if (plan_.IsSet("keep") && !cells.empty() && cells[0].data) {
      const std::string problem = SaveReproducer(*cells[0].data, {}, {}, plan_.settings.out,
                                                 StrCat(kGraphsFolder, "/", kGraphPrefix, number));
      if (!problem.empty()) throw Unavailable(problem);
    }
    std::map<std::string, std::vector<DetailedResult*>> failures;
    for (DetailedResult& cell : cells) {
      if (cell.data && !cell.case_at_fault && recorder_->IsNewFailure(cell.result))
        failures[StrCat(
                     CellName("", {cell.result.cell.mode.backend, 0, cell.result.cell.mode.axes}),
                     SymptomOf(cell))]
            .push_back(&cell);
    }
    for (const auto& [symptom, failed] : failures) TriageAlikeCells(number, failed);
    // The graph of an unfinished triage runs again on --resume.
    if (InterruptSignal() != 0 && !failures.empty()) throw Session::Cancelled();
    for (DetailedResult& cell : cells) {
      if (measures_ulps_) {
        const std::lock_guard lock(tables_mutex_);
        MeasureUlps(cell, number, ulps_);
      }
      if (!changed && (FailsTheRun(cell.result.status) || cell.result.status == Status::kXfail))
        campaign_.AddRerunCommand(cell.result, rerun_flags);
      recorder_->Report(contents_[0], std::move(cell.result));
    }
    ++graphs_;
  }

  // It takes the highest level that fails so, which has the bugs of all those below.
  void TriageAlikeCells(int64_t number, const std::vector<DetailedResult*>& failed) {
    Causes::Failure failure{*failed.back(), {}, number};
    for (const DetailedResult* cell : failed) failure.cells.push_back(cell->result.cell.name);
    const Stopwatch stopwatch;
    const Causes::Filing filing = causes_->Add(failure);
    seconds_of_triage_ += stopwatch.seconds();
    for (DetailedResult* cell : failed) {
      Result& result = cell->result;
      for (const KnownFinding* known : filing.known)
        result.message += StrCat(kKnownAsLabel, known->id);
      for (const std::string& folder : filing.folders)
        result.message += StrCat(kFindingLabel, folder);
      if (!filing.folders.empty()) continue;
      result.observed = std::exchange(result.status, Status::kXfail);
      result.reason = filing.known.at(0)->reason;
    }
    for (const std::string& news : filing.news) recorder_->Note(news);
  }

  // Writes what is left of the findings and the table, and returns the remarks on them.
  std::string Conclude(double seconds) {
    const std::vector<std::string> findings = causes_->Finish();
    std::string remarks;
    if (!ulps_.empty()) {
      FolderWriter(out_).Write(kUlpsFile, ulps_.ToTsv());
      remarks = StrCat(ulps_.ToText(), "table: ", out_, "/", kUlpsFile, "\n\n");
    }
    Save(kCoverageFile, coverage_.ToTsv());
    remarks += StrCat(coverage_.Summary(), ": ", out_, "/", kCoverageFile, "\n");
    if (const std::vector<NodePattern> refused = refusals_.Finish(); !refused.empty()) {
      Save(kRefusedFile, RefusedText(refused));
      remarks += StrCat("learnt to avoid ", Counted(std::ssize(refused), "refused pattern"), ": ",
                        out_, "/", kRefusedFile, "\n");
    }
    if (seconds_of_triage_ > 0)
      remarks +=
          StrCat("triage took ", Fixed(100 * seconds_of_triage_ / (session_.jobs() * seconds), 1),
                 "% of the time\n");
    if (!known_.standing.empty())
      remarks +=
          StrCat("known and not fixed: ", Counted(std::ssize(known_.standing), "finding"), "\n");
    for (const std::string& id : known_.fixed_ids)
      remarks += StrCat("fixed: ", Printable(id), "\n");
    remarks +=
        StrCat(Counted(std::ssize(findings), known_.standing.empty() ? "finding" : "new finding"),
               " in ", Counted(graphs_, "graph"), interrupted_ ? ", until it was interrupted" : "",
               findings.empty() ? "" : ":", "\n");
    for (const std::string& line : findings) remarks += StrCat("  ", line, "\n");
    return remarks;
  }

  Campaign campaign_;
  Plan& plan_;
  const std::string out_;
  Session session_;
  const ModeSelection selection_;
  std::vector<Mode> modes_;
  const double triage_seconds_ = plan_.Number("triage_seconds", kDefaultFuzzTriageSeconds);
  CheckedFindings known_;
  Refusals refusals_;
  // To the recorder, all graphs come from one source, whose digest covers the bases.
  std::vector<CaseSource> contents_ = {{.digest = 1}};
  std::optional<Recorder> recorder_;
  std::optional<Causes> causes_;
  bool measures_ulps_;
  bool resumed_ = false;
  bool interrupted_ = false;
  std::atomic<int64_t> graphs_ = 0;
  std::atomic<double> seconds_of_triage_ = 0;
  std::mutex tables_mutex_;
  Coverage coverage_;
  UlpTable ulps_;
};

}  // namespace

RunRecord Fuzz(Request request) { return Fuzzer(ReadCampaign(std::move(request))).Run(); }

}  // namespace assay
