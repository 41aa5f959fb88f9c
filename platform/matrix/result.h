// What became of a cell.
#ifndef ASSAY_MATRIX_RESULT_H_
#define ASSAY_MATRIX_RESULT_H_

#include <cstdint>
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

// Whether the status reports a bug. An ExitPolicy says which cells fail a particular run.
bool FailsTheRun(Status status);

// Whether a cell with this status was found right or wrong.
bool IsVerdict(Status status);

// How wrong one output is, over all of a cell's data sets.
struct OutputDeviation {
  std::string name;
  // Whether its shape, its element type, its length as a sequence or the number of outputs is
  // wrong.
  bool wrong_shape = false;
  // Whether it repeats one value where several are expected.
  bool constant = false;
  int64_t elements = 0;
  int64_t wrong_elements = 0;
  // How many of the wrong ones are NaN or infinite.
  int64_t non_finite = 0;
  // The largest relative error of a finite element that is wrong.
  double error = 0;
  // The mean relative error, to which no element adds more than 1.
  double mean_error = 0;
  // The mean errors of two useless answers: all zeros, and the right values in a random order.
  double zeros_error = 0;
  double shuffled_error = 0;
};

struct Deviation {
  // Only a cell that had the status `fail` is measured.
  bool measured = false;
  // The outputs that have a wrong element or shape, sorted by name.
  std::vector<OutputDeviation> outputs;
};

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
  // The reason of the rule that expects this result or, for kXpass, that expects another.
  std::string reason;
  // The cell's axes "dim.<symbol>" whose symbol no input of the case has.
  std::vector<std::string> absent_dims;
  // The names of the cells that must run before it, in its process, for it to fail.
  std::vector<std::string> after;
  // The digest of the case's files.
  std::string contents;
  // What the checkers had to compare with: "stored", "oracle" or, over several data sets, "both".
  std::string judged_by;
  // For kInconclusive: whether the only cause is that the case is random, or that ONNX leaves its
  // result unspecified on its own stored inputs.
  bool open_by_nature = false;
  Deviation deviation;
  // As in Execution. It is not stored, but goes into `build`.
  std::string used_code;
  // A digest of the code that ran and judged the cell, from Builds::OfCell().
  std::string build;
};

// Whether a cell has no verdict, and yet never fails a run: a rule expects that, or the case is
// open by its nature.
bool IsExempt(const Result& result);

// A line that starts so has the failure of a further checker.
inline constexpr std::string_view kAlsoFailsLabel = "\nalso fails ";
inline constexpr std::string_view kRerunLabel = "\nrerun: ";

// The message, less its rerun command.
std::string_view CauseOf(const Result& result);

}  // namespace assay

#endif  // ASSAY_MATRIX_RESULT_H_
