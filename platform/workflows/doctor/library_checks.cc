// These checks look at a library as a whole, and call none of its components.
#include <algorithm>
#include <set>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/matrix/cell.h"
#include "assay/plugin/loader.h"
#include "assay/plugin/marshal.h"
#include "assay/workflows/doctor/checks.h"

namespace assay::doctor {
namespace {

std::string CheckLoading(const CheckRequest& request) {
  const std::string& path = request.plugin;
  const AssayPlugin* first = OpenPlugin(path);
  if (first == nullptr) throw InvalidInput(kEntryPoint, " returned null");
  if (OpenPlugin(path) != first)
    throw InvalidInput(kEntryPoint, " returned another table when it was called again");
  return "";
}

// A struct that has grown since ABI 1 may have its earlier sizes too.
void RequireSize(const void* start, size_t size, const std::string& what,
                 const std::set<size_t>& earlier_sizes = {}) {
  if (start == nullptr) throw InvalidInput(what, " is null");
  const size_t stated = *static_cast<const size_t*>(start);
  if (stated != size && !earlier_sizes.contains(stated))
    throw InvalidInput("the struct_size of ", what, " is ", stated, ", not ", size);
}

void RequireSizes(const AssayPlugin& plugin) {
  // The sizes are in the order of ComponentKind.
  constexpr size_t kTableSizes[] = {sizeof(AssayBackend), sizeof(AssayFaker),
                                    sizeof(AssayStub),    sizeof(AssayChecker),
                                    sizeof(AssayPass),    sizeof(AssayOperator)};
  const std::set<size_t> earlier_operator_sizes = {offsetof(AssayOperator, reference),
                                                   offsetof(AssayOperator, describe_ports)};
  RequireSize(&plugin, sizeof(AssayPlugin), "its AssayPlugin");
  for (size_t i = 0; plugin.components && i < plugin.num_components; ++i) {
    const AssayComponent* component = plugin.components[i];
    RequireSize(component, sizeof(AssayComponent), StrCat("component ", i));
    if (component->kind >= ASSAY_BACKEND && component->kind <= ASSAY_OPERATOR) {
      RequireSize(component->table, kTableSizes[component->kind - ASSAY_BACKEND],
                  StrCat("the table of component ", i),
                  component->kind == ASSAY_OPERATOR ? earlier_operator_sizes : std::set<size_t>());
    }
  }
}

std::string CheckTables(const CheckRequest& request) {
  const std::string& path = request.plugin;
  const AssayPlugin* plugin = OpenPlugin(path);
  // The registry gives the error for a newer ABI.
  if (Widen(plugin).abi_version <= ASSAY_ABI_VERSION) RequireSizes(*plugin);
  Registry registry;
  registry.Add(plugin, path);

  std::vector<std::string> subjects;
  std::set<std::string> all_options;
  for (const AssayComponent* component : std::span(plugin->components, plugin->num_components)) {
    const auto kind = static_cast<ComponentKind>(component->kind);
    const std::string& subject = subjects.emplace_back(OneLine(StrCat(kind, " ", component->name)));
    std::set<std::string> options;
    for (const OptionInfo& option : registry.Describe(kind, component->name).info.options) {
      if (option.name.empty() || option.name.find_first_of(",:=") != std::string::npos)
        throw InvalidInput(subject, ": no flag can give an option named '", option.name, "'");
      if (!options.insert(option.name).second)
        throw InvalidInput(subject, ": it lists the option '", option.name, "' twice");
    }
    all_options.merge(options);
  }
  for (const auto& [key, value] : OptionsOf(request).values) {
    if (!all_options.contains(key))
      throw InvalidInput(UnknownName("option", key, {all_options.begin(), all_options.end()}));
  }
  return StrJoin(subjects, "\n");
}

std::string CheckNames(const CheckRequest& request) {
  Registry registry;
  registry.LoadFolder(request.built_in_folder);
  registry.Load(request.plugin);
  return "";
}

std::string CheckExports(const CheckRequest& request) {
  std::optional<std::vector<std::string>> symbols = ExportedSymbols(request.plugin);
  if (!symbols) throw Unavailable("the library has been stripped of its sections");
  // Some linkers add the symbols that follow the entry point here.
  for (const char* symbol : {kEntryPoint, "_init", "_fini", "_edata", "_end", "__bss_start"})
    std::erase(*symbols, symbol);
  if (symbols->empty()) return "";
  throw InvalidInput("it also exports ", Demangled(std::ranges::min(*symbols)),
                     symbols->size() > 1 ? StrCat(" and ", symbols->size() - 1, " more") : "",
                     ", which the process may bind to another library's; build it with "
                     "assay_plugin, or link it with a version script");
}

std::string CheckFloatModeAtLoading(const CheckRequest& request) {
  const AssayPlugin* plugin = OpenPlugin(request.plugin);
  RequireSameFloatMode("loading it", FloatMode(), PluginFloatMode::Of(plugin).after_loading());
  return "";
}

}  // namespace

void RequireSameFloatMode(const char* cause, FloatMode before, FloatMode after) {
  if (after == before) return;
  throw InvalidInput(cause, " sets ", DescribeChange(before, after),
                     "; Assay keeps that to this plugin, but it would change the results of any "
                     "other program that uses this code; put the earlier mode back, and link "
                     "without -ffast-math, -Ofast and -mpc32");
}

std::span<const Check> LibraryChecks() {
  static constexpr Check kChecks[] = {{"loading", CheckLoading, true},
                                      {"tables", CheckTables, true},
                                      {"names", CheckNames},
                                      {"exports", CheckExports},
                                      {kFloatModeAtLoading, CheckFloatModeAtLoading}};
  return kChecks;
}

Options OptionsOf(const CheckRequest& request) {
  if (request.options.empty()) return {};
  return ParseComponents("--options:" + request.options).at(0).options;
}

}  // namespace assay::doctor
