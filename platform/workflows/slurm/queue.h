// Calls Slurm's commands. No shell is involved, and nothing needs the accounting daemon.
#ifndef ASSAY_WORKFLOWS_SLURM_QUEUE_H_
#define ASSAY_WORKFLOWS_SLURM_QUEUE_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

// Identifies a job array.
struct Job {
  std::string id;
  // This is empty for the local cluster.
  std::string cluster;

  // Reads "id" or "id;cluster", as sbatch and ToString() print it.
  static std::optional<Job> Parse(const std::string& text);
};

std::string ToString(const Job& job);

struct TaskState {
  // This is such as "PENDING", "RUNNING" or "TIMEOUT".
  std::string name;
  // This says why the task waits, if it does.
  std::string reason;

  bool ended() const;
  // Returns true if the script reached its end, and false if Slurm stopped it.
  bool exited() const { return name == "COMPLETED" || name == "FAILED"; }
};

// Splits at spaces, outside quotes. Throws on an option that would keep Assay from tracking the
// array.
std::vector<std::string> ParseSbatchOptions(const std::string& text);

struct ArrayRequest {
  // No other array has this name. A job name among the options takes its place.
  std::string name;
  std::string script;
  // The indices are in ascending order.
  std::vector<int> indices;
  // At most this many tasks run at once, and 0 means any number.
  int at_once = 0;
  // Slurm's own messages about task N are appended to <log_folder>/N.log.
  std::string log_folder;
  std::vector<std::string> options;
};

// Each throws with what the command printed.
Job SubmitArray(const ArrayRequest& request);
// Returns the arrays that may be from this request, newest first, in case sbatch gave no answer.
std::vector<Job> FindArrays(const ArrayRequest& request);
// Returns the tasks by index. Slurm forgets a task some minutes after its end.
std::map<int, TaskState> QueryArray(const Job& job);
void CancelArray(const Job& job);

// Returns true if a command's error says that Slurm was busy or out of reach, and did not refuse.
bool IsTemporaryFailure(std::string_view message);

// Returns text such as "0-2,5".
std::string IndexRanges(const std::vector<int>& indices);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_SLURM_QUEUE_H_
