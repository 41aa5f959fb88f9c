// Experiments on cases in memory, each on a worker that may die of it.
#ifndef ASSAY_ENGINE_WORKERS_LAB_H_
#define ASSAY_ENGINE_WORKERS_LAB_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/engine/options/job.h"
#include "assay/engine/steps/specimen.h"

namespace assay {

class WorkerProcess;

using SpecimenPtr = std::shared_ptr<const Specimen>;

struct TrialOptions {
  std::vector<std::string> skip_passes;
  // 0 for none.
  double timeout_seconds = 0;
  // Whether a specimen that ONNX's checker rejects is skipped.
  bool validate = false;
  // Whether to bring back the outputs.
  bool observe = false;
  // Whether to find out if a failure comes from an earlier trial that had this flag too.
  bool diagnose = false;
};

struct Trial {
  // kSkipped if the specimen is at fault, or if the oracle or a checker died of it.
  Result result;
  std::vector<Value> actual;
  std::vector<Value> expected;
};

// For one thread. It starts a worker when it needs one.
class Lab {
 public:
  // Thrown on an interrupt, and when the patience runs out.
  struct Stopped {};

  // `program` calls WorkerMain() when it is given kWorkerArgument.
  Lab(RunSettings settings, std::string program);
  ~Lab();

  // Asked now and then whether to go on. It may be null.
  void set_patience(std::function<bool()> patience) { patience_ = std::move(patience); }

  // These three throw Error if the worker refuses, or dies.
  // One for each data set, with the inputs that a run would fake for the cell.
  std::vector<SpecimenPtr> Fetch(const CaseSource& source, const Cell& cell);
  // By the settings' inventor. `base` may be null.
  SpecimenPtr Invent(uint64_t seed, const Specimen* base, double timeout_seconds);
  std::vector<std::string> Passes(const Mode& mode);

  // The outputs on a backend's lowest level, or on the oracle if it has no name. Nothing if that
  // fails.
  std::optional<std::vector<Value>> Evaluate(const Specimen& specimen, const ComponentSpec& backend,
                                             double timeout_seconds);

  // By ONNX's checker.
  bool IsValid(const Specimen& specimen);

  // Trials of one specimen in a row share the oracle's work.
  Trial Try(const SpecimenPtr& specimen, const std::string& case_name, const Mode& mode,
            const TrialOptions& options);

 private:
  // A loss of the worker becomes the result of the answer.
  Answer Ask(Errand errand);
  Answer AskOrThrow(Errand errand);

  const RunSettings settings_;
  const std::string program_;
  std::function<bool()> patience_;
  std::unique_ptr<WorkerProcess> worker_;
  // The one that the worker has.
  SpecimenPtr kept_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_LAB_H_
