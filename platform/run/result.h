// What became of a cell.
#ifndef ASSAY_RUN_RESULT_H_
#define ASSAY_RUN_RESULT_H_

#include <string>
#include <string_view>

#include "assay/matrix/cell.h"

namespace assay {

enum class Status { kPass, kFail, kError, kCrash, kTimeout, kUnsupported, kInconclusive };

inline constexpr Status kAllStatuses[] = {
    Status::kPass,    Status::kFail,        Status::kError,       Status::kCrash,
    Status::kTimeout, Status::kUnsupported, Status::kInconclusive};

std::string ToString(Status status);
Status ParseStatus(std::string_view text);
bool FailsTheRun(Status status);

struct Result {
  Cell cell;
  std::string case_name;
  Status status = Status::kError;
  // The first line can stand alone.
  std::string message;
  double seconds = 0;
  // Specialising included.
  double compile_seconds = 0;
  double run_seconds = 0;
  // A hash of the faked inputs, if there were any.
  std::string faked_inputs;
  // Where the failure is saved, below the output folder.
  std::string folder;
};

}  // namespace assay

#endif  // ASSAY_RUN_RESULT_H_
