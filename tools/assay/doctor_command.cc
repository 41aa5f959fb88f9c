#include <gflags/gflags.h>

#include <algorithm>
#include <cstdio>

#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/tools/assay/selection.h"

DECLARE_bool(require_hardware);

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

int Doctor(const Invocation& invocation) {
  Catalog backends =
      MakeWorkerScheduler(PluginSettings(), {ExecutablePath()})->Describe({.everything = true});
  std::erase_if(backends, [](const CatalogEntry& entry) {
    return entry.listing.kind != ComponentKind::kBackend;
  });
  std::vector<std::string> known;
  for (const CatalogEntry& backend : backends) known.push_back(backend.listing.info.name);
  if (known.empty())
    throw Unavailable("there is no backend in ", PluginSettings().plugin_folders[0]);
  for (const std::string& name : invocation.operands) {
    if (std::ranges::count(known, name) == 0)
      throw InvalidInput(UnknownName("backend", name, known));
  }

  int status = kExitOk;
  std::string text;
  for (const CatalogEntry& backend : backends) {
    const std::string& name = backend.listing.info.name;
    if (!invocation.operands.empty() && std::ranges::count(invocation.operands, name) == 0)
      continue;
    if (backend.needs_options) {
      text += StrCat(text.empty() ? "" : "\n", name, ": needs options\n  ", backend.problem, "\n");
      continue;
    }
    const bool usable = backend.problem.empty();
    if (!usable || (FLAGS_require_hardware && IsSimulated(backend))) status = kExitFailures;
    text += StrCat(text.empty() ? "" : "\n", name, ": ",
                   !usable                ? "cannot be used"
                   : IsSimulated(backend) ? "ready, on a simulator and not on hardware"
                                          : "ready",
                   "\n");
    for (const std::string& line : Findings(backend)) text += StrCat("  ", line, "\n");
  }
  std::fputs(Printable(text).c_str(), stdout);
  return status;
}

}  // namespace

Command DoctorCommand() {
  return {"doctor",
          "[BACKEND...]",
          "Says what each backend found on this machine, and what is missing",
          "The exit status is 1 if one of the backends, by default all, cannot be used, or with\n"
          "--require_hardware has only a simulator.\n",
          {"plugins", "require_hardware"},
          Doctor};
}

}  // namespace assay
