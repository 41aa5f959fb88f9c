#include <gflags/gflags.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <set>

#include "assay/base/text.h"
#include "assay/plugin/loader.h"
#include "assay/tools/assay/command_line.h"
#include "assay/tools/assay/shared_flags.h"
#include "assay/workflows/doctor/doctor.h"

DEFINE_string(doctor_sample, "",
              "CASE|Models that the plugin takes, in place of the doctor's own.");
DEFINE_string(doctor_options, "",
              "KEY=VALUE:...|For those of the plugin's components that list them.");
DEFINE_double(doctor_timeout, 60, "SECONDS|For each check of a plugin; 0 for no limit.");

namespace assay {
namespace {

bool IsSimulated(const CatalogEntry& backend) {
  return std::ranges::all_of(backend.devices, &Device::simulated);
}

std::string Abridged(const std::vector<std::string>& names) {
  if (names.size() <= 3) return StrJoin(names, ", ");
  return StrCat(names.size(), ", from ", names.front(), " to ", names.back());
}

// Devices that differ only in name are described once.
std::vector<std::string> Findings(const CatalogEntry& backend) {
  if (!backend.problem.empty()) return Split(backend.problem, '\n');
  std::vector<std::string> lines = {"plugin: " + backend.listing.origin};
  if (!backend.listing.info.version.empty())
    lines.push_back("version: " + backend.listing.info.version);
  std::vector<std::string> names;
  for (auto device = backend.devices.begin(); device != backend.devices.end(); ++device) {
    names.push_back(device->name);
    const auto next = device + 1;
    if (next != backend.devices.end() && next->details == device->details &&
        next->simulated == device->simulated && next->capacity == device->capacity) {
      continue;
    }
    lines.push_back(StrCat(device->simulated ? "simulated " : "",
                           names.size() == 1 ? "device: " : "devices: ", Abridged(names),
                           device->capacity > 0
                               ? StrCat(" (", Counted(device->capacity, "cell"), " at a time)")
                               : ""));
    for (const std::string& line : Split(device->details, '\n')) lines.push_back(line);
    names.clear();
  }
  return lines;
}

// Returns a paragraph for each of their libraries that sets a floating-point mode as it loads.
std::string FloatModeWarnings(const Catalog& components) {
  std::set<std::string> libraries;
  for (const CatalogEntry& component : components) libraries.insert(component.listing.origin);
  std::string text;
  for (const std::string& library : libraries) {
    const std::string change =
        doctor::FloatModeSetByLoading({.plugin = library, .timeout_seconds = FLAGS_doctor_timeout});
    if (!change.empty()) text += StrCat("\nwarning: ", library, ": ", change, "\n");
  }
  return text;
}

// Describes all backends if none is named.
int DescribeBackends(const std::vector<ComponentSpec>& specs, const Plan& plan) {
  const auto describe = [&](const CatalogRequest& wanted) {
    return DescribePlugins(plan.request, wanted);
  };
  Catalog backends;
  Catalog others;
  for (CatalogEntry& entry : describe({.everything = true}))
    (entry.listing.kind == ComponentKind::kBackend ? backends : others).push_back(std::move(entry));
  std::vector<std::string> known;
  for (const CatalogEntry& backend : backends) known.push_back(backend.listing.info.name);
  if (known.empty()) throw Unavailable("there is no backend in ", plan.settings.plugin_folders[0]);
  const Catalog all = specs.empty() ? Catalog() : std::exchange(backends, {});
  for (const ComponentSpec& spec : specs) {
    if (std::ranges::count(known, spec.name) == 0)
      throw InvalidInput(UnknownName("backend", spec.name, known));
    CatalogEntry& entry = backends.emplace_back(BackendEntry(all, spec.name));
    if (spec.options.values.empty()) continue;
    try {
      entry = BackendEntry(describe({.backends = {spec}}), spec.name);
    } catch (const Error& error) {
      entry = {.listing = entry.listing, .problem = error.what()};
    }
  }

  int status = kExitOk;
  std::string text;
  for (const CatalogEntry& backend : backends) {
    const std::string& name = backend.listing.info.name;
    if (backend.needs_options) {
      text += StrCat(text.empty() ? "" : "\n", name, ": needs options\n  ", backend.problem, "\n");
      continue;
    }
    const bool usable = backend.problem.empty();
    if (!usable || (plan.settings.spec.require_hardware && IsSimulated(backend)))
      status = kExitFailures;
    text += StrCat(text.empty() ? "" : "\n", name, ": ",
                   !usable                ? "cannot be used"
                   : IsSimulated(backend) ? "ready, on a simulator and not on hardware"
                                          : "ready",
                   "\n");
    for (const std::string& line : Findings(backend)) text += StrCat("  ", line, "\n");
  }
  others.insert(others.end(), backends.begin(), backends.end());
  std::fputs(Printable(text + FloatModeWarnings(others)).c_str(), stdout);
  return status;
}

std::vector<std::string> LibrariesAt(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) {
    if (error) throw InvalidInput(path, ": ", error.message());
    return {path};
  }
  const std::vector<std::string> libraries = PluginsIn(path);
  if (libraries.empty()) throw InvalidInput("there is no plugin in ", path);
  return libraries;
}

int CheckPlugins(const std::vector<std::string>& libraries, const Plan& plan) {
  // This is checked first, so that a mistake in the flag is not blamed on a plugin.
  if (!FLAGS_doctor_sample.empty() && FindCases({FLAGS_doctor_sample}).empty())
    throw InvalidInput("--sample: there is no case in ", FLAGS_doctor_sample);
  if (!FLAGS_doctor_options.empty()) ParseOneComponent("--options:" + FLAGS_doctor_options);
  const double timeout = plan.settings.spec.timeout.value_or(FLAGS_doctor_timeout);

  std::map<Verdict::Kind, int> counts;
  std::string subject;
  bool cut_short = false;
  const auto print = [&](const doctor::CheckResult& result) {
    constexpr const char* kWords[] = {"pass", "FAIL", "inconclusive"};
    const Verdict::Kind kind = result.verdict.kind;
    const std::string& message = result.verdict.message;
    ++counts[kind];
    cut_short |= result.is_prerequisite && kind != Verdict::kPass;
    const std::string text =
        StrCat(result.subject == subject ? "" : result.subject + "\n", "  ", kWords[kind - 1], "  ",
               result.check, message.empty() ? "" : ": ", OneLine(message), "\n");
    subject = result.subject;
    std::fputs(Printable(text).c_str(), stdout);
    std::fflush(stdout);
  };
  for (const std::string& library : libraries) {
    doctor::CheckPlugin({library, plan.settings.plugin_folders[0], FLAGS_doctor_sample,
                         FLAGS_doctor_options, timeout},
                        print);
  }
  std::printf("\n%d passed, %d failed, %d inconclusive\n", counts[Verdict::kPass],
              counts[Verdict::kFail], counts[Verdict::kInconclusive]);
  if (counts[Verdict::kFail] > 0) return kExitFailures;
  if (cut_short) throw Unavailable("a component could not be tried, so its checks were left out");
  return kExitOk;
}

bool IsAPath(const std::string& operand) {
  const std::string name = operand.substr(0, operand.find(':'));
  std::error_code error;
  return name.find('/') != std::string::npos || name.ends_with(".so") || operand == "." ||
         (std::filesystem::is_directory(operand, error) && !PluginsIn(operand).empty());
}

int Doctor(const Request& request) {
  std::vector<ComponentSpec> backends;
  std::vector<std::string> libraries;
  for (const std::string& operand : request.operands) {
    if (!IsAPath(operand)) {
      backends.push_back(ParseOneComponent(operand));
      continue;
    }
    for (const std::string& library : LibrariesAt(operand)) libraries.push_back(library);
  }
  for (const std::string flag : {"sample", "options", "timeout"}) {
    if (libraries.empty() && request.options.Has(flag))
      throw InvalidInput("--", flag, " is for a PLUGIN; a backend takes options as NAME:key=value");
  }
  const Plan plan{.request = request,
                  .settings = MakeSettings(request.executable, request.options)};
  const int status =
      libraries.empty() || !backends.empty() ? DescribeBackends(backends, plan) : kExitOk;
  return libraries.empty() ? status : std::max(status, CheckPlugins(libraries, plan));
}

}  // namespace

Command DoctorCommand() {
  return {"doctor",
          "[BACKEND | PLUGIN]...",
          "Says what each backend found on this machine, or checks a plugin",
          "A BACKEND is NAME or NAME:key=value. A PLUGIN is the path of a library, or of a\n"
          "folder of them. Each of its components is checked against the ABI's contract. The\n"
          "exit status is 1 if a check fails, or if one of the backends, by default all, cannot\n"
          "be used or with --require-hardware has only a simulator. It is 2 if a component\n"
          "could not be tried.\n",
          {"plugins", "require_hardware", "doctor_sample", "doctor_options", "doctor_timeout"},
          Doctor,
          doctor::kRunChecksArgument,
          doctor::RunChecksMain};
}

}  // namespace assay
