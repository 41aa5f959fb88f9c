#include "assay/tools/assay/program.h"

#include <glog/logging.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/process/interrupt.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/base/version.h"
#include "assay/cases/case_source.h"
#include "assay/engine/workers/worker_main.h"
#include "assay/results/html/inspect.h"
#include "assay/results/html/report.h"
#include "assay/tools/assay/command_line.h"
#include "assay/tools/assay/shared_flags.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

// Records go to the host of the cell that makes them, and never to files.
void InitLogging() {
  google::InitGoogleLogging("assay");
  for (int severity = 0; severity < google::NUM_SEVERITIES; ++severity) {
    google::SetLogDestination(static_cast<google::LogSeverity>(severity), "");
  }
  google::SetStderrLogging(google::GLOG_FATAL);
}

// `bazel run` starts a program among its runfiles, but relative paths mean the caller's folder.
void ReturnToCaller() {
  const char* caller = std::getenv("BUILD_WORKING_DIRECTORY");
  if (caller == nullptr || !fs::current_path().parent_path().string().ends_with("assay.runfiles"))
    return;
  if (chdir(caller) != 0) throw Unavailable(caller, ": ", SystemErrorText());
}

std::string ProgramAsTyped(const std::string& argument) {
  if (argument.find('/') == std::string::npos) return argument;
  // The link is shorter than the path into Bazel's output tree, and it follows later builds.
  const char* workspace = std::getenv("BUILD_WORKSPACE_DIRECTORY");
  const fs::path link = fs::path(workspace ? workspace : "/") / "bazel-bin/tools/assay/assay";
  std::error_code ignored;
  return fs::equivalent(link, ExecutablePath(), ignored) ? link.string()
                                                         : AbsoluteArgument(argument);
}

int Dispatch(const std::vector<std::string>& words, const Program& program) {
  if (words.size() == 2 && words[1] == kWorkerArgument) return WorkerMain();
  if (words.size() == 2 && words[1] == kBackendArgument) return BackendMain();
  if (words.size() >= 2 && words[1] == kInspectArgument)
    return InspectMain(std::span(words).subspan(2));
  if (words.size() == 2 && words[1] == "--version") {
    std::printf("assay %s\n", kVersion);
    return kExitOk;
  }
  DefineCellFlags();
  const std::vector<Command> commands = program.commands();
  if (words.size() < 2) {
    std::fputs(Overview(commands).c_str(), stderr);
    return kExitRefused;
  }
  for (const Command& command : commands) {
    if (command.child_main && words[1] == command.child_argument)
      return command.child_main(std::span(words).subspan(2));
  }
  const bool help_first = words[1] == "help" || AsksForHelp({&words[1], 1});
  if (help_first && (words.size() == 2 || words[2] == "help" || AsksForHelp({&words[2], 1}))) {
    std::fputs(Overview(commands).c_str(), stdout);
    return kExitOk;
  }

  const std::string& name = words[help_first ? 2 : 1];
  const std::span<const std::string> rest = std::span(words).subspan(2);
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (names.emplace_back(command.name) != name) continue;
    if (help_first || AsksForHelp(rest)) {
      std::fputs(Help(command).c_str(), stdout);
      return kExitOk;
    }
    Request request{words, ProgramAsTyped(words[0]), ExecutablePath()};
    ReturnToCaller();
    const int status = RunWithoutStaleReports(command, rest, [&] {
      ParseFlags(command, rest, request);
      return command.run(request);
    });
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
      throw Unavailable("cannot write the output: ", SystemErrorText());
    return status;
  }
  if (!program.limitation.empty()) throw InvalidInput(program.limitation);
  throw InvalidInput(UnknownName("command", name, names));
}

}  // namespace

int ProgramMain(int argc, char** argv, const Program& program) {
  InitLogging();
  int status = kExitRefused;
  try {
    status = Dispatch({argv, argv + argc}, program);
  } catch (const Session::Cancelled&) {
    status = kExitRefused;
  } catch (const std::exception& error) {
    if (InterruptSignal() == 0) {
      std::fprintf(stderr, "assay: %s\n", OneLine(Printable(error.what())).c_str());
    }
  }
  if (InterruptSignal() != 0) DieOfInterrupt();
  return status;
}

}  // namespace assay
