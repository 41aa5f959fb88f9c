#include "assay/engine/steps/local_executor.h"

#include <algorithm>
#include <utility>

#include "assay/base/stopwatch.h"
#include "assay/engine/steps/evidence_recorder.h"
#include "assay/host/binding.h"

namespace assay {
namespace {

// Adds the time until the end of its scope, even if that comes by an exception.
class Timed {
 public:
  explicit Timed(double& total) : total_(total) {}
  ~Timed() { total_ += stopwatch_.seconds(); }

 private:
  double& total_;
  Stopwatch stopwatch_;
};

// Each stub of the run wraps the one before it.
class StubStack {
 public:
  explicit StubStack(Host& base) : base_(base) {}
  ~StubStack() {
    while (!stubs_.empty()) stubs_.pop_back();
  }

  void Push(const ComponentSpec& spec, Registry& registry) {
    try {
      stubs_.emplace_back(spec.name, registry.GetStub(spec.name)(top(), spec.options));
    } catch (const Error& error) {
      throw error.In("stub ", spec.name);
    }
  }

  Host& top() { return stubs_.empty() ? base_ : *stubs_.back().second; }

  void Finish(Attachments& attachments) {
    for (; !stubs_.empty(); stubs_.pop_back()) {
      try {
        attachments.merge(stubs_.back().second->Finish());
      } catch (const Error& error) {
        throw error.In("stub ", stubs_.back().first);
      }
    }
  }

 private:
  Host& base_;
  std::vector<std::pair<std::string, std::unique_ptr<Stub>>> stubs_;
};

size_t HashOf(const Tensor& tensor) {
  const std::hash<std::string_view> hash;
  if (tensor.dtype() != DType::kString)
    return hash({static_cast<const char*>(tensor.data()), tensor.byte_size()});
  size_t sum = 0;
  for (const std::string& text : tensor.elements<std::string>()) sum = sum * 31 + hash(text);
  return sum;
}

// A hash tells whether an input has changed. A copy would count toward the backend's memory.
size_t HashOf(const Value& value) {
  if (value.is_none()) return 0;
  if (value.is_tensor()) return HashOf(value.tensor());
  size_t sum = 0;
  for (const Tensor& item : value.sequence()) sum = sum * 31 + HashOf(item);
  return sum;
}

std::span<const FedInput> FedInputsOf(const ExecutionRequest& request, size_t set) {
  if (set == 0 || set >= request.fed_sets.size()) return {};
  return request.fed_sets[set];
}

// The backend gets copies, since it may update a cache in place. Returns false if an output would
// make the inputs invalid.
bool FeedInputs(ExecutionRequest& request, size_t set, const ValueSets& output_sets) {
  for (const auto& [input, output] : FedInputsOf(request, set)) {
    const std::vector<Value>& before = output_sets.at(set - 1);
    Value& value = request.input_sets[set].at(input);
    if (output >= before.size() || TypeOf(before[output]) != TypeOf(value)) return false;
    value = before[output].Clone();
  }
  return true;
}

void SetFailure(const Error& error, Execution& execution) {
  execution.status = error.kind() == ErrorKind::kCrashed ? Status::kCrash : Status::kError;
  execution.message = error.what();
}

}  // namespace

std::optional<Error> LocalExecutor::CallBackend(ExecutionRequest& request, Host& stubs,
                                                Execution& execution) {
  EvidenceRecorder host(&stubs);
  const ScopedHost binding(host);
  std::optional<Error> failure;
  try {
    context_.listener.OnPhase(Phase::kCompile);
    {
      const Timed timed(execution.compile_seconds);
      executable_ = target_->Compile(*request.model, host);
    }
    execution.compiled = true;
    for (size_t set = 0; set < request.input_sets.size(); ++set) {
      if (!FeedInputs(request, set, execution.output_sets)) break;
      const std::vector<Value>& inputs = request.input_sets[set];
      context_.listener.OnPhase(Phase::kPrepare);
      {
        const Timed timed(execution.compile_seconds);
        executable_->Prepare(inputs, host);
      }
      context_.listener.OnPhase(Phase::kRun);
      const Timed timed(execution.run_seconds);
      execution.output_sets.push_back(executable_->Run(inputs, host));
    }
  } catch (const Error& error) {
    failure = error;
    executable_.reset();
  }
  host.CopyTo(execution);
  return failure;
}

Timing LocalExecutor::TimeRepeats(const ValueSets& input_sets, double first_run_seconds) {
  const CellSpec& spec = context_.settings.spec;
  context_.listener.OnPhase(Phase::kRun);
  context_.listener.OnAllowance(first_run_seconds);
  std::vector<double> times;
  for (uint64_t round = 0; times.size() < spec.repeats; ++round) {
    const Stopwatch whole_round;
    double seconds = 0;
    for (const std::vector<Value>& inputs : input_sets) {
      executable_->Prepare(inputs, context_.host);
      const Timed timed(seconds);
      executable_->Run(inputs, context_.host);
    }
    if (round >= spec.warmups) times.push_back(seconds);
    // The cell's timeout has to hold only one round.
    context_.listener.OnAllowance(whole_round.seconds());
  }
  std::ranges::sort(times);
  return {static_cast<int>(times.size()), times.front(), times[times.size() / 2], times.back()};
}

void LocalExecutor::CompileAndRun(ExecutionRequest& request, Execution& execution) {
  std::vector<std::vector<size_t>> hashes;
  for (const std::vector<Value>& inputs : request.input_sets) {
    hashes.emplace_back();
    for (const Value& input : inputs) hashes.back().push_back(HashOf(input));
  }

  context_.listener.OnPhase(Phase::kCompile);
  if (!target_ || request.step == ExecutionRequest::Step::kCompileAndRun)
    target_.emplace(request.backend, request.level, context_, request.skip_passes);
  target_->options.threads = request.threads;
  execution.device = target_->held.device;
  execution.arithmetic = target_->traits.arithmetic;
  context_.listener.OnDevice(*execution.device);
  StubStack stubs(context_.host);
  for (const ComponentSpec& stub : context_.settings.spec.stubs)
    stubs.Push(stub, context_.registry);
  const std::optional<Error> failure = CallBackend(request, stubs.top(), execution);
  stubs.Finish(execution.attachments);
  if (!failure) {
    for (size_t set = 0; set < execution.output_sets.size(); ++set) {
      for (const auto& [input, output] : FedInputsOf(request, set))
        hashes[set][input] = HashOf(execution.output_sets[set - 1][output]);
      const std::vector<Value>& inputs = request.input_sets[set];
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (HashOf(inputs[i]) != hashes[set][i])
          execution.changed_inputs.push_back({set, i, inputs[i]});
      }
    }
    if (context_.settings.spec.repeats > 0 &&
        request.step == ExecutionRequest::Step::kCompileAndRun &&
        execution.output_sets.size() == request.input_sets.size())
      execution.timing = TimeRepeats(request.input_sets, execution.run_seconds);
    return;
  }

