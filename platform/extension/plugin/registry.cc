#include "assay/plugin/registry.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <variant>

#include "assay/base/text.h"
#include "assay/plugin/foreign.h"
#include "assay/plugin/host_bridge.h"
#include "assay/plugin/loader.h"

namespace assay {
namespace {

constexpr std::string_view kBackendPrefix = "assay_backend_";

using Key = std::pair<ComponentKind, std::string>;
using Component = std::variant<std::shared_ptr<Backend>, Faker, StubFactory, Checker, PassFactory,
                               std::shared_ptr<const Operator>>;

struct Entry {
  ComponentListing listing;
  Component component;
};

std::string TextOf(const char* text) { return text ? text : ""; }

Component Adapt(const AssayComponent& component) {
  switch (component.kind) {
    case ASSAY_BACKEND:
      return ForeignBackend(component);
    case ASSAY_FAKER:
      return ForeignFaker(component);
    case ASSAY_STUB:
      return ForeignStub(component);
    case ASSAY_CHECKER:
      return ForeignChecker(component);
    case ASSAY_PASS:
      return ForeignPass(component);
    case ASSAY_OPERATOR:
      return std::make_shared<const Operator>(ForeignOperator(&component));
    default:
      throw InvalidInput("its kind, ", component.kind, ", is none that Assay knows");
  }
}

Entry MakeEntry(const AssayComponent& component, const std::string& origin) {
  ComponentInfo info{TextOf(component.name), TextOf(component.summary), TextOf(component.version)};
  if (info.name.empty()) throw InvalidInput("a component has no name, or no struct_size");
  try {
    if (component.table == nullptr || *static_cast<const size_t*>(component.table) == 0)
      throw InvalidInput("its table is null, or has no struct_size");
    if (component.num_options > 0 && component.options == nullptr)
      throw InvalidInput("its options are null");
    // Flags list names and options between commas and colons.
    const auto plain = [](unsigned char c) {
      return std::isalnum(c) || c == '_' || c == '-' || c == '.';
    };
    if (component.kind != ASSAY_OPERATOR && !std::ranges::all_of(info.name, plain)) {
      throw InvalidInput("a name has only letters, digits, '_', '-' and '.'");
    }
    for (const AssayOptionInfo& option : std::span(component.options, component.num_options)) {
      info.options.push_back({TextOf(option.name), TextOf(option.summary)});
    }
    Component adapted = Adapt(component);
    return {{static_cast<ComponentKind>(component.kind), info, origin}, std::move(adapted)};
  } catch (const Error& error) {
    throw error.In("component '", info.name, "'");
  }
}

std::vector<Entry> EntriesOf(const AssayPlugin* table, const std::string& origin) {
  const AssayPlugin plugin = Widen(table);
  if (plugin.abi_version == 0) throw InvalidInput("AssayGetPlugin gave no ABI version");
  if (plugin.abi_version > ASSAY_ABI_VERSION) {
    throw InvalidInput("built for plugin ABI ", plugin.abi_version, ", but this Assay has ABI ",
                       ASSAY_ABI_VERSION,
                       "; upgrade Assay, or rebuild the plugin against this one");
  }
  if (plugin.error) throw Unavailable("the plugin cannot be used: ", OneLine(plugin.error));
  if (plugin.num_components == 0 || plugin.components == nullptr)
    throw InvalidInput("the plugin has no components");
  std::vector<Entry> entries;
  for (const AssayComponent* component : std::span(plugin.components, plugin.num_components)) {
    entries.push_back(MakeEntry(Widen(component), origin));
    PluginFloatMode::Of(table).AddComponent(Widen(component));
  }
  return entries;
}

Error NameClash(const Key& key, const std::string& rival) {
  const auto& [kind, name] = key;
  return InvalidInput("there is already ", kind == ComponentKind::kOperator ? "an " : "a ", kind,
                      " '", name, "', from ", rival, "; rename one of the two, or leave one out");
}

}  // namespace

std::string ToString(ComponentKind kind) {
  constexpr const char* kNames[] = {"backend", "faker", "stub", "checker", "pass", "operator"};
  return kNames[static_cast<int>(kind) - 1];
}

struct Registry::State {
  void Add(const AssayPlugin* plugin, const std::string& origin) {
    if (plugins.contains(plugin)) return;
    try {
      std::map<Key, Entry> added;
      for (Entry& entry : EntriesOf(plugin, origin)) {
        const Key key{entry.listing.kind, entry.listing.info.name};
        const std::string rival = added.contains(key) ? origin : OriginOf(key, origin);
        if (!rival.empty()) throw NameClash(key, rival);
        added.emplace(key, std::move(entry));
      }
      for (const auto& [key, entry] : added) waiting.erase(key);
      entries.merge(added);
    } catch (const Error& error) {
      throw error.In(origin);
    }
    plugins.insert(plugin);
  }

