// Apart from main(), which an installed kit compiles where our glog is out of sight.
#ifndef ASSAY_GTEST_LOGGING_H_
#define ASSAY_GTEST_LOGGING_H_

namespace assay {

// Sends glog's records, and a backtrace if the program dies, to the standard error.
void InitTestLogging(const char* program);

}  // namespace assay

#endif  // ASSAY_GTEST_LOGGING_H_
