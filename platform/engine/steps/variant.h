// What the axes of element type and dimension size make of a case.
#ifndef ASSAY_ENGINE_STEPS_VARIANT_H_
#define ASSAY_ENGINE_STEPS_VARIANT_H_

#include <map>
#include <string>
#include <vector>

#include "assay/cases/case_data.h"
#include "assay/host/host.h"

namespace assay {

struct Variant {
  // Stored data that no longer fits is gone, to be faked or left to the oracle.
  Case data;
  // The sizes of those symbolic dimensions that its inputs have.
  std::map<std::string, int64_t> sizes;
  // If not empty, why there is no such variant.
  std::string skip_reason;
  // The axes of the other symbols.
  std::vector<std::string> absent_dims;
};

Variant MakeVariant(Case data, const Mode& mode, Host& host);

// For a faker. A backend gets the symbols, as it would from its user.
Model WithSizes(const Model& model, const std::map<std::string, int64_t>& sizes);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_VARIANT_H_
