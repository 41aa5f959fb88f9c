// This is not in main.cc, because an installed kit compiles that file without our glog.
#ifndef ASSAY_GTEST_LOGGING_H_
#define ASSAY_GTEST_LOGGING_H_

namespace assay {

// Sends glog's records, and a backtrace if the program dies, to the standard error.
void InitTestLogging(const char* program);

}  // namespace assay

#endif  // ASSAY_GTEST_LOGGING_H_
