#include "assay/engine/options/settings.h"

#include <algorithm>
#include <filesystem>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/plugin/loader.h"

namespace assay {

RunSettings MakeSettings(const std::string& executable, const Options& options) {
  RunSettings settings{
      .spec = ParseCellSpec(options),
      .executable = executable,
      .plugin_folders = {std::filesystem::path(executable).replace_filename("plugins")}};
  NameList& plugins = settings.spec.plugins;
  try {
    for (std::string& library : plugins) library = AbsoluteArgument(library);
  } catch (const Error& error) {
    throw error.In("--plugins");
  }
  for (const std::string& entry : PluginPath()) {
    const std::string path = AbsoluteArgument(entry);
    if (std::ranges::count(plugins, path) == 0) plugins.push_back(path);
  }
  return settings;
}

OverrideValues ValuesFor(const RunSettings& settings, const Cell& cell, const CaseFacts& facts) {
  OverrideValues values = OverridesFor(cell, facts, settings.overrides);
  if (settings.spec.timeout) values.timeout = settings.spec.timeout;
  if (settings.spec.rtol) values.rtol = settings.spec.rtol;
  if (settings.spec.atol) values.atol = settings.spec.atol;
  return values;
}

ComponentSpec BackendOf(const Mode& mode) {
  ComponentSpec backend = mode.backend;
  for (const auto& [axis, value] : mode.axes) {
    if (axis.starts_with(kOptionAxis))
      backend.options.values[axis.substr(kOptionAxis.size())] = value;
  }
  return backend;
}

std::string NameOfTool(const ComponentSpec& spec) {
  const std::string run = spec.options.GetString("run", "");
  const std::string path = spec.options.GetString("python", run.substr(0, run.find(' ')));
  return spec.name != "command" || path.empty() ? spec.name : path.substr(path.rfind('/') + 1);
}

Components PassesOf(const CellSpec& spec, const Mode& mode) {
  const std::string* chosen = ValueOn(mode, kPassAxis);
  if (chosen == nullptr) return spec.passes;
  Components passes;
  for (const std::string& name : Split(*chosen, '+')) {
    const auto found = std::ranges::find(spec.passes, name, NameOfTool);
    if (found != spec.passes.end()) passes.push_back(*found);
  }
  return passes;
}

}  // namespace assay
