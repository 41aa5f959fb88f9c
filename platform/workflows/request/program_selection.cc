#include "assay/workflows/request/program_selection.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "assay/base/random.h"
#include "assay/engine/programs/test_listing.h"
#include "assay/matrix/test_cells.h"

namespace assay {
namespace {

// A test's source decides these, so a flag for one would be ignored.
void RefuseOptionsForModels(const Plan& plan) {
  for (const char* name :
       {"axes", "also", "rtol", "atol", "faker", "inputs", "sizes", "steps", "feeds", "repeats",
        "warmups", "stubs", "checkers", "oracle", "passes", "skip_passes"}) {
    if (plan.request.options.Has(name)) {
      throw InvalidInput(FlagOf(name), " is for models; a program's tests choose that in their ",
                         "source, and --filter picks among them");
    }
  }
}

// Returns the selection that --backends or --opt makes, with the kit's name for the axis.
std::map<std::string, AxisSpec> ChosenModes(const Plan& plan) {
  std::map<std::string, AxisSpec> chosen;
  if (plan.request.options.Has("backends")) {
    for (const ComponentSpec& backend : plan.Parse("backends", "", ParseSomeComponents)) {
      if (!backend.options.values.empty() && !plan.has_models())
        throw InvalidInput("--backends: a program's tests give ", backend.name, " its options");
      chosen["backend"].values.push_back(backend.name);
    }
  }
  if (plan.request.options.Has("opt")) {
    chosen["level"] = plan.Parse("opt", "", [](const std::string& text) {
      return MakeAxis(std::string(kLevelAxis), Split(text, ','));
    });
  }
  return chosen;
}

}  // namespace

void ListPrograms(Plan& plan) {
  if (!plan.has_models()) RefuseOptionsForModels(plan);
  const std::map<std::string, AxisSpec> chosen = ChosenModes(plan);
  std::set<std::string> backends;
  const auto is_left_out = [&](const ProgramTest& test) {
    return std::ranges::any_of(test.modes, [&](const auto& own) {
      const auto& [axis, mode] = own;
      if (axis == "backend") backends.insert(mode);
      return chosen.contains(axis) && !chosen.at(axis).Has(axis == "level" ? mode.substr(1) : mode);
    });
  };
  std::map<std::string, CaseSource*> owners;
  for (CaseSource& source : plan.cases) {
    if (!source.program) continue;
    TestList list = ListTests(source, plan.settings);
    std::set<std::string> files(list.files.begin(), list.files.end());
    for (std::string& file : LinkedFiles(source, plan.settings)) files.insert(std::move(file));
    list.files.assign(files.begin(), files.end());
    std::erase_if(list.tests, is_left_out);
    for (const ProgramTest& test : list.tests) {
      CaseSource* owner = owners.emplace(test.name, &source).first->second;
      if (owner != &source) owner->named_alone = source.named_alone = false;
    }
    source.program = std::make_shared<const TestList>(std::move(list));
    // Its files count as a build, and not as a case's contents.
    source.digest = DeriveSeed(0, source.name);
  }
  if (plan.has_models() || !chosen.contains("backend")) return;
  for (const std::string& name : chosen.at("backend").values) {
    if (backends.contains(name)) continue;
    throw InvalidInput("--backends: no test runs on '", name, "'",
                       backends.empty() ? "" : ", but only on ", StrJoin(backends, ", "));
  }
}

}  // namespace assay
