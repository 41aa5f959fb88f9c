// The backend for a compiler in another process.
#ifndef ASSAY_BACKENDS_COMMAND_BACKEND_H_
#define ASSAY_BACKENDS_COMMAND_BACKEND_H_

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "assay/plugin/backend.h"

namespace assay::command {

// A process holds one model at a time, so each executable borrows one, and gives it back for the
// next. The backend must outlive its executables.
class CommandBackend : public Backend {
 public:
  // `adapter` is the path of the script that serves a Python module.
  // `preload` is that of the library for CodeLog.
  explicit CommandBackend(std::string adapter, std::string preload = "");
  ~CommandBackend() override;

  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override;
  BackendTraits Traits(const Options& options) override;
  std::vector<Device> Devices(const Options& options) override;
  std::vector<std::string> Passes(int level, const Options& options) override;

  // Has the process act as a pass, and returns the model that it gives.
  Model Rewrite(const Model& model, const Options& options, Host& host);

  // Lets each process that holds no model end by itself.
  void DismissIdle();

 private:
  struct Compiler;
  class Loan;
  class CompiledModel;

  const std::string adapter_;
  const std::string preload_;
  // A copy of this process that fork() made owns none of the compilers.
  const int owner_;
  std::mutex mutex_;
  // The one that was used last comes last.
  std::vector<std::unique_ptr<Compiler>> idle_;
};

}  // namespace assay::command

#endif  // ASSAY_BACKENDS_COMMAND_BACKEND_H_
