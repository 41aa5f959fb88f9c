// Chooses the open dimensions of a graph's inputs so that they fit the graph, and mean something.
#ifndef ASSAY_FAKER_INPUT_SIZES_H_
#define ASSAY_FAKER_INPUT_SIZES_H_

#include <optional>
#include <vector>

#include "assay/faker/input_roles.h"
#include "assay/host/host.h"
#include "assay/ir/value.h"

namespace assay {

// An open dimension has this size unless its role or the graph asks for another.
inline constexpr int64_t kDefaultSize = 3;

// Gives each dimension of the inputs a size, and records the types that follow. A symbol that a
// given input has keeps that size. The others start at `size`, if there is one, and change only if
// the graph needs it. If no sizes fit, it takes those that suit the most nodes.
void ChooseInputSizes(Graph& graph, const std::vector<std::optional<Value>>& given,
                      const InputRoles& roles, std::optional<int64_t> size, Host& host);

}  // namespace assay

#endif  // ASSAY_FAKER_INPUT_SIZES_H_
