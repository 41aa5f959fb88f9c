// Asks a GoogleTest program for its tests.
#ifndef ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_LISTING_H_
#define ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_LISTING_H_

#include "assay/cases/test_list.h"
#include "assay/engine/options/settings.h"

namespace assay {

// Throws if the program gives no list, with what it printed last.
TestList ListTests(const CaseSource& source, const RunSettings& settings);

// Returns the program's path, and those of the libraries that it is linked with.
std::vector<std::string> LinkedFiles(const CaseSource& source, const RunSettings& settings);

}  // namespace assay

#endif  // ASSAY_PLATFORM_ENGINE_PROGRAMS_TEST_LISTING_H_
