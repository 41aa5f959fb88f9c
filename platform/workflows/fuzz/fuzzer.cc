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
#include "assay/workflows/fuzz/campaign.h"
#include "assay/workflows/fuzz/ulps.h"
#include "assay/workflows/request/recorder.h"
#include "assay/workflows/request/selection.h"
#include "assay/workflows/triage/causes.h"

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
                           "and message, with strict = false");
      }
    }
  }
  return rules;
}

class Fuzzer {
 public:
  explicit Fuzzer(Campaign campaign)
      : campaign_(std::move(campaign)),
        plan_(campaign_.plan),
        out_(ChooseOutputFolder(plan_)),
        session_(plan_.settings, SessionOptionsOf(campaign_)),
        selection_(SelectModes(plan_, session_)),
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
    const double triage_seconds = plan_.Number("triage_seconds", kDefaultFuzzTriageSeconds);
    TryFirstGraphs();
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
    causes_.emplace(Causes::Setup{recorder_->folder(), kFindingsFolder, session_,
                                  selection_.catalog, triage_seconds},
                    std::move(earlier_findings));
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
      FindFirst(
          (limit - shard.index + shard.count - 1) / shard.count, session_.jobs(), [&](size_t turn) {
            if (campaign_.seconds > 0 && stopwatch.seconds() >= campaign_.seconds) return true;
            RunGraph(campaign_.NumberAt(static_cast<int64_t>(turn) * shard.count + shard.index));
            return false;
          });
    } catch (const Session::Cancelled&) {
      interrupted_ = true;
    }
    session_.Dismiss();
    return recorder_->Finish(Conclude());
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
                  // Nobody relies on a verdict for one invented graph.
                  .policy = {.allow_inconclusive = true},
                  .catalog = selection_.catalog};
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

  void RunGraph(int64_t number) {
    CaseJob job = campaign_.JobOf(number, modes_);
    std::erase_if(job.cells, [&](const Cell& cell) { return !recorder_->Wants(cell); });
    const bool keeps = plan_.IsSet("keep");
    job.options.returns =
        keeps || measures_ulps_ ? JobOptions::kAllData : JobOptions::kDataOfFailures;
    std::vector<DetailedResult> cells;
    if (!job.cells.empty()) cells = session_.Run(std::move(job));
    if (keeps && !cells.empty() && cells[0].data) {
      const std::string problem = SaveReproducer(*cells[0].data, {}, {}, plan_.settings.out,
                                                 StrCat(kGraphsFolder, "/", kGraphPrefix, number));
      if (!problem.empty()) throw Unavailable(problem);
    }
    std::map<std::string, std::vector<DetailedResult*>> failures;
    for (DetailedResult& cell : cells) {
      if (cell.data && !cell.case_at_fault && recorder_->IsNewFailure(cell.result))
        failures[ToString(cell.result.cell.mode.backend)].push_back(&cell);
    }
    for (const auto& [backend, failed] : failures) TriageOneBackend(number, failed);
    // The graph of an unfinished triage runs again on --resume.
    if (InterruptSignal() != 0 && !failures.empty()) throw Session::Cancelled();
    for (DetailedResult& cell : cells) {
      if (measures_ulps_) {
        const std::lock_guard lock(ulps_mutex_);
        MeasureUlps(cell, number, ulps_);
      }
      if (FailsTheRun(cell.result.status)) campaign_.AddRerunCommand(cell.result);
      recorder_->Report(contents_[0], std::move(cell.result));
    }
    ++graphs_;
  }

  // It takes the highest level that fails, which has the bugs of all those below.
  void TriageOneBackend(int64_t number, const std::vector<DetailedResult*>& failed) {
    Causes::Failure failure{*failed.back(), {}, number};
    for (const DetailedResult* cell : failed) failure.cells.push_back(cell->result.cell.name);
    const Causes::Filing filing = causes_->Add(failure);
    for (DetailedResult* cell : failed) {
      for (const std::string& folder : filing.folders)
        cell->result.message += StrCat(kFindingLabel, folder);
    }
    for (const std::string& news : filing.news) recorder_->Note(news);
  }

  // Writes what is left of the findings and the table, and returns the remarks on them.
  std::string Conclude() {
    const std::vector<std::string> findings = causes_->Finish();
    std::string remarks;
    if (!ulps_.empty()) {
      FolderWriter(out_).Write(kUlpsFile, ulps_.ToTsv());
      remarks = StrCat(ulps_.ToText(), "table: ", out_, "/", kUlpsFile, "\n\n");
    }
    remarks +=
        StrCat(Counted(std::ssize(findings), "finding"), " in ", Counted(graphs_, "graph"),
               interrupted_ ? ", until it was interrupted" : "", findings.empty() ? "" : ":", "\n");
    for (const std::string& line : findings) remarks += StrCat("  ", line, "\n");
    return remarks;
  }

  Campaign campaign_;
  Plan& plan_;
  const std::string out_;
  Session session_;
  const ModeSelection selection_;
  std::vector<Mode> modes_;
  // To the recorder, all graphs come from one source, whose digest covers the bases.
  std::vector<CaseSource> contents_ = {{.digest = 1}};
  std::optional<Recorder> recorder_;
  std::optional<Causes> causes_;
  bool measures_ulps_;
  bool resumed_ = false;
  bool interrupted_ = false;
  std::atomic<int64_t> graphs_ = 0;
  std::mutex ulps_mutex_;
  UlpTable ulps_;
};

}  // namespace

RunRecord Fuzz(Request request) { return Fuzzer(ReadCampaign(std::move(request))).Run(); }

}  // namespace assay
