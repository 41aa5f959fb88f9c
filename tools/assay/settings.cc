#include "assay/tools/assay/settings.h"

#include <gflags/gflags.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "assay/base/text.h"
#include "assay/results/folder/locked_folder.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/tools/assay/command_line.h"
#include "assay/tools/assay/selection.h"

DECLARE_uint64(seed);
DEFINE_uint32(jobs, 0, "N|How many cores to use, and so how many cells run at once. Default: all.");
DEFINE_double(timeout, assay::kDefaultTimeoutSeconds, "SECONDS|For each cell; 0 for no limit.");
DEFINE_uint32(memory_limit, 0,
              "MB|The resident memory of each process, in MiB. Default: no limit.");
DEFINE_string(out, "assay-out",
              "DIR|Where the results go. They replace an earlier run's, but work that is worth "
              "keeping moves to earlier/ there.");
DEFINE_string(devices, "",
              "A,B|The devices to spread cells over, by number or name. Default: all.");
DEFINE_bool(require_hardware, false, "Refuses to run on a simulated device.");
DEFINE_string(faker, "random",
              "NAME|Supplies the inputs that a case lacks, and perhaps new weights.");
DEFINE_string(stubs, "log", "A,B|Wrap each cell, the first nearest to the host.");
DEFINE_string(checkers, "values", "A,B|Judge each cell. All must agree.");
DEFINE_double(rtol, 0, "R|The relative tolerance. Default: the case's own.");
DEFINE_double(atol, 0, "A|The absolute tolerance. Default: the case's own.");
DEFINE_string(oracle, "reference", "NAME|The backend that judges a case without stored outputs.");
DEFINE_string(passes, "",
              "A,B|Rewrite each model before the backends get it, to test those passes by value.");
DEFINE_string(skip_passes, "",
              "A,B|The backends' own passes to leave out. A backslash escapes a comma.");

namespace assay {
namespace {

// The words may have mistakes. It is empty if one of those may have been meant as --out.
std::string OutputFolderIn(std::span<const std::string> words) {
  constexpr std::string_view kFlag = "--out=";
  std::string out = gflags::GetCommandLineFlagInfoOrDie("out").default_value;
  for (size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    const std::string& word = words[i];
    if (word.starts_with(kFlag)) {
      out = word.substr(kFlag.size());
    } else if (word == "--out" && i + 1 < words.size() && !words[i + 1].starts_with("--")) {
      out = words[++i];
    } else if (word.starts_with("--ou") || word.starts_with("-o")) {
      out.clear();
    }
  }
  return out;
}

}  // namespace

ComponentSpec ParseOneComponent(const std::string& text) {
  const std::vector<ComponentSpec> specs = ParseSomeComponents(text);
  if (specs.size() > 1) throw InvalidInput("it takes one name, not '", text, "'");
  return specs[0];
}

double RequireNumber(const char* flag, double number) {
  if (!std::isfinite(number) || number < 0) throw InvalidInput("--", flag, " must be 0 or more");
  return number;
}

int JobCount() {
  // Far beyond any machine, and within what TBB can give threads to.
  constexpr uint32_t kMostJobs = 1024;
  if (FLAGS_jobs > kMostJobs) throw InvalidInput("--jobs must be ", kMostJobs, " or less");
  return FLAGS_jobs > 0 ? static_cast<int>(FLAGS_jobs) : tbb::info::default_concurrency();
}

std::string ChooseOutputFolder(const std::vector<CaseSource>& cases) {
  if (FLAGS_out.empty()) throw InvalidInput("--out needs a folder");
  std::filesystem::path out = FLAGS_out;
  while (HoldsACase(out, cases)) {
    if (WasGiven("out"))
      throw InvalidInput("--out: a new run in ", FLAGS_out,
                         " would remove the case that it is to run");
    out /= kRerunFolder;
  }
  if (out == FLAGS_out) return out;
  Say(StrCat("writing to ", out.string(), ", since ", FLAGS_out, " holds a case to be read"));
  // Whoever names only saved cases is looking into that run, and still needs its reports.
  const auto is_saved = [](const CaseSource& source) { return HoldsACase(FLAGS_out, {source}); };
  if (!std::ranges::all_of(cases, is_saved)) MarkReportsAsStale(FLAGS_out);
  return out;
}

int RunWithoutStaleReports(const Command& command, std::span<const std::string> words,
                           const std::function<int()>& run) {
  if (std::ranges::count(command.flags, "out") == 0 || command.name == "triage") return run();
  const std::string out = OutputFolderIn(words);
  const auto junit_time = [&] {
    std::error_code ignored;
    return std::filesystem::last_write_time(StrCat(out, "/", kJunitFile), ignored);
  };
  const auto before = junit_time();
  try {
    return run();
  } catch (const std::exception&) {
    try {
      if (!out.empty() && junit_time() == before) MarkReportsAsStale(out);
    } catch (const std::exception& error) {
      Say(StrCat("the reports in ", out, " may be those of an earlier run: ", error.what()));
    }
    throw;
  }
}

std::vector<std::string> SettingsFlags() {
  return {"memory_limit", "devices", "require_hardware", "stubs",       "checkers", "rtol",
          "atol",         "oracle",  "passes",           "skip_passes", "out"};
}

RunSettings MakeSettings(const Invocation& invocation, const Suite& suite, const std::string& out) {
  const auto given = [](const char* flag, double number) {
    return WasGiven(flag) ? std::optional(RequireNumber(flag, number)) : std::nullopt;
  };
  RunSettings settings = PluginSettings();
  settings.seed = FLAGS_seed;
  settings.faker = ParseFlag("faker", FLAGS_faker, ParseOneComponent);
  settings.oracle = ParseFlag("oracle", FLAGS_oracle, ParseOneComponent);
  settings.stubs = ParseFlag("stubs", FLAGS_stubs, ParseComponents);
  settings.checkers = ParseFlag("checkers", FLAGS_checkers, ParseSomeComponents);
  settings.passes = ParseFlag("passes", FLAGS_passes, ParseComponents);
  settings.skip_passes = SplitList(FLAGS_skip_passes);
  settings.overrides = suite.overrides;
  settings.overrides.push_back({{},
                                {"", given("timeout", FLAGS_timeout), given("rtol", FLAGS_rtol),
                                 given("atol", FLAGS_atol)}});
  settings.memory_limit = FLAGS_memory_limit;
  settings.devices = FLAGS_devices;
  settings.require_hardware = FLAGS_require_hardware;
  settings.out = AbsoluteArgument(out);

  // The command spells out what the suite says, and so holds when the suite changes.
  settings.rerun_program = invocation.program;
  settings.rerun_cases = suite.cases;
  if (!settings.plugins.empty())
    settings.rerun_flags.push_back("--plugins=" + JoinList(settings.plugins));
  for (const char* flag : {"seed", "faker", "stubs", "checkers", "oracle", "passes", "skip_passes",
                           "memory_limit", "devices", "require_hardware"}) {
    if (WasGiven(flag)) settings.rerun_flags.push_back(FlagAsWord(flag));
  }
  settings.rerun_flags.push_back(StrCat("--out=", settings.out, "/", kRerunFolder));
  return settings;
}

}  // namespace assay
