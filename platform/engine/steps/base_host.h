// The host at the bottom of every cell's stubs.
#ifndef ASSAY_ENGINE_STEPS_BASE_HOST_H_
#define ASSAY_ENGINE_STEPS_BASE_HOST_H_

#include "assay/engine/code/used_code.h"
#include "assay/engine/steps/listener.h"
#include "assay/plugin/registry.h"

namespace assay {

class BaseHost : public Host {
 public:
  BaseHost(Registry& registry, RunListener& listener) : registry_(registry), listener_(listener) {}

  void Log(LogLevel level, std::string_view source, std::string_view message) override {
    if (source != kUsedCodeSource) listener_.OnLog(level, source, message);
  }
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override {
    return registry_.FindOperator(name);
  }

 private:
  Registry& registry_;
  RunListener& listener_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_BASE_HOST_H_
