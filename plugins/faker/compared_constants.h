// The constants that a graph compares its inputs with, such as the token that marks padding.
#ifndef ASSAY_FAKER_COMPARED_CONSTANTS_H_
#define ASSAY_FAKER_COMPARED_CONSTANTS_H_

#include <map>
#include <string>
#include <vector>

#include "assay/base/random.h"
#include "assay/faker/input_limits.h"
#include "assay/ir/graph.h"

namespace assay {

// An index that the result of ArgMax or ArgMin is compared with.
struct ComparedIndex {
  int64_t index;
  // The size of the axis, and the number of elements between two neighbours on it.
  int64_t size;
  int64_t stride;
  bool of_largest;
};

struct ComparedConstants {
  // A long double holds any int64.
  std::vector<long double> numbers;
  std::vector<ComparedIndex> indices;
};

// By input, and only those that its limits allow. Uses the types that the graph has.
std::map<std::string, ComparedConstants> FindComparedConstants(
    const Graph& graph, const std::map<std::string, InputLimits>& limits);

// Changes about half of the elements, or of the rows, so that they meet one of the constants.
void AddComparedConstants(const ComparedConstants& constants, Tensor& tensor, Rng& rng);

}  // namespace assay

#endif  // ASSAY_FAKER_COMPARED_CONSTANTS_H_
