#include "assay/workflows/triage/inquiry.h"

#include <algorithm>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/results/cause/cause.h"

namespace assay {

std::string SymptomOf(const Result& result) {
  if (result.status == Status::kTimeout) return ToString(result.status);
  const std::string cause = GeneralCause(CauseOf(result));
  return StrCat(result.status, " ",
                result.status == Status::kFail ? cause.substr(0, cause.find(':')) : cause);
}

Inquiry::Inquiry(const TriageRequest& asked, Lab& own_lab)
    : request(asked),
      lab(own_lab),
      original(asked.failure.specimen),
      mode(asked.failure.trial.result.cell.mode),
      triage{.failure = asked.failure.trial.result,
             .fails_at = {mode.level},
             .nodes_before = original->model.graph().nodes.size(),
             .reduced = asked.failure} {
  Pace(triage.failure);
  lab.set_patience([this] {
    return request.budget_seconds == 0 || stopwatch_.seconds() < request.budget_seconds;
  });
}

// A candidate that hangs must not take the whole budget, and a hang is known by outlasting by far
// whatever has ended.
double Inquiry::Timeout() const {
  constexpr double kLeastSeconds = 2;
  constexpr double kMargin = 10;
  const double enough = std::max(kLeastSeconds, kMargin * slowest_);
  return request.timeout_seconds > 0 ? std::min(request.timeout_seconds, enough) : enough;
}

void Inquiry::Pace(const Result& result) {
  if (result.status != Status::kTimeout) slowest_ = std::max(slowest_, result.seconds);
}

Trial Inquiry::Try(const SpecimenPtr& specimen, int level, TrialOptions options) {
  if (options.timeout_seconds == 0) options.timeout_seconds = Timeout();
  Trial trial =
      lab.Try(specimen, triage.failure.case_name, {mode.backend, level, mode.axes}, options);
  ++triage.trials;
  Pace(trial.result);
  return trial;
}

bool Inquiry::Fails(const SpecimenPtr& specimen, int level, std::vector<std::string> without) {
  return Try(specimen, level, {std::move(without)}).result.status == triage.failure.status;
}

// An error, a crash or a hang is cured by running to the end, whatever the checkers then say.
bool Inquiry::Cures(const SpecimenPtr& specimen, std::vector<std::string> without) {
  const Status status = Try(specimen, mode.level, {std::move(without)}).result.status;
  if (triage.failure.status == Status::kFail) return status == Status::kPass;
  return status == Status::kPass || status == Status::kInconclusive || status == Status::kFail;
}

void Inquiry::Publish() {
  triage.seconds = stopwatch_.seconds();
  if (request.on_progress) request.on_progress(triage);
}

Triage Inquiry::Finish() {
  triage.seconds = stopwatch_.seconds();
  return std::move(triage);
}

}  // namespace assay
