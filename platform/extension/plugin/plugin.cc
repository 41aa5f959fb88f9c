// C++ components as tables of the C ABI. foreign.cc goes the other way.
#include "assay/plugin/plugin.h"

#include <deque>
#include <utility>

#include "assay/plugin/host_bridge.h"

namespace assay {
namespace {

AssayStatus Compile(const AssayCall* call, AssayCompileArgs* args) {
  return ServeWithHost(call, [&](const Reply& reply, Host& host) {
    CompileOptions options{.level = args->level,
                           .device = args->device,
                           .threads = args->threads,
                           .options = reply.options(),
                           .expose_values = args->expose_values != 0};
    for (size_t i = 0; i < args->num_skip_passes; ++i) {
      options.skip_passes.emplace(FromAbi(args->skip_passes[i]));
    }
    args->executable = reply.self<Backend>().Compile(Take(args->model), options, host).release();
    if (args->executable == nullptr) throw InternalError("Compile() returned null");
  });
}

AssayStatus Prepare(const AssayCall* call, void* executable, AssayValues inputs) {
  return ServeWithHost(call, [&](const Reply&, Host& host) {
    static_cast<Executable*>(executable)->Prepare(Take(inputs), host);
  });
}

AssayStatus Run(const AssayCall* call, void* executable, AssayValues inputs) {
  return ServeWithHost(call, [&](const Reply& reply, Host& host) {
    reply.Return(static_cast<Executable*>(executable)->Run(Take(inputs), host));
  });
}

void Destroy(void* executable) { delete static_cast<Executable*>(executable); }

AssayStatus ListDevices(const AssayCall* call) {
  return Serve(call, [](const Reply& reply) {
    for (const Device& device : reply.self<Backend>().Devices(reply.options()))
      reply.Return(device);
  });
}

AssayStatus DescribeBackend(const AssayCall* call, AssayBackendTraits* described) {
  return Serve(call, [&](const Reply& reply) {
    const BackendTraits traits = reply.self<Backend>().Traits(reply.options());
    for (const int level : traits.levels) {
      if (level < 0 || level >= kLevelBits)
        throw InternalError("level ", level, " is not from 0 to ", kLevelBits - 1);
      described->levels |= uint64_t{1} << level;
    }
    for (const auto& [bit, feature] : kFeatureBits) {
      if (traits.*feature) described->features |= bit;
    }
    reply.Return("arithmetic", traits.arithmetic);
    reply.Return("version", traits.version);
  });
}

AssayStatus ListPasses(const AssayCall* call, int32_t level) {
  return Serve(call, [&](const Reply& reply) {
    for (const std::string& name : reply.self<Backend>().Passes(level, reply.options()))
      reply.Return(name, "");
  });
}

FakeRequest TakeRequest(const AssayFakeArgs* args, Host& host) {
  FakeRequest request{.model = Take(args->model),
                      .seed = args->seed,
                      .placeholder_weights = args->placeholder_weights != 0,
                      .host = &host,
                      .attempt = static_cast<int>(Widen(args).attempt)};
  for (AssayValue* input : std::span(args->inputs.items, args->inputs.size)) {
    request.inputs.push_back(input ? std::optional(Take(input)) : std::nullopt);
  }
  return request;
}

AssayStatus FakeInputs(const AssayCall* call, const AssayFakeArgs* args) {
  return ServeWithHost(call, [&](const Reply& reply, Host& host) {
    reply.Return(reply.self<Faker>().inputs(TakeRequest(args, host), reply.options()));
  });
}

AssayStatus FakeModel(const AssayCall* call, const AssayFakeArgs* args) {
  return ServeWithHost(call, [&](const Reply& reply, Host& host) {
    if (const auto model = reply.self<Faker>().model(TakeRequest(args, host), reply.options()))
      reply.Return(*model);
  });
}

AssayStatus Invent(const AssayCall* call, const AssayInventArgs* args) {
  return ServeWithHost(call, [&](const Reply& reply, Host& host) {
    InventRequest request{.seed = args->seed, .host = &host};
    if (args->base) request.base = {Take(args->base), Take(args->base_inputs)};
    request.evaluate = [&host, evaluator = ForeignOperator(args->evaluator)](
                           const Graph& graph, std::span<const Value> inputs) {
      return evaluator.kernel(graph, inputs, host);
    };
    const FakeCase invented = reply.self<Faker>().invent(request, reply.options());
    reply.Return(invented.model);
    reply.Return(invented.inputs);
  });
}

// A stub between its two tables, from enter to leave.
class EnteredStub : public Host {
 public:
  EnteredStub(std::unique_ptr<ForeignHost> parent, std::unique_ptr<Stub> entered)
      : Host(entered.get()), parent_(std::move(parent)), stub_(std::move(entered)) {}

