#include "assay/backends/command/pass.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "assay/base/error.h"
#include "assay/ir/edges.h"
#include "assay/onnx/full_check.h"
#include "assay/onnx/inference.h"

namespace assay::command {
namespace {

// The tool's own bytes are checked, since reading them mends some mistakes.
void RequireValid(const Model& before, const Model& after) {
  try {
    FullCheck(after);
  } catch (const Error& error) {
    try {
      FullCheck(before);
    } catch (const Error&) {
      return;
    }
    throw BackendFailure("ONNX's checker rejects its result: ", error.what());
  }
}

// A caller feeds and fetches by name. An input that nothing reads any more may go.
void RequireSameInterface(const Graph& before, const Graph& after) {
  if (after.outputs != before.outputs)
    throw BackendFailure("its outputs are ", after.outputs, ", and were ", before.outputs);
  for (const std::string& input : after.inputs) {
    if (std::ranges::count(before.inputs, input) == 0)
      throw BackendFailure("it has the new input '", input, "'");
  }
  for (const std::vector<std::string>* names : {&after.inputs, &after.outputs}) {
    for (const std::string& name : *names) {
      if (!MergeTypes(before.TypeOf(name), after.TypeOf(name))) {
        throw BackendFailure("it declares '", name, "' as ", after.TypeOf(name), ", which was ",
                             before.TypeOf(name));
      }
    }
  }
}

// A model whose batch was made dynamic by hand often declares the old size elsewhere.
bool ForgetSizes(Graph& graph) {
  for (auto& [name, type] : graph.types) {
    if (type.shape) std::ranges::fill(*type.shape, Dim());
  }
  for (Node& node : graph.nodes) RewriteSubgraphs(node, {}, ForgetSizes);
  return true;
}

// Returns whether the graph is valid with just this size there, as when a weight must match it.
bool AllowsOnly(const Graph& graph, const std::string& name, size_t axis, int64_t size) {
  const std::string symbol = graph.TypeOf(name).shape->at(axis).symbol;
  const auto allows = [&](int64_t tried) {
    Graph sized = graph;
    ForgetSizes(sized);
    for (const std::string& input : graph.inputs) {
      std::optional<Shape>& shape = (sized.types[input] = graph.TypeOf(input)).shape;
      for (size_t i = 0; shape && i < shape->size(); ++i) {
        if (symbol.empty() ? input == name && i == axis : (*shape)[i].symbol == symbol)
          (*shape)[i] = tried;
      }
    }
    try {
      FullCheck(sized);
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  const auto is_other = [&](int64_t other) { return other > 0 && other != size && allows(other); };
  return allows(size) &&
         std::ranges::none_of(std::array{int64_t{1}, size - 1, size + 1, 2 * size}, is_other);
}

// An output's size may become known, unless it follows a size that the caller chooses.
void RequireFreeSizes(const Graph& before, Graph after, Host& host) {
  const std::map<std::string, Type> declared = after.types;
  after.types.clear();
  for (const std::string& input : after.inputs) after.types[input] = before.TypeOf(input);
  try {
    InferTypes(after, host);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the check after each pass tells of it.
  }
  for (const std::vector<std::string>* names : {&after.inputs, &after.outputs}) {
    for (const std::string& name : *names) {
      const Shape free = after.TypeOf(name).shape.value_or(Shape());
      const Shape fixed =
          declared.contains(name) ? declared.at(name).shape.value_or(Shape()) : Shape();
      const Shape earlier = before.TypeOf(name).shape.value_or(Shape());
      for (size_t i = 0; i < std::min({free.size(), fixed.size(), earlier.size()}); ++i) {
        const bool is_chosen = names == &after.inputs || !free[i].symbol.empty();
        if (is_chosen && fixed[i].known() && !earlier[i].known() && free[i] == earlier[i] &&
            !AllowsOnly(before, name, i, fixed[i].size))
          throw BackendFailure("it fixes a size of '", name, "', which was ", before.TypeOf(name));
      }
    }
  }
}

// Most tools add names, notes and inferred types to whatever they are given.
Graph WithoutAnnotations(Graph graph) {
  graph.name.clear();
  graph.types.clear();
  graph.metadata.clear();
  for (Node& node : graph.nodes) {
    node.name.clear();
    node.metadata.clear();
    RewriteSubgraphs(node, {}, [](Graph& inner) {
      inner = WithoutAnnotations(std::move(inner));
      return true;
    });
  }
  return graph;
}

}  // namespace

Pass MakeCommandPass(std::shared_ptr<CommandBackend> processes, const Options& options) {
  return {.rewrite = [processes = std::move(processes), options](Graph& graph,
                                                                 const PassContext& context) {
    const Model before = graph;
    const Model after = processes->Rewrite(before, options, context.host);
    RequireValid(before, after);
    Graph result = after.graph();
    RequireSameInterface(graph, result);
    RequireFreeSizes(graph, result, context.host);
    for (const std::string& input : graph.inputs) result.types.emplace(input, graph.TypeOf(input));
    result.inputs = graph.inputs;
    if (WithoutAnnotations(result) == WithoutAnnotations(graph)) return false;
    graph = std::move(result);
    return true;
  }};
}

}  // namespace assay::command
