// The chance choices behind a graph: sizes, element types and numbers.
#ifndef ASSAY_FAKER_GRAPHS_DICE_H_
#define ASSAY_FAKER_GRAPHS_DICE_H_

#include <string_view>
#include <vector>

#include "assay/base/random.h"
#include "assay/ir/tensor.h"

namespace assay::graphs {

// Gives up the present attempt by throwing InvalidInput. Whoever made it tries something else.
void Need(bool condition, const char* what);
// Rethrows the exception being handled, unless it only ended an attempt. Returns its message.
std::string ReasonForGivingUp();

// Whether `word` is one of `words`, which spaces separate.
bool Among(std::string_view word, std::string_view words);

// The numbers that an operand may hold, by their magnitude.
struct Domain {
  std::string_view name = "real";
  double least = 0;
  double most = 1e300;
  bool has_negatives = true;

  bool Holds(const Tensor& tensor) const;
};

// Null if no domain has the name.
const Domain* FindDomain(std::string_view name);

// How far from 1 the drawn numbers may be.
enum class Reach {
  kTame,
  // Over many orders of magnitude, and for integers to the ends of their type.
  kWide,
  // Also subnormals, the largest numbers and infinities.
  kInfinite,
  // Also NaN, and numbers outside the operand's domain.
  kNan,
};

// Whether it is bool or a real type of whole bytes, other than a float8.
bool IsOrdinary(DType dtype);

class Dice : public Rng {
 public:
  using Rng::Rng;

  bool Chance(double probability) { return Uniform(0, 1) < probability; }
  template <typename Range>
  auto Pick(const Range& items) {
    return items[Int(0, std::ssize(items) - 1)];
  }
  // The numbers from 0 up to `count`.
  Dims Shuffled(int64_t count);

  // With `edges`, sizes lie around those of vectors and tiles, and a shape may have a long axis.
  int64_t Size(bool edges);
  Dims Shape(int64_t rank, bool edges);
  // A shape that broadcasts to `dims`.
  Dims Narrowed(const Dims& dims);
  // A shape that broadcasts with `dims`, and may widen it.
  Dims Partner(const Dims& dims);

  // Favours the types that most backends have.
  DType ElementType(const std::vector<DType>& allowed);
  Tensor Elements(DType dtype, const Dims& dims, const Domain& domain, Reach reach);
};

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_DICE_H_
