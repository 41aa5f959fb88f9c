// Runs some tests of a program in one process, and says what became of each.
#ifndef ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_BATCH_H_
#define ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_BATCH_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/base/files.h"
#include "assay/cases/test_list.h"
#include "assay/engine/programs/test_output.h"
#include "assay/engine/workers/worker_pool.h"

namespace assay {

struct TestCell {
  const ProgramTest* test;
  Cell cell;
};

// They have the order in which the program runs them.
using TestBatch = std::vector<const TestCell*>;

struct EndedTest {
  const TestCell* cell;
  TestOutcome outcome;
  TestNotes notes;
  // So many tests of the batch had ended before it.
  size_t place = 0;
  // This is true if the test ended, and then its process failed to exit cleanly.
  bool fails_at_exit = false;
  // It is set if that exit may only be how main() reports a failed test. It is then the outcome.
  std::optional<TestOutcome> own_outcome;
  // It has any case that the notes name.
  std::shared_ptr<const TemporaryFolder> folder;
};

// Calls `on_end` for each test that ends. If the process dies, so does the test that was running,
// and the later ones are not reported. No test at all is if it cannot be told which one that was,
// or if the client wants no more.
void RunTestBatch(const CaseSource& source, const RunSettings& settings, const TestBatch& batch,
                  JobClient& client, const std::function<void(EndedTest)>& on_end);

}  // namespace assay

#endif  // ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_BATCH_H_
