#include "assay/results/html/report.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "assay/base/json.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/results/accuracy/figures.h"
#include "assay/results/cause/cause.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/results/html/page_file.h"
#include "assay/results/summary/accused.h"
#include "assay/results/summary/finding_list.h"

namespace assay {
namespace {

constexpr int kCellsInABlock = 20'000;
constexpr size_t kLongestMessage = 8000;
constexpr size_t kLongestHeadline = 400;
// The failures get this many bytes of messages and commands, and the other cells as many again.
constexpr size_t kMostText = 8 << 20;
constexpr size_t kMostFigureBytes = 1 << 20;
constexpr size_t kMostLayerBytes = 4 << 20;
constexpr size_t kMostCauses = 5000;
// Reading the details may take this long. Whoever interrupts a run will not wait long.
constexpr double kSecondsIfComplete = 60;
constexpr double kSecondsIfInterrupted = 3;

// Numbers distinct objects, and lists each once.
class Table {
 public:
  size_t IndexOf(const JsonObject& object) {
    const auto [found, added] = indices_.try_emplace(object.text, indices_.size());
    if (added) items_.Add(object);
    return found->second;
  }
  const JsonArray& items() const { return items_; }

 private:
  std::unordered_map<std::string, size_t> indices_;
  JsonArray items_;
};

std::string FindingsJson(const std::vector<ListedFinding>& findings) {
  JsonArray array;
  for (const ListedFinding& finding : findings) {
    JsonObject fields;
    for (const auto& [key, items] : finding.fields) fields.Add(key, items);
    array.Add(JsonObject()
                  .Add("id", finding.id)
                  .Add("state", finding.state)
                  .Add("title", finding.Title())
                  .Add("source", finding.source)
                  .Add("fields", fields));
  }
  return array.text;
}

// A row is three indices and a time. Each block has its own tables, so memory does not grow.
struct Block {
  Table subjects;
  Table modes;
  Table outcomes;
  JsonArray rows;
  // The key is the number of a cell in the run.
  JsonObject figures;
};

class ReportWriter {
 public:
  ReportWriter(const std::string& folder, const RunRecord& run)
      : run_(run), file_(StrCat(folder, "/", kHtmlFile), PageFile::kReport) {}

  void Add(const Result& result) {
    const std::string_view name = result.cell.name;
    const size_t cut = std::min(name.rfind("__"), name.size());
    const size_t subject = block_.subjects.IndexOf(JsonObject()
                                                       .Add("prefix", name.substr(0, cut))
                                                       .Add("name", result.case_name)
                                                       .Add("operators", result.facts.operators)
                                                       .Add("dtypes", result.facts.dtypes)
                                                       .Add("opset", result.facts.opset)
                                                       .Add("source", result.source_line));
    const size_t mode = block_.modes.IndexOf(
        JsonObject().Add("suffix", name.substr(cut)).Add("axes", AxesToJson(result.cell.mode)));
    const auto micros = static_cast<int64_t>(std::clamp(result.seconds, 0.0, 1e9) * 1e6);
    block_.rows.Add(subject).Add(mode).Add(OutcomeIndex(result)).Add(micros);
    AddFigures(result);
    AddLayers(result);
    if (result.simulated) simulated_.insert(result.cell.mode.backend.name);
    if (++cells_ % kCellsInABlock == 0) Flush();
  }

  void Finish(Details& details, const std::vector<ListedFinding>& findings) {
    Flush();
    const bool is_interrupted = !run_.complete && !run_.stopped_at_failure;
    limits_ = details.Finish(
        is_interrupted || run_.triage_unfinished ? kSecondsIfInterrupted : kSecondsIfComplete,
        [&](const std::string& id, const std::string& json) { file_.AddById(id, json); });
    file_.AddById("findings", FindingsJson(findings));
    file_.AddById("run", RunJson(findings));
    file_.Commit();
  }

 private:
  size_t OutcomeIndex(const Result& result) {
    const bool fails = run_.policy.Fails(result);
    const std::string_view message = CauseOf(result);
    std::string cause = GeneralCause(result.reason.empty() ? message : result.reason);
    if (causes_[fails].size() >= kMostCauses && !causes_[fails].contains(cause))
      cause = "other causes";
    causes_[fails].insert(cause);

    const bool whole = text_[fails] < kMostText;
    const bool brief = !fails && result.rerun.empty();
    if (!whole && !message.empty()) ++shortened_;
    JsonObject outcome;
    outcome.Add("status", ToString(result.status))
        .Add("fails", fails)
        .Add("cause", cause)
        .Add("message",
             Shortened(whole ? message : cause, brief ? kLongestHeadline : kLongestMessage));
    for (const auto& [key, text] : {std::pair("reason", OwnReason(result)),
                                    {"command", result.rerun},
                                    {"folder", result.folder}}) {
      if (whole && !text.empty()) outcome.Add(key, text);
    }
    for (const auto& [key, names] :
         {std::pair("accused", AccusedOperators(result)), {"findings", FindingsNamedBy(result)}}) {
      if (!names.empty()) outcome.Add(key, names);
    }
    const size_t before = block_.outcomes.items().text.size();
    const size_t index = block_.outcomes.IndexOf(outcome);
    text_[fails] += block_.outcomes.items().text.size() - before;
    return index;
  }

