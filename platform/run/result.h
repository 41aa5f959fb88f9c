// What became of a cell.
#ifndef ASSAY_RUN_RESULT_H_
#define ASSAY_RUN_RESULT_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/matrix/cell.h"

namespace assay {

enum class Status {
  kPass,
  kFail,
  kError,
  kCrash,
  kTimeout,
  kUnsupported,
  kSkipped,
  kXfail,
  kXpass,
  kInconclusive,
  kFlaky
};

inline constexpr Status kAllStatuses[] = {
    Status::kPass,    Status::kFail,         Status::kError,   Status::kCrash,
    Status::kTimeout, Status::kUnsupported,  Status::kSkipped, Status::kXfail,
    Status::kXpass,   Status::kInconclusive, Status::kFlaky};

std::string ToString(Status status);
Status ParseStatus(std::string_view text);

bool FailsTheRun(Status status, bool allow_flaky = false);

struct Result {
  Cell cell;
  std::string case_name;
  Status status = Status::kError;
  // The first line can stand alone. If there is a `rerun`, the last line gives it.
  std::string message;
  double seconds = 0;
  // Specialising included.
  double compile_seconds = 0;
  double run_seconds = 0;
  // A hash of the faked inputs, if there were any.
  std::string faked_inputs;
  // Where the failure is saved, below the output folder.
  std::string folder;
  // The shell command that runs just this failure again.
  std::string rerun;
  // Empty if the case could not be read.
  CaseFacts facts;
  // Where it ran, if it got that far.
  std::string device;
  bool simulated = false;
  int attempts = 1;
  // For kXfail and kFlaky: how it failed.
  std::optional<Status> observed;
  // For kXfail and kXpass: the rule's.
  std::string reason;
  // The cell's axes "dim.<symbol>" whose symbol no input of the case has.
  std::vector<std::string> absent_dims;
  // The digest of the case's files.
  std::string contents;
  // What the checkers had to compare with: "stored", "oracle" or, over several data sets, "both".
  std::string judged_by;
  // For kInconclusive: whether the only cause is that the case is random, or that ONNX leaves its
  // result unspecified on its own stored inputs.
  bool open_by_nature = false;
};

inline constexpr std::string_view kRerunLabel = "\nrerun: ";

// The message, less its rerun command.
std::string_view CauseOf(const Result& result);

}  // namespace assay

#endif  // ASSAY_RUN_RESULT_H_
