#include "assay/plugin/foreign.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "assay/base/text.h"
#include "assay/host/binding.h"
#include "assay/plugin/host_bridge.h"
#include "assay/plugin/requests.h"

namespace assay {
namespace {

template <typename Table>
Table TableOf(const AssayComponent& component) {
  return Widen(static_cast<const Table*>(component.table));
}

void Require(bool present, const char* functions) {
  if (!present) throw InvalidInput("its table lacks ", functions);
}

void Nothing(const Call& /*call*/) {}

class ForeignExecutable : public Executable {
 public:
  ForeignExecutable(const AssayComponent& component, Options options, void* handle)
      : component_(component),
        table_(TableOf<AssayBackend>(component)),
        options_(std::move(options)),
        handle_(handle) {}
  ~ForeignExecutable() override {
    InFloatModeOf(component_, [&] { table_.destroy(handle_); });
  }

  void Prepare(std::span<const Value> inputs, Host& host) override {
    if (table_.prepare) Invoke(table_.prepare, inputs, host);
  }

  std::vector<Value> Run(std::span<const Value> inputs, Host& host) override {
    return Invoke(table_.run, inputs, host);
  }

 private:
  std::vector<Value> Invoke(decltype(AssayBackend::run) function, std::span<const Value> inputs,
                            Host& host) {
    const auto invoke = [&](const AssayCall* call, Parcel& parcel) {
      return function(call, handle_, parcel.Add(inputs));
    };
    return CallComponent(component_, host, options_, invoke, ReturnedValues);
  }

  AssayComponent component_;
  AssayBackend table_;
  Options options_;
  void* handle_;
};

class BackendBehindAbi : public Backend {
 public:
  explicit BackendBehindAbi(const AssayComponent& component)
      : component_(component), table_(TableOf<AssayBackend>(component)) {
    Require(table_.compile && table_.run && table_.destroy, "compile, run or destroy");
  }

  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    CheckRequest(options);
    std::vector<AssayString> skipped;
    for (const std::string& name : options.skip_passes) skipped.push_back(ToAbi(name));
    std::unique_ptr<Executable> executable;
    const auto compile = [&](const AssayCall* call, Parcel& parcel) {
      AssayCompileArgs args{sizeof(AssayCompileArgs), parcel.Add(model), options.level,
                            options.device,           options.threads,   options.expose_values,
                            skipped.data(),           skipped.size()};
      const AssayStatus status = table_.compile(call, &args);
      if (status == ASSAY_OK) {
        executable =
            std::make_unique<ForeignExecutable>(component_, options.options, args.executable);
      }
      return status;
    };
    CallComponent(component_, host, options.options, compile, Nothing);
    return executable;
  }

  BackendTraits Traits(const Options& options) override {
    if (!table_.describe) return {};
    const std::lock_guard lock(mutex_);
    auto known = traits_.find(options.values);
    if (known == traits_.end()) known = traits_.emplace(options.values, AskTraits(options)).first;
    return known->second;
  }

  std::vector<Device> Devices(const Options& options) override {
    if (!table_.list_devices) return Backend::Devices(options);
    return CallComponent(
        component_, CurrentHost(), options,
        [&](const AssayCall* call, Parcel&) { return table_.list_devices(call); },
        [](const Call& call) { return call.devices; });
  }

  std::vector<std::string> Passes(int level, const Options& options) override {
    if (!table_.list_passes) return {};
    return CallComponent(
        component_, CurrentHost(), options,
        [&](const AssayCall* call, Parcel&) { return table_.list_passes(call, level); },
        [](const Call& call) {
          std::vector<std::string> names;
          for (const auto& [name, text] : call.texts) names.push_back(name);
          return names;
        });
  }

 private:
  void CheckRequest(const CompileOptions& options) {
    const BackendTraits traits = Traits(options.options);
    if (options.expose_values && !traits.exposes_values)
      throw Unsupported(component_.name, " cannot expose inner values");
    CheckLevel(component_.name, traits.levels, options.level);
    for (const std::string& pass : options.skip_passes)
      CheckSkippable(component_.name, *this, options.options, pass);
  }

  BackendTraits AskTraits(const Options& options) const {
    AssayBackendTraits described{sizeof(AssayBackendTraits)};
    return CallComponent(
        component_, CurrentHost(), options,
        [&](const AssayCall* call, Parcel&) { return table_.describe(call, &described); },
        [&](const Call& call) {
          BackendTraits traits;
          for (int level = 0; level < kLevelBits; ++level) {
            if (((described.levels >> level) & 1) != 0) traits.levels.push_back(level);
          }
          for (const auto& [bit, feature] : kFeatureBits)
            traits.*feature = (described.features & bit) != 0;
          for (const auto& [key, text] : call.texts) {
            if (key == "arithmetic") traits.arithmetic = text;
            if (key == "version") traits.version = text;
          }
          return traits;
        });
  }

