// What the kit remembers of the running test, and tells the runner about it. Any thread may call.
#ifndef ASSAY_PLATFORM_KIT_GTEST_TEST_IN_PROGRESS_H_
#define ASSAY_PLATFORM_KIT_GTEST_TEST_IN_PROGRESS_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "assay/base/error.h"
#include "assay/ir/graph.h"

namespace assay {

// It is empty outside a test.
std::string RunningTestName();

// Sends a note on the running test to the runner, if there is one.
void NoteOnTest(const std::string& key, const std::vector<std::string>& values);

// The test has given this graph to a pass or a backend.
void RememberGraph(const Graph& graph);
// Returns whether one of those graphs has a node, an operator or a value of this name.
bool WasInAGraph(const std::string& name);

// The latest RunPass() made `after` of `before`, by the passes of these names.
struct PassRun {
  Graph before;
  Graph after;
  std::vector<std::string> names;
  // This is `before` as the test gave it, before the earlier passes that it came from.
  Graph origin;
};
void RememberPassRun(PassRun run);
std::shared_ptr<const PassRun> LatestPassRun();
// Returns the graph that the test's recent passes have made this one of, or else this one.
Graph OriginOf(const Graph& graph);

// The test itself is wrong, so its failure is no known one. This throws the error.
[[noreturn]] void ThrowMistake(const Error& error);

// Writes a case into the folder, and returns the options of `assay run` that repeat its failure.
using CaseSaver = std::function<std::vector<std::string>(const std::string& folder)>;
// A matcher has found a mismatch. The case is saved if the test now fails with this message.
void OfferCase(const std::string& message, CaseSaver save);

}  // namespace assay

#endif  // ASSAY_PLATFORM_KIT_GTEST_TEST_IN_PROGRESS_H_
