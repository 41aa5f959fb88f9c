#include "assay/run/catalog.h"

#include <algorithm>

#include "assay/base/error.h"
#include "assay/run/device_pool.h"

namespace assay {
namespace {

CatalogEntry Describe(Registry& registry, Kind kind, const std::string& name,
                      const RunSettings& settings) {
  CatalogEntry entry{registry.Describe(kind, name)};
  if (kind != Kind::kBackend) return entry;
  const std::shared_ptr<Backend> backend = registry.GetBackend(name);
  entry.levels = backend->Levels();
  try {
    const std::vector<Device> devices = backend->Devices();
    for (const int index : UsableDevices(devices, settings))
      entry.devices.push_back(devices[index]);
  } catch (const Error& error) {
    throw error.In("backend ", name);
  }
  return entry;
}

// Only a component knows which values its options take, so it is tried on the simplest model.
void TryOptions(Registry& registry, Kind kind, const ComponentSpec& spec) {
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
    if (kind == Kind::kBackend) {
      const std::shared_ptr<Backend> backend = registry.GetBackend(spec.name);
      // A scarce device is used only under a lease.
      if (std::ranges::any_of(backend->Devices(), &Device::capacity)) return;
      backend->Compile(model,
                       {.level = backend->Levels().empty() ? 0 : backend->Levels().front(),
                        .options = spec.options},
                       nobody);
    } else if (kind == Kind::kFaker) {
      const Faker faker = registry.GetFaker(spec.name);
      // An inventor needs the oracle, and so is tried by its first graph.
      if (!faker.invent) faker.inputs({model, {std::nullopt}}, spec.options);
    } else if (kind == Kind::kStub) {
      registry.GetStub(spec.name)(nobody, spec.options);
    } else if (kind == Kind::kChecker) {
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
  for (const Kind kind : kAllKinds) {
    for (const std::string& name : registry.Names(kind)) {
      try {
        catalog.push_back(Describe(registry, kind, name, {}));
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
  const auto add = [&](Kind kind, const std::vector<ComponentSpec>& specs) {
    for (const ComponentSpec& spec : specs) {
      if (spec.name.empty()) continue;  // Listing cells needs no faker or oracle.
      registry.CheckOptions(kind, spec.name, spec.options);
      TryOptions(registry, kind, spec);
      const auto same = [&](const CatalogEntry& entry) {
        return entry.listing.kind == kind && entry.listing.info.name == spec.name;
      };
      if (std::ranges::none_of(catalog, same))
        catalog.push_back(Describe(registry, kind, spec.name, settings));
    }
  };
  add(Kind::kBackend, request.backends);
  add(Kind::kBackend, {settings.oracle});
  add(Kind::kFaker, {settings.faker, settings.inventor});
  add(Kind::kStub, settings.stubs);
  add(Kind::kChecker, settings.checkers);
  add(Kind::kPass, settings.passes);
  for (const std::string& name : registry.Names(Kind::kOperator)) add(Kind::kOperator, {{name}});
  return catalog;
}

}  // namespace assay
