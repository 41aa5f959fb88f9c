// Slurm, through its commands. No shell is involved, and nothing needs the accounting daemon.
#ifndef ASSAY_WORKFLOWS_SLURM_QUEUE_H_
#define ASSAY_WORKFLOWS_SLURM_QUEUE_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

// A job array.
struct Job {
  std::string id;
  // Empty for the local one.
  std::string cluster;

  // From "id" or "id;cluster", as sbatch prints it and ToString() does.
  static std::optional<Job> Parse(const std::string& text);
};

std::string ToString(const Job& job);

struct TaskState {
  // "PENDING", "RUNNING", "TIMEOUT".
  std::string name;
  // Why it waits, if it does.
  std::string reason;

  bool ended() const;
  // Whether its script came to its end, as opposed to being stopped by Slurm.
  bool exited() const { return name == "COMPLETED" || name == "FAILED"; }
};

// Splits at spaces, outside quotes. Throws on an option that would defeat following the array.
std::vector<std::string> ParseSbatchOptions(const std::string& text);

struct ArrayRequest {
  // No other array has it. A job name among the options takes its place.
  std::string name;
  std::string script;
  // In ascending order.
  std::vector<int> indices;
  // 0 for no limit.
  int at_once = 0;
  // Slurm's own messages about task N are appended to <log_folder>/N.log.
  std::string log_folder;
  std::vector<std::string> options;
};

// Each throws with what the command printed.
Job SubmitArray(const ArrayRequest& request);
// The arrays that may be from this request, newest first. They are for when sbatch gave no answer.
std::vector<Job> FindArrays(const ArrayRequest& request);
// By index. Slurm forgets a task some minutes after its end.
std::map<int, TaskState> QueryArray(const Job& job);
void CancelArray(const Job& job);

// Whether a command's error says that Slurm was busy or out of reach, as opposed to refusing.
bool IsPassingFailure(std::string_view message);

// "0-2,5".
std::string IndexRanges(const std::vector<int>& indices);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_SLURM_QUEUE_H_
