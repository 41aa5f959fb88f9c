#include "assay/workflows/triage/causes.h"

#include <algorithm>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"

namespace assay {

Causes::Causes(Setup setup) : setup_(std::move(setup)) {}

std::string Causes::FolderOf(const std::string& name) const {
  return StrCat(setup_.out.path(), "/", setup_.subfolder, "/", name);
}

bool Causes::WouldBeTheExample(const std::string& name, int64_t rank) {
  const std::lock_guard lock(mutex_);
  const auto known = causes_.find(name);
  return known == causes_.end() || rank < known->second.rank;
}

void Causes::Write(const std::string& name, const Cause& cause) const {
  const Mode& mode = cause.example.failure.cell.mode;
  Provenance provenance{setup_.settings, BackendIn(setup_.catalog, mode).version,
                        cause.occurrences};
  for (const auto& [rank, cell] : cause.first_cells) provenance.cells.push_back(cell);
  WriteTriage(setup_.out, StrCat(setup_.subfolder, "/", name, "/"), cause.example, provenance);
}

Causes::Filing Causes::Add(const Failure& failure, Lab& lab) {
  constexpr int kMostBugsInACase = 8;
  Filing filing;
  std::optional<Exhibit> left = failure.exhibit;
  for (int bugs = 0; left && bugs < kMostBugsInACase; ++bugs)
    left = AddOne(*left, failure, lab, filing);
  return filing;
}

std::optional<Exhibit> Causes::AddOne(const Exhibit& exhibit, const Failure& failure, Lab& lab,
                                      Filing& filing) {
  constexpr size_t kMostCellsListed = 50;
  const Mode& mode = failure.exhibit.trial.result.cell.mode;
  // Named as soon as that is possible, since only the example is reduced any further.
  std::string name;
  const auto wants_more = [&](const Triage& so_far) {
    name = CauseName(so_far);
    return WouldBeTheExample(name, failure.rank);
  };
  Triage triage = RunTriage({exhibit, BackendIn(setup_.catalog, mode).levels,
                             failure.timeout_seconds, setup_.budget_seconds, nullptr, wants_more},
                            lab);
  if (name.empty()) name = CauseName(triage);

  std::optional<Exhibit> rest = std::exchange(triage.rest, std::nullopt);
  const std::string folder = FolderOf(name);
  if (std::ranges::count(filing.folders, folder) > 0) return rest;
  filing.folders.push_back(folder);

  const std::lock_guard lock(mutex_);
  Cause& cause = causes_[name];
  if (cause.occurrences == 0) filing.news.push_back(DescribeTriage(triage, folder));
  cause.occurrences += std::ssize(failure.cells);
  for (const std::string& cell : failure.cells) {
    cause.first_cells.emplace(failure.rank, cell);
    if (cause.first_cells.size() > kMostCellsListed)
      cause.first_cells.erase(std::prev(cause.first_cells.end()));
  }
  if (failure.rank < cause.rank) {
    cause.rank = failure.rank;
    cause.example = std::move(triage);
    Write(name, cause);
  }
  return rest;
}

std::vector<std::string> Causes::Finish() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> lines;
  for (const auto& [name, cause] : causes_) {
    Write(name, cause);
    lines.push_back(StrCat(FolderOf(name), ": ", Counted(cause.occurrences, "cell")));
  }
  return lines;
}

}  // namespace assay
