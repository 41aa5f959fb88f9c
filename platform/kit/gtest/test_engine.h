// Lets the kit take the engine's steps in the test's own process.
#ifndef ASSAY_GTEST_TEST_ENGINE_H_
#define ASSAY_GTEST_TEST_ENGINE_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/engine/steps/prepared_case.h"
#include "assay/gtest/execution.h"
#include "assay/gtest/test_host.h"

namespace assay {

// The engine has the test's registry, defaults and devices, and the oracle's host. A test is one
// cell however many models and threads it has, so all of them share their leases.
class TestEngine : private RunListener {
 public:
  TestEngine();

  // Takes one of the backend's devices that ASSAY_DEVICES allows.
  CompileTarget Target(const ComponentSpec& backend, std::optional<int> level = {},
                       const NameList& skip_passes = {});

  RunSettings settings;
  OracleHost host;
  const RunContext context;

 private:
  void OnWaiting(const std::string& backend, bool waiting) override;
};

// Returns the value of ASSAY_DEVICES.
std::string TestDevices();

// Returns the path of the assay program, beside which the built-in plugins are.
std::string AssayProgram();
std::string BuiltInPluginFolder();

// Returns the plugins that a test may load, and the libraries that this process has loaded so far.
std::vector<std::string> PluginFilesOfTests();

// Puts the values in the order of the graph's inputs. Throws if one is no input, or does not fit.
std::vector<std::optional<Value>> InputsByPlace(const Graph& graph, const NamedValues& given);

CaseSource FindCaseBeside(const std::string& source, const std::string& folder);

}  // namespace assay

#endif  // ASSAY_GTEST_TEST_ENGINE_H_
