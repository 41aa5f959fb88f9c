// Makes a case of a run that a checker has failed, so that triage can take it up.
#ifndef ASSAY_PLATFORM_KIT_GTEST_FAILED_CASE_H_
#define ASSAY_PLATFORM_KIT_GTEST_FAILED_CASE_H_

#include <vector>

#include "assay/gtest/judging.h"
#include "assay/gtest/test_in_progress.h"

namespace assay {

// The oracle gave `expected` for `judged`, which may be another graph than the one that ran.
CaseSaver SaverOfFailedCase(const Graph& judged, const RunResult& run,
                            const std::vector<Value>& expected, const ComponentSpec& checker);

}  // namespace assay

#endif  // ASSAY_PLATFORM_KIT_GTEST_FAILED_CASE_H_
