// Each component here goes out through the C ABI and comes back through the registry.
#include "assay/plugin/registry.h"

#include <cmath>
#include <cstddef>
#include <stdexcept>

#include "assay/base/expect_error.h"
#include "assay/ir/writer.h"
#include "assay/plugin/plugin.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

Tensor Scalar(double number) { return Tensor::FromDoubles(DType::kFloat32, {}, {number}); }

Graph OneNode() {
  GraphWriter g;
  g.Output(g.Op("Neg", {g.Input("x", Type::Of(Scalar(0)))}));
  return g.graph();
}

using RunFunction = std::function<std::vector<Value>(std::span<const Value>, Host&)>;

class LambdaBackend : public Backend {
 public:
  explicit LambdaBackend(RunFunction run) : run_(std::move(run)) {}

  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host&) override {
    struct Compiled : Executable {
      std::vector<Value> Run(std::span<const Value> inputs, Host& host) override {
        return run(inputs, host);
      }
      RunFunction run;
    };
    compiled_graph = model.graph();
    compile_options = options;
    auto compiled = std::make_unique<Compiled>();
    compiled->run = run_;
    return compiled;
  }
  BackendTraits Traits(const Options& options) override {
    return {.levels = {0, static_cast<int>(options.GetInt("tile", 2))},
            .host_operators = true,
            .arithmetic = "Exp=8",
            .version = "7"};
  }
  std::vector<Device> Devices(const Options&) override { return {{"npu0", 4, true, "firmware 7"}}; }
  std::vector<std::string> Passes(int level, const Options&) override {
    return {StrCat("pass", level)};
  }

  Graph compiled_graph;
  CompileOptions compile_options;

 private:
  RunFunction run_;
};

class Recorder : public Stub {
 public:
  using Stub::Stub;

  void Log(LogLevel level, std::string_view source, std::string_view message) override {
    heard += LogLine(level, source, message);
    Stub::Log(level, source, message);
  }
  void BeginRange(std::string_view name) override { heard += StrCat("<", name); }
  void EndRange() override { heard += ">"; }
  bool WantsSnapshot(std::string_view phase) override { return phase == "wanted"; }
  void Snapshot(std::string_view, const Graph& graph) override { heard += graph.nodes.at(0).op; }
  void Expose(std::string_view name, const Value& value) override {
    heard += StrCat(name, "=", value);
  }
  std::string DumpFolder() override { return "/dumps"; }
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override {
    return name == "Neg" ? neg : nullptr;
  }
  Attachments Finish() override { return {{"heard", heard}}; }

  std::string heard;
  std::shared_ptr<const Operator> neg;
};

class RegistryTest : public ::testing::Test {
 protected:
  void Add(const std::function<void(Plugin&)>& add) {
    registry_.Add(plugins_.emplace_back(std::make_unique<Plugin>(add))->table(), "test.so");
  }

  std::vector<Value> RunOn(const RunFunction& run, const std::vector<Value>& inputs = {}) {
    const std::string name = StrCat("backend", plugins_.size());
    Add([&](Plugin& plugin) { plugin.AddBackend({name}, std::make_shared<LambdaBackend>(run)); });
    return registry_.GetBackend(name)->Compile(OneNode(), {}, host_)->Run(inputs, host_);
  }

  std::vector<std::unique_ptr<Plugin>> plugins_;
  Registry registry_;
  Host nobody_;
  Recorder host_{nobody_};
};

