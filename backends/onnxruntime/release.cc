#include "assay/backends/onnxruntime/release.h"

#include <dlfcn.h>
#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay::ort {
namespace {

// Earlier ones cannot fill a tensor of strings in place.
constexpr int kOldestMinor = 15;

const OrtApiBase& ApiBaseOf(const std::string& path) {
  // Given a bare name, dlopen would return the bundled library.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw InvalidInput("option library: ", dlerror());
  void* get_base = dlsym(library, "OrtGetApiBase");
  if (get_base == nullptr) throw InvalidInput("option library: ", path, " is no ONNX Runtime");
  return *reinterpret_cast<decltype(&OrtGetApiBase)>(get_base)();
}

}  // namespace

Release LoadRelease(const Options& options) {
  const std::string path = options.GetString("library", "");
  const OrtApiBase& base = options.Has("library") ? ApiBaseOf(path) : *OrtGetApiBase();
  Release release{base.GetVersionString()};
  const std::vector<std::string> numbers = Split(release.version, '.');
  if (numbers.size() > 1) release.minor = ParseNumber<int>(numbers[1]).value_or(0);
  if (release.minor >= kOldestMinor)
    release.api = base.GetApi(std::min(release.minor, ORT_API_VERSION));
  if (release.api == nullptr) {
    throw InvalidInput("option library: it is ONNX Runtime ", release.version,
                       ", and the backend needs 1.", kOldestMinor, " or later");
  }
  return release;
}

void UseRelease(const Release& release) {
  // ONNX Runtime's C++ header keeps one table for the whole process.
  static const Release used = [&] {
    Ort::detail::Global::Api(release.api);
    return release;
  }();
  if (release.api != used.api) {
    throw Unavailable("this process already uses ONNX Runtime ", used.version,
                      ", so another library needs a process of its own");
  }
}

}  // namespace assay::ort
