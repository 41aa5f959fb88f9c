// Reads the small language in which the fuzzer describes operators and motifs. docs/recipes.md is
// its reference.
#ifndef ASSAY_FAKER_GRAPHS_RECIPE_H_
#define ASSAY_FAKER_GRAPHS_RECIPE_H_

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/faker/graphs/random_choices.h"

namespace assay::graphs {

// A text of recipes, and the place in Assay's sources where it starts.
struct RecipeSource {
  const char* file;
  int line;
  std::string_view text;
};

RecipeSource OperatorRecipes();
RecipeSource ContribRecipes();
RecipeSource MotifRecipes();

// A term is one node of a recipe's syntax tree.
struct Term {
  // A kCall has what it calls as its first part. A kForm has a symbol such as "+" as its text.
  enum Kind { kNumber, kText, kOperator, kName, kCall, kForm };

  Kind kind = kName;
  std::string text;
  double number = 0;
  std::vector<Term> parts;
  const char* file = "";
  int line = 0;

  bool IsForm(std::string_view symbol) const { return kind == kForm && text == symbol; }
  // Returns whether this is a call that adds a node, and not one of a function.
  bool AddsNode() const;
  // Returns "file:line".
  std::string Place() const;
};

struct Recipe {
  // These are the operators, the attributes, the motif's name, or a function's parameters.
  std::vector<std::string> names;
  int least_rank = 0;
  int most_rank = 5;
  Domain domain;
  bool floats_only = false;
  Term body;
  // This is the "file:line" of the heading.
  std::string place;
};

struct RecipeTable {
  std::vector<Recipe> operators;
  std::vector<Recipe> motifs;
  std::map<std::string, Recipe> attributes;
  std::map<std::string, Recipe> functions;
  // This has every operator that is named anywhere, sorted.
  std::vector<std::string> known_ops;
};

// Throws InternalError, with the file and the line, for a mistake of syntax.
RecipeTable ReadRecipes(std::span<const RecipeSource> sources);

// Returns the recipes of OperatorRecipes(), ContribRecipes() and MotifRecipes().
const RecipeTable& BuiltInRecipes();

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_RECIPE_H_
