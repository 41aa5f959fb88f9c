// The random choices behind a graph: sizes, element types and numbers.
#ifndef ASSAY_FAKER_GRAPHS_RANDOM_CHOICES_H_
#define ASSAY_FAKER_GRAPHS_RANDOM_CHOICES_H_

#include <string_view>
#include <vector>

#include "assay/base/random.h"
#include "assay/ir/tensor.h"
#include "assay/operator/record.h"

namespace assay::graphs {

using operators::IsOrdinary;
using operators::Need;
using operators::ValueRange;

// Rethrows the exception being handled, unless it only ended an attempt. Returns its message.
std::string ReasonForGivingUp();

// Returns whether `word` is one of `words`, which spaces separate.
bool IsListed(std::string_view word, std::string_view words);

// A domain limits the magnitude and the sign of the numbers in an operand.
struct Domain {
  std::string_view name = "real";
  double least = 0;
  double most = 1e300;
  bool has_negatives = true;

  bool Holds(const Tensor& tensor) const;
};

// Returns null if no domain has the name.
const Domain* FindDomain(std::string_view name);

class RandomChoices : public Rng {
 public:
  using Rng::Rng;

  bool Chance(double probability) { return Uniform(0, 1) < probability; }
  template <typename Range>
  auto Pick(const Range& items) {
    return items[Int(0, std::ssize(items) - 1)];
  }
  // Returns the numbers from 0 up to `count`, in a random order.
  Dims Shuffled(int64_t count);

  // With `edges`, sizes lie around those of vectors and tiles, and a shape may have a long axis.
  int64_t Size(bool edges);
  Dims Shape(int64_t rank, bool edges);
  // Returns a shape that broadcasts to `dims`.
  Dims Narrowed(const Dims& dims);
  // Returns a shape that broadcasts with `dims`, and may widen it.
  Dims BroadcastableWith(const Dims& dims);

  // This favours the types that most backends have.
  DType ElementType(const std::vector<DType>& allowed);
  Tensor Elements(DType dtype, const Dims& dims, const Domain& domain, ValueRange range);
};

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_RANDOM_CHOICES_H_
