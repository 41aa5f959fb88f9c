#include "assay/workflows/triage/triage.h"

#include <algorithm>
#include <utility>

#include "assay/base/process/interrupt.h"
#include "assay/base/str_cat.h"
#include "assay/workflows/triage/blame.h"
#include "assay/workflows/triage/steering.h"

namespace assay {
namespace {

// Blame that rests on chance would be worse than none.
bool Repeats(Inquiry& inquiry) {
  Triage& triage = inquiry.triage;
  if (triage.failure.status == Status::kTimeout) return true;
  Trial trial = inquiry.Try(inquiry.original, inquiry.mode.level,
                            {.timeout_seconds = inquiry.request.timeout_seconds, .observe = true});
  const Result again = trial.result;
  if (SymptomOf(again) == SymptomOf(triage.failure)) {
    triage.reduced.trial = std::move(trial);
    return true;
  }
  triage.notes.push_back(StrCat("It does not fail in the same way twice: the second try was '",
                                again.status, "'. So nothing is blamed or reduced."));
  return false;
}

void FindLevels(Inquiry& inquiry) {
  Triage& triage = inquiry.triage;
  for (const int level : inquiry.request.levels) {
    if (level != inquiry.mode.level && inquiry.Fails(inquiry.original, level))
      triage.fails_at.push_back(level);
  }
  std::ranges::sort(triage.fails_at);
}

void BlamePasses(Inquiry& inquiry) {
  Triage& triage = inquiry.triage;
  const std::vector<std::string> passes = inquiry.lab.Passes(inquiry.mode);
  const bool lowest_passes =
      !inquiry.request.levels.empty() && triage.fails_at[0] != inquiry.request.levels[0];
  std::vector<std::vector<std::string>> cures =
      FindCures(passes, lowest_passes, [&](const std::vector<std::string>& without) {
        return inquiry.Cures(inquiry.original, without);
      });
  if (!cures.empty()) {
    triage.blame = triage.cure = cures[0];
    triage.also_cured_by.assign(cures.begin() + 1, cures.end());
  } else if (lowest_passes) {
    triage.notes.push_back(
        StrCat("It fails only from level ", triage.fails_at[0], ", but ",
               passes.empty() ? "the backend lists no passes that can be skipped."
                              : "skipping the passes that the backend lists does not cure it."));
  }
  triage.blame_known = true;
  inquiry.Publish();
}

}  // namespace

Triage RunTriage(const TriageRequest& request, Lab& lab) {
  Inquiry inquiry(request, lab);
  inquiry.Publish();
  try {
    if (Repeats(inquiry)) {
      FindLevels(inquiry);
      BlamePasses(inquiry);
      ReduceFailure(inquiry);
    }
    inquiry.triage.finished = true;
  } catch (const Lab::Stopped&) {
    inquiry.triage.notes.emplace_back(
        InterruptSignal() != 0 ? "It was interrupted, so this is the best result so far."
                               : "The time budget ran out, so this is the best result so far.");
  }
  return inquiry.Finish();
}

// What surrounds a pass's pattern is by chance, while a kernel's bug is known by its operator.
const std::vector<std::string>& Culprits(const Triage& triage) {
  return triage.cure.empty() ? triage.reduced.trial.result.facts.operators : triage.cure;
}

std::string CauseKey(const Triage& triage) {
  return StrCat(BackendOf(triage.failure.cell.mode), " ", StrJoin(Culprits(triage), " "), " ",
                triage.failure.status == Status::kFail ? "fail" : SymptomOf(triage.failure));
}

}  // namespace assay