  // Empty if the name is free, or is only waiting for the library that now brings it.
  std::string OriginOf(const Key& key, const std::string& newcomer) const {
    if (entries.contains(key)) return entries.at(key).listing.origin;
    std::error_code ignored;
    if (!waiting.contains(key) || std::filesystem::equivalent(waiting.at(key), newcomer, ignored))
      return "";
    return waiting.at(key);
  }

  std::vector<std::string> Names(ComponentKind kind) const {
    std::set<std::string> names;
    for (const auto& [key, entry] : entries) {
      if (key.first == kind) names.insert(key.second);
    }
    for (const auto& [key, path] : waiting) {
      if (key.first == kind) names.insert(key.second);
    }
    return {names.begin(), names.end()};
  }

  // Entries never move or change, so the result outlives the lock.
  const Entry& Find(ComponentKind kind, const std::string& name) {
    const std::lock_guard lock(mutex);
    const Key key{kind, name};
    // A backend's library may have a pass of the same name.
    if (const Key backend{ComponentKind::kBackend, name};
        !entries.contains(key) && waiting.contains(backend)) {
      const std::string path = waiting.at(backend);
      Add(OpenPlugin(path), path);
      if (!entries.contains(backend)) throw InvalidInput(path, ": it has no backend '", name, "'");
    }
    if (!entries.contains(key)) throw InvalidInput(UnknownName(ToString(kind), name, Names(kind)));
    return entries.at(key);
  }

  std::mutex mutex;
  std::set<const AssayPlugin*> plugins;
  std::map<Key, Entry> entries;
  // The libraries of backends that nobody has asked for yet.
  std::map<Key, std::string> waiting;
};

Registry::Registry() : state_(std::make_unique<State>()) {}
Registry::~Registry() = default;

void Registry::Load(const std::string& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    LoadFolder(path);
  } else {
    Add(OpenPlugin(path), path);
  }
}

void Registry::Add(const AssayPlugin* plugin, const std::string& origin) {
  const std::lock_guard lock(state_->mutex);
  state_->Add(plugin, origin);
}

void Registry::LoadFolder(const std::string& folder) {
  for (const std::string& library : PluginsIn(folder)) {
    const std::string stem = std::filesystem::path(library).stem();
    const Key key{ComponentKind::kBackend,
                  stem.substr(std::min(stem.size(), kBackendPrefix.size()))};
    std::unique_lock lock(state_->mutex);
    // If the name is taken, loading the library explains the clash.
    if (stem.starts_with(kBackendPrefix) && state_->OriginOf(key, library).empty()) {
      state_->waiting[key] = library;
      continue;
    }
    lock.unlock();
    Add(OpenPlugin(library), library);
  }
}

std::vector<std::string> Registry::Names(ComponentKind kind) const {
  const std::lock_guard lock(state_->mutex);
  return state_->Names(kind);
}

std::string Registry::LibraryOf(ComponentKind kind, const std::string& name) const {
  const std::lock_guard lock(state_->mutex);
  return state_->OriginOf({kind, name}, /*newcomer=*/"");
}

ComponentListing Registry::Describe(ComponentKind kind, const std::string& name) {
  return state_->Find(kind, name).listing;
}

void Registry::CheckOptions(ComponentKind kind, const std::string& name, const Options& options) {
  std::vector<std::string> known;
  for (const OptionInfo& option : state_->Find(kind, name).listing.info.options)
    known.push_back(option.name);
  for (const auto& [key, text] : options.values) {
    if (std::ranges::find(known, key) != known.end()) continue;
    throw InvalidInput(kind, " ", name, ": ", UnknownName("option", key, known));
  }
}

std::shared_ptr<Backend> Registry::GetBackend(const std::string& name) {
  return std::get<std::shared_ptr<Backend>>(state_->Find(ComponentKind::kBackend, name).component);
}

Faker Registry::GetFaker(const std::string& name) {
  return std::get<Faker>(state_->Find(ComponentKind::kFaker, name).component);
}

StubFactory Registry::GetStub(const std::string& name) {
  return std::get<StubFactory>(state_->Find(ComponentKind::kStub, name).component);
}

Checker Registry::GetChecker(const std::string& name) {
  return std::get<Checker>(state_->Find(ComponentKind::kChecker, name).component);
}

PassFactory Registry::GetPass(const std::string& name) {
  return std::get<PassFactory>(state_->Find(ComponentKind::kPass, name).component);
}

std::shared_ptr<const Operator> Registry::FindOperator(std::string_view name) const {
  const std::lock_guard lock(state_->mutex);
  const auto found = state_->entries.find({ComponentKind::kOperator, std::string(name)});
  if (found == state_->entries.end()) return nullptr;
  return std::get<std::shared_ptr<const Operator>>(found->second.component);
}

}  // namespace assay
