#include "assay/workflows/triage/test_source.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdio>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/engine/steps/prepared_case.h"
#include "assay/ir/literal.h"

namespace assay {
namespace {

constexpr int64_t kMostElementsInText = 100'000;
constexpr int64_t kMostElementsInATest = 4096;
constexpr char kRawDelimiter[] = "onnx";

int64_t CountWeights(const Graph& graph) {
  int64_t count = 0;
  for (const auto& [name, tensor] : graph.constants) count += tensor.size();
  return count;
}

std::string StringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    char escaped[8];
    std::snprintf(escaped, sizeof(escaped), "\\%03o", c);
    const bool plain = c < 0x80 && std::isprint(c) && c != '"' && c != '\\' && c != '?';
    literal += plain ? std::string(1, static_cast<char>(c)) : escaped;
  }
  return literal + "\"";
}

// "float8e4m3fn" is kFloat8E4M3FN.
std::string DTypeLiteral(DType dtype) {
  std::string name = ToString(dtype);
  const size_t digit = std::min(name.find_first_of("0123456789"), name.size());
  for (size_t i = 0; i < name.size(); ++i) {
    if (i == 0 || i > digit || (i == 1 && dtype == DType::kBFloat16))
      name[i] = static_cast<char>(std::toupper(name[i]));
  }
  return "DType::k" + name;
}

std::string ElementLiteral(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kString) return StringLiteral(tensor.elements<std::string>()[index]);
  if (!IsFloat(tensor.dtype()))
    return tensor.GetInt(index) == INT64_MIN ? "INT64_MIN" : StrCat(tensor.GetInt(index));
  const double number = tensor.GetDouble(index);
  if (std::isnan(number)) return "NAN";
  if (std::isinf(number)) return number < 0 ? "-INFINITY" : "INFINITY";
  return FloatLiteral(tensor, index);
}

std::string TensorLiteral(const Tensor& tensor) {
  constexpr size_t kLongestLine = 88;
  const DType dtype = tensor.dtype();
  std::string literal = dtype == DType::kString
                            ? "Tensor::FromStrings("
                            : StrCat(IsFloat(dtype) ? "Tensor::FromDoubles(" : "Tensor::FromInts(",
                                     DTypeLiteral(dtype), ", ");
  literal += StrCat("{", StrJoin(tensor.dims(), ", "), "},");
  std::string line = "{";
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const std::string element = ElementLiteral(tensor, i) + (i + 1 < tensor.size() ? "," : "");
    if (line.size() + element.size() > kLongestLine)
      literal += "\n      " + std::exchange(line, "");
    line += (line == "{" ? "" : " ") + element;
  }
  return StrCat(literal, "\n      ", line, "})");
}

// Returns the statements that define `model` and `data_sets`, or nothing unless they can be exact,
// and short enough to read.
std::string InlineCase(const Case& data) {
  const Graph& graph = data.model.graph();
  int64_t elements = CountWeights(graph);
  for (const DataSet& set : data.data_sets) {
    if (set.outputs || !set.fed.empty()) return "";
    for (const Value& input : InputsOf(set)) {
      if (!input.is_tensor() || IsComplex(input.tensor().dtype())) return "";
      elements += input.tensor().size();
    }
  }
  if (elements > kMostElementsInATest) return "";
  const std::string text = data.model.ToText();
  try {
    if (text != Printable(text) || text.find(StrCat(")", kRawDelimiter)) != std::string::npos ||
        !(Model::FromText(text).graph() ==
          Model::FromBytes(data.model.SelfContainedBytes()).graph()))
      return "";
  } catch (const Error&) {
    return "";
  }
  std::string code = StrCat("  const Model model = Model::FromText(R\"", kRawDelimiter, "(\n", text,
                            "\n)", kRawDelimiter, "\");\n  std::vector<NamedValues> data_sets(",
                            data.data_sets.size(), ");\n");
  for (size_t set = 0; set < data.data_sets.size(); ++set) {
    const std::vector<Value> inputs = InputsOf(data.data_sets[set]);
    for (size_t i = 0; i < inputs.size(); ++i) {
      code += StrCat("  data_sets[", set, "][", StringLiteral(graph.inputs[i]),
                     "] = ", TensorLiteral(inputs[i].tensor()), ";\n");
    }
  }
  return code;
}

std::string OptionLines(const Triage& triage, const RunSettings& settings) {
  const Result& failure = triage.failure;
  CellSpec spec = WithoutFaking(settings.spec);
  spec.timeout = ValuesFor(settings, failure.cell, failure.facts).timeout;
  if (const std::optional<Tolerance>& tolerance = triage.reduced.data->tolerance) {
    spec.rtol = tolerance->rtol;
    spec.atol = tolerance->atol;
  }
  const ComponentSpec backend = BackendOf(failure.cell.mode);
  std::string code = StrCat("  CellSetup cell;\n  cell.backend = ", StringLiteral(backend.name),
                            ";\n  cell.level = ", failure.cell.mode.level, ";\n");
  for (const auto& [key, value] : backend.options.values) {
    code += StrCat("  cell.backend_options.values[", StringLiteral(key),
                   "] = ", StringLiteral(value), ";\n");
  }
  for (const auto& [name, text] : ChangedOptions(spec))
    code +=
        StrCat("  cell.options.values[", StringLiteral(name), "] = ", StringLiteral(text), ";\n");
  return code;
}

}  // namespace

std::string ReadableText(const Model& model) {
  return CountWeights(model.graph()) > kMostElementsInText ? "" : model.ToText() + "\n";
}

CellSpec WithoutFaking(CellSpec spec) {
  const CellSpec defaults = ParseCellSpec({});
  spec.seed = defaults.seed;
  spec.faker = defaults.faker;
  spec.inputs = defaults.inputs;
  spec.sizes = defaults.sizes;
  spec.steps = defaults.steps;
  spec.feeds = defaults.feeds;
  return spec;
}

std::string GoogleTestSource(const Triage& triage, const RunSettings& settings) {
  const std::string in_line = InlineCase(*triage.reduced.data);
  std::string name;
  for (const unsigned char c : StrJoin(triage.reduced.result.facts.operators, "").substr(0, 60)) {
    if (c < 0x80 && std::isalnum(c)) name += static_cast<char>(c);
  }
  return StrCat("// Fails until the bug in summary.md is fixed. To build it:\n//\n",
                "//   assay_cc_test(name = \"reduced_test\"",
                in_line.empty() ? ", data = glob([\"reduced/**\"])" : "", ")\n",
                "#include <cmath>\n\n#include \"assay/assay.h\"\n",
                "\nnamespace assay {\nnamespace {\n\nTEST(Reduced, Runs", name, ") {\n",
                "  OutsideMatrix(\"it shows a bug of one backend\");\n",
                OptionLines(triage, settings), in_line, "  const CellResult result = ",
                in_line.empty() ? "RunCellBeside(__FILE__, \"reduced\", cell)"
                                : "RunCell(model, data_sets, cell)",
                ";\n  EXPECT_EQ(result.status, \"pass\") << result.message;\n",
                "}\n\n}  // namespace\n}  // namespace assay\n");
}

}  // namespace assay
