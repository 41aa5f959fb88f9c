// What the option `inputs` makes of a case's inputs.
#ifndef ASSAY_ENGINE_INPUTS_SET_INPUTS_H_
#define ASSAY_ENGINE_INPUTS_SET_INPUTS_H_

#include <map>
#include <string>

#include "assay/engine/inputs/resizing.h"
#include "assay/engine/options/input_setting.h"

namespace assay {

struct SetInputs {
  WantedSizes sizes;
  // These make the elements of the inputs that have a range or a value.
  std::map<std::string, DrawTensor> ranges;
  std::map<std::string, DrawTensor> values;
};

// Only '*' is special, since names hold brackets and all other punctuation. A pattern without it
// matches nothing.
bool MatchesPattern(const std::string& pattern, std::string_view name);

// The sizes of `axes`, by symbol, win over those of a setting's shape. Throws if the graph has no
// input of a name, or if a setting does not suit its input.
SetInputs ResolveInputSettings(const InputSettings& settings, const Graph& graph,
                               const std::map<std::string, int64_t>& axes);

}  // namespace assay

#endif  // ASSAY_ENGINE_INPUTS_SET_INPUTS_H_
