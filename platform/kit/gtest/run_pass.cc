#include "assay/gtest/run_pass.h"

#include <algorithm>
#include <iostream>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/gtest/environment.h"
#include "assay/gtest/execution.h"
#include "assay/gtest/test_host.h"
#include "assay/gtest/test_in_progress.h"
#include "assay/matrix/cell.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/schema.h"
#include "assay/pass/pass_checks.h"
#include "assay/plugin/registry.h"

namespace assay {
namespace {

class PrintingHost : public TestHost {
 public:
  explicit PrintingHost(const std::set<std::string>& phases)
      : phases_(phases.begin(), phases.end()) {}

  bool WantsSnapshot(std::string_view phase) override {
    return phases_.contains(phase) || Host::WantsSnapshot(phase);
  }
  void Snapshot(std::string_view phase, const Graph& graph) override {
    if (phases_.contains(phase))
      std::cout << "after " << phase << ":\n" << graph << '\n' << std::flush;
    Host::Snapshot(phase, graph);
  }

 private:
  std::set<std::string, std::less<>> phases_;
};

// A misspelt name would leave a test that checks something else.
void CheckNames(const Pass& pass, const PassOptions& options) {
  std::vector<std::string> known = pass.parts;
  known.push_back(pass.name);
  for (const auto* names : {&options.required, &options.disabled, &options.print_after}) {
    for (const std::string& name : *names) {
      if (std::ranges::count(known, name) == 0)
        throw InvalidInput(UnknownName("pass", name, known));
    }
  }
}

}  // namespace

PassRef::PassRef(Pass own) : pass(std::move(own)) {}
PassRef::PassRef(const char* name) : PassRef(std::string(name)) {}
PassRef::PassRef(const std::string& name) : PassRef(name, {}) {}
PassRef::PassRef(const std::string& name, const Options& options)
    : spec(ToString(ComponentSpec{name, options})) {
  TestRegistry().CheckOptions(ComponentKind::kPass, name, options);
  pass = TestRegistry().GetPass(name)(options);
}

Pass Sequential(std::initializer_list<PassRef> passes) {
  std::vector<Pass> resolved;
  for (const PassRef& reference : passes) resolved.push_back(reference.pass);
  return Sequential(std::move(resolved));
}

Graph RunPass(const Graph& graph, const PassRef& pass, const PassOptions& options) {
  CheckNames(pass.pass, options);
  Graph result = BindParams(graph, options.params);
  Verify(result);
  RememberGraph(result);
  PassRun run{.before = result, .origin = BindParams(OriginOf(graph), options.params)};
  PrintingHost host(options.print_after);
  const auto evaluate = [](const Graph& constant) { return RunOnOracle(constant, {}); };
  ApplyPass(pass.pass, result, {host, options.level, options.required, options.disabled, evaluate});
  // The test may go on to write to either graph's weights.
  CopyTensors(result);
  run.after = result;
  run.names = pass.spec.empty() ? pass.pass.parts : std::vector{pass.spec};
  std::erase_if(run.names, [&](const std::string& name) {
    return name == "sequential" || options.disabled.contains(name);
  });
  RememberPassRun(std::move(run));
  return result;
}

Expr RunPass(const Expr& value, const PassRef& pass, const PassOptions& options) {
  const Graph result = RunPass(value.graph(), pass, options);
  return GraphBuilder(result).Find(result.outputs.at(0));
}

Graph RunInference(const Graph& graph) {
  Graph result = graph;
  Verify(result);
  TestHost host;
  InferTypes(result, host);
  return result;
}

PassRef::~PassRef() = default;

const PassOptions& internal::NoPassOptions() {
  static const PassOptions kNone;
  return kNone;
}

}  // namespace assay
