#include "assay/gtest/test_host.h"

#include "assay/gtest/environment.h"
#include "assay/host/binding.h"
#include "assay/onnx/schema.h"
#include "assay/plugin/registry.h"

namespace assay {

TestHost::TestHost() : Host(&CurrentHost()) {}

std::shared_ptr<const Operator> TestHost::FindOperator(std::string_view name) {
  std::shared_ptr<const Operator> op = Host::FindOperator(name);
  return op ? op : TestRegistry().FindOperator(name);
}

std::shared_ptr<const Operator> OracleHost::FindOperator(std::string_view name) {
  std::shared_ptr<const Operator> op = test_.FindOperator(name);
  return op && !SinceVersion({.op = std::string(name), .opset = LatestOpset()}) ? op : nullptr;
}

}  // namespace assay
