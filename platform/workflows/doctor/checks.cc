// These are the checks of one component.
#include "assay/workflows/doctor/checks.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <latch>
#include <set>
#include <thread>
#include <utility>

#include "assay/lease/lease.h"
#include "assay/plugin/arithmetic.h"
#include "assay/plugin/loader.h"
#include "assay/workflows/doctor/call_sequence.h"
#include "assay/workflows/doctor/samples.h"

namespace assay::doctor {
namespace {

// This host counts the calls that it gets.
class CountingHost : public Host {
 public:
  void BeginRange(std::string_view /*name*/) override { ++open_ranges; }
  void EndRange() override { --open_ranges; }
  bool WantsSnapshot(std::string_view /*phase*/) override { return wants_snapshots; }
  void Snapshot(std::string_view /*phase*/, const Graph& /*graph*/) override { ++snapshots; }
  void Expose(std::string_view /*name*/, const Value& /*value*/) override { ++exposed; }
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override {
    return every_operator || !operators ? every_operator : operators->FindOperator(name);
  }

  bool wants_snapshots = false;
  std::shared_ptr<const Operator> every_operator;
  const Registry* operators = nullptr;
  std::atomic<int> open_ranges = 0;
  std::atomic<int> snapshots = 0;
  std::atomic<int> exposed = 0;
};

const AssayComponent& ComponentOf(const CheckRequest& request) {
  const AssayPlugin* plugin = OpenPlugin(request.plugin);
  const AssayComponent& component = *plugin->components[request.component];
  PluginFloatMode::Of(plugin).AddComponent(component);
  return component;
}

Options OptionsFor(const CheckRequest& request) {
  const AssayComponent& component = ComponentOf(request);
  const Options all = OptionsOf(request);
  Options own;
  for (const AssayOptionInfo& option : std::span(component.options, component.num_options)) {
    if (all.Has(option.name)) own.values[option.name] = all.values.at(option.name);
  }
  return own;
}

// Holds a component with the options, the evaluator and the device that its calls need.
class ComponentUnderTest {
 public:
  explicit ComponentUnderTest(const CheckRequest& request)
      : request_(request),
        component_(ComponentOf(request)),
        options_(OptionsFor(request)),
        evaluator_("evaluator",
                   std::make_shared<const Operator>(
                       Operator{.kernel = std::bind_front(&ComponentUnderTest::Evaluate, this)})) {
    own_.Load(request_.plugin);
    if (!is(ASSAY_BACKEND)) return;
    const std::shared_ptr<Backend> backend = own_.GetBackend(component_.name);
    traits_ = backend->Traits(options_);
    lease_.emplace(LeaseRequest{
        .backend = component_.name, .devices = backend->Devices(options_), .before_waiting = [] {
          throw Unavailable("its devices are busy");
        }});
  }

  bool is(int32_t kind) const { return component_.kind == kind; }
  const char* name() const { return component_.name; }
  const BackendTraits& traits() const { return traits_; }

  // The sequence has a round for each seed.
  CallSequence SequenceFor(const Sample& sample, const std::vector<uint64_t>& seeds = {1}) const {
    CallSequence sequence{.description = sample.description,
                          .model = sample.model,
                          .level = traits_.highest_level(),
                          .device = lease_ ? lease_->device() : 0,
                          .evaluator = &evaluator_.component()};
    for (const uint64_t seed : seeds) sequence.rounds.push_back({seed, sample.Inputs(seed)});
    return sequence;
  }

  std::vector<RoundResult> Try(const CallSequence& sequence, Host& host,
                               Watch watch = Watch::kErrors) const {
    AbiCaller caller(component_, options_, host, watch);
    std::vector<RoundResult> results = RunSequence(sequence, caller);
    caller.CheckAllReleased();
    return results;
  }
  std::vector<RoundResult> Try(const CallSequence& sequence, Watch watch = Watch::kErrors) const {
    Host default_host;
    return Try(sequence, default_host, watch);
  }

  // Returns the samples that the component accepts. Throws if there are none.
  std::vector<Sample> AcceptedSamples() const {
    std::vector<Sample> accepted;
    std::string reason;
    for (const Sample& sample : Candidates()) {
      const std::optional<Error> refusal = Try(SequenceFor(sample))[0].refusal;
      if (!refusal) accepted.push_back(sample);
      if (refusal && reason.empty())
        reason = StrCat(" (", sample.description, ": ", refusal->what(), ")");
      // An operator's nodes may be guesses.
      if (refusal && !is(ASSAY_OPERATOR) && refusal->kind() >= ErrorKind::kBackendFailure)
        throw refusal->In("it failed on ", sample.description);
    }
    if (!accepted.empty()) return accepted;
    throw Unavailable("it took none of the models", reason,
                      "; give it one with --sample, or options with --options");
  }

