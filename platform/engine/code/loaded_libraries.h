// Finds the files that the code of this process came from.
#ifndef ASSAY_ENGINE_CODE_LOADED_LIBRARIES_H_
#define ASSAY_ENGINE_CODE_LOADED_LIBRARIES_H_

#include <string>
#include <string_view>
#include <vector>

namespace assay {

// The system's own libraries differ between machines that run the same build.
bool IsSystemLibrary(std::string_view path);

// Returns the paths of the shared libraries, in the order in which they were loaded.
std::vector<std::string> LoadedLibraries();

// Returns the part of `loaded` between this plugin and the next. If `loaded` was taken right after
// the plugins were loaded, this plugin brought those libraries in, perhaps with dlopen().
std::vector<std::string> LibrariesLoadedWith(const std::string& plugin,
                                             const std::vector<std::string>& loaded);

// Returns this program and the libraries that it is linked with. Here and below, the system's
// own libraries are left out.
std::vector<std::string> ProgramFiles();

// Returns the plugin, the libraries that it has `opened`, and all that those are linked with. The
// program's own files are left out.
std::vector<std::string> PluginFiles(const std::string& plugin,
                                     const std::vector<std::string>& opened);

}  // namespace assay

#endif  // ASSAY_ENGINE_CODE_LOADED_LIBRARIES_H_
