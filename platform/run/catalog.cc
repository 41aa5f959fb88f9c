#include "assay/run/catalog.h"

#include <algorithm>

#include "assay/base/error.h"
#include "assay/run/device_pool.h"

namespace assay {
namespace {

CatalogEntry Describe(Registry& registry, ComponentKind kind, const ComponentSpec& spec,
                      const RunSettings& settings) {
  CatalogEntry entry{registry.Describe(kind, spec.name)};
  if (kind != ComponentKind::kBackend) return entry;
  const std::shared_ptr<Backend> backend = registry.GetBackend(spec.name);
  try {
    const BackendTraits traits = backend->Traits(spec.options);
    entry.levels = traits.levels;
    if (!traits.version.empty()) entry.listing.info.version = traits.version;
    const std::vector<Device> devices = backend->Devices(spec.options);
    for (const int index : UsableDevices(devices, settings))
      entry.devices.push_back(devices[index]);
  } catch (const Error& error) {
    throw error.In("backend ", spec.name);
  }
  return entry;
}

// Only a component knows which values its options take, so it is tried on the simplest model.
void TryOptions(Registry& registry, ComponentKind kind, const ComponentSpec& spec) {
  if (spec.options.values.empty()) return;
  const std::vector<Value> values = {Tensor(DType::kFloat32, {1})};
  const Type type = TypeOf(values[0]);
  const Model model =
      Graph{.inputs = {"x"},
            .outputs = {"y"},
            .nodes = {{.op = "Relu", .inputs = {"x"}, .outputs = {"y"}, .opset = 14}},
            .types = {{"x", type}, {"y", type}},
            .opsets = {{"", 14}}};
  Host nobody;
  try {
    if (kind == ComponentKind::kBackend) {
      const std::shared_ptr<Backend> backend = registry.GetBackend(spec.name);
      // A scarce device is used only under a lease.
      if (std::ranges::any_of(backend->Devices(spec.options), &Device::capacity)) return;
      backend->Compile(
          model, {.level = backend->Traits(spec.options).lowest_level(), .options = spec.options},
          nobody);
    } else if (kind == ComponentKind::kFaker) {
      const Faker faker = registry.GetFaker(spec.name);
      // An inventor needs the oracle, and so is tried by its first graph.
      if (!faker.invent) faker.inputs({model, {std::nullopt}}, spec.options);
    } else if (kind == ComponentKind::kStub) {
      registry.GetStub(spec.name)(nobody, spec.options);
    } else if (kind == ComponentKind::kChecker) {
      registry.GetChecker(spec.name)(
          {.model = model,
           .inputs = values,
           .actual = values,
           .expected = values,
           .inputs_after = values,
           .run_again = [&](std::span<const Value>) { return std::vector(values); }},
          spec.options);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInvalidInput) throw error.In(kind, " ", spec.name);
  }
}

Catalog DescribeEverything(Registry& registry) {
  Catalog catalog;
  for (const ComponentKind kind : kAllComponentKinds) {
    for (const std::string& name : registry.Names(kind)) {
      try {
        catalog.push_back(Describe(registry, kind, {name}, {}));
      } catch (const Error& error) {
        catalog.push_back({.listing = {kind, {name}}, .problem = error.what()});
      }
    }
  }
  return catalog;
}

}  // namespace

std::vector<std::string> SimulatedBackends(const Catalog& catalog) {
  std::vector<std::string> names;
  for (const CatalogEntry& entry : catalog) {
    if (std::ranges::any_of(entry.devices, &Device::simulated))
      names.push_back(entry.listing.info.name);
  }
  return names;
}

void LoadPlugins(const RunSettings& settings, Registry& registry) {
  for (const std::string& folder : settings.plugin_folders) registry.LoadFolder(folder);
  for (const std::string& library : settings.plugins) registry.Load(library);
}

Catalog BuildCatalog(const CatalogRequest& request, const RunSettings& settings,
                     Registry& registry) {
  if (request.everything) return DescribeEverything(registry);
  Catalog catalog;
  const auto add = [&](ComponentKind kind, const std::vector<ComponentSpec>& specs) {
    for (const ComponentSpec& spec : specs) {
      if (spec.name.empty()) continue;  // Listing cells needs no faker or oracle.
      registry.CheckOptions(kind, spec.name, spec.options);
      TryOptions(registry, kind, spec);
      const auto same = [&](const CatalogEntry& entry) {
        return entry.listing.kind == kind && entry.listing.info.name == spec.name;
      };
      if (std::ranges::none_of(catalog, same))
        catalog.push_back(Describe(registry, kind, spec, settings));
    }
  };
  add(ComponentKind::kBackend, request.backends);
  add(ComponentKind::kBackend, {settings.oracle});
  add(ComponentKind::kFaker, {settings.faker, settings.inventor});
  add(ComponentKind::kStub, settings.stubs);
  add(ComponentKind::kChecker, settings.checkers);
  add(ComponentKind::kPass, settings.passes);
  for (const std::string& name : registry.Names(ComponentKind::kOperator))
    add(ComponentKind::kOperator, {{name}});
  return catalog;
}

}  // namespace assay
