// Keeps docs/support.md true to what the backends do.
#ifndef ASSAY_TESTS_CONFORMANCE_SUPPORT_PAGE_H_
#define ASSAY_TESTS_CONFORMANCE_SUPPORT_PAGE_H_

#include <map>
#include <string>

#include "assay/matrix/result.h"

namespace assay {

// Fails the test unless the page's section of this title says what the results do. Under
// `bazel run` it rewrites that section instead.
void ExpectSupportSection(const std::string& title, const std::map<std::string, Result>& results);

}  // namespace assay

#endif  // ASSAY_TESTS_CONFORMANCE_SUPPORT_PAGE_H_
