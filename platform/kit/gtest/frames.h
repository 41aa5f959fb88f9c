// Public: fixtures that keep the graph being built, which is called a frame.
#ifndef ASSAY_GTEST_FRAMES_H_
#define ASSAY_GTEST_FRAMES_H_

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "assay/dsl/builder.h"
#include "assay/gtest/execution.h"

namespace assay {

// Each thread has a stack of frames. The last two throw if it is empty.
GraphBuilder PushFrame(const GraphBuilder& builder = GraphBuilder());
GraphBuilder CurrentFrame();
Graph PopFrame();

// Closes every frame after the test.
class FrameTest : public ::testing::Test {
 protected:
  ~FrameTest() override;
};

// Also opens a root frame before it.
class RootFrameTest : public FrameTest {
 protected:
  RootFrameTest() { PushFrame(); }
};

// Three ordinary graphs. Init has run once by the time this exists. Main runs at each call, and
// DeInit at the end; those of their inputs that are named like an output of Init get that value.
class StagedModel {
 public:
  // A graph without outputs is left out.
  StagedModel(const Graph& init, const Graph& main, const Graph& deinit,
              const BuildOptions& options = {});
  StagedModel(const StagedModel&) = delete;
  StagedModel& operator=(const StagedModel&) = delete;
  ~StagedModel();

  RunResult Run(NamedValues inputs = {});
  // Runs DeInit, once. Otherwise the destructor does.
  RunResult Finish();

 private:
  struct Stage {
    CompiledModel model;
    NamedValues from_init;
  };

  std::optional<Stage> main_;
  std::optional<Stage> deinit_;
  bool finished_ = false;
};

// Also sets up Init, Main and DeInit, with Main as the current frame.
class StagedTest : public FrameTest {
 protected:
  StagedTest() { PushFrame(main_graph); }

  // Makes a value of Init one of its outputs, and an input of `user`, or else of the current frame.
  Expr FromInit(const Expr& value, std::optional<GraphBuilder> user = {},
                SourceLine here = SourceLine::current());

  // `options.inputs` are for Init.
  StagedModel BuildStages(const BuildOptions& options = {}) const {
    return {init_graph, main_graph, deinit_graph, options};
  }

  GraphBuilder init_graph;
  GraphBuilder main_graph;
  GraphBuilder deinit_graph;
};

}  // namespace assay

#endif  // ASSAY_GTEST_FRAMES_H_
