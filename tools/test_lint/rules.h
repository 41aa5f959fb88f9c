// The mistakes that let a C++ test escape the mode matrix, and that a compiler cannot see.
#ifndef ASSAY_TOOLS_TEST_LINT_RULES_H_
#define ASSAY_TOOLS_TEST_LINT_RULES_H_

#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct Finding {
  int line;
  std::string rule;
  std::string message;
};

// By line. It reads one file, and follows calls to the functions that this defines.
std::vector<Finding> LintTests(std::string_view source);

}  // namespace assay

#endif  // ASSAY_TOOLS_TEST_LINT_RULES_H_
