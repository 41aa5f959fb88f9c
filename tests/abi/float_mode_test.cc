// A plugin's floating-point mode applies to its own code, and to no other.
#include "assay/plugin/float_mode.h"

#include <gmock/gmock.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "assay/base/files.h"
#include "assay/base/str_cat.h"
#include "assay/cases/test_files.h"
#include "assay/plugin/registry.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

constexpr char kLibrary[] = "tests/abi/float_mode.so";
// Half of it is subnormal.
constexpr double kTiny = 0x1p-126;
constexpr char kHalve[] = "g (float[1] x) => (float[1] y) <float two = {2}> { y = Div(x, two) }";

struct ModeRecorder : Host {
  void Log(LogLevel /*level*/, std::string_view /*source*/, std::string_view /*text*/) override {
    ++(FloatMode::Current() == FloatMode() ? in_default_mode : in_other_modes);
  }

  std::atomic<int> in_default_mode = 0;
  std::atomic<int> in_other_modes = 0;
};

class FloatModeTest : public ::testing::Test {
 protected:
  void TearDown() override { unsetenv("FLOAT_MODE"); }

  // Each copy is a library of its own, whose constructor runs again.
  void LoadACopy(Registry& registry, const std::string& setting) {
    setenv("FLOAT_MODE", setting.c_str(), 1);
    const std::string path = here_ / (setting + ".so");
    std::filesystem::copy_file(DataPath(kLibrary), path);
    registry.Load(path);
  }

  static double HalfOfTiny(Registry& registry, Host& host) {
    const std::vector<Value> inputs = {Tensor::FromDoubles(DType::kFloat32, {1}, {kTiny})};
    return registry.GetBackend("halve")
        ->Compile(Model::FromText(ModelText(kHalve)), {}, host)
        ->Run(inputs, host)[0]
        .tensor()
        .GetDouble(0);
  }

  Finished RunAssay(const std::string& setting, const std::string& arguments) {
    return here_.Run(StrCat("FLOAT_MODE=", setting, " assay ", arguments));
  }

  Workspace here_;
};

TEST_F(FloatModeTest, NoChangeReachesTheHostOrItsCallbacks) {
  for (const char* occasion : {"load", "entry", "describe", "compile", "run", "deleter", "destroy",
                               "enter", "log", "leave", "rewrite"}) {
    for (const char* change : {"flush", "upward", "traps", "single"}) {
      const std::string setting = StrCat(occasion, ":", change);
      SCOPED_TRACE(setting);
      Registry registry;
      LoadACopy(registry, setting);
      ModeRecorder host;
      const std::unique_ptr<Stub> stub = registry.GetStub("relay")(host, {});
      HalfOfTiny(registry, *stub);
      stub->Finish();

      Graph graph = Model::FromText(ModelText(kHalve)).graph();
      const auto evaluate = [&](const Graph&) {
        host.Log(LogLevel::kInfo, "", "");
        return std::vector<Value>();
      };
      registry.GetPass("evaluate")({}).rewrite(graph, {.host = host, .evaluator = evaluate});
      EXPECT_EQ(host.in_default_mode, 3);
      EXPECT_EQ(host.in_other_modes, 0);
      ASSERT_EQ(DescribeChange(FloatMode(), FloatMode::Current()), "");
    }
  }
}

TEST_F(FloatModeTest, APluginKeepsItsModeOnEveryThreadAndNoOtherGetsIt) {
  Host nobody;
  for (const char* setting : {"load:flush", "compile:flush"}) {
    Registry flushing;
    LoadACopy(flushing, setting);
    EXPECT_EQ(HalfOfTiny(flushing, nobody), 0) << setting;
    Registry plain;
    LoadACopy(plain, StrCat("never-", setting));
    EXPECT_EQ(HalfOfTiny(plain, nobody), kTiny / 2) << setting;
    std::thread([&] { EXPECT_EQ(HalfOfTiny(flushing, nobody), 0) << setting; }).join();
  }
}

TEST_F(FloatModeTest, TheModeOfTheProgramDoesNotReachAPlugin) {
  Registry registry;
  Host nobody;
  const FloatMode upward{.sse = 0xdf80};
  const ScopedFloatMode scope(upward);
  LoadACopy(registry, "never");
  EXPECT_EQ(HalfOfTiny(registry, nobody), kTiny / 2);
  EXPECT_EQ(DescribeChange(FloatMode(), FloatMode::Current()), "flush-to-zero, rounding upward");
}

TEST_F(FloatModeTest, OnlyThePluginThatFlushesFailsOnASubnormal) {
  here_.AddModel("tiny", kHalve);
  WriteFile(here_ / "x.npy", NpyVector({kTiny}));
  for (const char* flags : {"", " --in-process"}) {
    RunAssay("load:flush",
             StrCat("run tiny.onnxtxt --opt=0 --rtol=0 --atol=0 --jobs=1",
                    " --backends=halve,llvm_cpu --plugins=", DataPath(kLibrary), flags));
    EXPECT_THAT(here_.Statuses(),
                ElementsAre(Pair("tiny__halve_O0", "fail"), Pair("tiny__llvm_cpu_O0", "pass")))
        << flags;
  }
}

TEST_F(FloatModeTest, EachPluginThatLinksAFlushingLibraryFails) {
  here_.AddModel("tiny", kHalve);
  WriteFile(here_ / "x.npy", NpyVector({kTiny}));
  RunAssay("never", StrCat("run tiny.onnxtxt --opt=0 --rtol=0 --atol=0 --jobs=1",
                           " --backends=first_sharer,second_sharer,halve --plugins=",
                           DataPath("tests/abi/first_sharer.so"), ",",
                           DataPath("tests/abi/second_sharer.so"), ",", DataPath(kLibrary)));
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("tiny__first_sharer_O0", "fail"), Pair("tiny__halve_O0", "pass"),
                          Pair("tiny__second_sharer_O0", "fail")));
}

TEST_F(FloatModeTest, TheDoctorSaysWhatAPluginSets) {
  here_.AddModel("halve", kHalve);
  const std::string examine = "doctor --sample=halve.onnxtxt " + DataPath(kLibrary);
  const std::pair<const char*, const char*> rows[] = {
      {"load:flush", "mode at loading: loading it sets flush-to-zero, denormals-are-zero;"},
      {"entry:single", "mode at loading: loading it sets single x87 precision;"},
      {"run:upward", "mode: a call sets rounding upward;"},
      {"destroy:traps", "mode: a call sets a trap on invalid operations, a trap on division by"}};
  for (const auto& [setting, text] : rows) {
    EXPECT_THAT(RunAssay(setting, examine).out, HasSubstr(StrCat("FAIL  floating-point ", text)));
  }
  EXPECT_THAT(RunAssay("never", examine).out, AllOf(HasSubstr("pass  floating-point mode\n"),
                                                    Not(HasSubstr("FAIL  floating-point"))));
  EXPECT_THAT(RunAssay("load:flush", "doctor reference --plugins=" + DataPath(kLibrary)).out,
              HasSubstr("float_mode.so: loading it sets flush-to-zero"));
}

}  // namespace
}  // namespace assay
