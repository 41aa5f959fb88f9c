// Takes a component of any kind through its whole use, as a run would.
#ifndef ASSAY_WORKFLOWS_DOCTOR_EXERCISE_H_
#define ASSAY_WORKFLOWS_DOCTOR_EXERCISE_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/workflows/doctor/probe.h"

namespace assay::doctor {

// A backend runs on the inputs, and so does an operator. A checker gets them as a backend's
// outputs. A faker gets the seed.
struct Round {
  uint64_t seed = 0;
  std::vector<Value> inputs;
  // Whether they fit the model, and that is valid, so that the results must fit it too.
  bool valid = true;
};

struct Exercise {
  // "a model of Relu".
  std::string occasion;
  Model model;
  // A backend compiles once for all of them.
  std::vector<Round> rounds;
  int level = 0;
  int device = 0;
  bool expose_values = false;
  // For passes and fakers.
  const AssayComponent* evaluator = nullptr;
  // If set, a backend runs only after this.
  std::function<void()> once_compiled;
};

struct RoundResult {
  std::optional<Error> refusal;
  // The same for the same results.
  uint64_t digest = 0;

  bool operator==(const RoundResult& other) const {
    return refusal.has_value() == other.refusal.has_value() && digest == other.digest;
  }
};

// One for each round.
std::vector<RoundResult> Perform(const Exercise& exercise, Probe& probe);

}  // namespace assay::doctor

#endif  // ASSAY_WORKFLOWS_DOCTOR_EXERCISE_H_
