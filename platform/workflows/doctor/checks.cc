// The checks of one component.
#include "assay/workflows/doctor/checks.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <latch>
#include <set>
#include <thread>
#include <utility>

#include "assay/device/lease.h"
#include "assay/plugin/arithmetic.h"
#include "assay/plugin/loader.h"
#include "assay/workflows/doctor/exercise.h"
#include "assay/workflows/doctor/samples.h"

namespace assay::doctor {
namespace {

// A host that counts what it is told.
class Witness : public Host {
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

const AssayComponent& ComponentOf(const Patient& patient) {
  const AssayPlugin* plugin = OpenPlugin(patient.examination.plugin);
  const AssayComponent& component = *plugin->components[patient.component];
  PluginFloatMode::Of(plugin).AddComponent(component);
  return component;
}

Options OptionsFor(const Patient& patient) {
  const AssayComponent& component = ComponentOf(patient);
  const Options all = OptionsOf(patient.examination);
  Options own;
  for (const AssayOptionInfo& option : std::span(component.options, component.num_options)) {
    if (all.Has(option.name)) own.values[option.name] = all.values.at(option.name);
  }
  return own;
}

// A component, with what it takes to exercise it.
class Subject {
 public:
  explicit Subject(const Patient& patient)
      : examination_(patient.examination),
        component_(ComponentOf(patient)),
        options_(OptionsFor(patient)),
        evaluator_("evaluator", std::make_shared<const Operator>(Operator{
                                    .kernel = std::bind_front(&Subject::Evaluate, this)})) {
    own_.Load(examination_.plugin);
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

  // With a round for each seed.
  Exercise ExerciseOf(const Sample& sample, const std::vector<uint64_t>& seeds = {1}) const {
    Exercise exercise{.occasion = sample.occasion,
                      .model = sample.model,
                      .level = traits_.highest_level(),
                      .device = lease_ ? lease_->device() : 0,
                      .evaluator = &evaluator_.component()};
    for (const uint64_t seed : seeds) exercise.rounds.push_back({seed, sample.Inputs(seed)});
    return exercise;
  }

  std::vector<RoundResult> Try(const Exercise& exercise, Host& host,
                               Watch watch = Watch::kErrors) const {
    Probe probe(component_, options_, host, watch);
    std::vector<RoundResult> results = Perform(exercise, probe);
    probe.Audit();
    return results;
  }
  std::vector<RoundResult> Try(const Exercise& exercise, Watch watch = Watch::kErrors) const {
    Host nobody;
    return Try(exercise, nobody, watch);
  }

  // Those that it does not refuse. There is at least one.
  std::vector<Sample> AcceptedSamples() const {
    std::vector<Sample> accepted;
    std::string reason;
    for (const Sample& sample : Candidates()) {
      const std::optional<Error> refusal = Try(ExerciseOf(sample))[0].refusal;
      if (!refusal) accepted.push_back(sample);
      if (refusal && reason.empty())
        reason = StrCat(" (", sample.occasion, ": ", refusal->what(), ")");
      // An operator's nodes may be guesses.
      if (refusal && !is(ASSAY_OPERATOR) && refusal->kind() >= ErrorKind::kBackendFailure)
        throw refusal->In("it failed on ", sample.occasion);
    }
    if (!accepted.empty()) return accepted;
    throw Unavailable("it took none of the models", reason,
                      "; give it one with --sample, or options with --options");
  }

 private:
  std::vector<Sample> Candidates() const {
    if (examination_.sample.empty()) {
      if (!is(ASSAY_OPERATOR)) return CommonSamples();
      return {SampleOfNode(name(), 1), SampleOfNode(name(), 2), SampleOfNode(name(), 3)};
    }
    const std::vector<Sample> samples = SamplesOfCases(examination_.sample);
    Witness host;
    host.operators = &own_;
    return is(ASSAY_OPERATOR) ? NodesIn(samples, name(), host) : samples;
  }

  std::vector<Value> Evaluate(const Graph& graph, std::span<const Value> inputs, Host& /*host*/) {
    std::call_once(once_, [&] { built_in_.LoadFolder(examination_.built_in_folder); });
    Host nobody;
    return built_in_.GetBackend("reference")->Compile(graph, {}, nobody)->Run(inputs, nobody);
  }

  const Examination& examination_;
  const AssayComponent& component_;
  Options options_;
  OperatorTable evaluator_;
  // Apart, since their names may clash.
  Registry own_;
  Registry built_in_;
  std::once_flag once_;
  BackendTraits traits_;
  std::optional<DeviceLease> lease_;
};

// Of an operator that nobody has.
constexpr char kUnheardOf[] = "UnheardOf";

Sample UnknownOperator() {
  Sample sample = SampleOfNode(StrCat("assay.doctor::", kUnheardOf), 1);
  Graph graph = sample.model.graph();
  graph.types["y"] = graph.types["x0"];
  return {"a model with an unknown operator", graph};
}

void CheckDevices(const AssayBackend& table, Probe& probe) {
  if (table.list_devices == nullptr) return;
  const std::vector<Device> devices = probe.Ask("list_devices", table.list_devices).devices;
  if (devices.empty()) throw Unavailable("it has no device");
  std::set<std::string> names = {""};
  for (const Device& device : devices) {
    if (!names.insert(device.name).second) probe.Fail("a device has no name of its own");
    if (device.capacity < 0) probe.Fail(StrCat(device.name, " has a negative capacity"));
  }
}

uint64_t CheckTraits(const AssayBackend& table, Probe& probe) {
  if (table.describe == nullptr) return 0;
  AssayBackendTraits traits[2] = {{sizeof(AssayBackendTraits)}, {sizeof(AssayBackendTraits)}};
  Answer answers[2];
  for (const int i : {0, 1}) {
    answers[i] = probe.Ask("describe",
                           [&](const AssayCall* call) { return table.describe(call, &traits[i]); });
  }
  if (traits[0].levels != traits[1].levels || traits[0].features != traits[1].features ||
      answers[0].texts != answers[1].texts) {
    probe.Fail("it answered otherwise the second time");
  }
  uint64_t unknown = traits[0].features;
  for (const auto& [bit, feature] : kFeatureBits) unknown &= ~bit;
  if (unknown != 0) probe.Fail(StrCat("it has the feature bits ", unknown, ", which mean nothing"));
  try {
    for (const auto& [key, text] : answers[0].texts) {
      if (key == "arithmetic") ParseArithmetic(text);
    }
  } catch (const Error& error) {
    probe.Fail(error.what());
  }
  return traits[0].levels;
}

std::string CheckDescription(const Patient& patient) {
  Host nobody;
  Probe probe(ComponentOf(patient), OptionsFor(patient), nobody);
  const auto table = probe.table<AssayBackend>();
  try {
    const uint64_t levels = CheckTraits(table, probe);
    CheckDevices(table, probe);
    for (int level = 0; table.list_passes && level < kLevelBits; ++level) {
      if (((levels >> level) & 1) == 0) continue;
      probe.Ask("list_passes",
                [&](const AssayCall* call) { return table.list_passes(call, level); });
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidInput) throw;
    throw Unavailable(error.what(), "; give it options with --options");
  }
  return "";
}

std::string CheckValidInput(const Patient& patient) {
  const Subject subject(patient);
  Exercise exercise = subject.ExerciseOf(subject.AcceptedSamples().front());
  for (const int level : subject.traits().levels) {
    exercise.level = level;
    if (const std::optional<Error> refusal = subject.Try(exercise)[0].refusal) {
      throw BackendFailure("it lists level ", level, ", but refused ", exercise.occasion,
                           " there: ", refusal->what());
    }
  }
  return "";
}

std::string WatchAll(const Patient& patient, Watch watch) {
  const Subject subject(patient);
  std::vector<Sample> samples = subject.AcceptedSamples();
  // A refusal must let go of its arguments too.
  if (!subject.is(ASSAY_OPERATOR)) samples.push_back(UnknownOperator());
  for (const Sample& sample : samples) subject.Try(subject.ExerciseOf(sample, {1, 2}), watch);
  return "";
}

std::string CheckOwnership(const Patient& patient) { return WatchAll(patient, Watch::kOwnership); }
std::string CheckLending(const Patient& patient) { return WatchAll(patient, Watch::kLending); }

std::string CheckRepeatedUse(const Patient& patient) {
  const Subject subject(patient);
  const std::vector<Sample> samples = subject.AcceptedSamples();
  for (size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    const std::vector<RoundResult> results = subject.Try(subject.ExerciseOf(sample, {1, 2, 1}));
    // The last round's inputs are a checker's, so they stay.
    Exercise again = subject.ExerciseOf(sample, {2, 1});
    if (results[0] != results[2] || results[1] != subject.Try(again)[0]) {
      throw BackendFailure("given ", sample.occasion,
                           ", what it returns depends on the calls that came before");
    }
    const Sample& other = samples[(i + 1) % samples.size()];
    again.once_compiled = [&] { subject.Try(subject.ExerciseOf(other)); };
    if (subject.is(ASSAY_BACKEND) && results[1] != subject.Try(again)[0]) {
      throw BackendFailure("given ", sample.occasion,
                           ", it answers otherwise once it has compiled ", other.occasion);
    }
  }
  return "";
}

std::string CheckDeterminism(const Patient& patient) {
  const Subject subject(patient);
  std::string digests;
  for (const Sample& sample : subject.AcceptedSamples())
    digests += StrCat(subject.Try(subject.ExerciseOf(sample))[0].digest, " ");
  return digests;
}

std::string CheckThreads(const Patient& patient) {
  constexpr int kThreads = 4;
  const Subject subject(patient);
  const Sample sample = subject.AcceptedSamples().front();
  std::vector<Exercise> exercises;
  std::vector<std::vector<RoundResult>> alone;
  // No two threads have the same inputs, or one could take another's results unnoticed.
  for (uint64_t seed = 1; exercises.size() < kThreads; seed += 4) {
    exercises.push_back(subject.ExerciseOf(sample, {seed, seed + 1, seed + 2, seed + 3}));
    alone.push_back(subject.Try(exercises.back()));
  }
  // Otherwise this would repeat what "repeated use" says.
  if (subject.Try(exercises[0]) != alone[0])
    throw Unavailable("it is not repeatable on one thread");
  std::vector<std::vector<RoundResult>> together(kThreads);
  {
    std::latch start(kThreads);
    std::vector<std::jthread> threads;
    for (int i = 0; i < kThreads; ++i) {
      threads.emplace_back([&, i] {
        start.arrive_and_wait();
        together[i] = subject.Try(exercises[i], Watch::kSharing);
      });
    }
  }
  if (together == alone) return "";
  throw BackendFailure("given ", sample.occasion, ", it answers otherwise on several threads");
}

std::string CheckInvalidInput(const Patient& patient) {
  const Subject subject(patient);
  const Exercise valid = subject.ExerciseOf(subject.AcceptedSamples().front());
  const Round& good = valid.rounds[0];

  Exercise garbled = valid;
  garbled.occasion = "bytes that are no model";
  garbled.model = Model::FromBytes("\x3a\xff\xff\x7f is no model");
  garbled.rounds[0].valid = false;
  if (!subject.Try(garbled)[0].refusal && subject.is(ASSAY_BACKEND))
    throw BackendFailure("it compiled and ran ", garbled.occasion);

  Exercise wrong = valid;
  wrong.occasion = "the wrong number or type of values for " + valid.occasion;
  const Value text = Tensor::FromStrings({1}, {"text"});
  wrong.rounds = {good,
                  {1, std::vector(good.inputs.empty() ? 1 : 0, text), false},
                  {1, std::vector(good.inputs.size(), text), false},
                  {1, std::vector(good.inputs.size(), Value()), false},
                  good};
  const std::vector<RoundResult> results = subject.Try(wrong);
  if (!results[1].refusal && subject.is(ASSAY_BACKEND))
    throw BackendFailure("it ran ", valid.occasion, " with the wrong number of inputs");
  if (const std::optional<Error>& refusal = results.back().refusal)
    throw BackendFailure("after wrong inputs, it refused the right ones: ", refusal->what());
  return "";
}

// Nodes that a model may hold, though the operator has no use for them.
void TryOddNodes(const Subject& subject) {
  const Sample sample = subject.AcceptedSamples().front();
  Exercise exercise = subject.ExerciseOf(sample);
  exercise.rounds[0].valid = false;
  Graph graph = sample.model.graph();
  const auto attempt = [&](const char* occasion) {
    exercise.occasion = occasion;
    exercise.model = graph;
    subject.Try(exercise);
  };
  graph.types.clear();
  attempt("a node whose types are unknown");
  graph.nodes[0].attributes.clear();
  attempt("a node without attributes");
  graph.inputs = graph.nodes[0].inputs = {};
  exercise.rounds[0].inputs.clear();
  attempt("a node without inputs");
}

std::string CheckUnsupportedInput(const Patient& patient) {
  const Subject subject(patient);
  if (subject.is(ASSAY_OPERATOR)) {
    TryOddNodes(subject);
    return "";
  }
  const auto refusal_of = [&](const Sample& sample) {
    const std::optional<Error> refusal = subject.Try(subject.ExerciseOf(sample))[0].refusal;
    if (!refusal || refusal->kind() == ErrorKind::kUnsupported) return refusal;
    throw BackendFailure("it refused ", sample.occasion, " with status ",
                         static_cast<int>(refusal->kind()),
                         ", and not ASSAY_UNSUPPORTED: ", refusal->what());
  };
  for (const Sample& sample : UnusualSamples()) refusal_of(sample);
  const std::optional<Error> refusal = refusal_of(UnknownOperator());
  if (!subject.is(ASSAY_BACKEND)) return "";
  if (!refusal) throw BackendFailure("it ran a model with an operator that does not exist");
  if (std::string_view(refusal->what()).find(kUnheardOf) == std::string_view::npos)
    throw BackendFailure("it does not name the operator that it lacks: ", refusal->what());
  return "";
}

std::string CheckUseOfHost(const Patient& patient) {
  const Subject subject(patient);
  const BackendTraits& traits = subject.traits();
  Exercise exercise = subject.ExerciseOf(subject.AcceptedSamples().front());
  exercise.expose_values = traits.exposes_values;
  Witness host;
  host.wants_snapshots = true;
  subject.Try(exercise, host);
  if (!subject.is(ASSAY_OPERATOR)) subject.Try(subject.ExerciseOf(UnknownOperator()), host);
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
  subject.Try(exercise, host);
  if (called) return "";
  throw BackendFailure("it has ASSAY_FEATURE_HOST_OPERATORS, but did not call the host's kernel");
}

std::string CheckFloatModeAfterCalls(const Patient& patient) {
  const Subject subject(patient);
  const PluginFloatMode& mode = *PluginFloatMode::Of(ComponentOf(patient));
  const auto attempt = [&](const Exercise& exercise) {
    subject.Try(exercise);
    RequireSameFloatMode("a call", mode.after_loading(), mode.latest());
  };
  for (const Sample& sample : subject.AcceptedSamples()) {
    Exercise exercise = subject.ExerciseOf(sample);
    attempt(exercise);
    for (const int level : subject.traits().levels) {
      if (std::exchange(exercise.level, level) != level) attempt(exercise);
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