  SetFailure(*failure, execution);
  if (execution.status == Status::kCrash) context_.devices.Forget(request.backend);
  if (failure->kind() != ErrorKind::kUnsupported ||
      request.step == ExecutionRequest::Step::kRunOtherModel)
    return;
  // An optimisation that makes a supported graph unsupported is a bug.
  const int lowest = target_->traits.lowest_level();
  const int level = std::exchange(target_->options.level, lowest);
  Execution unused;
  const std::optional<Error> refusal =
      level == lowest ? failure : CallBackend(request, context_.host, unused);
  if (refusal && refusal->kind() == ErrorKind::kUnsupported) {
    execution.status = Status::kUnsupported;
  } else {
    execution.message =
        StrCat("refused at level ", level, " but not at level ", lowest, ": ", failure->what());
  }
}

void LocalExecutor::Release() {
  context_.listener.OnPhase(Phase::kRelease);
  executable_.reset();
  target_.reset();
}

Execution LocalExecutor::Execute(ExecutionRequest request) {
  using Step = ExecutionRequest::Step;
  const Stopwatch stopwatch;
  const double waited = context_.devices.seconds_waited();
  const ScopedHost binding(context_.host);
  context_.listener.OnTimeout(request.timeout_seconds);
  Execution execution;
  const bool is_other = request.step == Step::kRunOtherModel;
  std::unique_ptr<Executable> kept = is_other ? std::move(executable_) : nullptr;
  try {
    if (request.step == Step::kCompileAndRun || is_other) CompileAndRun(request, execution);
    if (request.step == Step::kRunAgain) {
      if (!executable_) throw InternalError("the model has been released");
      context_.listener.OnPhase(Phase::kRun);
      execution.output_sets.push_back(executable_->Run(request.input_sets.at(0), context_.host));
    }
  } catch (const std::exception&) {
    SetFailure(CurrentError(), execution);
  }
  if (is_other) executable_ = std::move(kept);
  const bool keeps = is_other ? executable_ != nullptr
                              : request.step == Step::kRunAgain ||
                                    (request.keeps_model && execution.status == Status::kPass);
  if (!keeps) Release();
  execution.seconds = stopwatch.seconds() - (context_.devices.seconds_waited() - waited);
  return execution;
}

}  // namespace assay
