// Finds or makes the tensors that a new node reads.
#ifndef ASSAY_FAKER_GRAPHS_OPERAND_SOURCE_H_
#define ASSAY_FAKER_GRAPHS_OPERAND_SOURCE_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/faker/graphs/growing_graph.h"
#include "assay/faker/graphs/recipe.h"

namespace assay::graphs {

// A request describes a tensor that is wanted, before its element type is settled.
struct TensorRequest {
  enum Kind {
    kExact,          // It has the given numbers.
    kConstant,       // It has any numbers, and is seldom an input.
    kAny,            // It is a value of the graph, a new input or a new constant.
    kBroadcastable,  // It is any of those, in a shape that broadcasts with `dims`.
  };

  Kind kind = kExact;
  Dims dims;
  std::vector<double> numbers;
  Domain domain;
  // With kExact or kConstant, it is never an input.
  bool is_fixed = false;
};

// Each method returns the name of a value, or gives up the attempt.
class OperandSource {
 public:
  // Most values are to have the type `main_type`.
  OperandSource(GrowingGraph& growing, RandomChoices& random, DType main_type)
      : growing_(growing), random_(random), main_type_(main_type) {}

  // Returns the recipe's `x`. `op` is empty for a motif. Without `may_be_new` it is a value of the
  // graph.
  std::string MainOperand(const Recipe& recipe, const std::string& op, bool may_be_new);
  std::string Provide(const TensorRequest& request, DType dtype, const std::string& op);
  // Returns one of the types that the user allows too. That is mostly the main type, if it is
  // allowed.
  DType ElementType(std::vector<DType> allowed, double main_type_chance);

 private:
  std::optional<std::string> Reuse(const TensorRequest& request, DType dtype);
  ValueRange RangeFor(const std::string& op) const;

  GrowingGraph& growing_;
  RandomChoices& random_;
  DType main_type_;
};

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_OPERAND_SOURCE_H_
