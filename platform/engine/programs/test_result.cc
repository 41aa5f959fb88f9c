#include "assay/engine/programs/test_result.h"

#include <filesystem>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/folder/folder_writer.h"
#include "assay/base/text.h"
#include "assay/engine/options/failure.h"
#include "assay/matrix/test_cells.h"

namespace assay {
namespace {

std::string MessageOf(const TestOutcome& outcome, const ProgramTest& test) {
  if (outcome.status == Status::kPass) return "";
  if (outcome.status == Status::kSkipped)
    return outcome.problem.empty() ? SkipReasonIn(outcome.output) : outcome.problem;
  const std::string failures = DescribeFailures(outcome.output, test.source_line);
  if (outcome.problem.empty()) return failures.empty() ? "the test failed" : failures;
  // The message of a crash has the last output already.
  return outcome.status == Status::kError && !failures.empty() ? outcome.problem + "\n" + failures
                                                               : outcome.problem;
}

// The kit has judged a failure that the source expects, and has said so in a note.
void TakeKnownFailure(TestNotes& notes, Result& result) {
  const std::vector<std::string>& known = notes["xfail"];
  if (known.size() == 2 && result.status == Status::kSkipped) {
    result.status = Status::kXfail;
    result.observed = Status::kFail;
    result.reason = known[0];
    result.message = known[1];
  } else if (!notes["xpass"].empty() && result.status == Status::kFail) {
    result.status = Status::kXpass;
    result.reason = notes["xpass"][0];
  }
}

// The note has the name of the case's folder, and then the options that repeat its failure.
void CopySavedCase(const EndedTest& ended, const std::vector<std::string>& note,
                   const RunSettings& settings, Result& result) {
  namespace fs = std::filesystem;
  const fs::path saved = *ended.folder / note[0];
  const FolderWriter writer(settings.out);
  std::string line;
  try {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(saved)) {
      if (entry.is_regular_file())
        writer.Write(result.folder / entry.path().lexically_relative(saved),
                     ReadFile(entry.path()));
    }
    result.saved_options.assign(note.begin() + 1, note.end());
    line = "\nthe case is saved, and --triage reduces it";
  } catch (const std::exception&) {
    line = StrCat("\nnot saved: ", CurrentError().what());
  }
  result.message.insert(CauseOf(result).size(), line);
}

}  // namespace

Result ResultOfTest(const CaseSource& source, const RunSettings& settings, EndedTest ended,
                    const TestBatch& earlier, const std::string& remark) {
  const ProgramTest& test = *ended.cell->test;
  TestNotes& notes = ended.notes;
  Result result{.cell = ended.cell->cell,
                .case_name = CaseNameOfTest(source, test),
                .status = ended.outcome.status,
                .message = MessageOf(ended.outcome, test),
                .seconds = ended.outcome.seconds,
                .facts = {.operators = notes["operators"]},
                .program = source.name,
                .source_line = test.source_line,
                .properties = notes["properties"]};
  TakeKnownFailure(notes, result);
  if (const std::vector<std::string>& device = notes["device"]; device.size() == 2) {
    result.device = device[0];
    result.simulated = device[1] == "simulated";
  }
  if (result.simulated && settings.spec.require_hardware) {
    result.status = Status::kError;
    result.message = StrCat("it ran on a simulated device, ", result.device,
                            ", and --require-hardware refuses that");
  }
  if (!FailsTheRun(result.status)) return result;

  std::vector<CellOfCase> earlier_cells;
  for (const TestCell* other : earlier) {
    earlier_cells.push_back({source, other->cell});
    result.after.push_back(other->cell.name);
  }
  if (!earlier.empty()) {
    const std::string_view line =
        std::string_view(result.message).substr(0, result.message.find('\n'));
    result.message.insert(line.size() - (line.ends_with(':') ? 1 : 0),
                          ", but only after other tests in the same process");
    result.message +=
        StrCat("\nit does not fail by itself; the damage is done, or exposed, by ", result.after[0],
               earlier.size() > 1 ? StrCat(" and ", earlier.size() - 1, " more") : "");
  }
  result.message += remark;
  RecordFailure(settings, source, {{"output.txt", ended.outcome.output}}, result, earlier_cells);
  if (!notes["case"].empty() && !result.folder.empty())
    CopySavedCase(ended, notes["case"], settings, result);
  return result;
}

}  // namespace assay
