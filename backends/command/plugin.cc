#include "assay/plugin/plugin.h"

#include <dlfcn.h>

#include <cstdlib>

#include "assay/backends/command/backend.h"
#include "assay/backends/command/code_log.h"
#include "assay/backends/command/pass.h"
#include "assay/base/files.h"

namespace assay::command {
namespace {

// Beside this library as it was loaded, which in Bazel's folders is a link.
std::string PathOf(const std::string& file) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&PathOf), &library);
  const std::string_view path = library.dli_fname ? library.dli_fname : "";
  const std::string folder(path.substr(0, path.rfind('/') + 1));
  const std::unique_ptr<char, void (*)(void*)> absolute(realpath((folder + ".").c_str(), nullptr),
                                                        std::free);
  if (!absolute) throw Unavailable(folder, ": ", SystemErrorText());
  return std::string(absolute.get()) + "/" + file;
}

}  // namespace
}  // namespace assay::command

ASSAY_PLUGIN(plugin) {
  using assay::command::CommandBackend;
  const auto backend =
      std::make_shared<CommandBackend>(assay::command::PathOf("assay_backend_command.py"),
                                       assay::command::PathOf(assay::command::kPreloadLibrary));
  plugin.AddBackend(
      {.name = "command",
       .summary = "Any compiler in another process",
       .options = {{"python", "a module, class or .py file with ONNX's backend interface"},
                   {"interpreter", "for python; by default $ASSAY_PYTHON, or else python3"},
                   {"run", "a program that speaks the protocol, with its arguments"},
                   {"args", "more arguments; for python, each is a KEY=VALUE for prepare()"}}},
      backend);
  plugin.AddPass(
      {.name = "command",
       .summary = "Any tool in another process that makes a model of a model",
       .options = {{"python", "a function, as FILE.py.FUNCTION or MODULE.FUNCTION"},
                   {"interpreter", "for python; by default $ASSAY_PYTHON, or else python3"},
                   {"run", "a program that speaks the protocol, with its arguments"},
                   {"args", "more arguments; for python, each is a KEY=VALUE for the function"}}},
      [backend](const assay::Options& options) {
        return assay::command::MakeCommandPass(backend, options);
      });
  // A plugin is never destroyed, and a compiler may have files to remove.
  on_exit([](int, void* self) { static_cast<CommandBackend*>(self)->DismissIdle(); },
          backend.get());
}
