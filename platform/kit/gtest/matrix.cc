#include "assay/gtest/matrix.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/process/runner_notes.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/gtest/environment.h"
#include "assay/gtest/test_engine.h"
#include "assay/gtest/test_in_progress.h"

namespace assay {
namespace {

using internal::MatrixTest;
using internal::TestCell;

struct MatrixState {
  std::vector<MatrixTest> tests;
  // Each has a suite's restrictions, and no body.
  std::vector<MatrixTest> suites;
  std::deque<TestCell> cells;
  Combination modes;
  uint64_t cell_id = 0;
  uint64_t cells_entered = 0;
};

MatrixState& State() {
  static MatrixState& state = *new MatrixState;
  return state;
}

std::string RerunCommand(const std::string& test) {
  const std::string seed = BaseSeed() == 0 ? "" : StrCat("ASSAY_SEED=", BaseSeed(), " ");
  if (const char* target = std::getenv("TEST_TARGET")) {
    return StrCat("bazel test ", ShellQuote(target), seed.empty() ? " " : " --test_env=" + seed,
                  ShellQuote("--test_filter=" + test));
  }
  const char* plugins = std::getenv("ASSAY_PLUGIN_PATH");
  return StrCat(seed, plugins ? StrCat("ASSAY_PLUGIN_PATH=", ShellQuote(plugins), " ") : "",
                ShellQuote(ExecutablePath()), " ", ShellQuote("--gtest_filter=" + test));
}

class EmptyTest : public ::testing::Test {
  void TestBody() override {}
};

// A cell that only fails, so that a mistake in the restrictions cannot pass for no test at all.
void AddMistake(const MatrixTest& test, const std::string& message) {
  test.add(test, State().cells.emplace_back(TestCell{.mistake = message}),
           StrCat(test.name, "__BadRestrictions"));
}

bool IsListingForRunner() { return GTEST_FLAG_GET(list_tests) && !RunnersFolder().empty(); }

void AddTestCell(const MatrixTest& test, const TestCell& cell) {
  const std::string name = StrCat(test.name, "__", cell.suffix);
  test.add(test, State().cells.emplace_back(cell), name);
  if (!IsListingForRunner()) return;
  std::vector<std::string> modes;
  for (const auto& [axis, mode] : cell.modes) modes.insert(modes.end(), {axis, mode});
  SendNote(StrCat(test.suite, ".", name), "modes", modes);
}

void RegisterCells() {
  const std::vector<MatrixTest> tests = std::exchange(State().tests, {});
  const std::vector<MatrixTest> suites = std::exchange(State().suites, {});
  const auto same_suite = [](const MatrixTest& a, const MatrixTest& b) {
    return std::string_view(a.suite) == b.suite;
  };
  for (const MatrixTest& suite : suites) {
    if (std::ranges::any_of(tests, [&](const MatrixTest& test) { return same_suite(suite, test); }))
      continue;
    // Not in that suite itself, whose fixture is unknown.
    AddMistake({"UnusedSuite",
                suite.suite,
                suite.file,
                suite.line,
                {},
                &internal::AddCell<::testing::Test, EmptyTest>},
               StrCat("ASSAY_SUITE restricts ", suite.suite, ", which has no ASSAY_TEST"));
  }
  for (const MatrixTest& test : tests) {
    std::vector<Restriction> restrictions;
    for (const MatrixTest& suite : suites) {
      if (same_suite(suite, test))
        restrictions.insert(restrictions.end(), suite.restrictions.begin(),
                            suite.restrictions.end());
    }
    restrictions.insert(restrictions.end(), test.restrictions.begin(), test.restrictions.end());
    try {
      for (const TestCell& cell : internal::ExpandModes(restrictions)) AddTestCell(test, cell);
    } catch (const Error& error) {
      AddMistake(test, error.what());
    }
  }
  if (IsListingForRunner()) SendNote("", "files", PluginFilesOfTests());
}

// InitGoogleTest() evaluates the generators of parameterized tests, after every static has been
// initialised. This one yields nothing, and registers the cells instead.
class AssayMatrixHook : public ::testing::TestWithParam<int> {};
TEST_P(AssayMatrixHook, NeverRuns) { FAIL(); }
INSTANTIATE_TEST_SUITE_P(, AssayMatrixHook,
                         ::testing::ValuesIn((RegisterCells(), std::vector<int>())));
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(AssayMatrixHook);

}  // namespace

bool HasMode(const std::string& axis) { return State().modes.contains(axis); }

const std::string& CurrentMode(const std::string& axis) {
  if (!HasMode(axis)) throw InvalidInput("the running test has no axis '", axis, "'");
  return State().modes.at(axis);
}

void OutsideMatrix(const char* reason) {
  if (OneLine(reason).empty()) throw InvalidInput("OutsideMatrix() needs a reason");
  ::testing::Test::RecordProperty("outside_matrix", reason);
}

namespace internal {

ModeScope::ModeScope(const TestCell& cell) {
  const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
  const std::string name = RunningTestName();
  // A runner gives its own command.
  if (RunnersFolder().empty())
    trace_ = std::make_unique<::testing::ScopedTrace>(
        test.file(), test.line(), StrCat(name, "\nrerun: ", RerunCommand(name)));
  State().modes = {cell.modes.begin(), cell.modes.end()};
  State().cell_id = ++State().cells_entered;
  if (!cell.mistake.empty()) {
    [&] { GTEST_FAIL_AT(test.file(), test.line()) << cell.mistake; }();
    return;
  }
  if (!cell.skipped_because.empty()) {
    [&] { GTEST_SKIP() << cell.skipped_because; }();
    return;
  }
  if (!cell.fails_because.empty())
    ExpectFailure(cell.fails_because.c_str(), cell.fails_with.c_str());
  try {
    for (const auto& [axis_name, mode] : cell.modes) {
      const ModeAxis axis = FindAxis(axis_name);
      if (axis.enter) axis.enter(mode);
      entered_.emplace_back(axis, mode);
    }
  } catch (...) {
    Leave();
    throw;
  }
}

ModeScope::~ModeScope() { Leave(); }

void ModeScope::Leave() {
  for (; !entered_.empty(); entered_.pop_back()) {
    const auto& [axis, mode] = entered_.back();
    try {
      if (axis.leave) axis.leave(mode);
    } catch (...) {
      ADD_FAILURE() << "leaving " << axis.name << " " << mode << ": " << CurrentError().what();
    }
  }
  State().modes.clear();
  State().cell_id = 0;
}

uint64_t ModeScope::CurrentId() { return State().cell_id; }

bool AddMatrixTest(const MatrixTest& test) {
  State().tests.push_back(test);
  return true;
}

bool RestrictSuite(const char* suite, const char* file, int line, Restrictions restrictions) {
  State().suites.push_back({suite, "", file, line, restrictions, nullptr});
  return true;
}

}  // namespace internal
}  // namespace assay
