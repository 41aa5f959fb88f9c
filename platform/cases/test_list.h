// What a GoogleTest program holds.
#ifndef ASSAY_PLATFORM_CASES_TEST_LIST_H_
#define ASSAY_PLATFORM_CASES_TEST_LIST_H_

#include <string>
#include <utility>
#include <vector>

namespace assay {

struct ProgramTest {
  // This is GoogleTest's name for it, as in "Fusion.KeepsValues__llvm_cpu_O3".
  std::string name;
  // The test is defined at this "file:line".
  std::string source_line;
  // A test of the kit's mode matrix has a mode on each of its axes.
  std::vector<std::pair<std::string, std::string>> modes;
};

struct TestList {
  // They have the order in which the program runs them.
  std::vector<ProgramTest> tests;
  // These files hold the code that the tests run: the program, its libraries and its plugins.
  std::vector<std::string> files;
};

}  // namespace assay

#endif  // ASSAY_PLATFORM_CASES_TEST_LIST_H_
