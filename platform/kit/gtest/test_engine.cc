#include "assay/gtest/test_engine.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "assay/base/error.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/engine/code/loaded_libraries.h"
#include "assay/gtest/environment.h"
#include "assay/gtest/test_device.h"
#include "assay/gtest/test_in_progress.h"
#include "assay/plugin/loader.h"

namespace assay {
namespace {

DevicePool& SharedDevices() {
  static DevicePool& devices = *new DevicePool;
  return devices;
}

}  // namespace

TestEngine::TestEngine()
    : settings{{.faker = {TestDefaults().faker},
                .checkers = {{"values"}},
                .oracle = {TestDefaults().oracle},
                .devices = TestDevices()}},
      context{settings, TestRegistry(), SharedDevices(), *this, host} {}

CompileTarget TestEngine::Target(const ComponentSpec& backend, std::optional<int> level,
                                 const NameList& skip_passes) {
  // A test may have changed which devices there are, or which it wants.
  context.devices.Forget(backend);
  try {
    return {backend, level, context, skip_passes};
  } catch (const Error& error) {
    if (settings.spec.devices.empty()) throw;
    throw error.In("ASSAY_DEVICES, for ", backend.name);
  }
}

void TestEngine::OnWaiting(const std::string& backend, bool waiting) {
  NoteOnTest("waiting", {waiting ? backend : ""});
  if (waiting) std::fprintf(stderr, "waiting for a free device of %s\n", backend.c_str());
}

std::shared_ptr<const int> LeaseTestDevice(const std::string& backend) {
  const auto held = std::make_shared<const HeldDevice>(TestEngine().Target({backend}).held);
  return {held, &held->index};
}

std::string TestDevices() {
  const char* list = std::getenv("ASSAY_DEVICES");
  return list ? list : "";
}

std::string AssayProgram() {
#ifdef ASSAY_PROGRAM  // The CMake package defines it.
  return ASSAY_PROGRAM;
#else
  const char* runfiles = std::getenv("TEST_SRCDIR");
  return StrCat(runfiles ? runfiles : ExecutablePath() + ".runfiles",
                "/" ASSAY_RUNFILES_FOLDER "/tools/assay/assay");
#endif
}

std::string BuiltInPluginFolder() {
  return std::filesystem::path(AssayProgram()).replace_filename("plugins");
}

std::vector<std::string> PluginFilesOfTests() {
  std::vector<std::string> files = LoadedLibraries();
  std::vector<std::string> places = PluginPath();
  places.push_back(BuiltInPluginFolder());
  for (const std::string& place : places) {
    std::error_code ignored;
    const std::vector<std::string> found =
        std::filesystem::is_directory(place, ignored) ? PluginsIn(place) : std::vector{place};
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

std::vector<std::optional<Value>> InputsByPlace(const Graph& graph, const NamedValues& given) {
  std::vector<std::optional<Value>> inputs(graph.inputs.size());
  for (const auto& [name, value] : given) {
    const auto input = std::ranges::find(graph.inputs, name);
    if (input == graph.inputs.end()) throw InvalidInput(UnknownName("input", name, graph.inputs));
    if (!Conforms(value, graph.TypeOf(name)))
      throw InvalidInput("input '", name, "' is ", graph.TypeOf(name), ", but was given ",
                         TypeOf(value));
    inputs[input - graph.inputs.begin()] = value;
  }
  return inputs;
}

CaseSource FindCaseBeside(const std::string& source, const std::string& folder) {
  const std::string path = std::filesystem::path(source).parent_path() / folder;
  const std::vector<CaseSource> cases = FindCases({std::filesystem::absolute(path)});
  if (cases.size() > 1 && cases[0].folder() != AbsoluteArgument(path))
    throw InvalidInput(path, " holds ", cases.size(), " cases; name one");
  return cases[0];
}

}  // namespace assay