  const AssayHost* table() const { return table_.table(); }

  Attachments Finish() {
    table_.ThrowIfFailed();
    return stub_->Finish();
  }

 private:
  std::unique_ptr<ForeignHost> parent_;
  std::unique_ptr<Stub> stub_;
  HostTable table_{*this};
};

AssayStatus Enter(const AssayCall* call, const AssayHost** stand_in) {
  return Serve(call, [&](const Reply& reply) {
    auto parent = std::make_unique<ForeignHost>(call->host);
    std::unique_ptr<Stub> stub = reply.self<StubFactory>()(*parent, reply.options());
    if (!stub) throw InternalError("the stub's factory returned null");
    *stand_in = (new EnteredStub(std::move(parent), std::move(stub)))->table();
  });
}

AssayStatus Leave(const AssayCall* call, const AssayHost* stand_in) {
  return Serve(call, [&](const Reply& reply) {
    const std::unique_ptr<EnteredStub> stub(
        static_cast<EnteredStub*>(&HostTable::Of(stand_in).host()));
    for (const auto& [name, text] : stub->Finish()) reply.Return(name, text);
  });
}

AssayStatus Check(const AssayCall* call, AssayCheckArgs* args) {
  return ServeWithHost(call, [&](const Reply& reply, Host& host) {
    Evidence evidence{.model = Take(args->model),
                      .inputs = Take(args->inputs),
                      .actual = Take(args->actual),
                      .from_oracle = args->expected_source == ASSAY_EXPECTED_ORACLE,
                      .attachments = Take(args->attachments, args->num_attachments),
                      .inputs_after = Take(args->inputs_after),
                      .arithmetic = std::string(FromAbi(args->arithmetic)),
                      .host = &host};
    for (const AssayLogRecord& record : std::span(args->log, args->num_log_records)) {
      evidence.log.push_back({static_cast<LogLevel>(record.level),
                              std::string(FromAbi(record.source)),
                              std::string(FromAbi(record.message))});
    }
    if (args->run_again) {
      evidence.run_again = [&](std::span<const Value> inputs) {
        return ForeignOperator(args->run_again).kernel(evidence.model.graph(), inputs, host);
      };
    }
    if (args->run_rounded) {
      evidence.run_rounded = [&](int sample, const std::string& arithmetic) {
        const std::vector<Value> request = {Tensor::FromInts(DType::kInt64, {}, {sample}),
                                            Tensor::FromStrings({}, {arithmetic})};
        return ForeignOperator(args->run_rounded).kernel({.opsets = {{"", 1}}}, request, host);
      };
    }
    if (const AssayComponent* run_graph = Widen(args).run_graph) {
      evidence.run_graph = [&host, run_graph](const Graph& graph, std::span<const Value> inputs) {
        return ForeignOperator(run_graph).kernel(graph, inputs, host);
      };
    }
    if (args->expected_source != ASSAY_EXPECTED_NOTHING) evidence.expected = Take(args->expected);
    if (args->second_opinion.size > 0) evidence.second_opinion = Take(args->second_opinion);
    if (args->has_tolerance) evidence.tolerance = {args->rtol, args->atol};
    const Verdict verdict = reply.self<Checker>()(evidence, reply.options());
    args->verdict = verdict.kind;
    reply.Return("message", verdict.message);
    if (verdict.openness != Verdict::kNotOpen)
      reply.Return("open", verdict.openness == Verdict::kRandom ? "random" : "unspecified");
    if (!verdict.wrong_value.empty()) reply.Return("wrong_value", verdict.wrong_value);
    for (const Accuracy& accuracy : verdict.accuracy)
      reply.Return("accuracy", AccuracyToText(accuracy));
  });
}

AssayStatus Rewrite(const AssayCall* call, const AssayPassArgs* args) {
  return ServeWithHost(call, [&](const Reply& reply, Host& host) {
    PassContext context{.host = host, .level = args->level};
    if (args->evaluator) {
      context.evaluator = [&host, evaluator = ForeignOperator(args->evaluator)](
                              const Graph& graph) { return evaluator.kernel(graph, {}, host); };
    }
    Graph graph = Take(args->model).graph();
    if (reply.self<PassFactory>()(reply.options()).rewrite(graph, context)) {
      reply.Return(Model(std::move(graph)));
    }
  });
}

}  // namespace

struct Plugin::State {
  // Keeps an object alive, and in place, for the tables to point to.
  template <typename T>
  T* Keep(T object) {
    return static_cast<T*>(kept.emplace_back(std::make_shared<T>(std::move(object))).get());
  }

