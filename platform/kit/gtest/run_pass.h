// Public: runs passes in a test. What they are given never changes.
#ifndef ASSAY_GTEST_RUN_PASS_H_
#define ASSAY_GTEST_RUN_PASS_H_

#include <initializer_list>
#include <set>
#include <string>

#include "assay/base/options.h"
#include "assay/dsl/builder.h"
#include "assay/dsl/values.h"
#include "assay/pass/pass.h"

namespace assay {

// A pass, or the name of one in the registry.
struct PassRef {
  // NOLINTBEGIN(google-explicit-constructor)
  PassRef(Pass own);
  PassRef(const char* name);
  PassRef(const std::string& name);
  // NOLINTEND(google-explicit-constructor)
  // It throws if the pass does not list one of the options.
  PassRef(const std::string& name, const Options& options);
  ~PassRef();

  Pass pass;
  // A pass of the registry has its name here, with its options as --passes takes them.
  std::string spec;
};

// Sequential({"fold-constants", MyPass()}).
Pass Sequential(std::initializer_list<PassRef> passes);

struct PassOptions {
  // Bound first.
  NamedTensors params;
  int level = 3;
  // Each name in these three is the pass's own, or one of its parts.
  std::set<std::string> required;
  std::set<std::string> disabled;
  // Prints the graph after these passes. To assert on it, use a PhaseCapture.
  std::set<std::string> print_after;
};

namespace internal {
const PassOptions& NoPassOptions();
}

// The graph is verified after each pass. Constant folding computes with the oracle.
Graph RunPass(const Graph& graph, const PassRef& pass,
              const PassOptions& options = internal::NoPassOptions());
Expr RunPass(const Expr& value, const PassRef& pass,
             const PassOptions& options = internal::NoPassOptions());

Graph RunInference(const Graph& graph);

}  // namespace assay

#endif  // ASSAY_GTEST_RUN_PASS_H_
