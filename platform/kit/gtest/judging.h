// What running and judging a test's graph share. execution.h declares the judging itself.
#ifndef ASSAY_PLATFORM_KIT_GTEST_JUDGING_H_
#define ASSAY_PLATFORM_KIT_GTEST_JUDGING_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/engine/steps/executor.h"
#include "assay/gtest/execution.h"

namespace assay {

// This is what a checker or a triage needs to know of a run, beyond its public fields.
struct internal::RunDetails {
  // It has neither the outputs nor the arithmetic, which a test may change.
  Execution execution;
  ComponentSpec backend;
  int level = 0;
  std::vector<std::string> skip_passes;
  ComponentSpec faker;
  // It throws once the compiled model is gone.
  decltype(Evidence::run_again) run_again;
  // The graph had these when the test gave it to its first pass, or else to the backend.
  std::map<std::string, Tensor> given_constants;
};

// Returns a value for each of the graph's inputs: the given one, or else one from the faker.
std::vector<Value> CompleteInputs(const Model& model, NamedValues given, std::optional<DType> cast,
                                  const ComponentSpec& faker, uint64_t seed, int attempt = 0);

}  // namespace assay

#endif  // ASSAY_PLATFORM_KIT_GTEST_JUDGING_H_
