// Runs the shards of a matrix as a Slurm job array, until each has all its results.
#ifndef ASSAY_WORKFLOWS_SLURM_SUBMISSION_H_
#define ASSAY_WORKFLOWS_SLURM_SUBMISSION_H_

#include <functional>
#include <string>
#include <vector>

#include "assay/results/folder/locked_folder.h"

namespace assay {

struct Submission {
  // The program, "run" and its flags; and its operands. Paths are relative to the current folder.
  std::vector<std::string> command;
  std::vector<std::string> operands;
  // Whether `command` leaves the number of workers to Slurm's allocation.
  bool jobs_from_slurm = true;
  // The output folder, as an absolute path.
  std::string out;
  // Whether the shards go on from what is in their folders.
  bool resumes = false;
  // Whether the shards stop at their first failure.
  bool fail_fast = false;
  // If not empty, the text of kTimingsCopyFile.
  std::string timings;
  int shards = 1;
  int at_once = 0;
  // For each shard.
  int tries = 3;
  double poll_seconds = 5;
  // How long the files of a task that has ended may take to show.
  double file_delay_seconds = 0;
  std::vector<std::string> sbatch_options;

  // It gets the batch script, and a log and an output folder for each shard.
  std::string folder() const;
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

// `out` is the submission's output folder. A new submission replaces the earlier shards once sbatch
// has not refused it, and the earlier results once a shard has started. Calls `say` with a line for
// each event. Throws if a shard is refused or runs out of tries, or on an interrupt. It cancels the
// tasks that are left, unless it ends because Slurm does not answer.
Arrival RunOnSlurm(const Submission& submission, const LockedFolder& out,
                   const std::function<void(const std::string&)>& say);

// Notes that the shards' results are in the output folder, so that a new submission may delete
// them. Their large files then share their storage with the merged ones.
void MarkAsMerged(const Submission& submission);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_SLURM_SUBMISSION_H_
