// Public: a case folder, in a test.
#ifndef ASSAY_GTEST_SAVED_CASE_H_
#define ASSAY_GTEST_SAVED_CASE_H_

#include <string>
#include <vector>

#include "assay/gtest/execution.h"

namespace assay {

// With its first data set.
struct SavedCase {
  Graph graph;
  // Those that it stores.
  NamedValues inputs;
  std::vector<Value> outputs;
};

// `folder` is in ONNX's backend-test layout. If relative, it starts from the folder of `source`,
// which is usually __FILE__.
SavedCase ReadCaseBeside(const std::string& source, const std::string& folder);

}  // namespace assay

#endif  // ASSAY_GTEST_SAVED_CASE_H_