TEST_F(RegistryTest, ABackendIsDescribedAndGetsItsOptions) {
  const auto mine = std::make_shared<LambdaBackend>(nullptr);
  Add([&](Plugin& plugin) {
    plugin.AddBackend({"mine", "Mine", "1.2", {{"tile", "size"}}}, mine);
  });
  const std::shared_ptr<Backend> backend = registry_.GetBackend("mine");
  EXPECT_EQ(registry_.Describe(ComponentKind::kBackend, "mine").info.version, "1.2");
  EXPECT_THAT(backend->Traits({}),
              ::testing::FieldsAre(ElementsAre(0, 2), false, false, true, false, "Exp=8", "7"));
  EXPECT_THAT(backend->Traits({{{"tile", "63"}}}).levels, ElementsAre(0, 63));
  EXPECT_ERROR(backend->Traits({{{"tile", "64"}}}), kInternal, "level 64 is not from 0 to 63");
  EXPECT_ERROR(backend->Compile(OneNode(), {.level = 1}, host_), kInvalidInput,
               "mine has no level 1; it has 0, 2");
  EXPECT_ERROR(backend->Compile(OneNode(), {.skip_passes = {"pass3"}}, host_), kInvalidInput,
               "pass2");
  EXPECT_THAT(backend->Passes(2, {}), ElementsAre("pass2"));
  EXPECT_THAT(backend->Devices({}),
              ElementsAre(::testing::FieldsAre("npu0", 4, true, "firmware 7")));

  backend->Compile(
      OneNode(), {.level = 8, .threads = 3, .options = {{{"tile", "8"}}}, .skip_passes = {"pass8"}},
      host_);
  EXPECT_EQ(mine->compiled_graph, OneNode());
  EXPECT_EQ(mine->compile_options.level, 8);
  EXPECT_EQ(mine->compile_options.threads, 3);
  EXPECT_EQ(mine->compile_options.options.GetInt("tile", 0), 8);
  EXPECT_THAT(mine->compile_options.skip_passes, ElementsAre("pass8"));
  EXPECT_ERROR(backend->Compile(OneNode(), {.expose_values = true}, host_), kUnsupported,
               "cannot expose");
  EXPECT_ERROR(registry_.CheckOptions(ComponentKind::kBackend, "mine", {{{"tiles", "8"}}}),
               kInvalidInput, "did you mean 'tile'?");
}

TEST_F(RegistryTest, ValuesCrossBothWaysWithoutACopy) {
  const std::vector<Value> inputs = {Scalar(1), TensorList{Scalar(2), Scalar(3)}, TensorList{},
                                     Value(), Tensor::FromStrings({1}, {"a"})};
  const auto outputs = RunOn(
      [](auto values, Host&) { return std::vector<Value>(values.begin(), values.end()); }, inputs);
  EXPECT_EQ(outputs, inputs);
  EXPECT_EQ(outputs.at(0).tensor().data(), inputs[0].tensor().data());
}

TEST_F(RegistryTest, ExceptionsCrossAsErrorsOfTheirKind) {
  EXPECT_ERROR(RunOn([](auto, Host&) -> std::vector<Value> { throw Unsupported("Conv"); }),
               kUnsupported, "Conv");
  EXPECT_ERROR(RunOn([](auto, Host&) -> std::vector<Value> { throw std::out_of_range("at"); }),
               kInternal, "exception: at");
  EXPECT_ERROR(RunOn([](auto, Host&) { return std::vector<Value>{Tensor()}; }), kInvalidInput,
               "no element type");
}

TEST_F(RegistryTest, TheHostReachesInsideABackend) {
  RunOn([](auto, Host& host) {
    const ProfileRange range(host, "run");
    host.Log(LogLevel::kWarning, "mine", host.DumpFolder());
    for (const char* phase : {"wanted", "other"}) {
      if (host.WantsSnapshot(phase)) host.Snapshot(phase, OneNode());
    }
    host.Expose("t", Scalar(2));
    return std::vector<Value>();
  });
  EXPECT_EQ(host_.heard, "<runwarning [mine] /dumps\nNegt=float32[] {2}>");
}

TEST_F(RegistryTest, ABackendCallsBackTheHostsKernelAndConverter) {
  const RunFunction call_kernel = [](auto inputs, Host& host) {
    return RunHostKernel(OneNode().nodes[0], inputs, host);
  };
  EXPECT_ERROR(RunOn(call_kernel, {Scalar(1)}), kUnavailable, "no kernel for Neg");

  Operator op{.kernel = [](const Graph&, auto inputs, Host&) {
    return std::vector<Value>{Scalar(inputs[0].tensor().GetDouble(0) + 41)};
  }};
  op.convert = [](Graph node, Host&) {
    node.nodes[0].op = "Abs";
    return node;
  };
  host_.neg = std::make_shared<Operator>(op);
  EXPECT_THAT(RunOn(call_kernel, {Scalar(1)}), ElementsAre(Value(Scalar(42))));
  Graph converted = OneNode();
  RunOn([&](auto, Host& host) {
    ApplyHostConverters(converted, host);
    return std::vector<Value>();
  });
  EXPECT_EQ(converted.nodes.at(0).op, "Abs");
}

