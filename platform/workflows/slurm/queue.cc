#include "assay/workflows/slurm/queue.h"

#include <algorithm>
#include <csignal>

#include "assay/base/error.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/base/words.h"

namespace assay {
namespace {

// Slurm's commands try again for a while by themselves when the controller is busy.
constexpr std::chrono::minutes kCommandTimeout{5};

constexpr std::string_view kEndStates[] = {"BOOT_FAIL",     "CANCELLED", "COMPLETED",
                                           "DEADLINE",      "FAILED",    "NODE_FAIL",
                                           "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};

// These words come from Slurm's messages, and from Call().
constexpr std::string_view kTemporaryFailures[] = {
    "timed out",    "Unable to contact", "Zero Bytes", "onnection",        "temporarily",
    "standby mode", "gave no answer",    "died of",    "printed no job id"};

// These would hide tasks, change the output, or make a command wait.
constexpr const char* kUnwantedVariables[] = {
    "SBATCH_WAIT",     "SQUEUE_ACCOUNT",   "SQUEUE_FORMAT2", "SQUEUE_LICENSES",
    "SQUEUE_NAMES",    "SQUEUE_PARTITION", "SQUEUE_QOS",     "SCANCEL_INTERACTIVE",
    "SQUEUE_USERS",    "SCANCEL_STATE",    "SCANCEL_NAME",   "SCANCEL_PARTITION",
    "SCANCEL_ACCOUNT", "SCANCEL_QOS",      "SCANCEL_USER",   "SCANCEL_WCKEY"};

std::string Call(const std::vector<std::string>& arguments) {
  const Capture out;
  const Capture err;
  // If Ctrl-C ended sbatch, the id of the job to cancel would be lost.
  Subprocess::Setup setup{
      .arguments = arguments,
      .descriptors = {{STDOUT_FILENO, out.descriptor()}, {STDERR_FILENO, err.descriptor()}},
      .blocked_signals = {SIGINT, SIGHUP, SIGTERM}};
  for (const char* variable : kUnwantedVariables) setup.environment[variable] = std::nullopt;
  std::optional<ExitStatus> status;
  try {
    status = Subprocess(setup).Wait(kCommandTimeout);
  } catch (const Error& error) {
    throw Unavailable(error.what(), "; Slurm's commands must be on the PATH");
  }
  if (!status) throw Unavailable(arguments[0], " gave no answer");
  if (status->signal != 0 || status->code != 0)
    throw Unavailable(arguments[0], " ", *status, ": ", OneLine(err.Read()));
  return out.Read(out.size());
}

std::string CallOn(const Job& job, std::vector<std::string> arguments) {
  if (!job.cluster.empty()) arguments.insert(arguments.begin() + 1, "--clusters=" + job.cluster);
  return Call(arguments);
}

// sbatch expands % in a file name, with an escape that a backslash turns off and that differs
// between versions. Such a folder goes without Slurm's messages. The script writes the rest.
std::string LogPattern(const std::string& folder) {
  return folder.find_first_of("%\\") == std::string::npos ? folder + "/%a.log" : "/dev/null";
}

// Returns the last value that sbatch's options give for one of them, such as "-J" or "--job-name".
std::string OptionValue(const std::vector<std::string>& options, const std::string& letter,
                        const std::string& name) {
  std::string value;
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string& word = options[i];
    if (word == letter || word == name) {
      if (i + 1 < options.size()) value = options[++i];
    } else if (word.starts_with(name + "=")) {
      value = word.substr(name.size() + 1);
    } else if (word.starts_with(letter)) {
      value = word.substr(letter.size());
    }
  }
  return value;
}

}  // namespace

std::optional<Job> Job::Parse(const std::string& text) {
  const std::vector<std::string> parts = Split(OneLine(text), ';');
  if (parts.empty() || parts.size() > 2 || !ParseNumber<uint64_t>(parts[0])) return std::nullopt;
  return Job{parts[0], parts.size() == 2 ? parts[1] : ""};
}

std::string ToString(const Job& job) {
  return job.id + (job.cluster.empty() ? "" : ";") + job.cluster;
}

bool TaskState::ended() const {
  return std::ranges::find(kEndStates, name) != std::end(kEndStates);
}

std::vector<std::string> ParseSbatchOptions(const std::string& text) {
  std::vector<std::string> words = SplitWords(text);
  if (!words.empty() && !words[0].starts_with('-'))
    throw InvalidInput("'", words[0], "' is not an option of sbatch");
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
    for (const char* ours : {"--array", "-a", "--output", "-o", "--wait", "-W", "--wrap",
                             "--test-only", "--quiet", "-Q"}) {
      if (name == ours) throw InvalidInput("sbatch's ", name, " cannot be used here");
    }
  }
  return words;
}

