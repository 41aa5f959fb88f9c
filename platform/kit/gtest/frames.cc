#include "assay/gtest/frames.h"

#include <algorithm>
#include <utility>

namespace assay {
namespace {

thread_local std::vector<GraphBuilder> frames;

}  // namespace

GraphBuilder PushFrame(const GraphBuilder& builder) { return frames.emplace_back(builder); }

GraphBuilder CurrentFrame() {
  if (frames.empty())
    throw InvalidInput(
        "no frame is open; call PushFrame(), or derive the fixture from RootFrameTest");
  return frames.back();
}

Graph PopFrame() {
  Graph graph = CurrentFrame().graph();
  frames.pop_back();
  return graph;
}

FrameTest::~FrameTest() { frames.clear(); }

StagedModel::StagedModel(const Graph& init, const Graph& main, const Graph& deinit,
                         const BuildOptions& options) {
  BuildOptions later = options;
  later.inputs.clear();
  BuildOptions unchecked = options;
  unchecked.output_shape.reset();
  const std::vector<Value> results =
      init.outputs.empty() ? std::vector<Value>() : BuildAndRun(init, unchecked).outputs;

  const auto build = [&](const Graph& graph) -> std::optional<Stage> {
    if (graph.outputs.empty()) return std::nullopt;
    NamedValues from_init;
    for (size_t i = 0; i < results.size(); ++i) {
      if (std::ranges::count(graph.inputs, init.outputs[i]) > 0)
        from_init[init.outputs[i]] = results[i];
    }
    return Stage{BuildModel(graph, later), from_init};
  };
  main_ = build(main);
  later.output_shape.reset();
  deinit_ = build(deinit);
}

StagedModel::~StagedModel() {
  try {
    if (!finished_) Finish();
  } catch (const std::exception& error) {
    ADD_FAILURE() << "DeInit: " << error.what();
  }
}

RunResult StagedModel::Run(NamedValues inputs) {
  if (finished_ || !main_)
    throw InvalidInput(finished_ ? "Main cannot run after DeInit" : "Main has no outputs");
  for (const auto& [name, value] : main_->from_init) {
    if (!inputs.emplace(name, value).second)
      throw InvalidInput("input '", name, "' comes from Init");
  }
  return main_->model.Run(inputs);
}

RunResult StagedModel::Finish() {
  if (std::exchange(finished_, true)) throw InvalidInput("DeInit has already run");
  return deinit_ ? deinit_->model.Run(deinit_->from_init) : RunResult();
}

Expr StagedTest::FromInit(const Expr& value, std::optional<GraphBuilder> user, SourceLine here) {
  // Its own name could clash with one that the other graph has made up.
  const std::string name = StrCat("init/", init_graph.graph().outputs.size());
  init_graph.Output(init_graph.Named(name, init_graph.Copy(value, here), here), here);
  return (user ? *user : CurrentFrame()).Input(name, value.type(), here);
}

}  // namespace assay
