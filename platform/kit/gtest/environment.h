// Public: what all the tests of a program share.
#ifndef ASSAY_GTEST_ENVIRONMENT_H_
#define ASSAY_GTEST_ENVIRONMENT_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace assay {

class Plugin;
class Registry;

// The built-in plugins, from the test's runfiles, and those that AddPlugin() brought.
Registry& TestRegistry();

// Registers components that live in this program, through the same ABI as any other. For a backend
// to be a mode of the matrix, call it before InitGoogleTest(). Returns true, for a static's sake.
bool AddPlugin(const std::function<void(Plugin&)>& add_components);

struct TestSettings {
  // The default modes of the backend axis. The first also serves tests outside the matrix.
  std::vector<std::string> backends;
  // Supplies the inputs that a run is not given.
  std::string faker;
  std::string oracle = "reference";
};

// Change them before InitGoogleTest().
TestSettings& TestDefaults();

// ASSAY_SEED, or else Bazel's number for a run of --runs_per_test, or else 0.
uint64_t BaseSeed();

// A new one at each call. They follow from BaseSeed() and the running test's name, less its modes,
// so each cell of a test sees the same ones, whatever else runs.
uint64_t NextSeed();

}  // namespace assay

#endif  // ASSAY_GTEST_ENVIRONMENT_H_
