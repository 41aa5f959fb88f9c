// Tells from a task's files how it ended, since its absence from Slurm's queue proves nothing.
#ifndef ASSAY_WORKFLOWS_SLURM_SHARD_FILES_H_
#define ASSAY_WORKFLOWS_SLURM_SHARD_FILES_H_

#include <string>

namespace assay {

// On a network file system, a task's files can show long after its end, and in any order.
enum class ShardFiles {
  // The task has left no exit status, or its results are not all there.
  kMissing,
  // The task exited with the status of a signal, or its program could not be started.
  kFailed,
  // The task exited with the status of a refusal, and its results are not all there. A whole run
  // that lacks a verdict has that status too.
  kRefusedOrLate,
  // The task was refused, and the results are those of an earlier one.
  kRefused,
  // The run is unfinished, and has a failure.
  kStoppedAtFailure,
  // Every result is there, but the folder of some failure is not.
  kLackingFailures,
  kComplete
};

// `folder` is the shard's output folder. Its exit status and its log lie beside it.
ShardFiles ReadShardFiles(const std::string& folder);

// Quotes what assay or Slurm said last in the shard's log, as opposed to a cell's line.
std::string LastErrorInLog(const std::string& folder);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_SLURM_SHARD_FILES_H_
