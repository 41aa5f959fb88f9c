#include <gflags/gflags.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "assay/base/process/interrupt.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/results/folder/output_folder.h"
#include "assay/results/terminal.h"
#include "assay/tools/assay/command_line.h"
#include "assay/tools/assay/exit_status.h"
#include "assay/tools/assay/selection.h"
#include "assay/tools/assay/settings.h"
#include "assay/workflows/fuzz/fuzzer.h"

DEFINE_uint32(fuzz_cases, 0, "N|How many graphs to try. Default: 1000, unless --seconds is given.");
DEFINE_double(fuzz_seconds, 0, "SECONDS|For how long to start new graphs.");
DEFINE_uint32(fuzz_nodes, 10,
              "N|The size of a graph. With 1, it reports each kernel's worst error.");
DEFINE_string(fuzz_ops, "", "A,B|The operators to use. Default: all that the faker has.");
DEFINE_string(fuzz_dtypes, "", "A,B|The element types to use, such as float16,int64.");
DEFINE_uint64(fuzz_seed, 0, "N|With a graph's number, decides the graph and its inputs.");
DEFINE_uint32(fuzz_first, 0,
              "N|The number of the first graph, to see one again or to share a run.");
DEFINE_string(fuzz_graphs, "",
              "A,B|Runs just the graphs of these numbers, one at a time and in this order.");
DEFINE_bool(fuzz_keep, false, "Saves every graph, in graphs/ of the output.");
DEFINE_string(fuzz_faker, "graphs", "NAME|Invents the graphs.");
DEFINE_double(fuzz_timeout, 30, "SECONDS|For each cell; 0 for no limit.");
DEFINE_double(fuzz_triage_seconds, 30,
              "SECONDS|The time budget for triaging a failure; 0 for no limit.");

