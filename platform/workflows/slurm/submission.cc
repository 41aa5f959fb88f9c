#include "assay/workflows/slurm/submission.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <random>
#include <thread>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/folder/folder_writer.h"
#include "assay/base/process/interrupt.h"
#include "assay/base/stopwatch.h"
#include "assay/base/text.h"
#include "assay/results/formats/folder_reader.h"
#include "assay/workflows/slurm/queue.h"
#include "assay/workflows/slurm/shard_files.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

// A controller that restarts is back within this time.
constexpr double kLongestOutageSeconds = 1800;
// A task counts as lost no sooner than this.
constexpr int kPollsUntilLost = 2;
// A busy controller may take a job some time after sbatch has given up.
constexpr int kLookupsUntilAbsent = 3;
constexpr int kMostFailedSubmissions = 5;
// The name of an array is this, and a random number.
constexpr std::string_view kJobNamePrefix = "assay-";

std::string NameInShards(std::string_view file) { return StrCat(kShardsFolder, "/", file); }

// Returns the names of the files that Slurm and the batch script write.
std::vector<std::string> TaskFileNames(int shards) {
  std::vector<std::string> names;
  for (int i = 0; i < shards; ++i) {
    for (const char* extension : {".log", ".status"})
      names.push_back(NameInShards(StrCat(i, extension)));
  }
  return names;
}

void AnnounceTaskFiles(const Submission& submission) {
  const FolderWriter writer(submission.out);
  for (const std::string& name : TaskFileNames(submission.shards)) writer.Announce(name);
}

std::string ShardsNamed(const std::vector<int>& indices) {
  return StrCat(indices.size() == 1 ? "shard " : "shards ", IndexRanges(indices));
}

std::string QuotedWords(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += " " + ShellQuote(word);
  return text;
}

// The total is spelled out, since Slurm's count is that of the tasks submitted again.
std::string BatchScript(const Submission& submission) {
  return StrCat("#!/usr/bin/env bash\n",                                               //
                "shard=", ShellQuote(submission.folder()), "/$SLURM_ARRAY_TASK_ID\n",  //
                "exec >>\"$shard.log\" 2>&1\n",                                        //
                "cd ", ShellQuote(fs::current_path().string()), " &&\n ",              //
                QuotedWords(submission.command), " \\\n",                              //
                submission.jobs_from_slurm ? "  --jobs=\"${SLURM_CPUS_ON_NODE:-0}\"" : " ",
                " --shard=\"$SLURM_ARRAY_TASK_ID/", submission.shards, "\" --out=\"$shard\" \\\n",
                "  --", QuotedWords(submission.operands), "\n",  //
                "status=$?\n",                                   //
                "echo \"$status\" >\"$shard.status\"\n",         //
                "exit \"$status\"\n");
}

struct Task {
  enum Stage { kUnsent, kQueued, kDone, kStopped, kRefused };

  std::string folder;
  Stage stage = kUnsent;
  int tries = 0;
  // This is the index of its array among those that were submitted.
  size_t job = 0;
  // Its name is empty until Slurm has listed the task.
  TaskState state;
  int polls_gone = 0;
  Stopwatch since_gone;
};

// Describes a call of sbatch that failed, though Slurm may have taken the job.
struct UnconfirmedArray {
  ArrayRequest request;
  std::string error;
  int lookups = 0;
};

class JobMonitor {
 public:
  JobMonitor(const Submission& submission, const LockedFolder& out,
             const std::function<void(const std::string&)>& print)
      : submission_(submission), out_(out), print_(print), has_earlier_run_(!submission.resumes) {
    for (int i = 0; i < submission.shards; ++i)
      tasks_.push_back({StrCat(submission.folder(), "/", i)});
  }

  SlurmOutcome Run() {
    if (submission_.resumes) {
      Start();
    } else {
      out_.ReplaceShards([&] { Start(); });
    }
    for (;; SendUnsent()) {
      Pause();
      Poll();
      ClearEarlierRunOnceStarted();
      SlurmOutcome outcome;
      for (const Task& task : tasks_) {
        if (task.stage == Task::kStopped) return {.stopped = task.folder};
        if (task.stage == Task::kDone) outcome.shards.push_back(task.folder);
      }
      if (outcome.shards.size() == tasks_.size()) return outcome;
    }
  }