  void Add(int32_t kind, ComponentInfo info, const void* functions, void* self) {
    const ComponentInfo* text = Keep(std::move(info));
    auto* options = Keep(std::vector<AssayOptionInfo>());
    for (const OptionInfo& option : text->options) {
      options->push_back({option.name.c_str(), option.summary.c_str()});
    }
    components.push_back(Keep(AssayComponent{sizeof(AssayComponent), kind, text->name.c_str(),
                                             text->summary.c_str(), text->version.c_str(),
                                             options->data(), options->size(), functions, self}));
    table.components = components.data();
    table.num_components = components.size();
  }

  std::vector<std::shared_ptr<void>> kept;
  std::vector<const AssayComponent*> components;
  AssayPlugin table{sizeof(AssayPlugin), ASSAY_ABI_VERSION};
};

Plugin::Plugin(const std::function<void(Plugin&)>& add_components)
    : state_(std::make_unique<State>()) {
  try {
    add_components(*this);
  } catch (...) {
    state_->table.error = state_->Keep(std::string(CurrentError().what()))->c_str();
  }
}

Plugin::~Plugin() = default;

const AssayPlugin* Plugin::table() const { return &state_->table; }

void Plugin::AddBackend(ComponentInfo info, std::shared_ptr<Backend> backend) {
  static constexpr AssayBackend kTable{
      sizeof(AssayBackend), Compile,     Run,       Destroy, Prepare,
      DescribeBackend,      ListDevices, ListPasses};
  state_->Add(ASSAY_BACKEND, std::move(info), &kTable, backend.get());
  state_->kept.push_back(std::move(backend));
}

void Plugin::AddFaker(ComponentInfo info, Faker faker) {
  const AssayFaker* table =
      state_->Keep(AssayFaker{sizeof(AssayFaker), faker.inputs ? FakeInputs : nullptr,
                              faker.model ? FakeModel : nullptr, faker.invent ? Invent : nullptr});
  state_->Add(ASSAY_FAKER, std::move(info), table, state_->Keep(std::move(faker)));
}

void Plugin::AddStub(ComponentInfo info, StubFactory make_stub) {
  static constexpr AssayStub kTable{sizeof(AssayStub), Enter, Leave};
  state_->Add(ASSAY_STUB, std::move(info), &kTable, state_->Keep(std::move(make_stub)));
}

void Plugin::AddChecker(ComponentInfo info, Checker checker) {
  static constexpr AssayChecker kTable{sizeof(AssayChecker), Check};
  state_->Add(ASSAY_CHECKER, std::move(info), &kTable, state_->Keep(std::move(checker)));
}

void Plugin::AddPass(ComponentInfo info, PassFactory make_pass) {
  const AssayPass* table = state_->Keep(AssayPass{sizeof(AssayPass), Rewrite, make_pass({}).level});
  state_->Add(ASSAY_PASS, std::move(info), table, state_->Keep(std::move(make_pass)));
}

void Plugin::AddOperator(ComponentInfo info, Operator op) {
  const auto table = std::make_shared<OperatorTable>(
      info.name, std::make_shared<const Operator>(std::move(op)), std::nullopt);
  state_->kept.push_back(table);
  state_->Add(ASSAY_OPERATOR, std::move(info), table->component().table, table->component().self);
}

}  // namespace assay
