// Finds and opens plugin libraries.
#ifndef ASSAY_PLUGIN_LOADER_H_
#define ASSAY_PLUGIN_LOADER_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/plugin/abi.h"

namespace assay {

inline constexpr char kEntryPoint[] = "AssayGetPlugin";

// The libraries and folders in ASSAY_PLUGIN_PATH, as absolute paths. Throws if one is not there.
std::vector<std::string> PluginPath();

// Each *.so of a folder, sorted, less those that plainly are no plugin: it may need them.
std::vector<std::string> PluginsIn(const std::string& folder);

// The symbols that a library defines for others, or nothing if it was stripped of their section.
// Runs none of its code. Throws if the file is not a whole library for this machine.
std::optional<std::vector<std::string>> ExportedSymbols(const std::string& path);

// What the library's entry point returns. The library stays loaded for good. It is loaded in the
// default floating-point mode, and keeps to itself any other that it sets.
const AssayPlugin* OpenPlugin(const std::string& path);

// As C++ spells it, if it is a symbol of C++.
std::string Demangled(const std::string& symbol);

}  // namespace assay

#endif  // ASSAY_PLUGIN_LOADER_H_