TEST_F(RegistryTest, AnExceptionInTheHostIsNotLost) {
  const RunFunction snapshot_nothing = [](auto, Host& host) {
    host.Snapshot("wanted", {.opsets = {{"", 21}}});
    return std::vector<Value>();
  };
  EXPECT_ERROR(RunOn(snapshot_nothing), kInternal, "unexpected exception");
}

TEST_F(RegistryTest, AStubStandsBetweenTheBackendAndTheHost) {
  Add([](Plugin& plugin) {
    plugin.AddStub({"recorder"},
                   [](Host& parent, const Options&) { return std::make_unique<Recorder>(parent); });
  });
  const std::unique_ptr<Stub> stub = registry_.GetStub("recorder")(host_, {});
  stub->Log(LogLevel::kInfo, "a", "b");
  stub->BeginRange("kept from the parent");
  EXPECT_THAT(stub->Finish(), ElementsAre(Pair("heard", "info [a] b\n<kept from the parent")));
  EXPECT_EQ(host_.heard, "info [a] b\n");
}

TEST_F(RegistryTest, FakersAndCheckersSeeTheWholeRequest) {
  Add([](Plugin& plugin) {
    plugin.AddFaker({"seed"}, {[](const FakeRequest& request, const Options&) {
                      return std::vector<Value>{
                          Scalar(request.inputs.at(0) ? -1 : static_cast<double>(request.seed))};
                    }});
    plugin.AddChecker({"echo"}, [](const Evidence& e, const Options&) {
      return Verdict{Verdict::kFail,
                     StrCat(e.inputs, e.actual, *e.expected, e.from_oracle, *e.second_opinion,
                            e.tolerance->atol, e.attachments.at("a"))};
    });
  });
  EXPECT_THAT(registry_.GetFaker("seed").inputs({OneNode(), {std::nullopt}, 7}, {}),
              ElementsAre(Value(Scalar(7))));
  const Verdict verdict = registry_.GetChecker("echo")({OneNode(),
                                                        {Scalar(1)},
                                                        {Scalar(2)},
                                                        {{Scalar(3)}},
                                                        true,
                                                        {{Scalar(5)}},
                                                        Tolerance{0, 4},
                                                        {{"a", "b"}}},
                                                       {});
  EXPECT_EQ(verdict.kind, Verdict::kFail);
  EXPECT_EQ(verdict.message, "[float32[] {1}][float32[] {2}][float32[] {3}]1[float32[] {5}]4b");
}

TEST_F(RegistryTest, ACheckerRunsOtherGraphsAndReturnsFigures) {
  const std::vector<Accuracy> figures = {
      {"a name\nwith gaps ", "my::Op", true, 0.1, -0.3, 7.5, 1e-7},
      {"y", "", false, 0, 1, INFINITY, -1}};
  Add([&](Plugin& plugin) {
    plugin.AddChecker({"layers"}, [&](const Evidence& e, const Options&) {
      if (!e.run_graph) return Verdict{Verdict::kInconclusive};
      Graph other = e.model.graph();
      other.nodes[0].op = "Abs";
      return Verdict{.message = StrCat(e.run_graph(other, e.inputs)),
                     .accuracy = figures,
                     .wrong_value = figures[0].value};
    });
  });
  const Checker check = registry_.GetChecker("layers");
  Evidence evidence{OneNode(), {Scalar(1)}, {Scalar(-1)}};
  EXPECT_EQ(check(evidence, {}).kind, Verdict::kInconclusive);

  evidence.run_graph = [](const Graph& graph, std::span<const Value> inputs) {
    return std::vector<Value>{inputs[0], Scalar(graph.nodes.at(0).op == "Abs" ? 2 : 0)};
  };
  const Verdict verdict = check(evidence, {});
  EXPECT_EQ(verdict.message, "[float32[] {1},float32[] {2}]");
  EXPECT_EQ(verdict.accuracy, figures);
  EXPECT_EQ(verdict.wrong_value, figures[0].value);

  evidence.run_graph = [](const Graph&, std::span<const Value>) -> std::vector<Value> {
    throw Unsupported("too many outputs");
  };
  EXPECT_ERROR(check(evidence, {}), kUnsupported, "too many outputs");
}

