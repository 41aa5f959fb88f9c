// For tests of the matchers themselves.
#ifndef ASSAY_TESTS_KIT_REJECTION_H_
#define ASSAY_TESTS_KIT_REJECTION_H_

#include <string>

#include "assay/assay.h"
#include "assay/base/expect_error.h"

namespace assay {

// Why the matcher rejects the subject.
template <typename Subject, typename Matcher>
std::string Rejection(const Subject& subject, const Matcher& matcher) {
  ::testing::StringMatchResultListener why;
  return ::testing::ExplainMatchResult(matcher, subject, &why) ? "IT MATCHES" : why.str();
}

}  // namespace assay

#define EXPECT_REJECTS(subject, matcher, text) \
  EXPECT_THAT(::assay::Rejection(subject, matcher), ::testing::HasSubstr(text))

#endif  // ASSAY_TESTS_KIT_REJECTION_H_
