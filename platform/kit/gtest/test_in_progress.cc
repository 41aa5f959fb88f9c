#include "assay/gtest/test_in_progress.h"

#include <gtest/gtest.h>

#include <cstdio>
#include <deque>
#include <mutex>
#include <set>
#include <unordered_set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/process/runner_notes.h"
#include "assay/gtest/known_failure.h"
#include "assay/ir/edges.h"

namespace assay {
namespace {

struct TestMemory {
  std::set<std::string> operators;
  std::unordered_set<std::string> names;
  // The latest is first.
  std::deque<std::shared_ptr<const PassRun>> pass_runs;
  bool has_mistake = false;
  std::string offered_message;
  CaseSaver offered;
  CaseSaver chosen;
};

std::mutex memory_mutex;
TestMemory& Memory() {
  static TestMemory& memory = *new TestMemory;
  return memory;
}

void SaveChosenCase(const CaseSaver& save) {
  static int cases = 0;
  const std::string name = StrCat("case_", ++cases);
  try {
    std::vector<std::string> note = save(StrCat(RunnersFolder(), "/", name));
    note.insert(note.begin(), name);
    NoteOnTest("case", note);
  } catch (const std::exception&) {
    std::printf("the case was not saved: %s\n", CurrentError().what());
  }
}

class RunningTestListener : public ::testing::EmptyTestEventListener {
  // A mismatch under Not() is no failure, and a later failure is not about it.
  void OnTestPartResult(const ::testing::TestPartResult& part) override {
    const std::lock_guard lock(memory_mutex);
    TestMemory& memory = Memory();
    if (part.failed() && !memory.chosen &&
        std::string_view(part.message()).find(memory.offered_message) != std::string_view::npos)
      memory.chosen = memory.offered;
  }

  void OnTestStart(const ::testing::TestInfo& /*test*/) override { Forget(); }

  void OnTestEnd(const ::testing::TestInfo& test) override {
    const TestMemory memory = Forget();
    const ::testing::TestResult& result = *test.result();
    SettleKnownFailure(result, memory.has_mistake);
    if (result.Failed() && memory.chosen) SaveChosenCase(memory.chosen);
    std::vector<std::string> properties;
    for (int i = 0; i < result.test_property_count(); ++i) {
      const ::testing::TestProperty& property = result.GetTestProperty(i);
      properties.push_back(StrCat(property.key(), "=", property.value()));
    }
    if (!properties.empty()) NoteOnTest("properties", properties);
  }

  static TestMemory Forget() {
    const std::lock_guard lock(memory_mutex);
    return std::exchange(Memory(), {});
  }
};

[[maybe_unused]] const bool kListensToTests = [] {
  RunnersFolder();
  ::testing::UnitTest::GetInstance()->listeners().Append(new RunningTestListener);
  return true;
}();

}  // namespace

std::string RunningTestName() {
  const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
  return test ? StrCat(test->test_suite_name(), ".", test->name()) : "";
}

void NoteOnTest(const std::string& key, const std::vector<std::string>& values) {
  if (!RunnersFolder().empty()) SendNote(RunningTestName(), key, values);
}

void RememberGraph(const Graph& graph) {
  std::unique_lock lock(memory_mutex);
  TestMemory& memory = Memory();
  const size_t known = memory.operators.size();
  memory.names.insert(graph.inputs.begin(), graph.inputs.end());
  for (const auto& [name, tensor] : graph.constants) memory.names.insert(name);
  ForEachNode(graph, [&](const Node& node) {
    memory.operators.insert(node.qualified_op());
    memory.names.insert({node.name, node.op, node.qualified_op()});
    memory.names.insert(node.outputs.begin(), node.outputs.end());
  });
  if (memory.operators.size() == known) return;
  const std::vector<std::string> operators(memory.operators.begin(), memory.operators.end());
  lock.unlock();
  NoteOnTest("operators", operators);
}

bool WasInAGraph(const std::string& name) {
  const std::lock_guard lock(memory_mutex);
  return Memory().names.contains(name);
}

void RememberPassRun(PassRun run) {
  const std::lock_guard lock(memory_mutex);
  constexpr size_t kMostRemembered = 16;
  auto& runs = Memory().pass_runs;
  runs.push_front(std::make_shared<const PassRun>(std::move(run)));
  if (runs.size() > kMostRemembered) runs.pop_back();
}

std::shared_ptr<const PassRun> LatestPassRun() {
  const std::lock_guard lock(memory_mutex);
  return Memory().pass_runs.empty() ? nullptr : Memory().pass_runs.front();
}

Graph OriginOf(const Graph& graph) {
  const std::lock_guard lock(memory_mutex);
  for (const std::shared_ptr<const PassRun>& run : Memory().pass_runs) {
    if (run->after == graph) return run->origin;
  }
  return graph;
}

void ThrowMistake(const Error& error) {
  const std::lock_guard lock(memory_mutex);
  Memory().has_mistake = true;
  throw Error(error);
}

void OfferCase(const std::string& message, CaseSaver save) {
  if (RunnersFolder().empty()) return;
  const std::lock_guard lock(memory_mutex);
  Memory().offered_message = message;
  Memory().offered = std::move(save);
}

}  // namespace assay
