// What the plugins offer. The runner loads none of them, so a worker tells it.
#ifndef ASSAY_RUN_CATALOG_H_
#define ASSAY_RUN_CATALOG_H_

#include <string>
#include <vector>

#include "assay/plugin/registry.h"
#include "assay/run/job.h"

namespace assay {

struct CatalogEntry {
  ComponentListing listing;
  // The rest is for backends.
  std::vector<int> levels;
  // For a run, only those that it may use.
  std::vector<Device> devices;
  // Why it cannot be used, if it cannot.
  std::string problem;
};

using Catalog = std::vector<CatalogEntry>;

// The names of those with a simulated device.
std::vector<std::string> SimulatedBackends(const Catalog& catalog);

struct CatalogRequest {
  // Every component, or else those that a run on these backends uses.
  bool everything = false;
  std::vector<ComponentSpec> backends;
};

void LoadPlugins(const RunSettings& settings, Registry& registry);

// For a run, throws if a name or an option is unknown, or if a backend cannot be used.
Catalog BuildCatalog(const CatalogRequest& request, const RunSettings& settings,
                     Registry& registry);

}  // namespace assay

#endif  // ASSAY_RUN_CATALOG_H_