 private:
  std::vector<Sample> Candidates() const {
    if (request_.sample.empty()) {
      if (!is(ASSAY_OPERATOR)) return CommonSamples();
      return {SampleOfNode(name(), 1), SampleOfNode(name(), 2), SampleOfNode(name(), 3)};
    }
    const std::vector<Sample> samples = SamplesOfCases(request_.sample);
    CountingHost host;
    host.operators = &own_;
    return is(ASSAY_OPERATOR) ? NodesIn(samples, name(), host) : samples;
  }

  std::vector<Value> Evaluate(const Graph& graph, std::span<const Value> inputs, Host& /*host*/) {
    std::call_once(once_, [&] { built_in_.LoadFolder(request_.built_in_folder); });
    Host default_host;
    return built_in_.GetBackend("reference")
        ->Compile(graph, {}, default_host)
        ->Run(inputs, default_host);
  }

  const CheckRequest& request_;
  const AssayComponent& component_;
  Options options_;
  OperatorTable evaluator_;
  // These are two registries, because their names may clash.
  Registry own_;
  Registry built_in_;
  std::once_flag once_;
  BackendTraits traits_;
  std::optional<DeviceLease> lease_;
};

// No backend has an operator of this name.
constexpr char kUnknownOperator[] = "UnheardOf";

Sample UnknownOperator() {
  Sample sample = SampleOfNode(StrCat("assay.doctor::", kUnknownOperator), 1);
  Graph graph = sample.model.graph();
  graph.types["y"] = graph.types["x0"];
  return {"a model with an unknown operator", graph};
}

void CheckDevices(const AssayBackend& table, AbiCaller& caller) {
  if (table.list_devices == nullptr) return;
  const std::vector<Device> devices = caller.Invoke("list_devices", table.list_devices).devices;
  if (devices.empty()) throw Unavailable("it has no device");
  std::set<std::string> names = {""};
  for (const Device& device : devices) {
    if (!names.insert(device.name).second) caller.Fail("a device has no name of its own");
    if (device.capacity < 0) caller.Fail(StrCat(device.name, " has a negative capacity"));
  }
}

uint64_t CheckTraits(const AssayBackend& table, AbiCaller& caller) {
  if (table.describe == nullptr) return 0;
  AssayBackendTraits traits[2] = {{sizeof(AssayBackendTraits)}, {sizeof(AssayBackendTraits)}};
  CallOutputs outputs[2];
  for (const int i : {0, 1}) {
    outputs[i] = caller.Invoke(
        "describe", [&](const AssayCall* call) { return table.describe(call, &traits[i]); });
  }
  if (traits[0].levels != traits[1].levels || traits[0].features != traits[1].features ||
      outputs[0].texts != outputs[1].texts) {
    caller.Fail("it answered otherwise the second time");
  }
  uint64_t unknown = traits[0].features;
  for (const auto& [bit, feature] : kFeatureBits) unknown &= ~bit;
  if (unknown != 0)
    caller.Fail(StrCat("it has the feature bits ", unknown, ", which mean nothing"));
  try {
    for (const auto& [key, text] : outputs[0].texts) {
      if (key == "arithmetic") ParseArithmetic(text);
    }
  } catch (const Error& error) {
    caller.Fail(error.what());
  }
  return traits[0].levels;
}

std::string CheckDescription(const CheckRequest& request) {
  Host default_host;
  AbiCaller caller(ComponentOf(request), OptionsFor(request), default_host);
  const auto table = caller.table<AssayBackend>();
  try {
    const uint64_t levels = CheckTraits(table, caller);
    CheckDevices(table, caller);
    for (int level = 0; table.list_passes && level < kLevelBits; ++level) {
      if (((levels >> level) & 1) == 0) continue;
      caller.Invoke("list_passes",
                    [&](const AssayCall* call) { return table.list_passes(call, level); });
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidInput) throw;
    throw Unavailable(error.what(), "; give it options with --options");
  }
  return "";
}

std::string CheckValidInput(const CheckRequest& request) {
  const ComponentUnderTest component(request);
  CallSequence sequence = component.SequenceFor(component.AcceptedSamples().front());
  for (const int level : component.traits().levels) {
    sequence.level = level;
    if (const std::optional<Error> refusal = component.Try(sequence)[0].refusal) {
      throw BackendFailure("it lists level ", level, ", but refused ", sequence.description,
                           " there: ", refusal->what());
    }
  }
  return "";
}

std::string WatchAll(const CheckRequest& request, Watch watch) {
  const ComponentUnderTest component(request);
  std::vector<Sample> samples = component.AcceptedSamples();
  // A refusal must let go of its arguments too.
  if (!component.is(ASSAY_OPERATOR)) samples.push_back(UnknownOperator());
  for (const Sample& sample : samples) component.Try(component.SequenceFor(sample, {1, 2}), watch);
  return "";
}

std::string CheckOwnership(const CheckRequest& request) {
  return WatchAll(request, Watch::kOwnership);
}
std::string CheckLending(const CheckRequest& request) { return WatchAll(request, Watch::kLending); }

std::string CheckRepeatedUse(const CheckRequest& request) {
  const ComponentUnderTest component(request);
  const std::vector<Sample> samples = component.AcceptedSamples();
  for (size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    const std::vector<RoundResult> results =
        component.Try(component.SequenceFor(sample, {1, 2, 1}));
    // The last round's inputs are a checker's, so they stay.
    CallSequence again = component.SequenceFor(sample, {2, 1});
    if (results[0] != results[2] || results[1] != component.Try(again)[0]) {
      throw BackendFailure("given ", sample.description,
                           ", what it returns depends on the calls that came before");
    }
    const Sample& other = samples[(i + 1) % samples.size()];
    again.once_compiled = [&] { component.Try(component.SequenceFor(other)); };
    if (component.is(ASSAY_BACKEND) && results[1] != component.Try(again)[0]) {
      throw BackendFailure("given ", sample.description,
                           ", it answers otherwise once it has compiled ", other.description);
    }
  }
  return "";
}

std::string CheckDeterminism(const CheckRequest& request) {
  const ComponentUnderTest component(request);
  std::string digests;
  for (const Sample& sample : component.AcceptedSamples())
    digests += StrCat(component.Try(component.SequenceFor(sample))[0].digest, " ");
  return digests;
}

std::string CheckThreads(const CheckRequest& request) {
  constexpr int kThreads = 4;
  const ComponentUnderTest component(request);
  const Sample sample = component.AcceptedSamples().front();
  std::vector<CallSequence> sequences;
  std::vector<std::vector<RoundResult>> alone;
  // No two threads have the same inputs, or one could take another's results unnoticed.
  for (uint64_t seed = 1; sequences.size() < kThreads; seed += 4) {
    sequences.push_back(component.SequenceFor(sample, {seed, seed + 1, seed + 2, seed + 3}));
    alone.push_back(component.Try(sequences.back()));
  }
  // Otherwise this would repeat what "repeated use" says.
  if (component.Try(sequences[0]) != alone[0])
    throw Unavailable("it is not repeatable on one thread");
  std::vector<std::vector<RoundResult>> together(kThreads);
  {
    std::latch start(kThreads);
    std::vector<std::jthread> threads;
    for (int i = 0; i < kThreads; ++i) {
      threads.emplace_back([&, i] {
        start.arrive_and_wait();
        together[i] = component.Try(sequences[i], Watch::kSharing);
      });
    }
  }
  if (together == alone) return "";
  throw BackendFailure("given ", sample.description, ", it answers otherwise on several threads");
}

std::string CheckInvalidInput(const CheckRequest& request) {
  const ComponentUnderTest component(request);
  const CallSequence valid = component.SequenceFor(component.AcceptedSamples().front());
  const Round& good = valid.rounds[0];

  CallSequence garbled = valid;
  garbled.description = "bytes that are no model";
  garbled.model = Model::FromBytes("\x3a\xff\xff\x7f is no model");
  garbled.rounds[0].valid = false;
  if (!component.Try(garbled)[0].refusal && component.is(ASSAY_BACKEND))
    throw BackendFailure("it compiled and ran ", garbled.description);

  CallSequence wrong = valid;
  wrong.description = "the wrong number or type of values for " + valid.description;
  const Value text = Tensor::FromStrings({1}, {"text"});
  wrong.rounds = {good,
                  {1, std::vector(good.inputs.empty() ? 1 : 0, text), false},
                  {1, std::vector(good.inputs.size(), text), false},
                  {1, std::vector(good.inputs.size(), Value()), false},
                  good};
  const std::vector<RoundResult> results = component.Try(wrong);
  if (!results[1].refusal && component.is(ASSAY_BACKEND))
    throw BackendFailure("it ran ", valid.description, " with the wrong number of inputs");
  if (const std::optional<Error>& refusal = results.back().refusal)
    throw BackendFailure("after wrong inputs, it refused the right ones: ", refusal->what());
  return "";
}

// Tries nodes that a model may hold, though they make no sense for the operator.
void TryOddNodes(const ComponentUnderTest& component) {
  const Sample sample = component.AcceptedSamples().front();
  CallSequence sequence = component.SequenceFor(sample);
  sequence.rounds[0].valid = false;
  Graph graph = sample.model.graph();
  const auto attempt = [&](const char* description) {
    sequence.description = description;
    sequence.model = graph;
    component.Try(sequence);
  };
  graph.types.clear();
  attempt("a node whose types are unknown");
  graph.nodes[0].attributes.clear();
  attempt("a node without attributes");
  graph.inputs = graph.nodes[0].inputs = {};
  sequence.rounds[0].inputs.clear();
  attempt("a node without inputs");
}

std::string CheckUnsupportedInput(const CheckRequest& request) {
  const ComponentUnderTest component(request);
  if (component.is(ASSAY_OPERATOR)) {
    TryOddNodes(component);
    return "";
  }
  const auto refusal_of = [&](const Sample& sample) {
    const std::optional<Error> refusal = component.Try(component.SequenceFor(sample))[0].refusal;
    if (!refusal || refusal->kind() == ErrorKind::kUnsupported) return refusal;
    throw BackendFailure("it refused ", sample.description, " with status ",
                         static_cast<int>(refusal->kind()),
                         ", and not ASSAY_UNSUPPORTED: ", refusal->what());
  };
  for (const Sample& sample : UnusualSamples()) refusal_of(sample);
  const std::optional<Error> refusal = refusal_of(UnknownOperator());
  if (!component.is(ASSAY_BACKEND)) return "";
  if (!refusal) throw BackendFailure("it ran a model with an operator that does not exist");
  if (std::string_view(refusal->what()).find(kUnknownOperator) == std::string_view::npos)
    throw BackendFailure("it does not name the operator that it lacks: ", refusal->what());
  return "";
}

std::string CheckUseOfHost(const CheckRequest& request) {
  const ComponentUnderTest component(request);
  const BackendTraits& traits = component.traits();
  CallSequence sequence = component.SequenceFor(component.AcceptedSamples().front());
  sequence.expose_values = traits.exposes_values;
  CountingHost host;
  host.wants_snapshots = true;
  component.Try(sequence, host);
  if (!component.is(ASSAY_OPERATOR)) component.Try(component.SequenceFor(UnknownOperator()), host);
  if (host.open_ranges != 0) throw BackendFailure("its begin_range and end_range do not pair up");
  if (traits.snapshots && host.snapshots == 0)
    throw BackendFailure("it has ASSAY_FEATURE_SNAPSHOTS, but gave no snapshot");
  if (traits.exposes_values && host.exposed == 0)
    throw BackendFailure("it has ASSAY_FEATURE_EXPOSES_VALUES, but exposed no value");
  if (!traits.host_operators) return "";

  std::atomic<bool> called = false;
  const auto kernel = [&](const Graph&, std::span<const Value>, Host&) -> std::vector<Value> {
    called = true;
    throw Unavailable("the doctor's kernel computes nothing");
  };
  host.every_operator = std::make_shared<const Operator>(Operator{.kernel = kernel});
  component.Try(sequence, host);
  if (called) return "";
  throw BackendFailure("it has ASSAY_FEATURE_HOST_OPERATORS, but did not call the host's kernel");
}

std::string CheckFloatModeAfterCalls(const CheckRequest& request) {
  const ComponentUnderTest component(request);
  const PluginFloatMode& mode = *PluginFloatMode::Of(ComponentOf(request));
  const auto attempt = [&](const CallSequence& sequence) {
    component.Try(sequence);
    RequireSameFloatMode("a call", mode.after_loading(), mode.latest());
  };
  for (const Sample& sample : component.AcceptedSamples()) {
    CallSequence sequence = component.SequenceFor(sample);
    attempt(sequence);
    for (const int level : component.traits().levels) {
      if (std::exchange(sequence.level, level) != level) attempt(sequence);
    }
  }
  return "";
}

}  // namespace

std::span<const Check> ComponentChecks() {
  static constexpr Check kChecks[] = {
      {"description", CheckDescription, true, ComponentKind::kBackend},
      {"valid input", CheckValidInput, true},
      {"invalid input", CheckInvalidInput},
      {"unsupported input", CheckUnsupportedInput},
      {"ownership", CheckOwnership},
      {"lent tensors", CheckLending},
      {"repeated use", CheckRepeatedUse},
      {"determinism", CheckDeterminism, false, ComponentKind::kFaker, true},
      {"threads", CheckThreads},
      {"use of the host", CheckUseOfHost},
      {"floating-point mode", CheckFloatModeAfterCalls}};
  return kChecks;
}

}  // namespace assay::doctor
