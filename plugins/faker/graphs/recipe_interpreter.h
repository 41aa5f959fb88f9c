// Follows recipes, and adds their nodes to a growing graph.
#ifndef ASSAY_FAKER_GRAPHS_RECIPE_INTERPRETER_H_
#define ASSAY_FAKER_GRAPHS_RECIPE_INTERPRETER_H_

#include <string>
#include <string_view>
#include <vector>

#include "assay/faker/graphs/growing_graph.h"
#include "assay/faker/graphs/recipe.h"

namespace assay::graphs {

struct BuiltInFunction {
  std::string_view name;
  size_t least_arguments;
  size_t most_arguments;
};

// A test refuses a recipe that uses any other built-in, and one that docs/recipes.md lacks.
inline constexpr BuiltInFunction kBuiltInFunctions[] = {
    {"any", 1, 2},    {"as", 2, 2},     {"between", 2, 2},  {"body", 1, SIZE_MAX}, {"const", 1, 2},
    {"count", 1, 1},  {"each", 2, 2},   {"fill", 2, 2},     {"fixed", 1, 1},       {"floats", 1, 1},
    {"if", 3, 3},     {"len", 1, 1},    {"mate", 1, 2},     {"narrowed", 1, 1},    {"need", 1, 1},
    {"output", 2, 2}, {"rarely", 2, 2}, {"shuffled", 1, 1}, {"type", 1, 1}};
// The names of element types are built in too.
inline constexpr std::string_view kBuiltInNames[] = {"$",     "_",    "dtype", "main_type",
                                                     "opset", "size", "x"};

// Each of the following functions may give up the attempt, and then leaves the nodes that it has
// added so far. For a mistake in a recipe it throws InternalError, with the file and the line.

struct RecipeRequest {
  const Recipe& recipe;
  // This is one of the recipe's operators, or is empty for a motif.
  std::string op;
  // Most values are to have this type.
  DType main_type;
  // If this is set, `x` may be a new input. Otherwise it is a value of the graph.
  bool may_be_new;
  // The recipe's functions and attributes come from here.
  const RecipeTable& table = BuiltInRecipes();
  // If this is set, it gets each term that is evaluated.
  std::vector<const Term*>* trace = nullptr;
};

void ApplyRecipe(const RecipeRequest& request, GrowingGraph& growing, RandomChoices& random);

// Calls a function of the built-in recipes on a value, and returns the value that it gives.
std::string ApplyFunction(const std::string& function, const std::string& value,
                          GrowingGraph& growing, RandomChoices& random);

// Draws one of the node's attributes anew, or removes it.
void RedrawAttribute(Node& node, GrowingGraph& growing, RandomChoices& random);

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_RECIPE_INTERPRETER_H_