std::string IndexRanges(const std::vector<int>& indices) {
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) ++last;
    ranges.push_back(first == last ? StrCat(indices[first])
                                   : StrCat(indices[first], "-", indices[last]));
  }
  return StrJoin(ranges, ",");
}

Job SubmitArray(const ArrayRequest& request) {
  std::vector<std::string> arguments = {
      "sbatch",
      "--parsable",
      "--job-name=" + request.name,
      "--open-mode=append",
      "--output=" + LogPattern(request.log_folder),
      StrCat("--array=", IndexRanges(request.indices),
             request.at_once > 0 ? StrCat("%", request.at_once) : "")};
  arguments.insert(arguments.end(), request.options.begin(), request.options.end());
  arguments.push_back(request.script);
  const std::string answer = Call(arguments);
  // A site's plugin may print lines of its own.
  for (const std::string& line : Split(answer, '\n')) {
    if (const std::optional<Job> job = Job::Parse(line)) return *job;
  }
  throw Unavailable("sbatch printed no job id, but: ", OneLine(answer));
}

std::vector<Job> FindArrays(const ArrayRequest& request) {
  const std::string users_name = OptionValue(request.options, "-J", "--job-name");
  std::vector<std::string> clusters = Split(OptionValue(request.options, "-M", "--clusters"), ',');
  if (clusters.empty()) clusters.emplace_back();
  std::vector<Job> jobs;
  for (const std::string& cluster : clusters) {
    // Other jobs may have the user's name too, so there the script must match as well.
    const std::string answer =
        CallOn({"", cluster}, {"squeue", "--noheader", "--all", "--states=all",
                               users_name.empty() ? "--format=%F" : "--format=%F|%o",
                               "--name=" + (users_name.empty() ? request.name : users_name)});
    for (const std::string& line : Split(answer, '\n')) {
      const std::optional<Job> job = Job::Parse(line.substr(0, line.find('|')));
      if (job && (users_name.empty() || line.ends_with("|" + request.script)))
        jobs.push_back({job->id, cluster});
    }
  }
  std::ranges::sort(jobs, std::greater(),
                    [](const Job& job) { return ParseNumber<uint64_t>(job.id); });
  return jobs;
}

bool IsTemporaryFailure(std::string_view message) {
  return std::ranges::any_of(kTemporaryFailures, [&](std::string_view words) {
    return message.find(words) != std::string_view::npos;
  });
}

std::map<int, TaskState> QueryArray(const Job& job) {
  std::string answer;
  try {
    answer = CallOn(job, {"squeue", "--noheader", "--array", "--all", "--states=all",
                          "--format=%K|%T|%r", "--jobs=" + job.id});
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("Invalid job id") == std::string_view::npos) throw;
  }
  std::map<int, TaskState> tasks;
  for (const std::string& line : Split(answer, '\n')) {
    const std::vector<std::string> fields = Split(line, '|');
    const std::optional<int> index = fields.size() < 3 ? std::nullopt : ParseNumber<int>(fields[0]);
    if (index) tasks[*index] = {fields[1], fields[2] == "None" ? "" : fields[2]};
  }
  return tasks;
}

void CancelArray(const Job& job) { CallOn(job, {"scancel", job.id}); }

}  // namespace assay
