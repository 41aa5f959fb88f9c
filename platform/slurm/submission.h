// Runs the shards of a matrix as a Slurm job array, until each has all its results.
#ifndef ASSAY_SLURM_SUBMISSION_H_
#define ASSAY_SLURM_SUBMISSION_H_

#include <functional>
#include <string>
#include <vector>

namespace assay {

inline constexpr char kTimingsFile[] = "/timings.json";

struct Submission {
  // The program, "run" and its flags; and its operands. Paths are relative to the current folder.
  std::vector<std::string> command;
  std::vector<std::string> operands;
  // Whether `command` leaves the number of workers to Slurm's allocation.
  bool jobs_from_slurm = true;
  // Absolute. It gets the batch script, and a log and an output folder for each shard.
  std::string folder;
  // Whether what is in the folder stays, for the shards to go on from.
  bool resume = false;
  // If not empty, the text of kTimingsFile in the folder.
  std::string timings;
  int shards = 1;
  int at_once = 0;
  // For each shard.
  int tries = 3;
  double poll_seconds = 5;
  std::vector<std::string> sbatch_options;
};

// Throws if the folder is someone else's, or if tasks of an earlier submission may still write to
// it.
void RequireFreeFolder(const std::string& folder);

struct Arrival {
  // The shards' output folders, if they are all complete.
  std::vector<std::string> shards;
  // Otherwise that of a shard which stopped at a failure, as --fail-fast asks.
  std::string stopped;
};

// Calls `say` with a line for each event. Throws if a shard runs out of tries, or on an interrupt.
// However it ends, it cancels the tasks that are left.
Arrival RunOnSlurm(const Submission& submission,
                   const std::function<void(const std::string&)>& say);

}  // namespace assay

#endif  // ASSAY_SLURM_SUBMISSION_H_
