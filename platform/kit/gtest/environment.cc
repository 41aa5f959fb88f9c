#include "assay/gtest/environment.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "assay/base/random.h"
#include "assay/base/text.h"
#include "assay/gtest/test_engine.h"
#include "assay/gtest/test_host.h"
#include "assay/gtest/test_in_progress.h"
#include "assay/host/binding.h"
#include "assay/plugin/loader.h"
#include "assay/plugin/plugin.h"
#include "assay/plugin/registry.h"

namespace assay {
namespace {

std::atomic<uint64_t> seeds_drawn{0};

class TestScope : public ::testing::EmptyTestEventListener {
  void OnTestStart(const ::testing::TestInfo& /*test*/) override {
    seeds_drawn = 0;
    // So that the graphs that it builds are checked and typed by the plugins' operators too.
    binding_.emplace(host_.emplace());
  }
  void OnTestEnd(const ::testing::TestInfo& /*test*/) override { binding_.reset(); }

  std::optional<TestHost> host_;
  std::optional<ScopedHost> binding_;
};

[[maybe_unused]] const bool kScopesTests = [] {
  ::testing::UnitTest::GetInstance()->listeners().Append(new TestScope);
  return true;
}();

}  // namespace

Registry& TestRegistry() {
  static Registry& registry = []() -> Registry& {
    const std::string folder = BuiltInPluginFolder();
    auto loaded = std::make_unique<Registry>();
    if (std::error_code ignored; std::filesystem::exists(folder, ignored))
      loaded->LoadFolder(folder);
    for (const std::string& path : PluginPath()) loaded->Load(path);
    return *loaded.release();
  }();
  return registry;
}

bool AddPlugin(const std::function<void(Plugin&)>& add_components) {
  static auto& plugins = *new std::vector<std::unique_ptr<Plugin>>;
  TestRegistry().Add(plugins.emplace_back(std::make_unique<Plugin>(add_components))->table(),
                     "this program");
  return true;
}

TestSettings& TestDefaults() {
  static TestSettings& defaults = *new TestSettings;
  return defaults;
}

uint64_t BaseSeed() {
  for (const char* variable : {"ASSAY_SEED", "TEST_RANDOM_SEED"}) {
    const char* text = std::getenv(variable);
    if (text == nullptr) continue;
    if (const auto seed = ParseNumber<uint64_t>(text)) return *seed;
    throw InvalidInput(variable, " must be a whole number, not '", text, "'");
  }
  return 0;
}

uint64_t NextSeed() {
  const std::string name = RunningTestName();
  return DeriveSeed(BaseSeed(), StrCat(name.substr(0, name.find("__")), "#", seeds_drawn++));
}

}  // namespace assay
