#include "assay/workflows/doctor/doctor.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "assay/base/process/backtrace.h"
#include "assay/base/stopwatch.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/workflows/doctor/abi_caller.h"
#include "assay/workflows/doctor/checks.h"

namespace assay::doctor {
namespace {

// Returns nothing if the child had to be stopped because one check took too long.
std::optional<ExitStatus> AwaitChild(Subprocess& child, const Capture& verdicts, double timeout) {
  size_t progress = 0;
  for (Stopwatch check; timeout == 0 || check.seconds() < timeout;) {
    if (const auto status = child.Wait(std::chrono::milliseconds(20))) return status;
    const size_t size = verdicts.size();
    if (std::exchange(progress, size) != size) check = Stopwatch();
  }
  child.Signal(SIGTERM);  // The child then prints its backtrace.
  child.Wait(std::chrono::seconds(5));
  return std::nullopt;
}

// Returns the verdicts of the checks, up to the first that does not pass.
std::vector<Verdict> RunInChild(const CheckRequest& request, std::span<const Check> checks) {
  const Capture output;
  const Capture records;
  const Capture activity;
  Subprocess::Setup setup{
      .arguments = {ExecutablePath(), kRunChecksArgument, request.plugin, request.built_in_folder,
                    request.sample, request.options, StrCat(request.component)},
      .descriptors = {{STDOUT_FILENO, output.descriptor()},
                      {STDERR_FILENO, output.descriptor()},
                      {kVerdictsDescriptor, records.descriptor()},
                      {kActivityDescriptor, activity.descriptor()}}};
  for (const Check& check : checks) setup.arguments.emplace_back(check.name);
  Subprocess child(setup);
  const std::optional<ExitStatus> status = AwaitChild(child, records, request.timeout_seconds);

  std::vector<Verdict> verdicts = ParseVerdicts(records.Read(records.size()));
  if (verdicts.size() >= checks.size()) verdicts.resize(checks.size());
  if (verdicts.size() == checks.size() ||
      (!verdicts.empty() && verdicts.back().kind != Verdict::kPass)) {
    return verdicts;
  }
  auto [line, frames] = FindLastWords(output.Read());
  for (const char* frame : {"raise", "abort"}) std::erase(frames, frame);
  const std::string doing = activity.Read();
  const std::string end =
      status ? ToString(*status) : StrCat("did not finish within ", request.timeout_seconds, " s");
  verdicts.push_back({Verdict::kFail, StrCat(doing, doing.empty() ? "" : ": ", "it ", end,
                                             frames.empty() ? "" : " in " + frames.front(),
                                             line.empty() ? "" : ": ", line)});
  return verdicts;
}

Verdict RepeatIfRequired(const CheckRequest& request, const Check& check, const Verdict& first) {
  if (!check.twice || first.kind != Verdict::kPass) return first;
  Verdict second = RunInChild(request, {&check, 1}).front();
  if (second.kind != Verdict::kPass || second.message == first.message) return second;
  return {Verdict::kFail, "the same seed gave other results in another process"};
}

// Returns the texts of those that passed, or nothing if a prerequisite did not.
std::optional<std::string> RunChecks(const CheckRequest& request, std::span<const Check> checks,
                                     const std::string& subject,
                                     const std::function<void(const CheckResult&)>& report) {
  std::string texts;
  while (!checks.empty()) {
    for (const Verdict& first : RunInChild(request, checks)) {
      const Check& check = checks.front();
      checks = checks.subspan(1);
      Verdict verdict = RepeatIfRequired(request, check, first);
      if (verdict.kind == Verdict::kPass) texts += std::exchange(verdict.message, "");
      report({subject, check.name, verdict, check.is_prerequisite});
      if (check.is_prerequisite && verdict.kind != Verdict::kPass) return std::nullopt;
    }
  }
  return texts;
}

std::string RunCheck(const std::string& name, const CheckRequest& request) {
  for (const std::span<const Check> checks : {LibraryChecks(), ComponentChecks()}) {
    for (const Check& check : checks) {
      if (check.name == name) return check.run(request);
    }
  }
  throw InvalidInput("there is no check '", name, "'");
}

}  // namespace

void CheckPlugin(CheckRequest request, const std::function<void(const CheckResult&)>& report) {
  const std::vector<std::string> components =
      Split(RunChecks(request, LibraryChecks(), request.plugin, report).value_or(""), '\n');
  for (size_t index = 0; index < components.size(); ++index) {
    std::vector<Check> checks;
    for (const Check& check : ComponentChecks()) {
      if (!check.only || components[index].starts_with(ToString(*check.only) + " "))
        checks.push_back(check);
    }
    request.component = index;
    RunChecks(request, checks, components[index], report);
  }
}

std::string FloatModeSetByLoading(const CheckRequest& request) {
  const Check checks[] = {LibraryChecks().front(), {kFloatModeAtLoading}};
  const std::vector<Verdict> verdicts = RunInChild(request, checks);
  return verdicts.size() == std::size(checks) ? verdicts.back().message : "";
}

int RunChecksMain(std::span<const std::string> arguments) {
  if (arguments.size() < 6) throw InvalidInput(kRunChecksArgument, " is for `assay doctor` alone");
  PrintBacktraceOnDeath();
  CatchUseOfReturnedMemory();
  try {
    const CheckRequest request{.plugin = arguments[0],
                               .built_in_folder = arguments[1],
                               .sample = arguments[2],
                               .options = arguments[3],
                               .component = ParseNumber<size_t>(arguments[4]).value()};
    for (const std::string& name : arguments.subspan(5, arguments.size() - 6))
      RecordPass(RunCheck(name, request));
    EndCheck(Verdict::kPass, RunCheck(arguments.back(), request));
  } catch (...) {
    const Error error = CurrentError();
    EndCheck(error.kind() == ErrorKind::kUnavailable ? Verdict::kInconclusive : Verdict::kFail,
             error.what());
  }
}

}  // namespace assay::doctor
