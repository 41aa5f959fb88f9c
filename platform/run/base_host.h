// The host at the bottom of every cell's stubs.
#ifndef ASSAY_RUN_BASE_HOST_H_
#define ASSAY_RUN_BASE_HOST_H_

#include "assay/plugin/registry.h"
#include "assay/run/listener.h"
#include "assay/run/used_code.h"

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

#endif  // ASSAY_RUN_BASE_HOST_H_
