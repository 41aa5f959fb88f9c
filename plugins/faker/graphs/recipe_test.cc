#include "assay/faker/graphs/recipe.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>

#include "assay/base/error.h"
#include "assay/faker/graphs/recipe_check.h"
#include "assay/faker/graphs/recipe_interpreter.h"

namespace assay::graphs {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;
using ::testing::StartsWith;

std::set<std::string> MistakesIn(const RecipeTable& table) {
  const std::set<std::string> read = FindMistakesByReading(table);
  return read.empty() ? FindMistakesByApplying(table) : read;
}

// The text starts on line 10 of a.cc.
std::set<std::string> MistakesIn(std::string_view text) {
  const RecipeSource source{"a.cc", 10, text};
  try {
    return MistakesIn(ReadRecipes({&source, 1}));
  } catch (const Error& error) {
    return {error.what()};
  }
}

std::string Manual() {
  std::ifstream file("docs/recipes.md");
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST(Recipes, HaveNoMistakes) {
  for (const std::string& mistake : MistakesIn(BuiltInRecipes())) ADD_FAILURE() << mistake;
}

TEST(Recipes, KnowTheirPlaceInTheSources) {
  const RecipeTable& table = BuiltInRecipes();
  for (const auto& [recipe, start] :
       {std::pair(&table.operators.back(), "op "), std::pair(&table.motifs.back(), "motif ")}) {
    const size_t colon = recipe->place.find(':');
    std::ifstream file(recipe->place.substr(0, colon));
    std::string line;
    for (int i = std::stoi(recipe->place.substr(colon + 1)); i > 0; --i) std::getline(file, line);
    EXPECT_THAT(line, StartsWith(start + recipe->names[0])) << recipe->place;
  }
}

TEST(Recipes, AMistakeIsReportedWithItsLine) {
  ASSERT_THAT(MistakesIn("# A comment.\n\ndef twice v: Add(v, v)\nop Abs 1-2:\n  $(twice(x))\n"),
              IsEmpty());
  const std::pair<const char*, const char*> kCases[] = {
      {"\n# A comment.\nop Abs:\n  $(x\n\n", "a.cc:13: expected ',', not the end of the entry"},
      {"op Abs: $(x))", "a.cc:10: expected the end of the entry, not ')'"},
      {"op Abs: $(x, , x)", "a.cc:10: expected a value, not ','"},
      {"op Gelu:\n  $(x, approximate='tanh)", "a.cc:11: a text has no closing quote"},
      {"op Abs $(x)", "a.cc:10: an entry starts with"},
      {"opp Abs: $(x)", "a.cc:10: unknown kind of entry 'opp'"},
      {"op Abs 3-1: $(x)", "a.cc:10: '3-1' is no rank"},
      {"motif m smal: Abs(x)", "a.cc:10: 'smal' is no rank and no domain"},
      {"op Abs: $(x)\n\n  | $(x)", "a.cc:11: a blank line or a comment ends an entry"},
      {"def f: 1\ndef f: 2", "a.cc:11: 'f' is already defined at a.cc:10"},
      {"def len v: 1", "a.cc:10: 'len' is a built-in function"},
      {"op Abs\n  Neg: $(x)\n  | $(y)", "a.cc:12: unknown name 'y'"},
      {"op Abs: (y = x) | x; $(y)", "a.cc:10: unknown name 'y'"},
      {"def f: it", "a.cc:10: unknown name 'it'"},
      {"op Abs: $(lenn(x))", "a.cc:10: unknown function 'lenn'"},
      {"op Abs: $(if(1, x))", "a.cc:10: if() cannot take 2 arguments"},
      {"def f a b: a\nop Abs: $(f(x))", "a.cc:11: f() cannot take 1 argument"},
      {"op Add: $(x, any(x, postive))", "a.cc:10: unknown domain 'postive'"},
      {"op Abs Negg: $(x)", "a.cc:10: unknown operator 'Negg'"},
      {"motif m: Abs(x)\n  | Rellu(x)", "a.cc:11: unknown operator 'Rellu'"},
      {"op Elu: $(x, alfa=1)", "a.cc:10: no opset gives Elu an attribute or input 'alfa'"},
      {"def f: $(x, alfa=1)\nop Elu: f()", "a.cc:10: no opset gives Elu an attribute"},
      {"attribute Elu.beta: 1", "a.cc:10: unknown attribute 'Elu.beta'"},
      // Only applying a recipe shows the following mistakes.
      {"op Concat 1: $(x, x)", "a.cc:10: the recipe never gives a valid graph: Concat"},
      {"op Abs: $(x)\n  | $(x, x)", "a.cc:11: a node here never gives a valid graph: Abs"},
      {"op Gelu: $(x)\nattribute approximate: 'tahn'", "a.cc:11: 'tahn' here never gives"},
      {"op Add:\n  $(x, [1, 2] + [1])", "a.cc:11: a list is too short"},
      {"op Cast: $(x, to=type(1))", "a.cc:10: type() needs a value of the graph"},
  };
  for (const auto& [text, mistake] : kCases)
    EXPECT_THAT(MistakesIn(text), Contains(StartsWith(mistake))) << text;
}

TEST(Recipes, EachBuiltInIsDocumented) {
  const std::string manual = Manual();
  for (const BuiltInFunction& function : kBuiltInFunctions)
    EXPECT_NE(manual.find(StrCat("\n| `", function.name, "(")), std::string::npos) << function.name;
  for (const std::string_view name : kBuiltInNames)
    EXPECT_NE(manual.find(StrCat("\n| `", name, "` |")), std::string::npos) << name;
}

TEST(Recipes, TheManualsExampleWorks) {
  const std::string manual = Manual();
  const size_t start = manual.find("\nop TensorScatter");
  ASSERT_NE(start, std::string::npos);
  EXPECT_THAT(MistakesIn(manual.substr(start, manual.find("```", start) - start)), IsEmpty());
}

}  // namespace
}  // namespace assay::graphs
