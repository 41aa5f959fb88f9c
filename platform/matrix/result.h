// What became of a cell.
#ifndef ASSAY_MATRIX_RESULT_H_
#define ASSAY_MATRIX_RESULT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/matrix/cell.h"
#include "assay/plugin/accuracy.h"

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

// Returns whether the status reports a bug. An ExitPolicy says which cells fail a particular run.
bool FailsTheRun(Status status);

// Returns whether a cell with this status was found right or wrong.
bool IsVerdict(Status status);

// This says how wrong one output is, over all of a cell's data sets.
struct OutputDeviation {
  std::string name;
  // This also covers a wrong element type, length of a sequence, or number of outputs.
  bool wrong_shape = false;
  // This is true if the output repeats one value where several are expected.
  bool constant = false;
  int64_t elements = 0;
  int64_t wrong_elements = 0;
  // This many of the wrong elements are NaN or infinite.
  int64_t non_finite = 0;
  // This is the largest relative error of a finite element that is wrong.
  double error = 0;
  // No element adds more than 1 to this mean of relative errors.
  double mean_error = 0;
  // Two useless answers would have these mean errors: all zeros, and the right values shuffled.
  double zeros_error = 0;
  double shuffled_error = 0;
};

struct Deviation {
  // Only a cell that had the status `fail` is measured.
  bool measured = false;
  // Only outputs with a wrong element or shape are listed, sorted by name.
  std::vector<OutputDeviation> outputs;
};

// These are the times of a compiled model's runs after its warm-up, each over all its data sets.
struct Timing {
  // It is 0 if the cell was not timed.
  int repeats = 0;
  double fastest_seconds = 0;
  double median_seconds = 0;
  double slowest_seconds = 0;
};

struct Result {
  Cell cell;
  std::string case_name;
  Status status = Status::kError;
  // The first line can stand alone. If there is a `rerun`, the last line gives it.
  std::string message;
  double seconds = 0;
  // This includes specialising the model for its inputs.
  double compile_seconds = 0;
  double run_seconds = 0;
  // This is a hash of the faked inputs, if there were any.
  std::string faked_inputs;
  // The failure is saved here, relative to the output folder.
  std::string folder;
  // This shell command runs only this failure again.
  std::string rerun;
  // The facts are empty if the case could not be read.
  CaseFacts facts;
  // The device is empty if the cell ended before it got one.
  std::string device;
  bool simulated = false;
  int attempts = 1;
  // For kXfail and kFlaky, this says how the cell failed.
  std::optional<Status> observed;
  // The reason comes from the rule that expects this result or, for kXpass, another result.
  std::string reason;
  // No input of the case has the symbols of these axes "dim.<symbol>".
  std::vector<std::string> absent_dims;
  // The cell fails only if these cells run before it in its process.
  std::vector<std::string> after;
  // This is the digest of the case's files.
  std::string contents;
  // The checkers compared with "stored" outputs, the "oracle" or, over several data sets, "both".
  std::string judged_by;
  // This is true of an inconclusive cell whose only cause is that the case is random, or that ONNX
  // leaves its result unspecified on its own stored inputs.
  bool open_by_nature = false;
  Deviation deviation;
  // A judged cell has figures for its outputs, and for any layers that were judged.
  std::vector<Accuracy> accuracy;
  // If the checker that failed the cell knows the first wrong value of the graph, this names it.
  std::string wrong_value;
  Timing timing;
  // This is copied from Execution. It is stored only as a part of `build`.
  std::string used_code;
  // Builds::OfCell() makes this digest of the code that ran and judged the cell.
  std::string build;
  // The rest is for a test of a GoogleTest program. It is defined at this "file:line".
  std::string program;
  std::string source_line;
  // These are what the test gave RecordProperty(), each as "key=value".
  std::vector<std::string> properties;
  // If its folder has a case, these options of `assay run` repeat the failure, each as
  // "name=value".
  std::vector<std::string> saved_options;
};

// An exempt cell has no verdict and yet never fails a run, because a rule expects that or the case
// is open by its nature.
bool IsExempt(const Result& result);

// This label starts the failure of each further checker in a message.
inline constexpr std::string_view kAlsoFailsLabel = "\nalso fails ";
inline constexpr std::string_view kRerunLabel = "\nrerun: ";

// Returns the message without its rerun command.
std::string_view CauseOf(const Result& result);

}  // namespace assay

#endif  // ASSAY_MATRIX_RESULT_H_
