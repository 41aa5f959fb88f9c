#include "assay/tools/assay/selection.h"

#include <gflags/gflags.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <filesystem>
#include <set>
#include <thread>
#include <utility>

#include "assay/base/random.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/cases/case_files.h"
#include "assay/engine/options/failure.h"
#include "assay/plugin/loader.h"
#include "assay/plugin/requests.h"
#include "assay/results/folder/earlier_work.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/tools/assay/command_line.h"

DEFINE_string(backends, "llvm_cpu",
              "A,B|The backends to test, each as NAME or NAME:key=value:key=value. `assay plugins` "
              "lists them.");
DEFINE_string(opt, "0,3", "N,N|Optimisation levels. A backend without levels has the one cell O0.");
DEFINE_string(axes, "",
              "AXIS=A,B:...|Further axes: dtype=float16,float32:seed=0..9:dim.batch=1,8:"
              "option.KEY=A,B. One without values is left out.");
DEFINE_string(also, "",
              "AXIS=A,B:...|Adds opt-in values of the suite: these, all of an AXIS, or 'all'.");
DEFINE_uint64(seed, 0, "N|With a case's name, decides all that is faked for it.");
DEFINE_string(filter, "",
              "PATTERN|The cells to keep, in GoogleTest's syntax: 'test_conv*:*gemm*-*_O3'.");
DEFINE_string(shard, "0/1", "I/N|Keeps shard I of N, counting from 0.");
DEFINE_string(timings, "",
              "PATH|Balances shards by a file from `assay timings`, or by an output folder. Give "
              "every shard the same.");
DEFINE_string(plugins, "",
              "A.so,DIR|Plugin libraries, or folders of them, to load beside the built-in ones and "
              "those of ASSAY_PLUGIN_PATH.");

namespace assay {
namespace {

AxisSpec* FindAxis(std::vector<AxisSpec>& axes, std::string_view name) {
  const auto axis = std::ranges::find(axes, name, &AxisSpec::name);
  return axis == axes.end() ? nullptr : &*axis;
}

void SetAxis(std::vector<AxisSpec>& axes, AxisSpec axis) {
  AxisSpec* earlier = FindAxis(axes, axis.name);
  (earlier ? *earlier : axes.emplace_back()) = std::move(axis);
}

std::vector<int> LevelsOf(const CatalogEntry& backend, const Options& options,
                          const AxisSpec* axis) {
  const std::vector<int>& has = backend.Under(options).levels;
  if (has.empty()) return {0};
  std::set<int> wanted;
  for (const std::string& value : axis ? axis->values : Split(FLAGS_opt, ',')) {
    const auto [first, last] = ParseRange(value).value();
    for (uint64_t level = first; level <= last; ++level) wanted.insert(static_cast<int>(level));
  }
  for (const int level : wanted) {
    if (std::ranges::find(has, level) != has.end()) continue;
    if (axis != nullptr) CheckLevel(backend.listing.info.name, has, level);
    wanted = {has.front(), has.back()};
    break;
  }
  return {wanted.begin(), wanted.end()};
}

// Where a run has one backend several times, the options that differ go into the cells' names.
std::vector<AxisValue> WhatSetsApart(const ComponentSpec& backend,
                                     const std::vector<ComponentSpec>& all,
                                     std::vector<AxisSpec>& axes) {
  std::vector<AxisValue> values;
  for (const auto& option : backend.options.values) {
    const AxisValue own{StrCat(kOptionAxis, option.first), option.second};
    const auto differs = [&](const ComponentSpec& other) {
      return other.name == backend.name && other.options.GetString(option.first, "") != own.value;
    };
    if (!own.value.empty() && !FindAxis(axes, own.axis) && std::ranges::any_of(all, differs))
      values.push_back(own);
  }
  return values;
}

// One, unless its levels depend on an option that is an axis.
std::vector<BackendModes> ModesOf(const ComponentSpec& backend,
                                  const std::vector<ComponentSpec>& all, const Catalog& catalog,
                                  std::vector<AxisSpec>& axes) {
  const CatalogEntry& entry = BackendEntry(catalog, backend.name);
  const bool levels_vary = std::ranges::any_of(entry.variants, [&](const BackendVariant& each) {
    return each.levels != entry.variants[0].levels;
  });
  std::vector<BackendModes> parts = {{backend, {}, {}, WhatSetsApart(backend, all, axes)}};
  std::vector<std::string> keys;
  for (const OptionInfo& option : entry.listing.info.options) {
    const AxisSpec* axis = FindAxis(axes, StrCat(kOptionAxis, keys.emplace_back(option.name)));
    if (!levels_vary || !axis || axis->values.empty()) continue;
    const Modes values({{backend, {0}, {option.name}}}, {*axis});
    constexpr int64_t kMostParts = 4096;
    if (std::ssize(parts) * values.size() > kMostParts) continue;
    for (const BackendModes& whole : std::exchange(parts, {})) {
      for (int64_t i = 0; i < values.size(); ++i)
        parts.emplace_back(whole).fixed.push_back(values[i].axes[0]);
    }
  }
  for (BackendModes& part : parts) {
    part.options = keys;
    part.levels =
        LevelsOf(entry, BackendOf({backend, 0, part.fixed}).options, FindAxis(axes, kLevelAxis));
  }
  return parts;
}

// Digests cases in the background, while a worker starts.
class Digesting {
 public:
  Digesting(std::vector<CaseSource>& cases, int threads)
      : cases_(cases), next_(threads > 0 ? 0 : cases.size()) {
    constexpr int64_t kCasesWorthAThread = 64;
    const int64_t helpers = std::min<int64_t>(threads - 1, std::ssize(cases) / kCasesWorthAThread);
    for (int64_t i = 0; i < helpers; ++i) helpers_.emplace_back([this] { Work(); });
  }
  ~Digesting() { next_ = cases_.size(); }

