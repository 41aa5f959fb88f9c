// What stays the same for all the cells of a session.
#ifndef ASSAY_ENGINE_OPTIONS_SETTINGS_H_
#define ASSAY_ENGINE_OPTIONS_SETTINGS_H_

#include <string>
#include <vector>

#include "assay/engine/options/cell_spec.h"
#include "assay/matrix/selector.h"

namespace assay {

inline constexpr double kDefaultTimeoutSeconds = 300;

// These are the parts of a rerun command that a cell and its options do not give.
struct RerunTarget {
  std::string program;
  // These CASE arguments serve for a case that has another name when it runs alone.
  std::vector<std::string> cases;
  // If it is not empty, the command is `bazel test` on this target.
  std::string bazel_target;
};

struct RunSettings {
  CellSpec spec;
  // This is the path of the assay program, which serves as each worker.
  std::string executable;
  std::vector<std::string> plugin_folders;
  // This faker makes the cases of jobs that ask for an invented one.
  ComponentSpec inventor;
  // These are a suite's exclusions, tolerances and timeouts. They apply to cases from files.
  std::vector<Override> overrides;
  // These filters chose the cells of all shards.
  std::vector<std::string> filters;
  // Each backend may keep so many threads busy.
  int threads = 1;
  // Failures are saved below this output folder.
  std::string out;
  RerunTarget rerun;
};

// Parses the options, and adds the plugins beside `executable` and those of ASSAY_PLUGIN_PATH.
RunSettings MakeSettings(const std::string& executable, const Options& options);

// Returns what the suite's rules set for the cell, with the options in their place where given.
OverrideValues ValuesFor(const RunSettings& settings, const Cell& cell, const CaseFacts& facts);

// Returns the mode's backend, with the options of its `option.<key>` axes too.
ComponentSpec BackendOf(const Mode& mode);

// Returns the name of a backend or a pass as its user knows it. One in another process is called
// after its module, file or program, without the folder.
std::string NameOfTool(const ComponentSpec& spec);

// Returns those of the spec's passes that the mode applies, which is all unless they are an axis.
Components PassesOf(const CellSpec& spec, const Mode& mode);

}  // namespace assay

#endif  // ASSAY_ENGINE_OPTIONS_SETTINGS_H_
