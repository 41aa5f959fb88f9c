// Follows recipes, adding their nodes to a draft.
#ifndef ASSAY_FAKER_GRAPHS_PLANTER_H_
#define ASSAY_FAKER_GRAPHS_PLANTER_H_

#include <optional>
#include <string>

#include "assay/faker/graphs/draft.h"
#include "assay/faker/graphs/recipe.h"

namespace assay::graphs {

// Each may give up the attempt, and then leaves the nodes that it has added so far.

// `op` is one of the recipe's operators, or empty for a motif. The other arguments are as for
// Operands.
void Plant(const Recipe& recipe, const std::string& op, DType theme, bool may_be_new, Draft& draft,
           Dice& dice);

// Calls a function of the cookbook on a value, and returns the value that it gives.
std::string PlantOn(const std::string& function, const std::string& value, Draft& draft,
                    Dice& dice);

// Draws one of the node's attributes anew, or removes it.
void RedrawAttribute(Node& node, Draft& draft, Dice& dice);

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_PLANTER_H_
