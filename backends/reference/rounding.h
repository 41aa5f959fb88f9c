// Makes the interpreter round as a correct backend might, which shows how far such a one can stray.
#ifndef ASSAY_BACKENDS_REFERENCE_ROUNDING_H_
#define ASSAY_BACKENDS_REFERENCE_ROUNDING_H_

#include <span>

#include "assay/backends/reference/error_model.h"
#include "assay/backends/reference/interpreter.h"
#include "assay/base/random.h"
#include "assay/plugin/arithmetic.h"

namespace assay::reference {

// For one run. Each sample is another way to round, and always the same one.
class Rounding {
 public:
  Rounding(int sample, Arithmetic arithmetic);

  void Before(const Node& node, Role role, std::span<Datum> inputs);
  void After(const FinishedNode& finished);

 private:
  // Relative and absolute sizes of an error.
  struct Noise {
    double relative = 0;
    double absolute = 0;
    // Whether numbers such as 3 and 0.25 are left alone. No rounding has made them.
    bool spares_simple = false;
    bool never_negative = false;
  };

  DType HeldIn(DType dtype) const;
  double WorkingRoundoff(DType dtype, const ErrorModel& model) const;
  Noise ResultNoise(const FinishedNode& finished, const ErrorModel& model,
                    const Array& result) const;
  Array Disturbed(const Array& array, const Noise& noise, bool rounds);

  Arithmetic arithmetic_;
  int sample_;
  Rng rng_;
};

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_ROUNDING_H_
