#include "assay/workflows/triage/causes.h"

#include <algorithm>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"

namespace assay {

std::string Causes::FolderOf(const std::string& name) const {
  return StrCat(setup_.out.path(), "/", setup_.subfolder, "/", name);
}

Causes::Filing Causes::Add(const Failure& failure) {
  constexpr int kMostBugsInACase = 8;
  Filing filing;
  std::optional<DetailedResult> left = failure.example;
  for (int bugs = 0; left && bugs < kMostBugsInACase; ++bugs) left = AddOne(*left, failure, filing);
  return filing;
}

std::optional<DetailedResult> Causes::AddOne(const DetailedResult& part, const Failure& failure,
                                             Filing& filing) {
  Session& session = failure.session ? *failure.session : setup_.session;
  const BackendVariant& backend =
      BackendIn(failure.catalog ? *failure.catalog : setup_.catalog, part.result.cell.mode);
  // It is named as soon as that is possible, since only the example is reduced any further.
  std::string name;
  const auto wants_more = [&](const Triage& so_far) {
    name = CauseName(so_far);
    const std::lock_guard lock(mutex_);
    return !causes_.contains(name) || failure.rank < causes_[name].lowest_rank();
  };
  const Triage triage = RunTriage(
      {part, backend.levels, setup_.budget_seconds, setup_.threads, nullptr, wants_more}, session);
  if (name.empty()) name = CauseName(triage);
  const std::string folder = FolderOf(name);
  if (std::ranges::count(filing.folders, folder) > 0) return triage.rest;
  filing.folders.push_back(folder);

  const std::lock_guard lock(mutex_);
  Occurrences& cause = causes_[name];
  if (cause.count == 0) filing.news.push_back(DescribeTriage(triage, folder));
  const bool is_example = failure.rank < cause.lowest_rank();
  for (const std::string& cell : failure.cells) cause.Add(failure.rank, cell);
  if (is_example) {
    WriteTriage(setup_.out, StrCat(setup_.subfolder, "/", name, "/"), triage,
                {session.settings(), backend.version, cause.count, cause.cells()});
  }
  return triage.rest;
}

std::vector<std::string> Causes::Finish() {
  WriteOccurrences(setup_.out.path(), setup_.subfolder, causes_);
  std::vector<std::string> lines;
  for (const auto& [name, cause] : causes_)
    lines.push_back(StrCat(FolderOf(name), ": ", Counted(cause.count, "cell")));
  return lines;
}

}  // namespace assay
