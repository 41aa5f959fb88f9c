#include "assay/slurm/submission.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/stopwatch.h"
#include "assay/base/text.h"
#include "assay/report/folder_reader.h"
#include "assay/sched/interrupt.h"
#include "assay/slurm/queue.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

// A line for each array. It also marks the folder as ours.
constexpr char kJobsFile[] = "/assay-jobs.txt";
constexpr char kScriptFile[] = "/job.sh";
// A controller that restarts is back within this many.
constexpr int kMostFailedPolls = 60;
// On a network file system, a task's files can show later than its end.
constexpr int kPollsUntilLost = 2;

std::string Words(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += " " + ShellQuote(word);
  return text;
}

// The total is spelled out, since Slurm's count is that of the tasks submitted again.
std::string BatchScript(const Submission& submission) {
  return StrCat("#!/usr/bin/env bash\n",                                             //
                "shard=", ShellQuote(submission.folder), "/$SLURM_ARRAY_TASK_ID\n",  //
                "exec >>\"$shard.log\" 2>&1\n",                                      //
                "cd ", ShellQuote(fs::current_path().string()), " &&\n ",            //
                Words(submission.command), " \\\n",                                  //
                submission.jobs_from_slurm ? "  --jobs=\"${SLURM_CPUS_ON_NODE:-0}\"" : " ",
                " --shard=\"$SLURM_ARRAY_TASK_ID/", submission.shards, "\" --out=\"$shard\" \\\n",
                "  --", Words(submission.operands), "\n",  //
                "status=$?\n",                             //
                "echo \"$status\" >\"$shard.status\"\n",   //
                "exit \"$status\"\n");
}

// What assay or Slurm said last, as opposed to a cell's line.
std::string LastComplaint(const std::string& log) {
  std::ifstream file(log);
  if (!file)
    return "it left no log, so check that the nodes share " + fs::path(log).parent_path().string();
  std::string complaint;
  std::string last;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("assay: ") || line.starts_with("slurmstepd")) complaint = line;
    if (!line.empty()) last = line;
  }
  return StrCat(log, " says: ", complaint.empty() ? last : complaint);
}

struct Task {
  enum Stage { kUnsent, kQueued, kDone, kStopped };

  std::string folder;
  Stage stage = kUnsent;
  int tries = 0;
  // An index of the arrays.
  size_t job = 0;
  TaskState state;
  int polls_gone = 0;

  // Absence from the queue proves nothing, so its files decide.
  Stage Judge() const {
    int status = -1;
    if (!(std::ifstream(folder + ".status") >> status) || status > 2) return kQueued;
    try {
      const RunRecord run = ReadRun(folder);
      if (!run.complete) return status == 1 && run.failed() > 0 ? kStopped : kQueued;
      // Status 2 is a refusal, which leaves an earlier run as it was, unless no cell had a verdict.
      return status == 2 && run.HasVerdict() ? kQueued : kDone;
    } catch (const Error&) {
      return kQueued;
    }
  }
};

class Follower {
 public:
  Follower(const Submission& submission, const std::function<void(const std::string&)>& say)
      : submission_(submission), say_(say) {
    for (int i = 0; i < submission.shards; ++i)
      tasks_.push_back({StrCat(submission.folder, "/", i)});
  }

  Arrival Run() {
    for (SendUnsent();; SendUnsent()) {
      Pause();
      Poll();
      Arrival arrival;
      for (const Task& task : tasks_) {
        if (task.stage == Task::kStopped) return {.stopped = task.folder};
        if (task.stage == Task::kDone) arrival.shards.push_back(task.folder);
      }
      if (arrival.shards.size() == tasks_.size()) return arrival;
    }
  }

  void CancelTheRest() {
    for (size_t job = 0; job < jobs_.size(); ++job) {
      if (!IsQueued(job)) continue;
      try {
        CancelArray(jobs_[job]);
        say_("cancelled job " + jobs_[job].id);
      } catch (const Error& error) {
        say_(StrCat("job ", jobs_[job].id, " may still be running: ", error.what()));
      }
    }
  }

 private:
  bool IsQueued(size_t job) const {
    return std::ranges::any_of(
        tasks_, [&](const Task& task) { return task.stage == Task::kQueued && task.job == job; });
  }

