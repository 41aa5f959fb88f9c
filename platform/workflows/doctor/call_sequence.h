// Takes a component of any kind through its whole use, as a run would.
#ifndef ASSAY_WORKFLOWS_DOCTOR_CALL_SEQUENCE_H_
#define ASSAY_WORKFLOWS_DOCTOR_CALL_SEQUENCE_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/workflows/doctor/abi_caller.h"

namespace assay::doctor {

// A backend runs on the inputs, and so does an operator. A checker gets them as a backend's
// outputs. A faker gets the seed.
struct Round {
  uint64_t seed = 0;
  std::vector<Value> inputs;
  // If the model is valid and the inputs fit it, the results must fit it too.
  bool valid = true;
};

struct CallSequence {
  // Messages use this, which is such as "a model of Relu".
  std::string description;
  Model model;
  // A backend compiles once for all the rounds.
  std::vector<Round> rounds;
  int level = 0;
  int device = 0;
  bool expose_values = false;
  // Passes and fakers can evaluate graphs with it.
  const AssayComponent* evaluator = nullptr;
  // If this is set, it is called between compiling and running.
  std::function<void()> once_compiled;
};

struct RoundResult {
  std::optional<Error> refusal;
  // Equal results have equal digests.
  uint64_t digest = 0;

  bool operator==(const RoundResult& other) const {
    return refusal.has_value() == other.refusal.has_value() && digest == other.digest;
  }
};

// Returns a result for each round.
std::vector<RoundResult> RunSequence(const CallSequence& sequence, AbiCaller& caller);

}  // namespace assay::doctor

#endif  // ASSAY_WORKFLOWS_DOCTOR_CALL_SEQUENCE_H_
