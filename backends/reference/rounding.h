// Makes the interpreter round as a correct backend might, which shows how far such a one can stray.
#ifndef ASSAY_BACKENDS_REFERENCE_ROUNDING_H_
#define ASSAY_BACKENDS_REFERENCE_ROUNDING_H_

#include <span>
#include <vector>

#include "assay/backends/reference/interpreter.h"
#include "assay/backends/reference/open_results.h"
#include "assay/backends/reference/precision.h"
#include "assay/backends/reference/spelled_variances.h"
#include "assay/base/random.h"
#include "assay/plugin/arithmetic.h"

namespace assay::reference {

// An object serves one run. Each sample is another way to round, and always the same one.
class Rounding : public Latitude {
 public:
  Rounding(int sample, const Arithmetic& arithmetic, const InexactInputs& inexact,
           OpenResults& open);

  void Before(const Node& node, const operators::OperatorRecord& record, bool on_host,
              std::span<Datum> inputs) override;
  bool RoundsHere() const override { return running_.back().rounds; }
  double Draw() override;
  void After(const FinishedNode& finished);

 private:
  using ErrorBound = operators::ErrorBound;

  // The sizes of an error.
  struct Noise {
    double relative = 0;
    // This applies to any number but zero.
    double absolute = 0;
    double even_at_zero = 0;
    // Whether numbers such as 3 and 0.25 are left alone. No rounding has made them.
    bool spares_simple = false;
    bool never_negative = false;
  };

  struct RunningNode {
    ErrorBound bound;
    bool rounds;
    // Each node has its own, so that a mirrored sample draws the same numbers whatever this one
    // skips.
    Rng rng;
  };

  DType HeldIn(DType dtype) const;
  double WorkingRoundoff(DType dtype, const ErrorBound& bound) const;
  Noise ResultNoise(const FinishedNode& finished, const ErrorBound& bound,
                    const Array& result) const;
  // `result` may be the array's own elements.
  void AddNoise(const Array& array, const Noise& noise, Rng rng, std::span<double> result) const;
  Array Disturbed(const Array& array, const Noise& noise, bool rounds, bool in_place);

  const Arithmetic& arithmetic_;
  const Arithmetic within_products_;
  const InexactInputs& inexact_;
  OpenResults& open_;
  SpelledVariances variances_;
  int sample_;
  Rng rng_;
  // This holds a node with a body, then the node within that body, and so on.
  std::vector<RunningNode> running_;
};

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_ROUNDING_H_
