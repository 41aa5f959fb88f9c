// Finds the mistakes in recipes. The fuzzer would mostly take them for a recipe that does not fit
// the graph, and silently try another.
#ifndef ASSAY_FAKER_GRAPHS_RECIPE_CHECK_H_
#define ASSAY_FAKER_GRAPHS_RECIPE_CHECK_H_

#include <set>
#include <string>

#include "assay/faker/graphs/recipe.h"

namespace assay::graphs {

// Each message starts with "file:line: ".

// Reads every term, and reports unknown names, functions, operators and attributes, and calls with
// the wrong number of arguments.
std::set<std::string> FindMistakesByReading(const RecipeTable& table);

// Applies each recipe many times, and reports each node and text that was tried but never ended up
// in a valid graph. FindMistakesByReading() must have found nothing.
std::set<std::string> FindMistakesByApplying(const RecipeTable& table);

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_RECIPE_CHECK_H_