  void AddFigures(const Result& result) {
    if (result.accuracy.empty()) return;
    size_t& bytes = figure_bytes_[run_.policy.Fails(result)];
    if (bytes >= kMostFigureBytes) {
      ++without_figures_;
      return;
    }
    JsonArray rows;
    for (const Accuracy& row : SummaryOf(result.accuracy)) {
      std::vector<std::string> texts = SpellFigures(row);
      texts.insert(texts.begin(), row.value);
      rows.Add(texts);
    }
    bytes += rows.text.size();
    block_.figures.Add(StrCat(cells_), rows);
  }

  // The page reads this block only when the cell is opened.
  void AddLayers(const Result& result) {
    if (!HasLayersToPlot(result)) return;
    size_t& bytes = layer_bytes_[run_.policy.Fails(result)];
    if (bytes >= kMostLayerBytes) {
      ++without_layers_;
      return;
    }
    JsonArray rows;
    for (const Accuracy& row : result.accuracy) {
      if (row.is_layer && !row.value.empty())
        rows.Add(JsonArray().Add(row.value).Add(row.op).Add(row.worst_error).Add(row.bound));
    }
    bytes += rows.text.size();
    const auto rest = std::ranges::find_if(
        result.accuracy, [](const Accuracy& row) { return row.is_layer && row.value.empty(); });
    file_.AddById(StrCat("layers-", cells_),
                  JsonObject()
                      .Add("rows", rows)
                      .Add("wrong", result.wrong_value)
                      .Add("left_out", rest == result.accuracy.end() ? "" : rest->op)
                      .Add("model", IdOfModel(result.case_name))
                      .text);
  }

  void Flush() {
    JsonObject cells;
    cells.Add("subjects", block_.subjects.items())
        .Add("modes", block_.modes.items())
        .Add("outcomes", block_.outcomes.items())
        .Add("rows", block_.rows)
        .Add("figures", block_.figures);
    file_.AddByClass("cells", cells.text);
    block_ = Block();
  }

  std::string RunJson(const std::vector<ListedFinding>& findings) {
    if (shortened_ > 0) {
      limits_.push_back(StrCat("For ", Counted(shortened_, "cell"),
                               " it has just the cause. The messages and commands are in ",
                               kResultsFile, "."));
    }
    if (without_figures_ > 0) {
      limits_.push_back(StrCat("It lacks the accuracy of ", Counted(without_figures_, "cell"),
                               ". `assay accuracy` prints it."));
    }
    if (without_layers_ > 0) {
      limits_.push_back(StrCat("It lacks the layers of ", Counted(without_layers_, "cell"),
                               ". `assay accuracy` prints them."));
    }
    using Rows = std::vector<std::vector<std::string>>;
    Rows plugins;
    Rows devices;
    for (const CatalogEntry& entry : run_.catalog) {
      const ComponentInfo& info = entry.listing.info;
      plugins.push_back({ToString(entry.listing.kind), info.name, info.version});
      for (const Device& device : entry.devices) {
        devices.push_back({info.name, device.name, device.details});
        if (device.simulated) simulated_.insert(info.name);
      }
    }
    Rows facts = {{"folder", run_.directory}, {"jobs", StrCat(run_.jobs)}};
    if (run_.shard.count > 1)
      facts.push_back({"shard", StrCat(run_.shard.index, "/", run_.shard.count)});
    for (const auto& [name, text] : run_.identity) {
      if (!text.empty()) facts.push_back({name, text});
    }
    Rows rules;
    for (const RuleUse& rule : run_.rules)
      rules.push_back({rule.where, rule.reason, StrCat(rule.matched), StrCat(rule.fired)});
    std::vector<std::string> statuses;
    for (const Status status : kAllStatuses) statuses.push_back(ToString(status));
    return HeadOfRun(run_, TopLineOf(run_, simulated_, findings))
        .Add("statuses", statuses)
        .Add("simulated", simulated_)
        .Add("plugins", plugins)
        .Add("devices", devices)
        .Add("facts", facts)
        .Add("rules", rules)
        .Add("limits", limits_)
        .text;
  }

  const RunRecord& run_;
  PageFile file_;
  Block block_;
  int64_t cells_ = 0;
  std::set<std::string> simulated_;
  // These four are indexed by whether a cell fails the run.
  std::set<std::string> causes_[2];
  size_t text_[2] = {};
  size_t figure_bytes_[2] = {};
  size_t layer_bytes_[2] = {};
  int64_t shortened_ = 0;
  int64_t without_figures_ = 0;
  int64_t without_layers_ = 0;
  std::vector<std::string> limits_;
};

}  // namespace

void WriteHtmlReport(const std::string& folder, const RunRecord& run, Details& details,
                     const std::function<void(const AddResult&)>& feed) {
  const std::vector<ListedFinding> findings = ListFindings(folder, run);
  std::vector<Details::Item> items;
  for (size_t i = 0; i < findings.size(); ++i) {
    if (!findings[i].source.empty())
      items.push_back({StrCat("finding-", i), StrCat(folder, "/", findings[i].source)});
  }
  details.Start(items);
  ReportWriter writer(folder, run);
  feed([&](const Result& result) { writer.Add(result); });
  writer.Finish(details, findings);
}

}  // namespace assay
