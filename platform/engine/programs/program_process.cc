#include "assay/engine/programs/program_process.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "assay/base/error.h"
#include "assay/base/process/test_variables.h"
#include "assay/base/stopwatch.h"
#include "assay/base/text.h"
#include "assay/engine/memory/peak_memory.h"

namespace assay {
namespace {

using std::chrono::milliseconds;

constexpr char kReportFile[] = "report.json";
constexpr int kPipeBytes = 1 << 20;
constexpr int kBytesInARead = 1 << 16;
constexpr int kTickMilliseconds = 50;

}  // namespace

ProgramProcess::ProgramProcess(const CaseSource& source, const RunSettings& settings,
                               const std::string& flag,
                               const std::map<std::string, std::string>& variables) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw Unavailable("cannot make a pipe: ", SystemErrorText());
  pipe_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  fcntl(ends[0], F_SETPIPE_SZ, kPipeBytes);

  const CellSpec& spec = settings.spec;
  Subprocess::Setup setup{.arguments = {source.model_path},
                          .descriptors = {{STDOUT_FILENO, ends[1]}, {STDERR_FILENO, ends[1]}}};
  setup.arguments.insert(setup.arguments.end(), spec.program_args.begin(), spec.program_args.end());
  setup.arguments.insert(setup.arguments.end(), {flag, "--gtest_color=no", "--gtest_print_time=1",
                                                 "--gtest_output=json:" + *folder / kReportFile});
  auto& environment = setup.environment;
  for (const char* variable : kTestProtocolVariables) environment[variable] = std::nullopt;
  for (const char* variable : {"GTEST_BRIEF", "GTEST_FAIL_FAST", "GTEST_FILTER", "GTEST_OUTPUT"})
    environment[variable] = std::nullopt;
  environment[kScheduledVariable] = StrCat(getpid(), ":", folder->path());
  environment["ASSAY_SEED"] = StrCat(spec.seed);
  if (!spec.devices.empty()) environment["ASSAY_DEVICES"] = spec.devices;
  if (!spec.plugins.empty()) environment["ASSAY_PLUGIN_PATH"] = StrJoin(spec.plugins, ":");
  for (const auto& [name, text] : variables) environment[name] = text;
  process_.emplace(setup);
}

int64_t ProgramProcess::ReadOutput(int milliseconds) {
  pollfd readable{.fd = pipe_.get(), .events = POLLIN, .revents = 0};
  if (poll(&readable, 1, milliseconds) <= 0) return -1;
  char bytes[kBytesInARead];
  const ssize_t size = read(pipe_.get(), bytes, sizeof(bytes));
  if (size > 0) reader.Read({bytes, static_cast<size_t>(size)});
  return size;
}

std::optional<ExitStatus> ProgramProcess::Poll() {
  const int64_t size = ReadOutput(kTickMilliseconds);
  // The runner sleeps through a few quick tests, instead of taking a core from a program for each.
  if (size > 0 && size < kBytesInARead / 16) std::this_thread::sleep_for(milliseconds(2));
  // A child of the program may be holding the pipe open.
  const std::optional<ExitStatus> status =
      process_->Wait(milliseconds(size == 0 ? kTickMilliseconds : 0));
  if (!status) return std::nullopt;
  for (int64_t left = kPipeBytes, read = 1; left >= 0 && read > 0; left -= read)
    read = ReadOutput(0);
  reader.Finish();
  return status;
}

void ProgramProcess::Stop() {
  constexpr double kGraceSeconds = 5;
  // Once the program has gone, nothing would lead to what its test had started.
  const std::vector<int> descendants = DescendantsOf(pid());
  process_->Signal(SIGTERM);
  for (const int descendant : descendants) kill(descendant, SIGKILL);
  for (const Stopwatch since_signal; !Poll();) {
    if (since_signal.seconds() > kGraceSeconds) process_->Signal(SIGKILL);
  }
}

std::optional<std::vector<ReportedTest>> ProgramProcess::ReadReport() const {
  try {
    return ReadTestReport(ReadFile(*folder / kReportFile));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace assay
