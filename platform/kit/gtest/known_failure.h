// Judges a test that its source expects to fail. ExpectFailure() is declared in matrix.h.
#ifndef ASSAY_PLATFORM_KIT_GTEST_KNOWN_FAILURE_H_
#define ASSAY_PLATFORM_KIT_GTEST_KNOWN_FAILURE_H_

#include <gtest/gtest.h>

namespace assay {

// Call it as the test ends, before its result is printed. If the test has failed as expected it
// becomes a skipped one, and if it has passed it fails.
// A failure of a test that has a mistake of its own stays one.
void SettleKnownFailure(const ::testing::TestResult& result, bool has_mistake);

}  // namespace assay

#endif  // ASSAY_PLATFORM_KIT_GTEST_KNOWN_FAILURE_H_
