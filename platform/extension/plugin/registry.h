// Public: plugins' components, by kind and name.
#ifndef ASSAY_PLUGIN_REGISTRY_H_
#define ASSAY_PLUGIN_REGISTRY_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "assay/plugin/abi.h"
#include "assay/plugin/backend.h"
#include "assay/plugin/components.h"

namespace assay {

// The numbers are the C ABI's.
enum class ComponentKind { kBackend = 1, kFaker, kStub, kChecker, kPass, kOperator };

inline constexpr ComponentKind kAllComponentKinds[] = {
    ComponentKind::kBackend, ComponentKind::kFaker, ComponentKind::kStub,
    ComponentKind::kChecker, ComponentKind::kPass,  ComponentKind::kOperator};

std::string ToString(ComponentKind kind);

struct ComponentListing {
  ComponentKind kind;
  ComponentInfo info;
  // The library's path.
  std::string origin;
};

// Every component, built in or not, comes through the C ABI. Any thread may use a registry. What
// goes wrong is thrown as one line that names the library, or that suggests the nearest name.
class Registry {
 public:
  Registry();
  ~Registry();

  // Loads a plugin library, or a folder as LoadFolder() does. Loading one twice does nothing.
  void Load(const std::string& path);
  // Loads each *.so in a folder, but assay_backend_NAME.so only when backend NAME is asked for.
  void LoadFolder(const std::string& folder);
  // Adds a plugin that is part of this program, and that outlives the registry.
  void Add(const AssayPlugin* plugin, const std::string& origin);

  // Sorted. Loads nothing.
  std::vector<std::string> Names(ComponentKind kind) const;
  // The path of the library that has the component, or else empty. Loads nothing.
  std::string LibraryOf(ComponentKind kind, const std::string& name) const;
  ComponentListing Describe(ComponentKind kind, const std::string& name);
  // Throws if the component does not list one of the options.
  void CheckOptions(ComponentKind kind, const std::string& name, const Options& options);

  std::shared_ptr<Backend> GetBackend(const std::string& name);
  Faker GetFaker(const std::string& name);
  StubFactory GetStub(const std::string& name);
  Checker GetChecker(const std::string& name);
  PassFactory GetPass(const std::string& name);
  // Null if there is none, as Host::FindOperator() has it.
  std::shared_ptr<const Operator> FindOperator(std::string_view name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay

#endif  // ASSAY_PLUGIN_REGISTRY_H_
