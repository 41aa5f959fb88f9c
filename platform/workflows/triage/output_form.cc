#include "assay/workflows/triage/output_form.h"

#include <algorithm>

#include "assay/base/str_cat.h"

namespace assay {

void NameWrongForm(const DetailedResult& reduced, Cause& cause) {
  // The bug of a pass, or of several nodes together, is not one of handing back values.
  if (cause.status != Status::kFail || !cause.passes.empty() || cause.needs.terms.size() > 1 ||
      reduced.outputs.empty() || reduced.oracle_outputs.empty() || !reduced.oracle_outputs[0])
    return;
  const std::vector<Value>& expected = *reduced.oracle_outputs[0];
  const std::vector<Value>& actual = reduced.outputs[0];
  if (expected.size() != 1 || actual.size() != 1 || !expected[0].is_tensor()) return;
  const Tensor& wanted = expected[0].tensor();
  const Type given = TypeOf(actual[0]);
  const std::string dtype = ToString(wanted.dtype());
  const bool needs_type =
      !cause.needs.terms.empty() && std::ranges::count(cause.needs.terms[0], dtype) > 0;
  if (actual[0].is_none() && wanted.size() == 0) {
    cause.error = "an empty output is missing";
    cause.needs = {};
  } else if (wanted.rank() == 0 && given == Type::Of(wanted.dtype(), {1})) {
    cause.error = "a scalar output has one axis";
    cause.needs = {};
  } else if (actual[0].is_tensor() && given.dtype != wanted.dtype() && needs_type) {
    cause.error = StrCat("an output of ", dtype, " is ", given.dtype);
    cause.needs = {{{dtype}}};
  }
}

}  // namespace assay