  AssayComponent component_;
  AssayBackend table_;
  std::mutex mutex_;
  // By options.
  std::map<std::map<std::string, std::string>, BackendTraits> traits_;
};

// The host that a plugin's stub made, from enter to leave.
class StandIn {
 public:
  StandIn(const AssayComponent& component, Host& parent, Options options)
      : component_(component), options_(std::move(options)), parent_(parent) {
    const Call call(component_, parent_.table(), options_);
    call.Finish(InFloatModeOf(
        component_, [&] { return TableOf<AssayStub>(component_).enter(call.table(), &table_); }));
    if (table_ == nullptr) throw InternalError("stub ", component_.name, " made no host");
    host_.emplace(table_, parent_.table(), PluginFloatMode::Of(component_));
  }
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;

  ~StandIn() {
    if (table_ != nullptr) CallLeave(Call(component_, parent_.table(), options_));
  }

  Host& host() { return *host_; }

  Attachments Leave() {
    if (table_ == nullptr) throw InvalidInput("stub ", component_.name, " has already finished");
    const Call call(component_, parent_.table(), options_);
    call.Finish(CallLeave(call));
    parent_.ThrowIfFailed();
    return {call.texts.begin(), call.texts.end()};
  }

 private:
  AssayStatus CallLeave(const Call& call) {
    return InFloatModeOf(component_, [&] {
      return TableOf<AssayStub>(component_).leave(call.table(), std::exchange(table_, nullptr));
    });
  }

  AssayComponent component_;
  Options options_;
  HostTable parent_;
  const AssayHost* table_ = nullptr;
  std::optional<ForeignHost> host_;
};

class StubBehindAbi : public Stub {
 public:
  explicit StubBehindAbi(std::unique_ptr<StandIn> stand_in)
      : Stub(stand_in->host()), stand_in_(std::move(stand_in)) {}

  Attachments Finish() override { return stand_in_->Leave(); }

 private:
  std::unique_ptr<StandIn> stand_in_;
};

Host& OrCurrent(Host* host) { return host ? *host : CurrentHost(); }

template <typename Collect>
auto CallFaker(const AssayComponent& component, decltype(AssayFaker::fake_inputs) function,
               const FakeRequest& request, const Options& options, Collect collect) {
  const auto fake = [&](const AssayCall* call, Parcel& parcel) {
    const AssayFakeArgs args{sizeof(AssayFakeArgs),       parcel.Add(request.model),
                             parcel.Add(request.inputs),  request.seed,
                             request.placeholder_weights, request.attempt};
    return function(call, &args);
  };
  return CallComponent(component, OrCurrent(request.host), options, fake, collect);
}

FakeCase CallInvent(const AssayComponent& component, const InventRequest& request,
                    const Options& options) {
  const auto evaluate = [&](const Graph& graph, std::span<const Value> inputs, Host&) {
    return request.evaluate(graph, inputs);
  };
  const OperatorTable evaluator("evaluator",
                                std::make_shared<const Operator>(Operator{.kernel = evaluate}));
  const auto invent = [&](const AssayCall* call, Parcel& parcel) {
    const AssayInventArgs args{sizeof(AssayInventArgs), request.seed,
                               request.base ? parcel.Add(request.base->model) : nullptr,
                               request.base ? parcel.Add(request.base->inputs) : AssayValues{},
                               &evaluator.component()};
    return TableOf<AssayFaker>(component).invent(call, &args);
  };
  return CallComponent(component, OrCurrent(request.host), options, invent, [](Call& call) {
    if (!call.model) throw InternalError("it gave no model");
    return FakeCase{*call.model, std::move(call.values)};
  });
}

int32_t SourceOfExpected(const Evidence& evidence) {
  if (!evidence.expected) return ASSAY_EXPECTED_NOTHING;
  return evidence.from_oracle ? ASSAY_EXPECTED_ORACLE : ASSAY_EXPECTED_STORED;
}

}  // namespace

std::shared_ptr<Backend> ForeignBackend(const AssayComponent& component) {
  return std::make_shared<BackendBehindAbi>(component);
}

Faker ForeignFaker(const AssayComponent& component) {
  const auto table = TableOf<AssayFaker>(component);
  Require(table.fake_inputs || table.invent, "fake_inputs or invent");
  Faker faker{[=](const FakeRequest& request, const Options& options) {
    if (!table.fake_inputs) throw InvalidInput("it only invents whole cases, for `assay fuzz`");
    return CallFaker(component, table.fake_inputs, request, options, ReturnedValues);
  }};
  if (table.invent) {
    faker.invent = [=](const InventRequest& request, const Options& options) {
      return CallInvent(component, request, options);
    };
  }
  if (table.fake_model) {
    faker.model = [=](const FakeRequest& request, const Options& options) {
      return CallFaker(component, table.fake_model, request, options,
                       [](const Call& call) { return call.model; });
    };
  }
  return faker;
}

StubFactory ForeignStub(const AssayComponent& component) {
  const auto table = TableOf<AssayStub>(component);
  Require(table.enter && table.leave, "enter or leave");
  return [=](Host& parent, const Options& options) {
    return std::make_unique<StubBehindAbi>(std::make_unique<StandIn>(component, parent, options));
  };
}

