#include "assay/workflows/request/earlier_run.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {
namespace {

// Release 1.0.0 named a command's files with their folders, and without the digest that follows
// them now.
bool HaveSameVersions(const RunRecord& earlier, const RunRecord& now, const Builds& builds) {
  if (!earlier.identity.contains("versions")) return false;
  const std::string& before = earlier.identity.at("versions");
  std::string versions = Printable(now.identity.at("versions"));
  if (versions == before) return true;
  if (earlier.identity.contains(StrCat(kBuildKey, "assay"))) return false;
  for (size_t at = versions.find(" (build "); at != std::string::npos;
       at = versions.find(" (build ", at))
    versions.erase(at, versions.find(')', at) + 1 - at);
  return versions == builds.WithoutFolders(before);
}

}  // namespace

EarlierRun::EarlierRun(const RunRecord& earlier, const RunRecord& now,
                       const std::vector<CaseSource>& cases, const Builds& builds,
                       bool rerun_failed)
    : earlier_(earlier),
      now_(now),
      builds_(builds),
      rerun_failed_(rerun_failed),
      plugins_changed_(builds.LastChangeByUser() > earlier.started ||
                       !HaveSameVersions(earlier, now, builds)) {
  RefuseDifferences();
  for (const CaseSource& source : cases) case_digests_.push_back(source.digest);
  std::ranges::sort(case_digests_);
}

void EarlierRun::RefuseDifferences() const {
  if (earlier_.identity.contains("fuzzed by") && !now_.identity.contains("fuzzed by"))
    throw InvalidInput("it is of `assay fuzz`");
  if (earlier_.identity.contains("fuzzed by") && !earlier_.identity.contains("graphs"))
    throw InvalidInput("release 1.0.0 did not record enough of a fuzzing run to resume it");
  Identity before = earlier_.identity;
  // Release 1.0.0 stored these with the folders of their files.
  for (const char* key : {"backends", "oracle"}) {
    if (before.contains(key) && before[key] != now_.identity.at(key))
      before[key] = builds_.WithoutFolders(before[key]);
  }
  Identity now = now_.identity;
  // It did not escape a comma in the name of a pass either.
  if (before["skipped passes"] == StrJoin(SplitList(now["skipped passes"]), ","))
    before["skipped passes"] = now["skipped passes"];
  // A run from before an option existed had that option's default.
  for (const CellOption& option : CellOptions()) {
    if (*option.identity_key != '\0') before.emplace(option.identity_key, option.default_text);
  }
  if (HaveSameVersions(earlier_, now_, builds_)) before["versions"] = now["versions"];
  for (auto [identity, record] : {std::pair(&before, &earlier_), std::pair(&now, &now_)}) {
    (*identity)["shard"] = StrCat(record->shard.index, "/", record->shard.count);
    std::erase_if(*identity, [](const auto& entry) { return entry.first.starts_with(kBuildKey); });
    if (!rerun_failed_) continue;
    // A fix changes these, and each result says which build and which contents it came from.
    identity->erase("versions");
    identity->erase("contents");
  }
  // The earlier run was killed before it knew its cases' contents. Each result still has its own.
  if (before["contents"].empty()) now["contents"].clear();
  const std::string difference = DifferenceBetween(now, before);

  if (const std::vector<std::string> changed = ChangedBuilds();
      !changed.empty() && !rerun_failed_) {
    throw InvalidInput(
        "its results came from another build of ", StrJoin(changed, ", "),
        difference.empty() ? "" : ", and " + difference,
        now_.identity.contains("fuzzed by") ? "" : "; --rerun-failed runs those cells again");
  }
  if (!difference.empty()) throw InvalidInput("the matrix has changed: ", difference);
  if (earlier_.selected != now_.selected && !now_.is_open_ended())
    throw InvalidInput("the matrix has changed: it has other cells");
}

std::vector<std::string> EarlierRun::ChangedBuilds() const {
  std::vector<std::string> names;
  for (const auto& [key, digest] : earlier_.identity) {
    if (!key.starts_with(kBuildKey)) continue;
    const auto found = now_.identity.find(key);
    // A component that only one of the runs has is a change of the matrix.
    if (found != now_.identity.end() && found->second != digest)
      names.push_back(key.substr(kBuildKey.size()));
  }
  return names;
}

bool EarlierRun::Keeps(const Result& result) {
  // Release 1.0.0 recorded no builds, so versions and the times of files are all there is to go by.
  const bool unrecorded = result.build.empty();
  if (unrecorded ? plugins_changed_ : !builds_.IsCurrent(result.build)) {
    ++dropped_for_build_;
    return false;
  }
  // It did not record whether a cell is open by nature either.
  if (unrecorded && result.status == Status::kInconclusive) return false;
  // A result says nothing about a case that has changed since.
  const auto digest = ParseNumber<uint64_t>(result.contents);
  if (!digest || !std::ranges::binary_search(case_digests_, *digest)) return false;
  // Such a cell would pass by itself, although nothing has been fixed.
  if (!result.after.empty()) return true;
  if (rerun_failed_ && (now_.policy.Fails(result) ||
                        earlier_.totals.without_verdict.contains(BackendLabel(result.cell.mode))))
    return false;
  kept_without_build_ += unrecorded;
  return true;
}

std::vector<std::string> EarlierRun::Notes() const {
  std::vector<std::string> notes;
  if (dropped_for_build_ > 0) {
    const std::vector<std::string> changed = ChangedBuilds();
    notes.push_back(StrCat("running ", Counted(dropped_for_build_, "cell"),
                           " again, whose results came from another build",
                           changed.empty() ? "" : " of ", StrJoin(changed, ", ")));
  }
  if (kept_without_build_ > 0) {
    notes.push_back(StrCat("an earlier release of Assay gave ",
                           Counted(kept_without_build_, "result"),
                           " that this run keeps; a new run would check those cells again"));
  }
  return notes;
}

}  // namespace assay
