#include "assay/engine/workers/lab.h"

#include <utility>

#include "assay/base/error.h"
#include "assay/base/process/interrupt.h"
#include "assay/engine/workers/worker_process.h"

namespace assay {

Lab::Lab(RunSettings settings, std::string program)
    : settings_(std::move(settings)), program_(std::move(program)) {}

Lab::~Lab() = default;

Answer Lab::Ask(Errand errand) {
  const auto goes_on = [&] { return InterruptSignal() == 0 && (!patience_ || patience_()); };
  if (!goes_on()) throw Stopped();
  if (!worker_) worker_ = std::make_unique<WorkerProcess>(program_, settings_);
  const bool replaces = errand.task == Errand::Task::kTry || errand.task == Errand::Task::kInvent;
  if (replaces) kept_.reset();
  Answer lost{{errand.cell, errand.source.name}};
  const double timeout = errand.timeout_seconds;
  worker_->Send(std::move(errand), timeout);
  auto reply = worker_->Receive([&](const Progress::Snapshot&) { return goes_on(); });
  Message* message = std::get_if<Message>(&reply);
  if (auto* answer = std::get_if<Answer>(message)) return std::move(*answer);
  if (const auto* refusal = std::get_if<Refusal>(message))
    throw Error(refusal->kind, refusal->reason);
  const Loss loss = message ? worker_->Abandon(Loss::kDied, "answered out of turn")
                            : std::get<Loss>(std::move(reply));
  worker_.reset();
  kept_.reset();
  if (loss.cause == Loss::kStopped) throw Stopped();
  DescribeLoss(loss, lost.result);
  if (loss.progress.phase != Phase::kPasses) lost.result.status = Status::kSkipped;
  return lost;
}

Answer Lab::AskOrThrow(Errand errand) {
  Answer answer = Ask(std::move(errand));
  if (!worker_) throw Unavailable(answer.result.message);
  return answer;
}

std::vector<SpecimenPtr> Lab::Fetch(const CaseSource& source, const Cell& cell) {
  std::vector<SpecimenPtr> specimens;
  for (PackedSpecimen& packed :
       AskOrThrow({Errand::Task::kFetch, {}, source, cell, 0, kDefaultTimeoutSeconds}).specimens)
    specimens.push_back(std::make_shared<const Specimen>(Unpack(std::move(packed))));
  return specimens;
}

SpecimenPtr Lab::Invent(uint64_t seed, const Specimen* base, double timeout_seconds) {
  Answer answer = AskOrThrow({.task = Errand::Task::kInvent,
                              .specimen = base ? Pack(*base) : PackedSpecimen(),
                              .seed = seed,
                              .timeout_seconds = timeout_seconds});
  return kept_ = std::make_shared<const Specimen>(Unpack(std::move(answer.specimens.at(0))));
}

std::vector<std::string> Lab::Passes(const Mode& mode) {
  return AskOrThrow({Errand::Task::kListPasses, {}, {}, {"", mode}, 0, kDefaultTimeoutSeconds})
      .passes;
}

std::optional<std::vector<Value>> Lab::Evaluate(const Specimen& specimen,
                                                const ComponentSpec& backend,
                                                double timeout_seconds) {
  try {
    return Unpack(
        AskOrThrow(
            {Errand::Task::kEvaluate, Pack(specimen), {}, {"", {backend}}, 0, timeout_seconds})
            .actual);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool Lab::IsValid(const Specimen& specimen) {
  try {
    AskOrThrow({Errand::Task::kValidate,
                Pack(Specimen{specimen.model}),
                {},
                {},
                0,
                kDefaultTimeoutSeconds});
    return true;
  } catch (const Error&) {
    return false;
  }
}

Trial Lab::Try(const SpecimenPtr& specimen, const std::string& case_name, const Mode& mode,
               const TrialOptions& options) {
  Errand errand{.specimen = specimen == kept_ ? PackedSpecimen() : Pack(*specimen),
                .source = {case_name, case_name},
                .cell = {CellName(case_name, mode), mode},
                .timeout_seconds = options.timeout_seconds,
                .skip_passes = options.skip_passes,
                .validate = options.validate,
                .observe = options.observe,
                .diagnose = options.diagnose};
  Answer answer = Ask(std::move(errand));
  if (worker_) {
    kept_ = specimen;
  } else {
    answer.result.facts = FactsOf(specimen->model.graph());
  }
  return {std::move(answer.result), Unpack(answer.actual), Unpack(answer.expected)};
}

}  // namespace assay
