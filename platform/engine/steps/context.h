// What every step of a cell has at hand, and the one way in which a step compiles a model.
#ifndef ASSAY_ENGINE_STEPS_CONTEXT_H_
#define ASSAY_ENGINE_STEPS_CONTEXT_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/engine/steps/custom_operators.h"
#include "assay/engine/steps/device_pool.h"

namespace assay {

class ExecutorPool;

struct RunContext {
  const RunSettings& settings;
  Registry& registry;
  DevicePool& devices;
  RunListener& listener;
  Host& host;
  // It is null where no cell runs.
  ExecutorPool* executors = nullptr;
  // The oracle and the checkers get this host.
  std::shared_ptr<Host> reference_host = MakeReferenceHost(host);
};

// This host is at the bottom of every cell's stubs.
class BaseHost : public Host {
 public:
  BaseHost(Registry& registry, RunListener& listener) : registry_(registry), listener_(listener) {}

  void Log(LogLevel level, std::string_view source, std::string_view message) override;
  void BeginRange(std::string_view name) override { listener_.OnDetail(name); }
  void EndRange() override { listener_.OnDetail(""); }
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override {
    return registry_.FindOperator(name);
  }

 private:
  Registry& registry_;
  RunListener& listener_;
};

// A backend at one level, on a device that this object holds. It must outlive what it compiles.
struct CompileTarget {
  // Waits for a free device. Without a level, it takes the backend's lowest.
  CompileTarget(const ComponentSpec& spec, std::optional<int> level, const RunContext& context,
                const NameList& skip_passes = {});

  std::unique_ptr<Executable> Compile(const Model& model, Host& host) const {
    return backend->Compile(model, options, host);
  }

  HeldDevice held;
  std::shared_ptr<Backend> backend;
  BackendTraits traits;
  CompileOptions options;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_CONTEXT_H_