TEST_F(RegistryTest, AFakerInventsFromABaseWithTheCallersEvaluator) {
  Add([](Plugin& plugin) {
    plugin.AddFaker({"echo"}, {.invent = [](const InventRequest& request, const Options&) {
                      const auto& [model, inputs] = request.base.value();
                      return FakeCase{model, request.evaluate(model.graph(), inputs)};
                    }});
  });
  const auto twice = [](const Graph&, std::span<const Value> inputs) {
    return std::vector<Value>{Scalar(2 * inputs[0].tensor().GetDouble(0))};
  };
  const Faker faker = registry_.GetFaker("echo");
  const FakeCase invented = faker.invent({7, FakeCase{OneNode(), {Scalar(3)}}, twice}, {});
  EXPECT_EQ(invented.model.graph().nodes.size(), 1);
  EXPECT_THAT(invented.inputs, ElementsAre(Value(Scalar(6))));
  EXPECT_ERROR(faker.inputs({OneNode(), {std::nullopt}}, {}), kInvalidInput, "only invents");
}

TEST_F(RegistryTest, APassUsesTheCallersEvaluator) {
  Add([](Plugin& plugin) {
    plugin.AddPass({"mine"}, [](const Options&) {
      return Pass{.level = 2, .rewrite = [](Graph& graph, const PassContext& context) {
                    graph.constants["c"] = context.evaluator(graph).at(0).tensor();
                    return true;
                  }};
    });
  });
  const Pass pass = registry_.GetPass("mine")({});
  Graph graph = OneNode();
  EXPECT_FALSE(ApplyPass(pass, graph, {.host = host_, .level = 1}));
  EXPECT_TRUE(ApplyPass(pass, graph, {.host = host_, .evaluator = [](const Graph&) {
                                        return std::vector<Value>{Scalar(5)};
                                      }}));
  EXPECT_EQ(graph.constants.at("c"), Scalar(5));
}

TEST_F(RegistryTest, RefusesBadPluginsWhole) {
  const auto add_twice = [](Plugin& plugin) {
    for (const char* name : {"a", "b", "b"}) plugin.AddOperator({name}, {});
  };
  EXPECT_ERROR(Add(add_twice), kInvalidInput,
               "test.so: there is already an operator 'b', from test.so");
  EXPECT_FALSE(registry_.FindOperator("a"));
  EXPECT_ERROR(Add([](Plugin&) { throw Unavailable("no driver"); }), kUnavailable,
               "test.so: the plugin cannot be used: no driver");
  EXPECT_ERROR(Add([](Plugin& plugin) { plugin.AddFaker({"a,b"}, {}); }), kInvalidInput,
               "component 'a,b': a name has only");
}

TEST_F(RegistryTest, FieldsBeyondAnOlderStructsSizeAreNotRead) {
  AssayBackend table{
      .struct_size = offsetof(AssayBackend, prepare),
      .compile = [](const AssayCall*, AssayCompileArgs*) -> AssayStatus { return 77; },
      .run = [](const AssayCall*, void*, AssayValues) -> AssayStatus { return ASSAY_OK; },
      .destroy = [](void*) {},
      .describe = [](const AssayCall*, AssayBackendTraits* traits) -> AssayStatus {
        traits->levels = 3;
        return ASSAY_OK;
      }};
  const AssayComponent component{
      .struct_size = sizeof(AssayComponent), .kind = ASSAY_BACKEND, .name = "old", .table = &table};
  const AssayComponent* components[] = {&component};
  const AssayPlugin plugin{sizeof(AssayPlugin), ASSAY_ABI_VERSION, components, 1};
  registry_.Add(&plugin, "old.so");
  EXPECT_THAT(registry_.GetBackend("old")->Traits({}).levels, ElementsAre());
  EXPECT_ERROR(registry_.GetBackend("old")->Compile(OneNode(), {}, host_), kInternal,
               "old returned status 77 and no reason");

  table.run = nullptr;
  EXPECT_ERROR(Registry().Add(&plugin, "old.so"), kInvalidInput,
               "its table lacks compile, run or destroy");
}

}  // namespace
}  // namespace assay
