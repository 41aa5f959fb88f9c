// Public: writing a plugin in C++.
//
//   ASSAY_PLUGIN(plugin) {
//     plugin.AddBackend({.name = "mine", .summary = "My compiler"}, std::make_shared<Mine>());
//   }
//
// Components throw assay::Error. No exception crosses the ABI: the host sees one of the same kind.
#ifndef ASSAY_PLUGIN_PLUGIN_H_
#define ASSAY_PLUGIN_PLUGIN_H_

#include <memory>

#include "assay/base/error.h"
#include "assay/plugin/abi.h"
#include "assay/plugin/backend.h"
#include "assay/plugin/components.h"

namespace assay {

// Puts C++ components behind the C ABI.
class Plugin {
 public:
  // An exception from `add_components` becomes the reason why the plugin does not load.
  explicit Plugin(const std::function<void(Plugin&)>& add_components);
  ~Plugin();

  void AddBackend(ComponentInfo info, std::shared_ptr<Backend> backend);
  void AddFaker(ComponentInfo info, Faker faker);
  void AddStub(ComponentInfo info, StubFactory make_stub);
  void AddChecker(ComponentInfo info, Checker checker);
  void AddPass(ComponentInfo info, PassFactory make_pass);
  void AddOperator(ComponentInfo info, Operator op);

  // Valid as long as this object.
  const AssayPlugin* table() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay

// Defines the library's entry point. The plugin is never destroyed, as it is never unloaded.
// NOLINTBEGIN(bugprone-macro-parentheses): `plugin` names a parameter.
#define ASSAY_PLUGIN(plugin)                                                     \
  static void AssayAddComponents(::assay::Plugin& plugin);                       \
  const AssayPlugin* AssayGetPlugin(void) {                                      \
    static const auto* const kPlugin = new ::assay::Plugin(&AssayAddComponents); \
    return kPlugin->table();                                                     \
  }                                                                              \
  static void AssayAddComponents(::assay::Plugin& plugin)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // ASSAY_PLUGIN_PLUGIN_H_