  void Pause() const {
    for (const Stopwatch waited; InterruptSignal() == 0;) {
      if (waited.seconds() >= submission_.poll_seconds) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    throw Unavailable("interrupted");
  }

  void SendUnsent() {
    std::vector<int> indices;
    for (int i = 0; i < submission_.shards; ++i) {
      if (tasks_[i].stage != Task::kUnsent || tasks_[i].tries == submission_.tries) continue;
      indices.push_back(i);
      fs::remove(tasks_[i].folder + ".status");
    }
    if (indices.empty()) return RequireHope();
    // A limit holds for one array, so with one, what was lost waits for the others.
    if (submission_.at_once > 0 && !jobs_.empty() && IsQueued(jobs_.size() - 1)) return;
    jobs_.push_back(SubmitArray({submission_.folder + kScriptFile, indices, submission_.at_once,
                                 submission_.folder, submission_.sbatch_options}));
    for (const int i : indices)
      tasks_[i] = {tasks_[i].folder, Task::kQueued, tasks_[i].tries + 1, jobs_.size() - 1};
    WriteFile(submission_.folder + kJobsFile, StrJoin(jobs_, "\n") + "\n");
    say_(StrCat("submitted job ", jobs_.back().id, " for shard", indices.size() == 1 ? " " : "s ",
                IndexRanges(indices), " of ", submission_.shards));
  }

  // The other shards finish first, so that their work is there to resume from.
  void RequireHope() const {
    std::vector<int> lost;
    for (int i = 0; i < submission_.shards; ++i) {
      if (tasks_[i].stage == Task::kQueued) return;
      if (tasks_[i].stage == Task::kUnsent) lost.push_back(i);
    }
    throw Unavailable("gave up on shard", lost.size() == 1 ? " " : "s ", IndexRanges(lost),
                      " after ", Counted(submission_.tries, "submission"), "; ",
                      LastComplaint(tasks_[lost.at(0)].folder + ".log"),
                      "; the same command with --resume goes on from here");
  }

  void Poll() {
    std::vector<std::map<int, TaskState>> queue(jobs_.size());
    try {
      for (size_t job = 0; job < jobs_.size(); ++job) {
        if (IsQueued(job)) queue[job] = QueryArray(jobs_[job]);
      }
      failed_polls_ = 0;
    } catch (const Error& error) {
      if (++failed_polls_ == kMostFailedPolls) throw;
      if (failed_polls_ == 1) say_(StrCat("will ask again: ", error.what()));
      return;
    }
    std::map<std::string, int> counts;
    for (int i = 0; i < submission_.shards; ++i) {
      Task& task = tasks_[i];
      if (task.stage == Task::kQueued) Update(i, queue[task.job]);
      ++counts[Describe(task)];
    }
    std::vector<std::string> parts;
    for (const auto& [state, count] : counts) parts.push_back(StrCat(count, " ", state));
    const std::string progress = "shards: " + StrJoin(parts, ", ");
    if (progress != std::exchange(progress_, progress)) say_(progress);
  }

  void Update(int index, const std::map<int, TaskState>& queue) {
    Task& task = tasks_[index];
    const bool listed = queue.contains(index);
    if (listed) task.state = queue.at(index);
    task.polls_gone = listed && !task.state.ended() ? 0 : task.polls_gone + 1;
    if (task.polls_gone == 0) return;
    task.stage = task.Judge();
    if (task.stage != Task::kQueued || task.polls_gone < kPollsUntilLost) return;
    task.stage = Task::kUnsent;
    say_(StrCat("shard ", index, " was lost (",
                task.state.ended() ? task.state.name : "it left the queue", ") in try ", task.tries,
                " of ", submission_.tries));
  }

  static std::string Describe(const Task& task) {
    if (task.stage != Task::kQueued) return task.stage == Task::kUnsent ? "lost" : "done";
    if (task.state.name != "PENDING") return "running";
    return task.state.reason.empty() ? "waiting" : StrCat("waiting (", task.state.reason, ")");
  }

  const Submission& submission_;
  const std::function<void(const std::string&)>& say_;
  std::vector<Task> tasks_;
  std::vector<Job> jobs_;
  int failed_polls_ = 0;
  std::string progress_;
};

}  // namespace

void RequireFreeFolder(const std::string& folder) {
  if (!fs::exists(fs::symlink_status(folder))) return;
  if (!fs::exists(folder + kJobsFile)) {
    if (fs::is_directory(folder) && fs::is_empty(folder)) return;
    throw InvalidInput(folder, " is not from `assay submit`; choose another folder with --out");
  }
  for (const std::string& line : Split(ReadFile(folder + kJobsFile), '\n')) {
    const std::optional<Job> job = Job::Parse(line);
    if (!job) continue;
    for (const auto& [index, state] : QueryArray(*job)) {
      if (state.ended()) continue;
      throw Unavailable("job ", job->id, " is still writing to ", folder,
                        "; wait for it, or run `scancel ", job->id, "`");
    }
  }
}

Arrival RunOnSlurm(const Submission& submission,
                   const std::function<void(const std::string&)>& say) {
  RequireFreeFolder(submission.folder);
  WriteFile(submission.folder + kJobsFile, "");
  if (!submission.resume) {
    for (const fs::directory_entry& entry : fs::directory_iterator(submission.folder)) {
      // Only a shard's folder, log and status start with its number.
      if (ParseNumber<int>(entry.path().stem().string())) fs::remove_all(entry.path());
    }
  }
  if (!submission.timings.empty()) WriteFile(submission.folder + kTimingsFile, submission.timings);
  WriteFile(submission.folder + kScriptFile, BatchScript(submission));

  Follower follower(submission, say);
  try {
    const Arrival arrival = follower.Run();
    follower.CancelTheRest();
    return arrival;
  } catch (const std::exception&) {
    follower.CancelTheRest();
    throw;
  }
}

}  // namespace assay