  void Finish() {
    Work();
    helpers_.clear();
  }

 private:
  void Work() {
    for (size_t i = next_++; i < cases_.size(); i = next_++)
      cases_[i].digest = DigestOfCase(cases_[i]);
  }

  std::vector<CaseSource>& cases_;
  std::atomic<size_t> next_;
  std::vector<std::jthread> helpers_;
};

// Also reads the suite file, if one is among the operands.
std::vector<std::string> CaseArguments(const Invocation& invocation, Suite& suite) {
  std::vector<std::string> arguments;
  std::vector<std::string> suites;
  for (const std::string& operand : invocation.operands) {
    if (IsSuiteFile(operand)) {
      suite = ReadSuite(suites.emplace_back(operand));
      arguments.insert(arguments.end(), suite.cases.begin(), suite.cases.end());
    } else {
      arguments.push_back(operand);
    }
  }
  if (suites.size() > 1)
    throw InvalidInput("a run takes one suite file, not ", StrJoin(suites, " and "));
  return arguments;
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

std::string DigestOf(const Timings& timings) {
  uint64_t digest = 0;
  for (const auto& [name, seconds] : timings) digest = DeriveSeed(digest, StrCat(name, seconds));
  return StrCat(digest);
}

}  // namespace

std::vector<std::string> SelectionFlags() {
  return {"backends", "opt", "axes", "also", "seed", "filter", "shard", "timings", "plugins"};
}

std::vector<ComponentSpec> ParseSomeComponents(const std::string& text) {
  if (text.empty()) throw InvalidInput("it needs a name");
  return ParseComponents(text);
}

RunSettings PluginSettings() {
  RunSettings settings{
      .plugin_folders = {std::filesystem::path(ExecutablePath()).replace_filename("plugins")}};
  for (const std::string& library : SplitList(FLAGS_plugins)) {
    settings.plugins.push_back(ParseFlag("plugins", library, AbsoluteArgument));
  }
  for (const std::string& entry : PluginPath()) {
    const std::string path = AbsoluteArgument(entry);
    if (std::ranges::count(settings.plugins, path) == 0) settings.plugins.push_back(path);
  }
  return settings;
}

std::vector<AxisSpec> AxesOf(const Suite& suite) {
  std::vector<AxisSpec> axes = ParseFlag(
      "also", FLAGS_also, [&](const std::string& also) { return ChooseAxes(suite, also); });
  if (WasGiven("seed") && FindAxis(axes, kSeedAxis))
    SetAxis(axes, {std::string(kSeedAxis), {StrCat(FLAGS_seed)}});
  if (WasGiven("backends") || !FindAxis(axes, kBackendAxis)) {
    ParseFlag("backends", FLAGS_backends, ParseSomeComponents);
    SetAxis(axes, {std::string(kBackendAxis), Split(FLAGS_backends, ',')});
  }
  if (WasGiven("opt")) {
    SetAxis(axes, ParseFlag("opt", FLAGS_opt, [](const std::string& text) {
              if (text.empty()) throw InvalidInput("it names no level");
              return MakeAxis(std::string(kLevelAxis), Split(text, ','));
            }));
  }
  for (AxisSpec& axis : ParseFlag("axes", FLAGS_axes, ParseAxes)) {
    if (axis.name == kBackendAxis || axis.name == kLevelAxis)
      throw InvalidInput("--axes: choose backends with --backends, and levels with --opt");
    SetAxis(axes, std::move(axis));
  }
  return axes;
}

std::vector<CaseSource> CasesOf(const Invocation& invocation) {
  Suite suite;
  return FindCasesAndReport(CaseArguments(invocation, suite));
}

Request ReadRequest(const Invocation& invocation) {
  Request request{.filters = {FLAGS_filter}, .shard = ParseFlag("shard", FLAGS_shard, ParseShard)};
  const std::vector<std::string> arguments = CaseArguments(invocation, request.suite);
  if (arguments.empty()) throw InvalidInput("name a case, such as onnx:node or a model's path");

  Suite& suite = request.suite;
  request.axes = AxesOf(suite);
  if (!suite.plugins.empty()) suite.flags["plugins"] = JoinList(suite.plugins);
  if (!suite.expect.empty()) suite.flags["expect"] = JoinList(suite.expect);
  for (const auto& [flag, value] : suite.flags) {
    if (!WasGiven(flag)) gflags::SetCommandLineOption(flag.c_str(), value.c_str());
  }
  request.cases = FindCasesAndReport(arguments);
  suite.cases.clear();
  for (const std::string& argument : arguments) suite.cases.push_back(AbsoluteArgument(argument));
  return request;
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

ModeSelection SelectModes(std::vector<AxisSpec> axes, Scheduler& scheduler) {
  const std::vector<ComponentSpec> specs =
      ParseComponents(StrJoin(FindAxis(axes, kBackendAxis)->values, ","));
  Catalog catalog = scheduler.Describe({.backends = specs, .axes = axes});

  std::vector<BackendModes> backends;
  std::vector<std::string> backends_and_levels;
  for (const ComponentSpec& spec : specs) {
    for (const BackendModes& modes : ModesOf(spec, specs, catalog, axes))
      backends_and_levels.push_back(StrCat(spec, backends.emplace_back(modes).levels));
  }
  std::erase_if(axes, [](const AxisSpec& axis) {
    return axis.name == kBackendAxis || axis.name == kLevelAxis;
  });
  Modes modes(backends, std::move(axes));
  return {std::move(catalog), std::move(modes), StrJoin(backends_and_levels, " ")};
}

Selection SelectCells(Request request, Scheduler& scheduler) {
  const Timings timings =
      FLAGS_timings.empty() ? Timings() : ParseFlag("timings", FLAGS_timings, [](const auto& path) {
        return ReadTimings({path});
      });
  Digesting digesting(request.cases, request.digest_threads);
  auto [catalog, modes, summary] = SelectModes(std::move(request.axes), scheduler);
  digesting.Finish();
  if (request.cases.empty()) throw InvalidInput("there is no case to run");

  std::erase(request.filters, "");
  std::map<std::string, std::string> choices = {
      {"backends", summary},
      {"axes", StrJoin(modes.axes(), ":")},
      {"filter", StrJoin(request.filters, " ")},
      {"timings", request.shard.count > 1 && !timings.empty() ? DigestOf(timings) : ""}};
  const std::string example = CellName(request.cases.front().name, modes[0]);
  Matrix matrix(std::move(request.cases), std::move(modes), request.filters, request.shard,
                timings);
  if (matrix.in_all_shards().cells == 0) {
    throw InvalidInput("the filter '", StrJoin(request.filters, "' with '"),
                       "' selects no cell; a pattern must match a whole name, such as ", example);
  }
  return {std::move(catalog), request.shard, std::move(matrix), std::move(choices)};
}

}  // namespace assay
