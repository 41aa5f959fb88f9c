#include "assay/workflows/request/selection.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <thread>
#include <utility>

#include "assay/base/random.h"
#include "assay/base/text.h"
#include "assay/cases/case_files.h"
#include "assay/matrix/test_cells.h"
#include "assay/plugin/requests.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/workflows/request/program_selection.h"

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
  for (const std::string& value : axis ? axis->values : Split(kDefaultLevels, ',')) {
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

// Returns one, unless its levels depend on an option that is an axis.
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
    for (size_t i = next_++; i < cases_.size(); i = next_++) {
      if (!cases_[i].program) cases_[i].digest = DigestOfCase(cases_[i]);
    }
  }

  std::vector<CaseSource>& cases_;
  std::atomic<size_t> next_;
  std::vector<std::jthread> helpers_;
};

std::string DigestOf(const Timings& timings) {
  uint64_t digest = 0;
  for (const auto& [name, seconds] : timings) digest = DeriveSeed(digest, StrCat(name, seconds));
  return StrCat(digest);
}

void CheckPassAxis(const AxisSpec& axis, const CellSpec& spec) {
  std::vector<std::string> names;
  for (const ComponentSpec& pass : spec.passes) names.push_back(NameOfTool(pass));
  for (const std::string& name : Split(StrJoin(axis.values, "+"), '+')) {
    if (names.empty()) throw InvalidInput("the axis 'pass' chooses among those of --passes");
    if (std::ranges::count(names, name) == 0) throw InvalidInput(UnknownName("pass", name, names));
    if (std::ranges::count(names, name) > 1)
      throw InvalidInput("the axis 'pass' cannot tell apart the two of --passes called ", name);
  }
}

// Returns the suite's axes, with those of the options in their place.
std::vector<AxisSpec> AxesOf(const Plan& plan) {
  const Options& options = plan.request.options;
  std::vector<AxisSpec> axes =
      plan.Parse("also", "", [&](const std::string& also) { return ChooseAxes(plan.suite, also); });
  if (plan.replaces_seed_axis && FindAxis(axes, kSeedAxis))
    SetAxis(axes, {std::string(kSeedAxis), {StrCat(plan.settings.spec.seed)}});
  if (options.Has("backends") || !FindAxis(axes, kBackendAxis)) {
    plan.Parse("backends", kDefaultBackends, ParseSomeComponents);
    // A graph tool is best tested with the oracle on both sides.
    const bool tests_graph_tool =
        std::ranges::count(plan.settings.spec.passes, "command", &ComponentSpec::name) > 0;
    SetAxis(axes,
            {std::string(kBackendAxis),
             Split(plan.Text("backends", tests_graph_tool ? "reference" : kDefaultBackends), ',')});
  }
  if (options.Has("opt")) {
    SetAxis(axes, plan.Parse("opt", "", [](const std::string& text) {
      if (text.empty()) throw InvalidInput("it names no level");
      return MakeAxis(std::string(kLevelAxis), Split(text, ','));
    }));
  }
  for (AxisSpec& axis : plan.Parse("axes", "", ParseAxes)) {
    if (axis.name == kBackendAxis || axis.name == kLevelAxis)
      throw InvalidInput("--axes: choose backends with --backends, and levels with --opt");
    SetAxis(axes, std::move(axis));
  }
  if (const AxisSpec* axis = FindAxis(axes, kPassAxis)) CheckPassAxis(*axis, plan.settings.spec);
  return axes;
}

// A run of nothing but programs needs no worker, and no plugin.
ModeSelection ModesOfPrograms(const Plan& plan) {
  return {{},
          Modes({{{std::string(kNoBackend)}, {0}}}, {}),
          StrCat(plan.Text("backends"), "[", plan.Text("opt"), "]")};
}

std::string NameOfSomeCell(const std::vector<CaseSource>& cases, const Modes& modes) {
  for (const CaseSource& source : cases) {
    if (!source.program) return CellName(source.name, modes[0]);
    if (!source.program->tests.empty()) return CellNameOfTest(source, source.program->tests[0]);
  }
  return "";
}

}  // namespace

ModeSelection SelectModes(const Plan& plan, Session& session) {
  std::vector<AxisSpec> axes = AxesOf(plan);
  const std::vector<ComponentSpec> specs =
      ParseComponents(StrJoin(FindAxis(axes, kBackendAxis)->values, ","));
  Catalog catalog = session.Describe({.backends = specs, .axes = axes});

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

Selection SelectCells(Plan& plan, Session& session, int digest_threads) {
  const Shard shard = plan.Parse("shard", "0/1", ParseShard);
  const Timings timings = plan.Parse("timings", "", [](const std::string& path) {
    return path.empty() ? Timings() : ReadTimings({path});
  });
  const bool only_programs = plan.has_programs() && !plan.has_models();
  if (plan.has_programs()) ListPrograms(plan);
  Digesting digesting(plan.cases, digest_threads);
  auto [catalog, modes, summary] =
      only_programs ? ModesOfPrograms(plan) : SelectModes(plan, session);
  digesting.Finish();
  if (plan.cases.empty()) throw InvalidInput("there is no case to run");
  const std::vector<std::string>& filters = plan.settings.filters;
  std::map<std::string, std::string> choices = {
      {"backends", summary},
      {"axes", StrJoin(modes.axes(), ":")},
      {"filter", StrJoin(filters, " ")},
      {"timings", shard.count > 1 && !timings.empty() ? DigestOf(timings) : ""},
      {"cases", StrCat(plan.cases.size())}};
  const std::string example = NameOfSomeCell(plan.cases, modes);
  Matrix matrix(std::move(plan.cases), std::move(modes), filters, shard, timings);
  // `bazel test //... --test_filter=X` passes the programs that have no such test.
  if (matrix.in_all_shards().cells == 0 && !(only_programs && plan.IsSet("bazel_test"))) {
    if (example.empty()) throw InvalidInput("there is no test to run");
    throw InvalidInput("the filter '", StrJoin(filters, "' with '"),
                       "' selects no cell; a pattern must match a whole name, such as ", example);
  }
  return {std::move(catalog), shard, std::move(matrix), std::move(choices)};
}

Selection SelectCells(Plan& plan) {
  Session session(OnlyPlugins(plan.settings));
  return SelectCells(plan, session);
}

RunSettings OnlyPlugins(const RunSettings& settings) {
  return {{.plugins = settings.spec.plugins}, settings.executable, settings.plugin_folders};
}

}  // namespace assay
