// An input of a data set that takes its value from the run before, as a decoder's cache does.
#ifndef ASSAY_CASES_FED_INPUT_H_
#define ASSAY_CASES_FED_INPUT_H_

#include <cstddef>

namespace assay {

// These are places among the graph's inputs and outputs.
struct FedInput {
  size_t input = 0;
  size_t output = 0;
};

}  // namespace assay

#endif  // ASSAY_CASES_FED_INPUT_H_
