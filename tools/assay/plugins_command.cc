#include <algorithm>
#include <cstdio>

#include "assay/base/text.h"
#include "assay/tools/assay/shared_flags.h"

namespace assay {
namespace {

std::vector<std::string> LinesAbout(const CatalogEntry& entry) {
  if (!entry.problem.empty() && !entry.needs_options) return {"cannot be used: " + entry.problem};
  const ComponentInfo& info = entry.listing.info;
  std::vector<std::string> lines = {info.summary};
  std::vector<std::string> facts;
  if (!info.version.empty()) facts.push_back("version: " + info.version);
  if (!entry.variants.empty() && !entry.variants[0].levels.empty())
    facts.push_back("levels: " + StrJoin(entry.variants[0].levels, ", "));
  std::vector<std::string> devices;
  for (const Device& device : entry.devices)
    devices.push_back(device.name + (device.simulated ? " (simulated)" : ""));
  if (!devices.empty()) facts.push_back("devices: " + StrJoin(devices, ", "));
  if (!facts.empty()) lines.push_back(StrJoin(facts, "; "));
  for (const OptionInfo& option : info.options)
    lines.push_back(StrCat(":", option.name, "=  ", option.summary));
  return lines;
}

int Plugins(const Request& request) {
  if (!request.operands.empty()) {
    throw InvalidInput("plugins takes no operand; to load a library, write --plugins=",
                       request.operands[0]);
  }
  const Catalog catalog = DescribePlugins(request, {.everything = true});
  std::string text;
  for (const ComponentKind kind : kAllComponentKinds) {
    size_t width = 0;
    for (const CatalogEntry& entry : catalog) {
      if (entry.listing.kind == kind) width = std::max(width, entry.listing.info.name.size());
    }
    if (width > 0)
      text += StrCat(text.empty() ? "" : "\n", kind, kind == ComponentKind::kPass ? "es\n" : "s\n");
    for (const CatalogEntry& entry : catalog) {
      if (entry.listing.kind != kind) continue;
      std::string name = entry.listing.info.name;
      for (const std::string& line : LinesAbout(entry)) {
        name.resize(width, ' ');
        text += StrCat("  ", name, "  ", line, "\n");
        name.clear();
      }
    }
  }
  std::fputs(Printable(text).c_str(), stdout);
  return kExitOk;
}

}  // namespace

Command PluginsCommand() {
  return {"plugins",
          "",
          "Lists the backends, fakers, stubs, checkers, passes and operators",
          "A flag of `run` gives a component its options as NAME:key=value:key=value.\n",
          {"plugins"},
          Plugins};
}

}  // namespace assay
