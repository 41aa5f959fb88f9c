#include "assay/backends/reference/testing.h"

#include <gtest/gtest.h>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/error.h"

namespace assay::reference {
namespace {

std::string Outcome(const Example& example) {
  const std::string constants =
      example.constants.empty() ? "" : StrCat("<", example.constants, ">");
  const Model model = ModelOf(
      example.opset, StrCat("() => (", example.outputs, ") ", constants, "{", example.nodes, "}"));
  try {
    return Spell(Evaluate(model.graph()));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInvalidInput) return StrCat("invalid: ", error.what());
    return StrCat(error.kind() == ErrorKind::kUnsupported ? "unsupported: " : "other: ",
                  error.what());
  }
}

}  // namespace

Model ModelOf(int opset, std::string_view graph) {
  return Model::FromText(
      StrCat(R"(<ir_version: 10, opset_import: ["test": 1, "": )", opset, "]> example ", graph));
}

std::string Spell(std::span<const Value> values) {
  std::vector<std::string> texts;
  for (const Value& value : values) {
    if (!value.is_tensor()) {
      texts.push_back(ToString(value));
      continue;
    }
    const Tensor& tensor = value.tensor();
    std::string& text = texts.emplace_back(StrCat(tensor.dtype(), tensor.dims()));
    for (int64_t i = 0; i < tensor.size(); ++i) {
      // A NaN's sign means nothing.
      const std::string element = ElementToString(tensor, i);
      text += " " + (element == "-nan" ? "nan" : element);
    }
  }
  return StrJoin(texts, "; ");
}

void ExpectOutcomes(std::initializer_list<Example> examples) {
  for (const Example& example : examples) {
    EXPECT_EQ(Outcome(example), example.expected)
        << "opset " << example.opset << ": " << example.nodes << "\nwith " << example.constants;
  }
}

}  // namespace assay::reference
