#include "assay/workflows/triage/reproducer.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdio>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/ir/literal.h"
#include "assay/matrix/axes.h"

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

// The statements that define `graph` and fill options.inputs. Empty unless they can be exact, and
// short enough to read.
std::string InlineCase(const Specimen& specimen) {
  const Graph& graph = specimen.model.graph();
  int64_t elements = CountWeights(graph);
  for (const Value& input : specimen.inputs) {
    if (!input.is_tensor() || IsComplex(input.tensor().dtype())) return "";
    elements += input.tensor().size();
  }
  if (elements > kMostElementsInATest || !specimen.outputs.empty()) return "";
  const std::string text = specimen.model.ToText();
  try {
    if (text != Printable(text) || text.find(StrCat(")", kRawDelimiter)) != std::string::npos ||
        !(Model::FromText(text).graph() ==
          Model::FromBytes(specimen.model.SelfContainedBytes()).graph()))
      return "";
  } catch (const Error&) {
    return "";
  }
  std::string code = StrCat("  const Graph graph = ParseGraph(R\"", kRawDelimiter, "(\n", text,
                            "\n)", kRawDelimiter, "\");\n");
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    code += StrCat("  options.inputs[", StringLiteral(graph.inputs[i]),
                   "] = ", TensorLiteral(specimen.inputs[i].tensor()), ";\n");
  }
  return code;
}

std::string OptionLines(const Mode& mode, const RunSettings& settings) {
  std::string code =
      StrCat("  BuildOptions options;\n  options.backend = ", StringLiteral(mode.backend.name),
             ";\n  options.level = ", mode.level, ";\n");
  const Options options = BackendOf(mode).options;
  for (const auto& [key, value] : options.values) {
    code += StrCat("  options.backend_options.values[", StringLiteral(key),
                   "] = ", StringLiteral(value), ";\n");
  }
  for (const std::string& pass : settings.skip_passes)
    code += StrCat("  options.skip_passes.insert(", StringLiteral(pass), ");\n");
  return code;
}

std::string OptionsLiteral(const Options& options) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : options.values)
    pairs.push_back(StrCat("{", StringLiteral(key), ", ", StringLiteral(value), "}"));
  return pairs.empty() ? "{}" : StrCat("{{", StrJoin(pairs, ", "), "}}");
}

std::string CheckLines(const Specimen& specimen, const RunSettings& settings) {
  std::string compiled = "graph";
  for (const ComponentSpec& pass : settings.passes) {
    compiled = StrCat("RunPass(", compiled, ", TestRegistry().GetPass(", StringLiteral(pass.name),
                      ")(", OptionsLiteral(pass.options), "))");
  }
  std::string code = StrCat("  RunResult run = BuildAndRun(", compiled, ", options);\n");
  for (const ComponentSpec& checker : settings.checkers) {
    if (checker.options.Has("arithmetic")) {
      code += StrCat("  run.arithmetic += ",
                     StringLiteral(" " + checker.options.GetString("arithmetic", "")), ";\n");
    }
  }
  const std::string tolerance =
      specimen.tolerance
          ? StrCat(", Tolerance{", specimen.tolerance->rtol, ", ", specimen.tolerance->atol, "}")
          : "";
  if (specimen.outputs.empty())
    return StrCat(code, "  EXPECT_THAT(run, MatchesReference(graph", tolerance, "));\n");
  return StrCat(code, "  ASSERT_EQ(run.outputs.size(), saved.outputs.size());\n",
                "  for (size_t i = 0; i < saved.outputs.size(); ++i)\n",
                "    EXPECT_THAT(run.outputs[i], IsCloseTo(saved.outputs[i]", tolerance, "));\n");
}

}  // namespace

std::string ReadableText(const Model& model) {
  return CountWeights(model.graph()) > kMostElementsInText ? "" : model.ToText() + "\n";
}

std::string GoogleTestSource(const Triage& triage, const RunSettings& settings) {
  const std::string in_line = InlineCase(*triage.reduced.specimen);
  std::string name;
  for (const unsigned char c :
       StrJoin(triage.reduced.trial.result.facts.operators, "").substr(0, 60)) {
    if (c < 0x80 && std::isalnum(c)) name += static_cast<char>(c);
  }
  std::string code = StrCat("// Fails until the bug in summary.md is fixed. To build it:\n//\n",
                            "//   assay_cc_test(name = \"reduced_test\"",
                            in_line.empty() ? ", data = glob([\"reduced/**\"])" : "", ")\n",
                            "#include <cmath>\n\n#include \"assay/assay.h\"\n",
                            settings.plugins.empty() && settings.passes.empty()
                                ? ""
                                : "#include \"assay/plugin/registry.h\"\n",
                            "\nnamespace assay {\nnamespace {\n\nTEST(Reduced, Runs", name, ") {\n",
                            "  OutsideMatrix(\"it shows a bug of one backend\");\n");
  for (const std::string& plugin : settings.plugins)
    code += StrCat("  TestRegistry().Load(", StringLiteral(plugin), ");\n");
  if (settings.oracle.name != "reference")
    code += StrCat("  TestDefaults().oracle = ", StringLiteral(settings.oracle.name), ";\n");
  code += OptionLines(triage.failure.cell.mode, settings);
  code += in_line.empty() ? "  const SavedCase saved = ReadCaseBeside(__FILE__, \"reduced\");\n"
                            "  const Graph& graph = saved.graph;\n"
                            "  options.inputs = saved.inputs;\n"
                          : in_line;
  return StrCat(code, CheckLines(*triage.reduced.specimen, settings),
                "}\n\n}  // namespace\n}  // namespace assay\n");
}

}  // namespace assay
