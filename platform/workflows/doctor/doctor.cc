#include "assay/workflows/doctor/doctor.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "assay/base/process/backtrace.h"
#include "assay/base/stopwatch.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/workflows/doctor/checks.h"
#include "assay/workflows/doctor/probe.h"

namespace assay::doctor {
namespace {

// Nothing if it had to be stopped, since one check took too long.
std::optional<ExitStatus> AwaitChild(Subprocess& child, const Capture& verdicts, double timeout) {
  size_t progress = 0;
  for (Stopwatch check; timeout == 0 || check.seconds() < timeout;) {
    if (const auto status = child.Wait(std::chrono::milliseconds(20))) return status;
    const size_t size = verdicts.size();
    if (std::exchange(progress, size) != size) check = Stopwatch();
  }
  child.Signal(SIGTERM);  // For its backtrace.
  child.Wait(std::chrono::seconds(5));
  return std::nullopt;
}

// The verdicts of the checks, up to the first that does not pass. `component` is an index among the
// plugin's.
std::vector<Verdict> RunInChild(const Examination& examination, std::span<const Check> checks,
                                size_t component) {
  const Capture output;
  const Capture records;
  const Capture activity;
  Subprocess::Setup setup{.arguments = {ExecutablePath(), kExamineArgument, examination.plugin,
                                        examination.built_in_folder, examination.sample,
                                        examination.options, StrCat(component)},
                          .descriptors = {{STDOUT_FILENO, output.descriptor()},
                                          {STDERR_FILENO, output.descriptor()},
                                          {kVerdictsDescriptor, records.descriptor()},
                                          {kActivityDescriptor, activity.descriptor()}}};
  for (const Check& check : checks) setup.arguments.emplace_back(check.name);
  Subprocess child(setup);
  const std::optional<ExitStatus> status = AwaitChild(child, records, examination.timeout_seconds);

  std::vector<Verdict> verdicts = ParseVerdicts(records.Read(records.size()));
  if (verdicts.size() >= checks.size()) verdicts.resize(checks.size());
  if (verdicts.size() == checks.size() ||
      (!verdicts.empty() && verdicts.back().kind != Verdict::kPass)) {
    return verdicts;
  }
  auto [line, frames] = FindLastWords(output.Read());
  for (const char* frame : {"raise", "abort"}) std::erase(frames, frame);
  const std::string doing = activity.Read();
  const std::string end = status
                              ? ToString(*status)
                              : StrCat("did not finish within ", examination.timeout_seconds, " s");
  verdicts.push_back({Verdict::kFail, StrCat(doing, doing.empty() ? "" : ": ", "it ", end,
                                             frames.empty() ? "" : " in " + frames.front(),
                                             line.empty() ? "" : ": ", line)});
  return verdicts;
}

Verdict Confirm(const Examination& examination, const Check& check, size_t component,
                const Verdict& first) {
  if (!check.twice || first.kind != Verdict::kPass) return first;
  Verdict second = RunInChild(examination, {&check, 1}, component).front();
  if (second.kind != Verdict::kPass || second.message == first.message) return second;
  return {Verdict::kFail, "the same seed gave other results in another process"};
}

// Returns the texts of those that passed, or nothing if a vital one did not.
std::optional<std::string> RunChecks(const Examination& examination, std::span<const Check> checks,
                                     const std::string& subject, size_t component,
                                     const std::function<void(const CheckResult&)>& report) {
  std::string texts;
  while (!checks.empty()) {
    for (const Verdict& first : RunInChild(examination, checks, component)) {
      const Check& check = checks.front();
      checks = checks.subspan(1);
      Verdict verdict = Confirm(examination, check, component, first);
      if (verdict.kind == Verdict::kPass) texts += std::exchange(verdict.message, "");
      report({subject, check.name, verdict, check.vital});
      if (check.vital && verdict.kind != Verdict::kPass) return std::nullopt;
    }
  }
  return texts;
}

std::string RunCheck(const std::string& name, const Patient& patient) {
  for (const std::span<const Check> checks : {LibraryChecks(), ComponentChecks()}) {
    for (const Check& check : checks) {
      if (check.name == name) return check.run(patient);
    }
  }
  throw InvalidInput("there is no check '", name, "'");
}

}  // namespace

void Examine(const Examination& examination,
             const std::function<void(const CheckResult&)>& report) {
  const std::vector<std::string> components = Split(
      RunChecks(examination, LibraryChecks(), examination.plugin, 0, report).value_or(""), '\n');
  for (size_t index = 0; index < components.size(); ++index) {
    std::vector<Check> checks;
    for (const Check& check : ComponentChecks()) {
      if (!check.only || components[index].starts_with(ToString(*check.only) + " "))
        checks.push_back(check);
    }
    RunChecks(examination, checks, components[index], index, report);
  }
}

std::string FloatModeSetByLoading(const Examination& examination) {
  const Check checks[] = {LibraryChecks().front(), {kFloatModeAtLoading}};
  const std::vector<Verdict> verdicts = RunInChild(examination, checks, 0);
  return verdicts.size() == std::size(checks) ? verdicts.back().message : "";
}

int ExamineMain(std::span<const std::string> arguments) {
  if (arguments.size() < 6) throw InvalidInput(kExamineArgument, " is for `assay doctor` alone");
  PrintBacktraceOnDeath();
  CatchUseOfReturnedMemory();
  try {
    const Patient patient{{arguments[0], arguments[1], arguments[2], arguments[3]},
                          ParseNumber<size_t>(arguments[4]).value()};
    for (const std::string& name : arguments.subspan(5, arguments.size() - 6))
      RecordPass(RunCheck(name, patient));
    Conclude(Verdict::kPass, RunCheck(arguments.back(), patient));
  } catch (...) {
    const Error error = CurrentError();
    Conclude(error.kind() == ErrorKind::kUnavailable ? Verdict::kInconclusive : Verdict::kFail,
             error.what());
  }
}

}  // namespace assay::doctor
