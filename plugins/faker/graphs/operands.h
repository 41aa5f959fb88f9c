// Finds or makes the tensors that a new node reads.
#ifndef ASSAY_FAKER_GRAPHS_OPERANDS_H_
#define ASSAY_FAKER_GRAPHS_OPERANDS_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/faker/graphs/draft.h"
#include "assay/faker/graphs/recipe.h"

namespace assay::graphs {

// A tensor that is wanted, before its element type is settled.
struct Wish {
  enum Kind {
    kExact,     // With the given numbers.
    kConstant,  // Of any numbers, and seldom an input.
    kAny,       // From the graph, an input or a constant.
    kMate,      // Likewise, of any shape that broadcasts with `dims`.
  };

  Kind kind = kExact;
  Dims dims;
  std::vector<double> numbers;
  Domain domain;
};

// Each method returns the name of a value, or gives up the attempt.
class Operands {
 public:
  // Most values are to have the type `theme`.
  Operands(Draft& draft, Dice& dice, DType theme) : draft_(draft), dice_(dice), theme_(theme) {}

  // The recipe's `x`. `op` is empty for a motif. Without `may_be_new` it is a value of the graph.
  std::string Subject(const Recipe& recipe, const std::string& op, bool may_be_new);
  std::string Grant(const Wish& wish, DType dtype, const std::string& op);
  // One of those that the user allows: mostly the theme, if that is among them.
  DType ElementType(std::vector<DType> allowed, double theme_chance);

 private:
  std::optional<std::string> Reuse(const Wish& wish, DType dtype);
  Reach ReachFor(const std::string& op) const;

  Draft& draft_;
  Dice& dice_;
  DType theme_;
};

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_OPERANDS_H_
