#include "assay/workflows/triage/causes.h"

#include <algorithm>
#include <filesystem>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/results/folder/folder_entries.h"
#include "assay/workflows/triage/large_model.h"
#include "assay/workflows/triage/triage_state.h"

namespace assay {

Causes::Causes(Setup setup, OccurrencesByCause earlier)
    : setup_(std::move(setup)), occurrences_(std::move(earlier)) {
  for (const auto& [id, cells] : occurrences_) {
    const std::string path = StrCat(FolderOf(id), "/", kFindingFile);
    if (!std::filesystem::exists(path)) continue;
    for (const KnownFinding& finding : ReadKnownFindings({path})) causes_[id] = finding.cause;
  }
}

std::string Causes::FolderOf(const std::string& name) const {
  return StrCat(setup_.out.path(), "/", setup_.subfolder, "/", name);
}

const KnownFinding* Causes::FindKnown(const Cause& cause) const {
  const auto found = std::ranges::find_if(
      setup_.known, [&](const KnownFinding& known) { return AreOneBug(known.cause, cause); });
  return found == setup_.known.end() ? nullptr : &*found;
}

std::string Causes::IdFor(const Cause& cause) const {
  std::string id = IdOf(cause);
  if (causes_.contains(id)) return id;
  for (const auto& [earlier_id, earlier] : causes_) {
    if (AreOneBug(earlier, cause)) return earlier_id;
  }
  return id;
}

bool Causes::IsBestExample(const Cause& cause, const Failure& failure) const {
  const auto found = occurrences_.find(IdFor(cause));
  return !FindKnown(cause) &&
         (found == occurrences_.end() || failure.rank < found->second.lowest_rank());
}

void Causes::File(const Cause& cause, const Failure& failure, Filing& filing) {
  if (const KnownFinding* known = FindKnown(cause)) {
    if (std::ranges::count(filing.known, known) == 0) filing.known.push_back(known);
    return;
  }
  const std::string id = IdFor(cause);
  if (std::ranges::count(filing.folders, FolderOf(id)) > 0) return;
  filing.folders.push_back(FolderOf(id));
  causes_.emplace(id, cause);
  for (const std::string& cell : failure.cells) occurrences_[id].Add(failure.rank, cell);
}

Causes::Filing Causes::Add(const Failure& failure) {
  // A known cause must not hide what is left, so only new ones count.
  constexpr size_t kMostNewCauses = 8;
  Session& session = failure.session ? *failure.session : setup_.session;
  const Catalog& catalog = failure.catalog ? *failure.catalog : setup_.catalog;
  Filing filing;
  std::vector<DetailedResult> left = {failure.example};
  const auto add = [&](std::optional<DetailedResult>& rest) {
    if (rest && (!setup_.is_new_failure || setup_.is_new_failure(rest->result)))
      left.push_back(std::move(*rest));
  };
  while (!left.empty() && filing.folders.size() < kMostNewCauses) {
    const TriageRequest part{left.back(), BackendIn(catalog, left.back().result.cell.mode).levels,
                             setup_.budget_seconds, setup_.threads};
    left.pop_back();
    if (std::optional<Recognition> recognition = JoinEarlierCause(part, failure, session, filing)) {
      add(recognition->rest);
      continue;
    }
    Triage triage = TriageOneCause(part, failure, session, filing);
    add(triage.rest);
    if (triage.earlier_wrong_shape) left.push_back(std::move(*triage.earlier_wrong_shape));
  }
  return filing;
}

std::optional<Recognition> Causes::JoinEarlierCause(const TriageRequest& part,
                                                    const Failure& failure, Session& session,
                                                    Filing& filing) {
  const Case& data = *part.failure.data;
  if (HasLargeWeights(data.model)) return std::nullopt;
  const auto join = [&](const Cause& cause) {
    const std::lock_guard lock(mutex_);
    const bool is_example = IsBestExample(cause, failure);
    if (!is_example) File(cause, failure, filing);
    return !is_example;
  };
  std::vector<Cause> earlier;
  for (const KnownFinding& known : setup_.known) earlier.push_back(known.cause);
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, cause] : causes_) earlier.push_back(cause);
  }
  try {
    if (const std::optional<Cause> cause = arithmetic_.Find(part.failure, session))
      return join(*cause) ? std::optional(Recognition()) : std::nullopt;
    const auto features = FeaturesOfNodes(data.model.graph(), InputSetsOf(data).at(0));
    for (const Cause& cause : earlier) {
      if (std::optional<Recognition> recognition = Recognize(cause, features, part, session))
        return join(cause) ? recognition : std::nullopt;
    }
  } catch (const Session::Cancelled&) {  // NOLINT(bugprone-empty-catch): triage says why it ends.
  }
  return std::nullopt;
}

Triage Causes::TriageOneCause(TriageRequest part, const Failure& failure, Session& session,
                              Filing& filing) {
  part.seeks_earlier_wrong_shape = setup_.seeks_earlier_wrong_shapes;
  // The cause is named as soon as that is possible, since only the example is reduced any further.
  std::optional<Cause> cause;
  part.wants_more = [&](const Triage& so_far) {
    cause = arithmetic_.Find(part.failure, session);
    if (!cause) cause = arithmetic_.Find(so_far.reduced, session);
    if (!cause) cause = CauseOfTriage(so_far);
    const std::lock_guard lock(mutex_);
    return IsBestExample(*cause, failure);
  };
  Triage triage = RunTriage(part, session);
  if (triage.earlier_wrong_shape) return triage;
  if (!cause || cause->arithmetic.empty()) cause = CauseOfTriage(triage);

  const std::lock_guard lock(mutex_);
  const std::string id = IdFor(*cause);
  const bool is_example = IsBestExample(*cause, failure);
  if (is_example && !occurrences_.contains(id))
    filing.news.push_back(DescribeTriage(triage, *cause, FolderOf(id)));
  File(*cause, failure, filing);
  if (is_example) {
    const Catalog& catalog = failure.catalog ? *failure.catalog : setup_.catalog;
    WriteTriage(setup_.out, StrCat(setup_.subfolder, "/", id, "/"), triage,
                {session.settings(), BackendIn(catalog, triage.failure.cell.mode),
                 occurrences_[id].count, occurrences_[id].cells(), causes_.at(id)});
  }
  return triage;
}

std::vector<std::string> Causes::Finish() {
  WriteOccurrences(setup_.out.path(), setup_.subfolder, occurrences_);
  std::vector<std::string> lines;
  for (const auto& [name, cells] : occurrences_)
    lines.push_back(StrCat(FolderOf(name), ": ", Counted(cells.count, "cell")));
  return lines;
}

}  // namespace assay
