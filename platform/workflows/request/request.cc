#include "assay/workflows/request/request.h"

#include <oneapi/tbb/info.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "assay/base/text.h"
#include "assay/cases/user_files.h"
#include "assay/results/folder/earlier_work.h"
#include "assay/results/folder/locked_folder.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/results/terminal.h"

namespace assay {
namespace {

// A suite has a key for each option of a cell, and for these.
constexpr const char* kRunKeys[] = {"retries", "allow_flaky", "allow_inconclusive",
                                    "deny_unsupported"};

Suite ReadSuiteWithOptions(const std::string& path) {
  std::vector<std::string> keys(std::begin(kRunKeys), std::end(kRunKeys));
  for (const CellOption& option : CellOptions()) keys.emplace_back(option.name);
  return ReadSuite(path, keys);
}

// Returns the text that the flag of a suite's key would have.
std::string FlagTextOf(const TomlValue& item) {
  const auto option = std::ranges::find(CellOptions(), item.key, &CellOption::name);
  const bool is_row = option != CellOptions().end();
  const std::string number = item.kind == TomlValue::kNumber ? item.text : '"' + item.text + '"';
  if (item.key == "retries") {
    if (ParseNumber<uint32_t>(number)) return item.text;
    throw item.Mistake("retries must be a whole number, 0 or more");
  }
  if (!is_row || option->kind == CellOption::kSwitch) return item.Bool() ? "true" : "false";
  const bool is_text = option->kind == CellOption::kText;
  std::string text = is_text ? StrJoin(item.Texts(), ",") : number;
  try {
    CellSpec unused;
    option->set(unused, text);
  } catch (const Error& error) {
    throw item.Mistake(StrCat(item.key, is_text ? ": " : " ", error.what()));
  }
  return text;
}

// Tells the user what the search has passed over.
std::vector<CaseSource> FindCasesAndReport(const std::vector<std::string>& arguments) {
  constexpr size_t kMostLines = 20;
  std::vector<std::string> lines;
  std::vector<CaseSource> cases = FindCases(arguments, &lines);
  if (const size_t all = lines.size(); all > kMostLines) {
    lines.resize(kMostLines - 1);
    lines.push_back(StrCat(all - lines.size(), " more"));
  }
  for (const std::string& line : lines)
    std::fprintf(stderr, "assay: passed over %s\n", OneLine(Printable(line)).c_str());
  return cases;
}

}  // namespace

double Plan::Number(const std::string& name, double fallback) const {
  const double number = request.options.GetDouble(name, fallback);
  if (!std::isfinite(number) || number < 0) throw InvalidInput(FlagOf(name), " must be 0 or more");
  return number;
}

bool Plan::has_programs() const {
  return std::ranges::any_of(cases,
                             [](const CaseSource& source) { return source.program != nullptr; });
}

bool Plan::has_models() const {
  return std::ranges::any_of(cases, [](const CaseSource& source) { return !source.program; });
}

void Plan::RefusePrograms() const {
  for (const CaseSource& source : cases) {
    if (!source.program) continue;
    throw InvalidInput(
        source.model_path, " is a program, and this command takes models; `assay run ",
        ShellQuote(source.model_path), " --triage` runs it and triages its failures");
  }
}

SessionOptions Plan::session_options() const {
  // This is far beyond any machine, and within what TBB can give threads to.
  constexpr int kMostJobs = 1024;
  const double jobs = Number("jobs", 0);
  if (jobs > kMostJobs) throw InvalidInput("--jobs must be ", kMostJobs, " or less");
  return {.jobs = jobs >= 1 ? static_cast<int>(jobs) : tbb::info::default_concurrency(),
          .memory_budget = static_cast<uint64_t>(std::min(Number("memory_budget", 0), 1e12)) << 20};
}

Plan ReadRequest(Request request, bool needs_cases) {
  Plan plan{std::move(request)};
  Suite& suite = plan.suite;
  std::vector<std::string> arguments;
  std::vector<std::string> suites;
  for (const std::string& operand : plan.request.operands) {
    if (IsSuiteFile(operand)) {
      suite = ReadSuiteWithOptions(suites.emplace_back(operand));
      arguments.insert(arguments.end(), suite.cases.begin(), suite.cases.end());
    } else {
      arguments.push_back(operand);
    }
  }
  if (suites.size() > 1)
    throw InvalidInput("a run takes one suite file, not ", StrJoin(suites, " and "));
  if (arguments.empty() && needs_cases)
    throw InvalidInput("name a case, such as onnx:node or a model's path");

  std::map<std::string, std::string>& options = plan.request.options.values;
  // A suite's axis of seeds gives way to the flag, but not to the suite's own seed.
  plan.replaces_seed_axis = options.contains("seed");
  for (const TomlValue& item : suite.flags) options.emplace(item.key, FlagTextOf(item));
  if (!suite.plugins.empty()) options.emplace("plugins", JoinList(suite.plugins));
  if (!suite.expect.empty()) options.emplace("expect", JoinList(suite.expect));

  plan.settings = MakeSettings(plan.request.executable, plan.request.options);
  plan.settings.overrides = suite.overrides;
  if (const std::string filter = plan.Text("filter"); !filter.empty())
    plan.settings.filters = {filter};
  plan.settings.rerun.program = plan.request.program;
  plan.cases = FindCasesAndReport(arguments);
  // A program would take its seed from these variables, so the run must know of it.
  for (const char* variable : {"ASSAY_SEED", "TEST_RANDOM_SEED"}) {
    const char* seed = std::getenv(variable);
    if (seed == nullptr || !plan.has_programs() || !options.emplace("seed", seed).second) continue;
    plan.settings.spec.seed =
        InContext(variable, [&] { return ParseCellSpec(plan.request.options).seed; });
  }
  for (const std::string& argument : arguments)
    plan.settings.rerun.cases.push_back(AbsoluteArgument(argument));
  return plan;
}

ExitPolicy WithPolicyOptions(ExitPolicy policy, const Options& options) {
  for (const auto& [name, field] : {std::pair("allow_flaky", &policy.allow_flaky),
                                    std::pair("allow_inconclusive", &policy.allow_inconclusive),
                                    std::pair("deny_unsupported", &policy.deny_unsupported)}) {
    if (options.Has(name)) *field = options.GetString(name, "") == "true";
  }
  return policy;
}

bool HoldsACase(const std::string& out, const std::vector<CaseSource>& cases) {
  for (const char* folder :
       {kFailuresFolder, kTriagesFolder, kFindingsFolder, kReducedFolder, kEarlierFolder}) {
    std::error_code error;
    const std::string results =
        std::filesystem::canonical(StrCat(out, "/", folder), error).string() + "/";
    const auto inside = [&](const CaseSource& source) {
      return source.suite.empty() && std::filesystem::weakly_canonical(source.model_path, error)
                                         .string()
                                         .starts_with(results);
    };
    if (!error && std::ranges::any_of(cases, inside)) return true;
  }
  return false;
}

std::string ChooseOutputFolder(Plan& plan) {
  const std::string asked = plan.Text("out", kDefaultOutputFolder);
  if (asked.empty()) throw InvalidInput("--out needs a folder");
  std::filesystem::path out = asked;
  while (HoldsACase(out, plan.cases)) {
    if (plan.request.options.Has("out"))
      throw InvalidInput("--out: a new run in ", asked, " would remove the case that it is to run");
    out /= kRerunFolder;
  }
  plan.settings.out = AbsoluteArgument(out);
  if (out == asked) return out;
  Say(StrCat("writing to ", out.string(), ", since ", asked, " holds a case to be read"));
  // Whoever names only saved cases is looking into that run, and still needs its reports.
  const auto is_saved = [&](const CaseSource& source) { return HoldsACase(asked, {source}); };
  if (!std::ranges::all_of(plan.cases, is_saved)) MarkReportsAsStale(asked);
  return out;
}

}  // namespace assay