  void CancelTheRest() {
    if (OutageIsTooLong()) return;
    try {
      if (unconfirmed_) LookForUnconfirmed();
    } catch (const Error& error) {
      print_(StrCat("a job may have been submitted, and may still be running: ", error.what()));
    }
    for (size_t job = 0; job < jobs_.size(); ++job) {
      if (!IsQueued(job)) continue;
      try {
        CancelArray(jobs_[job]);
        print_("cancelled job " + jobs_[job].id);
      } catch (const Error& error) {
        print_(StrCat("job ", jobs_[job].id, " may still be running: ", error.what()));
      }
    }
  }

 private:
  void Start() {
    const FolderWriter writer(submission_.out);
    WriteJobs();
    fs::remove(writer.PathOf(NameInShards(kMergedFile)));
    AnnounceTaskFiles(submission_);
    if (!submission_.timings.empty())
      writer.Write(NameInShards(kTimingsCopyFile), submission_.timings);
    writer.Write(NameInShards(kScriptFile), BatchScript(submission_));
    SendUnsent();
  }

  // From then on, the earlier results could be taken for those of this submission.
  void ClearEarlierRunOnceStarted() {
    const auto has_started = [](const Task& task) {
      std::error_code ignored;
      return fs::exists(fs::path(task.folder) / kRunFile, ignored);
    };
    if (!has_earlier_run_ || std::ranges::none_of(tasks_, has_started)) return;
    has_earlier_run_ = false;
    out_.Clear({FolderPart::kReports, FolderPart::kResults, FolderPart::kTriages});
    // Clearing drops from the list the files that do not exist yet.
    AnnounceTaskFiles(submission_);
  }

  bool IsQueued(size_t job) const {
    return std::ranges::any_of(
        tasks_, [&](const Task& task) { return task.stage == Task::kQueued && task.job == job; });
  }

  bool OutageIsTooLong() const { return outage_ && outage_->seconds() > kLongestOutageSeconds; }

