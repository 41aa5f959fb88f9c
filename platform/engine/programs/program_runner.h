// Sees the tests of a GoogleTest program through, in as few processes as their crashes allow.
#ifndef ASSAY_PLATFORM_ENGINE_PROGRAMS_PROGRAM_RUNNER_H_
#define ASSAY_PLATFORM_ENGINE_PROGRAMS_PROGRAM_RUNNER_H_

#include <string>

#include "assay/engine/programs/test_batch.h"

namespace assay {

// A test that fails after others in its process is run again alone. If it passes then, delta
// debugging finds the earlier tests that it needs.
class ProgramRunner : public JobExecutor {
 public:
  // That takes time, so it is done for each crash, but only for so many other failures.
  ProgramRunner(const RunSettings& settings, int failures_to_confirm)
      : settings_(settings), failures_to_confirm_(failures_to_confirm) {}

  void Run(CaseJob job, JobClient& client) override;

 private:
  // Returns the tests that did not end.
  TestBatch RunOnce(const CaseSource& source, const TestBatch& batch, JobClient& client);
  // `before` has the tests that had ended in its process.
  Result Confirm(const CaseSource& source, EndedTest ended, const TestBatch& before,
                 JobClient& client) const;
  bool ExitsBadly(const CaseSource& source, const TestBatch& batch, JobClient& client) const;
  void Echo(const TestOutcome& outcome) const;

  const RunSettings& settings_;
  int failures_to_confirm_;
};

}  // namespace assay

#endif  // ASSAY_PLATFORM_ENGINE_PROGRAMS_PROGRAM_RUNNER_H_
