#include "assay/workflows/triage/arithmetic_cause.h"

#include <algorithm>

#include "assay/base/random.h"
#include "assay/base/str_cat.h"
#include "assay/ir/float_format.h"
#include "assay/ir/writer.h"
#include "assay/workflows/triage/triage_state.h"

namespace assay {
namespace {

constexpr std::string_view kFlushed = "subnormals=flushed";

// Returns the arithmetic that the checker's advice names.
std::string AdvisedArithmetic(const Result& result) {
  constexpr std::string_view kLabel = "\nthe arithmetic '";
  const size_t label = result.message.find(kLabel);
  if (result.status != Status::kFail || label == std::string::npos) return "";
  const size_t start = label + kLabel.size();
  return result.message.substr(start, result.message.find('\'', start) - start);
}

// Returns a case of one node, whose results are subnormal if that is asked for.
CasePtr PlainNode(const char* op, DType dtype, bool is_subnormal) {
  constexpr int64_t kSize = 64;
  Rng rng(0);
  const double smallest_normal = DecodeFloat(dtype, 1) / Epsilon(dtype);
  GraphWriter writer;
  std::vector<Value> inputs;
  std::vector<std::string> names;
  for (const double scale : {is_subnormal ? smallest_normal / 4 : 1.0, 1.0}) {
    if (!inputs.empty() && std::string_view(op) == "Exp") break;
    Tensor factor(dtype, {kSize, kSize});
    for (int64_t i = 0; i < factor.size(); ++i) factor.SetDouble(i, scale * rng.Uniform(0.5, 1));
    names.push_back(writer.Input(StrCat("x", names.size()), Type::Of(factor)));
    inputs.emplace_back(factor);
  }
  writer.Output(writer.Op(op, names));
  Graph graph = writer.graph();
  graph.types[graph.outputs[0]] = TypeOf(inputs[0]);
  return std::make_shared<const Case>(CaseInMemory(graph, {inputs}));
}

}  // namespace

std::optional<Cause> ArithmeticCauses::Find(const DetailedResult& failure, Session& session) {
  const std::string advised = AdvisedArithmetic(failure.result);
  if (advised.empty()) return std::nullopt;
  const Mode& mode = failure.result.cell.mode;
  const bool is_subnormal = advised == kFlushed;
  const bool is_half = std::ranges::count(failure.result.facts.dtypes, "float32") == 0 &&
                       std::ranges::count(failure.result.facts.dtypes, "float16") > 0;
  const DType dtype = advised.starts_with("float64") ? DType::kFloat64
                      : is_half                      ? DType::kFloat16
                                                     : DType::kFloat32;
  const TriageRequest request{.failure = failure};
  TriageState state(request, session);
  const std::lock_guard lock(mutex_);
  const std::string key = StrCat(CellName("", mode), BackendOf(mode), dtype, is_subnormal);
  for (const char* op : {"Mul", "MatMul", "Exp"}) {
    if (!shown_.contains(key + op)) {
      const Result result = state.Try(PlainNode(op, dtype, is_subnormal), mode.level).result;
      shown_[key + op] = AdvisedArithmetic(result);
    }
    const std::string& shown = shown_[key + op];
    // Looser products and sums do not explain an operator that has none.
    const bool is_general = !shown.starts_with("products") && !shown.starts_with("sums");
    const bool is_alike =
        advised.starts_with("products") || advised.starts_with("sums") || shown == advised;
    // Many tools have their functions only for a narrower type, while their products are exact.
    const bool explains = std::string_view(op) == "Exp"
                              ? shown == advised && dtype == DType::kFloat64
                              : is_general || is_alike;
    if (!shown.empty() && explains) return Cause{.tool = ToolOf(mode), .arithmetic = shown};
  }
  return std::nullopt;
}

}  // namespace assay
