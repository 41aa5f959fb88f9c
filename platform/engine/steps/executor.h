// The part of a cell that belongs to the backend under test: compiling, running and releasing.
#ifndef ASSAY_ENGINE_STEPS_EXECUTOR_H_
#define ASSAY_ENGINE_STEPS_EXECUTOR_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/cases/fed_input.h"
#include "assay/matrix/result.h"
#include "assay/plugin/backend.h"
#include "assay/plugin/components.h"

namespace assay {

struct ExecutionRequest {
  enum class Step {
    // Compiles `model` under the run's stubs, and runs it on each set of inputs.
    kCompileAndRun,
    // Runs the model that was kept, without stubs.
    kRunAgain,
    // Does as kCompileAndRun does, for a checker. A model that was kept stays so.
    kRunOtherModel,
    // Releases the model that was kept.
    kRelease
  };

  Step step = Step::kCompileAndRun;
  std::vector<std::vector<Value>> input_sets;
  // 0 means no limit.
  double timeout_seconds = 0;

  // Only the steps that compile use the other fields.
  std::optional<Model> model;
  ComponentSpec backend;
  // Without a level, the backend's lowest is used.
  std::optional<int> level;
  int threads = 1;
  std::vector<std::string> skip_passes;
  // If this is true, a model that ran stays compiled, and holds its device, until kRelease.
  bool keeps_model = false;
  // It is empty, or has a list for each set of inputs. The runs end early at an output that differs
  // in type or shape from the input that stands in for it.
  std::vector<std::vector<FedInput>> fed_sets;
};

// The backend wrote to this input.
struct ChangedInput {
  size_t set = 0;
  size_t index = 0;
  Value value;
};

struct Execution {
  // kPass means that the backend did as it was asked. Nothing has judged its outputs yet.
  Status status = Status::kPass;
  std::string message;
  // This is true if the process crashed because it exceeded the memory limit.
  bool over_memory = false;
  // If the backend compiled the model, any failure came with the inputs.
  bool compiled = false;
  // There is one for each set of inputs that ran.
  std::vector<std::vector<Value>> output_sets;
  std::vector<ChangedInput> changed_inputs;
  // Only the backend's first warnings and errors are kept.
  std::vector<LogRecord> log;
  Attachments attachments;
  // This is copied from BackendTraits.
  std::string arithmetic;
  // This is the backend's latest message under kUsedCodeSource.
  std::string used_code;
  // The backend took these custom operators from its host, and they state no reference.
  std::vector<std::string> operators_without_reference;
  // The device is absent if the backend got none.
  std::optional<Device> device;
  // `seconds` leaves out the time spent waiting for a device, or for the backend to start.
  double seconds = 0;
  double compile_seconds = 0;
  double run_seconds = 0;
  Timing timing;
};

class Executor {
 public:
  virtual ~Executor() = default;

  // Whatever the backend does, a crash or a hang included, is reported in the result.
  virtual Execution Execute(ExecutionRequest request) = 0;
  // Returns what the backend has printed since the latest kCompileAndRun began, if that is known.
  virtual std::string Output() { return ""; }
  // Returns false once its process has died.
  virtual bool IsAlive() const { return true; }
  // Lets its process begin to exit, so that several can do so at once.
  virtual void Dismiss() {}
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_EXECUTOR_H_
