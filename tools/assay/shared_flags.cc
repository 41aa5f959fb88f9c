#include "assay/tools/assay/shared_flags.h"

#include <gflags/gflags.h>

#include <algorithm>
#include <filesystem>

#include "assay/results/folder/locked_folder.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/results/terminal.h"

DEFINE_string(backends, assay::kDefaultBackends,
              "A,B|The backends to test, each as NAME or NAME:key=value:key=value. `assay plugins` "
              "lists them.");
DEFINE_string(opt, assay::kDefaultLevels,
              "N,N|Optimisation levels. A backend without levels has the one cell O0.");
DEFINE_string(axes, "",
              "AXIS=A,B:...|Further axes: dtype=float16,float32:seed=0..9:dim.batch=1,8:"
              "option.KEY=A,B. One without values is left out.");
DEFINE_string(also, "",
              "AXIS=A,B:...|Adds opt-in values of the suite: these, all of an AXIS, or 'all'.");
DEFINE_string(filter, "",
              "PATTERN|The cells to keep, in GoogleTest's syntax: 'test_conv*:*gemm*-*_O3'.");
DEFINE_string(shard, "0/1", "I/N|Keeps shard I of N, counting from 0.");
DEFINE_string(timings, "",
              "PATH|Balances shards by a file from `assay timings`, or by an output folder. Give "
              "every shard the same.");
DEFINE_uint32(jobs, 0, "N|How many cores to use, and so how many cells run at once. Default: all.");
DEFINE_uint32(memory_budget, 0,
              "MB|Large cases wait while together they would need more memory than this, in MiB. "
              "Default: four fifths of what is available.");
DEFINE_string(out, assay::kDefaultOutputFolder,
              "DIR|Where the results go. They replace an earlier run's, but work that is worth "
              "keeping moves to earlier/ there.");
DEFINE_double(
    triage_seconds, assay::kDefaultTriageSeconds,
    "SECONDS|The time budget for triaging a failure; 0 for no limit. The best result so far is "
    "always kept.");

namespace assay {
namespace {

// The words may have mistakes. Returns "" if a mistaken word may have been meant as --out.
std::string OutputFolderIn(std::span<const std::string> words) {
  constexpr std::string_view kFlag = "--out=";
  std::string out = kDefaultOutputFolder;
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

// gflags keeps the addresses of a flag's value and default for good.
template <typename T>
void DefineFlag(const CellOption& option, const T& fallback) {
  const gflags::FlagRegisterer registered(option.name, option.help, __FILE__, new T(fallback),
                                          new T(fallback));
}

}  // namespace

void DefineCellFlags() {
  for (const CellOption& option : CellOptions()) {
    if (option.kind == CellOption::kSwitch) {
      DefineFlag(option, std::string_view(option.default_text) == "true");
    } else {
      DefineFlag(option, std::string(option.default_text));
    }
  }
}

std::vector<std::string> WithCellFlags(const std::string& command, std::vector<std::string> own,
                                       const std::vector<std::string>& last) {
  for (const CellOption& option : CellOptions()) {
    if (std::ranges::count(own, StrCat(command, "_", option.name)) == 0)
      own.emplace_back(option.name);
  }
  own.insert(own.end(), last.begin(), last.end());
  return own;
}

Catalog DescribePlugins(const Request& request, const CatalogRequest& wanted) {
  return Session(OnlyPlugins(MakeSettings(request.executable, request.options))).Describe(wanted);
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

}  // namespace assay
