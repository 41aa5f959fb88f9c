#include "assay/workflows/triage/repro_script.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "assay/base/files.h"
#include "assay/base/json.h"
#include "assay/base/text.h"
#include "assay/base/words.h"
#include "assay/results/folder/folder_entries.h"
#include "assay/workflows/triage/triage_state.h"

namespace assay {
namespace {

// JSON's strings are Python's too.
std::string PythonString(std::string_view text) {
  std::string literal;
  AppendJsonString(literal, text);
  return literal;
}

// The script allows half of the worst error that was seen, but no more than ONNX's usual tolerance.
double ToleranceOfScript(const DetailedResult& run) {
  double usual = 1e-3;
  double worst = 0;
  for (size_t set = 0; set < std::min(run.outputs.size(), run.oracle_outputs.size()); ++set) {
    const std::vector<Value> wanted = run.oracle_outputs[set].value_or(std::vector<Value>());
    for (size_t i = 0; i < std::min(wanted.size(), run.outputs[set].size()); ++i) {
      if (TypeOf(wanted[i]) != TypeOf(run.outputs[set][i]) || !wanted[i].is_tensor()) continue;
      const Tensor& expected = wanted[i].tensor();
      if (!IsFloat(expected.dtype())) continue;
      if (Bits(expected.dtype()) <= 16) usual = 1e-2;
      const std::vector<double> numbers = expected.ToDoubles();
      double largest = 0;
      for (const double x : numbers)
        largest = std::isfinite(x) ? std::max(largest, std::fabs(x)) : largest;
      for (int64_t k = 0; k < expected.size(); ++k) {
        const double error = std::fabs(run.outputs[set][i].tensor().GetDouble(k) - numbers[k]);
        worst = std::fmax(worst, error / (std::fabs(numbers[k]) + largest));
      }
    }
  }
  return worst > 0 ? std::min(usual, worst / 2) : usual;
}

// These lines of Python make a function `run` of a list of inputs.
struct ToolLines {
  std::string imports;
  std::string prepare;
  std::string file;
  // These follow the comparison of the outputs.
  std::string last;
};

// Makes `tool` the object that the option `python` names.
ToolLines LoadPythonTool(const Options& options) {
  const std::string name = options.GetString("python", "");
  const size_t end = name.ends_with(".py") ? name.size() - 3 : name.rfind(".py.");
  ToolLines lines;
  if (end != std::string::npos && std::filesystem::is_regular_file(name.substr(0, end + 3))) {
    lines.file = ReadFile(name.substr(0, end + 3));
    lines.imports = "import repro_tool\n";
    lines.prepare = StrCat("tool = repro_tool", name.substr(end + 3), "\n");
  } else {
    lines.imports = "import pkgutil\n";
    lines.prepare = StrCat("tool = pkgutil.resolve_name(", PythonString(name), ")\n");
  }
  std::vector<std::string> arguments;
  for (const std::string& word : SplitWords(options.GetString("args", ""))) {
    const size_t equals = word.find('=');
    arguments.push_back(
        StrCat(PythonString(word.substr(0, equals)), ": ", PythonString(word.substr(equals + 1))));
  }
  lines.prepare += StrCat("options = {", StrJoin(arguments, ", "), "}\n");
  return lines;
}

ToolLines OnnxRuntimeLines(int level) {
  constexpr const char* kLevels[] = {"DISABLE_ALL", "ENABLE_BASIC", "ENABLE_EXTENDED",
                                     "ENABLE_ALL"};
  return {"import onnxruntime\n",
          StrCat("options = onnxruntime.SessionOptions()\n"
                 "options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_",
                 kLevels[level], R"(
session = onnxruntime.InferenceSession(model.SerializeToString(), options)
run = lambda inputs: session.run(None, dict(zip(names, inputs)))
)")};
}

ToolLines PythonBackendLines(const Options& options, std::optional<int> level) {
  ToolLines lines = LoadPythonTool(options);
  if (level) lines.prepare += StrCat("options[\"level\"] = ", *level, "\n");
  lines.prepare += R"(if hasattr(tool, "assay_passes"):
    options["skip_passes"] = set()
if hasattr(tool, "prepare"):
    device = options.pop("device", "CPU")
    run = tool.prepare(model, device, **options).run
else:
    session = tool(model.SerializeToString(), **options)
    run = lambda inputs: session.run(None, dict(zip(names, inputs)))
)";
  return lines;
}

ToolLines PythonPassLines(const Options& options, Status status) {
  ToolLines lines = LoadPythonTool(options);
  lines.imports += "from onnx.reference import ReferenceEvaluator\n";
  lines.prepare += R"(outputs = [value.name for value in model.graph.output]
model = tool(model, **options) or model
onnx.checker.check_model(model, full_check=True)
assert [value.name for value in model.graph.output] == outputs
run = lambda inputs: ReferenceEvaluator(model).run(None, dict(zip(names, inputs)))
)";
  if (status != Status::kError) return lines;
  lines.last = R"(
original = onnx.load(case / "model.onnx").graph
types = {value.name: value.type for value in [*original.input, *original.output]}
for value in [*model.graph.input, *model.graph.output]:
    assert value.name in weights or value.type == types.get(value.name), f"{value.name} has changed"
)";
  return lines;
}

