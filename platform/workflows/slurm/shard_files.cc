#include "assay/workflows/slurm/shard_files.h"

#include <filesystem>
#include <fstream>

#include "assay/base/error.h"
#include "assay/results/folder/folder_entries.h"
#include "assay/results/formats/folder_reader.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

// An NFS client remembers that a file was absent until its folder is opened again.
void RefreshFolder(const fs::path& folder) {
  std::error_code ignored;
  const fs::directory_iterator opened(folder, ignored);
}

ShardFiles ReadResultFiles(const std::string& folder, int status) {
  RefreshFolder(folder);
  // A run that gets under way removes the stale reports.
  if (status == 2 && fs::exists(fs::path(folder) / kStaleJunitFile)) return ShardFiles::kRefused;
  const RunRecord run = ReadRun(folder);
  if (!run.complete)
    return status == 1 && run.failed() > 0 ? ShardFiles::kStoppedAtFailure : ShardFiles::kMissing;
  // Status 2 is a refusal, which leaves an earlier run as it was, unless the run left a part
  // untested.
  if (status == 2 && run.DescribeUntested().empty()) return ShardFiles::kRefused;
  CellDigest cells;
  bool has_failures = true;
  ReadResults(folder, [&](const Result& result) {
    cells.Add(result.cell.name);
    if (!IsFailureFolder(result.folder)) return;
    const fs::path failure = fs::path(folder) / result.folder;
    RefreshFolder(failure.parent_path());
    std::error_code ignored;
    has_failures &= fs::exists(failure / "message.txt", ignored);
  });
  if (cells != run.selected) return ShardFiles::kMissing;
  return has_failures ? ShardFiles::kComplete : ShardFiles::kLackingFailures;
}

}  // namespace

ShardFiles ReadShardFiles(const std::string& folder) {
  RefreshFolder(fs::path(folder).parent_path());
  int status = -1;
  if (!(std::ifstream(folder + ".status") >> status)) return ShardFiles::kMissing;
  if (status > 2) return ShardFiles::kFailed;
  ShardFiles files = ShardFiles::kMissing;
  try {
    files = ReadResultFiles(folder, status);
  } catch (const Error&) {
    files = ShardFiles::kMissing;  // A file is absent, or shows only in part.
  }
  return files == ShardFiles::kMissing && status == 2 ? ShardFiles::kRefusedOrLate : files;
}

std::string LastErrorInLog(const std::string& folder) {
  const std::string log = folder + ".log";
  std::ifstream file(log);
  if (!file)
    return "it left no log, so check that the nodes share " + fs::path(log).parent_path().string();
  std::string error;
  std::string last;
  for (std::string line; std::getline(file, line);) {
    // Newer versions of Slurm start their lines with a time.
    const bool is_slurms = line.starts_with("slurmstepd") ||
                           (line.starts_with('[') && line.find("] error: ") != line.npos);
    if (line.starts_with("assay: ") || is_slurms) error = line;
    if (!line.empty()) last = line;
  }
  return StrCat(log, " says: ", error.empty() ? last : error);
}

}  // namespace assay
