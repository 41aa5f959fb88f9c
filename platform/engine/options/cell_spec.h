// The options that say how a cell runs. One table gives their fields, their flags, their keys in a
// suite, their form on the way to a worker, their part in a rerun command and their part in a run's
// identity. The backend and the level are axes of the matrix, so they are in the cell's Mode.
#ifndef ASSAY_ENGINE_OPTIONS_CELL_SPEC_H_
#define ASSAY_ENGINE_OPTIONS_CELL_SPEC_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assay/engine/options/input_setting.h"
#include "assay/engine/options/sequence_setting.h"
#include "assay/matrix/cell.h"

namespace assay {

using Components = std::vector<ComponentSpec>;
using NameList = std::vector<std::string>;

// Each row has a type, a name, a default, a key in a run's identity, and help in the form
// "PLACEHOLDER|text". A run can be resumed only under the same identity, so the key is empty only
// for an option that cannot change a verdict, or that RunIdentity() takes in another way.
#define ASSAY_CELL_OPTIONS(ROW)                                                                  \
  ROW(std::optional<double>, timeout, "", "",                                                    \
      "SECONDS|The time limit of each cell; 0 for no limit. Default: 300.")                      \
  ROW(std::optional<double>, rtol, "", "", "R|The relative tolerance. Default: the case's own.") \
  ROW(std::optional<double>, atol, "", "", "A|The absolute tolerance. Default: the case's own.") \
  ROW(NameList, plugins, "", "",                                                                 \
      "A.so,DIR|Plugin libraries, or folders of them, to load beside the built-in ones and "     \
      "those of ASSAY_PLUGIN_PATH.")                                                             \
  ROW(uint64_t, seed, "0", "seed", "N|With a case's name, decides all that is faked for it.")    \
  ROW(ComponentSpec, faker, "random", "faker",                                                   \
      "NAME|Supplies the inputs that a case lacks, and perhaps new weights.")                    \
  ROW(InputSettings, inputs, "", "inputs",                                                       \
      "NAME:KEY=V,...|Sets an input's shape, range or value, in place of what is stored or "     \
      "faked: ids:shape=2x16:range=0..99,scale:value=0.5.")                                      \
  ROW(SizeSweep, sizes, "", "sizes",                                                             \
      "SYMBOL=A,B:...|Runs each compiled model on all these sizes of its open dimensions, in a " \
      "shuffled order: batch=1,8:tokens=1..64.")                                                 \
  ROW(uint32_t, steps, "0", "steps",                                                             \
      "N|Follows each data set with N steps of decoding, each on the backend's own outputs.")    \
  ROW(FeedRules, feeds, "past_key_values*=present*,past*=present*", "feeds",                     \
      "INPUT=OUTPUT,...|The outputs that each of --steps takes from the run before.")            \
  ROW(uint32_t, repeats, "0", "repeats",                                                         \
      "N|Times N further runs of each compiled model, for `assay diff`.")                        \
  ROW(uint32_t, warmups, "2", "warmups",                                                         \
      "N|The runs that --repeats makes first, and does not time.")                               \
  ROW(Components, stubs, "log", "stubs", "A,B|Wrap each cell, the first nearest to the host.")   \
  ROW(Components, checkers, "values", "checkers", "A,B|Judge each cell. All must agree.")        \
  ROW(ComponentSpec, oracle, "reference", "oracle",                                              \
      "NAME|The backend that judges a case without stored outputs.")                             \
  ROW(Components, passes, "", "passes",                                                          \
      "A,B|Rewrite each model before the backends get it, to test those passes by value.")       \
  ROW(NameList, skip_passes, "", "skipped passes",                                               \
      "A,B|The backends' own passes to leave out. A backslash escapes a comma.")                 \
  ROW(NameList, program_args, "", "program arguments",                                           \
      "A,B|Further arguments for each GoogleTest program. A backslash escapes a comma.")         \
  ROW(uint32_t, memory_limit, "0", "",                                                           \
      "MB|The resident memory of each process, in MiB. Default: no limit.")                      \
  ROW(std::string, devices, "", "",                                                              \
      "A,B|The devices to spread cells over, by number or name. Default: all.")                  \
  ROW(bool, require_hardware, "false", "", "Refuses to run on a simulated device.")

struct CellSpec {
#define ASSAY_INTERNAL_FIELD(Type, name, ...) Type name{};
  ASSAY_CELL_OPTIONS(ASSAY_INTERNAL_FIELD)
#undef ASSAY_INTERNAL_FIELD
};

// One row of the table.
struct CellOption {
  enum Kind { kText, kNumber, kSwitch };

  const char* name;
  Kind kind;
  const char* default_text;
  const char* identity_key;
  const char* help;
  // If the text is not a value of the option, this throws what it must be: "must be 0 or more".
  void (*set)(CellSpec& spec, const std::string& text);
  std::string (*get)(const CellSpec& spec);
};

std::span<const CellOption> CellOptions();

// Takes the table's options from `options`, or else their defaults, and ignores any other name.
CellSpec ParseCellSpec(const Options& options);

// Returns the names and values of those options that differ from their defaults.
std::vector<std::pair<std::string, std::string>> ChangedOptions(const CellSpec& spec);

// Returns the flag of an option: "--skip-passes" for "skip_passes".
std::string FlagOf(std::string name);

// Each of these throws unless the text names at least one component, or exactly one.
Components ParseSomeComponents(const std::string& text);
ComponentSpec ParseOneComponent(const std::string& text);

}  // namespace assay

#endif  // ASSAY_ENGINE_OPTIONS_CELL_SPEC_H_
