// Reads the JSON that GoogleTest writes for --gtest_output, after a listing or a run.
#ifndef ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_REPORT_H_
#define ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_REPORT_H_

#include <string>
#include <string_view>
#include <vector>

#include "assay/engine/programs/test_output.h"

namespace assay {

struct ReportedTest {
  // Its status is kSkipped unless the test ran.
  TestOutcome outcome;
  std::string source_line;
};

// Throws if the text is not JSON.
std::vector<ReportedTest> ReadTestReport(std::string_view json);

}  // namespace assay

#endif  // ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_REPORT_H_
