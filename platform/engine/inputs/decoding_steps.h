// Makes the inputs with which a decoder goes on from a prompt.
#ifndef ASSAY_ENGINE_INPUTS_DECODING_STEPS_H_
#define ASSAY_ENGINE_INPUTS_DECODING_STEPS_H_

#include <vector>

#include "assay/base/random.h"
#include "assay/cases/fed_input.h"
#include "assay/engine/options/sequence_setting.h"
#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

// Each input takes the first rule that leads to an output. Throws if none does, or if the graph
// lacks a name that is no pattern.
std::vector<FedInput> ResolveFeedRules(const FeedRules& rules, const Graph& graph);

struct Prompt {
  std::vector<Value> inputs;
  std::vector<Value> outputs;
};

// Returns the inputs of each step: one new token, its position, and a mask that has grown by it.
// The fed inputs are still the prompt's.
std::vector<std::vector<Value>> DecodingSteps(const Graph& graph, const std::vector<FedInput>& fed,
                                              const Prompt& prompt, int64_t count, Rng& rng);

}  // namespace assay

#endif  // ASSAY_ENGINE_INPUTS_DECODING_STEPS_H_
