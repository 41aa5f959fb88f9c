// Each test of a GoogleTest program is a cell.
#ifndef ASSAY_PLATFORM_MATRIX_TEST_CELLS_H_
#define ASSAY_PLATFORM_MATRIX_TEST_CELLS_H_

#include <string>
#include <string_view>

#include "assay/cases/test_list.h"
#include "assay/matrix/cell.h"

namespace assay {

// A test without a backend axis has this in its place, at level 0.
inline constexpr std::string_view kNoBackend = "none";

// The cell has the test's own name. The program's name and a slash come first if another program of
// the run has a test of the same name.
std::string CellNameOfTest(const CaseSource& program, const ProgramTest& test);
Cell CellOfTest(const CaseSource& program, const ProgramTest& test);

// Returns the name that the cells of one test body share, which leaves out their modes.
std::string CaseNameOfTest(const CaseSource& program, const ProgramTest& test);

}  // namespace assay

#endif  // ASSAY_PLATFORM_MATRIX_TEST_CELLS_H_
