// For Assay's own tests: an error's kind and text in one assertion.
#ifndef ASSAY_BASE_EXPECT_ERROR_H_
#define ASSAY_BASE_EXPECT_ERROR_H_

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "assay/base/error.h"

namespace assay {

// The message of the Error that `action` throws, if that has the kind. Otherwise says what happened
// in capitals, without the message, so that no expected text can match.
inline std::string MessageOf(ErrorKind kind, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == kind) return error.what();
    ADD_FAILURE() << "an error of kind " << static_cast<int>(error.kind()) << ": " << error.what();
    return "ANOTHER KIND OF ERROR";
  }
  return "NO ERROR";
}

}  // namespace assay

#define EXPECT_ERROR(statement, kind, text)                                     \
  EXPECT_THAT(::assay::MessageOf(::assay::ErrorKind::kind, [&] { statement; }), \
              ::testing::HasSubstr(text))

#endif  // ASSAY_BASE_EXPECT_ERROR_H_
