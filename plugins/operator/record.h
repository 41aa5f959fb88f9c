// One record holds all that Assay knows of an operator besides its kernels. The oracle reads its
// error bound and what ONNX leaves unspecified. The fakers read which inputs suit the operator.
#ifndef ASSAY_OPERATOR_RECORD_H_
#define ASSAY_OPERATOR_RECORD_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "assay/ir/graph.h"
#include "assay/operator/error_bound.h"
#include "assay/operator/node_values.h"

namespace assay::operators {

// The results for which ONNX accepts any answer. The oracle does not judge what depends on them,
// and the fuzzer makes no node that has any.
struct Unspecified {
  // This completes the sentence "The result is unspecified if ...", for `all` and `elements`.
  std::string_view when;
  // Returns whether the node goes by the order of numbers, in which NaN has no place. A NaN among
  // its inputs may then act as any number.
  bool (*orders_numbers)(const Node& node) = nullptr;
  // Returns whether every output is unspecified as a whole.
  bool (*all)(const NodeValues& values) = nullptr;
  // Returns the indices of the unspecified elements of `values.output`.
  std::vector<int64_t> (*elements)(const NodeValues& values) = nullptr;
};

// What the outputs keep of the first input. Each value says more than the one before it.
enum class Keeps {
  kNothing,
  kOrder,            // The largest element stays the largest.
  kGuidedElements,   // They hold its elements, as the data of another input picks or converts them.
  kSomeElements,     // They hold a part of its elements, or repeat them.
  kEachElementOnce,  // They hold just its elements, in another shape, order or type.
};

// What an operator asks about its inputs. Random numbers seldom give both answers.
enum class Tests { kNothing, kEquality, kOrder, kFiniteness, kLargestIndex, kSmallestIndex };

// One input holds whole numbers from 0, or from 1, up to a limit that is not included.
struct IndexInput {
  size_t input;
  int64_t below;
  bool from_one = false;
};

// What the faker of inputs needs to know. An input is given by its position.
struct SuitableInputs {
  std::optional<size_t> positive;
  std::optional<size_t> nonzero;
  // `data` is the type of the first input.
  IndexInput (*indices)(const Node& node, const Type& data) = nullptr;
  // This input and all later ones can make a result larger.
  std::optional<size_t> first_size;
  // Larger elements in the inputs do not make the elements of the result larger.
  bool bounded_result = false;
  Keeps keeps = Keeps::kNothing;
  Tests tests = Tests::kNothing;
};

// What the operator's constant inputs are to a neural network.
enum class Constants {
  kNoWeights,
  kProduced,       // The operator's result is itself a constant.
  kFactors,        // The first two inputs are multiplied, and a later one is a bias.
  kNormalization,  // Inputs 1 and 4 are scales, and the others after the first are shifts.
  kEmbedding,      // The first input is a table.
  kSlope,          // The second input is the slope for negative numbers.
  kShift,
  kScale,
};

// How the mean and the variance of the result follow from those of the computed inputs.
enum class Spread { kOfFirstInput, kSum, kAverage, kRectified, kSquashed, kMaximum, kNormalized };

// What the faker of weights needs to know.
struct SuitableWeights {
  Constants constants = Constants::kNoWeights;
  // With kFactors, this returns how many terms a result sums. The weight has at least two axes.
  double (*fan_in)(const Node& node, size_t input, const Dims& weight) = nullptr;
  Spread spread = Spread::kOfFirstInput;
};

// How far from 1 drawn numbers may be. Each value includes those before it.
enum class ValueRange {
  kModerate,
  kWide,      // Floats span many orders of magnitude, and integers reach the ends of their type.
  kInfinite,  // There are subnormals, the largest numbers and infinities.
  kNan,       // There are NaN, and numbers outside the operand's domain.
};

// When the first input or the result may have no elements.
enum class Empty { kNever, kIfResultIs, kAllowed };

// How a result of integers can overflow.
enum class Overflow {
  kNever,
  kIfSigned,  // It can in each element, and unsigned types are defined to wrap around.
  kInEachElement,
  kInSum,        // It can in a partial sum.
  kInSumOfData,  // It can in a partial sum, and the second input holds axes or indices.
};

enum class Broadcasts { kNothing, kLastInput, kAllInputs };

// What the faker of graphs needs to know, besides the operator's recipe.
struct Fuzzing {
  // These are the most extreme numbers for which the result is defined.
  ValueRange range = ValueRange::kWide;
  Empty empty = Empty::kNever;
  Overflow overflow = Overflow::kNever;
  // The schema allows integers, but nothing says how their result is rounded.
  bool floats_only = false;
  // The last digits of the first input decide a shape, so no node may have computed that input.
  bool needs_unrounded_input = false;
  // A recipe's `x` gets one of this input's types.
  size_t data_input = 0;
  // Calls Need() for what else a node needs so that all readers of the specification agree on it.
  // The oracle does give such nodes one answer, and holds backends to it.
  void (*needs)(const NodeValues& values) = nullptr;

  // The rest say which mutations keep a node meaningful. Inputs that all broadcast may also be
  // swapped and changed.
  Broadcasts broadcasts = Broadcasts::kNothing;
  bool may_swap_inputs = false;
  bool may_change_constants = false;
  // The operator may be replaced with one of these, which spaces separate.
  std::string_view alternatives;
};

struct OperatorRecord {
  // This is the qualified name, such as "Conv" or "ai.onnx.preview::FlexAttention".
  std::string_view op;
  // Every record must state its bound. The defaults of the other fields claim nothing.
  BoundFunction bound = nullptr;
  // Each element of the result follows from the same element of each input.
  bool element_wise = false;
  Unspecified unspecified;
  SuitableInputs inputs;
  SuitableWeights weights;
  Fuzzing fuzzing;
};

std::vector<const OperatorRecord*> AllRecords();

// Returns null if the operator has no record.
const OperatorRecord* FindRecord(std::string_view qualified_op);

// An operator without a record has no kernel in the oracle either. Either it runs as its function
// body, or a host supplies its kernel, or it is unsupported. For such an operator this returns a
// record whose bound is ByFunctionBody, and which claims nothing else.
const OperatorRecord& RecordOf(const Node& node);

// Returns the bound for a node that a host's kernel computes, as it does a custom operator.
// Assay cannot see into that kernel. So where the record relies on how the operator is computed,
// the kernel counts as one library function.
ErrorBound BoundOfHostKernel(const OperatorRecord& record, const NodeValues& values);

// Throws InvalidInput with "it needs <what>" unless the condition holds. The fuzzer then gives up
// its present attempt, and tries something else.
void Need(bool condition, const char* what);

}  // namespace assay::operators

#endif  // ASSAY_OPERATOR_RECORD_H_
