// What the axes of element type and dimension size make of a case.
#ifndef ASSAY_ENGINE_STEPS_VARIANT_H_
#define ASSAY_ENGINE_STEPS_VARIANT_H_

#include <map>
#include <string>
#include <vector>

#include "assay/cases/case_data.h"
#include "assay/host/host.h"
#include "assay/matrix/cell.h"

namespace assay {

struct Variant {
  // Stored data that no longer fits is dropped. The faker and the oracle replace it.
  Case data;
  // This has only the symbolic dimensions that the case's inputs have.
  std::map<std::string, int64_t> sizes;
  // If the case has no such variant, this says why.
  std::string skip_reason;
  // No input has the symbols of these axes.
  std::vector<std::string> absent_dims;
};

Variant MakeVariant(Case data, const Mode& mode, Host& host);

// Replaces symbols with sizes, for a faker. A backend gets the symbols, as it would from its user.
Model WithSizes(const Model& model, const std::map<std::string, int64_t>& sizes);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_VARIANT_H_
