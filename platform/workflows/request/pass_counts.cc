#include "assay/workflows/request/pass_counts.h"

#include <algorithm>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/engine/options/job.h"
#include "assay/engine/options/settings.h"

namespace assay {

PassCounts::PassCounts(const Components& passes) {
  for (const ComponentSpec& pass : passes) changed_[NameOfTool(pass)];
}

void PassCounts::Add(const Result& result) {
  if (changed_.empty() || !result.program.empty() || result.status == Status::kSkipped) return;
  const uint64_t graph = CellHash(result.case_name);
  graphs_.insert(graph);
  has_failure_ |= FailsTheRun(result.observed.value_or(result.status));
  tests_a_backend_ |= result.cell.mode.backend.name != "reference";
  for (const std::string& property : result.properties) {
    if (property.starts_with(kChangedByProperty))
      changed_[property.substr(kChangedByProperty.size())].insert(graph);
  }
}

bool PassCounts::TestedNothing() const {
  return !tests_a_backend_ && !graphs_.empty() &&
         std::ranges::all_of(changed_, [](const auto& pass) { return pass.second.empty(); });
}

std::string PassCounts::ToText() const {
  if (graphs_.empty()) return "";
  std::string text;
  for (const auto& [name, changed] : changed_) {
    text += StrCat("pass ", Printable(name), " changed ", changed.size(), " of ",
                   Counted(std::ssize(graphs_), "graph"),
                   changed.empty() && !has_failure_ ? ", so it was not tested\n" : "\n");
  }
  return text;
}

}  // namespace assay
