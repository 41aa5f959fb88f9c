// What the plugins offer. The runner loads none of them, so a worker tells it.
#ifndef ASSAY_ENGINE_STEPS_CATALOG_H_
#define ASSAY_ENGINE_STEPS_CATALOG_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/engine/options/settings.h"
#include "assay/plugin/registry.h"

namespace assay {

// A variant is what a backend says of itself under some options.
struct BackendVariant {
  Options options;
  std::vector<int> levels;
  std::string version;
  // These passes can be skipped at the level that the request names, if it names one.
  std::vector<std::string> passes;
};

struct CatalogEntry {
  ComponentListing listing;
  // The next four are for backends. A run's catalog has only the devices that it may use.
  std::vector<Device> devices;
  // If the backend cannot be used, this says why.
  std::string problem;
  // This is true if the backend lacks only options.
  bool needs_options = false;
  // The listing's version and the devices cover all the variants.
  std::vector<BackendVariant> variants;
  // A run's catalog has the plugin's file here, and the libraries that it brings in.
  std::vector<std::string> files;

  // Returns the variant that has most in common with the options.
  const BackendVariant& Under(const Options& options) const;
};

using Catalog = std::vector<CatalogEntry>;

// Both throw if the catalog lacks the backend.
const CatalogEntry& BackendEntry(const Catalog& catalog, const std::string& name);
const BackendVariant& BackendIn(const Catalog& catalog, const Mode& mode);

// Returns the names of the backends that have a simulated device.
std::vector<std::string> SimulatedBackends(const Catalog& catalog);

struct CatalogRequest {
  // If this is false, the catalog has only the components that a run on these backends uses.
  bool everything = false;
  std::vector<ComponentSpec> backends;
  // A backend is described under the values of its options' axes, or the first 64 of each.
  std::vector<AxisSpec> axes;
  std::optional<int> passes_at_level;
};

void LoadPlugins(const RunSettings& settings, Registry& registry);

// For a run, throws if a name or an option is unknown, or if a backend cannot be used.
Catalog BuildCatalog(const CatalogRequest& request, const RunSettings& settings,
                     Registry& registry);

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_CATALOG_H_
