// Runs the shards of a matrix as a Slurm job array, until each has all its results.
#ifndef ASSAY_WORKFLOWS_SLURM_SUBMISSION_H_
#define ASSAY_WORKFLOWS_SLURM_SUBMISSION_H_

#include <functional>
#include <string>
#include <vector>

#include "assay/results/folder/locked_folder.h"

namespace assay {

struct Submission {
  // The command is the program, "run" and its flags. Paths are relative to the current folder.
  std::vector<std::string> command;
  std::vector<std::string> operands;
  // If this is set, Slurm's allocation decides the number of workers.
  bool jobs_from_slurm = true;
  // This is the absolute path of the output folder.
  std::string out;
  // If this is set, the shards go on from what is in their folders.
  bool resumes = false;
  // If this is set, the shards stop at their first failure.
  bool fail_fast = false;
  // Unless it is empty, this text is written to kTimingsCopyFile.
  std::string timings;
  int shards = 1;
  int at_once = 0;
  // Each shard is submitted at most this often.
  int tries = 3;
  double poll_seconds = 5;
  // The files of a task that has ended may take this long to appear.
  double file_delay_seconds = 0;
  std::vector<std::string> sbatch_options;

  // This folder gets the batch script, and a log and an output folder for each shard.
  std::string folder() const;
};

// Throws if the folder is someone else's, or if tasks of an earlier submission may still write to
// it.
void RequireFreeFolder(const std::string& folder);

struct SlurmOutcome {
  // These are the shards' output folders, if they are all complete.
  std::vector<std::string> shards;
  // Otherwise this is the folder of a shard that stopped at a failure, as --fail-fast asks.
  std::string stopped;
};

// `out` is the submission's output folder. A new submission replaces the earlier shards once sbatch
// has not refused it, and the earlier results once a shard has started. Calls `print` with a line
// for each event. Throws if a shard is refused or runs out of tries, or on an interrupt. It cancels
// the tasks that are left, unless it ends because Slurm does not answer.
SlurmOutcome RunOnSlurm(const Submission& submission, const LockedFolder& out,
                        const std::function<void(const std::string&)>& print);

// Notes that the shards' results are in the output folder, so that a new submission may delete
// them. Their large files then share their storage with the merged ones.
void MarkAsMerged(const Submission& submission);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_SLURM_SUBMISSION_H_
