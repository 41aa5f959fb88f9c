// The host that the kit gives to passes and backends.
#ifndef ASSAY_GTEST_TEST_HOST_H_
#define ASSAY_GTEST_TEST_HOST_H_

#include "assay/host/host.h"

namespace assay {

// This host asks the test's stubs first, and then the operators of the registry.
class TestHost : public Host {
 public:
  TestHost();

  std::shared_ptr<const Operator> FindOperator(std::string_view name) override;
};

// Knows the test's custom operators, but none of its stand-ins for ONNX's, and reports to no stub.
// So the oracle still says what a graph should compute.
class OracleHost : public Host {
 public:
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override;

 private:
  TestHost test_;
};

}  // namespace assay

#endif  // ASSAY_GTEST_TEST_HOST_H_
