// The little language in which operators and motifs are described.
//
// An entry starts at the margin, goes on over indented lines, and is one of:
//
//   op Conv ConvInteger 3-5: BODY    how to make a node of each, whose name the body has as $
//   motif gelu: BODY                 several nodes that compilers fuse
//   attribute alpha Gemm.beta: BODY  its values, for a node with the argument * and for mutations
//   def name a b: BODY               a function
//
// A body works on `x`, a value of the graph or a new input. The heading may give its ranks and its
// Domain. A motif's is of floats, unless the heading says `untyped`.
//
//   a; b   n = a        in turn, and naming
//   a | b   ?a   _      one of them; a or nothing; nothing
//   a..b                an integer from a to b
//   + - * / % < ==      on numbers or lists; division rounds down
//   [a, b]  a[i]  a[i:j]  joining, indexing and slicing lists. A value stands for its shape.
//   Op(a, key=b)        a node. A key names an attribute or an input, whichever the opset has,
//                       and is dropped if it has neither. `outputs=n` asks for several.
//
// Numbers become a tensor of the type that the operator wants. planter.cc has the built-in
// functions.
#ifndef ASSAY_FAKER_GRAPHS_RECIPE_H_
#define ASSAY_FAKER_GRAPHS_RECIPE_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "assay/faker/graphs/dice.h"

namespace assay::graphs {

struct Term {
  // kCall has the function as its first part, and kForm has an operator as its text.
  enum Kind { kNumber, kText, kName, kCall, kForm };

  Kind kind = kName;
  std::string text;
  double number = 0;
  std::vector<Term> parts;

  bool IsForm(std::string_view symbol) const { return kind == kForm && text == symbol; }
};

struct Recipe {
  // The operators, the motif's name, or a function's parameters.
  std::vector<std::string> names;
  int least_rank = 0;
  int most_rank = 5;
  Domain domain;
  bool floats_only = false;
  Term body;
};

struct Cookbook {
  std::vector<Recipe> operators;
  std::vector<Recipe> motifs;
  std::map<std::string, Recipe> attributes;
  std::map<std::string, Recipe> functions;
  // Every operator that is named anywhere, sorted.
  std::vector<std::string> known_ops;
};

const Cookbook& TheCookbook();

std::string_view OperatorRecipes();
std::string_view MotifRecipes();

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_RECIPE_H_
