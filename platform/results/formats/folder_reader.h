// Reads an output folder back, even while a run is writing it, or after one was killed.
#ifndef ASSAY_RESULTS_FORMATS_FOLDER_READER_H_
#define ASSAY_RESULTS_FORMATS_FOLDER_READER_H_

#include <functional>
#include <string>
#include <vector>

#include "assay/engine/options/failure.h"
#include "assay/results/formats/formats.h"

namespace assay {

inline constexpr char kRunFile[] = "run.json";
inline constexpr char kResultsFile[] = "results.jsonl";
inline constexpr char kJunitFile[] = "junit.xml";
inline constexpr char kHtmlFile[] = "report.html";
inline constexpr char kDiffPageFile[] = "diff.html";
// A command locks this file, since NFS locks only what is open for writing.
inline constexpr char kLockFile[] = ".assay-lock";
inline constexpr char kShardsFolder[] = "shards";

// `assay submit` keeps these files in shards/. The first has a line for each job array, and marks
// the folder as Assay's. The last exists once the shards have been merged.
inline constexpr char kJobsFile[] = "assay-jobs.txt";
inline constexpr char kScriptFile[] = "job.sh";
inline constexpr char kTimingsCopyFile[] = "timings.json";
inline constexpr char kMergedFile[] = ".assay-merged";

// Returns whether a result's `folder` is below failures/. One that was read from a file may not be.
bool IsFailureFolder(const std::string& folder);

// A long file is written in pieces of this size.
inline constexpr size_t kBytesAtOnce = 1 << 16;

// Returns whether the folder has a run.json that any version of Assay wrote.
bool IsOutputFolder(const std::string& folder);

// Throws, naming the folder or the file, if that is not a run of this format.
RunRecord ReadRun(const std::string& folder);

// Visits the results in the file's order, one at a time. A last line without its newline is a write
// that was cut short, and is skipped. Any other bad line throws, with its number.
void ReadResults(const std::string& folder, const std::function<void(const Result&)>& visit);

// Reads timing files and output folders. A case that is in several gets the mean.
Timings ReadTimings(const std::vector<std::string>& paths);

}  // namespace assay

#endif  // ASSAY_RESULTS_FORMATS_FOLDER_READER_H_