namespace assay {
namespace {

constexpr int64_t kDefaultGraphs = 1000;
// Nobody relies on a verdict for one invented graph.
constexpr ExitPolicy kFuzzPolicy{.allow_inconclusive = true};

ComponentSpec InventorFromFlags() {
  ComponentSpec faker = ParseFlag("faker", FLAGS_fuzz_faker, ParseOneComponent);
  if (FLAGS_fuzz_nodes == 0) throw InvalidInput("--nodes must be 1 or more");
  const auto pass_on = [&](const std::string& option, const std::string& value) {
    if (WasGiven("fuzz_" + option)) faker.options.values[option] = value;
  };
  pass_on("nodes", StrCat(FLAGS_fuzz_nodes));
  pass_on("ops", StrJoin(Split(FLAGS_fuzz_ops, ','), "+"));
  pass_on("dtypes", StrJoin(Split(FLAGS_fuzz_dtypes, ','), "+"));
  return faker;
}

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

std::string RerunPrefix(const Invocation& invocation, const RunSettings& settings,
                        const std::vector<std::string>& flags) {
  std::vector<std::string> words = {invocation.program, "fuzz"};
  for (const std::string& operand : invocation.operands) words.push_back(AbsoluteArgument(operand));
  for (const std::string& flag : flags) {
    if (!WasGiven(flag)) continue;
    std::string word = FlagAsWord(flag);
    if (flag.starts_with("fuzz_")) word.erase(2, std::string_view("fuzz_").size());
    words.push_back(word);
  }
  words.insert(words.end(), settings.rerun_flags.begin(), settings.rerun_flags.end());
  for (std::string& word : words) word = ShellQuote(word);
  return StrJoin(words, " ") + " --keep";
}

FuzzPlan PlanFromFlags(const Invocation& invocation, std::vector<CaseSource> bases,
                       const std::string& out) {
  for (const auto& [flag, number] :
       {std::pair("seconds", FLAGS_fuzz_seconds), std::pair("timeout", FLAGS_fuzz_timeout),
        std::pair("triage-seconds", FLAGS_fuzz_triage_seconds)}) {
    RequireNumber(flag, number);
  }
  const bool limited = FLAGS_fuzz_cases > 0 || FLAGS_fuzz_seconds > 0;
  if (!limited && (WasGiven("fuzz_cases") || WasGiven("fuzz_seconds")))
    throw InvalidInput("--cases or --seconds must be more than 0");
  FuzzPlan plan{.settings = MakeSettings(invocation, {}, out),
                .program = ExecutablePath(),
                .jobs = JobCount(),
                .bases = std::move(bases),
                .first = FLAGS_fuzz_first,
                .graphs = limited ? FLAGS_fuzz_cases : kDefaultGraphs,
                .seconds = FLAGS_fuzz_seconds,
                .timeout_seconds = FLAGS_fuzz_timeout,
                .keeps_graphs = FLAGS_fuzz_keep};
  if (WasGiven("fuzz_graphs")) {
    if (WasGiven("fuzz_first") || WasGiven("fuzz_cases"))
      throw InvalidInput("--graphs takes the place of --first and --cases");
    plan.numbers = ParseFlag("graphs", FLAGS_fuzz_graphs, ParseGraphNumbers);
    plan.graphs = std::ssize(plan.numbers);
    plan.jobs = 1;
  }
  plan.settings.seed = FLAGS_fuzz_seed;
  plan.settings.inventor = InventorFromFlags();
  plan.measures_ulps =
      plan.bases.empty() && plan.settings.inventor.options.GetString("nodes", "") == "1";
  plan.settings.overrides.push_back({{}, {.timeout = FLAGS_fuzz_timeout}});
  plan.rerun_prefix = RerunPrefix(invocation, plan.settings,
                                  {"backends", "opt", "fuzz_seed", "fuzz_nodes", "fuzz_ops",
                                   "fuzz_dtypes", "fuzz_faker", "fuzz_timeout", "rtol", "atol"});
  return plan;
}

// The parts of the output folder that fuzzing replaces, beside those of any run.
std::vector<FolderPart> FuzzingParts(const std::string& out, const FuzzPlan& plan) {
  namespace fs = std::filesystem;
  if (!plan.keeps_graphs) return {FolderPart::kFindings};
  std::error_code ignored;
  const fs::path graphs = fs::weakly_canonical(fs::path(out) / kGraphsFolder, ignored);
  const auto is_inside = [&](const CaseSource& base) {
    return fs::weakly_canonical(base.model_path, ignored)
        .string()
        .starts_with(graphs.string() + "/");
  };
  if (fs::exists(graphs, ignored) &&
      (!IsOutputFolder(out) || std::ranges::any_of(plan.bases, is_inside)))
    throw InvalidInput("--keep would write into ", out, "/", kGraphsFolder,
                       "; choose another --out");
  return {FolderPart::kFindings, FolderPart::kGraphs};
}

int FuzzBackends(const Invocation& invocation) {
  CatchInterrupts();
  std::vector<CaseSource> bases = CasesOf(invocation);
  if (bases.empty() && !invocation.operands.empty())
    throw InvalidInput("there is no case to mutate");
  const std::string out = ChooseOutputFolder(bases);
  FuzzPlan plan = PlanFromFlags(invocation, std::move(bases), out);
  const ModeSelection selection =
      SelectModes(AxesOf({}), *MakeWorkerScheduler(plan.settings, {plan.program}));
  const Modes& modes = selection.modes;
  const Catalog& catalog = selection.catalog;
  std::set<std::string> names;
  for (int64_t i = 0; i < modes.size(); ++i) {
    const Mode& mode = plan.modes.emplace_back(modes[i]);
    if (!names.insert(CellName("", mode)).second)
      throw InvalidInput("--backends names ", mode.backend.name, " twice");
  }

  std::optional<OutputFolder> folder;
  std::optional<Causes> causes;
  const auto on_start = [&]() -> Causes& {
    folder.emplace(out,
                   RunRecord{.command = invocation.words,
                             .directory = std::filesystem::current_path(),
                             .seed = FLAGS_fuzz_seed,
                             .jobs = plan.jobs,
                             .identity = {{"backends", selection.summary},
                                          {"seed", StrCat(FLAGS_fuzz_seed)},
                                          {"fuzzed by", ToString(plan.settings.inventor)}},
                             .policy = kFuzzPolicy,
                             .catalog = catalog},
                   nullptr, FuzzingParts(out, plan));
    return causes.emplace(Causes::Setup{folder->locked(), kFindingsFolder, plan.settings, catalog,
                                        FLAGS_fuzz_triage_seconds});
  };
  Terminal terminal({.cells = plan.seconds > 0 ? 0 : plan.graphs * modes.size(),
                     .policy = kFuzzPolicy,
                     .catalog = catalog,
                     .counts_only = true});
  const auto on_result = [&](const Result& result) {
    folder->Add(result);
    terminal.Add(result);
  };
  const FuzzOutcome outcome =
      Fuzz(plan, {on_start, on_result, [&](const std::string& news) { terminal.Note(news); }});

  if (!folder) throw Unavailable("no cell reached a verdict");
  const std::vector<std::string> findings = causes->Finish();
  std::string remarks;
  if (!outcome.ulps.empty()) {
    FolderWriter(out).Write(kUlpsFile, outcome.ulps.ToTsv());
    remarks = StrCat(outcome.ulps.ToText(), "table: ", out, "/", kUlpsFile, "\n\n");
  }
  remarks +=
      StrCat(Counted(std::ssize(findings), "finding"), " in ", Counted(outcome.graphs, "graph"),
             InterruptSignal() != 0 ? ", until it was interrupted" : "",
             findings.empty() ? "" : ":", "\n");
  for (const std::string& line : findings) remarks += StrCat("  ", line, "\n");
  if (InterruptSignal() == 0) folder->SelectWhatWasAdded();
  folder->Finish(plan.program);
  terminal.Finish(folder->run(), StrCat(out, "/", kHtmlFile), remarks);
  return ExitStatusOf(folder->run());
}

}  // namespace

Command FuzzCommand() {
  Command command{
      "fuzz",
      "[CASE...]",
      "Tries invented graphs on backends, and triages what fails",
      "The oracle judges each graph. Failures are reduced and merged by cause, into\n"
      "findings/ of the output. With cases, each graph is a mutant of one of them. Exits\n"
      "with 0 if nothing failed, 1 if something did, and 2 if the request was refused or\n"
      "a backend reached no verdict.\n",
      {"backends", "opt", "fuzz_seed", "fuzz_cases", "fuzz_seconds", "fuzz_nodes", "fuzz_ops",
       "fuzz_dtypes", "fuzz_first", "fuzz_graphs", "fuzz_keep", "fuzz_faker", "plugins", "jobs",
       "fuzz_timeout", "fuzz_triage_seconds"},
      FuzzBackends};
  for (const std::string& flag : SettingsFlags()) command.flags.push_back(flag);
  return command;
}

}  // namespace assay