  void Pause() const {
    for (const Stopwatch waited; InterruptSignal() == 0;) {
      if (waited.seconds() >= submission_.poll_seconds) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    throw Unavailable("interrupted");
  }

  // An array whose id is not known yet is listed by its name.
  void WriteJobs(const std::string& name = "") const {
    FolderWriter(submission_.out)
        .Write(NameInShards(kJobsFile), StrCat(StrJoin(jobs_, "\n"), "\n", name));
  }

  void SendUnsent() {
    if (unconfirmed_) return;
    std::vector<int> indices;
    for (int i = 0; i < submission_.shards; ++i) {
      if (tasks_[i].stage == Task::kUnsent && tasks_[i].tries < submission_.tries)
        indices.push_back(i);
    }
    if (indices.empty() || failed_submissions_ == kMostFailedSubmissions)
      return ThrowIfNoTaskIsQueued();
    // A limit holds for one array, so with one, what was lost waits for the others.
    if (submission_.at_once > 0 && !jobs_.empty() && IsQueued(jobs_.size() - 1)) return;
    for (const int i : indices) fs::remove(tasks_[i].folder + ".status");
    const ArrayRequest request{StrCat(kJobNamePrefix, std::random_device()()),
                               StrCat(submission_.folder(), "/", kScriptFile),
                               indices,
                               submission_.at_once,
                               submission_.folder(),
                               submission_.sbatch_options};
    WriteJobs(request.name);
    std::optional<Job> job;
    try {
      job = SubmitArray(request);
    } catch (const Error& error) {
      // Nothing runs yet, and the same request would be refused again.
      if (jobs_.empty() && !IsTemporaryFailure(error.what())) {
        WriteJobs();
        throw;
      }
      print_(StrCat("will look whether Slurm took the job: ", error.what()));
      unconfirmed_ = {request, error.what()};
      return;
    }
    RecordSubmission(*job, indices);
  }

  void RecordSubmission(const Job& job, const std::vector<int>& indices) {
    jobs_.push_back(job);
    for (const int i : indices)
      tasks_[i] = {tasks_[i].folder, Task::kQueued, tasks_[i].tries + 1, jobs_.size() - 1};
    failed_submissions_ = 0;
    WriteJobs();
    print_(StrCat("submitted job ", job.id, " for ", ShardsNamed(indices), " of ",
                  submission_.shards));
  }

  void LookForUnconfirmed() {
    for (const Job& job : FindArrays(unconfirmed_->request)) {
      if (std::ranges::count(jobs_, job.id, &Job::id) > 0) continue;
      return RecordSubmission(job, std::exchange(unconfirmed_, std::nullopt)->request.indices);
    }
    if (++unconfirmed_->lookups < kLookupsUntilAbsent) return;
    ++failed_submissions_;
    submission_error_ = std::exchange(unconfirmed_, std::nullopt)->error;
    WriteJobs();
  }

  // The other shards finish first, so that their work is there to resume from.
  void ThrowIfNoTaskIsQueued() const {
    std::vector<int> lost;
    std::vector<int> refused;
    for (int i = 0; i < submission_.shards; ++i) {
      if (tasks_[i].stage == Task::kQueued) return;
      if (tasks_[i].stage == Task::kUnsent) lost.push_back(i);
      if (tasks_[i].stage == Task::kRefused) refused.push_back(i);
    }
    if (!refused.empty()) {
      throw Unavailable(ShardsNamed(refused), refused.size() == 1 ? " was" : " were", " refused",
                        lost.empty() ? "" : StrCat(", and ", ShardsNamed(lost), " did not finish"),
                        "; ", LastErrorInLog(tasks_[refused[0]].folder));
    }
    const std::string cause = failed_submissions_ == kMostFailedSubmissions
                                  ? StrCat(", since ", submission_error_)
                                  : StrCat(" after ", Counted(submission_.tries, "submission"),
                                           "; ", LastErrorInLog(tasks_[lost.at(0)].folder));
    throw Unavailable("gave up on ", ShardsNamed(lost), cause,
                      "; the same command with --resume goes on from here");
  }

  // Returns nothing if Slurm does not answer.
  std::optional<std::vector<std::map<int, TaskState>>> QueryArrays() {
    try {
      if (unconfirmed_) LookForUnconfirmed();
      std::vector<std::map<int, TaskState>> queue(jobs_.size());
      for (size_t job = 0; job < jobs_.size(); ++job) {
        if (IsQueued(job)) queue[job] = QueryArray(jobs_[job]);
      }
      outage_.reset();
      return queue;
    } catch (const Error& error) {
      if (OutageIsTooLong()) {
        throw Unavailable(error.what(),
                          "; the tasks go on, so give the same command with --resume ",
                          "once they have ended");
      }
      if (outage_) return std::nullopt;
      print_(StrCat("will ask again: ", error.what()));
      outage_.emplace();
      return std::nullopt;
    }
  }

  void Poll() {
    const auto queue = QueryArrays();
    std::map<std::string, int> counts;
    for (int i = 0; i < submission_.shards; ++i) {
      Task& task = tasks_[i];
      if (task.stage == Task::kQueued && queue) {
        Update(i, (*queue)[task.job]);
      } else if (task.stage != Task::kDone &&
                 ReadShardFiles(task.folder) == ShardFiles::kComplete) {
        // Files can show after their task was given up, or while Slurm does not answer.
        task.stage = Task::kDone;
      }
      ++counts[Describe(task)];
    }
    std::vector<std::string> parts;
    for (const auto& [state, count] : counts) parts.push_back(StrCat(count, " ", state));
    const std::string progress = "shards: " + StrJoin(parts, ", ");
    if (progress != std::exchange(progress_, progress)) print_(progress);
  }

  void Update(int index, const std::map<int, TaskState>& queue) {
    Task& task = tasks_[index];
    const bool listed = queue.contains(index);
    if (listed) task.state = queue.at(index);
    task.polls_gone = listed && !task.state.ended() ? 0 : task.polls_gone + 1;
    if (task.polls_gone == 0) return;
    if (task.polls_gone == 1) task.since_gone = {};
    const ShardFiles files = ReadShardFiles(task.folder);
    if (files == ShardFiles::kStoppedAtFailure && submission_.fail_fast) {
      task.stage = Task::kStopped;
      return;
    }
    if (files != ShardFiles::kComplete && AwaitsFiles(task, files)) return;
    if (files == ShardFiles::kComplete || files == ShardFiles::kLackingFailures) {
      task.stage = Task::kDone;
      return;
    }
    if (files == ShardFiles::kRefused || files == ShardFiles::kRefusedOrLate) {
      // The same command would be refused again.
      task.stage = Task::kRefused;
      return print_(StrCat("shard ", index, " was refused; ", LastErrorInLog(task.folder)));
    }
    task.stage = Task::kUnsent;
    print_(StrCat("shard ", index, " was lost (",
                  task.state.ended() ? task.state.name : "it left the queue", ") in try ",
                  task.tries, " of ", submission_.tries));
  }

  // Returns true if a task that has left the queue may have finished, and its files are late.
  bool AwaitsFiles(const Task& task, ShardFiles files) const {
    if (task.polls_gone < kPollsUntilLost) return true;
    if (task.since_gone.seconds() >= submission_.file_delay_seconds) return false;
    if (files == ShardFiles::kLackingFailures || files == ShardFiles::kRefusedOrLate) return true;
    if (files == ShardFiles::kRefused || (task.state.ended() && !task.state.exited())) return false;
    // These two have probably not finished, and another try would keep their results if they had.
    const bool unlikely = files == ShardFiles::kFailed || task.state.name.empty();
    return !unlikely || task.tries == submission_.tries;
  }

  static std::string Describe(const Task& task) {
    if (task.stage == Task::kUnsent) return task.tries == 0 ? "not submitted" : "lost";
    if (task.stage == Task::kRefused) return "refused";
    if (task.stage != Task::kQueued) return "done";
    if (task.polls_gone > 0) return "ended, with files yet to show";
    const std::string& state = task.state.name;
    if (state == "SPECIAL_EXIT" || state == "REQUEUE_HOLD") return "held until someone releases it";
    if (state != "PENDING") return "running";
    return task.state.reason.empty() ? "waiting" : StrCat("waiting (", task.state.reason, ")");
  }

  const Submission& submission_;
  const LockedFolder& out_;
  const std::function<void(const std::string&)>& print_;
  // While this is set, the output folder may still hold a run that this submission replaces.
  bool has_earlier_run_;
  std::vector<Task> tasks_;
  std::vector<Job> jobs_;
  std::optional<UnconfirmedArray> unconfirmed_;
  // These count the failures in a row, and keep the error of the last.
  int failed_submissions_ = 0;
  std::string submission_error_;
  // This runs while Slurm does not answer.
  std::optional<Stopwatch> outage_;
  std::string progress_;
};

// Returns an array of a line of kJobsFile that has tasks left.
std::optional<Job> FindUnfinishedArray(const std::string& line) {
  std::vector<Job> jobs;
  if (const std::optional<Job> job = Job::Parse(line)) jobs.push_back(*job);
  if (line.starts_with(kJobNamePrefix)) jobs = FindArrays({.name = line});
  for (const Job& job : jobs) {
    for (const auto& [index, state] : QueryArray(job)) {
      if (!state.ended()) return job;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string Submission::folder() const { return StrCat(out, "/", kShardsFolder); }

void RequireFreeFolder(const std::string& folder) {
  if (!fs::exists(fs::symlink_status(folder))) return;
  const std::string jobs_file = StrCat(folder, "/", kJobsFile);
  if (!fs::exists(jobs_file)) {
    if (fs::is_directory(folder) && fs::is_empty(folder)) return;
    throw InvalidInput(folder, " is not from `assay submit`; choose another folder with --out");
  }
  constexpr int kTries = 3;
  for (const std::string& line : Split(ReadFile(jobs_file), '\n')) {
    std::optional<Job> job;
    for (int tries = 1;; ++tries) {
      try {
        job = FindUnfinishedArray(line);
        break;
      } catch (const Error& error) {
        if (tries == kTries || !IsTemporaryFailure(error.what())) throw;
      }
    }
    if (!job) continue;
    throw Unavailable("job ", job->id, " is still writing to ", folder,
                      "; wait for it, or run `scancel ", job->id, "`");
  }
}

void MarkAsMerged(const Submission& submission) {
  const FolderWriter writer(submission.out);
  for (const std::string& name : TaskFileNames(submission.shards)) writer.Record(name);
  writer.Write(NameInShards(kMergedFile), "");
  FileList list(submission.out);
  for (int i = 0; i < submission.shards; ++i) list.Include(NameInShards(StrCat(i)));
  writer.ShareFiles(list);
}

SlurmOutcome RunOnSlurm(const Submission& submission, const LockedFolder& out,
                        const std::function<void(const std::string&)>& print) {
  JobMonitor monitor(submission, out, print);
  try {
    const SlurmOutcome outcome = monitor.Run();
    monitor.CancelTheRest();
    return outcome;
  } catch (const std::exception&) {
    monitor.CancelTheRest();
    throw;
  }
}

}  // namespace assay