Checker ForeignChecker(const AssayComponent& component) {
  const auto table = TableOf<AssayChecker>(component);
  Require(table.check, "check");
  return [=](const Evidence& evidence, const Options& options) {
    const Tolerance tolerance = evidence.tolerance.value_or(Tolerance());
    std::vector<AssayLogRecord> log;
    for (const LogRecord& record : evidence.log)
      log.push_back({static_cast<int>(record.level), ToAbi(record.source), ToAbi(record.message)});
    const auto run = [&](const Graph&, std::span<const Value> inputs, Host&) {
      return evidence.run_again(inputs);
    };
    const OperatorTable run_again("run_again",
                                  std::make_shared<const Operator>(Operator{.kernel = run}));
    const auto round = [&](const Graph&, std::span<const Value> request, Host&) {
      if (request.size() != 2 || TypeOf(request[1]) != Type::Of(DType::kString, {}))
        throw InvalidInput("run_rounded takes a number and a string");
      return evidence.run_rounded(static_cast<int>(request[0].tensor().GetInt(0)),
                                  request[1].tensor().elements<std::string>()[0]);
    };
    const OperatorTable run_rounded("run_rounded",
                                    std::make_shared<const Operator>(Operator{.kernel = round}));
    const auto compile_and_run = [&](const Graph& graph, std::span<const Value> inputs, Host&) {
      return evidence.run_graph(graph, inputs);
    };
    const OperatorTable run_graph(
        "run_graph", std::make_shared<const Operator>(Operator{.kernel = compile_and_run}));
    AssayCheckArgs args{};
    const auto check = [&](const AssayCall* call, Parcel& parcel) {
      args = {.struct_size = sizeof(AssayCheckArgs),
              .model = parcel.Add(evidence.model),
              .inputs = parcel.Add(evidence.inputs),
              .actual = parcel.Add(evidence.actual),
              .expected = evidence.expected ? parcel.Add(*evidence.expected) : AssayValues{},
              .second_opinion =
                  evidence.second_opinion ? parcel.Add(*evidence.second_opinion) : AssayValues{},
              .expected_source = SourceOfExpected(evidence),
              .has_tolerance = evidence.tolerance.has_value(),
              .rtol = tolerance.rtol,
              .atol = tolerance.atol,
              .attachments = parcel.Add(evidence.attachments),
              .num_attachments = evidence.attachments.size(),
              .inputs_after = parcel.Add(evidence.inputs_after),
              .log = log.data(),
              .num_log_records = log.size(),
              .run_again = evidence.run_again ? &run_again.component() : nullptr,
              .arithmetic = ToAbi(evidence.arithmetic),
              .run_rounded = evidence.run_rounded ? &run_rounded.component() : nullptr,
              .run_graph = evidence.run_graph ? &run_graph.component() : nullptr};
      return table.check(call, &args);
    };
    return CallComponent(
        component, OrCurrent(evidence.host), options, check, [&](const Call& call) {
          if (args.verdict < ASSAY_VERDICT_PASS || args.verdict > ASSAY_VERDICT_INCONCLUSIVE) {
            throw InternalError("it gave no verdict");
          }
          Attachments texts(call.texts.begin(), call.texts.end());
          Verdict verdict{static_cast<Verdict::Kind>(args.verdict), texts["message"]};
          if (texts["open"] == "random") verdict.openness = Verdict::kRandom;
          if (texts["open"] == "unspecified") verdict.openness = Verdict::kUnspecified;
          verdict.wrong_value = texts["wrong_value"];
          for (const auto& [key, text] : call.texts) {
            if (key == "accuracy") verdict.accuracy.push_back(AccuracyFromText(text));
          }
          return verdict;
        });
  };
}

PassFactory ForeignPass(const AssayComponent& component) {
  const auto table = TableOf<AssayPass>(component);
  Require(table.rewrite, "rewrite");
  return [=](const Options& options) {
    const auto rewrite = [=](Graph& graph, const PassContext& context) {
      const auto evaluate = [&](const Graph& constant, std::span<const Value>, Host&) {
        return context.evaluator(constant);
      };
      const OperatorTable evaluator("evaluator",
                                    std::make_shared<const Operator>(Operator{.kernel = evaluate}));
      const Model model(graph);
      const auto invoke = [&](const AssayCall* call, Parcel& parcel) {
        const AssayPassArgs args{sizeof(AssayPassArgs), parcel.Add(model), context.level,
                                 context.evaluator ? &evaluator.component() : nullptr};
        return table.rewrite(call, &args);
      };
      return CallComponent(component, context.host, options, invoke, [&](const Call& call) {
        if (call.model) graph = call.model->graph();
        return call.model.has_value();
      });
    };
    return Pass{component.name, component.summary ? component.summary : "",
                static_cast<int>(table.level), rewrite};
  };
}

}  // namespace assay