bool HasOnlyTensors(const Graph& graph) {
  const auto is_tensor = [&](const std::string& name) {
    return !graph.TypeOf(name).sequence && !graph.TypeOf(name).optional;
  };
  return std::ranges::all_of(graph.inputs, is_tensor) &&
         std::ranges::all_of(graph.outputs, is_tensor);
}

std::optional<ToolLines> LinesOfTool(const Mode& mode, const Cause& cause, const Components& passes,
                                     const BackendVariant& variant) {
  if (const auto pass = std::ranges::find(passes, cause.tool, NameOfTool); pass != passes.end()) {
    if (passes.size() > 1 || !pass->options.Has("python")) return std::nullopt;
    return PythonPassLines(pass->options, cause.status);
  }
  const ComponentSpec backend = BackendOf(mode);
  if (!passes.empty()) return std::nullopt;
  if (backend.name == "onnxruntime") return OnnxRuntimeLines(mode.level);
  if (backend.name != "command" || !backend.options.Has("python")) return std::nullopt;
  return PythonBackendLines(backend.options,
                            variant.levels.empty() ? std::nullopt : std::optional(mode.level));
}

}  // namespace

ReproScript WriteReproScript(const Triage& triage, const Cause& cause, const RunSettings& settings,
                             const BackendVariant& backend) {
  const DetailedResult& run = triage.reduced;
  const auto tool = LinesOfTool(triage.failure.cell.mode, cause, settings.spec.passes, backend);
  if (!tool || !HasOnlyTensors(run.data->model.graph())) return {};
  char tolerance[32];
  std::snprintf(tolerance, sizeof(tolerance), "%.2g", ToleranceOfScript(run));
  return {StrCat("from pathlib import Path\n\nimport numpy as np\nimport onnx\n", tool->imports, R"(
case = Path(__file__).parent / ")",
                 kReducedFolder, R"("
model = onnx.load(case / "model.onnx")
weights = {tensor.name for tensor in model.graph.initializer}
names = [value.name for value in model.graph.input if value.name not in weights]
)",
                 tool->prepare, "tolerance = ", tolerance, R"(


def in_order(paths):
    return sorted(paths, key=lambda path: int(path.stem.rpartition("_")[2]))


def load(paths):
    return [onnx.numpy_helper.to_array(onnx.load_tensor(path)) for path in in_order(paths)]


for data in in_order(case.glob("test_data_set_*")):
    results = run(load(data.glob("input_*.pb")))
    if isinstance(results, dict):
        results = [results[value.name] for value in model.graph.output]
    results = [results] if hasattr(results, "shape") else list(results)
    assert len(results) == len(model.graph.output), f"there are {len(results)} outputs"
    for actual, expected in zip(map(np.asarray, results), load(data.glob("output_*.pb"))):
        assert actual.shape == expected.shape, f"the shape is {actual.shape}, not {expected.shape}"
        assert actual.dtype == expected.dtype, f"the type is {actual.dtype}, not {expected.dtype}"
        if "float" not in expected.dtype.name:
            np.testing.assert_array_equal(actual, expected)
            continue
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        np.testing.assert_allclose(actual, expected, tolerance, tolerance * largest)
)",
                 tool->last),
          tool->file};
}

}  // namespace assay
