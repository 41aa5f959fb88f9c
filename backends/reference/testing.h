// Small graphs as text, for the tests of this backend.
#ifndef ASSAY_BACKENDS_REFERENCE_TESTING_H_
#define ASSAY_BACKENDS_REFERENCE_TESTING_H_

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "assay/ir/value.h"
#include "assay/onnx/model.h"

namespace assay::reference {

// From a graph in ONNX's text syntax, less its name. It also imports the domain "test".
Model ModelOf(int opset, std::string_view graph);

// Every element: "float32[2] 1 2; int64[] 3".
std::string Spell(std::span<const Value> values);

// A graph without inputs, in ONNX's text syntax.
struct Example {
  int opset;
  std::string_view constants;
  std::string_view nodes;
  std::string_view expected;
  std::string_view outputs = "y";
};

// Expects of each its outputs as Spell() has them, or its error after "invalid: " or
// "unsupported: ".
void ExpectOutcomes(std::initializer_list<Example> examples);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_TESTING_H_
