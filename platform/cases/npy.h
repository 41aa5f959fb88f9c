// NumPy's .npy format, versions 1 to 3.
#ifndef ASSAY_CASES_NPY_H_
#define ASSAY_CASES_NPY_H_

#include <string_view>
#include <vector>

#include "assay/cases/zip.h"
#include "assay/ir/type.h"

namespace assay {

// Throws, before it reads any element, if the array contradicts `expected`. That also names the
// types that NumPy lacks, such as bfloat16, whose arrays say only how wide an element is.
Tensor ParseNpy(std::string_view bytes, const Type& expected = {});
// Returns the arrays of a .npz file, named by their keys. Throws if there is none.
std::vector<ZipMember> ArraysIn(std::string_view archive);
Tensor ParseNpy(const ZipMember& member, const Type& expected = {});

}  // namespace assay

#endif  // ASSAY_CASES_NPY_H_
