// What the plugins offer. The runner loads none of them, so a worker tells it.
#ifndef ASSAY_ENGINE_STEPS_CATALOG_H_
#define ASSAY_ENGINE_STEPS_CATALOG_H_

#include <string>
#include <vector>

#include "assay/engine/options/job.h"
#include "assay/plugin/registry.h"

namespace assay {

// What a backend says of itself under some options.
struct BackendVariant {
  Options options;
  std::vector<int> levels;
  std::string version;
};

struct CatalogEntry {
  ComponentListing listing;
  // The next four are for backends.
  // For a run, only those that it may use.
  std::vector<Device> devices;
  // Why it cannot be used, if it cannot.
  std::string problem;
  // Whether that is only for lack of options.
  bool needs_options = false;
  // The version and the devices cover them all.
  std::vector<BackendVariant> variants;
  // For a run, the plugin's file and those of the libraries that it brings in.
  std::vector<std::string> files;

  // The one that has most in common with the options.
  const BackendVariant& Under(const Options& options) const;
};

using Catalog = std::vector<CatalogEntry>;

// What the catalog has on a backend. Each throws if it lacks it.
const CatalogEntry& BackendEntry(const Catalog& catalog, const std::string& name);
const BackendVariant& BackendIn(const Catalog& catalog, const Mode& mode);

// The names of those with a simulated device.
std::vector<std::string> SimulatedBackends(const Catalog& catalog);

struct CatalogRequest {
  // Every component, or else those that a run on these backends uses.
  bool everything = false;
  std::vector<ComponentSpec> backends;
  // A backend is described under the values of its options' axes, or the first 64 of each.
  std::vector<AxisSpec> axes;
};

void LoadPlugins(const RunSettings& settings, Registry& registry);

// For a run, throws if a name or an option is unknown, or if a backend cannot be used.
Catalog BuildCatalog(const CatalogRequest& request, const RunSettings& settings,
                     Registry& registry);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_CATALOG_H_
