// Looks for other faked inputs when the first ones make an output all NaN, one constant or stuck.
// An output is stuck if it stays the same when the inputs are drawn again.
#ifndef ASSAY_ENGINE_INPUTS_INPUT_SEARCH_H_
#define ASSAY_ENGINE_INPUTS_INPUT_SEARCH_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/host/host.h"
#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

// One set of inputs, with the oracle's outputs for it.
struct OracleRun {
  std::vector<Value> inputs;
  std::vector<Value> outputs;
};

struct ChosenInputs {
  // Together they make each output vary. One boolean needs two of them, say.
  std::vector<OracleRun> runs;
  // If not empty, this says which output still proves nothing.
  std::string doubt;
};

// Fakes inputs as in FakeRequest::attempt, and runs the oracle. A redraw has another seed. Returns
// nothing if the oracle refuses the inputs.
using Attempt = std::function<std::optional<OracleRun>(int number, bool redraw)>;

// Returns whether a redraw of attempt 0 changes the outputs of a part of the graph.
using RedrawChanges = std::function<bool(const Graph& part)>;

// Returns nothing if `first`, which is attempt 0, is good as it is. `faked` has an entry for each
// input. With `redraw_changes`, only the start of a large graph runs again to see if it is stuck.
std::optional<ChosenInputs> SearchInputs(const Graph& graph, const std::vector<bool>& faked,
                                         const OracleRun& first, const Attempt& attempt, Host& host,
                                         const RedrawChanges& redraw_changes = nullptr);

}  // namespace assay

#endif  // ASSAY_ENGINE_INPUTS_INPUT_SEARCH_H_
