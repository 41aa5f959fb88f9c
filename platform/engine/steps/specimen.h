// A case with one data set and nothing left to fake, in memory.
#ifndef ASSAY_ENGINE_STEPS_SPECIMEN_H_
#define ASSAY_ENGINE_STEPS_SPECIMEN_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assay/cases/case_data.h"
#include "assay/engine/options/errand.h"

namespace assay {

struct Specimen {
  Model model;
  std::vector<Value> inputs;
  // Stored with the case. If there are none, the oracle judges.
  std::vector<Value> outputs;
  std::optional<Tolerance> tolerance;
};

Case AsCase(const Specimen& specimen);

PackedSpecimen Pack(const Specimen& specimen);
Specimen Unpack(PackedSpecimen packed);

std::vector<std::string> Pack(std::span<const Value> values);
std::vector<Value> Unpack(const std::vector<std::string>& packed);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_SPECIMEN_H_
