#include "assay/results/html/report.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "assay/base/files.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/results/cause.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/results/html/json_text.h"

namespace assay {
namespace {

constexpr std::string_view kPage =
#include "assay/results/html/page.inc"
    ;
constexpr std::string_view kDataMark = "{{data}}";

constexpr int kCellsInABlock = 20'000;
constexpr size_t kLongestMessage = 8000;
constexpr size_t kLongestHeadline = 400;
// Of messages and commands: for the failures, and as much again for the other cells.
constexpr size_t kMostText = 8 << 20;
constexpr size_t kMostCauses = 5000;
// For the details. Whoever interrupts a run will not wait long for it.
constexpr double kSecondsIfComplete = 60;
constexpr double kSecondsIfInterrupted = 3;

std::string DataBlock(const std::string& attribute, const std::string& json) {
  return StrCat(R"(<script type="application/json" )", attribute, ">", json, "</script>\n");
}

// Numbers distinct pieces of JSON.
class Table {
 public:
  size_t IndexOf(const std::string& json) {
    const auto [found, added] = indices_.try_emplace(json, indices_.size());
    if (added) items_.append(items_.empty() ? "" : ",").append(json);
    return found->second;
  }
  size_t bytes() const { return items_.size(); }
  std::string Json() const { return "[" + items_ + "]"; }

 private:
  std::unordered_map<std::string, size_t> indices_;
  std::string items_;
};

// A row is three indices and a time. Each block has its own tables, so memory does not grow.
struct Block {
  Table subjects;
  Table modes;
  Table outcomes;
  std::string rows;
};

std::string AxesJson(const Mode& mode) {
  std::string json =
      StrCat(R"({"backend":)", JsonString(mode.backend.name), R"(,"opt":)", mode.level);
  for (const AxisValue& axis : mode.axes)
    json += "," + JsonString(axis.axis) + ":" + JsonString(axis.value);
  return json + "}";
}

class ReportWriter {
 public:
  ReportWriter(const std::string& folder, const RunRecord& run)
      : run_(run), file_(StrCat(folder, "/", kHtmlFile)) {
    file_.Write(kPage.substr(0, kPage.find(kDataMark)));
  }

  void Add(const Result& result) {
    const std::string_view name = result.cell.name;
    const size_t cut = std::min(name.rfind("__"), name.size());
    const size_t subject =
        block_.subjects.IndexOf(JsonObject({{"prefix", JsonString(name.substr(0, cut))},
                                            {"name", JsonString(result.case_name)},
                                            {"operators", JsonStrings(result.facts.operators)},
                                            {"dtypes", JsonStrings(result.facts.dtypes)},
                                            {"opset", StrCat(result.facts.opset)}}));
    const size_t mode = block_.modes.IndexOf(JsonObject(
        {{"suffix", JsonString(name.substr(cut))}, {"axes", AxesJson(result.cell.mode)}}));
    const auto micros = static_cast<int64_t>(std::clamp(result.seconds, 0.0, 1e9) * 1e6);
    block_.rows += StrCat(block_.rows.empty() ? "" : ",", subject, ",", mode, ",",
                          OutcomeIndex(result), ",", micros);
    if (result.simulated) simulated_.insert(result.cell.mode.backend.name);
    if (++cells_ % kCellsInABlock == 0) Flush();
  }

  void Finish(SavedFailures& failures) {
    Flush();
    limits_ = failures.Finish(run_.complete ? kSecondsIfComplete : kSecondsIfInterrupted,
                              [&](int64_t index, const std::string& json) {
                                file_.Write(DataBlock(StrCat("id=\"detail-", index, '"'), json));
                              });
    file_.Write(DataBlock(R"(id="run")", RunJson()));
    file_.Write(kPage.substr(kPage.find(kDataMark) + kDataMark.size()));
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
    const auto if_whole = [&](const std::string& text) {
      return whole && !text.empty() ? JsonString(text) : "";
    };
    if (!whole && !message.empty()) ++shortened_;
    const size_t before = block_.outcomes.bytes();
    const size_t index = block_.outcomes.IndexOf(
        JsonObject({{"status", JsonString(ToString(result.status))},
                    {"fails", fails ? "1" : "0"},
                    {"cause", JsonString(cause)},
                    {"message", JsonString(whole ? message : cause,
                                           brief ? kLongestHeadline : kLongestMessage)},
                    {"reason", if_whole(OwnReason(result))},
                    {"command", if_whole(result.rerun)},
                    {"folder", if_whole(result.folder)}}));
    text_[fails] += block_.outcomes.bytes() - before;
    return index;
  }

