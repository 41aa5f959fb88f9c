#include "assay/gtest/failed_case.h"

#include <algorithm>
#include <filesystem>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/engine/steps/reproducer.h"
#include "assay/gtest/environment.h"
#include "assay/plugin/registry.h"

namespace assay {
namespace {

// Returns the passes of the registry that made the run's graph of the judged one, if any did.
std::vector<std::string> PassesBetween(const Graph& judged, const Graph& ran,
                                       const PassRun* latest) {
  if (latest == nullptr) return {};
  const auto in_cell = [&](const Graph& graph) {
    return Retype(graph, DType::kFloat32, CellDType());
  };
  const std::vector<std::string> known = TestRegistry().Names(ComponentKind::kPass);
  const auto is_known = [&](const std::string& spec) {
    return std::ranges::count(known, spec.substr(0, spec.find(':'))) > 0;
  };
  return std::ranges::all_of(latest->names, is_known) && in_cell(latest->before) == judged &&
                 in_cell(latest->after) == ran
             ? latest->names
             : std::vector<std::string>();
}

}  // namespace

CaseSaver SaverOfFailedCase(const Graph& judged, const RunResult& run,
                            const std::vector<Value>& expected, const ComponentSpec& checker) {
  const bool is_rewritten = judged != run.graph;
  const std::vector<std::string> passes =
      is_rewritten ? PassesBetween(judged, run.graph, LatestPassRun().get())
                   : std::vector<std::string>();
  return [=](const std::filesystem::path& folder) {
    const internal::RunDetails& details = *run.details;
    Case data = CaseInMemory(passes.empty() ? run.graph : judged, {run.inputs});
    // `assay run` cannot repeat the test's own rewrite, so the original's outputs stand for it.
    const bool stores_outputs = is_rewritten && passes.empty();
    if (stores_outputs) data.data_sets[0].outputs = expected;
    const std::string problem =
        SaveReproducer(data, {stores_outputs ? std::nullopt : std::optional(expected)},
                       {run.outputs}, folder.parent_path(), folder.filename());
    if (!problem.empty()) throw Unavailable(problem);
    std::vector<std::string> options = {StrCat("backends=", details.backend),
                                        StrCat("opt=", details.level)};
    if (const std::string own = ToString(checker); own != "values")
      options.push_back("checkers=" + own);
    if (TestDefaults().oracle != "reference") options.push_back("oracle=" + TestDefaults().oracle);
    if (!passes.empty()) options.push_back("passes=" + StrJoin(passes, ","));
    if (!details.skip_passes.empty())
      options.push_back("skip_passes=" + JoinList(details.skip_passes));
    return options;
  };
}

}  // namespace assay
