#include "assay/gtest/modes.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/gtest/environment.h"
#include "assay/plugin/registry.h"

namespace assay {
namespace {

using internal::FindAxis;
using internal::TestCell;
using Names = std::vector<std::string>;

std::vector<ModeAxis>& ProjectAxes() {
  static auto& axes = *new std::vector<ModeAxis>;
  return axes;
}

bool Contains(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// The defaults come first.
Names ModesOf(const ModeAxis& axis) {
  Names modes = axis.defaults;
  for (const std::string& mode : axis.opt_in) {
    if (!Contains(modes, mode)) modes.push_back(mode);
  }
  return modes;
}

void CheckMode(const Names& axes, const std::string& axis, const Names& modes) {
  const Names known = ModesOf(FindAxis(axis));
  if (!Contains(axes, axis))
    throw InvalidInput("'", axis, "' is not among the test's axes, which are ", StrJoin(axes, ", "),
                       "; name it in Axes()");
  for (const std::string& mode : modes) {
    if (!Contains(known, mode)) throw InvalidInput(UnknownName(axis, mode, known));
  }
}

// Nothing if it cannot say without options, as one that is told which compiler to run.
std::optional<std::vector<int>> LevelsOf(const std::string& backend_name) {
  const std::shared_ptr<Backend> backend = TestRegistry().GetBackend(backend_name);
  try {
    return backend->Traits({}).levels;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidInput) throw;
    return std::nullopt;
  }
}

Names SelectModes(const ModeAxis& axis, const std::vector<Restriction>& restrictions) {
  Names selected;
  size_t place = 0;
  for (const std::string& mode : ModesOf(axis)) {
    bool wanted = place++ < axis.defaults.size();
    bool allowed = true;
    for (const Restriction& restriction : restrictions) {
      if (restriction.axis != axis.name) continue;
      wanted |= restriction.kind == Restriction::kAll ? axis.name != "backend" || LevelsOf(mode)
                                                      : Contains(restriction.names, mode);
      allowed &= restriction.kind != Restriction::kOnly || Contains(restriction.names, mode);
    }
    if (wanted && allowed) selected.push_back(mode);
  }
  if (selected.empty())
    throw InvalidInput("the restrictions leave no mode on the axis '", axis.name, "'");
  return selected;
}

// Returns false if the backend lacks the level.
bool FitLevelToBackend(Combination& combination) {
  if (!combination.contains("backend") || !combination.contains("level")) return true;
  const std::vector<int> levels = LevelsOf(combination["backend"]).value_or(std::vector<int>());
  if (levels.empty()) combination["level"] = "O0";
  return levels.empty() || std::ranges::any_of(levels, [&](int level) {
           return StrCat("O", level) == combination["level"];
         });
}

std::vector<Combination> Combine(const Names& axes, const std::vector<Restriction>& restrictions) {
  std::vector<Combination> combinations(1);
  for (const std::string& axis : axes) {
    const Names modes = SelectModes(FindAxis(axis), restrictions);
    for (Combination& shorter : std::exchange(combinations, {})) {
      if (shorter.contains(axis)) throw InvalidInput("the axis '", axis, "' is named twice");
      for (const std::string& mode : modes) combinations.emplace_back(shorter)[axis] = mode;
    }
  }
  for (const Restriction& restriction : restrictions) {
    if (restriction.kind != Restriction::kPlus) continue;
    if (restriction.combination.size() != axes.size())
      throw InvalidInput("Plus() needs a mode for each of ", StrJoin(axes, ", "));
    if (!FitLevelToBackend(combinations.emplace_back(restriction.combination)))
      throw InvalidInput("Plus() names a level that its backend lacks");
  }
  return combinations;
}

// Unless the test is about certain levels, a backend that has none of them would go untested.
void CheckEachBackendRuns(const Names& axes, const std::vector<Restriction>& restrictions,
                          const std::set<std::string>& running) {
  if (!Contains(axes, "backend")) return;
  for (const Restriction& restriction : restrictions) {
    if (restriction.kind == Restriction::kOnly && restriction.axis == "level") return;
  }
  for (const std::string& backend : SelectModes(FindAxis("backend"), restrictions)) {
    if (running.contains(backend)) continue;
    throw InvalidInput("the backend ", backend, " has none of the test's levels, but only ",
                       LevelsOf(backend).value_or(std::vector<int>()),
                       "; add one with Also(\"level\", ...)");
  }
}

TestCell CellFor(const Combination& combination, const Names& axes,
                 const std::vector<Restriction>& restrictions) {
  TestCell cell;
  for (const std::string& axis : axes) {
    cell.modes.emplace_back(axis, combination.at(axis));
    cell.suffix += (cell.suffix.empty() ? "" : "_") + combination.at(axis);
  }
  std::ranges::replace_if(cell.suffix, [](unsigned char c) { return !std::isalnum(c); }, '_');
  for (const Restriction& restriction : restrictions) {
    const bool skips = restriction.kind == Restriction::kExcept;
    if (!skips && restriction.kind != Restriction::kFails) continue;
    if (restriction.reason.empty())
      throw InvalidInput(skips ? "Except()" : "ExpectFailureIn()", " needs a reason");
    if (!std::ranges::includes(combination, restriction.combination)) continue;
    (skips ? cell.skipped_because : cell.fails_because) = restriction.reason;
    if (!skips) cell.fails_with = restriction.message;
  }
  return cell;
}

}  // namespace

bool DefineAxis(ModeAxis axis) {
  ProjectAxes().push_back(std::move(axis));
  return true;
}

ModeAxis internal::FindAxis(const std::string& name) {
  std::vector<ModeAxis> axes = {
      {"backend", TestDefaults().backends, TestRegistry().Names(ComponentKind::kBackend)},
      {"level", {"O0", "O3"}, {"O1", "O2"}},
      {"dtype", {"float32"}, {"float16", "bfloat16", "float64"}}};
  axes.insert(axes.end(), ProjectAxes().begin(), ProjectAxes().end());
  Names names;
  for (const ModeAxis& axis : axes) names.push_back(axis.name);
  if (std::ranges::count(names, name) > 1)
    throw InvalidInput("the axis '", name, "' is defined twice");
  if (!Contains(names, name)) throw InvalidInput(UnknownName("axis", name, names));
  return *std::ranges::find(axes, name, &ModeAxis::name);
}

Restriction Axes(const ModeList& axes) { return {Restriction::kAxes, "", axes.names}; }
Restriction Only(const char* axis, const ModeList& modes, const char* reason) {
  return {Restriction::kOnly, axis, modes.names, {}, reason};
}
Restriction Also(const char* axis, const ModeList& modes) {
  return {Restriction::kAlso, axis, modes.names};
}
Restriction AllModes(const char* axis) { return {Restriction::kAll, axis}; }
Restriction Plus(const Combination& combination) {
  return {.kind = Restriction::kPlus, .combination = combination};
}

Restriction Except(const Combination& combination, const char* reason) {
  return {.kind = Restriction::kExcept, .combination = combination, .reason = reason};
}

Restriction ExpectFailureIn(const Combination& combination, const char* reason,
                            const char* message) {
  return {.kind = Restriction::kFails,
          .combination = combination,
          .reason = reason,
          .message = message};
}

std::vector<TestCell> internal::ExpandModes(const std::vector<Restriction>& restrictions) {
  Names axes = {"backend", "level"};
  for (const Restriction& restriction : restrictions) {
    if (restriction.kind == Restriction::kAxes) axes = restriction.names;
  }
  if (axes.empty()) throw InvalidInput("Axes() names no axis");
  for (const Restriction& restriction : restrictions) {
    const bool of_one_axis =
        restriction.kind >= Restriction::kOnly && restriction.kind <= Restriction::kAll;
    if (of_one_axis) CheckMode(axes, restriction.axis, restriction.names);
    for (const auto& [axis, mode] : restriction.combination) CheckMode(axes, axis, {mode});
  }

  std::vector<TestCell> cells;
  std::set<std::string> backends;
  std::unordered_map<std::string, size_t> places_by_suffix;
  for (Combination& combination : Combine(axes, restrictions)) {
    if (!FitLevelToBackend(combination)) continue;
    if (combination.contains("backend")) backends.insert(combination.at("backend"));
    TestCell cell = CellFor(combination, axes, restrictions);
    const auto [place, is_new] = places_by_suffix.emplace(cell.suffix, cells.size());
    if (is_new) {
      cells.push_back(std::move(cell));
    } else if (cells[place->second].modes != cell.modes) {
      throw InvalidInput("two combinations are both named ", cell.suffix);
    }
  }
  CheckEachBackendRuns(axes, restrictions, backends);
  if (std::ranges::none_of(cells,
                           [](const TestCell& cell) { return cell.skipped_because.empty(); })) {
    throw InvalidInput("the restrictions leave no combination to run");
  }
  return cells;
}

ModeList::ModeList(const char* mode) : names{mode} {}
ModeList::ModeList(std::initializer_list<const char*> modes) : names(modes.begin(), modes.end()) {}
ModeList::~ModeList() = default;
Restriction::~Restriction() = default;

}  // namespace assay