  void Flush() {
    file_.Write(DataBlock(R"(class="cells")", JsonObject({{"subjects", block_.subjects.Json()},
                                                          {"modes", block_.modes.Json()},
                                                          {"outcomes", block_.outcomes.Json()},
                                                          {"rows", "[" + block_.rows + "]"}})));
    block_ = {};
  }

  std::string RunJson() {
    if (shortened_ > 0) {
      limits_.push_back(StrCat("For ", Counted(shortened_, "cell"),
                               " it has just the cause. The messages and commands are in ",
                               kResultsFile, "."));
    }
    std::vector<std::string> plugins;
    std::vector<std::string> devices;
    for (const CatalogEntry& entry : run_.catalog) {
      const ComponentInfo& info = entry.listing.info;
      plugins.push_back(JsonStrings({ToString(entry.listing.kind), info.name, info.version}));
      for (const Device& device : entry.devices) {
        devices.push_back(JsonStrings({info.name, device.name, device.details}));
        if (device.simulated) simulated_.insert(info.name);
      }
    }
    std::vector<std::string> facts = {JsonStrings({"folder", run_.directory}),
                                      JsonStrings({"jobs", StrCat(run_.jobs)})};
    if (run_.shard.count > 1)
      facts.push_back(JsonStrings({"shard", StrCat(run_.shard.index, "/", run_.shard.count)}));
    for (const auto& [name, text] : run_.identity) {
      if (!text.empty()) facts.push_back(JsonStrings({name, text}));
    }
    std::vector<std::string> rules;
    for (const RuleUse& rule : run_.rules)
      rules.push_back(
          JsonStrings({rule.where, rule.reason, StrCat(rule.matched), StrCat(rule.fired)}));
    std::vector<std::string> words;
    for (const std::string& word : run_.command) words.push_back(ShellQuote(word));
    std::vector<std::string> statuses;
    for (const Status status : kAllStatuses) statuses.push_back(ToString(status));
    return JsonObject({{"command", JsonString(StrJoin(words, " "))},
                       {"started", JsonString(run_.started)},
                       {"seconds", Fixed(run_.seconds, 3)},
                       {"unfinished", StrCat(run_.selected.cells - cells_)},
                       {"untested", JsonString(run_.DescribeUntested())},
                       {"statuses", JsonStrings(statuses)},
                       {"simulated", JsonStrings({simulated_.begin(), simulated_.end()})},
                       {"plugins", JsonArray(plugins)},
                       {"devices", JsonArray(devices)},
                       {"facts", JsonArray(facts)},
                       {"rules", JsonArray(rules)},
                       {"limits", JsonStrings(limits_)}});
  }

  const RunRecord& run_;
  FileWriter file_;
  Block block_;
  int64_t cells_ = 0;
  std::set<std::string> simulated_;
  // These two are indexed by whether a cell fails the run.
  std::set<std::string> causes_[2];
  size_t text_[2] = {};
  int64_t shortened_ = 0;
  std::vector<std::string> limits_;
};

}  // namespace

void WriteHtmlReport(const std::string& folder, const RunRecord& run, SavedFailures& failures,
                     const std::function<void(const AddResult&)>& feed) {
  ReportWriter writer(folder, run);
  feed([&](const Result& result) { writer.Add(result); });
  writer.Finish(failures);
}

}  // namespace assay
