#include "assay/plugin/loader.h"

#include <dlfcn.h>
#include <unistd.h>

#include "assay/base/error.h"
#include "assay/base/files.h"

namespace assay {

const AssayPlugin* OpenPlugin(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) throw InvalidInput(path, ": ", SystemErrorText());
  // Without a slash, dlopen would search the system's folders.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) {
    std::string_view cause = dlerror();
    if (cause.starts_with(file + ": ")) cause.remove_prefix(file.size() + 2);
    throw InvalidInput(path, ": cannot be loaded as a plugin: ", cause);
  }
  void* entry = dlsym(library, "AssayGetPlugin");
  if (entry == nullptr) {
    throw InvalidInput(path, ": not an Assay plugin: it does not export AssayGetPlugin");
  }
  return reinterpret_cast<decltype(&AssayGetPlugin)>(entry)();
}

}  // namespace assay
