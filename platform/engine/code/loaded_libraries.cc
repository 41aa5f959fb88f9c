#include "assay/engine/code/loaded_libraries.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "assay/plugin/loader.h"

namespace assay {
namespace {

// The texts are the loader's, and last while the object stays loaded.
struct LoadedObject {
  std::string_view path;
  std::string_view soname;
  std::vector<std::string_view> needed;
};

void ReadDynamicSection(const dl_phdr_info& info, const Elf64_Phdr& segment, LoadedObject& object) {
  // NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers.
  const auto* entries = reinterpret_cast<const Elf64_Dyn*>(info.dlpi_addr + segment.p_vaddr);
  const char* strings = nullptr;
  for (const Elf64_Dyn* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_STRTAB) continue;
    // The loader has added the object's address to this one, unless the section is read-only.
    const Elf64_Addr base = (segment.p_flags & PF_W) != 0 ? 0 : info.dlpi_addr;
    strings = reinterpret_cast<const char*>(base + entry->d_un.d_ptr);
  }
  // NOLINTEND(performance-no-int-to-ptr)
  for (const Elf64_Dyn* entry = entries; strings && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) object.needed.emplace_back(strings + entry->d_un.d_val);
    if (entry->d_tag == DT_SONAME) object.soname = strings + entry->d_un.d_val;
  }
}

// The program comes first, and has an empty path.
std::vector<LoadedObject> LoadedObjects() {
  std::vector<LoadedObject> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* list) {
        LoadedObject& object = static_cast<std::vector<LoadedObject>*>(list)->emplace_back();
        object.path = info->dlpi_name;
        for (const Elf64_Phdr& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          if (segment.p_type == PT_DYNAMIC) ReadDynamicSection(*info, segment, object);
        }
        return 0;
      },
      &objects);
  return objects;
}

// Follows the links between the loaded objects, and visits each object once.
class DependencyWalk {
 public:
  DependencyWalk() : objects_(LoadedObjects()), visited_(objects_.size()) {
    for (size_t i = 0; i < objects_.size(); ++i) {
      const std::string_view path = objects_[i].path;
      for (const std::string_view name : {path, objects_[i].soname, FileName(path)})
        by_name_.emplace(name, i);
    }
  }

  // Returns the paths of these objects and of all that they need, except those of earlier calls.
  std::vector<std::string_view> From(std::vector<std::string_view> names) {
    std::vector<std::string_view> paths;
    while (!names.empty()) {
      const auto found = by_name_.find(names.back());
      names.pop_back();
      if (found == by_name_.end() || visited_[found->second]) continue;
      visited_[found->second] = true;
      const LoadedObject& object = objects_[found->second];
      paths.push_back(object.path);
      names.insert(names.end(), object.needed.begin(), object.needed.end());
    }
    return paths;
  }

  std::vector<std::string_view> FromTheProgram() { return From({objects_.front().path}); }

 private:
  static std::string_view FileName(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
  }

  std::vector<LoadedObject> objects_;
  std::vector<bool> visited_;
  std::unordered_map<std::string_view, size_t> by_name_;
};

std::vector<std::string> WithLibraries(const std::string& file,
                                       const std::vector<std::string_view>& libraries) {
  std::vector<std::string> files = {file};
  for (const std::string_view path : libraries) {
    if (!path.empty() && path != file && !IsSystemLibrary(path)) files.emplace_back(path);
  }
  return files;
}

bool HasEntryPoint(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return false;
  const bool found = dlsym(library, kEntryPoint) != nullptr;
  dlclose(library);
  return found;
}

}  // namespace

bool IsSystemLibrary(std::string_view path) {
  std::string folder = std::filesystem::path(path).lexically_normal().parent_path();
  if (folder.starts_with("/usr/")) folder.erase(0, std::string_view("/usr").size());
  return folder == "/lib" || folder == "/lib64" || folder == "/lib/x86_64-linux-gnu";
}

std::vector<std::string> LoadedLibraries() {
  std::vector<std::string> paths;
  for (const LoadedObject& object : LoadedObjects()) {
    if (!object.path.empty()) paths.emplace_back(object.path);
  }
  return paths;
}

std::vector<std::string> LibrariesLoadedWith(const std::string& plugin,
                                             const std::vector<std::string>& loaded) {
  const auto own = std::ranges::find(loaded, plugin);
  if (own == loaded.end()) return {};
  return {own + 1, std::find_if(own + 1, loaded.end(), HasEntryPoint)};
}

std::vector<std::string> ProgramFiles() {
  // This link leads to the running program, even if its file has since been replaced.
  return WithLibraries("/proc/self/exe", DependencyWalk().FromTheProgram());
}

std::vector<std::string> PluginFiles(const std::string& plugin,
                                     const std::vector<std::string>& opened) {
  DependencyWalk walk;
  walk.FromTheProgram();
  std::vector<std::string_view> names(opened.begin(), opened.end());
  names.push_back(plugin);
  return WithLibraries(plugin, walk.From(std::move(names)));
}

}  // namespace assay
