#include "assay/backends/ascend/runtime/install.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay::ascend {
namespace {

namespace fs = std::filesystem;

// The newer name comes first.
constexpr const char* kRuntimeLibraries[] = {"libacl_rt.so", "libascendcl.so"};

// A link to nowhere is there, and broken.
bool IsThere(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

// As the plugin was named to dlopen, so that a link to it counts where the link lies.
fs::path PluginFolder() {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void*>(&PluginFolder), &info) == 0) return {};
  return fs::path(info.dli_fname).parent_path();
}

}  // namespace

std::string Environment(const char* variable) {
  const char* text = std::getenv(variable);
  return text ? text : "";
}

Install::Install() {
  Locate();
  try {
    OpenLibraries();
  } catch (const Error& error) {
    throw error.In("CANN at ", root_, " (", origin_, ") is broken");
  }
}

void Install::Locate() {
  const auto choose = [&](const fs::path& root, const std::string& origin) {
    root_ = root;
    origin_ = origin;
  };
  for (const char* variable : {"ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"}) {
    if (!Environment(variable).empty())
      return choose(Environment(variable), StrCat("named by ", variable));
  }
  for (const std::string& entry : Split(Environment("LD_LIBRARY_PATH"), ':')) {
    const fs::path folder = (fs::path(entry) / "").parent_path();
    for (const char* library : kRuntimeLibraries) {
      if (!entry.empty() && IsThere(folder / library))
        return choose(folder.parent_path(), "on LD_LIBRARY_PATH");
    }
  }
  for (const std::string& prefix : {Environment("HOME"), std::string("/usr/local")}) {
    for (const char* folder : {"Ascend/cann", "Ascend/ascend-toolkit/latest"}) {
      const fs::path root = fs::path(prefix) / folder;
      if (!prefix.empty() && IsThere(root)) return choose(root, "a default place");
    }
  }
  const fs::path simulator = PluginFolder() / "ascend_simulator";
  if (!IsThere(simulator)) {
    throw Unavailable("there is no CANN (source its set_env.sh, or set ASCEND_HOME_PATH), and no ",
                      "simulator at ", simulator.string());
  }
  choose(simulator, "beside the plugin, since no CANN was found");
}

bool Install::OpenIfPresent(const std::string& path) {
  if (!IsThere(path)) return false;
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) throw Unavailable(std::string(dlerror()));
  libraries_.push_back(library);
  names_.push_back(fs::path(path).filename());
  return true;
}

// Each comes after those that it needs, which the loader then knows wherever they lie.
void Install::OpenLibraries() {
  const fs::path folder = fs::path(root_) / "lib64";
  std::set<fs::path> families;
  std::error_code error;
  for (const fs::path& file : fs::directory_iterator(folder, error)) {
    if (file.filename().string().starts_with("libopapi_") && file.extension() == ".so")
      families.insert(file);
  }
  if (error) throw Unavailable(folder.string(), ": ", error.message());

  for (const char* library : kRuntimeLibraries) OpenIfPresent(folder / library);
  if (libraries_.empty()) throw Unavailable("it has neither libacl_rt.so nor libascendcl.so");
  if (!OpenIfPresent(folder / "libnnopbase.so")) throw Unavailable("it has no libnnopbase.so");
  bool has_operators = !families.empty();
  for (const fs::path& family : families) OpenIfPresent(family);
  has_operators |= OpenIfPresent(folder / "libopapi.so");
  if (!has_operators) throw Unavailable("it has neither libopapi.so nor any libopapi_*.so");
  if (!simulated() && Environment("ASCEND_OPP_PATH").empty()) {
    throw Unavailable("ASCEND_OPP_PATH is not set, so it would find no kernel; source set_env.sh");
  }
}

void* Install::Find(const std::string& symbol) const {
  for (void* library : libraries_) {
    if (void* address = dlsym(library, symbol.c_str())) return address;
  }
  return nullptr;
}

bool Install::simulated() const { return Find("assaySimDescribe") != nullptr; }

std::string Install::Describe() const {
  return StrCat(simulated() ? "simulator" : "CANN", ": ", root_, " (", origin_,
                ")\nlibraries: ", StrJoin(names_, ", "));
}

}  // namespace assay::ascend
