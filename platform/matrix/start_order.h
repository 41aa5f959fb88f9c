// The order in which a run starts its cases.
#ifndef ASSAY_MATRIX_START_ORDER_H_
#define ASSAY_MATRIX_START_ORDER_H_

#include <vector>

#include "assay/matrix/matrix.h"

namespace assay {

// Puts the longest first, so that none is left to run alone at the end. Without timings, the size
// of a case's files stands for its time.
void SortLongestFirst(const Matrix& matrix, std::vector<Slice>& slices);

}  // namespace assay

#endif  // ASSAY_MATRIX_START_ORDER_H_
