#include "assay/lease/lease.h"
#include "assay/plugin/registry.h"
#include "assay/tests/kit/rejection.h"

namespace assay {
namespace {

// The reference, on two scarce devices.
class Scarce : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    host.Log(LogLevel::kInfo, "scarce", StrCat("on device ", options.device));
    return TestRegistry().GetBackend("reference")->Compile(model, {}, host);
  }
  std::vector<Device> Devices(const Options&) override {
    return {{"board", 1}, {"model", 1, true}};
  }
};

class KitDevices : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    [[maybe_unused]] static const bool kAdded = AddPlugin(
        [](Plugin& plugin) { plugin.AddBackend({"scarce"}, std::make_shared<Scarce>()); });
  }

  static bool IsFree(int device) {
    try {
      const DeviceLease lease(
          {"scarce", Scarce().Devices({}), {device}, [] { throw Unavailable(); }});
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  const FakeFiles folder;
  const ScopedEnv lease_folder{"ASSAY_LEASE_DIR", folder.root()};
  const Graph graph = FakeNode("Neg", {F32({2})});
  const BuildOptions scarce{.backend = "scarce"};
};

TEST_F(KitDevices, ATestsModelsShareOneLeaseUntilTheLastIsGone) {
  OutsideMatrix("it brings a backend of its own");
  const ScopedEnv devices("ASSAY_DEVICES", "1");
  const ScopedLog log;
  {
    const CompiledModel first = BuildModel(graph, scarce);
    EXPECT_THAT(BuildAndRun(graph, scarce), MatchesReference());
    EXPECT_FALSE(IsFree(1));
    EXPECT_TRUE(IsFree(0));
  }
  EXPECT_TRUE(IsFree(1));
  EXPECT_THAT(log.records(), HasLogCount(2, "on device 1"));
}

TEST_F(KitDevices, TakesTheOneThatIsFreeAndSaysIfItIsSimulated) {
  OutsideMatrix("it brings a backend of its own");
  const ScopedEnv devices("ASSAY_DEVICES", std::nullopt);
  {
    const DeviceLease other({"scarce", Scarce().Devices({}), {1}});
    EXPECT_EQ(BuildAndRun(graph, scarce).ran_on, "scarce at O0 (board)");
  }
  const DeviceLease other({"scarce", Scarce().Devices({}), {0}});
  EXPECT_EQ(BuildAndRun(graph, scarce).ran_on, "scarce at O0 (simulated: model)");
  OperatorStub neg("Neg");
  neg.Fail("no luck");
  EXPECT_ERROR(BuildAndRun(graph, scarce), kBackendFailure, "scarce at O0 (simulated: model): ");
}

TEST_F(KitDevices, AChoiceMustExistButLeavesTheCpuAlone) {
  OutsideMatrix("it brings a backend of its own");
  const ScopedEnv devices("ASSAY_DEVICES", "2");
  EXPECT_ERROR(BuildAndRun(graph, scarce), kInvalidInput,
               "ASSAY_DEVICES, for scarce: there is no device '2'");
  EXPECT_EQ(BuildAndRun(graph, {.backend = "reference"}).ran_on, "reference at O0");
}

TEST(Formats, AFakedArgumentIsStoredInItsFormat) {
  const std::vector<Argument> arguments =
      FakeArguments(2, F32({1, 2, 1, 2}), {.format = Format::kNHWC, .distribution = Iota()});
  EXPECT_EQ(arguments.at(1).value, TensorOf(F32({1, 2, 1, 2}), {0, 1, 2, 3}));
  EXPECT_EQ(StoredTensor(arguments[1]), TensorOf(F32({1, 1, 2, 2}), {0, 2, 1, 3}));
  EXPECT_ERROR(FakeArgument(F32({2}), {.format = Format::kNHWC}), kInvalidInput, "rank of 4");
  EXPECT_ERROR(StoredTensor(F32({2})), kInvalidInput, "has no elements");
}

TEST(Formats, TheCheckerNamesTheLogicalIndexAndSeesDirtyPadding) {
  const Tensor logical = FakeTensor(F32({1, 18, 2, 3}), Iota());
  const auto is_right = IsStoredAs(Format::kNC1HWC0, logical);
  Tensor stored = ToFormat(logical, Format::kNC1HWC0);
  EXPECT_THAT(stored, is_right);
  EXPECT_REJECTS(logical, is_right, "where that form is float32[1,2,2,3,16]");
  stored.SetDouble(98, 7);
  EXPECT_REJECTS(stored, is_right, "not zero in 1 place, first at the stored index [0,1,0,0,2]: 7");
  stored.SetDouble(177, -1);
  EXPECT_REJECTS(stored, is_right, "is wrong, at [0,17,1,2]: expected 107, actual -1");
}

TEST(Placement, NeedsADeviceStub) {
  EXPECT_ERROR(FakeArgument(F32({2}), {.placement = Placement::kDevice}), kUnavailable,
               "need a device stub in scope");
  EXPECT_ERROR(FakeGlobalData().Stream(), kUnavailable, "need a device stub in scope");
}

}  // namespace
}  // namespace assay
