#include "assay/run/catalog.h"

#include <algorithm>

#include "assay/base/error.h"

namespace assay {
namespace {

CatalogEntry Describe(Registry& registry, Kind kind, const std::string& name) {
  CatalogEntry entry{registry.Describe(kind, name)};
  if (kind != Kind::kBackend) return entry;
  const std::shared_ptr<Backend> backend = registry.GetBackend(name);
  entry.levels = backend->Levels();
  try {
    entry.devices = backend->Devices();
    if (entry.devices.empty()) throw Unavailable("it has no device");
  } catch (const Error& error) {
    throw error.In("backend ", name);
  }
  return entry;
}

Catalog DescribeEverything(Registry& registry) {
  Catalog catalog;
  for (const Kind kind : kAllKinds) {
    for (const std::string& name : registry.Names(kind)) {
      try {
        catalog.push_back(Describe(registry, kind, name));
      } catch (const Error& error) {
        catalog.push_back({.listing = {kind, {name}}, .problem = error.what()});
      }
    }
  }
  return catalog;
}

}  // namespace

void LoadPlugins(const RunSettings& settings, Registry& registry) {
  for (const std::string& folder : settings.plugin_folders) registry.LoadFolder(folder);
  for (const std::string& library : settings.plugins) registry.Load(library);
}

Catalog BuildCatalog(const CatalogRequest& request, const RunSettings& settings,
                     Registry& registry) {
  if (request.everything) return DescribeEverything(registry);
  Catalog catalog;
  const auto add = [&](Kind kind, const std::vector<ComponentSpec>& specs) {
    for (const ComponentSpec& spec : specs) {
      if (spec.name.empty()) continue;  // Listing cells needs no faker or oracle.
      registry.CheckOptions(kind, spec.name, spec.options);
      const auto same = [&](const CatalogEntry& entry) {
        return entry.listing.kind == kind && entry.listing.info.name == spec.name;
      };
      if (std::ranges::none_of(catalog, same))
        catalog.push_back(Describe(registry, kind, spec.name));
    }
  };
  add(Kind::kBackend, request.backends);
  add(Kind::kBackend, {settings.oracle});
  add(Kind::kFaker, {settings.faker});
  add(Kind::kStub, settings.stubs);
  add(Kind::kChecker, settings.checkers);
  add(Kind::kPass, settings.passes);
  for (const std::string& name : registry.Names(Kind::kOperator)) add(Kind::kOperator, {{name}});
  return catalog;
}

}  // namespace assay
