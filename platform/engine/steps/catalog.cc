#include "assay/engine/steps/catalog.h"

#include <algorithm>
#include <map>
#include <utility>

#include "assay/base/error.h"
#include "assay/engine/code/loaded_libraries.h"
#include "assay/engine/steps/device_pool.h"
#include "assay/plugin/requests.h"

namespace assay {
namespace {

void AddVariant(const ComponentSpec& spec, const RunSettings& settings, Registry& registry,
                CatalogEntry& entry) {
  const std::shared_ptr<Backend> backend = registry.GetBackend(spec.name);
  try {
    BackendTraits traits = backend->Traits(spec.options);
    std::string& version = entry.listing.info.version;
    if (traits.version.empty())
      traits.version = registry.Describe(ComponentKind::kBackend, spec.name).info.version;
    if (entry.variants.empty()) {
      version = traits.version;
    } else if (std::ranges::count(entry.variants, traits.version, &BackendVariant::version) == 0) {
      version += "; " + traits.version;
    }
    entry.variants.push_back({spec.options, traits.levels, traits.version});
    const std::vector<Device> devices = backend->Devices(spec.options);
    const std::vector<Device> earlier = entry.devices;
    for (const int index : UsableDevices(devices, settings.spec)) {
      const Device& device = devices[index];
      const auto same = [&](const Device& other) {
        return other.name == device.name && other.simulated == device.simulated;
      };
      if (std::ranges::none_of(earlier, same)) entry.devices.push_back(device);
    }
  } catch (const Error& error) {
    throw error.In("backend ", spec.name);
  }
}

// Returns the backend under every combination of the values of its option axes while those are few,
// and after that under each value once. The first number of a range stands for the range.
std::vector<ComponentSpec> UnderAxes(const ComponentSpec& backend,
                                     const std::vector<AxisSpec>& axes, Registry& registry) {
  constexpr size_t kMostTried = 64;
  std::vector<ComponentSpec> specs = {backend};
  for (const OptionInfo& option :
       registry.Describe(ComponentKind::kBackend, backend.name).info.options) {
    const auto axis = std::ranges::find(axes, StrCat(kOptionAxis, option.name), &AxisSpec::name);
    if (axis == axes.end() || axis->values.empty()) continue;
    const size_t values = std::min(axis->values.size(), kMostTried);
    const bool crossed = specs.size() * values <= kMostTried;
    const std::vector<ComponentSpec> shorter = std::exchange(specs, {});
    for (size_t i = 0; i < values; ++i) {
      const std::string& value = axis->values[i];
      for (size_t j = 0; j < (crossed || i == 0 ? shorter.size() : 1); ++j) {
        specs.emplace_back(shorter[j]).options.values[option.name] =
            ParseRange(value) ? value.substr(0, value.find("..")) : value;
      }
    }
  }
  return specs;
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
  Host host;
  try {
    if (kind == ComponentKind::kBackend) {
      const std::shared_ptr<Backend> backend = registry.GetBackend(spec.name);
      // A scarce device is used only under a lease.
      if (std::ranges::any_of(backend->Devices(spec.options), &Device::capacity)) return;
      backend->Compile(
          model, {.level = backend->Traits(spec.options).lowest_level(), .options = spec.options},
          host);
    } else if (kind == ComponentKind::kFaker) {
      const Faker faker = registry.GetFaker(spec.name);
      // An inventor needs the oracle, and so is tried by its first graph.
      if (!faker.invent) faker.inputs({model, {std::nullopt}}, spec.options);
    } else if (kind == ComponentKind::kStub) {
      registry.GetStub(spec.name)(host, spec.options);
    } else if (kind == ComponentKind::kPass) {
      Graph graph = model.graph();
      registry.GetPass(spec.name)(spec.options).rewrite(graph, {.host = host});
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
    const bool cannot_start =
        kind == ComponentKind::kPass && error.kind() == ErrorKind::kUnavailable;
    if (error.kind() == ErrorKind::kInvalidInput || cannot_start)
      throw error.In(kind, " ", spec.name);
  }
}

// Finds the files of plugins, with the libraries that they open when they are loaded or described.
class PluginFileFinder {
 public:
  // `describe` returns the path of the plugin that it has called.
  void Watch(const auto& describe) {
    const std::vector<std::string> before = LoadedLibraries();
    std::vector<std::string>& opened = opened_[describe()];
    for (std::string& path : LoadedLibraries()) {
      if (std::ranges::find(before, path) == before.end()) opened.push_back(std::move(path));
    }
  }

  const std::vector<std::string>& FilesOf(const std::string& plugin) {
    std::vector<std::string>& files = files_[plugin];
    if (!files.empty()) return files;
    std::vector<std::string> opened = LibrariesLoadedWith(plugin, at_start_);
    opened.insert(opened.end(), opened_[plugin].begin(), opened_[plugin].end());
    return files = PluginFiles(plugin, opened);
  }

 private:
  const std::vector<std::string> at_start_ = LoadedLibraries();
  // The key of both is the plugin's path.
  std::map<std::string, std::vector<std::string>> opened_;
  std::map<std::string, std::vector<std::string>> files_;
};

Catalog DescribeEverything(Registry& registry) {
  Catalog catalog;
  for (const ComponentKind kind : kAllComponentKinds) {
    for (const std::string& name : registry.Names(kind)) {
      CatalogEntry& entry = catalog.emplace_back(CatalogEntry{.listing = {kind, {name}}});
      try {
        entry.listing = registry.Describe(kind, name);
        if (kind == ComponentKind::kBackend) AddVariant({name}, {}, registry, entry);
      } catch (const Error& error) {
        entry.problem = error.what();
        entry.needs_options = error.kind() == ErrorKind::kInvalidInput && entry.variants.empty() &&
                              !entry.listing.info.options.empty();
      }
    }
  }
  return catalog;
}

}  // namespace

const BackendVariant& CatalogEntry::Under(const Options& options) const {
  if (variants.empty()) throw InternalError("the backend ", listing.info.name, " is not described");
  return *std::ranges::max_element(variants, {}, [&](const BackendVariant& variant) {
    int likeness = 0;
    for (const auto& [key, value] : variant.options.values)
      likeness += options.Has(key) && options.values.at(key) == value ? 1 : -1;
    return likeness;
  });
}

const CatalogEntry& BackendEntry(const Catalog& catalog, const std::string& name) {
  for (const CatalogEntry& entry : catalog) {
    if (entry.listing.kind == ComponentKind::kBackend && entry.listing.info.name == name)
      return entry;
  }
  throw InternalError("the catalog lacks the backend ", name);
}

const BackendVariant& BackendIn(const Catalog& catalog, const Mode& mode) {
  return BackendEntry(catalog, mode.backend.name).Under(BackendOf(mode).options);
}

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
  for (const std::string& library : settings.spec.plugins) registry.Load(library);
}

Catalog BuildCatalog(const CatalogRequest& request, const RunSettings& settings,
                     Registry& registry) {
  if (request.everything) return DescribeEverything(registry);
  Catalog catalog;
  PluginFileFinder finder;
  const auto entry_for = [&](ComponentKind kind, const ComponentSpec& spec) -> CatalogEntry& {
    registry.CheckOptions(kind, spec.name, spec.options);
    const auto entry = std::ranges::find_if(catalog, [&](const CatalogEntry& each) {
      return each.listing.kind == kind && each.listing.info.name == spec.name;
    });
    if (entry != catalog.end()) return *entry;
    return catalog.emplace_back(CatalogEntry{registry.Describe(kind, spec.name)});
  };
  const auto add = [&](ComponentKind kind, const std::vector<ComponentSpec>& specs) {
    for (const ComponentSpec& spec : specs) {
      if (spec.name.empty()) continue;  // Listing cells needs no faker or oracle.
      if (kind == ComponentKind::kBackend) {
        finder.Watch([&] {
          CatalogEntry& entry = entry_for(kind, spec);
          AddVariant(spec, settings, registry, entry);
          return entry.listing.origin;
        });
      } else {
        entry_for(kind, spec);
      }
      // This is not watched, since a backend may load the code that it has just compiled.
      TryOptions(registry, kind, spec);
    }
  };
  for (const ComponentSpec& backend : request.backends) {
    // The first use of a backend may load its plugin.
    finder.Watch([&] { return registry.Describe(ComponentKind::kBackend, backend.name).origin; });
    const std::vector<ComponentSpec> specs = UnderAxes(backend, request.axes, registry);
    add(ComponentKind::kBackend, specs);
    if (request.passes_at_level) {
      entry_for(ComponentKind::kBackend, backend).variants.back().passes =
          registry.GetBackend(backend.name)->Passes(*request.passes_at_level, backend.options);
    }
    // Otherwise a misspelt name would read as an error of the backend, in every cell.
    for (const ComponentSpec& spec : specs) {
      for (const std::string& pass : settings.spec.skip_passes)
        CheckSkippable(spec.name, *registry.GetBackend(spec.name), spec.options, pass);
    }
  }
  add(ComponentKind::kBackend, {settings.spec.oracle});
  add(ComponentKind::kFaker, {settings.spec.faker, settings.inventor});
  add(ComponentKind::kStub, settings.spec.stubs);
  add(ComponentKind::kChecker, settings.spec.checkers);
  add(ComponentKind::kPass, settings.spec.passes);
  for (const std::string& name : registry.Names(ComponentKind::kOperator))
    add(ComponentKind::kOperator, {{name}});
  for (CatalogEntry& entry : catalog) entry.files = finder.FilesOf(entry.listing.origin);
  return catalog;
}

}  // namespace assay
