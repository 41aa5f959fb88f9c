#include "assay/workflows/fuzz/campaign.h"

#include <algorithm>
#include <utility>

#include "assay/base/random.h"
#include "assay/base/text.h"
#include "assay/engine/options/failure.h"
#include "assay/results/folder/findings.h"
#include "assay/results/folder/folder_entries.h"

namespace assay {
namespace {

constexpr char kSoftKey[] = "avoid_if_possible";

std::vector<int64_t> ParseGraphNumbers(const std::string& text) {
  std::vector<int64_t> numbers;
  for (const std::string& item : Split(text, ',')) {
    const std::optional<uint32_t> number = ParseNumber<uint32_t>(item);
    if (!number) throw InvalidInput("'", item, "' is not the number of a graph");
    if (std::ranges::count(numbers, *number) > 0) throw InvalidInput(item, " is there twice");
    numbers.push_back(*number);
  }
  if (numbers.empty()) throw InvalidInput("it needs a number");
  return numbers;
}

}  // namespace

CaseJob Campaign::JobOf(int64_t number, const std::vector<Mode>& modes,
                        const std::vector<NodePattern>& avoided) const {
  const std::string name = StrCat(kGraphPrefix, number);
  CaseJob job{.source = {name, name},
              .invention = Invention{DeriveSeed(plan.settings.spec.seed, name)}};
  if (!plan.cases.empty()) job.invention->base = plan.cases[number % std::ssize(plan.cases)];
  if (!avoided.empty()) {
    std::vector<std::string> texts =
        Split(plan.settings.inventor.options.GetString(kSoftKey, ""), '+');
    for (const NodePattern& pattern : avoided) texts.push_back(ToString(pattern));
    job.invention->options.values[kSoftKey] = StrJoin(texts, "+");
  }
  for (const Mode& mode : modes) job.cells.push_back({CellName(name, mode), mode});
  return job;
}

std::vector<std::string> Campaign::FlagsOf(const CaseJob& job) const {
  const std::string patterns = job.invention.value().options.GetString(
      kSoftKey, plan.settings.inventor.options.GetString(kSoftKey, ""));
  if (patterns.empty()) return {};
  return {StrCat(FlagOf(kSoftKey), "=", StrJoin(Split(patterns, '+'), ","))};
}

void Campaign::AddRerunCommand(Result& result, const std::vector<std::string>& more_flags) const {
  std::vector<std::string> words = {plan.request.program, "fuzz"};
  words.insert(words.end(), plan.settings.rerun.cases.begin(), plan.settings.rerun.cases.end());
  for (const char* name : {"backends", "opt", "nodes", "ops", "dtypes", "avoid", "faker", "axes"}) {
    if (plan.request.options.Has(name)) words.push_back(FlagOf(name) + "=" + plan.Text(name));
  }
  words.insert(words.end(), more_flags.begin(), more_flags.end());
  for (std::string& flag : RerunFlags(plan.settings.spec, plan.settings.out))
    words.push_back(std::move(flag));
  for (std::string& word : words) word = ShellQuote(word);
  std::vector<int64_t> graph_numbers;
  for (const std::string& cell : result.after) graph_numbers.push_back(GraphNumberOf(cell));
  graph_numbers.push_back(GraphNumberOf(result.cell.name));
  result.rerun = StrCat(
      StrJoin(words, " "), " --keep",
      result.after.empty() ? " --cases=1 --first=" : " --graphs=", StrJoin(graph_numbers, ","));
  result.message += StrCat(kRerunLabel, result.rerun);
}

Campaign ReadCampaign(Request request) {
  constexpr int64_t kDefaultGraphs = 1000;
  const Options given = request.options;
  for (const char* name : {"inputs", "sizes", "steps", "feeds"}) {
    if (given.Has(name))
      throw InvalidInput("--", name, ": an invented graph has inputs of its own");
  }
  // Here --faker names the inventor. The inputs that a base lacks come from the default faker.
  request.options.values.erase("faker");
  request.options.values.emplace("timeout", StrCat(kDefaultFuzzTimeoutSeconds));
  Campaign campaign{ReadRequest(request, /*needs_cases=*/false)};
  Plan& plan = campaign.plan;
  plan.RefusePrograms();
  if (plan.cases.empty() && !request.operands.empty())
    throw InvalidInput("there is no case to mutate");
  // A suite gives only its cases.
  plan.request.options = given;
  plan.suite = {};
  RerunTarget rerun = std::move(plan.settings.rerun);
  plan.settings = MakeSettings(request.executable, request.options);
  plan.settings.rerun = std::move(rerun);

  ComponentSpec& inventor = plan.settings.inventor;
  inventor = plan.Parse("faker", kDefaultInventor, ParseOneComponent);
  if (plan.Number("nodes", 1) == 0) throw InvalidInput("--nodes must be 1 or more");
  for (const char* name : {"nodes", "ops", "dtypes", "avoid", +kSoftKey}) {
    if (given.Has(name)) inventor.options.values[name] = StrJoin(Split(plan.Text(name), ','), "+");
  }
  plan.Parse("avoid", "", [](const std::string& text) {
    for (const std::string& pattern : Split(text, ',')) NodePattern::Parse(pattern).CheckWords();
  });
  campaign.steers = inventor.name == kDefaultInventor && given.GetString("steer", "true") == "true";
  for (const AxisSpec& axis : plan.Parse("axes", "", ParseAxes)) {
    if (axis.name != kPassAxis && !axis.name.starts_with(kOptionAxis))
      throw InvalidInput("--axes: an invented graph has types, sizes and a seed of its own");
  }

  campaign.shard = plan.Parse("shard", "0/1", ParseShard);
  campaign.first = given.GetInt("first", 0);
  campaign.graphs = given.GetInt("cases", 0);
  campaign.seconds = plan.Number("seconds", 0);
  if (campaign.graphs <= 0 && campaign.seconds == 0) {
    if (given.Has("cases") || given.Has("seconds"))
      throw InvalidInput("--cases or --seconds must be more than 0");
    campaign.graphs = kDefaultGraphs;
  }
  if (given.Has("graphs")) {
    if (given.Has("first") || given.Has("cases"))
      throw InvalidInput("--graphs takes the place of --first and --cases");
    campaign.numbers = plan.Parse("graphs", "", ParseGraphNumbers);
    campaign.graphs = std::ssize(campaign.numbers);
  }
  return campaign;
}

}  // namespace assay
